package volume

import (
	"math"
	"math/bits"

	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/mesh"
)

const (
	// patchWidth is that of the pixels that one vector holds. AVX2 has one row of them, and AVX-512 two.
	patchWidth = 4
	mostLanes  = 8
	mostFacets = 64 // of a cell that the vector back ends draw
)

// scanner is a vector back end's loop over a [scan].
type scanner struct {
	rows int // of a patch
	run  func(*scan)
}

// scan finds one cell's chords with vector instructions, by testing a patch of pixels against all its triangles. It
// gives what [chords.addTriangle] does up to rounding, unless some ray enters the cell twice.
//
//nolint:unused // the assembly uses the fields
type scan struct {
	patches [tileSize * tileSize / patchWidth]patchHits // row by row
	// facets has the triangles that turn one way in the picture, and those that turn the other.
	facets        [2][mostFacets]facet
	counts        [2]int
	columns, rows int
	parallel      bool
	tangled       bool // some ray hits two triangles that turn the same way
}

// facet is a triangle in the picture, counted from the first pixel of a scan.
//
//nolint:unused // likewise
type facet struct {
	// edges are each above 0 on the triangle's side. The first two are the weights of the corners opposite them, up to a factor.
	edges [3]edge
	// last is what its third corner carries, and rises how that changes for each unit of the first two edges.
	last  carried
	rises [2]carried
}

// edge is a linear function of the place in the picture. Two triangles that share one get the same bits for it.
type edge struct{ perX, perY, base float64 }

// patchHits is where some rays hit the triangles of each turn.
type patchHits struct {
	depth         [2][mostLanes]float64
	value, facing [2][mostLanes]float32
	both          uint64 // a bit for each ray that has two hits
}

// scanCell adds the chords of the cell in hand, whose corners have been placed, unless it reports false.
func (c *chords) scanCell(shell []mesh.Facet) (done bool) {
	if c.scanner.run == nil || len(shell) > mostFacets {
		return false
	}
	r := kernels.Rect{X0: c.rect.X1, Y0: c.rect.Y1}
	for i := range c.corners {
		x, y := pixelFrom(c.corners[i].x, c.rect.X0, c.rect.X1), c.corners[i].row
		r = kernels.Rect{X0: min(r.X0, x), Y0: min(r.Y0, y), X1: max(r.X1, x), Y1: max(r.Y1, y)}
	}
	if r.Empty() {
		return true
	}
	s := &c.scan
	s.counts, s.parallel = [2]int{}, c.parallel
	s.columns, s.rows = (r.Width()+patchWidth-1)/patchWidth, (r.Height()+c.scanner.rows-1)/c.scanner.rows
	for _, f := range shell {
		s.addFacet(&c.corners[f[0]], &c.corners[f[1]], &c.corners[f[2]], float64(r.X0), float64(r.Y0))
	}
	if s.counts[0] == 0 || s.counts[1] == 0 {
		return true
	}
	if c.scanner.run(s); s.tangled {
		return false
	}
	c.addPatches(r)
	return true
}

func (s *scan) addFacet(a, b, c *corner, left, top float64) {
	ax, ay, bx, by, cx, cy := a.x-left, a.y-top, b.x-left, b.y-top, c.x-left, c.y-top
	area := (bx-ax)*(cy-ay) - (by-ay)*(cx-ax)
	if area == 0 {
		return
	}
	turn, sign := math.Float64bits(area)>>63, math.Copysign(1, area)
	f, scale := &s.facets[turn][s.counts[turn]], sign/area
	s.counts[turn]++
	through := func(x0, y0, x1, y1 float64) edge {
		perX, perY := sign*(y0-y1), sign*(x1-x0)
		return edge{perX, perY, -0.5 * (perX*(x0+x1) + perY*(y0+y1))} // exact enough for the shortest of edges
	}
	rise := func(to *corner) carried {
		return carried{(to.depth - c.depth) * scale, (to.value - c.value) * scale, (to.facing - c.facing) * scale}
	}
	f.edges[0], f.edges[1], f.edges[2] = through(bx, by, cx, cy), through(cx, cy, ax, ay), through(ax, ay, bx, by)
	f.last, f.rises[0], f.rises[1] = c.carried, rise(a), rise(b)
}

// addPatches adds the chords that a scan of some pixels has found.
func (c *chords) addPatches(r kernels.Rect) {
	const secondRow = 1 << patchWidth
	patches, width := c.scan.patches[:], c.rect.Width()
	for y := r.Y0; y < r.Y1; y += c.scanner.rows {
		rows := uint64(1)
		if y+1 < r.Y1 {
			rows |= secondRow
		}
		for x := r.X0; x < r.X1; x, patches = x+patchWidth, patches[1:] {
			p, first := &patches[0], c.rect.Offset(x, y)
			lanes := p.both & (rows * (1<<min(r.X1-x, patchWidth) - 1))
			for c.total += 2 * bits.OnesCount64(lanes); lanes != 0; lanes &= lanes - 1 {
				lane, in := uint(bits.TrailingZeros64(lanes))%mostLanes, 0
				if p.depth[1][lane] < p.depth[0][lane] {
					in = 1
				}
				ray := &c.rays[first+int(lane/patchWidth)*width+int(lane%patchWidth)]
				ray.list = append(ray.list, chord{
					hit{p.depth[in][lane], p.value[in][lane], p.facing[in][lane]},
					hit{p.depth[1-in][lane], p.value[1-in][lane], p.facing[1-in][lane]},
				})
			}
		}
	}
}
