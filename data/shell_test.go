package data

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

const cubeSide = 40

// cube is voxels with a few holes, and one oddity that its key names.
func cube(_ *promise.Context, oddity string, _ Part) (*dataset.Data, error) {
	const n = cubeSide + 1
	var places, onPoints, onCells []float32
	var corners []int32
	addCells := func(fromZ, toZ int) {
		first, random := len(onPoints), rand.New(rand.NewPCG(1, 2))
		for i := range n * n * n {
			places, onPoints = append(places, float32(i%n), float32(i/n%n), float32(i/n/n)), append(onPoints, float32(i%7))
		}
		for i := range n * n * toZ {
			if hole := random.IntN(3000) == 0 && oddity != "stated"; hole || i%n == cubeSide || i/n%n == cubeSide || i/n/n < fromZ {
				continue
			}
			for corner := range 8 {
				corners = append(corners, int32(first+i+corner&1+corner>>1&1*n+corner>>2*n*n))
			}
			onCells = append(onCells, 1)
		}
	}
	switch oddity {
	case "overlap":
		addCells(0, 22)
		addCells(19, cubeSide)
	default:
		addCells(0, cubeSide)
	}
	switch oddity {
	case "point":
		onPoints[(10*n+10)*n+10] = nan
	case "cell":
		onCells[(10*cubeSide+10)*cubeSide+10] = nan
	}
	cells := dataset.CellColumns{Count: len(onCells), Connectivity: dataset.Memory(corners, 1), Length: len(corners), Shape: dataset.Voxel}
	content := &dataset.Content{Points: dataset.Memory(places, 3), Columns: []dataset.Column{dataset.Memory(onPoints, 1), dataset.Memory(onCells, 1)}, Cells: cells.Read}
	if oddity == "stated" {
		content.OuterPoints = func() (outer []int32, _ error) {
			for i := range onPoints {
				if at := places[3*i:][:3]; slices.Min(at) == 0 || slices.Max(at) == cubeSide {
					outer = append(outer, int32(i))
				}
			}
			return outer, nil
		}
	}
	arrays := []dataset.Array{content.Columns[0].Describe("point", dataset.OnPoints), content.Columns[1].Describe("cell", dataset.OnCells)}
	return dataset.NewPointSet(dataset.Size{Points: len(onPoints), Cells: cells.Count}, arrays, content), nil
}

func init() { RegisterProvider("cube", cube) }

type dealtSurface struct {
	Cells     int
	Triangles []mesh.Triangle
}

var collectSurface = NewReduction("test.surface", func(ctx *promise.Context, part Part, m Mesh) (all dealtSurface, err error) {
	for _, patch := range must(m.At(part).Patches()) {
		c := must(m.At(part).Cells(patch.Index))
		all.Cells += len(slices.DeleteFunc(slices.Clone(c.Owned), func(owned bool) bool { return !owned }))
		all.Triangles = append(all.Triangles, must(mesh.Surface(ctx, c.Part(c.Fields[0], Threshold{}))).Triangles...)
	}
	return all, nil
}, func(a, b dealtSurface) dealtSurface {
	return dealtSurface{a.Cells + b.Cells, slices.Concat(a.Triangles, b.Triangles)}
})

func TestAShellHasTheSurfaceOfTheWholeMesh(t *testing.T) {
	for oddity, fewer := range map[string]bool{"none": true, "overlap": true, "stated": true, "point": false, "cell": false} {
		for _, executors := range []int{1, 3} {
			t.Run(oddity+strconv.Itoa(executors), func(t *testing.T) {
				step, color := open(t, newCluster(t, executors, 0), Source{Provider: "cube", Key: oddity}), "point"
				if oddity == "cell" {
					color = oddity
				}
				surface := func(levels ...Level) dealtSurface {
					m := must(step.Mesh(t.Context(), 0, MeshRequest{Fields: []dataset.Field{{Name: color}}, Rings: 1, Levels: levels}))
					s := must(collectSurface.Run(t.Context(), step.Cluster, m))
					slices.SortStableFunc(s.Triangles, func(a, b mesh.Triangle) int { return cmp.Compare(a.ID, b.ID) })
					return s
				}
				shell, whole := surface(Level{Outer: true}), surface()
				counts := fmt.Sprintf("%d of %d cells give %d of %d triangles", shell.Cells, whole.Cells, len(shell.Triangles), len(whole.Triangles))
				if !slices.Equal(shell.Triangles, whole.Triangles) || len(whole.Triangles) < 12*cubeSide*cubeSide || fewer != (2*shell.Cells < whole.Cells) {
					t.Error(counts)
				}
			})
		}
	}
}
