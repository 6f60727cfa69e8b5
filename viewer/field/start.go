package field

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/units"
	"github.com/oriel-hpc/oriel/render/auto"
	"github.com/oriel-hpc/oriel/render/colormap"
	"github.com/oriel-hpc/oriel/scene"
	"github.com/oriel-hpc/oriel/session"
)

// startup is what a page needs before its first picture.
type startup struct {
	Name      string                  `json:"name"`
	Folder    string                  `json:"folder"`
	View      View                    `json:"view"`
	Sources   []sourceInfo            `json:"sources"`
	Contents  []dataset.Item          `json:"contents,omitempty"`
	Kinds     map[scene.Kind]kindInfo `json:"kinds"`
	Colormaps []ramp                  `json:"colormaps"`
	// Notes say what the first view leaves out.
	Notes []string `json:"notes,omitempty"`
	// Fixed says of each layer whether the job ties its colours or opacity to values, which the page then leaves alone.
	Fixed []bool `json:"fixed"`
	// Surveyed says that choices for a series suit every one of its steps, and not only a sample.
	Surveyed bool `json:"surveyed"`
	// Size is the job's own, if it has one.
	Size      *[2]int `json:"size,omitempty"`
	Backend   string  `json:"backend"`
	Executors int     `json:"executors"`
}

type sourceInfo struct {
	Extent
	Name   string       `json:"name"`
	Kind   dataset.Kind `json:"kind"`
	Dims   [3]int       `json:"dims"`
	Fields []fieldInfo  `json:"fields"`
	// Layers lists the kinds of layer that can draw it, with the usual one first.
	Layers []scene.Kind `json:"layers"`
	// Set tells it from the other things in its file, if there are any.
	Set string `json:"set,omitempty"`
}

type fieldInfo struct {
	Field string `json:"field"`
	Label string `json:"label"`
}

// ramp is a colour map as points of position, red, green and blue.
type ramp struct {
	Name   string       `json:"name"`
	Points [][4]float64 `json:"points"`
}

// start chooses the first view for a window of the given size.
func (f *Field) start(ctx context.Context, size [2]int) (o startup, err error) {
	o = startup{Name: f.Name, Folder: f.Folder, Contents: f.Contents, Kinds: kinds(), Size: f.Settings.Image.Size, Backend: f.Renderer.Backend(), Executors: len(f.Runtime.Executors())}
	for _, l := range f.Settings.Layers {
		o.Fixed = append(o.Fixed, l.Range != nil || l.Colors != nil || l.Extinction != nil || l.Categories != nil)
	}
	if o.Colormaps, err = ramps(f.Settings.Layers); err != nil {
		return o, err
	}
	settings := f.Settings
	settings.Image.Size = &size
	err = f.useStep(ctx, 0, func(s *session.OpenStep) error {
		if f.Showcase {
			settings.Showcase(s.Sources)
		}
		o.Surveyed = f.Series != nil && len(f.survey(s)) == f.Series.Steps()
		extents, err := extentsOf(ctx, s)
		for i, extent := range extents {
			source := s.Sources[i]
			o.Sources = append(o.Sources, sourceInfo{extent, source.Name, source.Header.Kind, source.Header.Grid.Dims, fieldsOf(source), layersFor(source.Header), source.Header.ChosenSet()})
		}
		return err
	})
	if err == nil {
		var first completed
		first, err = f.complete(ctx, completeRequest{View{Settings: settings}, true})
		o.View, o.Notes = first.View, first.Notes
	}
	return o, err
}

// fieldsOf lists the arrays, their components and the derived fields, and then the coordinates.
func fieldsOf(source auto.Source) (fields []fieldInfo) {
	const mostComponents = 9
	for i, array := range source.Header.Arrays {
		name := source.Header.FieldName(i)
		if array.IsGhosts() {
			continue
		}
		if array.Components == 1 {
			fields = append(fields, fieldInfo{name, units.Label(name, array.Units)})
			continue
		}
		label := name + " (magnitude)"
		if units.Pretty(array.Units) != "" {
			label = units.Label(name+" magnitude", array.Units)
		}
		fields = append(fields, fieldInfo{name, label})
		for k := range min(array.Components, mostComponents) {
			part := fmt.Sprintf("[%d]", k)
			if array.Components <= 3 {
				part = "." + "xyz"[k:k+1]
			}
			field := name + part
			if _, err := source.Header.Resolve(dataset.Field{Name: field}); err != nil {
				field = dataset.Component(name, k)
			}
			fields = append(fields, fieldInfo{field, units.Label(name+part, array.Units)})
		}
	}
	for _, definition := range source.Derived {
		fields = append(fields, fieldInfo{definition.Name, definition.Name})
	}
	for i, axis := range []string{"x", "y", "z"} {
		if !slices.ContainsFunc(fields, func(f fieldInfo) bool { return f.Field == axis }) {
			fields = append(fields, fieldInfo{axis, units.Label(axis, source.Header.LengthUnits[i])})
		}
	}
	if source.Header.Kind == dataset.KindAMR && !slices.ContainsFunc(fields, func(f fieldInfo) bool { return f.Field == "level" }) {
		fields = append(fields, fieldInfo{"level", "level"})
	}
	return fields
}

// ramps returns the built-in colour maps, and the presets that the layers use.
func ramps(layers []auto.Layer) (all []ramp, err error) {
	add := func(name string, m colormap.Map, failure error) {
		r := ramp{Name: name}
		for _, p := range m.Points {
			r.Points = append(r.Points, [4]float64{p.Value, p.RGB[0], p.RGB[1], p.RGB[2]})
		}
		all, err = append(all, r), cmp.Or(err, failure)
	}
	for _, name := range colormap.Names() {
		m, err := colormap.Named(name)
		add(name, m, err)
	}
	for _, layer := range layers {
		if auto.IsPresetFile(layer.Colormap) {
			m, err := colormap.ReadPreset(layer.Colormap, layer.Preset)
			add(layer.Colormap, m, err)
		}
	}
	return all, err
}
