package mesh

import (
	"math/bits"
	"slices"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/bulk"
	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/internal/spare"
)

// This file lists the cells whose boxes may hold a place. Space is cut into bins a little larger than the cells. An entry
// in a bin stands for the next bin along each axis too, so most cells have just one, and a search looks into eight bins.

// ticks is a place in whole steps across a mesh's bounds: 16 bits for each axis, of which the top one is clear.
type ticks uint64

const (
	mostTicks       = 1<<15 - 1
	topBits   ticks = 0x8000_8000_8000
	// Bins begin at multiples of a slot.
	ticksPerSlot = 16
	slots        = mostTicks/ticksPerSlot + 1
)

func (t ticks) slot(axis int) int { return int(t>>(16*axis)) / ticksPerSlot & (slots - 1) }

// entry is a cell's box: its least corner, and its greatest counted from the far side, so that a place is in the box
// if none of those six numbers is greater than its own. The cell's number is in the 16 bits that each corner has left.
type entry struct{ lo, hi ticks }

func entryOf(lo, hi ticks, cell int32) entry {
	return entry{lo | ticks(cell)<<48, mirrored(hi) | ticks(cell)>>16<<48}
}

func mirrored(t ticks) ticks { return t ^ 0x7fff_7fff_7fff }

func (e entry) cell() int32 { return int32(e.lo>>48 | e.hi>>48<<16) }

// holds compares all the axes at once: a top bit survives a subtraction only if that does not borrow it.
func (e entry) holds(p ticks) bool {
	return ((p|topBits)-e.lo)&((mirrored(p)|topBits)-e.hi)&topBits == topBits
}

// entriesAbreast is how many the vector loop compares at a time. It may read so many past those that count.
const entriesAbreast = 8

// bins is read-only once it is built.
type bins struct {
	bounds       CellBox
	ticksPerUnit [3]float64
	binOf        [3][slots]uint16 // they count from 1, so that each has one before it
	strides      [3]int
	starts       []int32 // of each bin's entries, and then their end
	entries      []entry
}

type binScratch struct {
	boxes   []CellBox
	entries []entry
	bins    []int32 // of those
	before  [3][slots + 1]int32
}

var binScratches spare.Pool[binScratch]

// build lists a mesh's cells, of which there is at least one.
func (b *bins) build(m *Mesh, share float32) {
	s := binScratches.Get()
	defer binScratches.Put(s)
	s.boxes = slicex.Resized(s.boxes, len(m.Types))
	m.Reaches(s.boxes, 0, share)
	sizes := b.measure(s.boxes)
	s.entries, s.before = slicex.Resized(s.entries, len(s.boxes)), [3][slots + 1]int32{}
	for cell := range s.entries {
		lo, hi := b.ticksAt(&s.boxes[cell].Lo), b.ticksAt(&s.boxes[cell].Hi)
		s.entries[cell] = entryOf(lo, hi, int32(cell))
		s.before[0][lo.slot(0)+1]++
		s.before[1][lo.slot(1)+1]++
		s.before[2][lo.slot(2)+1]++
	}
	// Bins are widened until there are few of them and of entries, since cells may differ widely.
	const mostBinsPerCell, mostEntriesPerCell = 4, 4
	for width := 1.25; ; width *= 1.5 {
		count := 1
		for axis, side := range b.bounds.Size() {
			along := 1
			if fit := side / (sizes[axis] * width); fit > 1 {
				along = int(min(fit, slots/2))
			}
			b.divide(axis, along, s.before[axis][:], len(s.boxes))
			b.strides[axis], count = count, count*(along+1)
		}
		if count <= mostBinsPerCell*len(s.boxes)+8 && b.fill(s, count, mostEntriesPerCell*len(s.boxes)) {
			return
		}
	}
}

// measure sets the bounds and the ticks from some boxes, and returns their mean size.
func (b *bins) measure(boxes []CellBox) (sizes geom.Vec) {
	b.bounds = boxes[0]
	var sum vec
	for i := range boxes {
		box := &boxes[i]
		lo, hi, least, most := box.Lo.get(), box.Hi.get(), b.bounds.Lo.get(), b.bounds.Hi.get()
		if sum = sum.Add(between(lo, hi)); lo.x < least.x || lo.y < least.y || lo.z < least.z || hi.x > most.x || hi.y > most.y || hi.z > most.z {
			for axis := range sizes {
				b.bounds.Lo[axis], b.bounds.Hi[axis] = min(b.bounds.Lo[axis], box.Lo[axis]), max(b.bounds.Hi[axis], box.Hi[axis])
			}
		}
	}
	for axis, side := range b.bounds.Size() {
		if side > 0 {
			b.ticksPerUnit[axis] = (mostTicks - 1) / side
		}
	}
	return sum.Scale(1 / float64(len(boxes))).Vec()
}

// ticksAt converts a place within the bounds. It keeps the order of coordinates, so a box still holds all that it did.
func (b *bins) ticksAt(p *Point) ticks {
	off := between(b.bounds.Lo.get(), p.get())
	return ticks(int(off.X*b.ticksPerUnit[0])&mostTicks | int(off.Y*b.ticksPerUnit[1])&mostTicks<<16 | int(off.Z*b.ticksPerUnit[2])&mostTicks<<32)
}

// divide cuts an axis into so many bins. Each begins about as many cells, so they are thin in a boundary layer.
// begun counts, for each slot, the cells that begin in the one before it.
func (b *bins) divide(axis, count int, begun []int32, cells int) {
	before := 0
	for slot := range b.binOf[axis] {
		before += int(begun[slot])
		b.binOf[axis][slot] = uint16(1 + min(before*count/cells, count-1))
	}
}

