package mesh

import (
	"context"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/slicex"
)

// featureAngle is the sharpest bend, in degrees, that a surface is smoothed over.
const featureAngle = 30

// The marks that Surface gives to points.
const (
	open   = 1 << iota // the place may lie on the surface
	wanted             // it is open, and an owned cell has it
)

var anyOpen = NewVerdicts(func(union uint8) bool { return union&open != 0 })

// Surface returns the faces that belong to only one solid, and all cells that
// are not solids. Where the clip box cuts through solids, the cut is capped.
func Surface(ctx context.Context, p Part) (Geometry, error) {
	if err := p.check(); err != nil || len(p.Types) == 0 {
		return Geometry{}, err
	}
	b := newBuilder(&p)
	defer b.release()
	add := func(c *chosenCell) {
		b.addWhole()
		for i, face := range b.shape.faces {
			if b.isOuter(c, i) {
				b.addPolygon(b.face(face))
			}
		}
	}
	var err error
	addCaps := b.addCaps
	if p.Edges == nil {
		err = b.addSmooth(ctx, b.outerCells(), featureAngle, add)
	} else {
		err, addCaps = b.trace(ctx, b.outerCells(), add), b.traceCaps
	}
	if b.Clip != nil && err == nil {
		err = addCaps(ctx)
	}
	return b.finish(), err
}

// outerCells chooses the solids that have an outer face, and the cells that are not solids.
func (b *builder) outerCells() []chosenCell {
	b.markOpen()
	cells := b.distinct(b.nearOwned(b.cellsMarked(anyOpen)))
	b.findOuterFaces(cells)
	return slices.DeleteFunc(cells, func(c chosenCell) bool { return c.outer == 0 && b.Solid(int(c.cell)) })
}

// faceHash counts a place once, even if an edge of the face has collapsed into it.
func (s *shape) faceHash(face []int, points []int32, hashes []uint64) (sum uint64) {
	before := hashes[points[s.corner(face[len(face)-1])]]
	for _, corner := range face {
		hash := hashes[points[s.corner(corner)]]
		if hash != before {
			sum += hash
		}
		before = hash
	}
	return sum
}

// nearOwned marks the wanted places of some cells, and keeps in place the cells that have one. The far side of the
// ghosts is open only because the part ends there, and is not wanted.
func (b *builder) nearOwned(cells []int32) []int32 {
	b.placeMarks = slicex.Cleared(b.placeMarks, len(b.placeBalances))
	marks, ofPlaces, places, some := b.marks, b.placeMarks, b.places, false
	for _, cell := range cells {
		if b.owns(int(cell)) {
			for _, p := range b.corners(int(cell)) {
				ofPlaces[places[p]] = marks[p] * wanted // the mark is open or 0
			}
			some = true
		}
	}
	if !some {
		return nil
	}
	for i, place := range places[:len(marks)] {
		marks[i] |= ofPlaces[place]
	}
	return slices.DeleteFunc(cells, func(cell int32) bool { return marksOf(b.corners(int(cell)), marks)&wanted == 0 })
}

// findOuterFaces gives cells their faces that are open at all corners, wanted at one, and have no twin among them.
func (b *builder) findOuterFaces(cells []chosenCell) {
	b.faces, b.sums, b.outerSides = b.faces[:0], b.sums[:0], b.outerSides[:0]
	hashes, marks := b.placeHashes(), b.marks
	for i := range cells {
		s, points := &shapes[b.Types[cells[i].cell]], b.corners(int(cells[i].cell))
		if s.irregular && s.form == solid {
			cells[i].firstSide = int32(len(b.outerSides))
			b.listSides(int32(i), points)
			continue
		}
		var opened, wants uint16 // a bit for each corner
		for corner := range points[:len(points)*bit(s.form == solid)] {
			mark := marks[points[s.corner(corner)]]
			opened, wants = opened|uint16(mark&open)<<(corner&15), wants|uint16(mark/wanted)<<(corner&15)
		}
		for side, corners := range s.faceSets {
			if corners&^opened == 0 && corners&wants != 0 {
				b.faces, b.sums = append(b.faces, cellFace{cell: int32(i), bit: 1 << side}), append(b.sums, s.faceHash(s.faces[side], points, hashes))
			}
		}
	}
	var distinct int
	b.numbers, distinct = b.table.number(b.numbers, b.sums, len(b.sums))
	b.unpaired = slicex.Cleared(b.unpaired, distinct)
	for i, face := range b.faces {
		if twin := &b.unpaired[b.numbers[i]]; twin.bit == 0 {
			*twin = face
		} else {
			twin.bit = 0
		}
	}
	for _, face := range b.unpaired {
		c := &cells[face.cell]
		if c.outer |= face.bit; face.bit != 0 && b.Types[c.cell] == dataset.Polyhedron {
			b.outerSides[c.firstSide+int32(face.side)] = true
		}
	}
}

// listSides is the part of findOuterFaces that lists the faces of a chosen polyhedron.
func (b *builder) listSides(chosen int32, points []int32) {
	first := len(b.outerSides)
	for _, face := range dataset.Faces(points) {
		all, some := uint8(open), marksOf(face, b.marks)
		for _, p := range face {
			all &= b.marks[p]
		}
		if all != 0 && some&wanted != 0 {
			sum, _ := faceSum(face, b.hashes)
			b.faces, b.sums = append(b.faces, cellFace{chosen, uint16(len(b.outerSides) - first), 1}), append(b.sums, sum)
		}
		b.outerSides = append(b.outerSides, false)
	}
}

// isOuter reports whether no other cell has a face of a chosen solid.
func (b *builder) isOuter(c *chosenCell, side int) bool {
	if b.Types[c.cell] == dataset.Polyhedron {
		return b.outerSides[int(c.firstSide)+side]
	}
	return c.outer>>side&1 == 1
}

// cellFace is a face of a chosen cell, or none if its bit is 0.
type cellFace struct {
	cell int32
	side uint16 // of a polyhedron
	bit  uint8
}

// addCaps adds the sections of the owned solids by the clip box's planes.
func (b *builder) addCaps(ctx context.Context) error {
	for _, w := range walls(*b.Clip) {
		first := len(b.Triangles)
		if err := b.each(ctx, b.owned(b.crossedByWall(w)), true, b.addCap); err != nil {
			return err
		}
		var normal Point
		normal[w.axis] = 1
		flatten(b.Triangles[first:], normal)
		for i := first; i < len(b.Triangles); i++ {
			for corner := range 3 {
				b.Triangles[i].At[corner][w.axis] = w.at // or rounding would leave bits outside, to be clipped
			}
		}
	}
	return nil
}

// crossedByWall measures the levels from a side of the clip box, and lists the kept cells that it crosses.
func (b *builder) crossedByWall(w wall) []int32 {
	for i := range b.levels {
		b.levels[i] = -w.depth(b.Points[3*i+w.axis])
	}
	return b.crossed(false)
}

func (b *builder) addCap(*chosenCell) {
	if b.shape.form == solid {
		b.setLevels()
		b.addContour()
	}
}
