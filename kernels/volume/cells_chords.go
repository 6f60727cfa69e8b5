package volume

import (
	"cmp"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/internal/f32"
	"github.com/oriel-hpc/oriel/kernels/mesh"
)

// hit is where a ray passes through a face.
type hit struct {
	depth  float64
	value  float32
	facing float32 // the cosine between the ray and the gradient, times the ray's length in a unit of depth
}

// chord is a ray's way through a cell, along which the value and the facing are linear.
type chord struct{ in, out hit }

// chords finds those of the rays of some pixels.
//
// It draws all the triangles of one cell after another. Two triangles get the same bits along an edge that they share,
// so a ray hits a cell an even number of times, and the cells on the two sides of a face at the same depth.
type chords struct {
	lens
	rect  kernels.Rect
	rays  [tileSize * tileSize]rayChords
	cell  int32 // counts those that have been drawn
	total int   // of all the rays' hits

	// The cell in hand.
	ends    []viewCorner
	corners []corner
	scanner scanner
	scan    scan
}

type rayChords struct {
	list []chord
	open hit   // which has no partner yet, if hits is odd
	cell int32 // that was hit last
	hits int32 // of that
}

// viewCorner is a corner of a cell, as the eye has it.
type viewCorner struct {
	viewPoint
	value, facing float64
}

// corner is a viewCorner in the picture.
type corner struct {
	x, y float64
	carried
	row int // the first whose pixels are not above it
}

// carried is what is linear across a triangle in the picture. In perspective, that is the inverse of the depth, and
// the others times that.
type carried struct{ depth, value, facing float64 }

func (a carried) towards(b carried, share float64) carried {
	return carried{a.depth + float64((b.depth-a.depth)*share), a.value + float64((b.value-a.value)*share), a.facing + float64((b.facing-a.facing)*share)}
}

func (c *chords) of(x, y int) []chord { return c.rays[c.rect.Offset(x, y)].list }

// find lists the chords that some cells have in the rays of r. It gives up if those of several rays take too much memory.
func (c *chords) find(s *mesh.Solids, cells []int32, frame *Frame, r kernels.Rect) (done bool) {
	const mostHits = 1 << 18
	c.lens, c.scanner, c.rect, c.cell, c.total = newLens(&frame.View), scanners[frame.Backend], r, 0, 0
	for i := range r.Area() {
		c.rays[i].list, c.rays[i].cell = c.rays[i].list[:0], 0
	}
	for _, cell := range cells {
		if c.cell++; c.total > mostHits && r.Area() > 1 {
			return false
		}
		c.addCell(s, int(cell))
	}
	return true
}

func (c *chords) addCell(s *mesh.Solids, cell int) {
	points := s.Corners(cell)
	c.ends, c.corners = slices.Grow(c.ends[:0], len(points))[:len(points)], slices.Grow(c.corners[:0], len(points))[:len(points)]
	near, far := infinity, float32(0)
	var side geom.XYZ // the first normal, turned away from the eye; the others are turned to its side
	for i, point := range points {
		end, at, valued := &c.ends[i], &s.Points[point], int(point)
		if s.OnCells {
			valued = cell
		}
		var normal geom.XYZ
		if s.Normals != nil {
			n := &s.Normals[valued]
			normal = geom.XYZ{X: float64(n[0]), Y: float64(n[1]), Z: float64(n[2])}
		}
		end.viewPoint, end.value, end.facing = c.toView(at), float64(tame(s.Values[valued])), c.facing(at, normal)
		if side == (geom.XYZ{}) {
			sign := math.Copysign(1, end.facing)
			side = geom.XYZ{X: sign * normal.X, Y: sign * normal.Y, Z: sign * normal.Z}
		}
		if side.Dot(normal) < 0 {
			end.facing = -end.facing
		}
		near, far = f32.AtMost(near, float32(end.depth)), f32.AtLeast(far, float32(end.depth))
	}
	// So little of a cell is lost by cutting it off just before the eye, where it has no place in the picture.
	if nearest := far * 0x1p-20; near < nearest && !c.parallel {
		c.addBeyond(s.Shell(cell), float64(nearest))
		return
	}
	for i := range c.ends {
		c.place(&c.corners[i], &c.ends[i])
	}
	if c.scanCell(s.Shell(cell)) {
		return
	}
	for _, f := range s.Shell(cell) {
		c.addTriangle(&c.corners[f[0]], &c.corners[f[1]], &c.corners[f[2]])
	}
}

func (c *chords) place(dst *corner, end *viewCorner) {
	var weight float64
	dst.x, dst.y, weight = c.project(end.viewPoint)
	dst.carried, dst.row = carried{weight, end.value * weight, end.facing * weight}, pixelFrom(dst.y, c.rect.Y0, c.rect.Y1)
	if c.parallel {
		dst.depth = end.depth
	}
}

