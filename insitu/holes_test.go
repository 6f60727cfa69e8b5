//go:build cgo && linux

package insitu

import (
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/insitu/oriel"
	"github.com/oriel-hpc/oriel/render"
)

func holds(box dataset.Box, p [3]int) bool {
	return box.Intersect(dataset.Box{Max: [3]int{1, 1, 1}}.Shift(p)).Count() > 0
}

func TestCoversAgreesWithTryingEverySample(t *testing.T) {
	t.Parallel()
	whole := dataset.Box{Max: [3]int{7, 5, 4}}
	rapid.Check(t, func(r *rapid.T) {
		var boxes []dataset.Box
		for _, l := range drawLayouts(r, whole, 1, 4) {
			axis := rapid.IntRange(0, 2).Draw(r, "axis")
			l.box.Max[axis] += rapid.SampledFrom([]int{0, 0, 0, 1, 2, -1}).Draw(r, "growth")
			boxes = append(boxes, l.box)
		}
		missing := slices.ContainsFunc(points(whole), func(p [3]int) bool {
			return !slices.ContainsFunc(boxes, func(b dataset.Box) bool { return holds(b, p) })
		})
		if covers(boxes, whole) == missing {
			r.Fatalf("%v leave a hole: %v", boxes, missing)
		}
	})
}

func TestUnpublishedSamplesOfAnyTypeLookLikeNaNInTheFile(t *testing.T) {
	t.Parallel()
	grid := oriel.Grid{Points: [3]int{10, 9, 8}, Spacing: [3]float64{1, 1, 1}}
	hole := dataset.Box{Min: [3]int{5, 4, 0}, Max: grid.Points}
	boxes := []dataset.Box{{Max: [3]int{5, 9, 8}}, {Min: [3]int{5, 0, 0}, Max: [3]int{10, 4, 8}}}
	var values []string
	for _, p := range points(dataset.Box{Max: grid.Points}) {
		for component := range 2 {
			if values = append(values, strconv.Itoa(valueAt(p, component))); holds(hole, p) {
				values[len(values)-1] = "nan"
			}
		}
	}
	vtk := "DATASET STRUCTURED_POINTS\nDIMENSIONS 10 9 8\nORIGIN 0 0 0\nSPACING 1 1 1\n" + fieldText("POINT_DATA", "f", 2, values)
	scene := sceneOf(10, render.Layer{Kind: render.Volume, Field: "f"}, render.Layer{Kind: render.Surface, Field: dataset.Component("f", 1)})
	s := newStage(t, 3)
	for _, arrangers := range [][2]func(layout, int) oriel.Array{
		{arrange[uint8], arrange[uint8]}, {arrange[int32], arrange[int32]}, {arrange[int16], arrange[float32]}, {arrange[float32], arrange[int64]},
	} {
		s.compare(t, t, 2, func(r rank) error {
			l := layout{box: boxes[r.rank], order: []int{3, 0, 2, 1}, gap: 1}
			g, block := l.place(grid, false)
			return r.PublishBlock("grid", g, block, arrangers[r.rank](l, 2))
		}, vtk, scene)
	}
}
