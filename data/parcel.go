package data

import (
	"encoding/binary"
	"math"
	"slices"
	"unsafe"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
)

// label says what a parcel holds.
type label struct {
	Patch                  int
	Stage                  stage
	Cells, Points, Corners int
	FirstID                int64
	Bounds                 geom.Box
	Ranges                 []kernels.Range // of each field
}

// parcel is some cells on their way to a patch, or kept for it.
//
// Its bytes are the points, the connectivity, each field's values, and then a few for each cell: its type, with the
// top bit set if the patch owns it, its number of corners, and how far its id is past the one before.
type parcel struct {
	Label label
	Bytes []byte
}

const ownedBit = 0x80

// packer makes parcels of some cells.
type packer struct {
	*Cells
	number []int32 // of each point, one more than its index in the parcel being made; 0 between parcels
	used   []int32
}

func newPacker(c *Cells) *packer { return &packer{Cells: c, number: make([]int32, len(c.Points)/3)} }

// pack returns a parcel of the picked cells, which are in order. owns says which of them the patch owns.
func (p *packer) pack(patch int, at stage, picked []int32, owns func(cell int32) bool) parcel {
	l := label{Patch: patch, Stage: at, Cells: len(picked), FirstID: p.IDs[picked[0]], Bounds: geom.Nowhere}
	for _, cell := range picked {
		l.Corners += int(p.Offsets[cell+1] - p.Offsets[cell])
	}
	words := make([]int32, l.Corners, l.Corners+(3+len(p.Values))*min(l.Corners, len(p.number))+(1+len(p.Values))*l.Cells)
	p.renumber(picked, words)
	l.Points = len(p.used)
	lo, hi := p.point(p.used[0]), p.point(p.used[0])
	for _, point := range p.used {
		p.number[point] = 0
		for axis, x := range p.Points[3*int(point):][:3] {
			words = append(words, int32(math.Float32bits(x)))
			if x < lo[axis] {
				lo[axis] = x
			} else if x > hi[axis] {
				hi[axis] = x
			}
		}
	}
	l.Bounds = geom.Box{Min: lo.Vec(), Max: hi.Vec()}
	for _, f := range p.Values {
		indices, r := p.used, noRange
		if f.OnCells {
			indices = picked
		}
		for _, i := range indices {
			v := f.Values[i]
			if words = append(words, int32(math.Float32bits(v))); v < r.Min {
				r.Min = v
			}
			if v > r.Max {
				r.Max = v
			}
		}
		l.Ranges = append(l.Ranges, r)
	}
	bytes, last := view[byte](words[:cap(words)])[:4*len(words)], l.FirstID
	for _, cell := range picked {
		kind := byte(p.Types[cell])
		if owns(cell) {
			kind |= ownedBit
		}
		bytes = binary.AppendUvarint(append(bytes, kind), uint64(p.Offsets[cell+1]-p.Offsets[cell]))
		bytes, last = binary.AppendUvarint(bytes, uint64(p.IDs[cell]-last)), p.IDs[cell]
	}
	return parcel{l, bytes}
}

// renumber writes the corners of the picked cells as indices into used, which it fills with their points.
func (p *packer) renumber(picked, corners []int32) {
	used, at := p.used[:0], 0
	for _, cell := range picked {
		for _, point := range p.Corners(int(cell)) {
			if p.number[point] == 0 {
				used = append(used, point)
				p.number[point] = int32(len(used))
			}
			corners[at] = p.number[point] - 1
			at++
		}
	}
	p.used = used
}

var (
	noRange  = kernels.Range{Min: float32(math.Inf(1)), Max: float32(math.Inf(-1))}
	anyRange = kernels.Range{Min: noRange.Max, Max: noRange.Min}
)

// view returns the memory of s as another type.
func view[To, From any](s []From) []To {
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), uintptr(len(s))*unsafe.Sizeof(*new(From))/unsafe.Sizeof(*new(To)))
}

// reserve makes room for the cells of some parcels.
func (c *Cells) reserve(cells, points, corners int) {
	c.Points, c.Connectivity = make([]float32, 0, 3*points), make([]int32, 0, corners)
	c.Types, c.Offsets = make([]dataset.CellType, 0, cells), make([]int64, 1, cells+1)
	c.IDs, c.Owned = make([]int64, 0, cells), make([]bool, 0, cells)
	for i := range c.Values {
		if f := &c.Values[i]; f.OnCells {
			f.Values = make([]float32, 0, cells)
		} else {
			f.Values = make([]float32, 0, points)
		}
	}
}

// unpack appends a parcel's cells.
func (c *Cells) unpack(l *label, bytes []byte) {
	take := func(words int) (some []byte) {
		some, bytes = bytes[:4*words], bytes[4*words:]
		return some
	}
	firstPoint, end := int32(len(c.Points)/3), int64(len(c.Connectivity))
	c.Connectivity = slices.Grow(c.Connectivity, l.Corners)[:int(end)+l.Corners]
	for i, corner := range view[int32](take(l.Corners)) {
		c.Connectivity[int(end)+i] = firstPoint + corner
	}
	c.Points = append(c.Points, view[float32](take(3*l.Points))...)
	for i := range c.Values {
		f, count := &c.Values[i], l.Points
		if f.OnCells {
			count = l.Cells
		}
		f.Values = append(f.Values, view[float32](take(count))...)
	}
	at, id := 0, l.FirstID
	number := func() int64 {
		if at++; bytes[at-1] < 0x80 {
			return int64(bytes[at-1])
		}
		n, size := binary.Uvarint(bytes[at-1:])
		at += size - 1
		return int64(n)
	}
	for range l.Cells {
		kind := bytes[at]
		at++
		end += number()
		id += number()
		c.Types, c.Owned = append(c.Types, dataset.CellType(kind&^ownedBit)), append(c.Owned, kind&ownedBit != 0)
		c.Offsets, c.IDs = append(c.Offsets, end), append(c.IDs, id)
	}
}
