package render

import (
	"cmp"
	"context"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels/surface"
	"github.com/oriel-hpc/oriel/kernels/volume"
)

// plan is a layer as executors draw it. Its values are in the units in which
// its fields are read, and its places count from Centre.
type plan struct {
	Kind   Kind
	Data   dataset.Kind
	Input  input // without a Part
	Centre Vec3

	Shown, Color dataset.Field // either may be none
	Filter       filter
	Clip         *Box
	Style        surface.Style

	Extinction          []volume.ExtinctionPoint
	Shade               bool
	Step, Value, Radius float64
	Origin, Normal      Vec3
	Corners             [8]Vec3 // of an outline

	Bounds Box
	Cells  int       // of a mesh
	Pieces []Box     // the bounds of a mesh's pieces, in the data's own coordinates
	Grid   geom.Grid // of a volume layer: the one on which it is drawn
	Own    geom.Grid // of a volume layer that is drawn on an overlay of grids: its data's
}

// filter is a threshold, unless its field is none.
type filter struct {
	Field    dataset.Field
	Min, Max float64
}

// clone copies the arrays that the runtime only lends to a task.
func (p plan) clone() plan {
	p.Style.Colors, p.Extinction, p.Pieces = slices.Clone(p.Style.Colors), slices.Clone(p.Extinction), slices.Clone(p.Pieces)
	p.Grid, p.Own = recentre(p.Grid, Vec3{}), recentre(p.Own, Vec3{})
	return p
}

// plans is the layers of a scene, by how they are composited.
type plans struct {
	Opaque, Volumes []plan
	Centre          Vec3
}

// plan checks a scene's layers and makes their plans. The first use of a field reads it.
func (s *Step) plan(ctx context.Context, scene *Scene) (all plans, err error) {
	if err := s.check(scene); err != nil {
		return all, err
	}
	if all.Centre, err = s.centre(ctx); err != nil {
		return all, err
	}
	for i := range scene.Layers {
		layer := &scene.Layers[i]
		p, err := s.planLayer(ctx, layer, all.Centre)
		if err != nil {
			return all, err
		}
		p.Style.Layer = uint8(i)
		if layer.Kind != Volume && layer.Kind != Particles { // those have no lines, so need no rebuilding for another width
			p.Style.LineWidth = max(layer.LineWidth, 1) * float64(scene.samples())
		}
		if layer.Kind == Volume {
			all.Volumes = append(all.Volumes, p)
		} else {
			all.Opaque = append(all.Opaque, p)
		}
	}
	return all, shareGrid(all.Volumes)
}

// fields lists what the layer reads.
func (l *Layer) fields() []Field {
	if l.Kind == Outline {
		return nil
	}
	names := []Field{l.Field}
	if l.Kind == Isosurface {
		names = append(names, l.ColorBy)
	}
	if l.Threshold != nil {
		names = append(names, l.Threshold.Field)
	}
	return slices.DeleteFunc(names, func(name Field) bool { return name == "" })
}

func (s *Step) planLayer(ctx context.Context, l *Layer, centre Vec3) (plan, error) {
	src := s.sources[l.Source]
	p := plan{
		Kind: l.Kind, Data: src.header.Kind, Input: src.input, Centre: centre,
		Shade: l.Shade, Step: cmp.Or(l.Step, 1), Radius: l.Radius,
		Origin: l.Origin.Sub(centre), Normal: l.Normal,
	}
	if l.Clip != nil {
		p.Clip = new(recentreBox(*l.Clip, centre))
	}
	where, err := s.extent(ctx, src)
	if err != nil {
		return p, err
	}
	p.Bounds, p.Cells = recentreBox(where.Bounds, centre), src.total.Cells
	if l.Kind != Outline && l.Kind != Particles {
		p.Pieces = where.Pieces
	}
	if l.Kind == Volume && p.Data == dataset.KindVolume {
		p.Grid = recentre(gridOf(src.header.Grid, dataset.OnPoints), centre)
	}
	if l.Kind != Outline {
		err = s.planFields(ctx, &p, l)
	} else {
		p.Corners = outlineCorners(src.header.Cell, p.Bounds, centre)
	}
	p.setColors(l)
	return p, err
}

func (s *Step) planFields(ctx context.Context, p *plan, l *Layer) error {
	fields := map[Field]dataset.Field{}
	for _, name := range l.fields() {
		f, err := s.reading(ctx, s.sources[l.Source], name, l.interest(name))
		if err != nil {
			return err
		}
		fields[name] = f
	}
	p.Shown, p.Color = fields[l.Field], fields[l.Field]
	if l.Kind == Isosurface {
		p.Color, p.Value = fields[l.ColorBy], p.Shown.Rescale.Apply(l.Value)
	}
	if t := l.Threshold; t != nil {
		f := fields[cmp.Or(t.Field, l.Field)]
		p.Filter = filter{f, f.Rescale.Apply(t.Min), f.Rescale.Apply(t.Max)}
	}
	if p.Data == dataset.KindVolume && l.Field == "" {
		p.Shown = s.sources[l.Source].field("0") // a grid is drawn from a block, even in one colour
	}
	return nil
}
