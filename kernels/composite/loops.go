package composite

import (
	"unsafe"

	"github.com/oriel-hpc/oriel/kernels"
)

// opaque is the alpha of a pixel that hides all behind it.
const opaque = 0xffff

// Loops is the compositing loops of one back end.
type Loops struct {
	backend kernels.Backend
}

// For returns the loops of a back end that this processor has.
func For(backend kernels.Backend) *Loops { return &Loops{backend} }

// hits is a stretch of the planes of a Depth image.
type hits struct {
	depth     []float32
	color, id []uint32
}

func (p *Planes) hits(at, n int) hits {
	return hits{p.Depth[at : at+n], p.Color[at : at+n], p.ID[at : at+n]}
}

func words(pixels []kernels.Pixel) []uint64 {
	return unsafe.Slice((*uint64)(unsafe.Pointer(unsafe.SliceData(pixels))), len(pixels))
}

// Each loop hands the vector back end as many pixels as it takes, and does the
// rest in Go. The Go defines the right answer.

// over lays front over dst.
func (l *Loops) over(dst, front []kernels.Pixel) {
	for i := l.overVector(dst, front); i < len(dst); i++ {
		f, b := front[i], dst[i]
		dst[i] = kernels.Pixel{R: blend(f.R, b.R, f.A), G: blend(f.G, b.G, f.A), B: blend(f.B, b.B, f.A), A: blend(f.A, b.A, f.A)}
	}
}

// Over lays a picture over another, in which it lies.
func (l *Loops) Over(dst, front kernels.Image) {
	for r, y := front.Rect, front.Rect.Y0; y < r.Y1; y++ {
		l.over(dst.Row(y, r.X0, r.X1), front.Row(y, r.X0, r.X1))
	}
}

// blend takes the hidden part away from back, so that a blank front changes nothing at all.
func blend(front, back, alpha uint16) uint16 {
	hidden := (uint32(back)*uint32(alpha) + 1<<15) >> 16
	return uint16(min(uint32(front)+uint32(back)-hidden, opaque))
}

// nearest replaces the hits of dst by those of src that have a lower (depth, layer, id, colour).
func (l *Loops) nearest(dst, src hits) {
	for i := l.nearestVector(&dst, &src); i < len(dst.depth); i++ {
		if z := src.depth[i]; z < dst.depth[i] || (z == dst.depth[i] && src.precedence(i) < dst.precedence(i)) {
			dst.depth[i], dst.color[i], dst.id[i] = z, src.color[i], src.id[i]
		}
	}
}

// nearer is nearest for a last merge, and reads a third less: it leaves ids
// alone, and reports whether any depths tied, so that they were needed after all.
func (l *Loops) nearer(dst, src hits) bool {
	done, tied := l.nearerVector(&dst, &src)
	for i := done; i < len(dst.depth); i++ {
		if z := src.depth[i]; z < dst.depth[i] {
			dst.depth[i], dst.color[i] = z, src.color[i]
		} else if z == dst.depth[i] && z < nothing {
			tied = true
		}
	}
	return tied
}

func (h *hits) precedence(i int) uint64 {
	return uint64(h.color[i]>>24)<<56 | uint64(h.id[i])<<24 | uint64(h.color[i]&0xffffff)
}

// cover replaces the pixels of dst where there is a hit by its colour.
func (l *Loops) cover(dst []kernels.Pixel, src hits) {
	widen := func(c uint32) uint16 { return uint16(c&0xff) * 0x101 }
	for i := l.coverVector(dst, &src); i < len(dst); i++ {
		if c := src.color[i]; src.depth[i] < nothing {
			dst[i] = kernels.Pixel{R: widen(c), G: widen(c >> 8), B: widen(c >> 16), A: opaque}
		}
	}
}

// narrow rounds each channel to 8 bits.
func (l *Loops) narrow(dst []byte, src []kernels.Pixel) {
	round := func(c uint16) byte {
		t := min(uint32(c)+128, opaque)
		return byte((t - t>>8) >> 8)
	}
	for i := l.narrowVector(dst, src); i < len(src); i++ {
		p, out := src[i], dst[4*i:][:4]
		out[0], out[1], out[2], out[3] = round(p.R), round(p.G), round(p.B), round(p.A)
	}
}
