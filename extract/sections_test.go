package extract_test

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/export"
	"github.com/oriel-hpc/oriel/extract"
	. "github.com/oriel-hpc/oriel/extract/extracttest" //nolint:staticcheck // it is these tests' vocabulary
	"github.com/oriel-hpc/oriel/filter"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/table"
)

// mixedFile has dots, lines, triangles, quadrilaterals and strips in turn, and a value for each.
func mixedFile(t *testing.T) string {
	const count = 9000
	var m export.Mesh
	var xyz []float32
	var numbers []int16
	for i := range count + 3 {
		xyz = append(xyz, float32(i/2), float32(i%2), float32(i%7))
	}
	for i := range int32(count) {
		kind := []dataset.CellType{dataset.Quad, dataset.Vertex, dataset.PolyLine, dataset.Triangle, dataset.TriangleStrip}[i%5]
		m.Append(kind, []int32{i, i + 1, i + 3, i + 2}[:[]int{4, 1, 3, 3, 4}[i%5]])
		numbers = append(numbers, int16(i))
	}
	m.Points, m.Arrays = export.ArrayOf("", dataset.OnPoints, 3, xyz), []export.Array{export.ArrayOf("number", dataset.OnCells, 1, numbers)}
	var content bytes.Buffer
	path := filepath.Join(t.TempDir(), "mixed.vtu")
	Must(0, Must(export.FormatOf(path)).WriteMesh(&content, &m))
	Must(0, os.WriteFile(path, content.Bytes(), 0o600))
	return path
}

func derived(t *testing.T, step *data.Step, chain []filter.Filter) (_ *data.Step, source int) {
	if chain == nil {
		return step, 0
	}
	return Must(filter.Derive(t.Context(), step, filter.Source{Chain: chain})), 1
}

// Under a budget of 1 MiB, all of these are too large to gather.
func TestExecutorsWriteTheBytesThatGatheringGives(t *testing.T) {
	shuffled := Cube{Dims: [3]int{19, 19, 19}, Kind: dataset.Hexahedron, Shuffled: true, Warped: true, Halved: true}.Write(t)
	grid, polyhedra := Cube{Dims: [3]int{45, 41, 37}}.Write(t), Cube{Dims: [3]int{13, 13, 13}, Kind: dataset.Polyhedron}.Write(t)
	shells := []filter.Filter{{Kind: filter.Isosurface, Field: dataset.Field{Name: "radius"}, Values: []float64{0.3, 0.45}}}
	half := []filter.Filter{{Kind: filter.ClipPlane, Origin: geom.Vec{0.4, 0.5, 0.5}, Normal: geom.Vec{-1, 0.3, 0.2}}}
	particles := Cube{Dims: [3]int{21, 21, 21}, Kind: dataset.Vertex}.Write(t)
	for _, c := range []struct {
		path, extensions string
		chain            []filter.Filter
	}{
		{grid, ".vti .vtr .npy .vtkhdf", nil}, {grid, ".vtp .ply .stl .glb .npy", shells},
		{shuffled, ".vtu .vtkhdf .npy .ply", nil}, {shuffled, ".vtu .stl", half},
		{polyhedra, ".vtu .vtkhdf", nil}, {polyhedra, ".vtu .vtkhdf", half},
		{particles, ".vtp .glb", nil}, {particles, ".vtp", half}, {mixedFile(t), ".vtu .vtp .ply .glb .stl", nil},
	} {
		ample, source := derived(t, Open(t, 1, 0, File(c.path)), c.chain)
		tight, _ := derived(t, Open(t, 3, 1<<20, File(c.path)), c.chain)
		for extension := range strings.FieldsSeq(c.extensions) {
			request, path := requestFor(t, extension), filepath.Join(t.TempDir(), "a"+extension)
			request.Source = source
			var want bytes.Buffer
			counted := Must(extract.Write(t.Context(), ample, request, &want))
			if got := Must(extract.Save(t.Context(), tight, request, path)); got != counted || !bytes.Equal(Must(os.ReadFile(path)), want.Bytes()) {
				t.Errorf("%s of %s after %v differs: %+v against %+v", extension, ample.Header(0).Kind, c.chain, got, counted)
			}
		}
	}
}

func TestFiltersKeepEveryDigitOfWhatTheyCopy(t *testing.T) {
	for _, kind := range []dataset.CellType{dataset.Hexahedron, dataset.Vertex} {
		step := Open(t, 2, 0, File(Cube{Dims: [3]int{8, 8, 8}, Kind: kind, Warped: true}.Write(t)))
		step, source := derived(t, step, []filter.Filter{{Kind: filter.Threshold, Field: dataset.Field{Name: "radius"}, Max: 0.6}})
		request, path := requestFor(t, ".vtu"), filepath.Join(t.TempDir(), "a.vtu")
		request.Source = source
		Must(extract.Save(t.Context(), step, request, path))
		back := Must(File(path).File.Open())
		names := []string{"place - vector(x, y, z)", "linear - (1e6 + 2*x - 3*y + 0.5*z)"}
		if kind != dataset.Vertex {
			names = append(names, "number < 2147483647 || number > 2147484000")
		}
		for _, name := range names {
			if s := Must(back.SummarizeField(dataset.Field{Name: name})); s.Count == 0 || s.Min != 0 || s.Max != 0 {
				t.Errorf("type %d: %s goes from %g to %g", kind, name, s.Min, s.Max)
			}
		}
	}
}

func TestLinesKeepDoublePrecision(t *testing.T) {
	for _, kind := range []dataset.CellType{dataset.EmptyCell, dataset.Hexahedron, dataset.Tetrahedron} {
		step := Open(t, 2, 0, File(Cube{Dims: [3]int{8, 8, 8}, Kind: kind, Warped: kind != dataset.EmptyCell}.Write(t)))
		line, inside, err := table.Line(t.Context(), table.Source{Step: step}, []string{"place.y", "linear"}, geom.Vec{0, 0.1, 0.3}, geom.Vec{1, 0.9, 0.6}, 30)
		if Must(0, err); inside != 30 {
			t.Fatalf("type %d: %d places are inside", kind, inside)
		}
		for i, y := range line.Column("y").Numbers {
			want := Linear(geom.Vec{line.Column("x").Numbers[i], y, line.Column("z").Numbers[i]})
			if a, b := line.Column("place.y").Numbers[i]-y, line.Column("linear").Numbers[i]-want; !(math.Abs(a) < 1e-12 && math.Abs(b) < 1e-9) {
				t.Errorf("type %d: place %d is off by %g and %g", kind, i, a, b)
			}
		}
	}
}
