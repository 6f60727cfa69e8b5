package render

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/data/amr"
	"github.com/oriel-hpc/oriel/data/kd"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/filter"
	"github.com/oriel-hpc/oriel/internal/parallel"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/kernels/surface"
	"github.com/oriel-hpc/oriel/render/device"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// This file draws the opaque layers of an adaptive grid.

func (p *plan) adaptive() bool { return p.Data == dataset.KindAMR }

// sectionOf returns the plane in which a layer of an adaptive grid lies, or nil. A flat grid's surface is a slice too.
func sectionOf(l *Layer, h *dataset.Header) *amr.Plane {
	switch flat := slices.Index(h.Grid.Dims[:], 1); {
	case h.Kind != dataset.KindAMR:
	case l.Kind.IsPlane():
		return &amr.Plane{Origin: l.Origin, Normal: l.Normal}
	case l.Kind.Definition().Filter == filter.Surface && flat >= 0 && !slices.Contains(h.Grid.Dims[flat+1:], 1):
		plane := &amr.Plane{Origin: h.Grid.Origin}
		plane.Normal[flat] = 1
		return plane
	}
	return nil
}

// reading is [data.Step.Reading] for one of a layer's fields.
func (s *Step) reading(ctx context.Context, p *plan, l *Layer, name Field) (dataset.Field, error) {
	if p.Section != nil {
		return s.ReadingOn(ctx, l.Source, name, l.Interest(name), *p.Section)
	}
	return s.Reading(ctx, l.Source, name, l.Interest(name))
}

// forgetSections drops what was read for slices that have moved.
func (d *drawing) forgetSections(ctx *promise.Context) {
	var planes []amr.Plane
	for p := range d.plans {
		if p.Section != nil {
			planes = append(planes, *p.Section)
		}
	}
	if planes != nil {
		data.ForgetSections(ctx, d.Step, append(planes, d.PlanesBeside...))
	}
}

func (p *plan) leafField(f dataset.Field) data.LeafField {
	return data.LeafField{Set: p.Set, Field: f, Plane: p.Section}
}

// namedFields lists what the plan reads, each once.
func (p *plan) namedFields() (fields []dataset.Field) {
	for _, f := range p.fields() {
		if f.Name != "" && !slices.ContainsFunc(fields, func(other dataset.Field) bool { return other.Name == f.Name }) {
			fields = append(fields, f)
		}
	}
	return fields
}

type leafKey struct {
	planKey
	data.LeafPatch
}

// leafLoads lists the patches that may show.
func (p *plan) leafLoads(ctx *promise.Context, w window) (loads []surfaceLoad, err error) {
	t, err := p.Set.Tree(ctx)
	if err != nil {
		return nil, err
	}
	patches, err := p.Set.LeafPatches(ctx, max(len(p.namedFields()), 1), p.Section, kd.Eye{})
	built := leafSurfaces
	if p.Section != nil {
		built = leafSlices
	}
	for _, patch := range patches {
		if !w.misses(p.clipped(t.Reach(patch.Node, p.Centre)), &p.Style) {
			loads = append(loads, loadOf(built, leafKey{planKey{*p}, patch}, patch.Bytes))
		}
	}
	return loads, err
}

var leafSlices = data.NewCache("render.leafSlice", func(ctx *promise.Context, k leafKey) (*device.Surface, error) {
	p, read := &k.Plan, map[string]*data.Leaves{}
	for _, f := range p.namedFields() {
		l, err := p.leafField(f).Leaves(ctx, k.LeafPatch)
		if read[f.Name] = l; err != nil {
			return nil, err
		}
		l.BeforeChange(device.Release)
	}
	shown := read[p.Shown.Name]
	grids := make([]surface.Sliced, len(shown.Pieces))
	for i, piece := range shown.Pieces {
		g := &grids[i]
		g.Block, g.Clip, g.FirstID = shown.Block(i, p.Centre), p.Clip, uint32(shown.Tree.Bricks[piece.Brick].FirstID)
		if t := p.Threshold; t.Field.Name != "" {
			g.Threshold = &surface.Threshold{Block: read[t.Field.Name].Block(i, p.Centre), Min: t.Min, Max: t.Max}
		}
	}
	return device.NewSurface(surface.NewSlices(grids, p.Section.Origin.Sub(p.Centre), p.Section.Normal, p.Style))
})

var leafSurfaces = data.NewCache("render.leafSurface", func(ctx *promise.Context, k leafKey) (*device.Surface, error) {
	shapes, err := leafShapes.Get(ctx, leafKey{k.ofShapes(), k.LeafPatch})
	if err != nil {
		return nil, err
	}
	return shapes.Restyled(k.Plan.Style, surface.Images{})
})

