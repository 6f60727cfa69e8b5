package mesh

import (
	"math/bits"
	"slices"
	"sync"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/bulk"
	"github.com/oriel-hpc/oriel/internal/slicex"
)

// GridContour finds isosurfaces in a box of a solid grid's cells, without making cells of them. Its triangles face the lower
// values, and their corners are those that [Data.Contour] gives. It keeps its memory from one box to the next.
type GridContour struct {
	// Places has the coordinates of the box's points along each axis, and Values their values, x fastest.
	Places [3][]float32
	Values []float32
	// Hidden, unless nil, reports whether a cell is left out. So is one with a value that is not finite.
	Hidden func(cell [3]int) bool

	// Points and Triangles are the result, and Cells has the cell that each triangle lies in, x fastest, rising.
	Points    []float32
	Triangles []int32
	Cells     []int32
	crossings []gridCrossing // for each point

	points geom.Extent
	levels []contourLevel
	words  int // in a row of bits
	finite bool
}

// gridCrossing places a point at a share of the way from one sample to another.
type gridCrossing struct {
	above, below int32
	share        float64
}

// contourLevel is the work on one isosurface.
type contourLevel struct {
	value float32
	above []uint64 // a bit for each sample
	// edges has 1 more than the number of the point on each edge that starts in one of two planes of samples, which take turns.
	edges [2][][3]int32
}

// cubeEdge is an edge of a cell: the corner that it starts at, and its axis.
type cubeEdge struct{ corner, axis uint8 }

// cubeCase is the contour in a cell: the edges that it crosses, and three of those for each triangle.
type cubeCase struct {
	edges     []cubeEdge
	triangles [][3]uint8
}

var cubeCases = sync.OnceValue(func() *[256]cubeCase {
	cases := new([256]cubeCase)
	for above, polygons := range VoxelContours() {
		c := &cases[above]
		for _, polygon := range polygons {
			first := len(c.edges)
			for _, e := range slices.Backward(polygon) {
				c.edges = append(c.edges, cubeEdge{min(e[0], e[1]), uint8(bits.TrailingZeros8(e[0] ^ e[1]))})
			}
			c.triangles, _ = splitWithin(c.triangles, c.edges, ring(first, len(polygon)))
		}
	}
	return cases
})

// inOneFace reports whether two edges of a cell lie in one of its faces.
func inOneFace(a, b cubeEdge) bool { return ^(a.corner^b.corner|1<<a.axis|1<<b.axis)&7 != 0 }

// splitWithin appends the triangles of a polygon, whose corners lie on some of a cell's edges. It makes as few new sides in the
// cell's faces as it can, since the next cell might make the same, and returns their number.
func splitWithin(triangles [][3]uint8, edges []cubeEdge, corners []int) (best [][3]uint8, fewest int) {
	last := len(corners) - 1
	if last < 2 {
		return triangles, 0
	}
	for apex := 1; apex < last; apex++ {
		all := append(slices.Clone(triangles), [3]uint8{uint8(corners[0]), uint8(corners[apex]), uint8(corners[last])})
		all, before := splitWithin(all, edges, corners[:apex+1])
		all, after := splitWithin(all, edges, corners[apex:])
		count := before + after + bit(apex > 1 && inOneFace(edges[corners[0]], edges[corners[apex]])) +
			bit(apex < last-1 && inOneFace(edges[corners[apex]], edges[corners[last]]))
		if best == nil || count < fewest {
			best, fewest = all, count
		}
		if fewest == 0 {
			break
		}
	}
	return best, fewest
}

// Find makes the isosurfaces at some values.
func (g *GridContour) Find(values []float32) {
	g.Points, g.Triangles, g.Cells, g.crossings = g.Points[:0], g.Triangles[:0], g.Cells[:0], g.crossings[:0]
	g.points = geom.Extent{Max: [3]int{len(g.Places[0]), len(g.Places[1]), len(g.Places[2])}}
	width, height, depth := g.points.Max[0], g.points.Max[1], g.points.Max[2]
	g.words, g.finite, g.levels = width/64+2, true, slicex.Resized(g.levels, len(values))
	for i := range g.levels {
		l := &g.levels[i]
		l.value, l.above = values[i], slicex.Resized(l.above, g.words*height*depth)
		l.edges[0], l.edges[1] = slicex.Cleared(l.edges[0], width*height), slicex.Cleared(l.edges[1], width*height)
		for row := range height * depth {
			g.finite = bulk.AtLeast(l.above[row*g.words:][:g.words], g.Values[row*width:][:width], l.value) && g.finite
		}
	}
	layer := gridLayer{GridContour: g, cases: cubeCases()}
	for ; layer.k < depth-1; layer.k++ {
		layer.since = [2]int32{layer.since[1], int32(len(g.crossings))}
		for j := range height - 1 {
			layer.addRow(j)
		}
	}
}

// gridLayer is one layer of cells.
type gridLayer struct {
	*GridContour
	cases *[256]cubeCase
	k     int
	// since counts the points that had been made before the lower plane and the upper one were reached. Edges with earlier
	// points are those of other planes.
	since [2]int32
}

