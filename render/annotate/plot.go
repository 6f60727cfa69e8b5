package annotate

import (
	"image"
	"image/color"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/render/colormap"
)

// Plot is curves in charts, one above the other, which share their horizontal axis. Its texts are labels as in [typeset.Label].
type Plot struct {
	Title  string
	Label  string // of the horizontal axis
	Log    bool   // whether that is logarithmic
	Charts []Chart
	// Marks are places along the horizontal axis that get a line, and a dot on each curve.
	Marks []float64
}

// Chart is some curves of one quantity.
type Chart struct {
	Label  string
	Curves []Curve
	// Reach has further points that the axes must hold, so that they stand still in a movie.
	Reach []Point
	// FromZero has the vertical axis reach 0, as for counts.
	FromZero bool
	Log      bool
}

// Curve is a line through points. It has gaps where they are not finite.
type Curve struct {
	Label  string // for the legend, which a chart of one curve lacks
	Points []Point
}

// The curves' inks are Okabe and Ito's, which the colour-blind can tell apart.
var (
	inksOnLight = []color.NRGBA{{0, 114, 178, 255}, {213, 94, 0, 255}, {0, 158, 115, 255}, {204, 121, 167, 255}, {230, 159, 0, 255}, {86, 180, 233, 255}, {60, 60, 60, 255}}
	inksOnDark  = []color.NRGBA{{86, 180, 233, 255}, {230, 159, 0, 255}, {0, 158, 115, 255}, {204, 121, 167, 255}, {240, 228, 66, 255}, {213, 94, 0, 255}, {200, 200, 200, 255}}
)

func (s sheet) curveInk(i int) color.NRGBA {
	if s.ink.G > 127 {
		return inksOnDark[i%len(inksOnDark)]
	}
	return inksOnLight[i%len(inksOnLight)]
}

// The layout of a plot that is a picture of its own, in pixels.
const (
	plotEm, plotWidth       = 20.0, 1200
	loneChart, stackedChart = 600, 280
)

// Paper returns a white picture of the size that suits the plot alone.
func (p *Plot) Paper() *image.NRGBA {
	height := max(loneChart, stackedChart*len(p.Charts)) + 4*plotEm
	if p.Title != "" {
		height += 2 * plotEm
	}
	paper := image.NewNRGBA(image.Rect(0, 0, plotWidth, height))
	NewCanvas(paper).Fill(paper.Rect, color.NRGBA{255, 255, 255, 255})
	return paper
}

// Pictures returns no area, since a plot is all lines and text.
func (p *Plot) Pictures(image.Point) []image.Rectangle { return nil }

func (p *Plot) draw(canvas *Canvas) {
	s := newSheet(canvas, plotEm, [4]float64{1, 1, 1, 1})
	s.plot(p, "")
}

