package filter

import (
	"bytes"
	"math"
	"slices"
	"testing"

	"github.com/oriel-hpc/oriel/data/amr/amrtest"
	"github.com/oriel-hpc/oriel/geom"
)

func TestKnownShapesOfAdaptiveGrids(t *testing.T) {
	for _, name := range []string{amrtest.Nested, amrtest.Leaves} {
		step := open(t, 3, 0, amrtest.Source(name))
		for _, c := range []struct {
			name            string
			chain           []Filter
			want, tolerance float64
		}{
			{"the cube", nil, 1, 1e-6},
			{"its surface", []Filter{outer}, 6, 1e-6},
			{"a hexagonal section", []Filter{plane(middle, geom.Vec{1, 1, 1})}, 3 * math.Sqrt(3) / 4, 1e-6},
			{"a section between levels", []Filter{plane(geom.Vec{0, 0, 0.75}, geom.Vec{0, 0, 1})}, 1, 1e-6},
			{"a clip", []Filter{crooked}, 0.64 * 0.62 * 0.72, 1e-6},
			{"a clip's surface", []Filter{crooked, outer}, 2 * (0.64*0.62 + 0.62*0.72 + 0.64*0.72), 1e-6},
			{"a threshold's surface", []Filter{between("x", 0.75, 2), outer}, 3, 1e-6},
			{"a plane of values on points", []Filter{contour("linearp - 3*y - z/2", 2.42)}, 1, 1e-5},
			{"a plane of values on cells", []Filter{contour("linear - 3*y - z/2", 2.42)}, 1, 1e-3},
			{"a circle", []Filter{plane(geom.Vec{0, 0, 0.71}, geom.Vec{0, 0, 1}), contour("r", amrtest.Radius)}, 2 * math.Pi * 0.28, 0.03},
		} {
			near(t, "the measure of "+c.name+" of the "+name+" grid", run(t, step, c.chain).measure(), c.want, c.tolerance)
		}
		leaves := run(t, step, nil, "r")
		if len(leaves.IDs) != amrtest.Grid(name).AMR.LeafCells() || leaves.IDs[len(leaves.IDs)-1] != int64(len(leaves.IDs)-1) || slices.Min(leaves.Values[0]) < 0 {
			t.Errorf("the %s grid gives %d cells, with values from %g", name, len(leaves.IDs), slices.Min(leaves.Values[0]))
		}
	}
}

func TestSurfacesOfAdaptiveGridsAreClosedOnAnyExecutors(t *testing.T) {
	ball := 4 * math.Pi / 3 * amrtest.Radius * amrtest.Radius * amrtest.Radius
	for _, name := range []string{amrtest.Nested, amrtest.Leaves, amrtest.Flat} {
		one, streamed := open(t, 1, 0, amrtest.Source(name)), open(t, 3, 4<<10, amrtest.Source(name))
		for i, chain := range [][]Filter{{contour("r", amrtest.Radius)}, {contour("rp", amrtest.Radius)}, {between("r", 0, amrtest.Radius), outer}} {
			if name == amrtest.Flat && i == 2 {
				continue
			}
			out := run(t, one, chain, "linear", "linearp")
			if cracks := out.cracks(); cracks > 0 {
				t.Errorf("%v of the %s grid has %d cracks", chain, name, cracks)
			}
			if name == amrtest.Flat {
				near(t, "a circle's length", out.measure(), 2*math.Pi*amrtest.Radius, 0.02)
			} else {
				near(t, "the share of a ball that is enclosed", math.Abs(out.enclosed())/ball, 1, 0.04)
			}
			if !bytes.Equal(out.bytes(), run(t, streamed, chain, "linear", "linearp").bytes()) {
				t.Errorf("%v of the %s grid depends on the executors", chain, name)
			}
		}
	}
}
