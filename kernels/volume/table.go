package volume

import (
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/internal/f32"
)

const (
	// fewSegments is the most that the vector back ends hold in registers.
	fewSegments = 16
	// tolerance is how far a palette may stray from the colours, before rounding.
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

// Table is a transfer function ready for sampling. Jumps and thresholds have
// become segments like any other.
type Table struct {
	Ruler    Ruler
	Segments []Segment // one for each knot; the last is level
	Log      bool      // slopes are for each doubling of the value
	// Palette, unless empty, gives the colours instead: red, green and blue in
	// 10 bits each, from the lowest. It serves long, smooth colour maps.
	Palette     []uint32
	PaletteBins Bins
}

func newTable(t *Transfer, step float64) Table {
	table := Table{Log: t.Log}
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
	knots := []float32{from, to}
	for _, c := range curves {
		knots = append(knots, c.at...)
	}
	knots = slices.DeleteFunc(knots, func(x float32) bool { return f32.Abs(x) == infinity })
	for _, split := range [...]float32{0x1p-60, 0x1p30} {
		// These keep the ratio of a value to its knot within a float32.
		if t.Log && slices.Min(knots) < split && split < slices.Max(knots) {
			knots = append(knots, split)
		}
	}
	slices.Sort(knots)
	knots = slices.Compact(knots)
	// One more knot below them all takes the values beneath a jump at the first.
	knots = slices.Insert(knots, 0, min(below(knots[0]), knots[0]-0x1p-126))

	segments := make([]Segment, len(knots))
	for i, start := range knots {
		for c := range curves {
			if from <= start && start < to {
				segments[i][c] = curves[c].line(float64(start), float64(knots[min(i+1, len(knots)-1)]))
			}
		}
	}
	return trim(knots, segments)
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
