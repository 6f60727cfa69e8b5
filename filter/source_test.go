package filter

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/data/amr/amrtest"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
)

// made is the last source of a step.
type made struct {
	*data.Step
	source int
}

// then derives a source for each filter in turn.
func (m made) then(t *testing.T, filters ...Filter) made {
	t.Helper()
	for _, f := range filters {
		step, err := Derive(t.Context(), m.Step, Source{From: m.source, Chain: []Filter{f}})
		check(t, err)
		m = made{step, m.source + 1}
	}
	return m
}

func (m made) gather(t *testing.T, fields ...string) output {
	t.Helper()
	return runRequest(t, m.Step, Request{Source: m.source, Fields: fields})
}

// unitCube is data that fills the unit cube, with a linear field on points, and any field on cells.
type unitCube struct {
	source          data.Source
	linear, onCells string
	exact           func(geom.Vec) float64
}

func eachKindOfCube(t *testing.T, test func(*testing.T, unitCube)) {
	eachCube(t, func(t *testing.T, l lattice) { test(t, unitCube{l.source(t), "linear", "ball", linear}) })
	t.Run("adaptive", func(t *testing.T) { test(t, unitCube{amrtest.Source(amrtest.Nested), "linearp", "r", amrtest.Linear}) })
}

// runtimes returns a source on one executor, and on several with little memory.
func runtimes(t *testing.T, source data.Source) (one, several made) {
	return made{Step: open(t, 1, 0, source)}, made{Step: open(t, 3, 96<<10, source)}
}

func inverted(f Filter) Filter {
	f.Invert = true
	return f
}

func TestClipsHaveTheirVolumesAndAreClosed(t *testing.T) {
	eachKindOfCube(t, func(t *testing.T, cube unitCube) {
		root := made{Step: open(t, 2, 0, cube.source)}
		for _, c := range []struct {
			Filter
			volume, tolerance float64
		}{
			{Filter{Kind: ClipPlane, Origin: geom.Vec{1, 1, 0.13}, Normal: geom.Vec{1, 1, 1}}, 0.87 * 0.87 * 0.87 / 6, 1e-6},
			{Filter{Kind: ClipSphere, Origin: middle, Radius: 0.43}, 4 * math.Pi * 0.43 * 0.43 * 0.43 / 3, 0.01},
			{Filter{Kind: ClipField, Field: field("x + 0*" + cube.linear), Value: 0.3}, 0.7, 1e-6},
			{crooked, 0.64 * 0.62 * 0.72, 1e-6},
		} {
			for f, volume := range map[*Filter]float64{&c.Filter: c.volume, new(inverted(c.Filter)): 1 - c.volume} {
				clipped, name := root.then(t, *f), fmt.Sprint(f.Kind, " with invert = ", f.Invert)
				shell := clipped.then(t, outer).gather(t)
				near(t, "the volume of a "+name, clipped.gather(t).measure(), volume, c.tolerance)
				if near(t, "the volume within the surface of a "+name, shell.enclosed(), volume, c.tolerance); shell.cracks() > 0 {
					t.Errorf("the surface of a %s has %d cracks", name, shell.cracks())
				}
				if f.Kind == Clip && f.Invert { // a slot is open to one side
					near(t, "the area round the rest of a box", shell.measure(), 6+2*(0.64*0.62+0.62*0.72), 1e-6)
				}
			}
		}
	})
}

// Noise leaves cells in several pieces, and faces that are cut twice.
func TestAClipByARoughFieldIsClosed(t *testing.T) {
	root := made{Step: open(t, 2, 0, lattice{dims: [3]int{12, 11, 10}, kind: dataset.Hexahedron}.source(t))}
	for _, f := range []Filter{{Kind: ClipField, Field: field("noise"), Value: 3.4}, {Kind: ClipField, Field: field("grain"), Value: 0.95}} {
		clipped := root.then(t, f)
		shell := clipped.then(t, outer).gather(t)
		if near(t, "the volume within its surface", shell.enclosed(), clipped.gather(t).measure(), 0.02); shell.cracks() > 0 {
			t.Errorf("a clip by %s has %d cracks", f.Field.Name, shell.cracks())
		}
	}
}

