package composite

import "github.com/oriel-hpc/oriel/kernels"

// Picture is the last pair of partial pictures of each mode, and what goes behind them.
type Picture struct {
	Opaque     [2]Stack // Depth images
	Blended    [2]Stack // Blend images, front then back; all they show is in front of Opaque
	Background kernels.Pixel
	Width      int // of the finished picture
	// Samples is how many pixels of the partial pictures, along each axis, make one finished pixel.
	Samples int
}

// Scratch is the working memory of [Loops.Finish]. The zero value is ready for use.
type Scratch struct {
	row    []kernels.Pixel
	merged Planes
	sums   [][4]uint32
}

func (s *Scratch) fit(width int) {
	if len(s.row) < width {
		s.row, s.sums = make([]kernels.Pixel, width), make([][4]uint32, width)
		s.merged = Planes{make([]kernels.Pixel, width), make([]float32, width), make([]uint32, width), make([]uint32, width)}
	}
}

// Finish writes whole rows of the finished picture to dst, from row y on, as
// 8-bit red, green, blue and alpha that are not premultiplied. Merging, laying
// over the background and converting all happen a row at a time, in the cache.
func (l *Loops) Finish(dst []byte, p *Picture, y int, scratch *Scratch) {
	scratch.fit(p.Width * p.Samples)
	y *= p.Samples
	f := finisher{
		Loops: l, Scratch: scratch, Picture: p, y: int32(y),
		opaque:  pair{p.Opaque[0].seek(y), p.Opaque[1].seek(y)},
		blended: pair{p.Blended[0].seek(y), p.Blended[1].seek(y)},
	}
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
	*Loops
	*Scratch
	*Picture
	opaque, blended pair
	y               int32
}

// nextRow composites the following row of samples.
func (f *finisher) nextRow() []kernels.Pixel {
	row := f.row[:f.Width*f.Samples]
	fill(row, f.Background)
	f.y++
	var s stretch
	for f.opaque.next(&s, f.y) {
		top := s.a.hits(s.aAt, s.len())
		if s.b != nil {
			merged := f.merged.hits(0, s.len())
			f.nearest(merged, top, s.b.hits(s.bAt, s.len()))
			top = merged
		}
		f.cover(row[s.x0:s.x1], top.depth, top.color)
	}
	for f.blended.next(&s, f.y) {
		under := row[s.x0:s.x1]
		if s.b != nil {
			f.over(under, s.b.Blended[s.bAt:s.bAt+s.len()], under)
		}
		f.over(under, s.a.Blended[s.aAt:s.aAt+s.len()], under)
	}
	return row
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

func unpremultiply(row []kernels.Pixel) {
	for x, p := range row {
		if p.A == opaque {
			continue
		}
		if p.A <= opaque/510 { // rounds to an alpha of 0, which has no colour
			row[x] = kernels.Pixel{}
			continue
		}
		divide := func(c uint16) uint16 { return uint16(min(uint32(c)*opaque/uint32(p.A), opaque)) }
		row[x] = kernels.Pixel{R: divide(p.R), G: divide(p.G), B: divide(p.B), A: p.A}
	}
}