// addBeyond adds the part of the cell in hand that lies beyond some depth. A fan of triangles closes it there.
func (c *chords) addBeyond(shell []mesh.Facet, depth float64) {
	var hub *corner
	for _, f := range shell {
		var kept [4]corner
		var cuts [2]*corner
		corners, cut := 0, 0
		for i := range f {
			from, to := &c.ends[f[i]], &c.ends[f[(i+1)%3]]
			if from.depth >= depth {
				c.place(&kept[corners], from)
				corners++
			}
			if (from.depth >= depth) != (to.depth >= depth) {
				c.place(&kept[corners], new(atDepth(from, to, depth)))
				cuts[cut], cut, corners = &kept[corners], cut+1, corners+1
			}
		}
		for i := 2; i < corners; i++ {
			c.addTriangle(&kept[0], &kept[i-1], &kept[i])
		}
		if cut > 0 {
			hub = cmp.Or(hub, cuts[0])
			c.addTriangle(hub, cuts[0], cuts[1])
		}
	}
}

// atDepth returns the place on an edge that has some depth, whichever end comes first.
func atDepth(a, b *viewCorner, depth float64) viewCorner {
	if a.depth > b.depth {
		a, b = b, a
	}
	share := (depth - a.depth) / (b.depth - a.depth)
	mix := func(from, to float64) float64 { return from + float64((to-from)*share) }
	return viewCorner{viewPoint{mix(a.right, b.right), mix(a.down, b.down), depth}, mix(a.value, b.value), mix(a.facing, b.facing)}
}

func (c *chords) addTriangle(top, middle, bottom *corner) {
	if middle.y < top.y {
		top, middle = middle, top
	}
	if bottom.y < middle.y {
		middle, bottom = bottom, middle
	}
	if middle.y < top.y {
		top, middle = middle, top
	}
	if top.row < middle.row {
		c.addRows(top, bottom, top, middle)
	}
	if middle.row < bottom.row {
		c.addRows(top, bottom, middle, bottom)
	}
}

// addRows adds the hits between a triangle's longest edge and one of the others, each from its top to its bottom.
func (c *chords) addRows(top, bottom, from, to *corner) {
	long, short := 1/(bottom.y-top.y), 1/(to.y-from.y)
	for y := from.row; y < to.row; y++ {
		onLong, onShort := (float64(y)-top.y)*long, (float64(y)-from.y)*short
		longX, shortX := top.x+float64((bottom.x-top.x)*onLong), from.x+float64((to.x-from.x)*onShort)
		a, b := int(math.Ceil(longX)), int(math.Ceil(shortX))
		x0, x1 := max(min(a, b), c.rect.X0), min(max(a, b), c.rect.X1)
		if x0 >= x1 {
			continue
		}
		left, right, leftX, rightX := top.towards(bottom.carried, onLong), from.towards(to.carried, onShort), longX, shortX
		if b < a {
			left, right, leftX, rightX = right, left, rightX, leftX
		}
		c.addSpan(c.rays[c.rect.Offset(x0, y):][:x1-x0], left, right, float64(x0)-leftX, 1/(rightX-leftX))
	}
}

// addSpan adds a hit to each of some rays in a row. The first is so many pixels past the left end.
func (c *chords) addSpan(rays []rayChords, left, right carried, past, perPixel float64) {
	c.total += len(rays)
	for i := range rays {
		at := left.towards(right, (past+float64(i))*perPixel)
		if !c.parallel {
			at.depth = 1 / at.depth
			at.value *= at.depth
		}
		r, h := &rays[i], hit{at.depth, float32(at.value), float32(at.facing)}
		if r.cell != c.cell {
			r.open, r.cell, r.hits = h, c.cell, 1
			continue
		}
		if r.hits++; r.hits%2 == 1 {
			r.open = h
			continue
		}
		in := r.open
		if h.depth < in.depth {
			in, h = h, in
		}
		if r.list = append(r.list, chord{in, h}); r.hits > 2 {
			untangle(r.list[len(r.list)-int(r.hits/2):])
		}
	}
}

// untangle pairs the hits of a concave cell again, in the order of their depths. All but the last chord are in order.
func untangle(some []chord) {
	end := func(i int) *hit {
		if i%2 == 0 {
			return &some[i/2].in
		}
		return &some[i/2].out
	}
	for next := 2*len(some) - 2; next < 2*len(some); next++ {
		for i := next; i > 0 && end(i).depth < end(i-1).depth; i-- {
			*end(i), *end(i - 1) = *end(i - 1), *end(i)
		}
	}
}

// inOrder sorts some chords, in place, from front to back. They mostly are already.
func inOrder(list []chord) []chord {
	const movesEach = 16
	before := func(a, b *chord) bool {
		return a.in.depth < b.in.depth || a.in.depth == b.in.depth && a.out.depth < b.out.depth
	}
	for next, moves := 1, 0; next < len(list); next++ {
		if !before(&list[next], &list[next-1]) {
			continue
		}
		c, i := list[next], next
		for ; i > 0 && before(&c, &list[i-1]); i-- {
			list[i] = list[i-1]
		}
		if list[i], moves = c, moves+next-i; moves > movesEach*len(list) {
			slices.SortStableFunc(list, func(a, b chord) int {
				return cmp.Or(cmp.Compare(a.in.depth, b.in.depth), cmp.Compare(a.out.depth, b.out.depth))
			})
			break
		}
	}
	return list
}
