package curved

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/kernels/mesh"
)

func allKinds() (kinds []kind) {
	for t := range fixedCells {
		kinds = append(kinds, kind{CellType: t, nodes: t.Points()})
	}
	for k := range completeCells {
		kinds = append(kinds, k)
	}
	for t := dataset.LagrangeLine; t < dataset.BezierPyramid; t++ {
		for order := 2; order <= 4 && t != dataset.LagrangePyramid; order++ {
			kinds = append(kinds, kind{CellType: t, nodes: countNodes(t.Linear(), alongAxes(t.Linear(), index{order, order, order}))})
		}
	}
	return kinds
}

// Two cells give a point of a face the same bits only if its weights are the same bits, whatever the cells' kinds and
// whichever way each is turned.
func TestWeightsThatAreNearlyEqualAreEqual(t *testing.T) {
	for fineness := 1; fineness <= Fineness(1); fineness++ {
		seen := map[uint64][]float64{}
		for _, k := range allKinds() {
			k.fineness = fineness
			pattern := templateOf(k)
			ofPoints := make([][]float64, pattern.added)
			for _, shares := range pattern.shares {
				for _, s := range shares {
					ofPoints[s.point] = append(ofPoints[s.point], s.weight)
				}
			}
			for _, weights := range ofPoints {
				slices.Sort(weights)
				var rough uint64
				for _, w := range weights {
					rough = rough*1000003 + uint64(int64(w*98765.4321+0.31))
				}
				if other, found := seen[rough]; found && !slices.Equal(other, weights) {
					t.Fatalf("%+v has the weights %v, and another kind %v", k, weights, other)
				}
				seen[rough] = weights
			}
		}
	}
}

func refine(t *testing.T, kind dataset.CellType, points []float32, fields ...mesh.Field) mesh.Data {
	t.Helper()
	c := Cells{Fineness: 3}
	for i := range len(points) / 3 {
		c.Connectivity = append(c.Connectivity, int32(i))
	}
	c.End(kind)
	r, err := c.Split(len(points) / 3)
	if err != nil {
		t.Fatal(err)
	}
	return r.Fill(points, fields, nil)
}

func measure(d mesh.Data) (sum float64) {
	for cell := range d.Types {
		sum += d.Measure(cell)
	}
	return sum
}

// VTK's quadratic pyramid does not match its neighbours, so it is no reference.
func TestPyramidsHoldQuadraticFields(t *testing.T) {
	corners := [5][3]float32{{0, 0, 0}, {2, 0, 0}, {2, 2, 0}, {0, 2, 0}, {1, 1, 3}}
	f := func(p []float32) float32 { return p[0]*p[1] - p[2]*p[2] + 2*p[0]*p[2] + p[1] }
	for _, kind := range []dataset.CellType{dataset.QuadraticPyramid, dataset.TriquadraticPyramid} {
		var points, values []float32
		for _, node := range strings.Fields(pyramidList)[:kind.Points()] {
			p := make([]float32, 3)
			for _, digit := range node {
				for axis, x := range corners[digit-'0'] {
					p[axis] += x / float32(len(node))
				}
			}
			points, values = append(points, p...), append(values, f(p))
		}
		d := refine(t, kind, points, mesh.Field{Values: values})
		for i, got := range d.Fields[0].Values {
			if want := f(d.Points[3*i:]); math.Abs(float64(got-want)) > 1e-4 {
				t.Fatalf("type %d has %v at %v, not %v", kind, got, d.Points[3*i:][:3], want)
			}
		}
		if volume := measure(d); math.Abs(volume-4) > 1e-5 {
			t.Errorf("the pieces of type %d have the volume %v", kind, volume)
		}
	}
}

func TestAQuadraticPolygonBulges(t *testing.T) {
	d := refine(t, dataset.QuadraticPolygon, []float32{0, 0, 0, 2, 0, 0, 2, 2, 0, 0, 2, 0, 1, -0.75, 0, 2, 1, 0, 1, 2, 0, 0, 1, 0})
	if area, want := measure(d), 5-1.0/36; math.Abs(area-want) > 1e-5 { // six chords miss 1/36 of a parabola's segment
		t.Errorf("the area is %v, not %v", area, want)
	}
}

func TestNeighboursTurnedAnyWayShareTheirFace(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	const order = 3
	places := map[index][]float32{}
	var both mesh.Data
	for _, turned := range []func(p index) index{
		func(p index) index { return p },
		func(p index) index { return index{2*order - p[2], order - p[0], p[1]} },
	} {
		var points []float32
		for _, node := range nodesOf(dataset.Hexahedron, index{order, order, order}) {
			p := turned(node)
			for axis := len(places[p]); axis < 3; axis++ {
				places[p] = append(places[p], float32(p[axis]-order)+0.2*r.Float32())
			}
			points = append(points, places[p]...)
		}
		d := refine(t, dataset.LagrangeHexahedron, points)
		both.Append(&d)
	}
	if shell, err := both.Boundary(); err != nil || len(shell.Types) != 10*9*9 {
		t.Errorf("two cells have %d outer faces, %v", len(shell.Types), err)
	}
}

func TestCellsOfNoOrderAreRefused(t *testing.T) {
	for _, k := range []kind{{CellType: dataset.LagrangeHexahedron, nodes: 28}, {CellType: dataset.BezierLine, nodes: 10}, {CellType: dataset.QuadraticPolygon, nodes: 7}} {
		c := Cells{Fineness: 1, First: 40}
		c.Append(k.CellType, make([]int32, k.nodes))
		if _, err := c.Split(1); err == nil || !strings.Contains(err.Error(), fmt.Sprintf("cell 40 is of VTK type %d and has %d points", k.CellType, k.nodes)) {
			t.Errorf("%+v gives %v", k, err)
		}
	}
}
