package extract_test

import (
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/extract"
	. "github.com/oriel-hpc/oriel/extract/extracttest" //nolint:staticcheck // it is these tests' vocabulary
	"github.com/oriel-hpc/oriel/filter"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/table"
)

// storedAs returns one component of all the pieces of a file.
func storedAs[T uint64 | float64](d *dataset.Data, name string) (all []T) {
	f := dataset.Field{Name: name}
	array := Must(d.Resolve(f))
	if _, isFloat := any(all).([]float64); isFloat {
		array.Type = dataset.Float64
	}
	if d.Kind == dataset.KindVolume {
		box := d.Grid.Samples(array.Association)
		all = make([]T, box.Count())
		if array.Type == dataset.Float64 {
			Must(0, d.ReadBox64(f, box, slicex.View[float64](all)))
		} else {
			Must(0, d.ReadBoxMarked(f, box, array.Type, slicex.View[uint64](all), 0))
		}
	}
	for piece, size := range d.Sizes {
		some := make([]T, size.Of(array.Association))
		Must(0, d.ReadRangeAs(f, piece, 0, array.Type, slicex.View[byte](some)))
		all = append(all, some...)
	}
	return all
}

func TestLargeWholeNumbersKeepEveryBit(t *testing.T) {
	inner := []filter.Filter{{Kind: filter.Threshold, Field: dataset.Field{Name: "radius"}, Max: 0.7}}
	half := []filter.Filter{{Kind: filter.ClipPlane, Origin: geom.Vec{0.4, 0.5, 0.5}, Normal: geom.Vec{-1, 0.3, 0.2}}}
	shell := []filter.Filter{{Kind: filter.Isosurface, Field: dataset.Field{Name: "radius"}, Value: 0.4}}
	arrows := []filter.Filter{{Kind: filter.Glyphs, Field: dataset.Field{Name: "place"}, Count: 50}}
	dims := [3]int{19, 17, 15}
	grid, holed := Cube{Dims: dims, IDs: true}.Write(t), Cube{Dims: dims, IDs: true, Halved: true}.Write(t)
	mesh, particles := Cube{Dims: dims, IDs: true, Kind: dataset.Hexahedron, Shuffled: true}.Write(t), Cube{Dims: dims, IDs: true, Kind: dataset.Vertex}.Write(t)
	for n, c := range []struct {
		path, extensions, copiedOn string
		chain                      []filter.Filter
	}{
		{grid, ".vti .vtr .pvti .vtkhdf .vtu .vtp", "point cell", nil}, {holed, ".vti .vtu", "point cell", nil}, {grid, ".vtu", "point cell", inner},
		{mesh, ".vtu .pvtu .vtkhdf .vtp", "point cell", nil}, {mesh, ".vtu .pvtp", "point cell", inner}, {mesh, ".vtu", "cell", half}, {mesh, ".vtp", "cell", shell},
		{particles, ".vtp .pvtp", "point", nil}, {particles, ".vtp .vtkhdf", "point", half}, {particles, ".vtp", "point", arrows},
	} {
		for _, budget := range []int64{0, 1 << 20} { // the second is written in sections
			step, source := derived(t, Open(t, 2, budget, File(c.path)), c.chain)
			for extension := range strings.FieldsSeq(c.extensions) {
				request, path := requestFor(t, extension, []string{}...), filepath.Join(t.TempDir(), "a"+extension)
				for on := range strings.FieldsSeq(c.copiedOn) {
					request.Source, request.Fields = source, append(request.Fields, on+"_index", on+"_id", on+"_pair")
				}
				Must(extract.Save(t.Context(), step, request, path))
				back := Must(File(path).File.Open())
				for on := range strings.FieldsSeq(c.copiedOn) {
					t.Run(fmt.Sprint(n, extension, on, budget), func(t *testing.T) { checkIDs(t, back, on) })
				}
			}
		}
	}
}

