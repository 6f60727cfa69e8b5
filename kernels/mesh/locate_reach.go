package mesh

import (
	"math"

	"github.com/oriel-hpc/oriel/geom"
)

// Dimension returns 3 for a solid, 2 for a sheet, 1 for a line, and otherwise 0.
func (m *Mesh) Dimension(cell int) int {
	return [...]int{path: 1, polygon: 2, strip: 2, solid: 3}[shapes[m.Types[cell]].form]
}

// CellBox is a box round a cell. Each corner fills a vector.
type CellBox struct {
	Lo Point
	_  float32
	Hi Point
	_  float32
}

// Holds reports whether a place is in the box.
func (b *CellBox) Holds(p *Point) bool {
	return bit(p[0] >= b.Lo[0])&bit(p[0] <= b.Hi[0])&bit(p[1] >= b.Lo[1])&bit(p[1] <= b.Hi[1])&bit(p[2] >= b.Lo[2])&bit(p[2] <= b.Hi[2]) == 1
}

// Size returns the box's sides.
func (b *CellBox) Size() geom.Vec {
	return geom.Vec{float64(b.Hi[0]) - float64(b.Lo[0]), float64(b.Hi[1]) - float64(b.Lo[1]), float64(b.Hi[2]) - float64(b.Lo[2])}
}

// rounding is how far float32 may have moved a point, as a share of its greatest coordinate, with some to spare.
const rounding = 0x1p-22

// Reaches fills boxes, for the cells from first on, with those in which a [Locator] may find a place to be in them.
// See there for share. The box of a cell without corners means nothing.
func (m *Mesh) Reaches(boxes []CellBox, first int, share float32) {
	if offsets := m.Offsets[first:][:len(boxes)+1]; hasAVX2 && offsets[len(boxes)] > offsets[0] {
		reachesAVX2(&boxes[0].Lo[0], &m.Points[0], &m.Connectivity[0], &offsets[0], len(boxes), slack, rounding)
	} else {
		for i := range boxes {
			boxes[i] = m.reach(first + i)
		}
	}
	for i := 0; share > 0 && i < len(boxes); i++ {
		if b := &boxes[i]; m.Dimension(first+i) == 2 {
			pad := float32(share * max(b.Hi[0]-b.Lo[0], b.Hi[1]-b.Lo[1], b.Hi[2]-b.Lo[2]))
			b.Lo, b.Hi = Point{b.Lo[0] - pad, b.Lo[1] - pad, b.Lo[2] - pad}, Point{b.Hi[0] + pad, b.Hi[1] + pad, b.Hi[2] + pad}
		}
	}
}

// Reach is Reaches for one cell.
func (m *Mesh) Reach(cell int, share float32) CellBox {
	var box [1]CellBox
	m.Reaches(box[:], cell, share)
	return box[0]
}

// reach returns the box round a cell's corners, with room for rounding.
func (m *Mesh) reach(cell int) CellBox {
	endless := float32(math.Inf(1))
	lo, hi := xyz{endless, endless, endless}, xyz{-endless, -endless, -endless}
	for _, corner := range m.Corners(cell) {
		p := m.point(corner)
		lo, hi = xyz{min(lo.x, p.x), min(lo.y, p.y), min(lo.z, p.z)}, xyz{max(hi.x, p.x), max(hi.y, p.y), max(hi.z, p.z)}
	}
	pad := float32(slack*max(hi.x-lo.x, hi.y-lo.y, hi.z-lo.z)) + float32(rounding*max(hi.x, -lo.x, hi.y, -lo.y, hi.z, -lo.z))
	return CellBox{Lo: Point{lo.x - pad, lo.y - pad, lo.z - pad}, Hi: Point{hi.x + pad, hi.y + pad, hi.z + pad}}
}
