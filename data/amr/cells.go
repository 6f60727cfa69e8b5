package amr

import (
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels/mesh"
)

// Mesher turns leaves into the cells of a mesh.
type Mesher struct {
	Tree   *Tree
	Fields []*Field
	// ToPoints says, for each field, that its values are wanted on points even if they are stored on cells.
	ToPoints []bool
	// Mask, unless nil, is NaN in the leaves that are hidden.
	Mask *Field
	// FaceToFace has a leaf that finer ones touch cut into pyramids and tetrahedra round its centre, so that the cells
	// meet as contours and outer faces need.
	FaceToFace bool
	Rings      int // of ghost leaves
	Centre     geom.Vec
}

// MarginRings returns how many rings of leaves the fields need around the pieces that are meshed. Values on points
// take a ring, and their gradients another.
func (m *Mesher) MarginRings() int {
	if m.Rings == 0 && !m.FaceToFace && !slices.Contains(m.ToPoints, true) {
		return 0
	}
	return m.Rings + 2
}

// Chunks cuts a brick into cubes with so many cells along a side, or into squares of about as many cells if it is flat.
// A cell of a mesh takes many times the memory of a sample, so they are made a chunk at a time.
func (t *Tree) Chunks(brick, side int) (chunks []Piece) {
	if !t.Solid() {
		side *= 4
	}
	for _, cells := range t.Bricks[brick].Cells.Cubes(side) {
		chunks = append(chunks, Piece{brick, cells})
	}
	return chunks
}

// Cells is some leaves as cells, in the order of their ids. The parts of a leaf that has been cut share its id.
type Cells struct {
	mesh.Data
	IDs   []int64
	Owned []bool
}

// Mesh returns the leaves of a piece, with their ghosts.
func (m *Mesher) Mesh(own Piece) *Cells {
	b := &meshing{Mesher: m, Cells: &Cells{}, extra: map[[3]int]int32{}}
	b.Offsets = []int64{0}
	for i, f := range m.Fields {
		b.Data.Fields = append(b.Data.Fields, mesh.Field{OnCells: !f.OnPoints && !m.ToPoints[i]})
	}
	for _, p := range m.Tree.Around(own, m.Rings) {
		b.addPiece(p, own)
	}
	return b.Cells
}

type meshing struct {
	*Mesher
	*Cells
	octants octants
	extra   map[[3]int]int32 // the points of leaves that have been cut, by their places

	// The leaf in hand.
	leaf  Leaf
	owned bool
	finer []Piece // that touch it
}

func (b *meshing) addPiece(p, own Piece) {
	t, corners := b.Tree, b.Tree.Samples(p.Cells, true)
	first := int32(len(b.Points) / 3)
	b.addLattice(p.Brick, corners)
	kind, steps := CellOfLattice(corners.Dims())
	var finer []Piece
	if b.FaceToFace && kind != dataset.Line {
		for other := range t.within(t.regionOf(p).Grow(1, 1)) {
			if t.Bricks[other.Brick].Level > t.Bricks[p.Brick].Level {
				finer = append(finer, other)
			}
		}
	}
	inner := t.grown(t.Bricks[p.Brick].Cells, -1, -1)
	for cell := range p.Cells.All() {
		b.leaf, b.owned, b.finer = Leaf{p.Brick, cell}, p.Brick == own.Brick && own.Cells.Holds(&cell), b.finer[:0]
		if b.hidden() {
			continue
		}
		if len(finer) > 0 && !inner.Holds(&cell) && b.split(finer) {
			continue
		}
		start := first + int32(corners.Index(cell))
		for _, step := range steps {
			b.Connectivity = append(b.Connectivity, start+step)
		}
		b.endCell(kind)
	}
}

// hidden reports whether the leaf in hand is flagged, or lacks a value that would else be made up from its neighbours'.
func (b *meshing) hidden() bool {
	for i, f := range b.Fields {
		if b.ToPoints[i] && !finite(float64(f.mean(b.leaf))) {
			return true
		}
	}
	return b.Mask != nil && !finite(float64(b.Mask.mean(b.leaf)))
}

// CellOfLattice returns the type of the cells among so many points, and how far each corner is from the first.
func CellOfLattice(points [3]int) (kind dataset.CellType, steps []int32) {
	steps = []int32{0}
	stride, dimensions := int32(1), 0
	for _, count := range points {
		if count > 1 {
			for _, step := range steps {
				steps = append(steps, step+stride)
			}
			dimensions++
		}
		stride *= int32(count)
	}
	return [...]dataset.CellType{dataset.Vertex, dataset.Line, dataset.Pixel, dataset.Voxel}[dimensions], steps
}

// addLattice adds some corners of a brick's cells as points.
func (b *meshing) addLattice(brick int, corners geom.Extent) {
	t := b.Tree
	var places [3][]float32
	for axis, scale := range t.scaleOf(brick) {
		for i := corners.Min[axis]; i < corners.Max[axis]; i++ {
			places[axis] = append(places[axis], float32(t.place(axis, 2*i*scale, &b.Centre)))
		}
	}
	b.Points = slices.Grow(b.Points, 3*corners.Count())
	for _, z := range places[2] {
		for _, y := range places[1] {
			for _, x := range places[0] {
				b.Points = append(b.Points, x, y, z)
			}
		}
	}
	inner := t.grown(t.Bricks[brick].Cells, -1, 0)
	for i, f := range b.Fields {
		out, a := &b.Data.Fields[i], f.array(brick)
		if out.OnCells {
			continue
		}
		for corner := range corners.All() {
			var value float32
			switch inside := inner.Holds(&corner); {
			case f.OnPoints && (inside || !b.FaceToFace):
				value = a.Values[a.index(corner)]
			case inside && t.Solid():
				value = meanRound(a, corner)
			default:
				value = f.at(t.cornerOf(brick, corner), &b.octants)
			}
			out.Values = append(out.Values, value)
		}
	}
}

// meanRound is [Field.at] for a corner whose eight cells are in one array.
func meanRound(a *Array, corner [3]int) float32 {
	var sum, count float64
	first := a.index(corner) - a.strides[0] - a.strides[1] - a.strides[2]
	for i := range 8 {
		if v := float64(a.Values[first+i&1+i>>1&1*a.strides[1]+i>>2*a.strides[2]]); finite(v) {
			sum, count = sum+v, count+1
		}
	}
	return float32(sum / count)
}

// endCell makes a cell of the corners that have been added since the last.
func (b *meshing) endCell(kind dataset.CellType) {
	b.Types, b.Offsets = append(b.Types, kind), append(b.Offsets, int64(len(b.Connectivity)))
	b.IDs, b.Owned = append(b.IDs, b.Tree.ID(b.leaf)), append(b.Owned, b.owned)
	for i, f := range b.Fields {
		if out := &b.Data.Fields[i]; out.OnCells {
			out.Values = append(out.Values, f.mean(b.leaf))
		}
	}
}

// addCell adds a cell of some places, which are counted in halves of the finest cells.
func (b *meshing) addCell(kind dataset.CellType, places ...[3]int) {
	for _, halves := range places {
		point, known := b.extra[halves]
		if !known {
			point = int32(len(b.Points) / 3)
			b.extra[halves] = point
			for axis, at := range halves {
				b.Points = append(b.Points, float32(b.Tree.place(axis, at, &b.Centre)))
			}
			for i, f := range b.Fields {
				if out := &b.Data.Fields[i]; !out.OnCells {
					out.Values = append(out.Values, f.at(halves, &b.octants))
				}
			}
		}
		b.Connectivity = append(b.Connectivity, point)
	}
	b.endCell(kind)
}
