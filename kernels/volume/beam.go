package volume

import (
	"math"

	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/internal/f32"
)

// span is the steps k with from <= k < to.
type span struct{ from, to int32 }

// A gap of fewer steps than this is cheaper to march than to skip.
const leastGap = 3

// beam bounds the rays of a rectangle of pixels in one field: after s steps,
// all lie between lo and hi.
type beam struct {
	field  *Field
	lo, hi struct{ start, step [3]float32 }
	reach  span  // no other step can show
	grain  int32 // so few steps are not worth dividing
}

func (b *beam) aim(f *Field, rays *Rays, r kernels.Rect) {
	b.field = f
	for i, corner := range [4][2]int{{r.X0, r.Y0}, {r.X1 - 1, r.Y0}, {r.X0, r.Y1 - 1}, {r.X1 - 1, r.Y1 - 1}} {
		line, _ := rays.path(corner[0], corner[1])
		if i == 0 {
			b.lo.start, b.lo.step, b.hi.start, b.hi.step = line.start, line.step, line.start, line.step
		}
		for axis := range 3 {
			b.lo.start[axis], b.hi.start[axis] = f32.AtMost(line.start[axis], b.lo.start[axis]), f32.AtLeast(line.start[axis], b.hi.start[axis])
			b.lo.step[axis], b.hi.step[axis] = f32.AtMost(line.step[axis], b.lo.step[axis]), f32.AtLeast(line.step[axis], b.hi.step[axis])
		}
	}
	// Samples lie on spheres about the eye, which bulge between the corners by
	// at most this part of their radius.
	bulge := 2 * rays.Spread * float32(r.Width()*r.Width()+r.Height()*r.Height())
	from, to, fastest := float32(0), float32(maxSteps+2), float32(0)
	for axis := range 3 {
		a := &f.Axes[axis]
		perStep := 1 / a.Heading
		widen := (bulge + 0x1p-21) * perStep
		margin := a.slop() + bulge*perStep*rays.Anchor + 0x1p-21*(f32.Abs(b.lo.start[axis])+f32.Abs(rays.Fans[axis].Start))
		b.lo.start[axis], b.hi.start[axis] = b.lo.start[axis]-margin, b.hi.start[axis]+margin
		b.lo.step[axis], b.hi.step[axis] = b.lo.step[axis]-widen, b.hi.step[axis]+widen
		from, to = whileBelow(from, to, b.lo.start[axis], b.lo.step[axis], float32(a.position(f.box.Max[axis])))
		from, to = whileBelow(from, to, -b.hi.start[axis], -b.hi.step[axis], -float32(a.position(f.box.Min[axis])))
		fastest = f32.AtLeast(f32.Abs(b.hi.step[axis]), fastest)
	}
	b.reach = span{}
	if from <= to {
		b.reach = span{int32(from) - 1, int32(to) + 2}
	}
	b.grain = int32(f32.Clamp(kernels.MacroSize*0.75/fastest, leastGap, math.MaxInt16))
}

// whileBelow narrows [from, to] to the s for which start + s·step <= limit.
func whileBelow(from, to, start, step, limit float32) (float32, float32) {
	switch {
	case step > 0:
		to = f32.AtMost((limit-start)/step, to)
	case step < 0:
		from = f32.AtLeast((limit-start)/step, from)
	case start > limit:
		to = -1
	}
	return from, to
}

// look reports whether any, and whether all, of the macrocells that a span
// touches may show.
func (b *beam) look(s span) (some, all bool) {
	if s.to <= b.reach.from || s.from >= b.reach.to {
		return false, false
	}
	first, last := float32(s.from)+0.5, float32(s.to)-0.5
	o := &b.field.Occupancy
	var lo, hi [3]int
	total := 1
	for axis := range 3 {
		a := &b.field.Axes[axis]
		loStep, hiStep := b.lo.step[axis], b.hi.step[axis]
		least := f32.Clamp(b.lo.start[axis]+f32.AtMost(first*loStep, last*loStep), a.Min, a.Max)
		most := f32.Clamp(b.hi.start[axis]+f32.AtLeast(first*hiStep, last*hiStep), least, a.Max)
		lo[axis], hi[axis] = o.macrocell(axis, a.cell(least)), o.macrocell(axis, a.cell(most))+1
		total *= hi[axis] - lo[axis]
	}
	count := o.count(&lo, &hi)
	return count > 0, count == total
}

// macrocell returns the macrocell that covers a cell, or a ghost, along an axis.
func (o *Occupancy) macrocell(axis int, cell int32) int {
	return int(min(uint32(max(cell-o.First[axis], 0))/kernels.MacroSize, uint32(o.Dims[axis]-1)))
}

// narrow appends to kept the parts of some spans in which a pixel of r may find
// anything to draw.
func (w *worker) narrow(kept, spans []span, r kernels.Rect) []span {
	reach, grain := span{math.MaxInt32, 0}, int32(math.MaxInt32)
	for i, f := range w.fields {
		b := &w.beams[i]
		if b.aim(f, &w.rays[i], r); b.reach.from < b.reach.to {
			reach, grain = span{min(reach.from, b.reach.from), max(reach.to, b.reach.to)}, min(grain, b.grain)
		}
	}
	for _, s := range spans {
		if s = (span{max(s.from, reach.from), min(s.to, reach.to)}); s.from < s.to {
			kept = w.bisect(kept, s, grain)
		}
	}
	return kept
}

func (w *worker) bisect(kept []span, s span, grain int32) []span {
	var some, all bool
	for i := 0; i < len(w.beams) && !all; i++ {
		var found bool
		found, all = w.beams[i].look(s)
		some = some || found
	}
	switch last := len(kept) - 1; {
	case !some:
		return kept
	case !all && s.to-s.from > grain:
		middle := (s.from + s.to) / 2
		return w.bisect(w.bisect(kept, span{s.from, middle}, grain), span{middle, s.to}, grain)
	case last >= 0 && s.from-kept[last].to < leastGap:
		kept[last].to = s.to
		return kept
	}
	return append(kept, s)
}
