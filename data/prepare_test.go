package data

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/testenv"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// testMesh is cubes of a lattice, each filled with cells of a kind, and bent. It has the arrays p and c, which are 0.
// Each piece is a slab with points of its own, which only the part that it falls to can read, as in a simulation.
type testMesh struct {
	Kind   dataset.CellType
	Cubes  [3]int
	Pieces int
	Bend   string
}

var cubeCells = map[dataset.CellType][][]int{
	dataset.Hexahedron:  {{0, 1, 3, 2, 4, 5, 7, 6}},
	dataset.Wedge:       {{0, 3, 1, 4, 7, 5}, {0, 2, 3, 4, 6, 7}},
	dataset.Pyramid:     {{0, 1, 3, 2, 7}, {0, 4, 5, 1, 7}, {0, 2, 6, 4, 7}},
	dataset.Tetrahedron: {{0, 1, 3, 7}, {0, 1, 5, 7}, {0, 2, 3, 7}, {0, 2, 6, 7}, {0, 4, 5, 7}, {0, 4, 6, 7}},
	dataset.Polyhedron:  {{0, 2, 3, 1, 0, 4, 5, 7, 6, 4, 0, 1, 5, 4, 0, 2, 6, 7, 3, 2, 0, 4, 6, 2, 0, 1, 3, 7, 5, 1}},
	dataset.Quad:        {{0, 1, 3, 2}},
	dataset.Polygon:     {{0, 1, 3, 2}},
	dataset.Triangle:    {{0, 1, 3}, {0, 3, 2}},
	dataset.Line:        {{0, 1}},
}

var bends = map[string]func(geom.Vec) geom.Vec{
	"wavy": func(p geom.Vec) geom.Vec {
		return geom.Vec{p[0] + 0.05*math.Sin(5*p[1]+p[2]), p[1] + 0.05*math.Sin(4*p[2]+3*p[0]), p[2] + 0.05*math.Sin(5*p[0])}
	},
	"flat":   func(p geom.Vec) geom.Vec { return geom.Vec{p[0] + 0.05*math.Sin(5*p[1]), p[1] * (1 + p[0]/3), p[2]} },
	"tilted": func(p geom.Vec) geom.Vec { return geom.Vec{p[0] + p[1]*p[1]/4, 0.6 * p[1], 0.8 * p[1]} },
	"rough": func(p geom.Vec) geom.Vec { // by up to a fifth of a cell, if there are 16 along a side
		return p.Add(geom.Vec{math.Sin(977*p[0] + 1301*p[1] + 613*p[2]), math.Sin(1511*p[0] + 743*p[1] + 1097*p[2]), math.Sin(659*p[0] + 1723*p[1] + 887*p[2])}.Scale(0.012))
	},
	"thin": func(p geom.Vec) geom.Vec { return geom.Vec{p[0] + p[1]/5, p[1], 1e-2 * p[2] * (1 + p[2])} },
	"dome": func(p geom.Vec) geom.Vec { return geom.Vec{p[0] - 0.5, p[1] - 0.5, 1}.Unit() },
	// Cells on the wall of a cylinder, which are far thinner than they are curved.
	"wall": func(p geom.Vec) geom.Vec {
		return geom.Vec{(1 + 1e-4*p[2]) * math.Cos(p[0]), (1 + 1e-4*p[2]) * math.Sin(p[0]), p[1]}
	},
}

func (m testMesh) source() Source {
	return Source{Provider: "testMesh", Key: string(must(json.Marshal(m)))}
}

func (m testMesh) piece(slab geom.Extent) (dataset.Size, *dataset.Content) {
	var xyz []float64
	var cells dataset.Cells
	points := slab.Grow(0, 1)
	for at := range points.All() {
		p := bends[m.Bend](geom.Vec{float64(at[0]) / float64(m.Cubes[0]), float64(at[1]) / float64(m.Cubes[1]), float64(at[2]) / float64(m.Cubes[2])})
		xyz = append(xyz, p[:]...)
	}
	for at := range slab.All() {
		for _, corners := range cubeCells[m.Kind] {
			for _, c := range corners {
				cells.Connectivity = append(cells.Connectivity, int32(points.Index([3]int{at[0] + c&1, at[1] + c>>1&1, at[2] + c>>2})))
			}
			cells.End(m.Kind)
		}
	}
	size := dataset.Size{Points: points.Count(), Cells: len(cells.Types)}
	content := &dataset.Content{Points: dataset.Memory(xyz, 3), Columns: []dataset.Column{dataset.Memory(make([]float32, size.Points), 1), dataset.Memory(make([]float32, size.Cells), 1)}}
	content.Cells = func(from, to int) (some dataset.Cells, _ error) {
		for cell := from; cell < to; cell++ {
			some.Append(m.Kind, cells.Corners(cell))
		}
		return some, nil
	}
	return size, content
}

