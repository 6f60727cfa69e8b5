package animate

import (
	"image/color"

	"github.com/oriel-hpc/oriel/trace"
)

// A strip sums spans of time for each pixel along a timeline. A pixel with many calls gets their colours in proportion to their times.
type strip struct {
	timeline *Timeline
	pixels   []shade
}

type shade struct {
	red, green, blue, cover float64
	calls                   int
	shortest                color.NRGBA // of a call that lies within the pixel, if opaque
}

func (l *Timeline) newStrip() *strip { return &strip{l, make([]shade, l.plot.Dx())} }

// place is the distance of a time from the strip's start, in pixels.
func (s *strip) place(time int64) float64 {
	return s.timeline.xOf(time) - float64(s.timeline.plot.Min.X)
}

// add covers the times [from, to).
func (s *strip) add(from, to int64, colour color.NRGBA) {
	left, right := max(s.place(from), 0), min(s.place(to), float64(len(s.pixels)))
	for x := int(left); left < right; x++ {
		p, cover := &s.pixels[x], min(right, float64(x+1))-left
		p.red, p.green, p.blue, p.cover = p.red+cover*float64(colour.R), p.green+cover*float64(colour.G), p.blue+cover*float64(colour.B), p.cover+cover
		left = float64(x + 1)
	}
}

func (s *strip) addCall(c trace.Call, colour color.NRGBA) {
	s.add(c.Start, c.End, colour)
	s.notice(c, colour)
}

// notice keeps a call in sight, however short it is.
func (s *strip) notice(c trace.Call, colour color.NRGBA) {
	if left := s.place(c.Start); left >= 0 && left < float64(len(s.pixels)) {
		p := &s.pixels[int(left)]
		if p.calls++; s.place(c.End)-left < 1 {
			p.shortest = colour
		}
	}
}

// paint draws the strip on the rows of pixels [top, bottom). Where calls are sparse, one that is far shorter than a pixel still shows.
func (s *strip) paint(top, bottom int) {
	l, calls := s.timeline, 0
	for _, p := range s.pixels {
		calls += min(p.calls, 1)
	}
	isSparse := calls < len(s.pixels)/3
	for x, p := range s.pixels {
		colour, opacity := p.shortest, 0.0
		if p.cover > 0.004 {
			channel := func(sum float64) uint8 { return uint8(min(max(sum/p.cover+0.5, 0), 255)) }
			colour, opacity = color.NRGBA{channel(p.red), channel(p.green), channel(p.blue), 255}, min(p.cover, 1)
		}
		if isSparse && p.shortest.A > 0 {
			colour, opacity = mix(colour, p.shortest, 0.7), max(opacity, 0.7)
		}
		for y := max(top, l.plot.Min.Y); opacity > 0 && y < min(bottom, l.plot.Max.Y); y++ {
			blend(l.still.picture, l.plot.Min.X+x, y, colour, float32(opacity))
		}
	}
}
