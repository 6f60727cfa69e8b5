package composite

import (
	"slices"

	"github.com/oriel-hpc/oriel/kernels"
)

// Picture is the last partial pictures of each mode, and what goes behind them.
type Picture struct {
	Opaque     []Stack // Depth images
	Blended    []Stack // Blend images, from front to back; all they show is in front of Opaque
	Background kernels.Pixel
	Width      int // of the finished picture
	// Samples is how many pixels of the partial pictures, along each axis, make one finished pixel.
	Samples int
}

func (s *scratch) fit(width int) {
	if len(s.row) < width {
		s.row, s.sums = make([]kernels.Pixel, width), make([][4]uint32, width)
		s.nearest = Planes{Depth: make([]float32, width), Color: make([]uint32, width), ID: make([]uint32, width)}
	}
}

// Finish writes whole rows of the finished picture to dst, from row y on, as
// 8-bit red, green, blue and alpha that are not premultiplied. Merging, laying
// over the background and converting all happen a row at a time, in the cache.
func (l *Loops) Finish(dst []byte, p *Picture, y int) {
	f := finisher{l, scratches.Get().(*scratch), p, int32(y * p.Samples)}
	defer scratches.Put(f.scratch)
	f.fit(p.Width * p.Samples)
	f.opaque.start(p.Opaque, y*p.Samples)
	f.blended.start(p.Blended, y*p.Samples)
	for ; len(dst) > 0; dst = dst[4*p.Width:] {
		row := f.nextRow()
		if p.Samples > 1 {
			row = f.average(row)
		}
		if p.Background.A != opaque {
			unpremultiply(row)
		}
		l.narrow(dst[:4*p.Width], row)
	}
}

type finisher struct {
	loops *Loops
	*scratch
	*Picture
	y int32
}

// nextRow composites the following row of samples.
func (f *finisher) nextRow() []kernels.Pixel {
	row := f.row[:f.Width*f.Samples]
	fill(row, f.Background)
	f.paint(row, f.opaque.take(f.y))
	for _, s := range f.blended.take(f.y) {
		f.loops.over(row[s.x0:s.x1], s.blended())
	}
	f.y++
	return row
}

// paint gives a row the colours of the nearest hits.
func (f *finisher) paint(row []kernels.Pixel, found []stretch) {
	if len(f.Opaque) == 1 {
		for _, s := range found {
			f.loops.cover(row[s.x0:s.x1], s.hits())
		}
		return
	}
	x0, x1 := len(row), 0
	for _, s := range found {
		x0, x1 = min(x0, s.x0), max(x1, s.x1)
	}
	if x0 >= x1 {
		return
	}
	fill(f.nearest.Depth[x0:x1], nothing)
	if slices.ContainsFunc(found, func(s stretch) bool { return f.loops.nearer(f.nearest.hits(s.x0, s.x1-s.x0), s.hits()) }) {
		fill(f.nearest.Depth[x0:x1], nothing)
		for _, s := range found {
			f.loops.nearest(f.nearest.hits(s.x0, s.x1-s.x0), s.hits())
		}
	}
	f.loops.cover(row[x0:x1], f.nearest.hits(x0, x1-x0))
}

// average returns the row of pixels whose first row of samples is first.
func (f *finisher) average(first []kernels.Pixel) []kernels.Pixel {
	sums := f.sums[:f.Width]
	clear(sums)
	accumulate(sums, first, f.Samples)
	for range f.Samples - 1 {
		accumulate(sums, f.nextRow(), f.Samples)
	}
	row, count := f.row[:f.Width], uint32(f.Samples*f.Samples)
	mean := func(sum uint32) uint16 { return uint16((sum + count/2) / count) }
	for x := range sums {
		sum := &sums[x]
		row[x] = kernels.Pixel{R: mean(sum[0]), G: mean(sum[1]), B: mean(sum[2]), A: mean(sum[3])}
	}
	return row
}

func accumulate(sums [][4]uint32, samples []kernels.Pixel, across int) {
	for x := range sums {
		sum := &sums[x]
		for _, p := range samples[x*across:][:across] {
			sum[0] += uint32(p.R)
			sum[1] += uint32(p.G)
			sum[2] += uint32(p.B)
			sum[3] += uint32(p.A)
		}
	}
}

// faint is the alpha below which colours fade to black. Dividing by less would
// magnify rounding, which differs with the ranks, beyond 1/255. Laid over any
// background, the fading changes a pixel by 1/255 at most.
const faint = 1 << 10

func unpremultiply(row []kernels.Pixel) {
	for x, p := range row {
		if p.A != opaque && p != (kernels.Pixel{}) {
			divide := func(c uint16) uint16 { return uint16(min(uint32(c)*opaque/uint32(max(p.A, faint)), opaque)) }
			row[x] = kernels.Pixel{R: divide(p.R), G: divide(p.G), B: divide(p.B), A: p.A}
		}
	}
}
