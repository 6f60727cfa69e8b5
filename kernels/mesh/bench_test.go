package mesh

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"syscall"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
)

// bentPatch returns n³ boxes, filled with one type of cell or, given EmptyCell, with a mixture. The cells share
// their points. The boxes on the three upper sides hold ghosts, as at a corner of a larger mesh.
func bentPatch(n int32, kind dataset.CellType) Part {
	p, row := Part{Mesh: Mesh{Cells: dataset.Cells{Offsets: []int64{0}}}}, n+1
	var owned []bool
	for i := range row * row * row {
		x, y, z := i%row, i/row%row, i/row/row
		p.Points = append(p.Points, float32(x)+float32(math.Sin(float64(z)/20)), float32(y)+float32(math.Sin(float64(x)/20)), float32(z))
		if max(x, y, z) == n {
			continue
		}
		add := func(kind dataset.CellType, cells ...[]int32) {
			for _, corners := range cells {
				for _, c := range corners {
					p.Connectivity = append(p.Connectivity, i+c&1+c>>1&1*row+c>>2*row*row)
				}
				p.Types, p.Offsets = append(p.Types, kind), append(p.Offsets, int64(len(p.Connectivity)))
				owned = append(owned, max(x, y, z) < n-1)
			}
		}
		switch {
		case kind == dataset.Tetrahedron:
			add(kind, []int32{0, 1, 3, 7}, []int32{0, 3, 2, 7}, []int32{0, 2, 6, 7}, []int32{0, 6, 4, 7}, []int32{0, 4, 5, 7}, []int32{0, 5, 1, 7})
		case kind == dataset.EmptyCell && (x*x+y)%3 == 0:
			add(dataset.Wedge, []int32{0, 1, 3, 4, 5, 7}, []int32{0, 3, 2, 4, 7, 6})
		default:
			add(dataset.Hexahedron, []int32{0, 1, 3, 2, 4, 5, 7, 6})
		}
	}
	p.Owns = func(cell int) bool { return owned[cell] }
	return p
}

// shuffled returns a part with its cells and points in a random order, and without its fields.
func shuffled(r *rand.Rand, p Part) Part {
	cells, points := r.Perm(len(p.Types)), r.Perm(len(p.Points)/3)
	m := Mesh{Points: make([]float32, len(p.Points)), Cells: dataset.Cells{Offsets: []int64{0}}}
	for from, to := range points {
		copy(m.Points[3*to:3*to+3], p.Points[3*from:])
	}
	for _, cell := range cells {
		for _, point := range p.Corners(cell) {
			m.Connectivity = append(m.Connectivity, int32(points[point]))
		}
		m.Types, m.Offsets = append(m.Types, p.Types[cell]), append(m.Offsets, int64(len(m.Connectivity)))
	}
	return Part{Mesh: m, Owns: func(cell int) bool { return p.owns(cells[cell]) }, ID: func(cell int) uint32 { return p.id(cells[cell]) }}
}

// inPieces returns a part in which each run of some cells has points of its own.
func inPieces(p Part, cells int) Part {
	whole, numbers := p.Mesh, map[int32]int32{}
	p.Points, p.Connectivity = nil, nil
	for cell := range p.Types {
		if cell%cells == 0 {
			clear(numbers)
		}
		for _, i := range whole.Corners(cell) {
			if _, ok := numbers[i]; !ok {
				numbers[i], p.Points = int32(len(p.Points)/3), append(p.Points, whole.Points[3*i:3*i+3]...)
			}
			p.Connectivity = append(p.Connectivity, numbers[i])
		}
	}
	return p
}

// userTime is in nanoseconds. Unlike the clock, it does not count other programs' turns.
func userTime() float64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return float64(usage.Utime.Nano())
}

func BenchmarkPatch(b *testing.B) {
	for _, c := range []struct {
		name string
		Part
	}{{"tetrahedra", bentPatch(22, dataset.Tetrahedron)}, {"hexahedra", bentPatch(40, dataset.Hexahedron)}, {"mixed", bentPatch(36, dataset.EmptyCell)}} {
		b.Run(c.name+"/ordered", func(b *testing.B) { benchPatch(b, c.Part) })
		b.Run(c.name+"/pieces", func(b *testing.B) { benchPatch(b, inPieces(c.Part, len(c.Types)/12)) })
		b.Run(c.name+"/shuffled", func(b *testing.B) { benchPatch(b, shuffled(rand.New(rand.NewPCG(1, 1)), c.Part)) })
	}
}

func benchPatch(b *testing.B, p Part) {
	wavy := func(p geom.Vec) float64 { return math.Sin(p[0]/3) + math.Sin(p[1]/5) + math.Sin(p[2]/4) }
	p.Color = p.field(wavy)
	onCells, side := p.cellField(wavy), float64(slices.Max(p.Points))-1
	n := int(math.Cbrt(16 * float64(len(p.Types))))
	grid, dst := geom.Grid{Dims: [3]int{n, n, n}, Spacing: geom.Vec{side, side, side}.Scale(1 / float64(n))}, make([]float32, n*n*n)
	run := func(name, unit string, do func() (units int)) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			start, units := userTime(), 0
			for b.Loop() {
				units += do()
			}
			b.ReportMetric((userTime()-start)/float64(units), fmt.Sprintf("user-ns/%s", unit))
		})
	}
	perCell := func(g Geometry, err error) int { must(g, err)(b); return len(p.Types) }
	run("surface", "cell", func() int { return perCell(Surface(b.Context(), p)) })
	run("slice", "cell", func() int { return perCell(Slice(b.Context(), p, geom.Vec{9, 9, 9}, geom.Vec{1, 2, 3})) })
	run("speck", "cell", func() int { return perCell(Isosurface(b.Context(), p, p.Color, 2.95)) })
	run("speckOfCells", "cell", func() int { return perCell(Isosurface(b.Context(), p, onCells, 2.9)) })
	run("isosurface", "triangle", func() int { return len(must(Isosurface(b.Context(), p, p.Color, 0))(b).Triangles) })
	run("resample", "sample", func() int {
		return must(len(dst), Resample(b.Context(), p, grid, geom.Extent{Max: grid.Dims}, dst, 1))(b)
	})
}