func TestASourceIsItsChain(t *testing.T) {
	eachCube(t, func(t *testing.T, l lattice) {
		one, several := runtimes(t, l.source(t))
		for _, chain := range [][]Filter{
			{{Kind: Isosurface, Field: field("radius"), Values: []float64{0.2, 0.3, 0.45}}, crooked},
			{crooked, plane(middle, geom.Vec{3, 1, 2}), contour("grain", 1.1)},
			{between("grain", 1, 2), outer},
		} {
			want, source := run(t, one.Step, chain, "linear", "cell"), several.then(t, chain...)
			afresh := source.gather(t, "linear", "cell")
			stats := must(source.Stats(t.Context(), source.source, "linear")) // which has its cells kept
			must(source.Stats(t.Context(), source.source, "cell"))
			if kept := source.gather(t, "linear", "cell"); !bytes.Equal(afresh.bytes(), want.bytes()) || !bytes.Equal(kept.bytes(), want.bytes()) {
				t.Errorf("%v gives %d cells, but as sources %d and then %d", chain, len(want.IDs), len(afresh.IDs), len(kept.IDs))
			}
			alone := one.then(t, chain...)
			if other := must(alone.Stats(t.Context(), alone.source, "linear")); !slices.Equal(stats.Histogram, other.Histogram) || stats.Min != slices.Min(want.Values[0]) {
				t.Errorf("%v has the least value %v, but its statistics differ: %v, %v", chain, slices.Min(want.Values[0]), stats, other)
			}
			bounds := geom.Nowhere
			for _, p := range want.Points {
				bounds.Include(p)
			}
			if got := must(source.Bounds(t.Context(), source.source)); got != bounds {
				t.Errorf("%v has the bounds %v, not %v", chain, got, bounds)
			}
		}
	})
}

func TestAWarpMovesPointsAndTheirCoordinates(t *testing.T) {
	eachCube(t, func(t *testing.T, l lattice) {
		root := made{Step: open(t, 2, 0, l.source(t))}
		near(t, "the volume of a swollen cube", root.then(t, Filter{Kind: Warp, Field: field("place"), Scale: 0.5}).gather(t).measure(), 1.5*1.5*1.5, 1e-6)
		hill := root.then(t, plane(middle, geom.Vec{0, 0, 1}), Filter{Kind: Warp, Field: field("linear"), Normal: geom.Vec{0, 0, 3}, Scale: 2})
		out := hill.gather(t, "z", "z - 2*linear", "place.z")
		for i := 0; i < len(out.Points) && !t.Failed(); i++ {
			near(t, "z", out.Values[0][i], out.Points[i][2], 1e-6)
			near(t, "z less the warp", out.Values[1][i], 0.5, 1e-5)
			near(t, "an array", out.Values[2][i], 0.5, 1e-6)
		}
		near(t, "the length of a contour of the new z", hill.then(t, contour("z", 1)).gather(t).measure(), math.Hypot(1, 2.0/3), 1e-5)
	})
}

func TestSamplesOfALinearFieldAreExact(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	points := []geom.Vec{{1.01, 0.5, 0.5}, {}, {1, 1, 1}, middle, {0.5, 0.25, 1}}
	for range 300 {
		points = append(points, geom.Vec{random.Float64(), random.Float64(), random.Float64()})
	}
	eachKindOfCube(t, func(t *testing.T, cube unitCube) {
		one, several := runtimes(t, cube.source)
		values, inside, err := one.Sample(t.Context(), 0, []string{cube.linear, cube.onCells}, points)
		check(t, err)
		if inside[0] || !math.IsNaN(values[0][0]) || slices.Contains(inside[1:], false) {
			t.Fatalf("only the first point is outside, but these are inside: %v", inside)
		}
		for i := 1; i < len(points) && !t.Failed(); i++ {
			near(t, fmt.Sprint("the value at ", points[i]), values[0][i], cube.exact(points[i]), 1e-6)
		}
		again, _, err := several.Sample(t.Context(), 0, []string{cube.linear, cube.onCells}, points)
		if check(t, err); fmt.Sprint(again) != fmt.Sprint(values) {
			t.Error("the values depend on the executors")
		}
		sheet := several.then(t, plane(middle, geom.Vec{1, 1, 0}))
		values, inside, err = sheet.Sample(t.Context(), 1, []string{cube.linear}, []geom.Vec{{0.3, 0.7, 0.11}, {0.3, 0.71, 0.11}})
		check(t, err)
		if near(t, "the value in a sheet", values[0][0], cube.exact(geom.Vec{0.3, 0.7, 0.11}), 1e-6); inside[1] {
			t.Error("a point beside a sheet is inside it")
		}
	})
}

