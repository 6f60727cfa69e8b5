package data

import (
	"math"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
)

const (
	quadratic = "3*x*x - y*y + 2*z*z + 5*x*y - y*z + 2*x*z + x - 4*z"
	wave      = "sin(x + 2*y - z)"
)

func TestLaplaciansOfQuadraticsAreExact(t *testing.T) {
	cluster := newCluster(t, 2, 0)
	exact := func(m testMesh, field, want string) {
		step := open(t, cluster, m.source())
		for _, array := range []string{"p", "c"} {
			if e := greatest(t, fieldValues(t, step, "laplacian("+array+" + "+field+") - "+want)); !(e < 1e-6) {
				t.Errorf("%v: the Laplacian on %s is off by %g", m, array, e)
			}
		}
	}
	for _, kind := range []dataset.CellType{dataset.Hexahedron, dataset.Wedge, dataset.Pyramid, dataset.Tetrahedron, dataset.Polyhedron} {
		for _, bend := range []string{"wavy", "rough", "thin"} {
			exact(testMesh{kind, [3]int{6, 5, 7}, 2, bend}, quadratic, "8")
		}
	}
	for _, kind := range []dataset.CellType{dataset.Quad, dataset.Triangle, dataset.Hexahedron, dataset.Wedge} {
		exact(testMesh{kind, [3]int{7, 6, 1}, 1, "flat"}, "3*x*x - y*y + 5*x*y + x", "4")
	}
	exact(testMesh{dataset.Triangle, [3]int{7, 6, 1}, 1, "tilted"}, "x*x + y*y + z*z", "4")
	exact(testMesh{dataset.Line, [3]int{7, 1, 1}, 1, "flat"}, quadratic, "6")
}

func TestLaplaciansOnMeshesConverge(t *testing.T) {
	cluster := newCluster(t, 1, 0)
	for _, c := range []struct {
		kind        dataset.CellType
		bend, wrong string
	}{
		{dataset.Hexahedron, "wavy", wave + ") + 6*" + wave}, {dataset.Tetrahedron, "wavy", wave + ") + 6*" + wave}, {dataset.Triangle, "dome", "z) + 2*z"},
	} {
		for _, array := range []string{"p", "c"} {
			var errs [2]float64
			for i, n := range []int{8, 16} {
				m := testMesh{c.kind, [3]int{n, n, n}, 1, c.bend}
				if c.kind == dataset.Triangle {
					m.Cubes[2] = 1
				}
				if c.kind == dataset.Triangle && array == "c" { // their centres lie at uneven depths, so only a value of the sphere's is smooth
					c.wrong = "z / sqrt(x*x + y*y + z*z)) + 2*z"
				}
				errs[i] = greatest(t, fieldValues(t, open(t, cluster, m.source()), "laplacian("+array+" + "+c.wrong))
			}
			if order := math.Log2(errs[0] / errs[1]); !(order > 0.8) {
				t.Errorf("type %d, %s: the greatest error falls from %g to %g, at order %.2f", c.kind, array, errs[0], errs[1], order)
			}
		}
	}
}

func TestLaplacianAcrossABoundaryLayerOnACurvedWall(t *testing.T) {
	step := open(t, newCluster(t, 1, 0), testMesh{dataset.Hexahedron, [3]int{20, 3, 10}, 1, "wall"}.source())
	for _, array := range []string{"p", "c"} {
		if e := greatest(t, fieldValues(t, step, "laplacian("+array+" + (hypot(x, y) - 1)^2) - 2")); e > 0.05 {
			t.Errorf("on %s it is off by %g", array, e)
		}
	}
}