// leafShapes is [meshShapes] for an adaptive grid. It does not keep the values, which can make room for the triangles.
var leafShapes = data.NewCache("render.leafShapes", func(ctx *promise.Context, k leafKey) (*device.Surface, error) {
	defer data.CollectGarbage(ctx)
	var all gathered
	err := ctx.Scoped(func(ctx *promise.Context) error {
		if k.Plan.Kind.IsContour() {
			return k.Plan.leafContour(ctx, k.LeafPatch, &all)
		}
		return k.Plan.leafCells(ctx, k.LeafPatch, &all)
	})
	if err != nil {
		return nil, err
	}
	return device.NewSurface(surface.NewGeometry(ctx, all.geometry(), noStyle, ctx.Threads()))
})

// gathered is the shapes that several threads make.
type gathered struct {
	mu        sync.Mutex
	triangles [][]mesh.Triangle
	segments  [][]mesh.Segment
}

func (g *gathered) add(some mesh.Geometry) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.triangles, g.segments = append(g.triangles, some.Triangles), append(g.segments, some.Segments)
}

// addFiltered returns a function that adds what the plan's filter gives of some cells.
func (g *gathered) addFiltered(ctx *promise.Context, p *plan) func(*data.Cells) error {
	return func(cells *data.Cells) error {
		part := cells.Part(p.Color, p.Threshold)
		part.Clip, part.Edges = p.Clip, p.Edges
		some, err := p.Filter.Shapes(ctx, cells, part)
		g.add(some)
		return err
	}
}

// geometry takes all the shapes out.
func (g *gathered) geometry() mesh.Geometry {
	defer func() { g.triangles, g.segments = nil, nil }()
	return mesh.Geometry{Triangles: slices.Concat(g.triangles...), Segments: slices.Concat(g.segments...)}
}

// leafContour adds an isosurface.
func (p *plan) leafContour(ctx *promise.Context, patch data.LeafPatch, all *gathered) error {
	read := map[string]*amr.Field{}
	for _, f := range p.namedFields() {
		field, err := p.leafField(f).WithMargin(ctx, patch, amr.ContourRings)
		if read[f.Name] = field; err != nil {
			return err
		}
	}
	c := amr.Contour{
		Field: read[p.Shown.Name], Value: float32(p.Filter.Value), Color: read[p.Color.Name], Centre: p.Centre,
		Tested: read[p.Threshold.Field.Name], Min: float32(p.Threshold.Min), Max: float32(p.Threshold.Max),
	}
	from, to := c.Field.Tree.Span(patch.Node)
	errs := make([]error, to-from)
	cancelled := parallel.Do(ctx, ctx.Threads(), to-from, func(_, i int) {
		defer data.CollectGarbage(ctx)
		var some mesh.Geometry
		some, errs[i] = c.Of(ctx, from+i)
		all.add(some.Clipped(p.Clip))
	})
	return cmp.Or(cmp.Or(errs...), cancelled)
}

// leafCells adds what the plan's filter gives when a patch's leaves are taken as a mesh.
func (p *plan) leafCells(ctx *promise.Context, patch data.LeafPatch, all *gathered) error {
	sweep := data.Sweep{Set: p.Set, Fields: p.namedFields(), Rings: max(p.Rings, 1), Centre: p.Centre}
	return sweep.EachIn(ctx, patch, p.interest(), all.addFiltered(ctx, p))
}

// interest says which of a grid's cells can matter to the plan.
func (p *plan) interest() data.Interest {
	wanted, t := p.Filter.Interest(), &p.Threshold
	tested := wanted.Field.Name == "" && t.Field.Name != ""
	if tested {
		wanted.Field = t.Field
	}
	wanted.Misses = func(bounds Box, values kernels.Range) bool {
		if tested {
			return p.clipped(bounds).Empty() || p.Filter.Misses(bounds, data.AnyRange) || values.Max < float32(t.Min) || values.Min > float32(t.Max)
		}
		return p.clipped(bounds).Empty() || p.Filter.Misses(bounds, values)
	}
	wanted.Keeps = func(bounds Box, values kernels.Range) bool {
		near := bounds.Grow(bounds.Size().Scale(0.01)) // a cap on a face of the cells may be theirs to draw
		return (p.Clip == nil || p.Clip.Intersect(near) == near) && (t.Field.Name == "" || tested && values.Min >= float32(t.Min) && values.Max <= float32(t.Max))
	}
	return wanted
}
