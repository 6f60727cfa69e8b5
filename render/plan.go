package render

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/data/amr"
	"github.com/oriel-hpc/oriel/data/kd"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/filter"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/setting"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/kernels/shade"
	"github.com/oriel-hpc/oriel/kernels/sheets"
	"github.com/oriel-hpc/oriel/kernels/surface"
	"github.com/oriel-hpc/oriel/kernels/volume"
	"github.com/oriel-hpc/oriel/scene"
)

// plan is a layer as executors draw it. Its values are in the units in which
// its fields are read, and its places count from Centre.
type plan struct {
	// Serial stays the same while the plan does, and ShapeSerial while only its Style changes.
	Serial, ShapeSerial int64

	Kind   Kind
	Source int
	Data   dataset.Kind
	Made   bool // by a filter
	Set    data.Set
	Centre Vec3

	Shown, Color dataset.Field // either may be none
	Threshold    data.Threshold
	Clip         *Box
	Filter       filter.Filter
	Rings        int // of ghost cells that the filter needs
	Style        surface.Style

	Extinction []volume.ExtinctionPoint
	Shade      bool
	Step       float64
	Corners    [8]Vec3 // of an outline

	// Radii gives spheres and tubes theirs, by the field Sized, which may be none. Radius is the largest that it lists.
	Radii  scene.RadiusRule
	Sized  dataset.Field
	Radius float64
	Images surface.Images

	// A Companion draws a layer's Edges, or its bonds, which are Sticks.
	Companion, Sticks bool
	Edges             *mesh.Edges

	Bounds        Box
	Cells, Points int // of a mesh
	Mesh          data.Mesh
	// Grid is the one on which the layer is drawn, if any. CarriedOver says that it is not the data's own.
	Grid        geom.Grid
	CarriedOver bool
	Crop        *geom.Extent // unless nil, the only cells of the grid that are read

	// A mesh's volume is resampled to Grid, unless it has a cell thinner than Thinnest. It is then drawn cell by cell,
	// and InBoxes lists the sources that are drawn together.
	Thinnest float64
	InBoxes  []int

	// Section, unless nil, is the plane of an adaptive grid's slice, in the data's coordinates.
	Section *amr.Plane

	// A draft draws one in Every particles, and snaps a mesh's triangles to a lattice with the spacing Grain.
	Every int
	Grain float64
}

func (p *plan) onGrid() bool { return p.Grid.Dims != [3]int{} }

// at returns the plan as one part sees it.
func (p plan) at(part Part) plan {
	p.Set, p.Mesh = p.Set.At(part), p.Mesh.At(part)
	return p
}

// drawing is what a frame shows, wherever the camera is.
type drawing struct {
	Step    data.StepID
	Backend string
	Centre  Vec3

	Surfaces, Volumes, Fogs []plan
	// Opacities, by layer, make some of Surfaces translucent. They are kept out of the plans, so that a change rebuilds nothing.
	Opacities sheets.Opacities
	// VolumesSerial stays the same while all of Volumes do, and FogsSerial likewise. InUse lists the serials whose caches are to be kept.
	VolumesSerial, FogsSerial int64
	InUse                     []int64
	// PlanesBeside are the sections of a figure's other panels.
	PlanesBeside []amr.Plane
	// Cuts splits each grid whose planes have moved, by its numbers of cells.
	Cuts map[[3]int][]kd.Cut

	// Held is about the memory that an executor needs to hold all its patches.
	Held int64
	// Coarse says that the plans are for coarser copies of the data.
	Coarse bool
	// BesideDraft says that this is the full drawing of data of which the executors hold such copies. It leaves room
	// for them, or the next drag would begin with a pass over the data.
	BesideDraft bool
}

func (d *drawing) plans(yield func(*plan) bool) {
	for _, some := range [][]plan{d.Surfaces, d.Volumes, d.Fogs} {
		for i := range some {
			if !yield(&some[i]) {
				return
			}
		}
	}
}

// plan checks a scene's layers, makes their plans, and has any meshes dealt out for them.
func (s *Step) plan(ctx context.Context, scene *Scene) (drawing, error) {
	d, err := s.planByWhatIsKnown(ctx, scene)
	if errors.Is(err, data.ErrThinCells) {
		return s.planByWhatIsKnown(ctx, scene)
	}
	return d, err
}