// plot fills the sheet. tag is the letter that it has in a figure.
func (s sheet) plot(p *Plot, tag string) {
	s.Halo, s.rule = color.NRGBA{}, max(1, int(s.em/20))
	top := 0.3 * s.em // the first chart's label then stands beside the tag
	if s.heading(tag, p.Title, ""); p.Title != "" {
		top += 1.7 * s.em
	}
	pitch := (s.height - top - 3.5*s.em) / float64(max(len(p.Charts), 1))
	across, ups, left := axis{log: p.Log}, make([]axis, len(p.Charts)), setLabel(tag, s.em, s.width/4).Width*s.titleSize+0.4*s.em
	for i, chart := range p.Charts {
		ups[i].log = chart.Log
		for _, curve := range append(slices.Clip(chart.Curves), Curve{Points: chart.Reach}) {
			for _, point := range curve.Points {
				across.include(point.X)
				ups[i].include(point.Y)
			}
		}
		if chart.FromZero {
			ups[i].include(0)
		}
		for _, tick := range ups[i].finish(max(3, min(10, int(pitch/(2*s.em)))), 0.04) {
			left = max(left, s.Width(tick.Label, labelSize*s.em))
		}
	}
	frame := image.Rectangle{Min: image.Pt(int(left+1.4*s.em), 0), Max: image.Pt(int(s.width-2*s.em), 0)}
	if frame.Dx() < int(s.em) || pitch < 2.5*s.em || len(p.Charts) == 0 {
		return
	}
	across.finish(8, 0)
	across.ticks = s.fittingTicks(colormap.Scale{Min: across.lo, Max: across.hi, Log: p.Log}, float64(frame.Dx()),
		func(label string) float64 { return s.Width(label, labelSize*s.em) + s.em })
	for i := range p.Charts {
		frame.Min.Y, frame.Max.Y = int(top+float64(i)*pitch+2*s.em), int(top+float64(i+1)*pitch)
		s.chartFrame(&p.Charts[i], frame, &across, &ups[i])
		s.curves(&p.Charts[i], p.Marks, frame, &across, &ups[i])
	}
	for _, tick := range across.ticks {
		s.Text(tick.Label, labelSize*s.em, pt(across.place(tick.Value, frame.Min.X, frame.Max.X), float64(frame.Max.Y)+0.9*s.em), Centre, s.ink)
	}
	s.write(setLabel(p.Label, s.em, float64(frame.Dx())), s.em, pt(float64(frame.Min.X+frame.Max.X)/2, float64(frame.Max.Y)+2.3*s.em), Centre, s.ink)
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
	if a.log && a.lo < a.hi && margin > 0 {
		factor := math.Pow(a.hi/a.lo, margin)
		a.lo, a.hi, room = a.lo/factor, a.hi*factor, 0
	}
	if a.lo != 0 {
		a.lo = max(a.lo-room, -math.MaxFloat64)
	}
	if a.hi = min(a.hi+room, math.MaxFloat64); a.log {
		a.ticks = logTicks(a.lo, a.hi, most)
	} else {
		a.ticks = LinearTicks(a.lo, a.hi, most)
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

// chartFrame draws the grid, the axes, the label and the legend.
func (s sheet) chartFrame(c *Chart, frame image.Rectangle, across, up *axis) {
	gridInk := color.NRGBA{s.ink.R, s.ink.G, s.ink.B, 36}
	for _, tick := range across.ticks {
		x := int(across.place(tick.Value, frame.Min.X, frame.Max.X))
		s.Fill(image.Rect(x, frame.Min.Y, x+s.rule, frame.Max.Y), gridInk)
	}
	for _, tick := range up.ticks {
		y := up.place(tick.Value, frame.Max.Y, frame.Min.Y)
		s.Fill(image.Rect(frame.Min.X, int(y), frame.Max.X, int(y)+s.rule), gridInk)
		s.Text(tick.Label, labelSize*s.em, pt(float64(frame.Min.X)-s.em/2, y), Right, s.ink)
	}
	s.Fill(image.Rect(frame.Min.X, frame.Min.Y, frame.Min.X+s.rule, frame.Max.Y), s.ink)
	s.Fill(image.Rect(frame.Min.X, frame.Max.Y, frame.Max.X, frame.Max.Y+s.rule), s.ink)
	head := pt(float64(frame.Max.X), float64(frame.Min.Y)-0.8*s.em)
	free := float64(frame.Dx()) - s.em*setLabel(c.Label, s.em, 0.3*float64(frame.Dx())).Width
	for i, curve := range slices.Backward(c.Curves) {
		if room := free / float64(len(c.Curves)); len(c.Curves) > 1 {
			name := setLabel(curve.Label, labelSize*s.em, room-1.8*s.em)
			s.write(name, labelSize*s.em, head, Right, s.ink)
			head.X -= (name.Width*labelSize + 1.2) * s.em
			s.Line(head, pt(head.X+0.9*s.em, head.Y), s.em/6, s.curveInk(i))
			head.X -= 0.6 * s.em
		}
	}
	s.write(setLabel(c.Label, s.em, head.X-float64(frame.Min.X)), s.em, pt(float64(frame.Min.X), head.Y), Left, s.ink)
}

func (s sheet) curves(c *Chart, marks []float64, frame image.Rectangle, across, up *axis) {
	const mostDotted = 30
	width := max(1, s.em/9)
	marks = slices.DeleteFunc(slices.Clone(marks), func(x float64) bool { return !(x >= across.lo && x <= across.hi) })
	for _, mark := range marks {
		x := across.place(mark, frame.Min.X, frame.Max.X)
		s.Line(pt(x, float64(frame.Min.Y)), pt(x, float64(frame.Max.Y)), max(1, s.em/14), color.NRGBA{s.ink.R, s.ink.G, s.ink.B, 150})
	}
	for i, curve := range c.Curves {
		var run, marked []Point
		for _, point := range append(slices.Clip(curve.Points), pt(math.NaN(), 0)) {
			if across.shows(point.X) && up.shows(point.Y) {
				run = append(run, pt(across.place(point.X, frame.Min.X, frame.Max.X), up.place(point.Y, frame.Max.Y, frame.Min.Y)))
				if slices.Contains(marks, point.X) {
					marked = append(marked, run[len(run)-1])
				}
				continue
			}
			if len(run) > 1 {
				s.Stroke(thinned(run), width, s.curveInk(i))
			}
			for k := 0; k < len(run) && len(run) <= mostDotted; k++ {
				s.Stroke(run[k:k+1], 3*width, s.curveInk(i))
			}
			run = nil
		}
		for _, at := range marked {
			s.Stroke([]Point{at}, 6.4*width, s.ink)
			s.Stroke([]Point{at}, 5*width, s.curveInk(i))
		}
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
