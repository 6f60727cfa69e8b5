package data

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/bulk"
	"github.com/oriel-hpc/oriel/internal/slicex"
)

// join returns a patch's cells, as far as the stages up to one have brought them.
func (h *holding) join(patch int, upTo stage) (*Cells, error) {
	return h.merge(h.parcels(patch, upTo.brought))
}

// merge returns the cells of some of a patch's parcels.
func (h *holding) merge(parcels []*keptParcel) (*Cells, error) {
	if parcels == nil {
		return nil, errDropped
	}
	c, readers := spareCells.Get(), make([]*unpacker, len(parcels))
	c.reserve(h, parcels)
	c.rim = h.rim
	for i := range parcels {
		bytes, giveBack, err := parcels[i].bytes.Borrow()
		if err != nil {
			return nil, err
		}
		defer giveBack()
		readers[i] = c.takePoints(&parcels[i].label, bytes)
	}
	// Each parcel is in the order of ids, and so must the patch be, or results would depend on who sent what.
	// A ghost may come from several neighbours, but never as well as the patch's own copy.
	byNextID := func(a, b *unpacker) int { return cmp.Compare(a.id, b.id) }
	slices.SortFunc(readers, byNextID)
	for len(readers) > 0 {
		first, limit := readers[0], int64(math.MaxInt64)
		if len(readers) > 1 {
			limit = readers[1].id
		}
		if first.unpack(c, limit); len(first.cells) == 0 {
			readers = readers[1:]
			continue
		}
		at := 1
		for ; at < len(readers) && readers[at].id < first.id; at++ {
			readers[at-1] = readers[at]
		}
		readers[at-1] = first
	}
	return c, nil
}

// reserve empties the cells, and makes room for those of some parcels.
func (c *Cells) reserve(h *holding, parcels []*keptParcel) {
	var cells, points, corners int
	for _, p := range parcels {
		cells, points, corners = cells+p.Cells, points+p.Points, corners+p.Corners
	}
	c.Points, c.Connectivity = slicex.Resized(c.Points, 3*points)[:0], slicex.Resized(c.Connectivity, corners)[:0]
	c.Types, c.Offsets = slicex.Resized(c.Types, cells)[:0], append(slicex.Resized(c.Offsets, cells+1)[:0], 0)
	c.IDs, c.Owned = slicex.Resized(c.IDs, cells)[:0], slicex.Resized(c.Owned, cells)[:0]
	c.Fields, c.Values = h.fields, slicex.Resized(c.Values, len(h.fields))
	for i, onCells := range h.onCells {
		f, count := &c.Values[i], points
		if f.OnCells = onCells; onCells {
			count = cells
		}
		f.Values = slicex.Resized(f.Values, count)[:0]
	}
}

// unpacker holds what is left of a parcel's cells.
type unpacker struct {
	id         int64  // of the next cell
	cells      []byte // from that cell's type on
	corners    []byte
	narrow     bool
	values     [][]float32 // for each field; nil for those on points
	firstPoint int32
}

// takePoints appends a parcel's points, and returns the rest of it.
func (c *Cells) takePoints(l *label, bytes []byte) *unpacker {
	take := func(words int) (some []byte) {
		some, bytes = bytes[:4*words], bytes[4*words:]
		return some
	}
	u := &unpacker{id: l.FirstID, firstPoint: int32(len(c.Points) / 3), corners: take(l.cornerWords()), narrow: l.narrow(), values: make([][]float32, len(c.Values))}
	c.Points = append(c.Points, slicex.View[float32](take(3*l.Points))...)
	for i := range c.Values {
		if f := &c.Values[i]; f.OnCells {
			u.values[i] = slicex.View[float32](take(l.Cells))
		} else {
			f.Values = append(f.Values, slicex.View[float32](take(l.Points))...)
		}
	}
	u.cells = bytes[1:] // the first cell's id is the label's
	return u
}

// unpack appends the cells whose ids are at most limit. It drops the first if c has it already.
func (u *unpacker) unpack(c *Cells, limit int64) {
	first, start := len(c.IDs), len(c.Connectivity)
	if repeats := first > 0 && c.IDs[first-1] == u.id; repeats {
		u.skip()
		return
	}
	ids, types, owned, offsets := c.IDs[:cap(c.IDs)], c.Types[:cap(c.Types)], c.Owned[:cap(c.Owned)], c.Offsets[:cap(c.Offsets)]
	n, end, id, bytes := first, int64(start), u.id, u.cells
	for ; len(bytes) > 0 && id <= limit; n++ {
		ids[n], types[n], owned[n] = id, dataset.CellType(bytes[0]&^ownedBit), bytes[0]&ownedBit != 0
		if len(bytes) >= 3 && bytes[1]|bytes[2] < 0x80 {
			end, id, bytes = end+int64(bytes[1]), id+int64(bytes[2]), bytes[3:]
		} else {
			var corners, step int64
			corners, step, bytes = decodeCell(bytes)
			end, id = end+corners, id+step
		}
		offsets[n+1] = end
	}
	c.IDs, c.Types, c.Owned, c.Offsets, c.Connectivity = ids[:n], types[:n], owned[:n], offsets[:n+1], c.Connectivity[:end]
	dst := c.Connectivity[start:]
	if u.narrow {
		bulk.FromHalves(dst, slicex.View[uint16](u.corners), u.firstPoint)
	} else {
		copy(dst, slicex.View[int32](u.corners))
		bulk.Subtract(dst, -u.firstPoint)
	}
	for i, values := range u.values {
		if values != nil {
			c.Values[i].Values = append(c.Values[i].Values, values[:n-first]...)
		}
	}
	u.id, u.cells = id, bytes
	u.advance(n-first, len(dst))
}

// decodeCell returns a cell's number of corners, how far the next one's id is past its own, and that cell's bytes.
func decodeCell(bytes []byte) (corners, step int64, rest []byte) {
	count, size := binary.Uvarint(bytes[1:])
	gap, more := binary.Uvarint(bytes[1+size:]) // both are 0 after the last cell
	return int64(count), int64(gap), bytes[1+size+more:]
}

// skip passes over one cell.
func (u *unpacker) skip() {
	corners, step, rest := decodeCell(u.cells)
	u.id, u.cells = u.id+step, rest
	u.advance(1, int(corners))
}

func (u *unpacker) advance(cells, corners int) {
	if !u.narrow {
		corners *= 2
	}
	u.corners = u.corners[2*corners:]
	for i, values := range u.values {
		if values != nil {
			u.values[i] = values[cells:]
		}
	}
}
