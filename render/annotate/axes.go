package annotate

import (
	"image"
	"image/color"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/render/colormap"
)

// The triad's size, in ems.
const (
	triadWidth = 5.8
	triadArm   = 1.7
)

var (
	axisNames   = [3]string{"x", "y", "z"}
	axisColours = [3]color.NRGBA{{226, 84, 74, 255}, {84, 176, 92, 255}, {76, 140, 240, 255}}
)

// boxCorners are those of a box that may be tilted. Bit k of an index says whether that corner is at the far end of edge k.
type boxCorners [8]render.Vec3

// normal returns a vector that points out of the face at the far end of an edge.
func (box *boxCorners) normal(axis int) render.Vec3 {
	side := func(k int) render.Vec3 {
		side := box[1<<(k%3)].Sub(box[0])
		if side.Length() == 0 { // a flat box still has two faces
			side[k%3] = 1
		}
		return side.Unit()
	}
	normal := side(axis + 1).Cross(side(axis + 2))
	return normal.Scale(math.Copysign(1, normal.Dot(side(axis))))
}

func (s sheet) axes(camera render.Camera, box *boxCorners, withTriad bool) {
	view, err := kernels.NewView(camera, int(s.width), int(s.height))
	if err != nil {
		return // such a camera has made no picture either
	}
	if box != nil {
		s.box(&view, box)
	}
	if withTriad {
		s.triad(&view)
	}
}

// box draws the far walls of a box that lies wholly in front of the camera, with coordinates.
func (s sheet) box(view *kernels.View, box *boxCorners) {
	var corners [8]Point
	for i := range corners {
		var near bool
		if corners[i], near = project(view, box[i]); !near {
			return
		}
	}
	// facesEye reports whether the face across an axis that holds a corner is turned to the eye.
	facesEye := func(corner, axis int) bool {
		towardsEye := view.Eye.Sub(box[corner])
		if view.Orthographic {
			towardsEye = view.Forward.Scale(-1)
		}
		return (towardsEye.Dot(box.normal(axis)) > 0) == (corner>>axis&1 == 1)
	}
	behind := *s.Canvas
	behind.mix = s.under
	if s.sketch != nil {
		behind.sketch = func(shape Shape) { shape.Behind = true; s.sketch(shape) }
	}
	for axis := range 3 {
		for i := range corners {
			if i>>axis&1 == 0 && (!facesEye(i, (axis+1)%3) || !facesEye(i, (axis+2)%3)) {
				behind.Line(corners[i], corners[i|1<<axis], float64(s.rule), color.NRGBA{s.ink.R, s.ink.G, s.ink.B, 72})
			}
		}
	}
	var taken []image.Rectangle
	for axis := range 3 {
		if edge, ok := outerEdge(box, corners, axis); ok {
			s.ruler(view, edge, &taken)
		}
	}
}

// under makes ink seem to lie behind the data: it fades as a pixel departs from the background.
// Pixels that differ by one level, as those from different numbers of ranks may, still do so afterwards.
func (s sheet) under(pixel []uint8, ink color.NRGBA, cover uint8) {
	if s.Halo.A == 0 {
		over(pixel, ink, uint8(int(cover)*int(255-pixel[3])/255))
		return
	}
	strength := int(ink.A)*int(cover)/255 - departureOf(pixel, s.Halo)
	for c, level := range [3]int{int(s.Halo.R), int(s.Halo.G), int(s.Halo.B)} {
		if ink.G > 127 {
			pixel[c] = uint8(min(255, max(int(pixel[c]), level+strength)))
		} else {
			pixel[c] = uint8(max(0, min(int(pixel[c]), level-strength)))
		}
	}
}

// departureOf returns by how many levels a pixel's colour differs from the background.
func departureOf(pixel []uint8, background color.NRGBA) (departure int) {
	for c, level := range [3]int{int(background.R), int(background.G), int(background.B)} {
		departure = max(departure, int(pixel[c])-level, level-int(pixel[c]))
	}
	return departure
}

// triad draws three arrows along the axes, the farthest first.
func (s sheet) triad(view *kernels.View) {
	origin := pt(triadWidth/2*s.em, s.height-triadWidth/2*s.em)
	order := []int{0, 1, 2}
	slices.SortStableFunc(order, func(a, b int) int { return int(math.Copysign(1, view.Forward[b]-view.Forward[a])) })
	for _, axis := range order {
		arm := pt(view.Right[axis], -view.Up[axis])
		length := arm.Length() * triadArm * s.em
		if length < 0.4*s.em {
			continue // seen end on
		}
		along := Point{}.Plus(arm, 1/arm.Length())
		across := pt(-along.Y, along.X)
		tip, neck := origin.Plus(along, length), origin.Plus(along, length-0.4*s.em)
		s.Line(origin, neck, max(1, 0.1*s.em), axisColours[axis])
		s.Polygon(axisColours[axis], tip, neck.Plus(across, 0.17*s.em), neck.Plus(across, -0.17*s.em))
		s.Text(axisNames[axis], labelSize*s.em, tip.Plus(along, 0.5*s.em), pt(0.5, 0.62), s.ink)
	}
}

