package animate

import (
	"fmt"
	"image"
	"image/color"
	"math"
	"path/filepath"
	"slices"

	"github.com/oriel-hpc/oriel/render/annotate"
	"github.com/oriel-hpc/oriel/trace"
)

// A backdrop is all that stays the same from frame to frame: axes, labels and legend.
type backdrop struct {
	*layout
	picture *image.NRGBA
	canvas  *annotate.Canvas
	labels  []label
	clock   label // kept free for the time
}

type label struct {
	text       string
	at, anchor annotate.Point
	box        image.Rectangle
}

// newBackdrop places labels in the order of their importance, and leaves out any that lacks room.
func newBackdrop(t *trace.Trace, l *layout, size image.Point, keys []Key) *backdrop {
	b := &backdrop{layout: l, picture: image.NewNRGBA(image.Rectangle{Max: size})}
	b.canvas = annotate.NewCanvas(b.picture)
	fill(b.picture, b.picture.Rect, paper)
	for _, band := range l.bands {
		fill(b.picture, l.areaOf(band), field)
	}
	b.drawHeading(t)
	b.drawRanks(t)
	for _, band := range l.bands {
		b.drawAges(band)
	}
	if len(l.bands) == 2 {
		between := float64(l.bottom(l.bands[0].rows)+l.bottom(l.bands[1].firstRow)) / 2
		b.write("long calls above, short calls below", annotate.Point{X: float64(l.plot.Min.X+l.plot.Max.X) / 2, Y: between}, annotate.Centre, faint)
	}
	b.drawLegend(keys)
	return b
}

// reserve claims room for a text, if it is in the picture and clear of all others.
func (b *backdrop) reserve(text string, at, anchor annotate.Point) (label, bool) {
	width, margin := b.canvas.Width(text, b.fontSize), b.fontSize/5
	left := at.X - anchor.X*width
	l := label{text, at, anchor, image.Rect(int(left-margin), int(at.Y-0.55*b.fontSize), int(left+width+margin+1), int(at.Y+0.65*b.fontSize+1))}
	if !l.box.In(b.picture.Rect) || slices.ContainsFunc(b.labels, func(other label) bool { return other.box.Overlaps(l.box) }) {
		return label{}, false
	}
	b.labels = append(b.labels, l)
	return l, true
}

func (b *backdrop) write(text string, at, anchor annotate.Point, colour color.NRGBA) bool {
	_, ok := b.reserve(text, at, anchor)
	if ok {
		b.canvas.Text(text, b.fontSize, at, anchor, colour)
	}
	return ok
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

func (b *backdrop) drawHeading(t *trace.Trace) {
	at := annotate.Point{X: b.fontSize / 2, Y: 1.2 * b.fontSize}
	next := func(text string, colour color.NRGBA) {
		if b.write(text, at, annotate.Left, colour) {
			at.X += b.canvas.Width(text, b.fontSize) + b.fontSize
		}
	}
	if t.Synthetic {
		next("synthetic", alert)
	}
	if status := statusOf(t); status != "" {
		next(status, alert)
	}
	b.clock, _ = b.reserve(widestClock, annotate.Point{X: float64(b.plot.Max.X), Y: at.Y}, annotate.Right)
	next("age of call", faint)
	if room := float64(b.clock.box.Min.X) - at.X - b.fontSize; t.Path != "" && room > 4*b.fontSize {
		next(b.canvas.Fit(trace.Printable(filepath.Base(t.Path)), b.fontSize, room), ink)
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

func (b *backdrop) drawLegend(keys []Key) {
	if b.legend.Empty() {
		return
	}
	line := 1.5 * b.fontSize
	at := annotate.Point{X: float64(b.legend.Min.X) + 1.2*b.fontSize, Y: float64(b.legend.Min.Y) + line/2}
	shown := weightiest(keys, max(int(float64(b.legend.Dy())/line)-1, 0))
	for _, key := range shown {
		if b.write(b.canvas.Fit(trace.Printable(key.Function), b.fontSize, float64(b.legend.Max.X)-at.X-b.fontSize/2), at, annotate.Left, ink) {
			disc(b.picture, b.picture.Rect, at.X-0.8*b.fontSize, at.Y, 0.38*b.fontSize, key.Colour, 1)
		}
		at.Y += line
	}
	if more := len(keys) - len(shown); more > 0 {
		b.write(fmt.Sprintf("and %d more", more), at, annotate.Left, faint)
	}
}