func init() {
	RegisterProvider("testMesh", func(_ *promise.Context, key string, part Part) (*dataset.Data, error) {
		var m testMesh
		err := json.Unmarshal([]byte(key), &m)
		d := &dataset.Data{Header: dataset.Header{Kind: dataset.KindMesh, Arrays: []dataset.Array{
			{Name: "p", Association: dataset.OnPoints, Type: dataset.Float32, Components: 1}, {Name: "c", Association: dataset.OnCells, Type: dataset.Float32, Components: 1},
		}}}
		for i, slab := range (geom.Extent{Max: m.Cubes}).Slabs(2, m.Pieces) {
			size, content := m.piece(slab)
			d.Sizes, d.Pieces = append(d.Sizes, size), append(d.Pieces, dataset.Piece{Load: func() (*dataset.Content, error) {
				if !slices.Contains(part.Pieces(&d.Header), i) {
					return nil, errors.New("another part has that piece")
				}
				return content, nil
			}})
		}
		return d, err
	})
}

var readAll = NewReduction("test.readAll", func(ctx *promise.Context, part Part, q fieldQuery) (all []float64, err error) {
	d, on, err := q.Set.At(part).openField(ctx, q.Field)
	if err != nil {
		return nil, err
	}
	if d.Kind == dataset.KindVolume && part.Index == 0 {
		all = make([]float64, d.Grid.Samples(on).Count())
		return all, d.ReadBox64(q.Field, d.Grid.Samples(on), all)
	}
	for _, r := range runsOf(&d.Header, on, part.share(&d.Header, on, q.Set.Provided()), runLength) {
		all = append(all, make([]float64, r.len())...)
		err = errors.Join(err, d.ReadRange64(q.Field, r.piece, r.from, all[len(all)-r.len():]))
	}
	return all, err
}, func(a, b []float64) []float64 { return slices.Concat(a, b) })

func fieldValues(t *testing.T, step *Step, name string) []float64 {
	t.Helper()
	f := step.Field(0, name)
	must(0, step.Prepare(t.Context(), 0, f))
	return must(readAll.Run(t.Context(), step.Cluster, fieldQuery{Set: step.Set(0), Field: f}))
}

// greatest returns the greatest magnitude among the values that are not NaN, of which there must be some.
func greatest(t *testing.T, values []float64) float64 {
	t.Helper()
	values = slices.DeleteFunc(slices.Clone(values), math.IsNaN)
	if len(values) == 0 {
		t.Fatal("all values are NaN")
	}
	return max(slices.Max(values), -slices.Min(values))
}

func TestLinearFieldsOnMeshesAreExact(t *testing.T) {
	cluster := newCluster(t, 2, 0)
	for m, gradient := range map[testMesh]string{
		{dataset.Hexahedron, [3]int{5, 4, 6}, 3, "wavy"}: "2, -3, 5", {dataset.Wedge, [3]int{5, 4, 3}, 1, "wavy"}: "2, -3, 5",
		{dataset.Pyramid, [3]int{5, 4, 3}, 2, "wavy"}: "2, -3, 5", {dataset.Tetrahedron, [3]int{5, 4, 3}, 3, "wavy"}: "2, -3, 5",
		{dataset.Polyhedron, [3]int{5, 4, 3}, 2, "wavy"}: "2, -3, 5", {dataset.Quad, [3]int{5, 4, 1}, 1, "flat"}: "2, -3, 0",
		{dataset.Triangle, [3]int{5, 4, 1}, 1, "tilted"}: "2, 1.32, 1.76", {dataset.Polygon, [3]int{5, 4, 1}, 1, "tilted"}: "2, 1.32, 1.76",
		{dataset.Line, [3]int{5, 1, 1}, 1, "flat"}: "2, 0, 0",
	} {
		step := open(t, cluster, m.source())
		for _, name := range []string{"grad(%s + 0*p) - vector(%s)", "grad(%s + 0*c) - vector(%s)", "laplacian(%s + 0*p) + 0*vector(%s)", "c + grad(%s) - vector(%s)"} {
			name = fmt.Sprintf(name, "1 + 2*x - 3*y + 5*z", gradient)
			values := fieldValues(t, step, name)
			if e := greatest(t, values); e > 1e-10 || m.Cubes[2] > 1 && slices.ContainsFunc(values, math.IsNaN) {
				t.Errorf("%v: %s reaches %g, or is missing", m, name, e)
			}
		}
	}
}

