package mesh

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
)

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// eachSeed runs a property on repeatable random cases.
func eachSeed(t *testing.T, seeds int, check func(t *testing.T, r *rand.Rand)) {
	for seed := range seeds {
		if !t.Run("", func(t *testing.T) { check(t, rand.New(rand.NewPCG(uint64(seed), 1))) }) {
			return
		}
	}
}

// add appends a cell with points of its own, as the pieces of a mesh have.
func (m *Mesh) add(kind dataset.CellType, points ...Point) {
	if m.Offsets == nil {
		m.Offsets = []int64{0}
	}
	for _, p := range points {
		m.Connectivity, m.Points = append(m.Connectivity, int32(len(m.Points)/3)), append(m.Points, p[:]...)
	}
	m.Types, m.Offsets = append(m.Types, kind), append(m.Offsets, int64(len(m.Connectivity)))
}

// mixedCube fills the cube from 0 to n with solids that meet face to face.
// Inner points are moved at random by up to half of jitter.
func mixedCube(r *rand.Rand, n int, jitter float32) (m Mesh) {
	moved := map[[3]int]Point{}
	at := func(index [3]int) Point {
		p, ok := moved[index]
		for axis := 0; axis < 3 && !ok; axis++ {
			if p[axis] = float32(index[axis]); index[axis]%n != 0 {
				p[axis] += jitter * (r.Float32() - 0.5)
			}
		}
		moved[index] = p
		return p
	}
	for column := range n * n {
		wedges := r.IntN(3) == 0
		for k := range n {
			var c [8]Point
			for i, step := range [8][3]int{{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, 0}, {0, 0, 1}, {1, 0, 1}, {1, 1, 1}, {0, 1, 1}} {
				c[i] = at([3]int{column%n + step[0], column/n + step[1], k + step[2]})
			}
			m.addBox(c, wedges, r.IntN(3))
		}
	}
	return m
}

// addBox fills a hexahedron in one of six ways. Wedges split its top and bottom.
func (m *Mesh) addBox(c [8]Point, wedges bool, way int) {
	centre := narrow(c[0].Vec().Add(c[2].Vec()).Add(c[5].Vec()).Add(c[7].Vec()).Scale(0.25))
	switch {
	case way == 0:
		for i, f := range [6][4]int{{0, 1, 2, 3}, {4, 5, 6, 7}, {0, 1, 5, 4}, {1, 2, 6, 5}, {2, 3, 7, 6}, {3, 0, 4, 7}} {
			if wedges && i < 2 {
				m.add(dataset.Tetrahedron, c[f[0]], c[f[1]], c[f[2]], centre)
				m.add(dataset.Tetrahedron, c[f[0]], c[f[2]], c[f[3]], centre)
			} else {
				m.add(dataset.Pyramid, c[f[0]], c[f[1]], c[f[2]], c[f[3]], centre)
			}
		}
	case wedges:
		m.add(dataset.Wedge, c[0], c[1], c[2], c[4], c[5], c[6])
		m.add(dataset.Hexahedron, c[0], c[2], c[3], c[3], c[4], c[6], c[7], c[7]) // collapsed
	case way == 1:
		m.add(dataset.Hexahedron, c[:]...)
	default:
		m.add(dataset.Voxel, c[0], c[1], c[3], c[2], c[4], c[5], c[7], c[6])
	}
}

func (m *Mesh) field(f func(geom.Vec) float64) Field {
	values := make([]float32, len(m.Points)/3)
	for i := range values {
		values[i] = float32(f(m.point(int32(i)).Vec()))
	}
	return Field{Values: values}
}

func (m *Mesh) cellField(f func(geom.Vec) float64) Field {
	values := make([]float32, len(m.Types))
	for i := range values {
		var sum geom.Vec
		for _, p := range m.Corners(i) {
			sum = sum.Add(m.point(p).Vec())
		}
		values[i] = float32(f(sum.Scale(1 / float64(len(m.Corners(i))))))
	}
	return Field{Values: values, OnCells: true}
}

func (t Triangle) areaVector() geom.Vec {
	return areaVector(t.At[0].xyz(), t.At[1].xyz(), t.At[2].xyz())
}

// area counts triangles that come twice only once.
func (g Geometry) area() (sum float64) {
	seen := map[[3]Point]bool{}
	for _, t := range g.Triangles {
		if !seen[t.At] {
			seen[t.At] = true
			sum += t.areaVector().Length() / 2
		}
	}
	return sum
}

func (g Geometry) length() (sum float64) {
	for _, s := range g.Segments {
		sum += s.At[1].Vec().Sub(s.At[0].Vec()).Length()
	}
	return sum
}

// cracks counts the edges that an odd number of triangles have.
func (g Geometry) cracks() (count int) {
	uses := map[[2]Point]int{}
	for _, t := range g.Triangles {
		for i, a := range t.At {
			b := t.At[(i+1)%3]
			if b.xyz().less(a.xyz()) {
				a, b = b, a
			}
			uses[[2]Point{a, b}]++
		}
	}
	for _, n := range uses {
		count += n % 2
	}
	return count
}

func requireNear(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Fatalf("%s is %v, want %v", what, got, want)
	}
}

// requireValues checks the value at every corner.
func requireValues(t *testing.T, g Geometry, f func(geom.Vec) float64) {
	t.Helper()
	for _, tri := range g.Triangles {
		for i, at := range tri.At {
			requireNear(t, "a corner's value", float64(tri.Value[i]), f(at.Vec()), 1e-4)
		}
	}
}