// sides returns the bits of the four rows of samples round a row of cells, for 64 cells: at their lower x, and at their upper.
func (g *gridLayer) sides(l *contourLevel, j, word int) (lower, upper [4]uint64, crossed uint64) {
	some, all := uint64(0), ^uint64(0)
	for i := range lower {
		pair := l.above[((g.k+i>>1)*g.points.Max[1]+j+i&1)*g.words+word:][:2]
		lower[i], upper[i] = pair[0], pair[0]>>1|pair[1]<<63
		some, all = some|lower[i]|upper[i], all&lower[i]&upper[i]
	}
	return lower, upper, some &^ all
}

func (g *gridLayer) addRow(j int) {
	for word, cells := 0, g.points.Max[0]-1; 64*word < cells; word++ {
		lower, upper, crossed := g.sides(&g.levels[0], j, word)
		for n := 1; n < len(g.levels); n++ {
			_, _, more := g.sides(&g.levels[n], j, word)
			crossed |= more
		}
		if left := cells - 64*word; left < 64 {
			crossed &= 1<<left - 1
		}
		for ; crossed != 0; crossed &= crossed - 1 {
			at := bits.TrailingZeros64(crossed)
			if (!g.finite || g.Hidden != nil) && g.leavesOut([3]int{64*word + at, j, g.k}) {
				continue
			}
			for n := range g.levels {
				if len(g.levels) > 1 {
					lower, upper, _ = g.sides(&g.levels[n], j, word)
				}
				var above uint64
				for i := range lower {
					above |= (lower[i]>>(at&63)&1 | upper[i]>>(at&63)&1<<1) << (2 * i)
				}
				g.addCell(&g.levels[n], 64*word+at, j, uint8(above))
			}
		}
	}
}

func (g *gridLayer) leavesOut(cell [3]int) bool {
	for corner := range (geom.Extent{Min: cell, Max: cell}).Grow(0, 2).All() {
		if !finite(float64(g.Values[g.points.Index(corner)])) {
			return true
		}
	}
	return g.Hidden != nil && g.Hidden(cell)
}

func (g *gridLayer) addCell(l *contourLevel, i, j int, above uint8) {
	var points [16]int32
	c, width, atCorners := &g.cases[above], g.points.Max[0], false
	for n, e := range c.edges {
		x, y, plane := i+int(e.corner&1), j+int(e.corner>>1&1), int(e.corner>>2&1)
		known := &l.edges[(g.k+plane)&1][y*width+x][e.axis]
		if *known <= g.since[plane] {
			*known = g.addPoint(l.value, x, y, g.k+plane, int(e.axis))
		}
		points[n&15] = *known - 1
		atCorners = atCorners || g.crossings[*known-1].share == 0
	}
	cell := int32((g.k*(g.points.Max[1]-1)+j)*(width-1) + i)
	for _, t := range c.triangles {
		if p, q, r := points[t[0]&15], points[t[1]&15], points[t[2]&15]; !atCorners || g.apart(p, q) && g.apart(q, r) && g.apart(r, p) {
			g.Triangles, g.Cells = append(g.Triangles, p, q, r), append(g.Cells, cell)
		}
	}
}

func (g *GridContour) apart(p, q int32) bool { return Point(g.Points[3*p:]) != Point(g.Points[3*q:]) }

// addPoint adds the point on the edge that starts at a sample, as crossing does, and returns 1 more than its number.
func (g *GridContour) addPoint(level float32, i, j, k, axis int) int32 {
	strides, start := [3]int{1, g.points.Max[0], g.points.Max[0] * g.points.Max[1]}, [3]int{i, j, k}
	first := i + j*strides[1] + k*strides[2]
	c, from, to := gridCrossing{above: int32(first), below: int32(first + strides[axis])}, g.Places[axis][start[axis]], g.Places[axis][start[axis]+1]
	if g.Values[first] < level {
		c.above, c.below, from, to = c.below, c.above, to, from
	}
	high := float64(g.Values[c.above]) - float64(level)
	c.share = high / (high - (float64(g.Values[c.below]) - float64(level)))
	at := [3]float32{g.Places[0][i], g.Places[1][j], g.Places[2][k]}
	// A point that rounds to a sample's place takes that one's values, so that it is welded to those of its other edges.
	switch at[axis] = float32(float64(from) + float64((float64(to)-float64(from))*c.share)); at[axis] {
	case from:
		c.share = 0
	case to:
		c.above, c.share = c.below, 0
	}
	g.Points, g.crossings = append(g.Points, at[0], at[1], at[2]), append(g.crossings, c)
	return int32(len(g.crossings))
}

// Interpolate returns the values of another field at the points, given its values at the box's, which are a stride apart.
func (g *GridContour) Interpolate(values []float32, stride int) []float32 {
	found := make([]float32, len(g.crossings))
	for i, c := range g.crossings {
		found[i] = partWay(values[int(c.above)*stride], values[int(c.below)*stride], c.share)
	}
	return found
}

// Mesh returns the result, which shares the contour's memory.
func (g *GridContour) Mesh() Mesh {
	m := Mesh{Points: g.Points, Cells: dataset.Cells{Connectivity: g.Triangles, Offsets: make([]int64, len(g.Cells)+1)}}
	for i := range m.Offsets {
		m.Offsets[i] = int64(3 * i)
	}
	m.Types = slices.Repeat([]dataset.CellType{dataset.Triangle}, len(g.Cells))
	return m
}
