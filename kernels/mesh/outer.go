package mesh

import (
	"context"
	"math/bits"
	"slices"
)

// featureAngle is the sharpest bend, in degrees, that a surface is smoothed over.
const featureAngle = 30

// The marks that Surface gives to points.
const (
	open   = 1 << iota // the place may lie on the surface
	wanted             // it is open, and an owned cell has it
)

// Surface returns the faces that belong to only one solid, and all cells that
// are not solids. Where the clip box cuts through solids, the cut is capped.
func Surface(ctx context.Context, p Part) (Geometry, error) {
	if err := p.check(); err != nil || len(p.Types) == 0 {
		return Geometry{}, err
	}
	b := newBuilder(&p)
	defer b.release()
	b.markOpen()
	return b.surface(ctx)
}

// surface is Surface, once all points that lie on it are marked as open. More may be.
func (b *builder) surface(ctx context.Context) (Geometry, error) {
	cells := b.distinct(b.nearOwned(b.cellsMarked(open, open)))
	b.findOuterFaces(cells)
	cells = slices.DeleteFunc(cells, func(c chosenCell) bool { return c.outer == 0 && b.Solid(int(c.cell)) })
	err := b.addSmooth(ctx, cells, featureAngle, func(c *chosenCell) {
		b.addWhole()
		for i, face := range b.shape.faces {
			if c.outer>>i&1 == 1 {
				triangulate(b.face(face), b.addTriangle)
			}
		}
	})
	if b.Clip != nil && err == nil {
		err = b.addCaps(ctx)
	}
	return b.finish(), err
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

// spread gives a mark to the points that share a place with one that has it. It looks only at those that have the
// marks in among.
func (b *builder) spread(mark, among uint8) {
	hashes, marks := b.placeHashes(), b.marks
	b.table.reset(len(marks) / 8)
	// The sieve has a bit set for each hash in the table, and spares most other points the search.
	b.sieve = cleared(b.sieve, 1<<bits.Len(uint(len(marks)/16)))
	sieve := b.sieve
	word := func(hash uint64) *uint64 { return &sieve[hash>>6&uint64(len(sieve)-1)] }
	for i, m := range marks {
		if m&mark != 0 {
			b.table.add(hashes[i])
			*word(hashes[i]) |= 1 << (hashes[i] & 63)
		}
	}
	for i, hash := range hashes[:len(marks)] {
		if marks[i]&(among|mark) == among && *word(hash)>>(hash&63)&1 == 1 && b.table.has(hash) {
			marks[i] |= mark
		}
	}
}

// nearOwned marks the wanted places of some cells, and keeps in place the cells that have one. The far side of the
// ghosts is open only because the part ends there, and is not wanted.
func (b *builder) nearOwned(cells []int32) []int32 {
	marks, some := b.marks, false
	for _, cell := range cells {
		if b.owns(int(cell)) {
			for _, p := range b.corners(int(cell)) {
				marks[p] |= marks[p] & open * wanted
			}
			some = true
		}
	}
	if !some {
		return nil
	}
	b.spread(wanted, open)
	return slices.DeleteFunc(cells, func(cell int32) bool { return marksOf(b.corners(int(cell)), marks)&wanted == 0 })
}

// findOuterFaces gives cells their faces that are open at all corners, wanted at one, and have no twin among them.
func (b *builder) findOuterFaces(cells []chosenCell) {
	b.unpaired = b.unpaired[:0]
	hashes, marks := b.placeHashes(), b.marks
	b.table.reset(len(cells))
	for i := range cells {
		s, points := &shapes[b.Types[cells[i].cell]], b.corners(int(cells[i].cell))
		var opened, wants uint16 // a bit for each corner
		for corner := range points[:len(points)*bit(s.form == solid)] {
			mark := marks[points[s.corner(corner)]]
			opened, wants = opened|uint16(mark&open)<<(corner&15), wants|uint16(mark/wanted)<<(corner&15)
		}
		for side, corners := range s.faceSets {
			if corners&^opened != 0 || corners&wants == 0 {
				continue
			}
			number, added := b.table.add(s.faceHash(s.faces[side], points, hashes))
			if added {
				b.unpaired = append(b.unpaired, cellFace{})
			}
			if twin := &b.unpaired[number]; twin.bit == 0 {
				twin.cell, twin.bit = int32(i), 1<<side
				cells[i].outer |= twin.bit
			} else {
				cells[twin.cell].outer &^= twin.bit
				twin.bit = 0
			}
		}
	}
}

// cellFace is a face of a chosen cell, or none if its bit is 0.
type cellFace struct {
	cell int32
	bit  uint8
}

// addCaps adds the sections of the owned solids by the clip box's planes.
func (b *builder) addCaps(ctx context.Context) error {
	for _, w := range walls(*b.Clip) {
		for i := range b.levels {
			b.levels[i] = -w.depth(b.Points[3*i+w.axis])
		}
		first := len(b.Triangles)
		err := b.each(ctx, b.owned(b.crossed(false)), true, func(*chosenCell) {
			if b.shape.form == solid {
				b.setLevels()
				b.addContour()
			}
		})
		if err != nil {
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
