package auto

import (
	"slices"

	"github.com/oriel-hpc/oriel/filter"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/scene"
)

// madeLineWidth is that of the lines that filters make, per 1,024 pixels. They are the subject, and no outline.
const madeLineWidth = 2

// WithFilters returns the sources that are read among some, and after them one for each of some filters. It refuses
// filters that the headers rule out.
func WithFilters(sources []Source, filters map[string]scene.FilterSettings) ([]Source, error) {
	sources = slices.DeleteFunc(slices.Clone(sources), func(s Source) bool { return s.Filter != nil })
	names := make([]string, len(sources))
	for i := range sources {
		names[i] = sources[i].Name
	}
	ordered, err := scene.OrderFilters(filters, names)
	for i := 0; i < len(ordered) && err == nil; i++ {
		f, from := &ordered[i], sources[ordered[i].Source]
		made := Source{Name: f.Name, Filter: f}
		var output filter.Description
		output, made.Field, err = f.Describe(filter.Description{Header: from.Header, Derived: from.Derived}, from.Field)
		made.Header, made.Derived = output.Header, output.Derived
		made.streamlines = f.Filter == "streamlines" || from.streamlines && f.Filter != "glyphs"
		if made.level = from.level; f.IsOneLevel() {
			made.level = f.Field
		}
		sources = append(sources, made)
	}
	return sources, err
}

// Expect tells the filters among some sources what drawing with the settings will ask of them, so that they run once.
// It refuses what [Settings.CheckAgainst] does.
func (s Settings) Expect(sources []Source) error {
	c, err := newCompletion(s, sources)
	for i := 0; err == nil && i < len(c.drafts); i++ {
		if d := &c.drafts[i]; d.data.Filter != nil && d.Kind.ShowsField() {
			expected := &d.data.Filter.Expected
			names := slices.Concat(expected.Fields, new(d.Layer.Layer()).Fields(), d.data.fields, d.data.spare)
			expected.Fields, expected.Drawn = slices.Compact(slices.Sorted(slices.Values(names))), true
		}
	}
	return err
}

// usualLayers returns the layers of settings that list none: one for each source that no filter takes further, and an
// outline of each that is read only to be filtered.
func usualLayers(sources []Source) (layers []Layer) {
	var outlines []Layer
	for i, source := range sources {
		layer := Layer{Source: source.Name}
		if i == 0 {
			layer.Source = ""
		}
		switch {
		case !slices.ContainsFunc(sources, func(other Source) bool { return other.Filter != nil && other.Filter.Source == i }):
			layers = append(layers, layer)
		case source.Filter == nil:
			layer.Kind = render.Outline
			outlines = append(outlines, layer)
		}
	}
	return append(layers, outlines...)
}

// startMade makes the choices that are particular to a layer of a filter's output.
func (d *layerDraft) startMade() {
	if d.data.Header.Made == nil {
		return
	}
	if d.Kind == "" && (d.Radius != "" || d.RadiusScale != nil) && d.data.streamlines {
		d.Kind = render.Tubes
	}
	// The surface is there already, so color_by asks for no isosurface of it.
	if d.ColorBy != "" && d.Field == "" && d.Value == nil && (d.Kind == "" || d.Kind == render.Surface) {
		d.Field, d.ColorBy = d.ColorBy, ""
	}
	open := d.Field == "" && d.Color == nil && d.Colors == nil && d.Colormap == "" && d.Range == nil && d.Threshold == nil
	if open && d.KindFor(d.data.Header) == render.Surface && d.data.level != "" && (d.data.Field == "" || d.data.Field == d.data.level) {
		d.Color = new(*render.Isosurface.Definition().Color)
	}
}
