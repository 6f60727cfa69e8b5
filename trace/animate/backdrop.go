package animate

import (
	"fmt"
	"image"
	"math"
	"path/filepath"

	"github.com/oriel-hpc/oriel/render/annotate"
	"github.com/oriel-hpc/oriel/trace"
)

// A backdrop is all that stays the same from frame to frame: axes, labels and legend.
type backdrop struct {
	*sheet
	*layout
	clock label // kept free for the time
}

func newBackdrop(t *trace.Trace, l *layout, size image.Point, keys []Key) *backdrop {
	b := &backdrop{sheet: newSheet(size, l.fontSize), layout: l}
	for _, band := range l.bands {
		fill(b.picture, l.areaOf(band), field)
	}
	b.clock = b.drawHeading(t, "age of call", l.plot.Max.X)
	b.drawRanks(t)
	for _, band := range l.bands {
		b.drawAges(band)
	}
	if len(l.bands) == 2 {
		between := float64(l.bottom(l.bands[0].rows)+l.bottom(l.bands[1].firstRow)) / 2
		b.write("long calls above, short calls below", annotate.Point{X: float64(l.plot.Min.X+l.plot.Max.X) / 2, Y: between}, annotate.Centre, faint)
	}
	b.drawLegend(l.legend, keys)
	return b
}

// widestClock is as wide as any time that clockText gives.
const widestClock = "00000.000 ms"

func clockText(now, window int64) string {
	switch {
	case window < 1e6 && now < 1e8:
		return fmt.Sprintf("%.3f ms", float64(now)/1e6)
	case window < 1e9 && now < 1e11:
		return fmt.Sprintf("%.*f s", min(int(math.Ceil(12-math.Log10(float64(max(window, 1))))), 6), trace.Seconds(now))
	case now < 1e14:
		return fmt.Sprintf("%.3f s", trace.Seconds(now))
	}
	return fmt.Sprintf("%.3g s", trace.Seconds(now))
}

// statusOf is the word that warns of missing calls, or "".
func statusOf(t *trace.Trace) string {
	if len(t.Problems) > 0 {
		return "incomplete"
	}
	return ""
}

// drawHeading names the trace and what is wrong with it, and returns room for a clock that ends at right.
func (s *sheet) drawHeading(t *trace.Trace, subject string, right int) (clock label) {
	at := annotate.Point{X: s.em / 2, Y: 1.2 * s.em}
	if t.Synthetic {
		s.writeOn(&at, "synthetic", alert)
	}
	if status := statusOf(t); status != "" {
		s.writeOn(&at, status, alert)
	}
	clock, _ = s.reserve(widestClock, annotate.Point{X: float64(right), Y: at.Y}, annotate.Right)
	s.writeOn(&at, subject, faint)
	if room := float64(clock.box.Min.X) - at.X - s.em; t.Path != "" && room > 4*s.em {
		s.writeOn(&at, s.canvas.Fit(trace.Printable(filepath.Base(t.Path)), s.em, room), ink)
	}
	s.afterHeading = at
	return clock
}

// writeClock writes a time in the room that drawHeading kept, with digits enough for the times played.
func (s *sheet) writeClock(clock label, now int64, played trace.Window) {
	if clock.text != "" {
		s.canvas.Text(clockText(now, played.To-played.From), s.em, clock.at, clock.anchor, ink)
	}
}

// drawRanks labels groups of ranks, as small as their labels allow.
func (b *backdrop) drawRanks(t *trace.Trace) {
	name := func(first, last int) string {
		if first == last {
			return fmt.Sprint(first)
		}
		return fmt.Sprintf("%d–%d", first, last)
	}
	size := 1
	for ; size < b.endRank; size *= 2 {
		if b.xOf(size)-b.xOf(0) >= b.canvas.Width(name(b.endRank-size, b.endRank-1), b.fontSize)+b.fontSize {
			break
		}
	}
	y := float64(b.plot.Max.Y) + 0.9*b.fontSize
	for start := b.firstRank / size * size; start < b.endRank; start += size {
		first, end := max(start, b.firstRank), min(start+size, b.endRank)
		left, right, text := b.xOf(first), b.xOf(end), name(first, end-1)
		if first > b.firstRank {
			fill(b.picture, image.Rect(int(left), b.plot.Min.Y, int(left)+1, b.plot.Max.Y+int(b.fontSize/2)), rule)
		}
		if size == 1 && t.Labels != nil && right-left > 8*b.fontSize {
			text = b.canvas.Fit(trace.Printable(t.Labels[first]), b.fontSize, right-left-b.fontSize)
		}
		if b.canvas.Width(text, b.fontSize) < right-left {
			b.write(text, annotate.Point{X: (left + right) / 2, Y: y}, annotate.Centre, ink)
		}
	}
	title := "rank"
	if t.Labels != nil {
		title = "thread"
	}
	if b.group > 1 {
		title += fmt.Sprintf(" (%d to a column)", b.group)
	}
	b.write(title, annotate.Point{X: float64(b.plot.Min.X+b.plot.Max.X) / 2, Y: y + 1.35*b.fontSize}, annotate.Centre, faint)
}

func (b *backdrop) drawAges(band band) {
	height := float64(band.rows * b.rowHeight)
	stride := max(1, int(math.Ceil(1.5*b.fontSize*math.Log10(band.highest/band.lowest)/height)))
	ages := []float64{band.lowest, band.highest}
	for exponent := int(math.Ceil(math.Log10(band.lowest))) + stride - 1; math.Pow10(exponent) < band.highest; exponent += stride {
		ages = append(ages, math.Pow10(exponent))
	}
	for _, age := range ages {
		y := float64(b.bottom(band.firstRow)) - band.share(age)*height
		line := image.Rect(b.plot.Min.X-int(b.fontSize/4), int(y), b.plot.Max.X, int(y)+1)
		if row := (b.plot.Max.Y - 1 - int(y)) / b.rowHeight; b.hasDiscs() {
			fill(b.picture, line, rule)
		} else {
			line.Min.Y, line.Max.Y = b.bottom(row+1), b.bottom(row)
			fill(b.picture, line.Intersect(b.areaOf(band)), mix(field, rule, 0.5))
		}
		b.write(trace.FormatTime(age), annotate.Point{X: float64(b.plot.Min.X) - b.fontSize/2, Y: y}, annotate.Right, ink)
	}
}

func (s *sheet) drawLegend(area image.Rectangle, keys []Key) {
	if area.Empty() {
		return
	}
	line := 1.5 * s.em
	at := annotate.Point{X: float64(area.Min.X) + 1.2*s.em, Y: float64(area.Min.Y) + line/2}
	shown := weightiest(keys, max(int(float64(area.Dy())/line)-1, 0))
	for _, key := range shown {
		if s.write(s.canvas.Fit(trace.Printable(key.Function), s.em, float64(area.Max.X)-at.X-s.em/2), at, annotate.Left, ink) {
			disc(s.picture, s.picture.Rect, at.X-0.8*s.em, at.Y, 0.38*s.em, key.Colour, 1)
		}
		at.Y += line
	}
	if more := len(keys) - len(shown); more > 0 {
		s.write(fmt.Sprintf("and %d more", more), at, annotate.Left, faint)
	}
}
