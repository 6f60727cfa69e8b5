package render

import (
	"cmp"
	"context"
	"slices"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/filter"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/kernels/surface"
	"github.com/oriel-hpc/oriel/kernels/volume"
)

// A layer's edges or bonds have a plan of their own beside the layer's: its companion. A probe passes through it.

// planCompanions adds those of some layers to their drawing. It returns a view of the step that has their bonds.
func (s *Step) planCompanions(ctx context.Context, d *drawing, layers []Layer, samples int) (_ *Step, err error) {
	for _, p := range d.Surfaces {
		switch l := &layers[p.Style.Layer]; {
		case l.Edges != nil && l.Kind.Takes("edges"):
			p = p.edges(l, samples)
		case l.Bonds != nil && l.Kind.Takes("bonds"):
			if s, p, err = s.planBonds(ctx, *l, &p); err != nil {
				return nil, err
			}
		default:
			continue
		}
		p.Companion = true
		d.Surfaces = append(d.Surfaces, p)
	}
	return s, nil
}

// edges returns the plan of the edges of a plan's cells. It keeps the fields, since they decide which cells show.
func (p plan) edges(l *Layer, samples int) plan {
	p.Edges, p.Section, p.Rings = &mesh.Edges{Angle: l.Edges.Angle}, nil, max(p.Rings, 1)
	rgb := l.Edges.Color
	p.Style = surface.Style{Layer: p.Style.Layer, LineWidth: cmp.Or(l.LineWidth, 1) * float64(samples), Colors: []volume.ColorPoint{{R: rgb[0], G: rgb[1], B: rgb[2]}}}
	return p
}

// planBonds returns the plan of the sticks between a layer's atoms, and a view of the step that has them.
func (s *Step) planBonds(ctx context.Context, l Layer, atoms *plan) (_ *Step, sticks plan, err error) {
	l.Kind, l.Radius, l.RadiusBy, l.Radii, l.RadiusScale = Tubes, l.Bonds.Radius, "", nil, 1
	if t := l.Threshold; t != nil {
		l.Threshold = &Threshold{Field: cmp.Or(t.Field, l.Field), Min: t.Min, Max: t.Max}
	}
	if rgb := l.Bonds.Color; rgb != nil {
		l.Field, l.Colors = "", []ColorPoint{{RGB: *rgb}}
	}
	if s.Header(l.Source).Kind != dataset.KindMesh {
		if s, err = s.withBonds(ctx, &l); err != nil {
			return nil, sticks, err
		}
	}
	sticks, err = s.planLayer(ctx, &l, atoms.Centre)
	sticks.Style.Layer, sticks.Sticks = atoms.Style.Layer, true
	return s, sticks, err
}

// withBonds returns a view of the step that has the bonds between the atoms that a layer shows, and makes those the
// layer's source.
func (s *Step) withBonds(ctx context.Context, l *Layer) (*Step, error) {
	how, err := l.Bonds.Bonding(s.Header(l.Source))
	if err != nil {
		return nil, err
	}
	if how.ListedBy = l.Source; l.Bonds.OfAnotherSource() {
		how.ListedBy = l.Bonds.ListedBy
	}
	if err := s.Check(how.ListedBy); err != nil {
		return nil, err
	}
	for s.Recipe(how.ListedBy) != nil {
		how.ListedBy = s.Recipe(how.ListedBy).From
	}
	var shown []filter.Filter
	if t := l.Threshold; t != nil {
		shown = append(shown, filter.Filter{Kind: filter.Threshold, Field: dataset.Field{Name: t.Field}, Min: t.Min, Max: t.Max})
	}
	if l.Clip != nil {
		shown = append(shown, filter.Filter{Kind: filter.Clip, Box: *l.Clip})
	}
	l.Threshold, l.Clip = nil, nil
	if shown != nil {
		if s, err = s.derive(ctx, l, shown, how.Kinds); err != nil {
			return nil, err
		}
	}
	return s.derive(ctx, l, []filter.Filter{{Kind: filter.Bonds, Bonding: how}}, "")
}

// derive has a layer show what some filters make of its source, with its fields and perhaps another.
func (s *Step) derive(ctx context.Context, l *Layer, chain []filter.Filter, also Field) (*Step, error) {
	fields := slices.DeleteFunc(append(l.Fields(), also), func(name Field) bool { return name == "" })
	view, err := filter.Derive(ctx, s.Step, filter.Source{From: l.Source, Chain: chain, Expected: data.Expectation{Fields: fields}})
	l.Source = s.SourceCount()
	return s.View(view), err
}
