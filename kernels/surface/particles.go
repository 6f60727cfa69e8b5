package surface

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels/mesh"
)

// Particles is a patch of particles. Each slice is nil, or is in the order that they had before [NewCloud].
type Particles struct {
	Cloud  *Cloud
	XYZ    []float32 // in place of Cloud: a copy is sorted for this layer alone
	Radius float64
	Radii  []float32 // in place of Radius
	// RadiusOf, unless nil, turns each of Radii into a radius.
	RadiusOf func(float32) float32
	Values   []float32 // what is coloured; 0 without it
	// ID gives the global id of the particle that had an index; nil takes the index.
	ID func(index uint32) uint32

	// Clip and Threshold keep or drop whole particles, by centre and by value.
	Clip      *geom.Box
	Threshold *mesh.Threshold
}

// prepare gives the particles their cloud, and checks their columns.
func (p *Particles) prepare(ctx context.Context, threads int) (err error) {
	if p.Cloud == nil {
		var centres []mesh.Point
		for xyz := range slices.Chunk(p.XYZ, 3) {
			centres = append(centres, mesh.Point(xyz))
		}
		if p.Cloud, err = NewCloud(ctx, centres, make([]uint32, len(centres)), threads); err != nil {
			return err
		}
	}
	lengths := []int{len(p.Radii), len(p.Values)}
	if p.Threshold != nil {
		lengths = append(lengths, len(p.Threshold.Values))
	}
	for _, length := range lengths {
		if length != 0 && length < len(p.Cloud.Centres) {
			return fmt.Errorf("a column of %d particles has %d entries", len(p.Cloud.Centres), length)
		}
	}
	return p.sortRadii(ctx, threads)
}

// sortRadii puts a copy of the radii in the order of the cloud, in which they are drawn.
func (p *Particles) sortRadii(ctx context.Context, threads int) error {
	given := p.Radii
	if len(given) == 0 {
		return nil
	}
	p.Radii = make([]float32, len(p.Cloud.Order))
	return inRuns(ctx, threads, len(p.Radii), func(from, to int) {
		for i := from; i < to; i++ {
			if p.Radii[i] = given[p.Cloud.Order[i]]; p.RadiusOf != nil {
				p.Radii[i] = p.RadiusOf(p.Radii[i])
			}
		}
	})
}

// alike reports whether all the particles are drawn, in one colour.
func (p *Particles) alike() bool {
	return len(p.Values) == 0 && len(p.Radii) == 0 && p.Clip == nil && p.Threshold == nil
}

// tint is a particle's red, green and blue, and then 1 if it is drawn.
type tint [4]uint8

func (t tint) color() rgb { return rgb{float32(t[0]), float32(t[1]), float32(t[2])} }

// tint returns the tint of a particle, by its place in the cloud.
func (p *Particles) tint(i int, palette *palette) tint {
	var value float64
	if len(p.Values) > 0 {
		value = float64(p.Values[p.Cloud.Order[i]])
	}
	if math.IsNaN(value) || !p.keeps(i) {
		return tint{}
	}
	c := palette.color(value)
	return tint{uint8(c.r + 0.5), uint8(c.g + 0.5), uint8(c.b + 0.5), 1}
}

func (p *Particles) radius(i int) float32 {
	if len(p.Radii) > 0 {
		return p.Radii[i]
	}
	return float32(p.Radius)
}

func (p *Particles) keeps(i int) bool {
	if t := p.Threshold; t != nil && len(t.Values) > 0 && !passes(t.Values[p.Cloud.Order[i]], t.Min, t.Max) {
		return false
	}
	for axis := 0; axis < 3 && p.Clip != nil; axis++ {
		if !passes(p.Cloud.Centres[i][axis], p.Clip.Min[axis], p.Clip.Max[axis]) {
			return false
		}
	}
	radius := p.radius(i)
	return radius > 0 && radius < math.MaxFloat32/4
}
