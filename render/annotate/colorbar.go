package annotate

import (
	"image"
	"image/color"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/render/colormap"
)

// ColorBar explains one layer's colours.
type ColorBar struct {
	// Title is a label as in [typeset.Label]. Those of the categories are plain text.
	Title  string
	Colors []render.ColorPoint
	Scale  colormap.Scale
	// Below and Above put an arrow on an end of the bar, to say that the data goes on beyond it.
	Below, Above bool
	// Categories, if any, are shown as a legend in place of the scale.
	Categories []Tick
}

// The layout, in ems.
const (
	barLength   = 22.0
	barShortest = 9.0
	barHeight   = 0.7
	barGap      = 3.0
	barRow      = 4.2 // from one row of bars to the next
	labelSize   = 0.85
)

// barsPerRow returns how many bars fit side by side in a width.
func barsPerRow(width, em float64) int {
	return max(1, int((width+barGap*em)/((barShortest+barGap)*em)))
}

// colorBars lays the bars out side by side along the bottom, from left on, in more rows if they must.
func (s sheet) colorBars(bars []ColorBar, left float64) {
	right := s.width - 2*s.em
	perRow := barsPerRow(right-left, s.em)
	for top := s.height - 2.9*s.em; len(bars) > 0; top -= barRow * s.em {
		count := min(perRow, len(bars))
		pitch := min((barLength+barGap)*s.em, (right-left+barGap*s.em)/float64(count))
		x := max(left, (s.width-pitch*float64(count)+barGap*s.em)/2)
		room := pitch - barGap*s.em
		if count == 1 {
			room += 2 * (x - left)
		}
		for i, bar := range bars[:count] {
			corner := image.Pt(int(x+float64(i)*pitch), int(top))
			s.colorBar(bar, image.Rectangle{corner, corner.Add(image.Pt(int(pitch-barGap*s.em), int(barHeight*s.em)))}, room)
		}
		bars = bars[count:]
	}
}

// colorBar draws one in an area. A legend may be as wide as room.
func (s sheet) colorBar(bar ColorBar, area image.Rectangle, room float64) {
	width := float64(area.Dx())
	ticked, shift := shifted(bar.Scale)
	title := setLabel(bar.Title+shift, s.em, width+2*s.em)
	s.write(title, s.em, pt(float64(area.Min.X)+width/2, float64(area.Min.Y)-(0.65+max(0.25, title.Descent))*s.em), Centre, s.ink)
	if len(bar.Categories) > 0 {
		s.legend(bar, area, room)
		return
	}
	s.Fill(area.Inset(-s.rule), s.ink)
	columns := make([]color.NRGBA, max(area.Dx(), 1))
	for x := range columns {
		columns[x] = Colour(render.ColorAt(bar.Colors, bar.Scale.Value((float64(x)+0.5)/width), bar.Scale.Log))
	}
	s.Fill(area, columns...)
	if bar.Below {
		s.arrow(area, area.Min.X, -1, Colour(render.ColorAt(bar.Colors, bar.Scale.Min, bar.Scale.Log)))
	}
	if bar.Above {
		s.arrow(area, area.Max.X, 1, Colour(render.ColorAt(bar.Colors, bar.Scale.Max, bar.Scale.Log)))
	}
	for _, tick := range s.barTicks(ticked, width) {
		x := area.Min.X - s.rule + int(math.Round(position(ticked, tick)*(width+float64(s.rule))))
		length := 0.18 * s.em
		if tick.Label != "" {
			length *= 2
			s.tickLabel(tick.Label, float64(x)+float64(s.rule)/2, area)
		}
		s.Fill(image.Rect(x, area.Max.Y, x+s.rule, area.Max.Y+int(math.Ceil(length))), s.ink)
	}
}

// shifted takes a round number off a scale whose labels would differ only in their last digits.
// It returns the new scale, and the words that say so after a title.
func shifted(scale colormap.Scale) (colormap.Scale, string) {
	span, size := scale.Max-scale.Min, math.Abs(scale.Min)
	if scale.Log || span <= 0 || span > 1e-5*size {
		return scale, ""
	}
	precision := int(math.Ceil(math.Log10(span))) + 1
	offset := math.Round(scale.Min/math.Pow10(precision)) * math.Pow10(precision)
	sign := " − "
	if offset < 0 {
		sign = " + "
	}
	return colormap.Scale{Min: scale.Min - offset, Max: scale.Max - offset}, sign + label(math.Abs(offset), math.Abs(offset), precision)
}

// arrow points away from the bar at x, towards a side (1 or -1).
func (s sheet) arrow(bar image.Rectangle, x int, side float64, colour color.NRGBA) {
	triangle := func(area image.Rectangle, ink color.NRGBA) {
		top, bottom, base := float64(area.Min.Y), float64(area.Max.Y), float64(x)
		s.Polygon(ink, pt(base, top), pt(base+side*(bottom-top), (top+bottom)/2), pt(base, bottom))
	}
	triangle(bar.Inset(-s.rule), s.ink)
	triangle(bar, colour)
}

func (s sheet) tickLabel(label string, x float64, bar image.Rectangle) {
	half := s.Width(label, labelSize*s.em) / 2
	s.Text(label, labelSize*s.em, pt(max(half, min(x, s.width-half-1)), float64(bar.Max.Y)+1.0*s.em), Centre, s.ink)
}

// position is where a tick lies on its scale, from 0 to 1.
func position(scale colormap.Scale, tick Tick) float64 {
	if scale.Min >= scale.Max {
		return 0.5
	}
	return scale.Position(tick.Value)
}

// barTicks returns those that fit. One label would tell no scale, so two near the ends then take their place.
func (s sheet) barTicks(scale colormap.Scale, width float64) []Tick {
	ticks := s.fittingTicks(scale, width, func(label string) float64 { return s.Width(label, labelSize*s.em) + s.em })
	labelled := func(ticks []Tick) []Tick {
		return slices.DeleteFunc(slices.Clone(ticks), func(t Tick) bool { return t.Label == "" })
	}
	if len(labelled(ticks)) > 1 {
		return ticks
	}
	if all := labelled(s.fittingTicks(scale, width, func(string) float64 { return 0 })); len(all) > 1 {
		return []Tick{all[0], all[len(all)-1]}
	}
	return ticks
}

// fittingTicks returns the most ticks for an axis of some length whose labels each have the room that they need.
func (s sheet) fittingTicks(scale colormap.Scale, length float64, room func(label string) float64) (ticks []Tick) {
	choose := LinearTicks
	if scale.Log {
		choose = logTicks
	}
	for most := 8; most > 0; most-- {
		ticks = choose(scale.Min, scale.Max, most)
		crowded, end := false, math.Inf(-1)
		for _, tick := range ticks {
			if tick.Label != "" {
				at, half := position(scale, tick)*length, room(tick.Label)/2
				crowded, end = crowded || at-half < end, at+half
			}
		}
		if !crowded {
			break
		}
	}
	return ticks
}
