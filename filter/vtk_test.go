package filter

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/testenv"
)

// Warped faces, and contours in voxels, can be split in several ways, so their measures differ a little.
func TestMeasuresAgreeWithVTK(t *testing.T) {
	python := testenv.Python(t, "vtkmodules")
	chains := [][]Kind{{Isosurface}, {Slice}, {Threshold}, {Clip}, {Surface}, {Slice, Isosurface}, {Threshold, Surface}, {Threshold, Clip}, {Isosurface, Clip}}
	for _, c := range []struct {
		folder, file string
		settings     Filter
		tolerance    float64
	}{
		{"meshes", "post_tets.vtu", Filter{
			Field: field("Pressure"), Value: 0.8, Min: 0.5, Max: 0.9, Origin: geom.Vec{0.1, 0.2, 0.5}, Normal: geom.Vec{1, 2, 3},
			Box: geom.Box{Min: geom.Vec{-1.1, -2, 0.2}, Max: geom.Vec{2, 1.3, 0.9}},
		}, 1e-5},
		{"volumes", "carotid_lz4.vti", Filter{
			Field: field("speed"), Value: 150.5, Min: 60, Max: 1000, Origin: geom.Vec{9.2, 22.1, 30.3}, Normal: geom.Vec{1, 2, 3},
			Box: geom.Box{Min: geom.Vec{-5.3, 8.6, 7.7}, Max: geom.Vec{22.1, 35.9, 50.2}},
		}, 1e-2},
	} {
		t.Run(c.file, func(t *testing.T) {
			path := testenv.Data(t, c.folder, c.file)
			settings := must(json.Marshal(struct {
				Filter
				Chains [][]Kind
			}{c.settings, chains}))
			var want []float64
			printed := testenv.Output(t, testenv.Command(t, python, "testdata/vtk_filters.py", path, c.settings.Field.Name, string(settings)))
			check(t, json.Unmarshal([]byte(printed), &want))
			step := open(t, 3, 0, fileAt(path))
			for i, kinds := range chains {
				var chain []Filter
				for _, c.settings.Kind = range kinds {
					chain = append(chain, c.settings)
				}
				ratio := run(t, step, chain).measure() / want[i]
				t.Log(kinds, want[i], ratio)
				near(t, fmt.Sprint("the measure of ", kinds, " over VTK's"), ratio, 1, c.tolerance)
			}
		})
	}
}