func (b *bins) binAt(t ticks) (x, y, z int) {
	return int(b.binOf[0][t.slot(0)]), int(b.binOf[1][t.slot(1)]), int(b.binOf[2][t.slot(2)])
}

// fill sorts the cells' entries into so many bins, unless that takes more than some.
func (b *bins) fill(s *binScratch, count, most int) bool {
	cells := len(s.boxes)
	s.entries, s.bins = s.entries[:cells], slicex.Resized(s.bins, cells)
	for cell, e := range s.entries {
		x0, y0, z0 := b.binAt(e.lo)
		x1, y1, z1 := b.binAt(mirrored(e.hi))
		if s.bins[cell] = int32(x0 + y0*b.strides[1] + z0*b.strides[2]); (x1-x0)|(y1-y0)|(z1-z0) < 2 {
			continue
		}
		if len(s.entries)-1+((x1-x0)/2+1)*((y1-y0)/2+1)*((z1-z0)/2+1) > most {
			return false
		}
		for z := z0; z <= z1; z += 2 {
			for y := y0; y <= y1; y += 2 {
				for x := x0 + 2*bit(y == y0 && z == z0); x <= x1; x += 2 {
					s.entries, s.bins = append(s.entries, e), append(s.bins, int32(x+y*b.strides[1]+z*b.strides[2]))
				}
			}
		}
	}
	starts, entries := make([]int32, count+2), make([]entry, len(s.entries), len(s.entries)+entriesAbreast)
	for _, bin := range s.bins {
		starts[bin+2]++
	}
	for i := 1; i < len(starts); i++ {
		starts[i] += starts[i-1]
	}
	for i, bin := range s.bins {
		entries[starts[bin+1]] = s.entries[i]
		starts[bin+1]++
	}
	b.starts, b.entries = starts, entries
	return true
}

// candidates is the cells that may hold each of some places.
type candidates struct {
	cells, corners []int32 // those of all the places in turn, and their points
	spans          [Abreast][2]int
	rows, indices  []int32
}

// of returns a lane's cells, in order.
func (c *candidates) of(lane int) []int32 { return c.cells[c.spans[lane][0]:c.spans[lane][1]] }

// list finds the candidates of some lanes' places, and starts fetching their points. It takes all the places through one
// level of look-up after another.
func (l *Locator) list(c *candidates, places *[Abreast]Point, lanes Lanes) {
	const rowsPerPlace, entriesPerLine = 4, 4 // a row is two bins along x
	var inTicks [Abreast]ticks
	c.rows, c.indices, c.cells = c.rows[:0], c.indices[:0], c.cells[:0]
	dy, dz := int32(l.strides[1]), int32(l.strides[2])
	for lane := range lanes.All {
		if !l.bounds.Holds(&places[lane]) {
			lanes, c.spans[lane] = lanes&^(1<<lane), [2]int{}
			continue
		}
		inTicks[lane] = l.ticksAt(&places[lane])
		x, y, z := l.binAt(inTicks[lane])
		last := int32(x-1) + int32(y)*dy + int32(z)*dz
		c.rows = append(c.rows, last-dy-dz, last-dz, last-dy, last)
	}
	bulk.Prefetch(l.starts, 1, c.rows)
	for _, row := range c.rows {
		from, to := l.starts[row], l.starts[row+2]
		c.indices = append(c.indices, from, min(from+entriesPerLine, to), to)
	}
	bulk.Prefetch(l.entries, 1, c.indices)
	indices := c.indices
	for lane := range lanes.All {
		first := len(c.cells)
		for range rowsPerPlace {
			c.cells, indices = appendHolders(c.cells, l.entries[indices[0]:indices[2]], inTicks[lane]), indices[3:]
		}
		if c.spans[lane][0], c.spans[lane][1] = first, len(c.cells); len(c.cells) > first+1 {
			slices.Sort(c.cells[first:])
		}
	}

	m := l.mesh
	bulk.Prefetch(m.Offsets, 1, c.cells)
	bulk.Prefetch(m.Types, 1, c.cells)
	bulk.Prefetch(m.Connectivity, len(m.Connectivity)/len(m.Types), c.cells) // right if all the cells are of one kind
	c.indices, c.corners = c.indices[:0], c.corners[:0]
	for _, cell := range c.cells {
		c.indices = append(c.indices, int32(m.Offsets[cell]))
	}
	bulk.Prefetch(m.Connectivity, 1, c.indices)
	for _, cell := range c.cells {
		c.corners = append(c.corners, m.Corners(int(cell))...)
	}
	bulk.Prefetch(m.Points, 3, c.corners)
}

// appendHolders appends the cells of those entries that hold a place.
func appendHolders(cells []int32, entries []entry, place ticks) []int32 {
	for some := range slices.Chunk(entries, 64) {
		var holders uint64
		if hasAVX2 {
			const highest = mostTicks << 48 // no half of a cell's number is greater, as a signed one
			holders = holdersAVX2((*uint64)(&some[0].lo), len(some), uint64(place|highest), uint64(mirrored(place)|highest)) & (1<<len(some) - 1)
		} else {
			for i, e := range some {
				holders |= uint64(bit(e.holds(place))) << i
			}
		}
		for ; holders != 0; holders &= holders - 1 {
			cells = append(cells, some[bits.TrailingZeros64(holders)].cell())
		}
	}
	return cells
}
