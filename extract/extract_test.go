package extract_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/data/amr/amrtest"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/export"
	"github.com/oriel-hpc/oriel/extract"
	. "github.com/oriel-hpc/oriel/extract/extracttest" //nolint:staticcheck // it is these tests' vocabulary
	"github.com/oriel-hpc/oriel/filter"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/testenv"
	"github.com/oriel-hpc/oriel/runtime/promise"
	"github.com/oriel-hpc/oriel/table"
)

func TestMain(m *testing.M) { promise.Main(m.Run) }

func requestFor(t *testing.T, extension string, fields ...string) extract.Request {
	format := Must(export.FormatOf(extension))
	if err := format.Check(); err != nil {
		testenv.Missing(t, "%v", err)
	}
	return extract.Request{Format: format, Fields: fields, Moment: export.Moment{Time: 2.5, HasTime: true}}
}

// sample is some data, the formats that can hold it, and its measure as a solid and as a surface.
type sample struct {
	cube         Cube
	extensions   string
	solid, sheet float64
}

const ofSurfaces, ofCells = ".vtp .pvtp .ply .stl .glb ", ".vtu .pvtu .vtkhdf "

var samples = map[string]sample{
	"grid":      {Cube{Dims: [3]int{21, 11, 17}}, ofSurfaces + ofCells + ".vti .pvti .vtr .npy", 1, 6},
	"stretched": {Cube{Dims: [3]int{21, 11, 17}, Stretched: true}, ofCells + ".vtr .pvtr .npy", 1, 6},
	"half-grid": {Cube{Dims: [3]int{21, 11, 17}, Halved: true}, ".vti .vtkhdf .vtu .stl", 0.5, 4},
	"flat":      {Cube{Dims: [3]int{21, 11, 1}}, ".vti .vtp .ply .npy", 1, 1},
	"hexahedra": {Cube{Dims: [3]int{15, 15, 15}, Kind: dataset.Hexahedron, Shuffled: true, Halved: true}, ofSurfaces + ofCells + ".npy", 0.5, 4},
	"polyhedra": {Cube{Dims: [3]int{5, 5, 5}, Kind: dataset.Polyhedron}, ofCells + ".vtp", 1, 6},
	"particles": {Cube{Dims: [3]int{9, 9, 9}, Kind: dataset.Vertex}, ofCells + ".vtp .pvtp .ply .glb .npy", 729, 729},
}

func TestOrielAndVTKReadEveryExtract(t *testing.T) {
	type reading struct {
		extract.Written
		Measure, Mean float64
		Shape         []int
	}
	dir, wanted := t.TempDir(), map[string]reading{}
	for name, s := range samples {
		step := Open(t, 3, 0, File(s.cube.Write(t)))
		mean := Must(table.Summary(t.Context(), table.Source{Step: step}, []string{"linear"})).Column("mean").Numbers[0]
		for extension := range strings.FieldsSeq(s.extensions) {
			path, request := filepath.Join(dir, name+extension), requestFor(t, extension)
			if name+extension == "grid.vtkhdf" { // VTK 9.1 reads no array on a grid's cells from VTKHDF
				request.Fields = []string{"linear", "place"}
			}
			want := reading{Written: Must(extract.Save(t.Context(), step, request, path)), Measure: s.solid, Mean: mean}
			if strings.Contains(ofSurfaces, extension+" ") {
				want.Measure = s.sheet
			}
			// VTK 9.1 integrates over hidden cells, and has no polyhedra in VTKHDF.
			if name != "half-grid" && path != filepath.Join(dir, "polyhedra.vtkhdf") {
				wanted[path] = want
			}
			t.Run(name+extension, func(t *testing.T) { checkReadBack(t, path, want.Measure, mean) })
		}
	}
	arguments := append([]string{"testdata/vtk_read.py"}, slices.Collect(maps.Keys(wanted))...)
	var read map[string]reading
	if err := json.Unmarshal([]byte(testenv.Output(t, testenv.Command(t, testenv.Python(t, "vtkmodules", "numpy"), arguments...))), &read); err != nil {
		t.Fatal(err)
	}
	for path, want := range wanted {
		got, name := read[path], filepath.Base(path)
		shape, isArray := map[string][]int{"grid.npy": {17, 11, 21}, "stretched.npy": {17, 11, 21}, "flat.npy": {11, 21}, "hexahedra.npy": {1800, 8}, "particles.npy": {729, 8}}[name]
		switch {
		case isArray && !slices.Equal(got.Shape, shape):
			t.Errorf("%s has the shape %v", name, got.Shape)
		case isArray:
		case got.Points != want.Points, !strings.HasPrefix(name, "particles") && (got.Cells != want.Cells || math.Abs(got.Measure-want.Measure) > 1e-5):
			t.Errorf("VTK reads %s as %+v, not %+v", name, got, want)
		case got.Mean != 0 && math.Abs(got.Mean-want.Mean) > 1e-3:
			t.Errorf("VTK finds a mean of %v in %s, not %v", got.Mean, name, want.Mean)
		}
	}
}

