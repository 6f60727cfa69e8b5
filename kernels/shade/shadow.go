package shade

import (
	"math"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/internal/f32"
)

// This file finds how much of the light each pixel sees. It first looks round the pixel's place in the shadow map for
// what stands in the way, and then takes the share of a disc that is covered. The disc grows with the distance to what
// it found, so a shadow is sharp where things touch, and soft far from there. Lengths are in pixels of the map.

const (
	// spread is the tangent of the light's angular radius.
	spread = 0.08
	// widest is the largest radius of a disc, as a share of the map's side.
	widest = 0.04

	probes, samples = 8, 12

	// Direct is the light's share of all that falls on a surface which faces it. The rest comes from the sky.
	Direct = 0.5
	// A shadow takes that light, as though it fell at twice the cosine, but at no more than fullest. The cosine comes from
	// depths and so shows facets, which the surface's own smooth shading does not. That also keeps shapes visible in a shadow.
	fullest = 0.8
	// grazing is the least cosine at which a surface's tilt is followed across the map.
	grazing = 0.15
	// clearance is how far above a pixel's tangent plane something must be to shade it, and clearanceSlope how that grows sideways.
	clearance, clearanceSlope = 1.25, 0.5
)

// ShadowView returns the view of which [Scene.Shadows] is the depths. It looks along view.Light, and has about side by
// side pixels across the part of a box that the view can see. It reports false if that is nothing.
func ShadowView(view *kernels.View, box geom.Box, side int) (shadow kernels.View, found bool) {
	forward, axis := view.Light, geom.Vec{0, 0, 1}
	if math.Abs(forward[2]) > 0.99 {
		axis = geom.Vec{0, 1, 0}
	}
	right := forward.Cross(axis).Unit()
	shadow = kernels.View{Forward: forward, Right: right, Up: right.Cross(forward), Orthographic: true, NoLines: true}
	seen := geom.Nowhere
	widenBySeen(&seen, view, &shadow, box, 0)
	size := seen.Size()
	if seen.Empty() || !(max(size[0], size[1]) > 0) {
		return shadow, false
	}
	// The pixels keep their size and their places while the camera moves, as far as they can.
	shadow.PixelSize = math.Exp2(math.Ceil(4*math.Log2(max(size[0], size[1])/float64(side))) / 4)
	border, middle := int(widest*float64(side))+4, seen.Middle()
	half := func(axis int) int { return int(size[axis]/shadow.PixelSize/2) + border }
	snapped := func(axis int) float64 { return math.Round(middle[axis]/shadow.PixelSize) * shadow.PixelSize }
	shadow.Width, shadow.Height = 2*half(0), 2*half(1)
	shadow.Eye = right.Scale(snapped(0)).Add(shadow.Up.Scale(snapped(1))).Add(forward.Scale(box.Middle().Dot(forward) - box.Diagonal()))
	return shadow, true
}

// widenBySeen has a box, along another view's axes, take in those parts of a box that a view may see.
func widenBySeen(seen *geom.Box, view, other *kernels.View, box geom.Box, level int) {
	const finest = 18
	cover, turned := view.Cover(box), geom.Nowhere
	for corner := range 8 {
		p := box.Corner(corner)
		at := geom.Vec{p.Dot(other.Right), p.Dot(other.Up), 0}
		turned = turned.Union(geom.Box{Min: at, Max: at})
	}
	inside := cover.X0 > 0 && cover.Y0 > 0 && cover.X1 < view.Width && cover.Y1 < view.Height
	switch {
	case cover.Empty() || seen.Union(turned) == *seen:
	case inside || level == finest:
		*seen = seen.Union(turned)
	default:
		size, axis := box.Size(), 0
		for other := range size {
			if size[other] > size[axis] {
				axis = other
			}
		}
		lower, upper := box, box
		lower.Max[axis], upper.Min[axis] = box.Middle()[axis], box.Middle()[axis]
		widenBySeen(seen, view, other, lower, level+1)
		widenBySeen(seen, view, other, upper, level+1)
	}
}

// PrepareShadows turns the depths of a [ShadowView] into those of a [Map], in place. Its rim is emptied, since whatever
// lies outside the map looks there.
func PrepareShadows(view *kernels.View, depths []float32) {
	far, width := float32(math.Inf(1)), view.Width
	for x := range width {
		depths[x], depths[len(depths)-1-x] = far, far
	}
	for at := 0; at < len(depths); at += width {
		depths[at], depths[at+width-1] = far, far
	}
}

// lamp is the shadow map, as a view sees it.
type lamp struct {
	depths []float32
	// turn takes a direction along the view's right, up and forward to the map's columns, rows and depth.
	turn [3][3]float32
	// eye is where the view's is, and perPixel the map's pixels in a unit of length.
	eye               [3]float32
	perPixel          float32
	lastX, lastY      float32
	width             int32
	widest, clearance float32
}

