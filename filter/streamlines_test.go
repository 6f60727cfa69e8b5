package filter

import (
	"bytes"
	"math"
	"slices"
	"testing"

	"github.com/oriel-hpc/oriel/data/amr/amrtest"
	"github.com/oriel-hpc/oriel/geom"
)

// rotation turns round the upright line through the unit cube's middle, at one radian in a unit of time.
const rotation = "vector(0.5 - y, x - 0.5, 0)"

func lines(vector string, length float64, seeds ...geom.Vec) Filter {
	return Filter{Kind: Streamlines, Field: field(vector), Seeds: seeds, Length: length, Step: 1, Direction: Forward}
}

// testCircle follows a rotation once round, from a seed.
func testCircle(t *testing.T, m made, vector string, seed geom.Vec, tolerance float64) {
	t.Helper()
	radius := math.Hypot(seed[0]-0.5, seed[1]-0.5)
	out := m.then(t, lines(vector, 2*math.Pi*radius, seed)).gather(t, "travel_time", "distance")
	last := len(out.Points) - 1
	near(t, "the gap in a circle of "+vector, geom.Vec(out.Points[last]).Sub(out.Points[0]).Length(), 0, tolerance)
	near(t, "its length", out.measure(), 2*math.Pi*radius, max(tolerance, 1e-3))
	near(t, "its period", out.Values[0][last], 2*math.Pi, tolerance)
	near(t, "its last distance", out.Values[1][last], 2*math.Pi*radius, 1e-6)
	for i := 0; i <= last && !t.Failed(); i++ {
		near(t, "its radius", math.Hypot(out.Points[i][0]-0.5, out.Points[i][1]-0.5), radius, tolerance)
	}
}

func TestARotationClosesOnItself(t *testing.T) {
	seed := geom.Vec{0.83, 0.5, 0.61}
	eachKindOfCube(t, func(t *testing.T, cube unitCube) {
		root := made{Step: open(t, 3, 0, cube.source)}
		onPoints := rotation + " + 0*" + cube.linear
		testCircle(t, root, onPoints, seed, 1e-5)
		testCircle(t, root, onPoints, geom.Vec{0.51, 0.5, 0.5}, 1e-5)
		testCircle(t, root, rotation+" + 0*"+cube.onCells, seed, 1e-4)
		testCircle(t, root.then(t, plane(seed, geom.Vec{0, 0, 1})), onPoints+" + vector(0, 0, 5)", seed, 1e-5)
		testCircle(t, root.then(t, Filter{Kind: ClipSphere, Origin: middle, Radius: 0.49}), onPoints, seed, 1e-5)
	})
	t.Run("flat", func(t *testing.T) {
		root := made{Step: open(t, 3, 0, lattice{dims: [3]int{70, 50, 1}}.source(t))}
		testCircle(t, root, rotation+" + vector(0, 0, 1)", geom.Vec{0.83, 0.5}, 1e-5)
		testCircle(t, made{Step: open(t, 3, 0, amrtest.Source(amrtest.Flat))}, rotation, geom.Vec{0.83, 0.5}, 1e-5)
	})
	t.Run("sphere", func(t *testing.T) {
		ball := made{Step: open(t, 3, 0, cubes["grid"].source(t))}.then(t, contour("radius", 0.4))
		testCircle(t, ball, rotation, geom.Vec{0.82, 0.5, 0.74}, 5e-3)
	})
}

func TestStreamlinesDependOnNeitherExecutorsNorBudget(t *testing.T) {
	eachKindOfCube(t, func(t *testing.T, cube unitCube) {
		f := lines("vector(sin(6*z) + cos(6*y), sin(6*x) + cos(6*z), sin(6*y) + cos(6*x)) + 0*"+cube.linear, 0.7)
		for p := range (geom.Extent{Max: [3]int{4, 4, 4}}).All() {
			f.Seeds = append(f.Seeds, geom.Vec{float64(p[0]) / 3, 0.1 + 0.27*float64(p[1]), 0.4 * float64(p[2])})
		}
		f.SeedsMayMiss, f.Direction = true, Both
		one, several := runtimes(t, cube.source)
		fields := []string{cube.linear, cube.onCells, "seed", "distance"}
		out := one.then(t, f).gather(t, fields...)
		if !bytes.Equal(out.bytes(), several.then(t, f).gather(t, fields...).bytes()) {
			t.Error("the lines depend on the executors")
		}
		if len(out.IDs) < 36 || slices.Max(out.IDs) >= 48 {
			t.Fatalf("48 seeds are inside, some on edges that the flow only grazes, and the lines are %v", out.IDs)
		}
		for line, id := range out.IDs {
			points := out.Corners(line)
			for _, point := range points {
				near(t, "a field along a line", out.Values[0][point], cube.exact(out.Points[point]), 1e-5)
				near(t, "its seed", out.Values[2][point], float64(id), 0)
			}
			for _, end := range []int32{points[0], points[len(points)-1]} {
				at := geom.Vec(out.Points[end]).Sub(middle)
				if toWall := 0.5 - max(math.Abs(at[0]), math.Abs(at[1]), math.Abs(at[2])); toWall > 1e-3 && math.Abs(out.Values[3][end]) < 0.6999 {
					t.Fatalf("line %d ends at %v, after %v", id, out.Points[end], out.Values[3][end])
				}
			}
		}
	})
}

func TestALineEndsInASink(t *testing.T) {
	root := made{Step: open(t, 2, 0, cubes["grid"].source(t))}
	for _, vector := range []string{"0.5 - place", "0.5 - place + 3*" + rotation} {
		out := root.then(t, lines(vector, 100, geom.Vec{0.8, 0.4, 0.7})).gather(t)
		if near(t, "the last point's distance from the sink", geom.Vec(out.Points[len(out.Points)-1]).Sub(middle).Length(), 0, 1e-3); len(out.Points) > 1000 {
			t.Errorf("a line into a sink has %d points", len(out.Points))
		}
	}
}
