package filter

import (
	"bytes"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// cubes are large enough for several patches or bricks each.
var cubes = map[string]lattice{
	"grid":       {dims: [3]int{41, 21, 37}},
	"hexahedra":  {dims: [3]int{21, 21, 21}, kind: dataset.Hexahedron},
	"wedges":     {dims: [3]int{21, 15, 17}, kind: dataset.Wedge},
	"tetrahedra": {dims: [3]int{13, 13, 13}, kind: dataset.Tetrahedron},
}

func eachCube(t *testing.T, test func(*testing.T, lattice)) {
	for name, l := range cubes {
		t.Run(name, func(t *testing.T) { test(t, l) })
	}
}

var (
	middle  = geom.Vec{0.5, 0.5, 0.5}
	crooked = box(geom.Vec{0.13, -1, 0.21}, geom.Vec{0.77, 0.62, 0.93}) // 0.64 by 0.62 by 0.72 of the cube
)

func TestKnownShapesHaveTheirMeasures(t *testing.T) {
	eachCube(t, func(t *testing.T, l lattice) {
		step := open(t, 3, 0, l.source(t))
		for _, c := range []struct {
			name            string
			chain           []Filter
			want, tolerance float64
		}{
			{"the cube", nil, 1, 1e-6},
			{"its surface", []Filter{outer}, 6, 1e-6},
			{"a hexagonal section", []Filter{plane(middle, geom.Vec{1, 1, 1})}, 3 * math.Sqrt(3) / 4, 1e-6},
			{"a section between cells", []Filter{plane(middle, geom.Vec{0, 0, 1})}, 1, 1e-6},
			{"a section along a side", []Filter{plane(geom.Vec{}, geom.Vec{1, 0, 0})}, 1, 1e-6},
			{"a line between cells", []Filter{plane(middle, geom.Vec{0, 0, 1}), plane(middle, geom.Vec{0, -1, 0})}, 1, 1e-6},
			{"a point between cells", []Filter{plane(middle, geom.Vec{0, 0, 1}), plane(middle, geom.Vec{0, 1, 0}), plane(middle, geom.Vec{1, 0, 0})}, 1, 0},
			{"a clip", []Filter{crooked}, 0.64 * 0.62 * 0.72, 1e-6},
			{"a clip's surface", []Filter{crooked, outer}, 2 * (0.64*0.62 + 0.62*0.72 + 0.64*0.72), 1e-6},
			{"a clip between cells", []Filter{box(middle, geom.Vec{2, 2, 2}), outer}, 1.5, 1e-6},
			{"a clipped surface", []Filter{outer, crooked}, 0.64 * 0.72, 1e-6},
			{"a clipped line", []Filter{plane(middle, geom.Vec{0, 0, 1}), contour("place.y", 0.31), crooked}, 0.64, 1e-6},
			{"a threshold", []Filter{between("place.x", 0.5, 2)}, 0.5, 1e-6},
			{"a clipped threshold's surface", []Filter{between("place.x", 0.5, 2), crooked, outer}, 2 * (0.27*0.62 + 0.62*0.72 + 0.27*0.72), 1e-6},
			{"a sphere", []Filter{contour("radius", 0.4)}, 4 * math.Pi * 0.16, 0.02},
			{"a circle", []Filter{plane(geom.Vec{0, 0, 0.74}, geom.Vec{0, 0, 1}), contour("radius", 0.4)}, 2 * math.Pi * 0.32, 0.02},
			{"nothing", []Filter{contour("radius", 7), outer}, 0, 0},
		} {
			near(t, "the measure of "+c.name, run(t, step, c.chain).measure(), c.want, c.tolerance)
		}
	})
}

func TestSurfacesAreClosedAcrossPatchesAndFaceOneWay(t *testing.T) {
	eachCube(t, func(t *testing.T, l lattice) {
		step, ball := open(t, 3, 0, l.source(t)), 4*math.Pi*0.064/3
		for _, c := range []struct {
			chain             []Filter
			volume, tolerance float64
		}{
			{[]Filter{contour("-radius", -0.4)}, ball, 0.01},
			{[]Filter{contour("ball", 0.4)}, -ball, 0.02},
			{[]Filter{outer}, 1, 1e-6},
			{[]Filter{crooked, outer}, 0.64 * 0.62 * 0.72, 1e-6},
			{[]Filter{between("grain", 0, 1), crooked, outer}, run(t, step, []Filter{between("grain", 0, 1), crooked}).measure(), 1e-6},
		} {
			out := run(t, step, c.chain)
			if near(t, fmt.Sprint("the volume within ", c.chain), out.enclosed(), c.volume, c.tolerance); out.cracks() > 0 {
				t.Errorf("%v has %d cracks", c.chain, out.cracks())
			}
		}
		if circle := run(t, step, []Filter{plane(geom.Vec{0.51, 0.5, 0.5}, geom.Vec{1, 2, 3}), contour("radius", 0.4)}); circle.cracks() > 0 {
			t.Errorf("a circle has %d loose ends", circle.cracks())
		}
	})
}

// The faces of these cells are warped, and lie every way to the walls.
// warpedCubes fills a cube with cells of one kind. Their points are moved by steps, so that many lie in one plane.
func warpedCubes(kind dataset.CellType, random *rand.Rand) (whole mesh.Data) {
	points := geom.Extent{Max: [3]int{6, 6, 6}}
	for p := range points.All() {
		for _, x := range p {
			whole.Points = append(whole.Points, float32(float64(x)+0.15*float64(random.IntN(3))))
		}
	}
	cells := cellsOfCube[kind]
	if kind == dataset.Polyhedron { // each face ends where it began
		cells = [][]int{{0, 2, 3, 1, 0, 4, 5, 7, 6, 4, 0, 1, 5, 4, 0, 2, 6, 7, 3, 2, 0, 4, 6, 2, 0, 1, 3, 7, 5, 1}}
	}
	whole.Offsets = []int64{0}
	for p := range (geom.Extent{Max: [3]int{5, 5, 5}}).All() {
		for _, cell := range cells {
			for _, c := range cell {
				whole.Connectivity = append(whole.Connectivity, int32(points.Index([3]int{p[0] + c&1, p[1] + c>>1&1, p[2] + c>>2})))
			}
			whole.Types, whole.Offsets = append(whole.Types, kind), append(whole.Offsets, int64(len(whole.Connectivity)))
		}
	}
	return whole
}

var warpedMeshes = flag.Int("meshes", 200, "how many random meshes of each kind of cell are clipped")

func TestClipsOfWarpedCellsMeetFaceToFace(t *testing.T) {
	within := geom.Box{Min: geom.Vec{1, 1.15, 1.1}, Max: geom.Vec{3.2, 4.15, 3.6}}
	for _, kind := range []dataset.CellType{dataset.Tetrahedron, dataset.Wedge, dataset.Hexahedron, dataset.Polyhedron} {
		for seed := range *warpedMeshes {
			whole, name := warpedCubes(kind, rand.New(rand.NewPCG(uint64(seed), 1))), fmt.Sprintf("clip %d of cells of type %d", seed, kind)
			shell := must(must(whole.Within(within)).Boundary())
			area := 0.0
			for cell := range shell.Types {
				area += shell.Measure(cell)
			}
			near(t, "the area round "+name, area, 2*(2.2*3+3*2.5+2.2*2.5), 1e-5)
			for _, point := range shell.Connectivity {
				if at := mesh.Point(shell.Points[3*point:]).Vec(); within.Grow(geom.Vec{-1e-5, -1e-5, -1e-5}).Touches(geom.Box{Min: at, Max: at}) {
					t.Errorf("%s has an outer face at %v", name, at)
					break
				}
			}
		}
	}
}

var chains = [][]Filter{
	{contour("noise", 3)},
	{contour("grain", 1), outer},
	{contour("ball", 0.3), contour("grain", 0.9)},
	{plane(middle, geom.Vec{0, 0, 1}), contour("grain", 1.1)},
	{plane(middle, geom.Vec{3, 1, 2}), contour("radius", 0.3), crooked},
	{between("grain", 1, 2), crooked, outer},
	{between("radius", 0.3, 0.45), crooked, contour("ball", 0.4), between("linear", 0, 1)},
	{outer, contour("grain", 0.8)},
	{crooked},
}

func TestFieldsAreCarried(t *testing.T) {
	eachCube(t, func(t *testing.T, l lattice) {
		l.origin = 1e6 // where float32 could not tell the points apart
		step, shift := open(t, 2, 0, l.source(t)), geom.Vec{l.origin, l.origin, l.origin}
		for _, chain := range chains {
			chain = slices.Clone(chain)
			for i := range chain {
				chain[i].Origin, chain[i].Box = chain[i].Origin.Add(shift), chain[i].Box.From(shift.Scale(-1))
			}
			out := run(t, step, chain, "linear", "place", "cell", "1e9 + x")
			if len(out.IDs) == 0 || out.Arrays[1].Components != 3 {
				t.Fatalf("%v gives %d cells and the arrays %v", chain, len(out.IDs), out.Arrays)
			}
			for i := 0; i < len(out.Points) && !t.Failed(); i++ {
				at := geom.Vec(out.Points[i]).Sub(shift)
				near(t, "a linear field", out.Values[0][i], linear(at), 1e-6)
				near(t, "a vector's error", geom.Vec(out.Values[1][3*i:]).Sub(at).Length(), 0, 1e-6)
				near(t, "a field far from 0", out.Values[3][i]-1e9-l.origin, at[0], 1e-6)
			}
			for cell := 0; cell < len(out.IDs) && !t.Failed(); cell++ {
				near(t, "a cell's number", out.Values[2][cell], float64(out.IDs[cell]), 0)
			}
		}
	})
}

type moments struct{ Measure, Moment data.Sum }

var integrate = NewReduction("test.integrate", func(p *Patch, axis int) (m moments, _ error) {
	for cell := range p.Types {
		m.Measure.Add(p.Measure(cell))
		m.Moment.Add(p.Measure(cell) * p.Point(int(p.Corners(cell)[0]))[axis] * p.Value(0, cell))
	}
	return m, nil
}, func(a, b moments) moments { return moments{a.Measure.Plus(b.Measure), a.Moment.Plus(b.Moment)} })

func TestResultsDependOnNeitherExecutorsNorBudget(t *testing.T) {
	eachCube(t, func(t *testing.T, l lattice) {
		l.hidden = func(p geom.Vec) bool { return p[0] > 0.6 && p[2] < 0.4 }
		source := l.source(t)
		steps := []*data.Step{open(t, 1, 0, source), open(t, 4, 0, source), open(t, 3, 96<<10, source)}
		for _, chain := range chains {
			var first output
			var moment float64
			for i, step := range steps {
				out := run(t, step, chain, "linear", "grain")
				sums := must(integrate.Run(t.Context(), step, Request{Chain: chain, Fields: []string{"ball"}}, 1))
				if i == 0 {
					first, moment = out, sums.Moment.Value()
					near(t, "the reduced measure", sums.Measure.Value(), out.measure(), 1e-5)
				} else if !bytes.Equal(out.bytes(), first.bytes()) || sums.Moment.Value() != moment {
					t.Errorf("runtime %d gives %v %d cells and a moment of %v, beside %d and %v", i, chain, len(out.IDs), sums.Moment.Value(), len(first.IDs), moment)
				}
			}
		}
	})
}

// Tiles of a grid are passed over by their values, and cells of a mesh are not.
func TestAGridGivesWhatItsCellsGiveAsAMesh(t *testing.T) {
	compareWithMesh(t, lattice{dims: [3]int{37, 17, 9}, hidden: func(p geom.Vec) bool { return p[0] > 0.75 && p[1] > 0.5 }}, 0.875)
	compareWithMesh(t, lattice{dims: [3]int{37, 19, 21}}, 1)
}

func compareWithMesh(t *testing.T, l lattice, volume float64) {
	grid := open(t, 1, 0, l.source(t))
	l.kind = dataset.Hexahedron
	cells := open(t, 1, 0, l.source(t))
	near(t, "the volume that is not hidden", run(t, grid, nil).measure(), volume, 1e-6)
	for _, chain := range append(chains, []Filter{contour("ball", 0.2)}, []Filter{outer}) {
		if a, b := run(t, grid, chain), run(t, cells, chain); !slices.Equal(a.IDs, b.IDs) {
			t.Errorf("%v gives %d cells of the grid, and %d of the mesh", chain, len(a.IDs), len(b.IDs))
		}
	}
}

func TestAFlatGridIsASheet(t *testing.T) {
	step := open(t, 2, 0, lattice{dims: [3]int{70, 50, 1}}.source(t))
	near(t, "its area", run(t, step, []Filter{outer}).measure(), 1, 1e-6)
	near(t, "its section by its own plane", run(t, step, []Filter{plane(geom.Vec{}, geom.Vec{0, 0, 1})}).measure(), 1, 1e-6)
	near(t, "a clip", run(t, step, []Filter{box(geom.Vec{0.1, 0.2, 0}, geom.Vec{0.6, 0.9, 0})}).measure(), 0.35, 1e-6)
	near(t, "a circle", run(t, step, []Filter{contour("radius", math.Hypot(0.5, 0.3))}).measure(), 2*math.Pi*0.3, 1e-3)
}

func TestThresholdAndClipTakeParticles(t *testing.T) {
	l := lattice{dims: [3]int{50, 50, 30}, kind: dataset.Vertex}
	var want []int64
	for index := range (geom.Extent{Max: l.dims}).All() {
		if p := l.at(index, 0); linear(p) >= 0.777 && crooked.Box.Touches(geom.Box{Min: p, Max: p}) {
			want = append(want, int64(geom.Extent{Max: l.dims}.Index(index)))
		}
	}
	source := l.source(t)
	for _, step := range []*data.Step{open(t, 1, 0, source), open(t, 3, 96<<10, source)} {
		result := must(Run(t.Context(), step, Request{Chain: []Filter{between("linear", 0.777, math.Inf(1)), crooked}, Fields: []string{"linear"}}))
		if result.Kind != dataset.KindParticles || !slices.Equal(result.IDs, want) {
			t.Fatalf("the result is %d %s, not %d particles", len(result.IDs), result.Kind, len(want))
		}
		values := make([]float32, len(want))
		must(result.ReadRange(field("linear"), 0, 0, values))
		for i, p := range pointsOf(t, result) {
			near(t, "a particle's value", float64(values[i]), linear(p), 1e-6)
		}
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	grid, particles := open(t, 1, 0, lattice{dims: [3]int{3, 3, 3}}.source(t)), open(t, 1, 0, lattice{dims: [3]int{3, 3, 3}, kind: dataset.Vertex}.source(t))
	for want, c := range map[string]struct {
		step *data.Step
		Request
	}{
		"filter 2 (melt): there is no such filter": {grid, Request{Chain: []Filter{outer, {Kind: "melt"}}}},
		"need 3 rings of ghost cells":              {grid, Request{Chain: []Filter{contour("ball", 1), contour("grain", 1), outer}}},
		"it needs cells":                           {particles, Request{Chain: []Filter{outer}}},
		"it needs a field":                         {grid, Request{Chain: []Filter{contour("", 1)}}},
		"it must be finite":                        {grid, Request{Chain: []Filter{contour("ball", math.NaN())}}},
		`field "heat"`:                             {grid, Request{Chain: []Filter{contour("heat", 1)}}},
		`field "cold"`:                             {grid, Request{Fields: []string{"cold"}}},
		"the normal not zero":                      {grid, Request{Chain: []Filter{{Kind: Slice}}}},
		"give the least first":                     {grid, Request{Chain: []Filter{between("ball", 2, 1)}}},
		"give its least corner first":              {grid, Request{Chain: []Filter{box(middle, geom.Vec{})}}},
		"there is no data set 1":                   {grid, Request{Source: 1}},
	} {
		if _, err := Run(t.Context(), c.step, c.Request); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v gives the error %v, which lacks %q", c.Request, err, want)
		}
	}
}

// drawnArea is the area of a filter's shapes, coloured by "linear", which they must carry.
var drawnArea = data.NewReduction("test.drawnArea", func(ctx *promise.Context, part data.Part, c chain) (area float64, err error) {
	areas := make(chan float64, 1000)
	err = c.Sweep.Each(ctx, part, data.Interest{Misses: c.Filters[0].Misses}, func(cells *data.Cells) error {
		part := cells.Part(field("linear"), data.Threshold{Field: field("place.x"), Min: 0.5, Max: 2})
		shapes, err := c.Filters[0].Shapes(ctx, cells, part)
		sum := 0.0
		for _, t := range shapes.Triangles {
			if math.Abs(float64(t.Value[0])-linear(t.At[0].Vec())) > 1e-5 {
				return fmt.Errorf("the triangle %v has the wrong colour", t)
			}
			sum += t.At[1].Vec().Sub(t.At[0].Vec()).Cross(t.At[2].Vec().Sub(t.At[0].Vec())).Length() / 2
		}
		areas <- sum
		return err
	})
	for close(areas); len(areas) > 0; {
		area += <-areas
	}
	return area, err
}, func(a, b float64) float64 { return a + b })

func TestAFilterWithoutAFusedPathIsDrawnFromItsOutput(t *testing.T) {
	eachCube(t, func(t *testing.T, l lattice) {
		step := open(t, 3, 0, l.source(t))
		sweep := must(step.Sweep(t.Context(), 0, []dataset.Field{field("linear"), field("place.x")}, crooked.Rings(step.Header(0))))
		area := must(drawnArea.Run(t.Context(), step.Cluster, chain{Filters: []Filter{crooked}, Sweep: sweep}))
		near(t, "the area drawn", area, 2*(0.27*0.62+0.62*0.72+0.27*0.72), 1e-6)
	})
}