func checkReadBack(t *testing.T, path string, measure, mean float64) {
	back, field, tolerance := Open(t, 1, 0, File(path)), "linear", 1e-3
	switch extension := filepath.Ext(path); {
	case extension == ".npy":
		return
	case extension == ".stl":
		field = "1e6 + 2*x - 3*y + z/2"
	case extension == ".glb":
		tolerance = 0.1
	case extension != ".ply" && back.Header(0).Time != 2.5:
		t.Errorf("its time is %v", back.Header(0).Time)
	}
	got := Must(table.Summary(t.Context(), table.Source{Step: back}, []string{"1", field}))
	if math.Abs(got.Column("integral").Numbers[0]-measure) > 1e-5 || math.Abs(got.Column("mean").Numbers[1]-mean) > tolerance {
		t.Errorf("it comes back as\n%snot with the measure %v and the mean %v", got.CSV(), measure, mean)
	}
}

func write(t *testing.T, step *data.Step, extension string, fields ...string) []byte {
	var content bytes.Buffer
	Must(extract.Write(t.Context(), step, requestFor(t, extension, fields...), &content))
	return content.Bytes()
}

func TestStoredDataComesBackToTheByte(t *testing.T) {
	for _, cube := range []Cube{
		{Dims: [3]int{21, 11, 17}}, {Dims: [3]int{21, 11, 17}, Stretched: true}, {Dims: [3]int{9, 9, 9}, Kind: dataset.Vertex, Warped: true},
		{Dims: [3]int{31, 31, 31}, Kind: dataset.Wedge, Warped: true, Shuffled: true},
	} {
		path := cube.Write(t)
		var content bytes.Buffer
		Must(extract.Write(t.Context(), Open(t, 3, 1<<20, File(path)), extract.Request{Format: Must(export.FormatOf(path))}, &content))
		if !bytes.Equal(content.Bytes(), Must(os.ReadFile(path))) {
			t.Errorf("%+v has changed", cube)
		}
	}
}

func TestFilesAreTheSameOnAnyExecutors(t *testing.T) {
	sources := map[string]data.Source{".vtu .ply": amrtest.Source(amrtest.Leaves)}
	for _, name := range []string{"grid", "half-grid", "hexahedra", "particles"} {
		sources[samples[name].extensions] = File(samples[name].cube.Write(t))
	}
	for extensions, source := range sources {
		one, others := Open(t, 1, 0, source), []*data.Step{Open(t, 3, 1<<20, source), Open(t, 8, 0, source)}
		for extension := range strings.FieldsSeq(extensions) {
			for i := 0; i < len(others) && !strings.HasPrefix(extension, ".pv"); i++ {
				if !bytes.Equal(write(t, one, extension), write(t, others[i], extension)) {
					t.Errorf("a %s file of a %s depends on the executors", extension, one.Header(0).Kind)
				}
			}
		}
	}
}

