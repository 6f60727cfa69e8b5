package render

import (
	"context"
	"slices"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/kernels/projection"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// A ray has no length in a sheet. So a mesh that has no solids is projected by the places where rays cross it.

// weighCells says how the cells of a mesh that has been dealt out count.
func (s *Step) weighCells(ctx context.Context, q *projecting) error {
	dimension, err := highestDimension.Run(ctx, s.Cluster, q.Plan.Mesh)
	switch {
	case err != nil:
	case dimension == 2:
		q.Sheets, q.MostWeight = true, projection.SheetsWeight
	case dimension == 3 && q.Plan.Bounds.Solid():
		q.MostWeight = q.Plan.Bounds.Diagonal()
	default:
		err = fault.Inputf("the mesh has neither solids nor sheets for a ray to pass through; use a surface layer")
	}
	return err
}

var highestDimension = data.NewReduction("render.highestDimension", func(_ *promise.Context, part Part, m data.Mesh) (highest int, err error) {
	patches, err := m.At(part).Patches()
	for i := 0; i < len(patches) && highest < 3; i++ {
		cells, err := m.At(part).Cells(patches[i].Index)
		if err != nil {
			return 0, err
		}
		for _, kind := range slices.Compact(cells.Types) {
			highest = max(highest, mesh.Dimensions(kind))
		}
		cells.Release()
	}
	return highest, err
}, func(a, b int) int { return max(a, b) })

func (q *projecting) ofSheets(ctx *promise.Context) (projection.Rays, error) {
	p := &q.Plan
	patches, err := p.Mesh.Patches()
	if err != nil {
		return projection.Rays{}, err
	}
	var cover kernels.Rect
	var loads []data.Load[data.MeshPatch]
	for _, patch := range patches {
		if r := q.cover(patch.Bounds); !r.Empty() {
			cover, loads = cover.Union(r), append(loads, data.Load[data.MeshPatch]{Get: func(*promise.Context) (data.MeshPatch, error) { return patch, nil }})
		}
	}
	return projectLoads(ctx, cover, loads, func(ctx *promise.Context, rays projection.Rays, patches []data.MeshPatch) (err error) {
		for i := 0; i < len(patches) && err == nil; i++ {
			err = q.addSheets(ctx, rays, patches[i].Index)
		}
		return err
	})
}

func (q *projecting) addSheets(ctx *promise.Context, rays projection.Rays, patch int) error {
	defer data.CollectGarbage(ctx)
	cells, err := q.Plan.Mesh.Cells(patch)
	if err != nil {
		return err
	}
	defer cells.Release()
	shapes, err := mesh.Surface(ctx, cells.Part(q.Plan.Shown, q.Plan.Threshold))
	if err != nil {
		return err
	}
	defer shapes.Release()
	return q.AddSheets(ctx, rays, shapes.Triangles, ctx.Threads())
}
