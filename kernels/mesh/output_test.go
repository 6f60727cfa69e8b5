package mesh

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
)

func (m *Mesh) total() (sum float64) {
	for cell := range m.Types {
		sum += m.Measure(cell)
	}
	return sum
}

func TestAClipOfAnyShapesIsSolidsInVTKsOrder(t *testing.T) {
	eachSeed(t, 20, func(t *testing.T, r *rand.Rand) {
		whole := Data{Mesh: mixedCube(r, 4, 0)}
		side := math.Cbrt(whole.total())
		var box geom.Box
		for axis := range 3 {
			box.Min[axis], box.Max[axis] = side*0.4*r.Float64(), side*(0.6+0.4*r.Float64())
		}
		size, clipped := box.Size(), must(whole.Within(box))(t)
		shell := must(clipped.Boundary())(t)
		requireNear(t, "the volume", clipped.total(), size[0]*size[1]*size[2], 1e-4)
		requireNear(t, "the area", shell.total(), 2*(size[0]*size[1]+size[1]*size[2]+size[2]*size[0]), 1e-4)
		m := newMaker(&clipped.Data)
		for cell, kind := range clipped.Types {
			cut := clipped.Measure(cell) < whole.Measure(int(clipped.From[cell]))-1e-6
			// Of VTK's solids, only the wedge has a first face that looks outwards.
			if cut && m.insideOut(m.load(int32(cell))) != (kind == dataset.Wedge) {
				t.Fatalf("cell %d, of type %d, is inside out", cell, kind)
			}
		}
	})
}

func TestACutPrismStillMeetsTheOneBelowIt(t *testing.T) {
	for kind, sides := range map[dataset.CellType]int{dataset.PentagonalPrism: 5, dataset.HexagonalPrism: 6} {
		var tower Data
		for floor := range 2 {
			var corners []Point
			for i := range 2 * sides {
				sin, cos := math.Sincos(2 * math.Pi * float64(i%sides) / float64(sides))
				corners = append(corners, Point{float32(cos), float32(sin), float32(floor + i/sides)})
			}
			tower.add(kind, corners...)
		}
		clipped := must(tower.Within(geom.Box{Min: geom.Vec{-2, -2, -2}, Max: geom.Vec{2, 2, 1.5}}))(t)
		shell, n := must(clipped.Boundary())(t), float64(sides)
		end := n / 2 * math.Sin(2*math.Pi/n)
		requireNear(t, "the volume", clipped.total(), 1.5*end, 1e-5)
		requireNear(t, "the area", shell.total(), 2*end+1.5*2*n*math.Sin(math.Pi/n), 1e-5)
	}
}
