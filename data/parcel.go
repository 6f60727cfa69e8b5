package data

import (
	"encoding/binary"
	"math"
	"unsafe"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/bulk"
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
	number []int32 // of each point, one more than its index in the parcel being made; 0 between parcels
	used   []int32
	words  []int32
}

var packers spare.Pool[packer]

func newPacker(c *Cells) *packer {
	p := packers.Get()
	p.Cells, p.number = c, resized(p.number, len(c.Points)/3)
	return p
}

func (p *packer) release() {
	p.Cells = nil
	packers.Put(p)
}

// resized returns n elements, in the memory of s if it has room. They are not cleared.
func resized[T any](s []T, n int) []T {
	if cap(s) < n {
		return make([]T, n, n+n/8)
	}
	return s[:n]
}

// pack returns a parcel of the picked cells, which are in order. Its bytes are valid until the next call.
// The patch owns the cells whose first corner it holds by patchOf, or if that is nil all but those that are marked as ghosts.
func (p *packer) pack(patch int32, at stage, picked, patchOf []int32) parcel {
	l := label{Patch: int(patch), Stage: at, Cells: len(picked), FirstID: p.IDs[picked[0]]}
	for _, cell := range picked {
		l.Corners += int(p.Offsets[cell+1] - p.Offsets[cell])
	}
	const wordsForACell = 4 // for its type and two numbers of any size
	p.words = resized(p.words, l.Corners+(3+len(p.Values))*min(l.Corners, len(p.number))+(wordsForACell+len(p.Values))*l.Cells)
	p.renumber(picked, p.words[:l.Corners])
	l.Points = len(p.used)
	if l.narrow() {
		bulk.Halve(view[uint16](p.words), p.words[:l.Corners])
	}
	floats := view[float32](p.words)[l.cornerWords():]
	l.Bounds, floats = p.packPoints(view[mesh.Point](floats[:3*l.Points])), floats[3*l.Points:]
	for _, f := range p.Values {
		indices := p.used
		if f.OnCells {
			indices = picked
		}
		l.Ranges, floats = append(l.Ranges, packValues(floats, f.Values, indices)), floats[len(indices):]
	}
	bytes, last := view[byte](p.words)[:4*(len(p.words)-len(floats))], l.FirstID
	for _, cell := range picked {
		kind, corners, step := byte(p.Types[cell]), uint64(p.Offsets[cell+1]-p.Offsets[cell]), uint64(p.IDs[cell]-last)
		if patchOf == nil && (p.Owned == nil || p.Owned[cell]) || patchOf != nil && patchOf[p.Connectivity[p.Offsets[cell]]] == patch {
			kind |= ownedBit
		}
		if last = p.IDs[cell]; corners|step < 0x80 {
			bytes = append(bytes, byte(step), kind, byte(corners))
		} else {
			bytes = binary.AppendUvarint(append(binary.AppendUvarint(bytes, step), kind), corners)
		}
	}
	return parcel{l, bytes}
}

// renumber writes the corners of the picked cells as indices into used, which it fills with their points.
func (p *packer) renumber(picked, corners []int32) {
	used, number, count := resized(p.used, min(len(corners), len(p.number))+1), p.number, int32(0)
	for len(picked) > 0 {
		consecutive := 1
		for consecutive < len(picked) && picked[consecutive] == picked[0]+int32(consecutive) {
			consecutive++
		}
		points := p.Connectivity[p.Offsets[picked[0]]:p.Offsets[int(picked[0])+consecutive]]
		for i, point := range points {
			n := number[point]
			if n == 0 {
				used[count] = point
				count++
				n, number[point] = count, count
			}
			corners[i] = n - 1
		}
		picked, corners = picked[consecutive:], corners[len(points):]
	}
	p.used = used[:count]
}

// packPoints writes the places of the used points, and returns their bounds.
func (p *packer) packPoints(dst []mesh.Point) geom.Box {
	points, number := view[mesh.Point](p.Points), p.number
	for i, point := range p.used {
		to, from := &dst[i], &points[point]
		to[0], to[1], to[2], number[point] = from[0], from[1], from[2], 0
	}
	lo, hi := boundsOf(dst)
	return geom.Box{Min: lo.Vec(), Max: hi.Vec()}
}

// boundsOf returns the corners of the box round some points, of which there is at least one.
func boundsOf(points []mesh.Point) (lo, hi mesh.Point) { return bulk.Bounds(view[float32](points)) }

func packValues(dst, values []float32, indices []int32) kernels.Range {
	dst = dst[:len(indices)]
	for i, index := range indices {
		dst[i] = values[index]
	}
	lo, hi := bulk.Bounds(dst)
	return kernels.Range{Min: min(lo[0], lo[1], lo[2]), Max: max(hi[0], hi[1], hi[2])}
}

var noRange = kernels.Range{Min: float32(math.Inf(1)), Max: float32(math.Inf(-1))}

// AnyRange bounds values of which nothing is known.
var AnyRange = kernels.Range{Min: noRange.Max, Max: noRange.Min}

// view returns the memory of s as another type.
func view[To, From any](s []From) []To {
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), uintptr(len(s))*unsafe.Sizeof(*new(From))/unsafe.Sizeof(*new(To)))
}
