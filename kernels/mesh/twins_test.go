package mesh

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
)

// messyMesh returns solids that meet face to face, with holes among them. Some cells come twice or more, or all
// do; some share their points, or all, or none; and some zeros are negative.
func messyMesh(r *rand.Rand) (m Mesh) {
	clean := mixedCube(r, 4, 0.3)
	if kind := r.IntN(4); kind < 3 {
		clean = bentPatch(5, []dataset.CellType{dataset.Tetrahedron, dataset.Hexahedron, dataset.EmptyCell}[kind]).Mesh
	}
	pinch := r.IntN(3) == 0 // the bottom collapses into a pole
	holes, repeats, sharing, copies := r.IntN(2)*10, r.IntN(2)*20, r.IntN(3)*50, 1+r.IntN(2)
	known := map[xyz]int32{}
	m.Offsets = []int64{0}
	for cell, kind := range clean.Types {
		for range bit(r.IntN(100) >= holes) * (copies + bit(r.IntN(100) < repeats)) {
			for _, i := range clean.Corners(cell) {
				p := clean.point(i)
				if pinch && p.z == 0 {
					p = xyz{2, 2, 0}
				}
				if _, ok := known[p]; !ok || r.IntN(100) >= sharing {
					if p.z == 0 && r.IntN(2) == 0 {
						p.z = -p.z
					}
					known[p], m.Points = int32(len(m.Points)/3), append(m.Points, p.x, p.y, p.z)
				}
				m.Connectivity = append(m.Connectivity, known[p])
			}
			m.Types, m.Offsets = append(m.Types, kind), append(m.Offsets, int64(len(m.Connectivity)))
		}
	}
	return m
}

// nameOf is the same for the same set of places.
func nameOf(vertices []vertex) string {
	var names []string
	for _, v := range vertices {
		names = append(names, fmt.Sprint(v.at.x+0, v.at.y+0, v.at.z+0, ";"))
	}
	slices.Sort(names)
	return fmt.Sprint(slices.Compact(names))
}

func TestSurfaceHasTheFacesThatCountingFinds(t *testing.T) {
	eachSeed(t, 60, func(t *testing.T, r *rand.Rand) {
		p := Part{Mesh: messyMesh(r)}
		b, seen, uses := builder{Part: &p}, map[string]bool{}, map[string]int{}
		var cells []int
		for cell, kind := range p.Types {
			b.load(cell)
			if name := fmt.Sprint(kind, nameOf(b.vertices)); !seen[name] {
				seen[name], cells = true, append(cells, cell)
				for _, face := range b.shape.faces {
					uses[nameOf(b.face(face))]++
				}
			}
		}
		for _, cell := range cells {
			b.load(cell)
			for _, face := range b.shape.faces {
				if name := nameOf(b.face(face)); uses[name]%2 == 1 { // flat cells can make it three
					uses[name] = 0
					triangulate(b.face(face), b.addTriangle)
				}
			}
		}
		places := func(triangles []Triangle) (names []string) {
			for _, t := range triangles {
				names = append(names, nameOf([]vertex{{at: t.At[0].xyz()}, {at: t.At[1].xyz()}, {at: t.At[2].xyz()}}))
			}
			slices.Sort(names)
			return names
		}
		if got, want := places(must(Surface(t.Context(), p))(t).Triangles), places(b.Triangles); len(want) == 0 || !slices.Equal(got, want) {
			t.Errorf("%d triangles differ from the %d of faces with no twin", len(got), len(want))
		}
	})
}