// planByWhatIsKnown is plan, but fails if a mesh turns out to be too fine for its grid only as it is dealt out.
func (s *Step) planByWhatIsKnown(ctx context.Context, scene *Scene) (d drawing, err error) {
	if err := scene.CheckLayers(s.Step); err != nil {
		return d, err
	}
	layers := s.fused(scene.Layers)
	d = drawing{Step: s.ID, Backend: s.r.backend, Opacities: opacitiesOf(layers), Cuts: map[[3]int][]kd.Cut{}}
	if d.Centre, err = s.Centre(ctx); err != nil {
		return d, err
	}
	for i := range layers {
		layer := &layers[i]
		if isProjection(*layer) {
			continue
		}
		p, err := s.planLayer(ctx, layer, d.Centre)
		if err != nil {
			return d, err
		}
		p.Style.Layer = uint8(i)
		if layer.Shade && !layer.Matte && (scene.AmbientOcclusion || scene.Shadows) {
			p.Style.Light.Diffuse = shade.Direct // more comes from the sky, or with the shade on top all would be dim
		}
		// Other layers have no lines, and so need no rebuilding for another width.
		if !layer.Kind.ShowsField() || p.Filter.Kind != "" && (!p.onGrid() || gridKernels[p.Filter.Kind] == nil) || p.Kind.IsContour() && !solidGrid(&p.Grid) {
			p.Style.LineWidth = max(layer.LineWidth, 1) * float64(scene.Samples())
		}
		if layer.Kind == Volume {
			d.Volumes = append(d.Volumes, p)
		} else {
			d.Surfaces = append(d.Surfaces, p)
		}
	}
	if s, err = s.planCompanions(ctx, &d, layers, scene.Samples()); err != nil {
		return d, err
	}
	if err := s.setFogsApart(&d); err != nil {
		return d, err
	}
	share := shareGrid
	if slices.ContainsFunc(d.Volumes, func(p plan) bool { return p.adaptive() }) {
		share = s.shareHierarchy
	}
	if err := share(d.Volumes); err != nil {
		return d, err
	}
	beside, err := s.planBeside(ctx, scene, &d)
	if err != nil {
		return d, err
	}
	s.cropSlices(&d, layers, s.everyPanel(scene))
	resampled := d.Volumes
	d.Volumes = s.keepingThinCells(resampled)
	if d.Coarse = scene.Draft && s.held(&d) > s.Cluster.Room; d.Coarse {
		d.Volumes = resampled
		s.coarsen(&d)
	}
	d.Held = s.held(&d)
	for p := range d.plans {
		if cuts := s.Cuts(&p.Grid); p.onGrid() && cuts != nil {
			d.Cuts[p.Grid.Cells()] = cuts
		}
	}
	if err := s.dealMeshes(ctx, &d, beside); err != nil {
		return d, err
	}
	s.serials.number(&d, scene)
	d.BesideDraft = d.BesideDraft && d.Held > s.Cluster.Room
	return d, nil
}

func solidGrid(g *geom.Grid) bool { return min(g.Dims[0], g.Dims[1], g.Dims[2]) > 1 }

func (s *Step) planLayer(ctx context.Context, l *Layer, centre Vec3) (plan, error) {
	header := s.Header(l.Source)
	p := plan{
		Kind: l.Kind, Source: l.Source, Data: header.Kind, Set: s.Set(l.Source), Centre: centre,
		Made:  header.Made != nil,
		Shade: l.Shade, Step: cmp.Or(l.Step, 1), Every: 1, Section: sectionOf(l, header),
	}
	if l.Clip != nil {
		p.Clip = new(l.Clip.From(centre))
	}
	bounds, err := s.Bounds(ctx, l.Source)
	if err != nil {
		return p, err
	}
	p.Bounds, p.Cells, p.Points = bounds.From(centre), s.Size(l.Source).Cells, s.Size(l.Source).Points
	if l.Kind == Outline {
		p.Corners = outlineCorners(header.Cell, p.Bounds, centre)
	} else if l.Kind == Boxes {
		levels := setting.Or(l.Threshold, Threshold{Max: dataset.MaxLevels})
		p.Threshold.Min, p.Threshold.Max = levels.Min, levels.Max
	} else if err := s.planFields(ctx, &p, l); err != nil {
		return p, err
	}
	if l.Kind != Outline && p.Data == dataset.KindVolume {
		p.Grid = new(data.GridOf(header.Grid, dataset.OnPoints)).From(centre)
	}
	p.setColors(l)
	return p, s.planSizes(ctx, &p, l)
}

