package render

import (
	"slices"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/data/kd"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/kernels/projection"
	"github.com/oriel-hpc/oriel/render/device"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// This file is the executors' side of projection.go.

type projected struct {
	projection.Rays
	Greatest bool
}

var projectParts = data.NewReduction("render.project", func(ctx *promise.Context, part Part, q projecting) (found projected, err error) {
	q.Plan, found.Greatest = q.Plan.at(part), q.Greatest
	switch p := &q.Plan; {
	case p.adaptive():
		found.Rays, err = q.ofLeaves(ctx)
	case p.onGrid():
		found.Rays, err = q.ofGrid(ctx)
	case q.Sheets:
		found.Rays, err = q.ofSheets(ctx)
	case p.Mesh.Deal != 0 && p.Data == dataset.KindMesh:
		found.Rays, err = q.ofMesh(ctx)
	default:
		found.Rays, err = q.ofParticles(ctx)
	}
	return found, err
}, func(a, b projected) projected {
	return projected{projection.Merge(a.Rays, b.Rays, a.Greatest), a.Greatest}
})

// cover returns the wanted pixels that a box may show in.
func (q *projecting) cover(box Box) kernels.Rect {
	return q.View.Cover(q.Plan.clipped(box)).Intersect(q.Pixels)
}

// projectLoads streams some patches, which cover some pixels, through add.
func projectLoads[T any](ctx *promise.Context, cover kernels.Rect, loads []data.Load[T], add func(*promise.Context, projection.Rays, []T) error) (rays projection.Rays, err error) {
	if cover.Empty() {
		return rays, nil
	}
	if rays.Rays, err = promise.Alloc[projection.Ray](ctx, cover.Area()); err != nil {
		return rays, err
	}
	rays.Rect = cover
	clear(rays.Rays)
	return rays, data.Stream(ctx, loads, func(ctx *promise.Context, batch []T, _ bool) error { return add(ctx, rays, batch) })
}

// masked returns the plan's field, which is NaN where its threshold fails.
func (p *plan) masked() dataset.Field { return p.Threshold.Mask(p.Shown) }

func (q *projecting) addBlocks(ctx *promise.Context, rays projection.Rays, blocks [][]*kernels.Block) error {
	backend, err := device.Host(q.Backend)
	if err != nil {
		return err
	}
	return q.AddBlocks(ctx, rays, slices.Concat(blocks...), backend, ctx.Threads())
}

func (q *projecting) ofGrid(ctx *promise.Context) (projection.Rays, error) {
	p := &q.Plan
	field := p.gridField(p.masked())
	part, err := data.Divide(ctx, q.Cuts, field)
	if err != nil {
		return projection.Rays{}, err
	}
	var cover kernels.Rect
	var loads []data.Load[[]*kernels.Block]
	for _, patch := range part.Patches {
		if r := q.cover(p.Grid.Box(patch.Cells)); !r.Empty() {
			cover, loads = cover.Union(r), append(loads, data.Load[[]*kernels.Block]{Bytes: part.Bytes(patch), Get: func(ctx *promise.Context) ([]*kernels.Block, error) {
				b, err := p.block(ctx, field, patch)
				return []*kernels.Block{b}, err
			}})
		}
	}
	return projectLoads(ctx, cover, loads, q.addBlocks)
}

func (q *projecting) ofLeaves(ctx *promise.Context) (projection.Rays, error) {
	p := &q.Plan
	t, err := p.Set.Tree(ctx)
	if err != nil {
		return projection.Rays{}, err
	}
	q.View = t.OffFaces(q.View, p.Centre)
	patches, err := p.Set.LeafPatches(ctx, 1, nil, kd.Eye{})
	if err != nil {
		return projection.Rays{}, err
	}
	var cover kernels.Rect
	var loads []data.Load[[]*kernels.Block]
	for _, patch := range patches {
		if r := q.cover(t.Reach(patch.Node, p.Centre)); !r.Empty() {
			cover, loads = cover.Union(r), append(loads, data.Load[[]*kernels.Block]{Bytes: patch.Bytes, Get: func(ctx *promise.Context) (blocks []*kernels.Block, _ error) {
				leaves, err := p.leafField(p.masked()).Leaves(ctx, patch)
				for i := 0; err == nil && i < len(leaves.Pieces); i++ {
					blocks = append(blocks, leaves.Block(i, p.Centre))
				}
				return blocks, err
			}})
		}
	}
	return projectLoads(ctx, cover, loads, q.addBlocks)
}

func (q *projecting) ofMesh(ctx *promise.Context) (projection.Rays, error) {
	p := &q.Plan
	patches, err := p.Mesh.Patches()
	if err != nil {
		return projection.Rays{}, err
	}
	var cover kernels.Rect
	var loads []data.Load[*mesh.Solids]
	for _, patch := range patches {
		if r := q.cover(patch.Bounds); !r.Empty() {
			load := loadOf(ownedSolids, ownedSolidsKey{p.Mesh, patch.Index, p.Shown, p.Threshold}, int64(patch.Cells)*data.WorkingCellBytes/2)
			load.OneThread = true
			cover, loads = cover.Union(r), append(loads, load)
		}
	}
	return projectLoads(ctx, cover, loads, func(ctx *promise.Context, rays projection.Rays, solids []*mesh.Solids) error {
		backend, err := device.Host(q.Backend)
		if err != nil {
			return err
		}
		return q.AddSolids(ctx, rays, solids, backend, ctx.Threads())
	})
}

type ownedSolidsKey struct {
	Mesh      data.Mesh
	Patch     int
	Field     dataset.Field
	Threshold data.Threshold
}

func (k ownedSolidsKey) Owner() data.StepID { return k.Mesh.Set.Step }

var ownedSolids = data.NewCache("render.ownedSolids", func(ctx *promise.Context, k ownedSolidsKey) (*mesh.Solids, error) {
	defer data.CollectGarbage(ctx)
	cells, err := k.Mesh.Cells(k.Patch)
	if err != nil {
		return nil, err
	}
	defer cells.Release()
	for cell, owned := range cells.Owned {
		if !owned {
			cells.Types[cell] = dataset.EmptyCell
		}
	}
	return mesh.NewSolids(cells.Part(k.Field, k.Threshold), everywhere, func(_, _ float32) bool { return true }, false)
})

// valuedCloud is a patch of particles. order gives the place of each one's value.
type valuedCloud struct {
	centres []mesh.Point
	order   []uint32
	values  []float32
}

func (p *plan) readClouds(ctx *promise.Context) (loads []data.Load[valuedCloud], err error) {
	patches, err := p.Set.Points(ctx, dataset.OnPoints, 1)
	for _, patch := range patches {
		loads = append(loads, data.Load[valuedCloud]{Bytes: patch.Bytes(), Get: func(ctx *promise.Context) (valuedCloud, error) {
			cloud, err := patch.Cloud(ctx, p.Centre)
			if err != nil {
				return valuedCloud{}, err
			}
			values, err := patch.Values(ctx, p.masked())
			return valuedCloud{cloud.Centres, cloud.Order, values}, err
		}})
	}
	return loads, err
}

// madeClouds is readClouds for a filter's output, which has a cell for each particle.
func (p *plan) madeClouds(*promise.Context) (loads []data.Load[valuedCloud], err error) {
	patches, err := p.Mesh.Patches()
	for _, patch := range patches {
		loads = append(loads, data.Load[valuedCloud]{Bytes: data.PointBytes * int64(patch.Cells), OneThread: true, Get: func(*promise.Context) (c valuedCloud, _ error) {
			cells, err := p.Mesh.Cells(patch.Index)
			if err != nil {
				return c, err
			}
			defer cells.Release()
			own, t := cells.WithoutGhosts(), &p.Threshold
			tested := own.Field(t.Field).Values
			for _, point := range own.Connectivity {
				if tested == nil || tested[point] >= float32(t.Min) && tested[point] <= float32(t.Max) {
					c.centres, c.order = append(c.centres, mesh.Point(own.Points[3*int(point):])), append(c.order, uint32(point))
				}
			}
			c.values = slices.Clone(own.Field(p.Shown).Values)
			return c, nil
		}})
	}
	return loads, err
}

func (q *projecting) ofParticles(ctx *promise.Context) (projection.Rays, error) {
	list := q.Plan.readClouds
	if q.Plan.Made {
		list = q.Plan.madeClouds
	}
	loads, err := list(ctx)
	if err != nil {
		return projection.Rays{}, err
	}
	return projectLoads(ctx, q.Pixels, loads, func(ctx *promise.Context, rays projection.Rays, clouds []valuedCloud) (err error) {
		for i := 0; i < len(clouds) && err == nil; i++ {
			err = q.AddParticles(ctx, rays, clouds[i].centres, clouds[i].order, clouds[i].values, q.Spread, ctx.Threads())
		}
		return err
	})
}
