package mesh

import (
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/slicex"
)

// Solids is cells as closed shells of triangles, which rays pass through to draw a volume. Two that share a face split
// it alike.
type Solids struct {
	Points []Point
	Field
	// Normals, unless nil, has the direction of the field's gradient, up to its sign, for each of Values. It is 0 where
	// the field is level.
	Normals []Point
	Bounds  geom.Box

	corners []int32
	starts  []int32 // of each cell in corners, and then their end
	shellOf []int32
	shells  [][]Facet // which many cells share
}

// Facet is a triangle among the corners of a solid.
type Facet [3]uint16

// Len counts the cells.
func (s *Solids) Len() int { return len(s.shellOf) }

// Corners returns a cell's points.
func (s *Solids) Corners(cell int) []int32 { return s.corners[s.starts[cell]:s.starts[cell+1]] }

// Shell returns a cell's triangles.
func (s *Solids) Shell(cell int) []Facet { return s.shells[s.shellOf[cell]] }

// Bytes returns the memory that the solids hold.
func (s *Solids) Bytes() int64 {
	bytes := 12*(cap(s.Points)+cap(s.Normals)) + 4*(cap(s.Values)+cap(s.corners)+cap(s.starts)+cap(s.shellOf))
	for _, shell := range s.shells {
		bytes += 24 + 6*cap(shell)
	}
	return int64(bytes)
}

// NewSolids returns the part's kept solids that reach a box and have values which show, with its Color. Normals need
// all the cells around those to be in the part. It leaves clipping to the renderer.
func NewSolids(p Part, box geom.Box, shows func(lo, hi float32) bool, withNormals bool) (*Solids, error) {
	s := &Solids{Bounds: geom.Nowhere}
	if err := p.check(); err != nil || len(p.Types) == 0 {
		return s, err
	}
	b := newBuilder(&p)
	defer b.release()
	cells := b.solidsShown(box, shows)
	if len(cells) == 0 {
		return s, nil
	}
	used := b.addShells(s, cells)
	s.Points = make([]Point, len(used))
	for i, point := range used {
		s.Points[i] = b.point(point).array()
		s.Bounds.Include(s.Points[i].Vec())
	}
	valued, normals := used, b.pointNormals
	if s.OnCells = p.Color.OnCells; s.OnCells {
		valued, normals = slices.Clone(cells), b.cellNormals
	}
	s.Values = make([]float32, len(valued))
	for i, index := range valued {
		s.Values[i] = p.Color.Values[index]
	}
	if withNormals {
		s.Normals = normals(valued)
	}
	return s, nil
}

// solidsShown lists the cells for NewSolids, in scratch space.
func (b *builder) solidsShown(box geom.Box, shows func(lo, hi float32) bool) []int32 {
	for point := range b.marks { // each gets a bit for every side of the box that it is not beyond
		b.marks[point] = 0
		for axis, x := range b.Points[3*point:][:3] {
			b.marks[point] |= uint8(bit(float64(x) >= box.Min[axis])|bit(float64(x) <= box.Max[axis])<<1) << (2 * axis)
		}
	}
	const reaches = 1<<6 - 1
	b.cells = b.cells[:0]
	for cell, kind := range b.keptTypes() {
		if shapes[kind].form != solid {
			continue
		}
		corners, lo, hi := b.corners(cell), float32(math.Inf(1)), float32(math.Inf(-1))
		if b.Color.OnCells {
			lo, hi = b.Color.Values[cell], b.Color.Values[cell]
		} else {
			for _, point := range corners {
				lo, hi = min(lo, b.Color.Values[point]), max(hi, b.Color.Values[point])
			}
		}
		if shows(lo, hi) && marksOf(corners, b.marks) == reaches {
			b.cells = append(b.cells, int32(cell))
		}
	}
	return b.cells
}

// addShells gives s some cells, and returns the points that they use.
func (b *builder) addShells(s *Solids, cells []int32) (used []int32) {
	b.numbers = slicex.Cleared(b.numbers, len(b.marks)) // one more than each point's new number, or 0
	s.starts, s.shellOf = make([]int32, len(cells)+1), make([]int32, len(cells))
	s.corners = make([]int32, 0, len(cells)*b.stride)
	known := map[string]int32{}
	var shell []Facet
	var key []byte
	for i, cell := range cells {
		points := b.corners(int(cell))
		shape := b.polyhedron.shapeOf(&b.Mesh, b.Types[cell], points)
		for corner := range shape.corners(points) {
			point := points[shape.corner(corner)]
			if b.numbers[point] == 0 {
				used = append(used, point)
				b.numbers[point] = int32(len(used))
			}
			s.corners = append(s.corners, b.numbers[point]-1)
		}
		s.starts[i+1] = int32(len(s.corners))
		if shell = b.appendShell(shell[:0], shape, points); i > 0 && slices.Equal(shell, s.Shell(i-1)) {
			s.shellOf[i] = s.shellOf[i-1]
			continue
		}
		key = key[:0]
		for _, f := range shell {
			key = append(key, byte(f[0]), byte(f[0]>>8), byte(f[1]), byte(f[1]>>8), byte(f[2]), byte(f[2]>>8))
		}
		number, found := known[string(key)]
		if !found {
			number, s.shells = int32(len(s.shells)), append(s.shells, slices.Clone(shell))
			known[string(key)] = number
		}
		s.shellOf[i] = number
	}
	return used
}

// appendShell splits each face of a solid into a fan from its least point. The fan of a concave face folds, which
// does no harm, since a ray that passes through it twice is where it was.
func (m *Mesh) appendShell(shell []Facet, s *shape, points []int32) []Facet {
	for _, face := range s.faces {
		first := 0
		for i := 1; i < len(face) && len(face) > 3; i++ {
			if m.point(points[s.corner(face[i])]).less(m.point(points[s.corner(face[first])])) {
				first = i
			}
		}
		from := face[len(face)-1]
		for _, to := range face {
			if from != face[first] && to != face[first] {
				shell = append(shell, Facet{uint16(face[first]), uint16(from), uint16(to)})
			}
			from = to
		}
	}
	return shell
}