func TestParticlesGiveTheNearestOnesValue(t *testing.T) {
	l, random := lattice{dims: [3]int{50, 50, 30}, kind: dataset.Vertex}, rand.New(rand.NewPCG(3, 4))
	_, several := runtimes(t, l.source(t))
	for _, count := range []int{3, 100} {
		var points, particles []geom.Vec
		for i := range count {
			particles = append(particles, l.at([3]int{random.IntN(50), random.IntN(50), random.IntN(30)}, 0))
			points = append(points, particles[i].Add(geom.Vec{0.005, -0.007, 0.01}))
		}
		values, _, err := several.Sample(t.Context(), 0, []string{"linear"}, points)
		check(t, err)
		for i, at := range particles {
			near(t, "the nearest particle's value", values[0][i], linear(at), 1e-6)
		}
	}
}

// gridValues returns a field at all the points of a source that is a grid, or in all its cells.
func gridValues(t *testing.T, m made, name string) (places []geom.Vec, values []float64) {
	h := m.Header(m.source)
	array := must(h.Resolve(field(name)))
	for index := range h.Grid.Samples(array.Association).All() {
		var at geom.Vec
		for axis, i := range index {
			if at[axis] = h.Grid.Position(axis, i); array.Association == dataset.OnCells && h.Grid.Dims[axis] > 1 {
				at[axis] += h.Grid.Spacing[axis] / 2
			}
		}
		places = append(places, at)
	}
	all, _, err := m.Sample(t.Context(), m.source, []string{name}, places)
	check(t, err)
	return places, all[0]
}

func TestResamplingKeepsALinearField(t *testing.T) {
	eachKindOfCube(t, func(t *testing.T, cube unitCube) {
		f := Filter{Kind: Resample, Box: geom.Box{Min: geom.Vec{0, 0.1, 0}, Max: geom.Vec{1, 0.9, 1.25}}, Dims: [3]int{19, 17, 21}, Fields: []string{cube.linear, cube.onCells}}
		one, several := runtimes(t, cube.source)
		one, several = one.then(t, f), several.then(t, f)
		places, values := gridValues(t, several, cube.linear)
		for i := 0; i < len(places) && !t.Failed(); i++ {
			if places[i][2] <= 1 {
				near(t, fmt.Sprint("the value at ", places[i]), values[i], cube.exact(places[i]), 1e-6)
			} else if !math.IsNaN(values[i]) {
				t.Errorf("outside the data, at %v, the value is %v", places[i], values[i])
			}
		}
		if a, b := one.gather(t, f.Fields...), several.gather(t, f.Fields...); !bytes.Equal(a.bytes(), b.bytes()) {
			t.Error("the grid depends on the executors")
		}
	})
}

// A field on cells has the grid sampled place by place, and without one it is sampled by rows.
func TestAGridIsResampledAlikeByRowsAndByPlaces(t *testing.T) {
	one, several := runtimes(t, lattice{dims: [3]int{17, 9, 33}, origin: 0.25}.source(t))
	fields := []string{"noise", "place", "sqrt(noise - 1)", "1 / noise", "1e9 + radius", "2 * place"}
	for _, dims := range [][3]int{{41, 21, 41}, {6, 30, 4}, {7, 1, 9}} { // the first has some points just on the old ones
		f := Filter{Kind: Resample, Box: geom.Box{Min: geom.Vec{0, 0.25, 0.25}, Max: geom.Vec{1.25, 1.5, 1.5}}, Dims: dims, Fields: append(fields, "ball")}
		byPlaces := one.then(t, f)
		f.Fields = fields
		for _, byRows := range []made{one.then(t, f), several.then(t, f)} {
			for _, name := range []string{`"noise"`, "place.x", "place.z", `"sqrt(noise - 1)"`, `"1 / noise"`, `"1e9 + radius"`, `"2 * place".y`} {
				_, want := gridValues(t, byPlaces, name)
				if _, got := gridValues(t, byRows, name); fmt.Sprint(got) != fmt.Sprint(want) || !slices.ContainsFunc(want, func(v float64) bool { return v > 0 }) {
					t.Errorf("%s on %v points differs, or is blank", name, dims)
				}
			}
		}
	}
}

