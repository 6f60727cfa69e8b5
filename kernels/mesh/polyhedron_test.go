package mesh

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
)

// addPolyhedron appends one whose faces each have points of their own, start anywhere, and turn either way.
func (m *Mesh) addPolyhedron(r *rand.Rand, faces [][]Point) {
	for _, face := range faces {
		start, points := r.IntN(len(face)), []int32(nil)
		for i := range face {
			points, m.Points = append(points, int32(len(m.Points)/3)), append(m.Points, face[(start+i)%len(face)][:]...)
		}
		if r.IntN(2) == 0 {
			slices.Reverse(points)
		}
		m.AddFace(points)
	}
	m.End(dataset.Polyhedron)
}

// prismOver returns the faces of the solid over a polygon, whose corners are x and y in turn.
func prismOver(bottom, top float32, xy ...float32) [][]Point {
	faces := make([][]Point, 2)
	for i := 0; i < len(xy); i += 2 {
		x, y, nextX, nextY := xy[i], xy[i+1], xy[(i+2)%len(xy)], xy[(i+3)%len(xy)]
		faces[0], faces[1] = append(faces[0], Point{x, y, bottom}), append(faces[1], Point{x, y, top})
		faces = append(faces, []Point{{x, y, bottom}, {nextX, nextY, bottom}, {nextX, nextY, top}, {x, y, top}})
	}
	return faces
}

// squaresAround returns the faces of the solid that some unit cubes make.
func squaresAround(inside func(p [3]int) bool) (faces [][]Point) {
	for p := range (geom.Extent{Min: [3]int{-1, -1, -1}, Max: [3]int{puzzleSide, puzzleSide, puzzleSide}}).All() {
		for axis := range 3 {
			next := p
			if next[axis]++; inside(p) == inside(next) {
				continue
			}
			face := slices.Repeat([]Point{{float32(next[0]), float32(next[1]), float32(next[2])}}, 4)
			u, v := (axis+1)%3, (axis+2)%3
			face[1][u], face[2][u], face[2][v], face[3][v] = face[1][u]+1, face[2][u]+1, face[2][v]+1, face[3][v]+1
			faces = append(faces, face)
		}
	}
	return faces
}

const puzzleSide = 4

// puzzles fill the cube from 0 to puzzleSide with awkward polyhedra, and hexahedra beside them.
var puzzles = map[string]func(r *rand.Rand) Mesh{
	"combs": func(r *rand.Rand) (m Mesh) { // whose ends are concave faces
		for z := float32(0); z < puzzleSide; z++ {
			m.addPolyhedron(r, prismOver(z, z+1, 0, 0, 4, 0, 4, 4, 3, 4, 3, 1, 1, 1, 1, 4, 0, 4))
			m.addPolyhedron(r, prismOver(z, z+1, 1, 1, 3, 1, 3, 4, 2, 4, 2, 2, 1.5, 2, 1.5, 4, 1, 4))
			m.add(dataset.Hexahedron, slices.Concat(prismOver(z, z+1, 1.5, 2, 2, 2, 2, 4, 1.5, 4)[:2]...)...)
		}
		return m
	},
	"cup": func(r *rand.Rand) (m Mesh) { // whose sections have holes
		hollow, whole := geom.Extent{Min: [3]int{1, 1, 1}, Max: [3]int{3, 3, 4}}, geom.Extent{Max: [3]int{4, 4, 4}}
		in := func(e geom.Extent, p [3]int) bool {
			return e.Intersect(geom.Extent{Min: p, Max: p}.Grow(0, 1)).Count() > 0
		}
		m.addPolyhedron(r, squaresAround(func(p [3]int) bool { return in(whole, p) && !in(hollow, p) }))
		for p := range hollow.All() {
			x, y, z := float32(p[0]), float32(p[1]), float32(p[2])
			m.add(dataset.Hexahedron, slices.Concat(prismOver(z, z+1, x, y, x+1, y, x+1, y+1, x, y+1)[:2]...)...)
		}
		return m
	},
	"hanging nodes": func(r *rand.Rand) (m Mesh) {
		for z := float32(0); z < puzzleSide; z++ {
			m.addPolyhedron(r, prismOver(z, z+1, 0, 0, 3, 0, 3, 1, 3, 2, 3, 3, 3, 4, 0, 4))
			for y := float32(0); y < puzzleSide; y++ {
				m.add(dataset.Hexahedron, slices.Concat(prismOver(z, z+1, 3, y, 4, y, 4, y+1, 3, y+1)[:2]...)...)
			}
		}
		return m
	},
}