func newLamp(view *kernels.View, m *Map) lamp {
	from := &m.View
	x, y, depth := from.Project(view.Eye)
	l := lamp{
		depths: m.Z, eye: [3]float32{float32(x - 0.5), float32(y - 0.5), float32(depth / from.PixelSize)}, perPixel: float32(1 / from.PixelSize),
		lastX: float32(from.Width - 1), lastY: float32(from.Height - 1), width: int32(from.Width),
		widest: float32(widest * float64(max(from.Width, from.Height))),
	}
	l.clearance = clearance + float32(rounding*(view.Eye.Sub(from.Eye).Length()+from.Eye.Length())/from.PixelSize)
	for i, axis := range [3]geom.Vec{from.Right, from.Up.Scale(-1), from.Forward} {
		l.turn[i] = [3]float32{float32(axis.Dot(view.Right)), float32(axis.Dot(view.Up)), float32(axis.Dot(view.Forward))}
	}
	return l
}

// disc is the spots at which one part of the pattern looks, within a radius of 1.
type disc struct {
	probes  [probes]spot
	samples [samples]spot
}

type spot struct{ x, y, radius float32 }

// discs together fill a sunflower's spiral. The probes crowd towards its middle, so as to find thin things.
var discs = func() (all [turns]disc) {
	spiral := func(spots []spot, turn int, power float64) {
		for i := range spots {
			n := float64(i*turns + turn)
			radius := math.Pow(n/float64(len(spots)*turns), power)
			sin, cos := math.Sincos(2 * math.Pi * (float64(i)/math.Phi/math.Phi + float64(turn*7%turns)/turns))
			spots[i] = spot{float32(radius * cos), float32(radius * sin), float32(radius)}
		}
	}
	for turn := range all {
		spiral(all[turn].probes[:], turn, 1.5)
		spiral(all[turn].samples[:], turn, 0.5)
		all[turn].probes[0] = spot{}
	}
	return all
}()

// receiver is a pixel's tangent plane in the shadow map.
type receiver struct{ x, y, depth, slopeX, slopeY float32 }

// gap returns how far above the plane and its clearance the map is, at a spot of a disc with some radius.
func (l *lamp) gap(p *receiver, s *spot, radius float32) float32 {
	nearest := func(x, last float32) float32 { return float32(int32(f32.AtMost(f32.AtLeast(x, 0), last) + 0.5)) }
	x, y := nearest(p.x+times(s.x, radius), l.lastX), nearest(p.y+times(s.y, radius), l.lastY)
	plane := p.depth + times(x-p.x, p.slopeX) + times(y-p.y, p.slopeY)
	return plane - times(l.depths[int32(y)*l.width+int32(x)], l.perPixel) - times(times(s.radius, radius), clearanceSlope)
}

func dot(a *[3]float32, x, y, z float32) float32 {
	return times(a[0], x) + times(a[1], y) + times(a[2], z)
}

// receiver returns the plane of a pixel, and the cosine at which the light falls on it.
func (r *run) receiver(i int) (p receiver, cos float32) {
	l, h := r.lamp, r.heights.get(i)
	u, width := r.u+times(float32(i), r.uStep), 1/(times(h, r.perspective)+r.orthographic)
	depth := times(width, r.perspective) - times(h, r.orthographic)
	place := func(axis int) float32 {
		return times(dot(&l.turn[axis], times(u, width), times(r.v, width), depth), l.perPixel) + l.eye[axis]
	}
	right, up := r.slopeX.get(i), -r.slopeY.get(i)
	forward := 1 - times(times(right, u)+times(up, r.v), r.perspective)
	length := float32(math.Sqrt(float64(times(right, right) + times(up, up) + times(forward, forward))))
	along := dot(&l.turn[2], right, up, forward)
	perAlong := -1 / f32.AtLeast(along, times(length, grazing))
	slope := func(axis int) float32 { return times(dot(&l.turn[axis], right, up, forward), perAlong) }
	return receiver{place(0), place(1), place(2) - l.clearance, slope(0), slope(1)}, f32.AtLeast(along/length, 0)
}

// shadow takes from the light what is lost to shadows.
func (r *run) shadow() {
	l := r.lamp
	for i := range r.count {
		if h := r.heights.get(i); h != h {
			continue
		}
		p, cos := r.receiver(i)
		var gaps, found float32
		for n := range r.disc.probes {
			// What is too far to the side for its height cannot cover any of the light.
			s := &r.disc.probes[n]
			if gap := l.gap(&p, s, l.widest); times(gap, 2*spread) > times(s.radius, l.widest) {
				gaps, found = gaps+gap, found+1
			}
		}
		if found == 0 {
			continue
		}
		radius, covered := f32.AtMost(times(gaps/found, spread)+1, l.widest), float32(0)
		for n := range r.disc.samples {
			covered += f32.AtMost(f32.AtLeast(l.gap(&p, &r.disc.samples[n], radius), 0), 1)
		}
		lit := times(f32.AtMost(cos+cos, fullest), Direct)
		r.light.set(i, times(r.light.get(i), 1-times(times(covered, 1.0/samples), lit/(lit+(1-Direct)))))
	}
}