func TestADepositConservesItsTotals(t *testing.T) {
	l := lattice{dims: [3]int{50, 50, 30}, kind: dataset.Vertex}
	one, several := runtimes(t, l.source(t))
	var mass, moment float64
	for index := range (geom.Extent{Max: l.dims}).All() {
		p := l.at(index, 0)
		mass, moment = mass+linear(p)+3, moment+(linear(p)+3)*p[1]
	}
	for _, nearest := range []bool{false, true} {
		f := Filter{Kind: Deposit, Field: field("linear + 3"), Box: geom.Box{Max: geom.Vec{1, 1, 1}}, Dims: [3]int{23, 9, 14}, Fields: []string{"place"}, Nearest: nearest}
		out := several.then(t, f).gather(t, "density", "count", "place.y")
		var sums [3]float64
		for cell, density := range out.Values[0] {
			own := density / (23 * 9 * 14)
			sums = [3]float64{sums[0] + own, sums[1] + out.Values[1][cell], sums[2] + own*out.Values[2][cell]}
		}
		near(t, "the mass", sums[0], mass, 1e-6)
		near(t, "the count", sums[1], 50*50*30, 1e-6)
		near(t, "the moment", sums[2], moment, 1e-6)
		if !bytes.Equal(out.bytes(), one.then(t, f).gather(t, "density", "count", "place.y").bytes()) {
			t.Error("the grid depends on the executors")
		}
	}
}

func TestArrowsPointAlongTheirVectors(t *testing.T) {
	const pointsEach = 19
	test := func(t *testing.T, source data.Source, before ...Filter) {
		f := Filter{Kind: Glyphs, Field: field("vector(1 + x, y, -2)"), Count: 150, Scale: 0.01}
		one, several := runtimes(t, source)
		out := one.then(t, append(before, f)...).gather(t, f.Field.Name)
		if arrows := len(out.Points) / pointsEach; arrows < f.Count/2 || arrows > 2*f.Count || out.cracks() > 0 || out.enclosed() <= 0 {
			t.Fatalf("there are %d arrows, with %d cracks and the volume %v", arrows, out.cracks(), out.enclosed())
		}
		for cell := 0; cell < len(out.Types) && !t.Failed(); cell++ {
			if out.Types[cell] == dataset.Triangle {
				tip := out.Corners(cell)[2]
				v := geom.Vec(out.Values[0][3*tip:])
				tail := geom.Vec(out.Points[tip]).Sub(v.Scale(f.Scale))
				near(t, "the error of an arrow", v.Sub(geom.Vec{1 + tail[0], tail[1], -2}).Length(), 0, 0.05)
			}
		}
		if !bytes.Equal(out.bytes(), several.then(t, append(before, f)...).gather(t, f.Field.Name).bytes()) {
			t.Error("the arrows depend on the executors")
		}
	}
	eachKindOfCube(t, func(t *testing.T, cube unitCube) { test(t, cube.source) })
	t.Run("sheet", func(t *testing.T) { test(t, cubes["wedges"].source(t), contour("radius", 0.4)) })
	t.Run("particles", func(t *testing.T) { test(t, lattice{dims: [3]int{50, 50, 30}, kind: dataset.Vertex}.source(t)) })
}

