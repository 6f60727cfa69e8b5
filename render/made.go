package render

import (
	"cmp"
	"slices"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/filter"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/kernels/surface"
	"github.com/oriel-hpc/oriel/render/device"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// This file has what is particular to drawing a filter's output.

// View returns a step that draws another view of the same data, such as [filter.Derive] gives.
func (s *Step) View(view *data.Step) *Step { return &Step{Step: view, stepDrawing: s.stepDrawing} }

// fused returns the layers with those that can be drawn straight from the large grid or mesh that their source is made of turned into layers of that.
func (s *Step) fused(layers []Layer) []Layer {
	layers = slices.Clone(layers)
	for i := range layers {
		l := &layers[i]
		f, from, isDirect := filter.OfLargeGrid(s.Step, l.Source)
		origin, normal, whole, isHalf := filter.Halving(s.Step, l.Source)
		switch r := s.Recipe(l.Source); {
		case (l.Kind == Volume || l.Kind == Projection) && r != nil && r.Masked != nil:
			if t := l.Threshold; t != nil {
				l.Threshold = &Threshold{Field: cmp.Or(t.Field, l.Field), Min: t.Min, Max: t.Max}
			}
			l.Source, l.Field = r.From, r.Masked(l.Field)
		case l.Kind != Surface || l.Edges != nil || l.Threshold != nil:
		case isHalf && l.Clip == nil:
			l.Source, l.Halved, l.Origin, l.Normal = whole, true, origin, normal
		case !isDirect:
		case f.Kind == filter.Slice:
			l.Kind, l.Source, l.Origin, l.Normal = Slice, from, f.Origin, f.Normal
		case l.Field == "":
			l.Kind, l.Source, l.Field, l.Value, l.Colors = Isosurface, from, f.Field.Name, f.Value, l.Colors[:1]
		default:
			l.Kind, l.Source, l.Field, l.Value, l.ColorBy = Isosurface, from, f.Field.Name, f.Value, l.Field
		}
	}
	return layers
}

// madeSpheres holds the spheres at the points of one patch of a filter's output. Each has the id of its first cell.
var madeSpheres = data.NewCache("render.madeSpheres", func(ctx *promise.Context, k meshKey) (*device.Surface, error) {
	p := k.Plan.Unpack()
	dealt, err := p.Mesh.Cells(k.Patch)
	if err != nil {
		return nil, err
	}
	defer dealt.Release()
	own := dealt.WithoutGhosts()
	count := len(own.Points) / 3
	if err := ctx.Reserve(data.PointBytes * int64(count)); err != nil {
		return nil, err
	}
	centres, ids := make([]mesh.Point, count), make([]uint32, count)
	for cell, id := range slices.Backward(own.IDs) {
		for _, point := range own.Corners(cell) {
			centres[point], ids[point] = mesh.Point(own.Points[3*int(point):]), uint32(data.SourceID(id))
		}
	}
	particles := surface.Particles{ID: func(i uint32) uint32 { return ids[i] }, Values: slices.Clone(own.Field(p.Color).Values), Radius: p.Radius, Clip: p.Clip}
	particles.Radii, particles.RadiusOf = own.Field(p.Sized).Values, p.radiusOf
	if t := p.Threshold; t.Field.Name != "" {
		particles.Threshold = &mesh.Threshold{Field: mesh.Field{Values: slices.Clone(own.Field(t.Field).Values)}, Min: t.Min, Max: t.Max}
	}
	if particles.Cloud, err = surface.NewCloud(ctx, centres, make([]uint32, count), 1); err != nil {
		return nil, err
	}
	return device.NewSurface(p.Images.Repeat(surface.NewSpheres(ctx, particles, p.Style, 1)))
})