func eachPuzzle(t *testing.T, check func(t *testing.T, r *rand.Rand, m Mesh)) {
	for name, build := range puzzles {
		t.Run(name, func(t *testing.T) {
			eachSeed(t, 20, func(t *testing.T, r *rand.Rand) {
				m := build(r)
				must(0, m.Check(dataset.Size{Points: len(m.Points) / 3, Cells: len(m.Types)}))(t)
				check(t, r, m)
			})
		})
	}
}

func slope(p geom.Vec) float64 { return p[0] + 2*p[1] - 3*p[2] }

func wholeCube() (m Mesh) {
	m.add(dataset.Hexahedron, slices.Concat(prismOver(0, 4, 0, 0, 4, 0, 4, 4, 0, 4)[:2]...)...)
	return m
}

func TestPolyhedraHaveNoInnerFaces(t *testing.T) {
	eachPuzzle(t, func(t *testing.T, _ *rand.Rand, m Mesh) {
		g, shell := must(Surface(t.Context(), Part{Mesh: m}))(t), must(Data{Mesh: m}.Boundary())(t)
		requireNear(t, "the area", g.area(), 96, 1e-4)
		requireNear(t, "the cracks", float64(g.cracks()), 0, 0)
		requireNear(t, "the volume", m.total(), 64, 1e-4)
		var enclosed float64 // which is the volume only if all faces look outwards
		for cell := range shell.Types {
			face := indexed(nil, len(shell.Corners(cell)), func(i int) xyz { return shell.point(shell.Corners(cell)[i]) })
			enclosed += normalOf(face).Dot(face[0].at.wide()) / 6
		}
		requireNear(t, "what the faces enclose", enclosed, 64, 1e-4)
	})
}

func TestSlicesOfPolyhedraCoverTheSectionOnce(t *testing.T) {
	eachPuzzle(t, func(t *testing.T, r *rand.Rand, m Mesh) {
		origin, normal := geom.Vec{4 * r.Float64(), 4 * r.Float64(), 4 * r.Float64()}, geom.Vec{r.NormFloat64(), r.NormFloat64(), r.NormFloat64()}
		if r.IntN(2) == 0 {
			normal = geom.Vec{}
			normal[r.IntN(3)] = 1
		}
		want := must(Slice(t.Context(), Part{Mesh: wholeCube()}, origin, normal))(t).area()
		g := must(Slice(t.Context(), Part{Mesh: m, Color: m.field(slope)}, origin, normal))(t)
		requireNear(t, "the area", g.area(), want, 1e-4)
		requireValues(t, g, slope)
		section := must(Data{Mesh: m}.Section(origin, normal))(t)
		requireNear(t, "the filter's area", section.total(), want, 1e-4)
	})
}

func TestIsosurfacesOfPolyhedraEndOnlyAtTheSurface(t *testing.T) {
	eachPuzzle(t, func(t *testing.T, r *rand.Rand, m Mesh) {
		salt := r.Uint64()
		noise := m.field(func(p geom.Vec) float64 { return float64(scramble(narrow(p).xyz().hash(), salt)>>40) / (1 << 24) })
		uses := map[[2]Point]int{}
		for _, tri := range must(Isosurface(t.Context(), Part{Mesh: m}, noise, 0.5))(t).Triangles {
			for i, a := range tri.At {
				uses[[2]Point{a, tri.At[(i+1)%3]}]++
				uses[[2]Point{tri.At[(i+1)%3], a}]++
			}
		}
		for e, count := range uses {
			onSurface := func(axis int) bool { return e[0][axis] == e[1][axis] && (e[0][axis] == 0 || e[0][axis] == puzzleSide) }
			if count%2 == 1 && !slices.ContainsFunc([]int{0, 1, 2}, onSurface) {
				t.Fatalf("there is a crack along %v", e)
			}
		}
	})
}