func TestSourcesAreRefusedWithTheCause(t *testing.T) {
	grid, particles := open(t, 1, 0, lattice{dims: [3]int{3, 3, 3}}.source(t)), open(t, 1, 0, lattice{dims: [3]int{3, 3, 3}, kind: dataset.Vertex}.source(t))
	for want, c := range map[string]struct {
		step  *data.Step
		chain []Filter
	}{
		"a vector is needed":                       {grid, []Filter{lines("linear", 1, middle)}},
		"deposit them on a grid first":             {particles, []Filter{lines("place", 1, middle)}},
		"needs a source of its own":                {grid, []Filter{outer, lines("place", 1, middle)}},
		"seed 2, at [0.5, 0.5, 1.001], is outside": {grid, []Filter{lines("place", 1, middle, geom.Vec{0.5, 0.5, 1.001})}},
		"it takes particles":                       {grid, []Filter{{Kind: Deposit, Dims: [3]int{1, 1, 1}}}},
		"more than 1048576 steps":                  {grid, []Filter{lines(rotation, 1e9, geom.Vec{0.8, 0.5, 0.5})}},
	} {
		view, err := Derive(t.Context(), c.step, Source{Chain: c.chain})
		if err == nil {
			_, err = view.Bounds(t.Context(), 1)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v gives the error %v, which lacks %q", c.chain, err, want)
		}
	}
}

// As when a setting is dragged, views come and go. An early one must still work after its output has been dropped.
func TestAViewMakesItsSourceAgain(t *testing.T) {
	root := made{Step: open(t, 2, 0, lattice{dims: [3]int{9, 9, 9}}.source(t))}
	var views []made
	for i := range 20 {
		views = append(views, root.then(t, plane(geom.Vec{0, 0, float64(i) / 20}, geom.Vec{0, 0, 1})))
		must(views[i].Bounds(t.Context(), 1))
	}
	for i, view := range views {
		near(t, "a slice's height", must(view.Stats(t.Context(), 1, "z")).Max, float64(i)/20, 1e-6)
	}
}

func TestAViewMakesItsGridAgain(t *testing.T) {
	root := made{Step: open(t, 2, 0, lattice{dims: [3]int{9, 9, 9}}.source(t))}
	var views []made
	for i := range 20 {
		box := geom.Box{Max: geom.Vec{1, 1, float64(i+1) / 20}}
		views = append(views, root.then(t, Filter{Kind: Resample, Box: box, Dims: [3]int{3, 3, 3}, Fields: []string{"radius"}}))
	}
	for i, view := range views {
		near(t, "a grid's height", must(view.Stats(t.Context(), 1, "z")).Max, float64(i+1)/20, 1e-6)
	}
}

func TestAContourIsTheSameWhetherOrNotItsFieldHasBeenMeasured(t *testing.T) {
	// The last two are ordinary in the middle, where they are glimpsed, and past float32 in the corners.
	levels := map[string]float64{"2*radius": 0.8, "1e9 + radius": 1e9 + 0.4, "1e-60*radius": 0.4e-60, "exp(150*radius) - 1": 1e10, "exp(400*radius^4)": 1e5}
	for name, cube := range cubes {
		for expression, level := range levels {
			var outputs [2][]byte
			for i := range outputs {
				root := made{Step: open(t, 1, 0, cube.source(t))}
				if i == 1 {
					must(root.Reading(t.Context(), 0, expression, dataset.Range{}))
				}
				out := root.then(t, contour(expression, level)).gather(t, "radius")
				if outputs[i] = out.bytes(); len(out.IDs) == 0 {
					t.Errorf("%s of the %s has no contour at %g", expression, name, level)
				}
			}
			if !slices.Equal(outputs[0], outputs[1]) {
				t.Errorf("measuring %s of the %s changes its contour", expression, name)
			}
		}
	}
}

func TestACellThatComesTwiceIsContouredOnce(t *testing.T) {
	once := lattice{dims: [3]int{20, 20, 20}, kind: dataset.Hexahedron}
	twice := once
	twice.cells = [][]int{{0, 1, 3, 2, 4, 5, 7, 6}, {7, 5, 4, 6, 3, 1, 0, 2}} // the copy may belong to another patch
	want := made{Step: open(t, 1, 0, once.source(t))}.then(t, contour("radius", 0.4)).gather(t)
	got := made{Step: open(t, 5, 0, twice.source(t))}.then(t, contour("radius", 0.4)).gather(t)
	if near(t, "the area", got.measure(), want.measure(), 1e-12); len(got.IDs) != len(want.IDs) || len(want.IDs) == 0 {
		t.Errorf("there are %d triangles, not %d", len(got.IDs), len(want.IDs))
	}
}
