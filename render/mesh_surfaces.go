package render

import (
	"cmp"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/kernels/surface"
	"github.com/oriel-hpc/oriel/render/device"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// meshLoads lists the patches that may show, nearer ones first, so that they hide the others before those are drawn.
func (p *plan) meshLoads(w window) (loads []surfaceLoad, err error) {
	patches, err := p.Mesh.Patches()
	if w.view != nil {
		depth := func(patch data.MeshPatch) float64 { return patch.Bounds.Middle().Dot(w.view.Forward) }
		slices.SortFunc(patches, func(a, b data.MeshPatch) int { return cmp.Compare(depth(a), depth(b)) })
	}
	built, packed := meshSurfaces, planKey{*p}.packed()
	if p.Kind == Particles {
		built = madeSpheres
	}
	for _, patch := range patches {
		margin := p.Grain + min(p.largestRadius(&patch), math.MaxFloat32)
		reach := p.Images.Around(p.clipped(patch.Bounds).Grow(Vec3{margin, margin, margin}))
		if w.misses(reach, &p.Style) || p.Filter.Misses(patch.Bounds, patch.Range(p.Filter.Field)) {
			continue
		}
		load := loadOf(built, meshKey{packed, patch.Index}, int64(patch.Cells)*data.WorkingCellBytes)
		if load.OneThread = true; p.Grain > 0 {
			load.Bytes = 0
		}
		loads = append(loads, load)
	}
	return loads, err
}

type meshKey struct {
	packedPlan
	Patch int
}

var meshSurfaces = data.NewCache("render.meshSurface", func(ctx *promise.Context, k meshKey) (*device.Surface, error) {
	p := k.Plan.Unpack()
	shapes, err := meshShapes.Get(ctx, meshKey{planKey{p}.ofShapes().packed(), k.Patch})
	if err != nil {
		return nil, err
	}
	return shapes.Restyled(p.Style, p.Images)
})

// meshShapes holds the triangles and lines of a patch apart from their style, so that a change of colours keeps them.
var meshShapes = data.NewCache("render.meshShapes", func(ctx *promise.Context, k meshKey) (*device.Surface, error) {
	defer data.CollectGarbage(ctx)
	p := k.Plan.Unpack()
	cells, err := p.Mesh.Cells(k.Patch)
	if err != nil {
		return nil, err
	}
	defer cells.Release()
	part := cells.Part(p.Color, p.Threshold)
	if part.Clip, part.Edges = p.Clip, p.Edges; p.Kind == Tubes {
		return device.NewSurface(p.tubes(ctx, cells, part))
	}
	shapes, err := p.Filter.Shapes(ctx, cells, part)
	if err != nil {
		return nil, err
	}
	defer shapes.Release()
	if p.Grain > 0 {
		shapes = shapes.Snapped(p.Grain)
	}
	return device.NewSurface(surface.NewGeometry(ctx, shapes, noStyle, 1))
})
