package surface

import (
	"fmt"
	"math"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/fault"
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
	Clip      *geom.Box
	Threshold *mesh.Threshold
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
