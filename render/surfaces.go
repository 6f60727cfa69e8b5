package render

import (
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/kernels/surface"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// surfaces returns the part's share of the opaque layers, and builds those that have changed.
func (d *drawing) surfaces(ctx *promise.Context, part Part) ([]surface.Layer, error) {
	w, err := layersOf(ctx, d.Step, part)
	if err != nil {
		return nil, err
	}
	plans := d.Plans.Opaque
	w.surfaces = append(w.surfaces, make([]built[surface.Layer], max(len(plans)-len(w.surfaces), 0))...)
	w.surfaces = slices.Delete(w.surfaces, len(plans), len(w.surfaces))
	drawn := make([]surface.Layer, len(plans))
	for i := range plans {
		p := &plans[i]
		held, err := p.gridBlocks(ctx, part)
		if err != nil {
			return nil, err
		}
		drawn[i], err = w.surfaces[i].get(plans[i:i+1], held[:], func() (surface.Layer, error) { return p.surface(ctx, part, held) })
		if err != nil {
			return nil, err
		}
	}
	return drawn, nil
}

// gridFields returns what an opaque layer of a grid shows, is coloured by and tests. Each may be none.
func (p *plan) gridFields() (fields [3]dataset.Field) {
	if p.Data != dataset.KindVolume {
		return fields
	}
	return [3]dataset.Field{p.Shown, p.Color, p.Filter.Field}
}

// gridBlocks returns the blocks of those fields, or nil.
func (p *plan) gridBlocks(ctx *promise.Context, part Part) (held [3]*kernels.Block, err error) {
	for i, f := range p.gridFields() {
		if f.Name == "" {
			continue
		}
		b, err := blocks.Get(ctx, fieldKey{p.Input.at(part), f})
		if err != nil {
			return held, err
		}
		held[i] = b.Block
	}
	return held, nil
}

func (p *plan) surface(ctx *promise.Context, part Part, held [3]*kernels.Block) (surface.Layer, error) {
	switch {
	case p.Kind == Outline && part.Index == 0:
		return surface.NewGeometry(ctx, mesh.Outline(p.Corners), p.Style, ctx.Threads())
	case p.Kind == Outline:
		return surface.NewGeometry(ctx, mesh.Geometry{}, p.Style, ctx.Threads())
	case p.Kind == Particles:
		return p.spheres(ctx, cloudKey{p.Input.at(part), p.Centre})
	case p.Data == dataset.KindVolume:
		return p.gridSurface(ctx, held)
	}
	geometry, err := p.geometry(ctx, p.Input.at(part))
	if err != nil {
		return nil, err
	}
	return surface.NewGeometry(ctx, geometry, p.Style, ctx.Threads())
}

// placed returns a block, or nil, with the plan's centre as the origin of its coordinates.
func (p *plan) placed(b *kernels.Block) *kernels.Block {
	if b == nil || p.Centre == (Vec3{}) {
		return b
	}
	moved := *b
	moved.Grid = recentre(b.Grid, p.Centre)
	return &moved
}

func (p *plan) gridSurface(ctx *promise.Context, held [3]*kernels.Block) (surface.Layer, error) {
	from := surface.Source{Block: p.placed(held[0]), Clip: p.Clip}
	if held[1] != held[0] {
		from.ColorBy = p.placed(held[1])
	}
	if held[2] != nil {
		from.Threshold = &surface.Threshold{Block: p.placed(held[2]), Min: p.Filter.Min, Max: p.Filter.Max}
	}
	switch p.Kind {
	case Isosurface:
		return surface.NewIsosurface(ctx, from, p.Value, p.Style, ctx.Threads())
	case Slice:
		return surface.NewSlice(from, p.Origin, p.Normal, p.Style)
	}
	return surface.NewBoundary(ctx, from, p.Style, ctx.Threads())
}

func (p *plan) spheres(ctx *promise.Context, key cloudKey) (surface.Layer, error) {
	c, err := clouds.Get(ctx, key)
	if err != nil {
		return nil, err
	}
	particles := surface.Particles{XYZ: c.xyz, ID: func(i uint32) uint32 { return c.ids[i] }, Radius: p.Radius, Clip: p.Clip}
	if particles.Values, err = key.column(ctx, p.Color); err != nil {
		return nil, err
	}
	tested, err := key.column(ctx, p.Filter.Field)
	if err != nil {
		return nil, err
	}
	if tested != nil {
		particles.Threshold = &mesh.Threshold{Field: mesh.Field{Values: tested}, Min: p.Filter.Min, Max: p.Filter.Max}
	}
	return surface.NewSpheres(ctx, particles, p.Style, ctx.Threads())
}

// geometry returns the triangles and lines of the part's cells of a mesh.
func (p *plan) geometry(ctx *promise.Context, in input) (mesh.Geometry, error) {
	d, err := opened.Get(ctx, in)
	if err != nil {
		return mesh.Geometry{}, err
	}
	// Outer faces and normals depend on the cells around the part's own, and cell values on those around them.
	key := in.ownPieces(&d.Header, p.Centre).withNeighbours(p.Pieces)
	if shown, _ := d.Resolve(p.Shown); p.Kind == Isosurface && shown.Association == dataset.OnCells {
		key = key.withNeighbours(p.Pieces)
	}
	part, err := key.part(ctx, p.Color, p.Filter)
	if err != nil {
		return mesh.Geometry{}, err
	}
	switch part.Clip = p.Clip; p.Kind {
	case Surface:
		return mesh.Surface(ctx, part)
	case Slice:
		return mesh.Slice(ctx, part, p.Origin, p.Normal)
	}
	shown, err := key.field(ctx, p.Shown)
	if err != nil {
		return mesh.Geometry{}, err
	}
	return mesh.Isosurface(ctx, part, shown, p.Value)
}