func checkIDs(t *testing.T, d *dataset.Data, on string) {
	if id, pair := d.Arrays[d.ArrayOf(on+"_id")].Type, d.Arrays[d.ArrayOf(on+"_pair")].Type; id != dataset.Uint64 || pair != dataset.Int64 {
		t.Fatalf("the types are %s and %s", id, pair)
	}
	ids, firsts, seconds, shown := storedAs[uint64](d, on+"_id"), storedAs[uint64](d, on+"_pair[0]"), storedAs[uint64](d, on+"_pair[1]"), 0
	for i, index := range storedAs[float64](d, on+"_index") {
		if math.IsNaN(index) {
			continue
		}
		if id, pair := IDs(int(index)); ids[i] != id || [2]int64{int64(firsts[i]), int64(seconds[i])} != pair {
			t.Fatalf("%v has %d, %d and %d, not %d and %d", index, ids[i], int64(firsts[i]), int64(seconds[i]), id, pair)
		}
		shown++
	}
	if shown < 100 {
		t.Errorf("only %d are there", shown)
	}
}

func TestFormatsRefuseToRoundWholeNumbers(t *testing.T) {
	dims := [3]int{5, 5, 5}
	grid, holed, particles := Cube{Dims: dims, IDs: true}, Cube{Dims: dims, IDs: true, Halved: true}, Cube{Dims: dims, IDs: true, Kind: dataset.Vertex}
	for _, c := range []struct {
		cube                     Cube
		extension, fields, limit string
	}{
		{particles, ".ply", "point_id", "2^53"}, {particles, ".npy", "point_pair", "2^53"}, {particles, ".glb", "point_id", "2^24"},
		{grid, ".ply", "cell_id", "2^53"}, {holed, ".npy", "cell_id", "2^53"}, {grid, ".npy", "radius point_id", "2^53"},
		{grid, ".npy", "point_id", ""}, {holed, ".npy", "number", ""}, {grid, ".ply", "number", ""}, {particles, ".glb", "1*point_id", ""},
	} {
		_, err := extract.Write(t.Context(), Open(t, 2, 0, File(c.cube.Write(t))), requestFor(t, c.extension, strings.Fields(c.fields)...), io.Discard)
		if c.limit == "" && err != nil || c.limit != "" && (!errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), c.limit)) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestUnnamedWholeNumbersThatWouldBeRoundedAreLeftOut(t *testing.T) {
	step := Open(t, 2, 0, File(Cube{Dims: [3]int{5, 5, 5}, IDs: true, Kind: dataset.Vertex}.Write(t)))
	path := filepath.Join(t.TempDir(), "a.ply")
	Must(extract.Save(t.Context(), step, extract.Request{Format: requestFor(t, ".ply").Format}, path))
	if back := Must(File(path).File.Open()); back.ArrayOf("point_id") >= 0 || back.ArrayOf("point_index") < 0 {
		t.Errorf("the file has %v", back.Arrays)
	}
}

func TestAVectorOfMixedTypesIsOfFloats(t *testing.T) {
	step := Open(t, 1, 0, File(Cube{Dims: [3]int{3, 1, 1}, IDs: true, Kind: dataset.Vertex}.Write(t)))
	for name, want := range map[string][]float64{"vector(point_id, x)": {1 << 64, 0, 0, 1 << 64, 0.5}, "vector(x, point_id)": {0, 1 << 64, 0, 0.5, 1 << 64}} {
		a := Must(extract.Gather(t.Context(), step, 0, []string{name})).Arrays[0]
		if got := slicex.View[float64](a.Bytes)[:5]; a.Type != dataset.Float64 || !slices.Equal(got, want) {
			t.Errorf("%s is %s, and begins with %v", name, a.Type, got)
		}
	}
}

func TestProbesPrintEveryDigit(t *testing.T) {
	for _, c := range []struct {
		kind  dataset.CellType
		on    string
		index int
	}{{dataset.EmptyCell, "cell", 25}, {dataset.Hexahedron, "cell", 25}, {dataset.Vertex, "point", 36}} {
		step := Open(t, 2, 0, File(Cube{Dims: [3]int{5, 5, 5}, IDs: true, Kind: c.kind}.Write(t)))
		rows, _, err := table.Probe(t.Context(), table.Source{Step: step}, []string{c.on + "_id", c.on + "_pair[0]"}, []geom.Vec{{0.3, 0.55, 0.3}})
		id, pair := IDs(c.index)
		want := string(rows.AppendHeader(nil)) + strings.Repeat(fmt.Sprintf("0.3,0.55,0.3,%d,%d\n", id, pair[0]), 2)
		if got := Must(table.ReadCSV(Must(rows, err).CSV())).Then(rows).CSV(); string(got) != want {
			t.Errorf("type %d gives\n%snot\n%s", c.kind, got, want)
		}
	}
}
