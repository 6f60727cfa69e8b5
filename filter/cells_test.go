package filter

import (
	"bytes"
	"encoding/json"
	"math"
	"path/filepath"
	"slices"
	"testing"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/testenv"
)

func TestCurvedCellsAndPolyhedraFromVTK(t *testing.T) {
	dir := t.TempDir()
	var evaluated map[string][][4]float64
	printed := testenv.Output(t, testenv.Command(t, testenv.Python(t, "vtkmodules", "numpy"), "testdata/vtk_cells.py", dir))
	check(t, json.Unmarshal([]byte(printed), &evaluated))
	cubes := must(filepath.Glob(filepath.Join(dir, "cube-*")))
	if len(evaluated) == 0 || len(cubes) == 0 {
		t.Fatal("VTK wrote nothing")
	}
	for name, want := range evaluated {
		t.Run(name, func(t *testing.T) {
			testHasPoints(t, run(t, open(t, 1, 0, fileAt(filepath.Join(dir, name))), nil, "f"), want)
		})
	}
	for _, path := range cubes {
		t.Run(filepath.Base(path), func(t *testing.T) { testBentCube(t, fileAt(path)) })
	}
}

func testHasPoints(t *testing.T, got output, want [][4]float64) {
	for _, w := range want {
		at, tolerance := geom.Vec(w[:3]), 1e-5*max(1, geom.Vec(w[:3]).Length())
		i := slices.IndexFunc(got.Points, func(p [3]float64) bool { return at.Sub(p).Length() < tolerance })
		if i < 0 {
			t.Fatalf("VTK has a point at %v, and there is none", at)
		}
		near(t, "the value", got.Values[0][i], w[3], 1e-4)
	}
}

func testBentCube(t *testing.T, source data.Source) {
	one, three := open(t, 1, 0, source), open(t, 3, 0, source)
	shell := run(t, three, []Filter{outer})
	near(t, "the area", shell.measure(), 24, 1e-5)
	near(t, "the volume", shell.enclosed(), 8, 1e-5)
	section := run(t, three, []Filter{plane(geom.Vec{1, 1, 0.9}, geom.Vec{0, 0.1, 1})}, "cell")
	near(t, "a section", section.measure(), 4*math.Sqrt(1.01), 1e-5)
	if !slices.EqualFunc(section.IDs, section.Values[0], func(id int64, cell float64) bool { return float64(id) == cell }) {
		t.Error("the section's ids are not those of the file's cells")
	}
	ball := run(t, three, []Filter{contour("f", 0.85)}, "f")
	if len(ball.IDs) == 0 || ball.cracks() != 0 {
		t.Errorf("an isosurface of %d triangles has %d cracks", len(ball.IDs), ball.cracks())
	}
	if !bytes.Equal(ball.bytes(), run(t, one, []Filter{contour("f", 0.85)}, "f").bytes()) {
		t.Error("an isosurface depends on the executors")
	}
	// A probe finds a cell by its own id, and the value in it.
	cell := len(section.IDs) / 2
	var middle geom.Vec
	for _, point := range section.Corners(cell) {
		middle = middle.Add(geom.Vec(section.Points[point]).Scale(1 / float64(len(section.Corners(cell)))))
	}
	value, found, err := three.ProbeTarget(t.Context(), 0, "cell", data.Target{At: middle, Of: dataset.OnCells, ID: uint32(section.IDs[cell])})
	if err != nil || !found || value != float64(section.IDs[cell]) {
		t.Errorf("a probe in cell %d gives %v, %v, %v", section.IDs[cell], value, found, err)
	}
}