func (s *Step) planFields(ctx context.Context, p *plan, l *Layer) error {
	fields := map[Field]dataset.Field{}
	for _, name := range l.Fields() {
		f, err := s.reading(ctx, p, l, name)
		if err != nil {
			return err
		}
		fields[name] = f
	}
	p.Shown, p.Color = fields[l.Field], fields[l.ColorField()]
	if t := l.Threshold; t != nil {
		f := fields[cmp.Or(t.Field, l.Field)]
		p.Threshold = data.Threshold{Field: f, Min: f.Rescale.Apply(t.Min), Max: f.Rescale.Apply(t.Max)}
	}
	if kind := l.Kind.Definition().Filter; kind != "" {
		if l.Halved {
			kind = filter.ClipPlane
		}
		p.Filter = filter.Filter{Kind: kind, Field: p.Shown, Value: p.Shown.Rescale.Apply(l.Value), Origin: l.Origin.Sub(p.Centre), Normal: l.Normal}
		p.Rings = p.Filter.Rings(s.Header(l.Source))
	}
	if (p.Data == dataset.KindVolume || p.Section != nil) && l.Field == "" {
		p.Shown = s.Field(l.Source, "0") // a grid is drawn from a block, even in one colour
	}
	return nil
}

// fields lists what the plan reads. Each may be none.
func (p *plan) fields() []dataset.Field {
	return []dataset.Field{p.Shown, p.Color, p.Threshold.Field, p.Sized}
}

func (p *plan) needsCells() bool {
	return p.Made && p.Kind == Particles || p.Data == dataset.KindMesh && (p.Kind == Volume || p.Kind == Tubes || p.Filter.Kind != "")
}

// dealMeshes has each mesh dealt out once for all its opaque layers, and once for its volumes. Those beside count too.
func (s *Step) dealMeshes(ctx context.Context, d *drawing, beside drawing) (err error) {
	for _, kind := range [][2][]plan{{d.Surfaces, beside.Surfaces}, {d.Volumes, beside.Volumes}, {d.Fogs, beside.Volumes}} {
		plans, all := kind[0], slices.Concat(kind[:]...)
		for i := 0; i < len(plans) && err == nil; i++ {
			if p := &plans[i]; p.needsCells() {
				p.Mesh, err = s.Mesh(ctx, p.Source, s.meshRequest(&all[i], all, d.Cuts))
			}
		}
	}
	return err
}

// meshRequest returns what a plan needs of its mesh, with the fields and cells that others need too.
func (s *Step) meshRequest(p *plan, others []plan, cuts map[[3]int][]kd.Cut) data.MeshRequest {
	header, request, whole := s.Header(p.Source), data.MeshRequest{Grid: p.Grid, Thinnest: p.Thinnest, InBoxes: p.InBoxes}, p.onGrid()
	if p.onGrid() {
		request.Cuts = cuts[p.Grid.Cells()]
	} else {
		request.Rings = p.Rings
	}
	for i := range others {
		if other := &others[i]; other.Source == p.Source && other.needsCells() {
			level, crosses := other.Filter.Level(header)
			if other.Filter.Kind == filter.ClipPlane { // its surface is a slice and a part of the outer one
				request.Levels = append(request.Levels, data.Level{Origin: other.Filter.Origin, Normal: other.Filter.Normal})
				level, crosses = data.Level{Outer: true}, true
			}
			uncovers := level.Outer && (other.Clip != nil || other.Threshold.Field.Name != "")
			if request.Fields = append(request.Fields, other.fields()...); other == p || !p.Made { // a filter makes each level's cells apart
				request.Levels, whole = append(request.Levels, level), whole || !crosses || uncovers
			}
		}
	}
	if whole {
		request.Levels = nil
	}
	return request
}
