package composite

import (
	"sort"

	"github.com/oriel-hpc/oriel/kernels"
)

// Mode says which planes an image has and how two images combine.
type Mode uint8

const (
	// Blend images have the Blended plane. The front one goes over the back one.
	Blend Mode = iota
	// Depth images have the Depth, Color and ID planes. The lower (depth, layer, id, colour) wins.
	Depth
)

// Planes holds pixels. The planes that are in use have one length, and the others are empty.
type Planes struct {
	Blended []kernels.Pixel
	Depth   []float32 // +Inf where there is nothing
	Color   []uint32  // red in the low byte, then green, blue and the layer's index
	ID      []uint32
}

// Len returns the number of pixels.
func (p *Planes) Len() int { return max(len(p.Blended), len(p.Depth)) }

// Slice returns pixels from up to to, without copying.
func (p *Planes) Slice(from, to int) Planes {
	return Planes{part(p.Blended, from, to), part(p.Depth, from, to), part(p.Color, from, to), part(p.ID, from, to)}
}

func part[T any](plane []T, from, to int) []T {
	if len(plane) == 0 {
		return nil
	}
	return plane[from:to:to]
}

// copyFrom copies n pixels of the planes that p has.
func (p *Planes) copyFrom(at int, src *Planes, from, n int) {
	copy(part(p.Blended, at, at+n), part(src.Blended, from, from+n))
	copy(part(p.Depth, at, at+n), part(src.Depth, from, from+n))
	copy(part(p.Color, at, at+n), part(src.Color, from, from+n))
	copy(part(p.ID, at, at+n), part(src.ID, from, from+n))
}

// Run is the pixels of row Y from X0 up to X1. At is their place in the planes,
// plus the At of the image's first run: cutting an image then rewrites nothing.
type Run struct{ Y, X0, X1, At int32 }

func (r Run) len() int { return int(r.X1 - r.X0) }

// Image is the active pixels of some rows of a picture. The zero Image is blank.
type Image struct {
	Runs []Run // in reading order, and disjoint
	Planes
}

// offset returns the place of one of m's runs in its planes.
func (m *Image) offset(r Run) int { return int(r.At - m.Runs[0].At) }

// search returns the index of the first run in row y or below it.
func (m *Image) search(y int) int {
	return sort.Search(len(m.Runs), func(i int) bool { return int(m.Runs[i].Y) >= y })
}

// Rows returns rows y0 up to y1, without copying.
func (m *Image) Rows(y0, y1 int) Image {
	runs := m.Runs[m.search(y0):m.search(y1)]
	if len(runs) == 0 {
		return Image{}
	}
	last := runs[len(runs)-1]
	return Image{runs[:len(runs):len(runs)], m.Slice(m.offset(runs[0]), m.offset(last)+last.len())}
}

// Stack is one partial picture in pieces, each below the one before.
type Stack []Image

// Size returns the number of runs and pixels.
func (s Stack) Size() (runs, pixels int) {
	for i := range s {
		runs, pixels = runs+len(s[i].Runs), pixels+s[i].Len()
	}
	return runs, pixels
}

// Depths writes the depth of every pixel of dst.Rect, which is +Inf where s is blank.
func (s Stack) Depths(dst kernels.Depths) {
	fill(dst.Z, nothing)
	for c := s.seek(dst.Rect.Y0); int(c.row()) < dst.Rect.Y1; {
		y := int(c.row())
		run := c.take()
		if x0, x1 := max(run.x0, dst.Rect.X0), min(run.x1, dst.Rect.X1); x0 < x1 {
			copy(dst.Z[dst.Rect.Offset(x0, y):], run.planes.Depth[run.at+x0-run.x0:][:x1-x0])
		}
	}
}

// fill doubles what it has written, so that the copies are few and long.
func fill[T any](s []T, v T) {
	if len(s) == 0 {
		return
	}
	s[0] = v
	const cached = 4096
	for done := 1; done < len(s); {
		done += copy(s[done:], s[:min(done, cached)])
	}
}