// The last of the steps has made and kept its shell, as for a picture.
func TestASphereIsClosedAndTheSameOnAnyExecutors(t *testing.T) {
	for name, c := range map[string]struct {
		source data.Source
		field  string
		radius float64
	}{
		"grid":      {File(Cube{Dims: [3]int{41, 41, 41}}.Write(t)), "radius", 0.413},
		"hexahedra": {File(Cube{Dims: [3]int{25, 25, 25}, Kind: dataset.Hexahedron, Warped: true, Shuffled: true}.Write(t)), "radius", 0.413},
		"levels":    {amrtest.Source(amrtest.Leaves), "r", amrtest.Radius},
	} {
		shell := filter.Source{Chain: []filter.Filter{{Kind: filter.Isosurface, Field: dataset.Field{Name: c.field}, Value: c.radius}}}
		var first []byte
		for i, step := range []*data.Step{Open(t, 1, 0, c.source), Open(t, 3, 1<<20, c.source), Open(t, 8, 0, c.source)} {
			step, request, content := Must(filter.Derive(t.Context(), step, shell)), requestFor(t, ".ply", "linear"), new(bytes.Buffer)
			if request.Source = 1; i == 2 {
				Must(step.Sweep(t.Context(), 1, []dataset.Field{Must(step.Reading(t.Context(), 1, "linear", dataset.Range{}))}, 1))
			}
			if got := Must(extract.Write(t.Context(), step, request, content)); 2*got.Points-got.Cells != 4 {
				t.Errorf("the sphere in the %s has %d points and %d triangles", name, got.Points, got.Cells)
			}
			area := Must(table.Summary(t.Context(), table.Source{Step: step, Index: 1}, []string{"1", "linear"}))
			if got := area.Column("integral").Numbers[0] / (4 * math.Pi * c.radius * c.radius); math.Abs(got-1) > 0.03 {
				t.Errorf("the sphere in the %s has %v of its area", name, got)
			}
			if content.Write(area.CSV()); i == 0 {
				first = content.Bytes()
			} else if !bytes.Equal(content.Bytes(), first) {
				t.Errorf("the sphere in the %s differs on executors number %d", name, i)
			}
		}
	}
}

func TestPiecesReplaceEarlierOnesWhole(t *testing.T) {
	source, index := File(Cube{Dims: [3]int{31, 31, 31}, Kind: dataset.Hexahedron}.Write(t)), filepath.Join(t.TempDir(), "a.pvtu")
	Must(extract.Save(t.Context(), Open(t, 3, 1<<20, source), requestFor(t, ".pvtu"), index))
	first, one := extract.Pieces(index), Open(t, 1, 0, source)
	if len(first) <= 3 {
		t.Errorf("a small budget gave only the pieces %v", first)
	}
	if _, err := extract.Save(t.Context(), one, requestFor(t, ".pvtu", "absent"), index); err == nil || !slices.Equal(extract.Pieces(index), first) {
		t.Errorf("after the failure %v, the pieces are %v", err, extract.Pieces(index))
	}
	Must(extract.Save(t.Context(), one, requestFor(t, ".pvtu"), index))
	if got := fmt.Sprint(Must(os.ReadDir(extract.PiecesFolder(index)))); got != "[- 2-0-0.vtu]" {
		t.Errorf("the folder holds %s", got)
	}
	checkReadBack(t, index, 1, Linear(geom.Vec{0.5, 0.5, 0.5}))
}

func TestNamesSurvive(t *testing.T) {
	step := Open(t, 1, 0, File(samples["hexahedra"].cube.Write(t)))
	for extension, want := range map[string]string{
		".vtu": `"radius" < 1 && 2|place / 2`, ".glb": `place / 2|"radius" < 1 && 2`, ".vtkhdf": `"radius" < 1 && 2|place _ 2`,
		".ply": "_radius_1_2|place_2_x|place_2_y|place_2_z",
	} {
		path := filepath.Join(t.TempDir(), "a"+extension)
		Must(extract.Save(t.Context(), step, requestFor(t, extension, `"radius" < 1 && 2`, "place / 2"), path))
		var names []string
		for _, a := range Must(File(path).File.Open()).Arrays {
			names = append(names, a.Name)
		}
		if strings.Join(names, "|") != want {
			t.Errorf("a %s file has the arrays %q", extension, names)
		}
	}
}

func TestWhatAFormatCannotHoldIsRefused(t *testing.T) {
	for _, c := range []struct {
		data, extension, cause string
		fields                 []string
	}{
		{"hexahedra", ".vti", "resample", nil}, {"stretched", ".pvti", "write .pvtr", nil}, {"particles", ".stl", "only triangles", nil},
		{"grid", ".glb", "on cells", []string{"middle"}}, {"grid", ".npy", "one array", []string{"linear", "middle"}}, {"grid", ".vtp", "no array", []string{"absent"}},
	} {
		header := &Must(File(samples[c.data].cube.Write(t)).File.Open()).Header
		if err := new(requestFor(t, c.extension, c.fields...)).Check(header, nil); !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
