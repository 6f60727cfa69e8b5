package render

import (
	"context"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/kernels/surface"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// planSizes gives a plan of spheres or tubes its radii and its periodic images.
func (s *Step) planSizes(ctx context.Context, p *plan, l *Layer) (err error) {
	if !l.Kind.Takes("radius") {
		return nil
	}
	header := s.Header(l.Source)
	p.Images = ImagesOf(header.Cell, l.Replicate)
	p.Bounds = p.Images.Around(p.Bounds)
	if p.Radii, err = l.RadiusRule(header, s.Field(l.Source, "").Derived); err == nil && p.Radii.Field != "" {
		p.Sized, err = s.Reading(ctx, l.Source, p.Radii.Field, dataset.Range{})
	}
	p.Radius = p.Radii.Largest(0)
	return err
}

// ImagesOf returns so many periodic images of a cell. Either may be nil, for just what is there.
func ImagesOf(cell *dataset.SimulationCell, counts *[3]int) surface.Images {
	if cell == nil || counts == nil {
		return surface.Images{}
	}
	return surface.Images{Counts: *counts, Edges: [3]Vec3{cell.Edges[0], cell.Edges[1], cell.Edges[2]}}
}

// tubes returns those round the lines of a patch, with no style.
func (p *plan) tubes(ctx *promise.Context, cells *data.Cells, part mesh.Part) (surface.Layer, error) {
	all, err := mesh.Tubes(ctx, part, mesh.Tubing{By: cells.Field(p.Sized), RadiusOf: p.radiusOf, Whole: p.Sticks})
	if err != nil {
		return nil, err
	}
	return surface.NewTubes(ctx, all, p.Sticks, noStyle, 1)
}

// radiusOf returns the radius for a value of the field that sizes the plan's spheres or tubes, as that is read.
func (p *plan) radiusOf(value float32) float32 {
	if p.Sized.Rescale == (dataset.Rescale{}) {
		return float32(p.Radii.Of(float64(value)))
	}
	return float32(p.Radii.Of(p.Sized.Rescale.Undo(float64(value))))
}

// largestRadius returns a bound on the radii in a patch.
func (p *plan) largestRadius(patch *data.MeshPatch) float64 {
	return p.Radii.Largest(p.Sized.Rescale.Undo(float64(patch.Range(p.Sized).Max)))
}
