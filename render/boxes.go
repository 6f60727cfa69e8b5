package render

import (
	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/kernels/surface"
	"github.com/oriel-hpc/oriel/render/device"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// boxes holds the edges of a part's share of an adaptive grid's blocks. Their values are their levels.
var boxes = data.NewCache("render.boxes", func(ctx *promise.Context, k planKey) (*device.Surface, error) {
	p := &k.Plan
	h, err := p.Set.Hierarchy(ctx)
	if err != nil {
		return nil, err
	}
	var all mesh.Geometry
	for i := p.Set.Part.Index; i < len(h.AMR.Blocks); i += p.Set.Part.Of {
		b := h.AMR.Blocks[i]
		if level := float64(b.Level); level < p.Threshold.Min || level > p.Threshold.Max {
			continue
		}
		grid := h.LevelGrid(b.Level)
		var box Box
		for axis, last := range grid.PointsOf(b.Cells).Grow(0, -1).Max {
			box.Min[axis], box.Max[axis] = grid.Position(axis, b.Cells.Min[axis]), grid.Position(axis, last)
		}
		for _, edge := range mesh.Outline(outlineCorners(nil, box.From(p.Centre), p.Centre)).Segments {
			// Of two edges at one place, that with the lower id shows, which should be the finer block's.
			edge.Value, edge.ID = [2]float32{float32(b.Level), float32(b.Level)}, uint32(len(h.AMR.Blocks)-1-i)
			all.Segments = append(all.Segments, edge)
		}
	}
	return device.NewSurface(surface.NewGeometry(ctx, all.Clipped(p.Clip), p.Style, ctx.Threads()))
})
