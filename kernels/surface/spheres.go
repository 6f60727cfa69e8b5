package surface

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/mesh"
)

// Particles is one rank's share of some particles. Each slice but XYZ is nil
// or has one entry a particle.
type Particles struct {
	XYZ     []float32
	Radius  float64
	Radii   []float32 // in place of Radius
	Values  []float32 // what is coloured; 0 without it
	FirstID uint32    // the global id of the first particle, from which the others count
	IDs     []uint32  // in place of FirstID

	// Clip and Threshold keep or drop whole particles, by centre and by value.
	Clip      *kernels.Box
	Threshold *mesh.Threshold
}

type sphere struct {
	centre mesh.Point
	radius float32
	color  [3]uint8
	id     uint32
}

type spheres struct {
	tree    tree[sphere]
	palette *palette
}

// NewSpheres returns a layer of particles as spheres, without those that lack
// a finite place, a radius above 0 or a value. It keeps none of p's slices.
func NewSpheres(ctx context.Context, p Particles, style Style, threads int) (Layer, error) {
	palette, err := newPalette(style)
	if err != nil {
		return nil, err
	}
	if err := p.check(); err != nil {
		return nil, err
	}
	all := make([]sphere, len(p.XYZ)/3)
	err = inRuns(ctx, threads, len(all), func(from, to int) {
		for i := from; i < to; i++ {
			p.read(i, &all[i], palette)
		}
	})
	if err != nil {
		return nil, err
	}
	tree, err := newTree(ctx, slices.DeleteFunc(all, func(s sphere) bool { return !(s.radius > 0) }), (*sphere).bounds, 32, threads)
	return &spheres{tree, palette}, err
}

func (p *Particles) check() error {
	count := len(p.XYZ) / 3
	if count > math.MaxInt32 {
		return fault.Inputf("one rank has %d particles, and the limit is %d; use more ranks", count, math.MaxInt32)
	}
	lengths := []int{len(p.Radii), len(p.Values), len(p.IDs)}
	if p.Threshold != nil {
		lengths = append(lengths, len(p.Threshold.Values))
	}
	for _, length := range lengths {
		if length != 0 && length != count {
			return fmt.Errorf("a column of %d particles has %d entries", count, length)
		}
	}
	return nil
}

// read sets s to a particle, with a radius of 0 if it is not drawn.
func (p *Particles) read(i int, s *sphere, palette *palette) {
	s.centre, s.radius, s.id = mesh.Point(p.XYZ[3*i:]), float32(p.Radius), p.FirstID+uint32(i)
	if len(p.Radii) > 0 {
		s.radius = p.Radii[i]
	}
	if len(p.IDs) > 0 {
		s.id = p.IDs[i]
	}
	var value float64
	if len(p.Values) > 0 {
		value = float64(p.Values[i])
	}
	if math.IsNaN(value) || !p.keeps(i, s) {
		s.radius = 0
		return
	}
	c := palette.color(value)
	s.color[0], s.color[1], s.color[2] = uint8(c.r+0.5), uint8(c.g+0.5), uint8(c.b+0.5)
}

func (p *Particles) keeps(i int, s *sphere) bool {
	if t := p.Threshold; t != nil && len(t.Values) > 0 && !passes(t.Values[i], t.Min, t.Max) {
		return false
	}
	for axis, x := range &s.centre {
		if !(math.Abs(float64(x))+float64(s.radius) < math.MaxFloat32/2) || p.Clip != nil && !passes(x, p.Clip.Min[axis], p.Clip.Max[axis]) {
			return false
		}
	}
	return true
}

// passes rounds the limits as the data was, so that 0.1 is at most 0.1.
func passes(value float32, least, greatest float64) bool {
	return value >= float32(least) && value <= float32(greatest)
}

func (s *sphere) bounds() (b bounds) {
	for axis, x := range &s.centre {
		reach := s.radius + 0x1p-22*(s.radius+float32(math.Abs(float64(x)))) // outwards, however the sums round
		b.lo[axis], b.hi[axis] = x-reach, x+reach
	}
	return b
}

func (l *spheres) Cover(view *kernels.View) kernels.Rect { return l.tree.cover(view, 0) }

func (l *spheres) draw(c canvas) {
	l.tree.walk(&c, 0, func(leaf []sphere) {
		for i := range leaf {
			l.drawSphere(&c, &leaf[i])
		}
	})
}

func (l *spheres) drawSphere(c *canvas, s *sphere) {
	fromEye, radius := widen(s.centre).sub(c.eye), float64(s.radius)
	centre := c.turn(fromEye)
	// A pixel's ray is (u, v)·spread + t·(u·fan, v·fan, 1), where t is 0 at the centre's depth.
	spread, fan := 1.0, 0.0
	if c.perspective {
		spread, fan = centre.z, 1
	}
	var pixels kernels.Rect
	switch {
	case !c.perspective:
		pixels = c.around(centre.x, centre.y, radius, radius)
	case centre.z > 2*radius:
		at, size := centre.scale(1/centre.z), radius/(centre.z-radius)
		pixels = c.around(at.x, at.y, size*(1+at.x*at.x/2), size*(1+at.y*at.y/2))
	default:
		reach := vec{radius, radius, radius}
		pixels, _ = c.footprint(fromEye.sub(reach), fromEye.add(reach), 0)
	}
	near := float32(centre.z - radius*(1+1e-6))
	for y := pixels.Y0; y < pixels.Y1; y++ {
		v := c.v(y)
		dy := v*spread - centre.y
		for x, i := pixels.X0, c.Rect.Offset(pixels.X0, y); x < pixels.X1; x, i = x+1, i+1 {
			if c.Depth[i] < near {
				continue
			}
			u := c.u(x)
			dx := u*spread - centre.x
			a, b := 1+fan*(u*u+v*v), fan*(dx*u+dy*v)
			square := b*b - a*(dx*dx+dy*dy-radius*radius)
			if square < 0 {
				continue
			}
			root := math.Sqrt(square)
			t := (-b - root) / a
			cos := -t / radius
			if centre.z+t <= 0 { // the eye's plane cuts the front away
				t = (root - b) / a
				cos = t / radius
			}
			if depth := float32(centre.z + t); c.open(i, depth) {
				color := rgb{float32(s.color[0]), float32(s.color[1]), float32(s.color[2])}
				c.offer(i, depth, l.palette.lit(color, cos), s.id)
			}
		}
	}
}
