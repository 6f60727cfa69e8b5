package annotate

import (
	"image"
	"image/color"
	"math"
	"slices"
)

// Plot is curves in panels, one above the other, which share their horizontal axis.
type Plot struct {
	Title  string
	Label  string // of the horizontal axis
	Log    bool   // whether that is logarithmic
	Panels []Panel
}

// Panel is some curves of one quantity.
type Panel struct {
	Label  string
	Curves []Curve
	// FromZero has the vertical axis reach 0, as for counts.
	FromZero bool
}

// Curve is a line through points. It has gaps where they are not finite.
type Curve struct {
	Label  string // for the legend, which a panel of one curve lacks
	Points []Point
}

// curveInks are Okabe and Ito's, which the colour-blind can tell apart.
var curveInks = []color.NRGBA{{0, 114, 178, 255}, {213, 94, 0, 255}, {0, 158, 115, 255}, {204, 121, 167, 255}, {230, 159, 0, 255}, {86, 180, 233, 255}, {60, 60, 60, 255}}

var gridInk = color.NRGBA{226, 226, 230, 255}

// The layout of a plot, in pixels.
const (
	plotEm, plotWidth       = 20.0, 1200
	lonePanel, stackedPanel = 600, 280
)

// Picture draws the plot on white.
func (p *Plot) Picture() *image.NRGBA {
	paper := [4]float64{1, 1, 1, 1}
	pitch, top := max(lonePanel/max(len(p.Panels), 1), stackedPanel), int(plotEm/2)
	if p.Title != "" {
		top += 2 * plotEm
	}
	picture := image.NewNRGBA(image.Rect(0, 0, plotWidth, top+pitch*len(p.Panels)+3.5*plotEm))
	s := sheet{Canvas: NewCanvas(picture), em: plotEm, rule: 1, ink: Ink(paper)}
	s.Fill(picture.Rect, Colour([3]float64(paper[:3])))
	s.Text(s.Fit(p.Title, 1.2*s.em, plotWidth-2*s.em), 1.2*s.em, Point{s.em, 1.4 * s.em}, Left, s.ink)

	across, ups, left := axis{log: p.Log}, make([]axis, len(p.Panels)), 0.0
	for i, panel := range p.Panels {
		for _, curve := range panel.Curves {
			for _, point := range curve.Points {
				across.include(point.X)
				ups[i].include(point.Y)
			}
		}
		if panel.FromZero {
			ups[i].include(0)
		}
		for _, tick := range ups[i].finish(pitch/60, 0.04) {
			left = max(left, s.Width(tick.Label, labelSize*s.em))
		}
	}
	across.finish(8, 0)
	frame := image.Rect(int(left+1.4*s.em), 0, plotWidth-2.5*plotEm, 0)
	for i := range p.Panels {
		frame.Min.Y, frame.Max.Y = top+i*pitch+2*plotEm, top+(i+1)*pitch
		s.panel(&p.Panels[i], frame, &across, &ups[i])
	}
	for _, tick := range across.ticks {
		s.Text(tick.Label, labelSize*s.em, Point{across.place(tick.Value, frame.Min.X, frame.Max.X), float64(frame.Max.Y) + 0.9*s.em}, Centre, s.ink)
	}
	s.Text(s.Fit(p.Label, s.em, float64(frame.Dx())), s.em, Point{float64(frame.Min.X+frame.Max.X) / 2, float64(frame.Max.Y) + 2.4*s.em}, Centre, s.ink)
	return picture
}

// axis is a range of values.
type axis struct {
	lo, hi   float64
	log, set bool
	ticks    []Tick
}

func (a *axis) shows(v float64) bool { return v*0 == 0 && (v > 0 || !a.log) }

func (a *axis) include(v float64) {
	switch {
	case !a.shows(v):
	case a.set:
		a.lo, a.hi = min(a.lo, v), max(a.hi, v)
	default:
		a.lo, a.hi, a.set = v, v, true
	}
}

// finish widens the range by a share of it at each end, though not past 0, and returns at most so many ticks. A range that is no
// more than rounding would fill the plot with noise, so it is widened much more.
func (a *axis) finish(most int, margin float64) []Tick {
	if !a.set {
		a.lo, a.hi = 1, 10
	}
	room := margin*a.hi - margin*a.lo
	if size := max(math.Abs(a.lo), math.Abs(a.hi)); a.hi-a.lo <= 1e-12*size {
		if room = size / 10; size == 0 {
			a.lo, a.hi = -1, 1
		}
	}
	if a.lo != 0 {
		a.lo = max(a.lo-room, -math.MaxFloat64)
	}
	if a.hi = min(a.hi+room, math.MaxFloat64); a.log {
		a.ticks = logTicks(a.lo, a.hi, most)
	} else {
		a.ticks = linearTicks(a.lo, a.hi, most)
	}
	return a.ticks
}