// patchOf returns the cells that owns picks, with some rings of ghosts and points of their own.
func patchOf(m *Mesh, owns func(cell int) bool, rings int) Part {
	held := make([]bool, len(m.Types))
	for ring, near := 0, map[xyz]bool{}; ring <= rings; ring++ {
		for cell := range held {
			held[cell] = owns(cell) || slices.ContainsFunc(m.Corners(cell), func(i int32) bool { return near[m.point(i)] })
		}
		for cell := range held {
			for _, i := range m.Corners(cell) {
				near[m.point(i)] = near[m.point(i)] || held[cell]
			}
		}
	}
	var cells []int
	p := Part{Owns: func(i int) bool { return owns(cells[i]) }, ID: func(i int) uint32 { return uint32(cells[i]) }}
	p.Offsets = []int64{0}
	numbers := map[int32]int32{}
	for cell, kind := range m.Types {
		if !held[cell] {
			continue
		}
		for _, i := range m.Corners(cell) {
			if _, ok := numbers[i]; !ok {
				numbers[i], p.Points = int32(len(numbers)), append(p.Points, m.Points[3*i:3*i+3]...)
			}
			p.Connectivity = append(p.Connectivity, numbers[i])
		}
		cells, p.Types, p.Offsets = append(cells, cell), append(p.Types, kind), append(p.Offsets, int64(len(p.Connectivity)))
	}
	return p
}

func TestPatchesWithGhostsGiveTheWholeMeshsBits(t *testing.T) {
	wavy := func(p geom.Vec) float64 { return math.Sin(linear(p)) + math.Cos(p[2]) }
	eachSeed(t, 40, func(t *testing.T, r *rand.Rand) {
		m, onCells := messyMesh(r), r.IntN(2)
		extract := func(p Part) []Triangle {
			p.Color = p.field(linear)
			field := []Field{p.field(wavy), p.cellField(wavy)}[onCells]
			return slices.Concat(must(Surface(t.Context(), p))(t).Triangles, must(Isosurface(t.Context(), p, field, 0.2))(t).Triangles)
		}
		var got []Triangle
		for octant := range 8 {
			got = append(got, extract(patchOf(&m, func(cell int) bool {
				p := m.point(m.Corners(cell)[0])
				return bit(p.x > 1.5)+2*bit(p.y > 1.5)+4*bit(p.z > 1.5) == octant
			}, 1+onCells))...)
		}
		want := extract(Part{Mesh: m})
		for _, list := range [][]Triangle{got, want} {
			slices.SortStableFunc(list, func(a, b Triangle) int { return cmp.Compare(a.ID, b.ID) })
		}
		if len(want) == 0 || !slices.Equal(got, want) {
			t.Errorf("the patches give %d triangles that differ from the whole mesh's %d", len(got), len(want))
		}
	})
}

func TestSmoothNormalsAreTheMeanOfThoseWithinTheCrease(t *testing.T) {
	eachSeed(t, 20, func(t *testing.T, r *rand.Rand) {
		const n = 8
		var heights [n + 1][n + 1]float32
		roughness, crease := r.Float32(), []float64{featureAngle, 90}[r.IntN(2)]
		for i := range (n + 1) * (n + 1) {
			heights[i/(n+1)][i%(n+1)] = roughness * r.Float32()
		}
		var b builder
		for i := range n * n {
			at := func(x, y int) vertex {
				return vertex{at: xyz{float32(i/n + x), float32(i%n + y), heights[i/n+x][i%n+y]}}
			}
			b.addTriangle(at(0, 0), at(1, 0), at(1, 1))
			b.addTriangle(at(0, 0), at(0, 1), at(1, 1)) // this one faces the other way
		}
		flat := slices.Clone(b.Triangles)
		for i := range flat {
			flatten(flat[i:i+1], narrow(flat[i].areaVector().Unit()))
		}
		b.smoother.smooth(b.Triangles, len(flat), crease)
		for i, own := range flat {
			for corner, at := range own.At {
				var sum geom.Vec
				for _, other := range flat {
					j, cos := slices.Index(other.At[:], at), other.Normal[0].Vec().Dot(own.Normal[0].Vec())
					if j >= 0 && math.Abs(cos) >= math.Cos(crease*math.Pi/180) {
						u, v := other.At[(j+1)%3].Vec().Sub(at.Vec()).Unit(), other.At[(j+2)%3].Vec().Sub(at.Vec()).Unit()
						sum = sum.Add(other.Normal[0].Vec().Scale(math.Copysign(math.Acos(u.Dot(v)), cos)))
					}
				}
				requireNear(t, "a normal's error", b.Triangles[i].Normal[corner].Vec().Sub(sum.Unit()).Length(), 0, 0.01)
			}
		}
	})
}

