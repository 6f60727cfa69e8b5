package render

import (
	"reflect"
	"slices"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/data/amr"
	"github.com/oriel-hpc/oriel/data/kd"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/volume"
	"github.com/oriel-hpc/oriel/render/device"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// This file draws the volume layers of an adaptive grid. Their steps count in the cells of each level.

// shareHierarchy refuses volume layers that cannot be sampled together, one of which is of an adaptive grid.
func (s *Step) shareHierarchy(volumes []plan) error {
	first := &volumes[slices.IndexFunc(volumes, func(p plan) bool { return p.adaptive() })]
	for i := range volumes {
		a, b := s.Header(first.Source), s.Header(volumes[i].Source)
		if a != b && (!reflect.DeepEqual(a.Grid, b.Grid) || !reflect.DeepEqual(a.AMR, b.AMR)) {
			return fault.Inputf("layer %d is a volume of an adaptive grid, and layer %d is one of data with other cells; draw one as isosurfaces or slices",
				int(first.Style.Layer)+1, int(volumes[i].Style.Layer)+1)
		}
	}
	return nil
}

// placeAmongLeaves returns the view in which the volumes are drawn, and how many parts come before one in it.
func (d *drawing) placeAmongLeaves(ctx *promise.Context, part Part, view kernels.View) (kernels.View, int, error) {
	t, err := d.Volumes[0].Set.At(part).Tree(ctx)
	if err != nil {
		return view, 0, err
	}
	view = t.OffFaces(view, d.Centre)
	return view, t.Place(part.Index, part.Of, t.EyeOf(&view, d.Centre)), nil
}

func (p *plan) volumeLeaves() data.LeafField { return p.leafField(p.volumeField().Field) }

// leafVolumes is [drawing.volumes] for an adaptive grid.
func (d *drawing) leafVolumes(ctx *promise.Context, plans []plan, fields int, w window) (loads []data.Load[*device.Volumes], err error) {
	t, err := plans[0].Set.Tree(ctx)
	if err != nil {
		return nil, err
	}
	var eye kd.Eye
	if w.view != nil {
		eye = t.EyeOf(w.view, d.Centre)
	}
	patches, err := plans[0].Set.LeafPatches(ctx, fields, nil, eye)
	for _, patch := range slices.Backward(patches) {
		shows := func(p plan) bool {
			return !w.misses(p.clipped(t.Reach(patch.Node, d.Centre)), &p.Style) && p.absorbs(p.volumeLeaves().Range(ctx, patch))
		}
		if !patch.Streamed || slices.ContainsFunc(plans, shows) {
			loads = append(loads, loadOf(leafMarchers, leafVolumeKey{volumeKey{Serial: d.VolumesSerial, Plans: plans}, patch}, patch.Bytes))
		}
	}
	return loads, err
}

type leafVolumeKey struct {
	volumeKey
	Patch data.LeafPatch
}

var leafMarchers = data.NewCache("render.leafVolumes", func(ctx *promise.Context, k leafVolumeKey) (*device.Volumes, error) {
	t, err := k.Plans[0].Set.Tree(ctx)
	if err != nil {
		return nil, err
	}
	first, end := t.Span(k.Patch.Node)
	bricks := make([][]volume.Layer, end-first)
	for n := range k.Plans {
		p := &k.Plans[n]
		leaves, err := p.volumeLeaves().Leaves(ctx, k.Patch)
		if err == nil && p.Shade {
			err = leaves.FillGhosts(ctx)
		}
		if err != nil {
			return nil, err
		}
		leaves.BeforeChange(device.Release)
		for i := range bricks {
			layer, spacing := p.volumeLayer(leaves.Block(i, p.Centre)), t.Spacing(t.Bricks[first+i].Level)
			layer.Step, layer.Clip = p.Step*slices.Min(spacing[:]), new(layer.Block.Box(layer.Block.Owned))
			if p.Clip != nil {
				*layer.Clip = layer.Clip.Intersect(*p.Clip)
			}
			bricks[i] = append(bricks[i], layer)
		}
	}
	frontToBack := func(view *kernels.View) (order []int) {
		for _, n := range t.FrontToBack(k.Patch.Node, t.EyeOf(view, k.Plans[0].Centre), func(amr.Node) bool { return false }) {
			brick, _ := t.Span(n)
			order = append(order, brick-first)
		}
		return order
	}
	return device.NewBricks(volume.NewBricks(ctx, bricks, frontToBack, ctx.Threads()))
})
