package mesh

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
)

// answers describes what is found at some places, to the bit. It also checks that the weights give each place back.
func answers(t *testing.T, m *Mesh, places []geom.Vec) (all []string) {
	t.Helper()
	l, s := NewLocator(m, 0), new(Search)
	for lane := range places {
		s.Set(lane, &places[lane], new(geom.Vec))
	}
	found := l.Find(s, 1<<len(places)-1, 0, func(_, _ []int32) {})
	all = make([]string, len(places))
	for lane := range found.All {
		spot := &s.Spots[lane]
		x, y, z := spot.Vector(m.Points, 3)
		requireNear(t, "the error in a place", geom.Vec{x, y, z}.Sub(places[lane]).Length(), 0, 1e-6)
		all[lane] = fmt.Sprint(spot.Cell, spot.Weights, x, y, z)
	}
	return all
}

// gradedMesh returns cells that shrink towards a corner by up to some thousands of times, and places in and around them.
func gradedMesh(r *rand.Rand) (m Mesh, places []geom.Vec) {
	if m = mixedCube(r, 6, 0.3); r.IntN(2) == 0 {
		m = bentPatch(7, []dataset.CellType{dataset.Tetrahedron, dataset.Hexahedron}[r.IntN(2)]).Mesh
	}
	for i, growth := 0, float64(r.IntN(3))/2; i < len(m.Points) && growth > 0; i++ {
		m.Points[i] = float32(math.Exp(growth * (float64(m.Points[i]) - 6)))
	}
	for range Abreast {
		corners := m.Corners(r.IntN(len(m.Types)))
		a, b := m.point(corners[0]).Vec(), m.point(corners[r.IntN(len(corners))]).Vec()
		for axis := 0; axis < 3 && len(places)%4 > 0; axis++ { // the others lie on a corner
			a[axis] += (b[axis] - a[axis]) * (1.4*r.Float64() - 0.2)
		}
		places = append(places, a)
	}
	return m, places
}

func TestBinsFindWhatTryingEveryCellDoes(t *testing.T) {
	eachSeed(t, 30, func(t *testing.T, r *rand.Rand) {
		m, places := gradedMesh(r)
		l, inside := NewLocator(&m, 0), 0
		for lane, got := range answers(t, &m, places) {
			var spot Spot
			want, every := "", make([]int32, len(m.Types))
			for cell := range every {
				every[cell] = int32(cell)
			}
			for cell := range every {
				if l.fit(cell, places[lane].XYZ(), &spot) > inner {
					every = every[cell : cell+1]
					break
				}
			}
			if l.findBest(places[lane].XYZ(), every, 0, &spot) {
				want, inside = fmt.Sprint(spot.Cell, spot.Weights, spot.Value(m.Points, 3), spot.Value(m.Points[1:], 3), spot.Value(m.Points[2:], 3)), inside+1
			}
			if got != want {
				t.Errorf("at %v is %s, not %s", places[lane], want, got)
			}
		}
		if inside < Abreast/2 {
			t.Errorf("only %d places are in the mesh", inside)
		}
	})
}

func TestVectorsGiveTheBoxesThatPlainLoopsDo(t *testing.T) {
	eachSeed(t, 10, func(t *testing.T, r *rand.Rand) {
		m := messyMesh(r)
		boxes := make([]CellBox, len(m.Types)-1)
		m.Reaches(boxes, 1, 0)
		for i, got := range boxes {
			if want := m.reach(i + 1); got != want {
				t.Fatalf("cell %d reaches %v, not %v", i+1, want, got)
			}
		}
	})
}