// edge is an edge of a box, as the picture shows it.
type edge struct {
	axis       int
	start, end render.Vec3
	from, to   Point
	outward    Point // the unit normal that points away from the box
}

func project(view *kernels.View, p render.Vec3) (at Point, near bool) {
	x, y, depth := view.Project(p)
	size := float64(view.Width + view.Height)
	return pt(x, y), depth > 0 && math.Abs(x) < 4*size && math.Abs(y) < 4*size
}

// outerEdge returns the box's edge along an axis that lies on its silhouette, below it or to its left.
// The data never covers such an edge, so it can be drawn last.
func outerEdge(box *boxCorners, corners [8]Point, axis int) (best edge, found bool) {
	bestScore := math.Inf(-1)
	for i, from := range corners {
		to := corners[i|1<<axis]
		along := to.Plus(from, -1)
		if along.Length() < 1 {
			continue
		}
		for _, side := range []float64{1, -1} {
			outward := Point{}.Plus(pt(-along.Y, along.X), side/along.Length())
			beyond := func(p Point) bool { return (p.X-from.X)*outward.X+(p.Y-from.Y)*outward.Y > 0.01 }
			if score := 2*outward.Y - outward.X; score > bestScore && !slices.ContainsFunc(corners[:], beyond) {
				best = edge{axis, box[i], box[i|1<<axis], from, to, outward}
				bestScore, found = score, true
			}
		}
	}
	return best, found
}

// ruler marks coordinates along an edge. Where two edges meet, it leaves out a label whose place is taken.
// On a tilted edge, they are still those of the world's axis.
func (s sheet) ruler(view *kernels.View, e edge, taken *[]image.Rectangle) {
	size, length := 0.75*s.em, e.to.Plus(e.from, -1).Length()
	first, last := e.start[e.axis], e.end[e.axis]
	if length < 4*s.em || first == last {
		return
	}
	// How far a label's box reaches along a direction, which is what it needs in that direction.
	reach := func(label string, direction Point) float64 {
		return math.Abs(direction.X)*s.Width(label, size) + math.Abs(direction.Y)*digitHeight*size
	}
	along, widest := pt(e.outward.Y, e.outward.X), 0.0
	s.Line(e.from, e.to, float64(s.rule), s.ink)
	scale := colormap.Scale{Min: min(first, last), Max: max(first, last)}
	for _, tick := range s.fittingTicks(scale, 0.8*length, func(label string) float64 { return reach(label, along) + s.em }) {
		at, _ := project(view, e.start.Add(e.end.Sub(e.start).Scale((tick.Value-first)/(last-first))))
		s.Line(at, at.Plus(e.outward, 0.3*s.em), float64(s.rule), s.ink)
		at = at.Plus(e.outward, 0.55*s.em+reach(tick.Label, e.outward)/2)
		half := pt(s.Width(tick.Label, size)/2+0.2*size, 0.55*size)
		area := enclose(at.Plus(half, -1), at.Plus(half, 1))
		if slices.ContainsFunc(*taken, area.Overlaps) || !area.In(s.picture.Rect) {
			continue
		}
		*taken = append(*taken, area)
		s.Text(tick.Label, size, at, Centre, s.ink)
		widest = max(widest, reach(tick.Label, e.outward))
	}
	middle := e.from.Plus(e.to.Plus(e.from, -1), 0.5)
	s.axisName(e, middle.Plus(e.outward, 1.4*s.em+widest))
}

// axisName names an edge's axis. Beside an upright edge there is little room, so the units go below the name.
func (s sheet) axisName(e edge, at Point) {
	name, units, size := axisNames[e.axis], s.units[e.axis], 0.75*s.em
	if units != "" && math.Abs(e.outward.X) < 0.1 {
		name += " (" + units + ")"
	} else if units != "" {
		units = "(" + units + ")"
		half := s.Width(units, size) / 2
		x := at.X + e.outward.X*max(0, half-0.6*s.em)
		s.Text(units, size, pt(min(max(x, half), s.width-half), at.Y+s.em), Centre, s.ink)
	}
	if half := s.Width(name, s.em) / 2; at.X > -s.em { // wide coordinates would push it just out of the picture
		at.X = max(at.X, half+0.1*s.em)
	}
	s.Text(name, s.em, at, pt(0.5, 0.62), s.ink)
}
