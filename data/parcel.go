package data

import (
	"encoding/binary"
	"iter"
	"math"
	"math/bits"
	"slices"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/bulk"
	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/internal/spare"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/mesh"
)

// label says what a parcel holds.
type label struct {
	Patch                  int
	Welded                 bool // its points have been compared with those of other parcels
	Stage                  stage
	Cells, Points, Corners int
	FirstID                int64
	Bounds                 geom.Box
	Ranges                 []kernels.Range // of each field
}

// narrow reports whether the parcel numbers its points in 16 bits, as nearly all can.
func (l *label) narrow() bool { return l.Points <= 1<<16 }

// cornerWords returns the length of the connectivity, in words of 32 bits.
func (l *label) cornerWords() int {
	if l.narrow() {
		return (l.Corners + 1) / 2
	}
	return l.Corners
}

// parcel is some cells on their way to a patch, or kept for it.
//
// Its bytes are the connectivity, the points, each field's values, and then three or more for each cell: how far its
// id is past the one before; its type, with the top bit set if the patch owns it; and its number of corners.
type parcel struct {
	Label label
	Bytes []byte
}

const ownedBit = 0x80

// packer makes parcels of some cells.
type packer struct {
	*Cells
	marks  []byte  // of each point, 1 if the parcel being made uses it; 0 between parcels
	blocks []byte  // the same for each block of marks
	number []int32 // of each marked point, its index in the parcel
	used   []int32
	words  []int32
}

// marksPerBlock is a line of the cache.
const marksPerBlock = 64

var packers spare.Pool[packer]

func newPacker(c *Cells) *packer {
	p := packers.Get()
	blocks := (len(c.Points)/3/marksPerBlock/8 + 1) * 8 // whole words
	p.Cells, p.number, p.marks, p.blocks = c, slicex.Resized(p.number, len(c.Points)/3), slicex.Resized(p.marks, blocks*marksPerBlock), slicex.Resized(p.blocks, blocks)
	return p
}

func (p *packer) release() {
	p.Cells = nil
	packers.Put(p)
}

// pack returns a parcel of the picked cells, which are in order. Its bytes are valid until the next call.
// The patch owns the cells whose first corner it holds by patchOf, or if that is nil all but those that are marked as ghosts.
func (p *packer) pack(patch int32, at stage, picked, patchOf []int32) parcel {
	l := label{Patch: int(patch), Stage: at, Cells: len(picked), FirstID: p.IDs[picked[0]]}
	corners := p.words[:0]
	for first, end := range consecutive(picked) {
		corners = append(corners, p.Connectivity[p.Offsets[first]:p.Offsets[end]]...)
	}
	p.renumber(corners)
	l.Corners, l.Points = len(corners), len(p.used)
	const wordsForACell = 4 // for its type and two numbers of any size
	more := (3+len(p.Values))*l.Points + (wordsForACell+len(p.Values))*l.Cells
	p.words = slices.Grow(corners, more)[:l.Corners+more]
	if l.narrow() {
		bulk.Halve(slicex.View[uint16](p.words), p.words[:l.Corners])
	}
	floats := slicex.View[float32](p.words)[l.cornerWords():]
	lo, hi := boundsOf(pick(slicex.View[mesh.Point](floats), slicex.View[mesh.Point](p.Points), p.used, 0))
	l.Bounds, floats = geom.Box{Min: lo.Vec(), Max: hi.Vec()}, floats[3*l.Points:]
	for _, f := range p.Values {
		indices := p.used
		if f.OnCells {
			indices = picked
		}
		lo, hi := bulk.Bounds(pick(floats, f.Values, indices, 0))
		l.Ranges, floats = append(l.Ranges, kernels.Range{Min: min(lo[0], lo[1], lo[2]), Max: max(hi[0], hi[1], hi[2])}), floats[len(indices):]
	}
	return parcel{l, p.appendCells(slicex.View[byte](p.words)[:4*(len(p.words)-len(floats))], patch, picked, patchOf)}
}

// appendCells adds the bytes that describe each picked cell.
func (p *packer) appendCells(bytes []byte, patch int32, picked, patchOf []int32) []byte {
	ids, types, offsets, connectivity, owned, last := p.IDs, p.Types, p.Offsets, p.Connectivity, p.Owned, p.IDs[picked[0]]
	for _, cell := range picked {
		start, id, kind := offsets[cell], ids[cell], byte(types[cell])
		corners, step := uint64(offsets[cell+1]-start), uint64(id-last)
		if patchOf != nil && patchOf[connectivity[start]] == patch || patchOf == nil && (owned == nil || owned[cell]) {
			kind |= ownedBit
		}
		if last = id; corners|step < 0x80 {
			bytes = append(bytes, byte(step), kind, byte(corners))
		} else {
			bytes = binary.AppendUvarint(append(binary.AppendUvarint(bytes, step), kind), corners)
		}
	}
	return bytes
}

// renumber lists in used the points of some corners, in order, and makes the corners indices into that. Keeping the
// order lets most points be copied in runs, and spares the loops over corners any branch.
func (p *packer) renumber(corners []int32) {
	used, number, marks, blocks := p.used[:0], p.number, p.marks, p.blocks
	for _, point := range corners {
		marks[uint32(point)], blocks[uint32(point)/marksPerBlock] = 1, 1
	}
	for block := range takeMarked(blocks) {
		for i := range takeMarked(marks[block*marksPerBlock:][:marksPerBlock]) {
			point := block*marksPerBlock + i
			number[point], used = int32(len(used)), append(used, int32(point))
		}
	}
	for i, point := range corners {
		corners[i] = number[uint32(point)]
	}
	p.used = used
}

// takeMarked yields the places of the ones among whole words of zeros and ones, and clears them.
func takeMarked(marks []byte) iter.Seq[int] {
	return func(yield func(int) bool) {
		words := slicex.View[uint64](marks)
		for i, word := range words {
			for words[i] = 0; word != 0; word &= word - 1 {
				if !yield(8*i + bits.TrailingZeros64(word)/8) {
					return
				}
			}
		}
	}
}

// consecutive yields the start and the end of each run without gaps in some ascending numbers.
func consecutive(numbers []int32) iter.Seq2[int32, int32] {
	return func(yield func(first, end int32) bool) {
		for len(numbers) > 0 {
			first, length := numbers[0], 1
			for ; length+8 <= len(numbers) && numbers[length+7] == first+int32(length+7); length += 8 {
			}
			for ; length < len(numbers) && numbers[length] == first+int32(length); length++ {
			}
			if numbers = numbers[length:]; !yield(first, first+int32(length)) {
				return
			}
		}
	}
}

// pick fills and returns the start of dst with the values that have some ascending numbers, which count from first.
func pick[T any](dst, values []T, numbers []int32, first int32) []T {
	const run = 16
	dst = dst[:len(numbers)]
	for at := 0; at < len(numbers); at += run {
		some := numbers[at:min(at+run, len(numbers))]
		if len(some) == run && some[run-1]-some[0] == run-1 {
			copy(dst[at:at+run], values[some[0]-first:])
			continue
		}
		for i, number := range some {
			dst[at+i] = values[number-first]
		}
	}
	return dst
}

// boundsOf returns the corners of the box round some points, of which there is at least one.
func boundsOf(points []mesh.Point) (lo, hi mesh.Point) {
	return bulk.Bounds(slicex.View[float32](points))
}

var noRange = kernels.Range{Min: float32(math.Inf(1)), Max: float32(math.Inf(-1))}

// AnyRange bounds values of which nothing is known.
var AnyRange = kernels.Range{Min: noRange.Max, Max: noRange.Min}
