package projection

import (
	"math/bits"
	"unsafe"

	"github.com/oriel-hpc/oriel/dataset"
)

const lanes = 8

// vectorRun is what the vector loop needs beside a run, and what each lane has found.
type vectorRun struct {
	values  unsafe.Pointer
	base    int32 // like strides, in bytes
	strides [3]int32
	// A whole number is loaded as 32 bits, shifted up and down again by shift, and masked. Float32 has no shift.
	shift uint64
	mask  int32

	whole, fine [lanes / 2]float64
	counts      [lanes]int32 // negated
	greatest    [lanes]float32

	// For slabs: exits.Steps in bytes, and planeRun.Most in each lane. partial gets a bit for each slab of which only
	// some cells count, which the loop leaves out.
	steps   [2]int32
	most    [lanes]float32
	partial [mostRounds / 8]uint64
}

// mostRounds is the most that the loop over slabs takes at a time.
const mostRounds = 64

// addPlanesAVX2 is addPlanes for so many times eight planes.
//
//go:noescape
func addPlanesAVX2(p *planeRun, v *vectorRun, rounds int)

// addSlabsAVX2 is addSlabs likewise.
//
//go:noescape
func addSlabsAVX2(p *planeRun, v *vectorRun, rounds int)

// addQuickly adds as many of a run's first planes as the vector loop can, and takes them off the run.
func (g *grid) addQuickly(p *planeRun) {
	values := &g.Values
	size, rounds := values.Type.Size(), (p.End-p.First)/lanes
	if rounds <= 0 || values.Type == dataset.Float16 {
		return
	}
	if size < 4 && size*p.farthest()+4 > len(values.Bytes) {
		return
	}
	v := vectorRun{values: unsafe.Pointer(&values.Bytes[0]), base: int32(size * p.Base), shift: uint64(32 - 8*size), mask: -1}
	for i, stride := range p.Strides {
		v.strides[i] = int32(size * stride)
	}
	if values.Type == dataset.Uint8 || values.Type == dataset.Uint16 {
		v.mask = 1<<(8*size) - 1
	}
	if !g.CellData {
		addPlanesAVX2(p, &v, rounds)
		p.take(&v, rounds)
		return
	}
	v.steps = [2]int32{int32(size * p.Steps[0]), int32(size * p.Steps[1])}
	for lane := range v.most {
		v.most[lane] = p.Most
	}
	for end := p.End; rounds > 0; rounds -= mostRounds {
		first := p.First
		addSlabsAVX2(p, &v, min(rounds, mostRounds))
		for word, slabs := range v.partial {
			for v.partial[word] = 0; slabs != 0; slabs &= slabs - 1 {
				p.First = first + 64*word + bits.TrailingZeros64(slabs)
				p.End = p.First + 1
				g.addPlanes(p)
			}
		}
		p.First, p.End = first, end
		p.take(&v, min(rounds, mostRounds))
	}
}

// take adds what the lanes have found in so many rounds, and takes those planes off the run.
func (p *planeRun) take(v *vectorRun, rounds int) {
	for lane := range v.whole {
		p.Whole, p.Fine = p.Whole+int64(v.whole[lane]), p.Fine+int64(v.fine[lane]*fineUnits)
	}
	for lane, greatest := range v.greatest {
		if p.Count -= int(v.counts[lane]); greatest > p.Greatest {
			p.Greatest = greatest
		}
	}
	p.First += rounds * lanes
}

// farthest bounds the places of the samples that a run reads.
func (p *planeRun) farthest() int {
	at := p.Base + (p.End-1)*p.Strides[0]
	for axis := range 2 {
		first, _ := p.at(axis, p.First)
		last, _ := p.at(axis, p.End-1)
		at += (max(first, last) + 1) * p.Strides[axis+1]
	}
	return at
}
