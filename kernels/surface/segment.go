package surface

import (
	"math"

	"github.com/oriel-hpc/oriel/kernels/mesh"
)

type segment mesh.Segment

// lineEnd is an end of a segment in the picture.
type lineEnd struct {
	u, v, depth float64
	weight      float64 // of a step across the picture, for the perspective
	along       float64 // 0 at the segment's first point and 1 at its second
}

// ends returns the ends of what is in front of the eye, if anything is.
func (s *segment) ends(c *canvas) (ends [2]lineEnd, seen bool) {
	a, b := c.turn(widen(&s.At[0]).Sub(c.eye)), c.turn(widen(&s.At[1]).Sub(c.eye))
	nearest := 1e-6 * max(a.Z, b.Z)
	for i, p := range [2]vec{a, b} {
		along := float64(i)
		if p.Z < nearest {
			along = (nearest - a.Z) / (b.Z - a.Z)
			p = a.Towards(b, along)
		}
		weight := 1.0
		if c.perspective {
			weight = 1 / p.Z
		}
		ends[i] = lineEnd{p.X * weight, p.Y * weight, p.Z, weight, along}
	}
	return ends, nearest > 0
}

// draw colours the pixels within half a width of the segment. It lifts them
// towards the eye by a width, so that a line on a surface shows whole.
func (s *segment) draw(c *canvas, p *palette, width float64) {
	ends, seen := s.ends(c)
	if !seen {
		return
	}
	if s.At[0] == s.At[1] {
		width *= DotWidth
	}
	a, b, radius := &ends[0], &ends[1], width/2*c.pixel*(1+1e-6)
	du, dv := b.u-a.u, b.v-a.v
	square := du*du + dv*dv
	pixels := c.around(a.u+du/2, a.v+dv/2, math.Abs(du)/2+radius, math.Abs(dv)/2+radius)
	band := radius * math.Sqrt(square)
	for y := pixels.Y0; y < pixels.Y1; y++ {
		v := c.v(y) - a.v
		side := -a.u*dv - v*du // at u = 0; the line's band is where side + u·dv is small
		from, to := c.span(pixels, vec{X: band + side, Y: band - side, Z: 0}, vec{X: dv, Y: -dv, Z: 0})
		for x := from; x < to; x++ {
			u, t := c.u(x)-a.u, 0.0
			if square > 0 {
				t = (u*du + v*dv) / square
			}
			if c.sheets != nil && (t < 0 || t > 1) {
				continue // round ends would overlap those of the next segment, and show as beads
			}
			t = min(max(t, 0), 1)
			off, up := u-t*du, v-t*dv
			if off*off+up*up > radius*radius {
				continue
			}
			t = t * b.weight / (t*b.weight + (1-t)*a.weight)
			along := a.along + (b.along-a.along)*t
			i, depth := c.Rect.Offset(x, y), float32(c.lift(a.depth+(b.depth-a.depth)*t, width))
			if value := blend(s.Value[:], 1-along, along); c.open(i, depth) && !math.IsNaN(value) {
				c.offer(i, depth, s.shade(c, p, p.color(value), (off*off+up*up)/(radius*radius)), s.ID)
			}
		}
	}
}

// shade lights a pixel, given the square of how far it lies towards the line's side. A lit line is darker there, which
// sets it off from those behind it, and where it runs towards the light.
func (s *segment) shade(c *canvas, p *palette, color rgb, aside float64) uint32 {
	if !p.litLines || s.At[0] == s.At[1] {
		packed := p.pack(color, 1, 0)
		return min(packed>>24+uint32(c.view.UnlitShift), math.MaxUint8)<<24 | packed&0xffffff
	}
	const roundness = 0.8 // a full turn at the side would leave a line of one pixel speckled
	way := widen(&s.At[1]).Sub(widen(&s.At[0]))
	towards := way.Dot(c.light)
	return p.lit(color, math.Sqrt((1-towards*towards/way.Dot(way))*(1-times(roundness, aside))))
}