// OpenFOAM's cases of two dimensions are one cell thick.
func TestCellsOfOneLayerHaveNoSlopeAcrossIt(t *testing.T) {
	cluster := newCluster(t, 1, 0)
	for _, kind := range []dataset.CellType{dataset.Hexahedron, dataset.Wedge, dataset.Polyhedron} {
		step := open(t, cluster, testMesh{kind, [3]int{6, 5, 1}, 1, "flat"}.source())
		if e := greatest(t, fieldValues(t, step, "grad(c + 2*x - 3*y + 5*z) - vector(2, -3, 0)")); e > 1e-10 {
			t.Errorf("type %d: the gradient is off by %g", kind, e)
		}
	}
}

func TestBoundaryLayerOnACurvedWall(t *testing.T) {
	cluster := newCluster(t, 1, 0)
	for _, kind := range []dataset.CellType{dataset.Hexahedron, dataset.Wedge, dataset.Polyhedron} {
		source := testMesh{kind, [3]int{20, 3, 10}, 1, "wall"}.source()
		step := open(t, cluster, source)
		if e := greatest(t, fieldValues(t, step, "mag(grad(hypot(x, y))) - 1")); e > 0.01 {
			t.Errorf("type %d: the slope at points is off by %g", kind, e)
		}
	}
	step := open(t, cluster, testMesh{dataset.Hexahedron, [3]int{20, 3, 10}, 1, "wall"}.source())
	if e := greatest(t, fieldValues(t, step, "mag(grad(c + hypot(x, y))) - 1")); e > 0.01 {
		t.Errorf("the slope at cells is off by %g", e)
	}
}

func TestMeshGradientsConverge(t *testing.T) {
	cluster := newCluster(t, 1, 0)
	for _, kind := range []dataset.CellType{dataset.Hexahedron, dataset.Tetrahedron} {
		for _, array := range []string{"p", "c"} {
			var errs [2]float64
			for i, n := range []int{8, 16} {
				values := fieldValues(t, open(t, cluster, testMesh{kind, [3]int{n, n, n}, 1, "wavy"}.source()), "grad("+array+" + sin(x + 2*y - z)) - cos(x + 2*y - z) * vector(1, 2, -1)")
				for _, v := range values {
					errs[i] += v / float64(len(values))
				}
			}
			if order := math.Log2(errs[0] / errs[1]); !(order > 1.5) && (kind != dataset.Tetrahedron || array != "c" || !(order > 1)) {
				t.Errorf("type %d, %s: the mean error falls from %g to %g, at order %.2f", kind, array, errs[0], errs[1], order)
			}
		}
	}
}

func TestMeshDerivativesHaveTheSameBitsEverywhere(t *testing.T) {
	const flow = "vector(sin(7*y) + %s, x < 0.9 ? cos(5*z*x) : nan, x*y)"
	names := []string{"qcriterion(" + fmt.Sprintf(flow, "p") + ")", "lambda2(" + fmt.Sprintf(flow, "c") + ")", "div((1 + c) * curl(" + fmt.Sprintf(flow, "p") + "))",
		"laplacian(" + fmt.Sprintf(flow, "c") + ")", "c + laplacian(" + fmt.Sprintf(flow, "p") + ")"}
	for _, m := range []testMesh{{dataset.Hexahedron, [3]int{24, 22, 20}, 1, "wavy"}, {dataset.Tetrahedron, [3]int{12, 11, 12}, 1, "wavy"}} {
		alone := open(t, newCluster(t, 1, 0), m.source())
		several, tight := open(t, newCluster(t, 3, 0), m.source()), newCluster(t, 5, 2<<20)
		m.Pieces = 7
		pieces := open(t, tight, m.source())
		for i, name := range names {
			want := fieldValues(t, alone, name)
			if greatest(t, want) == 0 || fmt.Sprint(fieldValues(t, several, name)) != fmt.Sprint(want) {
				t.Errorf("type %d: %s differs on three executors", m.Kind, name)
			}
			got := fieldValues(t, pieces, name)
			if i == 0 { // the pieces repeat points
				got, want = slices.Compact(slices.DeleteFunc(slices.Sorted(slices.Values(got)), math.IsNaN)), slices.Compact(slices.DeleteFunc(slices.Sorted(slices.Values(want)), math.IsNaN))
			}
			if fmt.Sprint(got) != fmt.Sprint(want) {
				t.Errorf("type %d: %s differs in pieces", m.Kind, name)
			}
		}
	}
}