// place returns where a value lies between the pixels of the axis's ends.
func (a *axis) place(v float64, from, to int) float64 {
	share := (v/2 - a.lo/2) / (a.hi/2 - a.lo/2)
	if a.log {
		share = (math.Log(v) - math.Log(a.lo)) / (math.Log(a.hi) - math.Log(a.lo))
	}
	return float64(from) + share*float64(to-from)
}

func (s sheet) panel(p *Panel, frame image.Rectangle, across, up *axis) {
	for _, tick := range across.ticks {
		x := int(across.place(tick.Value, frame.Min.X, frame.Max.X))
		s.Fill(image.Rect(x, frame.Min.Y, x+s.rule, frame.Max.Y), gridInk)
	}
	for _, tick := range up.ticks {
		y := up.place(tick.Value, frame.Max.Y, frame.Min.Y)
		s.Fill(image.Rect(frame.Min.X, int(y), frame.Max.X, int(y)+s.rule), gridInk)
		s.Text(tick.Label, labelSize*s.em, Point{float64(frame.Min.X) - s.em/2, y}, Right, s.ink)
	}
	s.Fill(image.Rect(frame.Min.X, frame.Min.Y, frame.Min.X+s.rule, frame.Max.Y), s.ink)
	s.Fill(image.Rect(frame.Min.X, frame.Max.Y, frame.Max.X, frame.Max.Y+s.rule), s.ink)
	head := Point{float64(frame.Max.X), float64(frame.Min.Y) - 0.8*s.em}
	for i, curve := range slices.Backward(p.Curves) {
		if room := 0.7 * float64(frame.Dx()) / float64(len(p.Curves)); len(p.Curves) > 1 {
			label := s.Fit(curve.Label, labelSize*s.em, room-1.8*s.em)
			s.Text(label, labelSize*s.em, head, Right, s.ink)
			head.X -= s.Width(label, labelSize*s.em) + 1.2*s.em
			s.Line(head, Point{head.X + 0.9*s.em, head.Y}, s.em/6, curveInks[i%len(curveInks)])
			head.X -= 0.6 * s.em
		}
	}
	s.Text(s.Fit(p.Label, s.em, head.X-float64(frame.Min.X)), s.em, Point{float64(frame.Min.X), head.Y}, Left, s.ink)
	for i, curve := range p.Curves {
		var run []Point
		for _, point := range append(slices.Clip(curve.Points), Point{math.NaN(), 0}) {
			if across.shows(point.X) && up.shows(point.Y) {
				run = append(run, Point{across.place(point.X, frame.Min.X, frame.Max.X), up.place(point.Y, frame.Max.Y, frame.Min.Y)})
				continue
			}
			s.stroke(run, curveInks[i%len(curveInks)])
			run = run[:0]
		}
	}
}

// stroke draws a line through some points, and marks them if they are few.
func (s sheet) stroke(points []Point, ink color.NRGBA) {
	const mostMarked, sides = 30, 12
	width := s.em / 9
	radius := width / 2
	if len(points) <= mostMarked {
		radius = 1.6 * width
	}
	points = thinned(points)
	for i, at := range points {
		s.Line(points[max(i-1, 0)], at, width, ink)
		var dot [sides]Point
		for k := range dot {
			sin, cos := math.Sincos(2 * math.Pi * float64(k) / sides)
			dot[k] = at.plus(Point{cos, sin}, radius)
		}
		s.Polygon(ink, dot[:]...)
	}
}

// thinned keeps, of the points that follow each other in one column of pixels, the first, the highest, the lowest and the last.
func thinned(points []Point) (kept []Point) {
	for len(points) > 0 {
		end, high, low := 1, 0, 0
		for ; end < len(points) && int(points[end].X) == int(points[0].X); end++ {
			if points[end].Y < points[high].Y {
				high = end
			} else if points[end].Y > points[low].Y {
				low = end
			}
		}
		for _, i := range slices.Compact([]int{0, min(high, low), max(high, low), end - 1}) {
			kept = append(kept, points[i])
		}
		points = points[end:]
	}
	return kept
}