func TestTableAgreesWithAMap(t *testing.T) {
	var fast table
	eachSeed(t, 30, func(t *testing.T, r *rand.Rand) {
		hashes, want, plain := make([]uint64, r.IntN(2000)), []int32{}, map[uint64]int32{}
		alike := r.Uint64() >> r.IntN(64) // hashes that differ in few bits share slots and tags
		for i := range hashes {
			hashes[i] = xyz{x: float32(r.IntN(1000))}.hash() & alike
			if _, known := plain[hashes[i]]; !known {
				plain[hashes[i]] = int32(len(plain))
			}
			want = append(want, plain[hashes[i]])
		}
		if got, count := fast.number(nil, hashes, r.IntN(1000)); !slices.Equal(got, want) || count != len(plain) {
			t.Errorf("got %d numbers, %v; want %d, %v", count, got, len(plain), want)
		}
	})
}

// The twin tries every sample in every tetrahedron.
func TestResampleAgreesWithTryingEverySample(t *testing.T) {
	eachSeed(t, 30, func(t *testing.T, r *rand.Rand) {
		p := Part{Mesh: mixedCube(r, 2, 0.3*float32(r.IntN(2)))}
		p.Color = []Field{p.field(func(geom.Vec) float64 { return r.NormFloat64() }), p.cellField(linear)}[r.IntN(2)]
		p.Color.Values[r.IntN(len(p.Color.Values))] = float32(math.Inf(1))
		var grid geom.Grid
		for axis := range 3 {
			grid.Dims[axis] = 2 + r.IntN(35)
			grid.Origin[axis], grid.Spacing[axis] = -0.25*float64(r.IntN(2)), 2.5/float64(grid.Dims[axis])
		}
		if r.IntN(3) == 0 {
			for i := range grid.Dims[0] {
				grid.Coordinates[0] = append(grid.Coordinates[0], 2*math.Pow(float64(i)/float64(grid.Dims[0]-1), 3))
			}
		}
		all := geom.Extent{Max: grid.Dims}
		want := slices.Repeat([]float32{float32(math.NaN())}, all.Count())
		b, twin := builder{Part: &p}, newResampler(&grid, all, want)
		for cell := range slices.Backward(p.Types) {
			b.load(cell)
			b.tetrahedra(func(a, b, c, d *vertex) {
				if tet := new(tetrahedron); tet.set(a, b, c, d) {
					twin.fillPlain(tet, &all)
				}
			})
		}
		for _, backend := range kernels.Backends() {
			const guard = 8
			got := slices.Repeat([]float32{float32(math.NaN())}, all.Count()+2*guard)
			fast := newResampler(&grid, all, got[guard:len(got)-guard])
			fast.backend = backend
			fast.run(t.Context(), &p)
			for i, v := range got {
				expected := float32(math.NaN())
				if i >= guard && i-guard < len(want) {
					expected = want[i-guard]
				}
				if math.Float32bits(v) != math.Float32bits(expected) {
					t.Fatalf("with %s, sample %d of %v is %v, want %v", backend, i-guard, grid.Dims, v, expected)
				}
			}
		}
	})
}

func TestPlacesAgreeWithAMap(t *testing.T) {
	eachSeed(t, 10, func(t *testing.T, r *rand.Rand) {
		m, known := messyMesh(r), map[xyz]int32{}
		places, count := Places(m.Points)
		for i, got := range places {
			want, ok := known[m.point(int32(i))]
			if !ok {
				want = int32(len(known))
				known[m.point(int32(i))] = want
			}
			requireNear(t, "a point's place", float64(got), float64(want), 0)
		}
		requireNear(t, "the number of places", float64(count), float64(len(known)), 0)
	})
}