func TestClippedPolyhedraStillMeetFaceToFace(t *testing.T) {
	eachPuzzle(t, func(t *testing.T, r *rand.Rand, m Mesh) {
		var box geom.Box
		for axis := range 3 {
			box.Min[axis], box.Max[axis] = 3*r.Float64()-1.2, 2.2+3*r.Float64()
		}
		size, clipped := box.Intersect(geom.Box{Max: geom.Vec{4, 4, 4}}).Size(), must(Data{Mesh: m}.Within(box))(t)
		area := 2 * (size[0]*size[1] + size[1]*size[2] + size[2]*size[0])
		shell := must(clipped.Boundary())(t)
		requireNear(t, "the volume", clipped.total(), size[0]*size[1]*size[2], 1e-4)
		requireNear(t, "the filter's area", shell.total(), area, 1e-4)
		requireNear(t, "the drawn area", must(Surface(t.Context(), Part{Mesh: m, Clip: &box}))(t).area(), area, 1e-4)
	})
}

func TestAClipAlongFacesOfPolyhedraKeepsTheVolume(t *testing.T) {
	eachPuzzle(t, func(t *testing.T, r *rand.Rand, m Mesh) {
		var box geom.Box
		for axis := range 3 {
			box.Min[axis], box.Max[axis] = float64(r.IntN(3)), float64(3+r.IntN(2))
		}
		size, clipped := box.Size(), must(Data{Mesh: m}.Within(box))(t)
		requireNear(t, "the volume", clipped.total(), size[0]*size[1]*size[2], 1e-4)
	})
}

func TestConcavePolyhedraAreSampledOnlyInside(t *testing.T) {
	eachPuzzle(t, func(t *testing.T, r *rand.Rand, m Mesh) {
		// Most of these samples lie on faces and edges.
		grid := geom.Grid{Dims: [3]int{9, 9, 9}, Spacing: [3]float64{0.5, 0.5, 0.5}}
		all := geom.Extent{Max: grid.Dims}
		values, part := make([]float32, all.Count()), Part{Mesh: m, Color: m.field(slope)}
		must(0, Resample(t.Context(), part, grid, all, values, 1))(t)
		for p := range all.All() {
			requireNear(t, "a sample", float64(values[all.Index(p)]), slope(geom.Vec{float64(p[0]), float64(p[1]), float64(p[2])})/2, 1e-4)
		}
		for range 20 {
			at, holders := geom.Vec{4 * r.Float64(), 4 * r.Float64(), 4 * r.Float64()}, 0
			for cell := range m.Types {
				if value, distance := part.ValueAt(cell, at); distance == 0 {
					holders++
					requireNear(t, "a probe", value, slope(at), 1e-4)
				}
			}
			requireNear(t, "the cells that hold a point", float64(holders), 1, 0)
		}
	})
}

func TestHangingNodesLeaveATiltedWallFlat(t *testing.T) {
	m := puzzles["hanging nodes"](rand.New(rand.NewPCG(1, 1)))
	sin, cos := math.Sincos(0.7)
	for i := 0; i < len(m.Points); i += 3 {
		x, z := float64(m.Points[i]+0.3*m.Points[i+1]), float64(m.Points[i+2])
		m.Points[i], m.Points[i+2] = float32(cos*x-sin*z), float32(sin*x+cos*z)
	}
	for _, tri := range must(Surface(t.Context(), Part{Mesh: m}))(t).Triangles {
		if tri.areaVector().Length() < 0.1 {
			t.Fatalf("%v is a sliver", tri.At)
		}
	}
}

func TestMergingPointsLeavesAPolyhedronItsFaces(t *testing.T) {
	var d Data
	d.addPolyhedron(rand.New(rand.NewPCG(1, 1)), prismOver(0, 1, 0, 0, 0, 0, 1, 0, 1, 0, 0, 1, 0, 1))
	d, _ = Join([]Data{d}, []Span{{To: 1}}, true, 1)
	must(0, d.Check(dataset.Size{Points: len(d.Points) / 3, Cells: 1}))(t)
	requireNear(t, "the volume", d.total(), 0.5, 1e-6)
}