func init() {
	RegisterProvider("testGrid", func(_ *promise.Context, _ string, part Part) (*dataset.Data, error) {
		grid := dataset.Grid{Dims: [3]int{30, 26, 22}, Spacing: [3]float64{1, 1, 1}}
		d, held, content := dataset.NewVolume(grid, nil, nil), part.Points(grid), new(dataset.Content)
		for _, on := range []dataset.Association{dataset.OnPoints, dataset.OnCells} {
			var values []float64
			for p := range on.Samples(held).All() {
				values = append(values, math.Sin(float64(p[0]*p[1]+7*p[2])))
			}
			content.Columns = append(content.Columns, dataset.Memory(values, 1))
			d.Arrays = append(d.Arrays, dataset.Array{Name: string(on[:1]), Association: on, Type: dataset.Float64, Components: 1})
		}
		d.Pieces = []dataset.Piece{{Extent: held, Load: dataset.Ready(content)}}
		return d, nil
	})
}

// Each block's ghosts must have their derivatives too, from what its part holds.
var checkBlocks = NewBroadcast("test.checkBlocks", func(ctx *promise.Context, part Part, q fieldQuery) error {
	whole := must(providers["testGrid"](ctx, "", Part{Of: 1}))
	return Each(ctx, must(q.onGrid(part).loads(ctx, nil)), func(b *Block) error {
		want := make([]float32, b.samples.Stored.Count())
		if must(whole.ReadBox(q.Field, b.samples.Stored, want)); !slices.Equal(valuesOf(b.samples, b.samples.Stored), want) {
			return fmt.Errorf("the samples %v differ from those of the whole", b.samples.Stored)
		}
		return nil
	})
})

func TestASimulationsPartHoldsWhatItsDerivativesNeed(t *testing.T) {
	step := open(t, newCluster(t, 7, 0), Source{Provider: "testGrid"})
	for _, name := range []string{"laplacian(laplacian(p))", "laplacian(laplacian(c))", "div(grad(c * laplacian(p)))"} {
		if _, err := checkBlocks.Run(t.Context(), step.Cluster, fieldQuery{Set: step.Set(0), Field: step.Field(0, name)}); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// The script says how closely each case must agree, as a share of the greatest value, and gives NaN where it need not.
func TestDerivativesAgreeWithVTK(t *testing.T) {
	python, folder := testenv.Python(t, "vtkmodules"), t.TempDir()
	var cases []struct {
		Path, Field, Values string
		Tolerance           float64
		Outliers            int
	}
	public := filepath.Dir(filepath.Dir(testenv.Data(t, "meshes", "can.vtu")))
	must(0, json.Unmarshal([]byte(testenv.Output(t, testenv.Command(t, python, "testdata/vtk_gradients.py", public, folder))), &cases))
	cluster := newCluster(t, 3, 0)
	for _, c := range cases {
		step := open(t, cluster, Source{File: must(formats.Open([]string{c.Path}, formats.Raw{})).Steps[0]})
		got, raw := fieldValues(t, step, c.Field), must(os.ReadFile(c.Values))
		want := make([]float64, len(raw)/8)
		if must(binary.Decode(raw, binary.LittleEndian, want)); len(got) != len(want) {
			t.Fatalf("%s has %d values of %s, not %d", c.Path, len(got), c.Field, len(want))
		}
		for i := range got {
			if math.IsNaN(got[i]) && !math.IsNaN(want[i]) {
				t.Fatalf("%s lacks value %d of %s", c.Path, i, c.Field)
			}
			got[i] = math.Abs(got[i] - want[i])
		}
		slices.Sort(got)
		if share := greatest(t, got[:len(got)-c.Outliers]) / greatest(t, want); !(share <= c.Tolerance) {
			t.Errorf("%s of %s differs by %g of its greatest value", c.Field, c.Path, share)
		}
	}
}
