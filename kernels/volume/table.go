package volume

import (
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/kernels"
)

const (
	// fewSegments is the most that the vector back ends hold in registers.
	fewSegments = 16
	// tolerance is how far a table may stray from a curved transfer function:
	// as a part of full colour, or of the extinction at that value.
	tolerance = 1.0 / 1024
	// paletteBits is the width of each channel in a palette's entry.
	paletteBits = 10
	paletteMax  = 1<<paletteBits - 1
)

// Line is a channel's value at a segment's knot, and its slope from there.
type Line struct{ Base, Slope float32 }

// Segment is the density, red, green and blue from one knot up to the next.
// Density is how many times a whole step halves the light.
type Segment [4]Line

// Table is a transfer function ready for sampling. Jumps, thresholds and the
// logarithmic scale have all become straight segments.
type Table struct {
	Ruler    Ruler
	Segments []Segment // one for each knot; the last is level
	// Palette, unless empty, gives the colours instead: red, green and blue in
	// 10 bits each, from the lowest. It serves long, smooth colour maps.
	Palette     []uint32
	PaletteBins Bins
}

func newTable(t *Transfer, step float64) Table {
	var table Table
	curves := t.curves(step)
	knots, segments := straighten(t, curves)
	if len(segments) > fewSegments {
		if table.Palette, table.PaletteBins = newPalette(curves[1:]); table.Palette != nil {
			knots, segments = straighten(t, curves[:1])
		}
	}
	table.Ruler, table.Segments = newRuler(knots, t.Log), segments
	return table
}

// straighten turns some of t's curves into segments with common knots.
func straighten(t *Transfer, curves []curve) ([]float32, []Segment) {
	from, to := t.shown()
	breaks := []float32{from, to}
	for _, c := range curves {
		breaks = append(breaks, c.at...)
	}
	breaks = slices.DeleteFunc(breaks, func(x float32) bool { return abs(x) == infinity })
	slices.Sort(breaks)
	breaks = slices.Compact(breaks)
	// One more knot below them all takes the values beneath a jump at the first.
	breaks = slices.Insert(breaks, 0, min(below(breaks[0]), breaks[0]-0x1p-126))

	s := straightener{curves: curves}
	for i, start := range breaks {
		for c := range curves {
			s.pieces[c] = curves[c].piece(float64(start))
		}
		s.hidden = start < from || start >= to
		s.add(start, breaks[min(i+1, len(breaks)-1)])
	}
	return trim(s.knots, s.segments)
}

// straightener collects the segments between one break and the next.
type straightener struct {
	curves   []curve
	pieces   [4]int
	hidden   bool
	knots    []float32
	segments []Segment
}

// add appends a segment, or several where one would stray from the curves.
func (s *straightener) add(from, to float32) {
	var segment Segment
	middle := float32(math.Sqrt(float64(from) * float64(to)))
	bent := false
	for i := range s.curves {
		if s.hidden {
			break
		}
		c, piece := &s.curves[i], s.pieces[i]
		base, slope := c.on(piece, float64(from)), 0.0
		if to > from {
			// Falling a little short keeps rounding from making a density negative.
			slope = (c.on(piece, float64(to)) - base) / (float64(to) - float64(from)) * (1 - 0x1p-21)
		}
		segment[i] = Line{float32(base), finite(slope)}
		if c.log && 0 < from && from < middle && middle < to {
			exact, allowed := c.on(piece, float64(middle)), tolerance
			if i == 0 {
				allowed *= exact
			}
			bent = bent || math.Abs(base+float64(slope*(float64(middle)-float64(from)))-exact) > allowed
		}
	}
	if bent {
		s.add(from, middle)
		s.add(middle, to)
		return
	}
	s.knots, s.segments = append(s.knots, from), append(s.segments, segment)
}

// trim drops the segments at each end that clamping a value makes needless.
func trim(knots []float32, segments []Segment) ([]float32, []Segment) {
	for len(segments) > 1 && segments[0].levelWith(&segments[1]) {
		knots, segments = knots[1:], segments[1:]
	}
	for n := len(segments); n > 1 && segments[n-1].clear() && segments[n-2].clear(); n-- {
		knots, segments = knots[:n-1], segments[:n-1]
		segments[n-2] = Segment{}
	}
	return knots, segments
}

func (s *Segment) clear() bool { return s[0] == Line{} }

// levelWith reports whether all of s looks like the start of next.
func (s *Segment) levelWith(next *Segment) bool {
	if s.clear() {
		return next[0].Base == 0
	}
	for i, line := range s {
		if line != (Line{Base: next[i].Base}) {
			return false
		}
	}
	return true
}

// visible returns the closed ranges of values whose density may be above zero,
// in order.
func (t *Table) visible() []kernels.Range {
	var ranges []kernels.Range
	for i := range t.Segments {
		if t.Segments[i].clear() {
			continue
		}
		r := kernels.Range{Min: t.Ruler.Knots[i], Max: infinity}
		if i+1 < len(t.Segments) {
			r.Max = below(t.Ruler.Knots[i+1])
		}
		switch {
		case i > 0 && !t.Segments[i-1].clear():
			ranges[len(ranges)-1].Max = r.Max
			continue
		case t.Segments[i][0].Base == 0:
			r.Min = above(r.Min)
		case i == 0:
			r.Min = -infinity
		}
		ranges = append(ranges, r)
	}
	return ranges
}

// newPalette samples three colour curves into bins, or returns nil if they
// change too fast for that.
func newPalette(rgb []curve) ([]uint32, Bins) {
	at := rgb[0].at
	for _, order := range [...]int{12, 14} {
		bins := newBins(at[0], at[len(at)-1], order, rgb[0].log)
		if palette := samplePalette(rgb, &bins); palette != nil {
			return palette, bins
		}
	}
	return nil, Bins{}
}

func samplePalette(rgb []curve, bins *Bins) []uint32 {
	palette := make([]uint32, bins.count())
	for channel, c := range rgb {
		strays := func(bin int, y float64) bool {
			stored := float64(palette[bin] >> (channel * paletteBits) & paletteMax)
			return math.Abs(stored/paletteMax-y) > tolerance+0.5/paletteMax
		}
		left := c.eval(bins.edge(0))
		for bin := range palette {
			right := c.eval(bins.edge(bin + 1))
			palette[bin] |= uint32(math.Round((left+right)/2*paletteMax)) << (channel * paletteBits)
			if strays(bin, left) || strays(bin, right) {
				return nil
			}
			left = right
		}
		for i, x := range c.at {
			if strays(bins.index(x), c.y[i]) {
				return nil
			}
		}
	}
	return palette
}
