package render

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/data/kd"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/filter"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/surface"
	"github.com/oriel-hpc/oriel/render/device"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// gridField returns one of the plan's fields as samples of its grid.
func (p *plan) gridField(f dataset.Field) data.GridField {
	field := data.GridField{Set: p.Set, Field: f, Mesh: p.Mesh}
	if p.CarriedOver {
		field.Onto, field.Centre = p.Grid, p.Centre
	}
	return field
}

// distinct returns some fields without those that repeat or are none.
func distinct(fields []data.GridField) (kept []data.GridField) {
	for _, f := range fields {
		if f.Field.Name != "" && !slices.ContainsFunc(kept, func(other data.GridField) bool { return reflect.DeepEqual(f, other) }) {
			kept = append(kept, f)
		}
	}
	return kept
}

// block returns a field's samples in a patch, as the kernels take them.
func (p *plan) block(ctx *promise.Context, f data.GridField, patch data.GridPatch) (*kernels.Block, error) {
	b, err := p.blockAnywhere(ctx, f, patch)
	if err != nil {
		return nil, err
	}
	return b, b.Fetch()
}

// blockAnywhere is block for the layers that can leave a simulation's values on its GPU.
func (p *plan) blockAnywhere(ctx *promise.Context, f data.GridField, patch data.GridPatch) (*kernels.Block, error) {
	return blockFrom(ctx, f, patch, p.Centre)
}

// blockFrom counts a block's coordinates from a centre, and does not fetch its values. Any copy on a GPU goes when the block does.
func blockFrom(ctx *promise.Context, f data.GridField, patch data.GridPatch, centre Vec3) (*kernels.Block, error) {
	b, err := f.BlockAnywhere(ctx, patch)
	if err != nil {
		return nil, err
	}
	placed := b.From(centre)
	b.BeforeFree(func() { device.Release(placed) })
	return placed, nil
}

// reach returns a box round all that a patch of the plan's grid may draw. Samples and contours reach into its ghosts.
func (p *plan) reach(cells geom.Extent) Box {
	return p.clipped(p.Grid.Box(cells.Grow(1, 1).Intersect(geom.Extent{Max: p.Grid.Cells()})))
}

// frontToBack sorts a part's patches so that none hides one before it.
func frontToBack(part *data.GridPart, grid *geom.Grid, w window) {
	if w.view != nil {
		eye := kd.EyeOf(grid, w.view)
		slices.SortStableFunc(part.Patches, func(a, b data.GridPatch) int {
			return cmp.Compare(eye.Distance(a.Cells, part.Cells), eye.Distance(b.Cells, part.Cells))
		})
	}
}

// gridLoads lists the patches that may show, in the order of their files, which is the quickest to read.
func (p *plan) gridLoads(ctx *promise.Context, cuts []kd.Cut, w window) (loads []surfaceLoad, err error) {
	part, err := data.Divide(ctx, cuts, distinct([]data.GridField{p.gridField(p.Shown), p.gridField(p.Color), p.gridField(p.Threshold.Field)})...)
	if err != nil {
		return nil, err
	}
	if p.Crop != nil {
		part.Crop(*p.Crop)
	}
	for _, patch := range part.Patches {
		if reach := p.reach(patch.Cells); !w.misses(reach, &p.Style) && !p.Filter.Misses(reach, part.Range(0, patch)) {
			loads = append(loads, loadOf(gridSurfaces, gridKey{planKey{*p}, patch}, part.Bytes(patch)))
		}
	}
	return loads, nil
}

type gridKey struct {
	planKey
	data.GridPatch
}

// gridKernels draw what some filters would give straight from the samples, which is faster than making their triangles.
var gridKernels = map[filter.Kind]func(*promise.Context, surface.Source, *plan) (surface.Layer, error){
	filter.Isosurface: func(ctx *promise.Context, from surface.Source, p *plan) (surface.Layer, error) {
		return surface.NewIsosurface(ctx, from, p.Filter.Value, p.Style, ctx.Threads())
	},
	filter.Slice: func(_ *promise.Context, from surface.Source, p *plan) (surface.Layer, error) {
		return surface.NewSlice(from, p.Filter.Origin, p.Filter.Normal, p.Style)
	},
	filter.ClipPlane: func(_ *promise.Context, from surface.Source, p *plan) (surface.Layer, error) {
		return surface.NewHalved(from, p.Filter.Origin, p.Filter.Normal, p.Style)
	},
	filter.Surface: func(ctx *promise.Context, from surface.Source, p *plan) (surface.Layer, error) {
		return surface.NewBoundary(ctx, from, p.Style, ctx.Threads())
	},
}

var gridSurfaces = data.NewCache("render.gridSurface", func(ctx *promise.Context, k gridKey) (*device.Surface, error) {
	p := &k.Plan
	kernel := gridKernels[p.Filter.Kind]
	if kernel == nil || p.Edges != nil {
		return device.NewSurface(p.voxelShapes(ctx, k.GridPatch))
	}
	blocks := map[string]*kernels.Block{} // the kernels tell that two fields are one by their blocks
	get := p.block
	if p.Filter.Kind == filter.Isosurface || p.Filter.Kind == filter.Slice {
		get = p.blockAnywhere
	}
	for _, f := range p.fields() {
		if f.Name != "" && blocks[f.Name] == nil {
			b, err := get(ctx, p.gridField(f), k.GridPatch)
			if blocks[f.Name] = b; err != nil {
				return nil, err
			}
		}
	}
	from := surface.Source{Block: blocks[p.Shown.Name], Clip: p.Clip}
	if from.Block.Remote != nil {
		shown, err := p.gridField(p.Shown).BlockAnywhere(ctx, k.GridPatch)
		if err != nil {
			return nil, err
		}
		from.Crossings = shown.Crossings(ctx)
	}
	if p.Color.Name != p.Shown.Name {
		from.ColorBy = blocks[p.Color.Name]
	}
	if t := p.Threshold; t.Field.Name != "" {
		from.Threshold = &surface.Threshold{Block: blocks[t.Field.Name], Min: t.Min, Max: t.Max}
	}
	return device.NewSurface(kernel(ctx, from, p))
})

// voxelShapes returns the triangles and lines that the plan's filter gives when a patch's cells are taken as a mesh.
func (p *plan) voxelShapes(ctx *promise.Context, patch data.GridPatch) (surface.Layer, error) {
	voxels := data.Voxels{Grid: p.gridField(dataset.Field{}), Rings: p.Rings, Centre: p.Centre}
	for _, f := range distinct([]data.GridField{p.gridField(p.Shown), p.gridField(p.Color), p.gridField(p.Threshold.Field)}) {
		voxels.Fields = append(voxels.Fields, f.Field)
	}
	var all gathered
	err := voxels.Each(ctx, patch, p.interest(), all.addFiltered(ctx, p))
	if err != nil {
		return nil, err
	}
	return surface.NewGeometry(ctx, all.geometry(), p.Style, ctx.Threads())
}
