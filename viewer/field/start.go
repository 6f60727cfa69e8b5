package field

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/render/auto"
	"github.com/oriel-hpc/oriel/render/colormap"
)

// opening is what a page needs before its first picture.
type opening struct {
	Name      string       `json:"name"`
	Folder    string       `json:"folder"`
	View      View         `json:"view"`
	Sources   []sourceInfo `json:"sources"`
	Colormaps []ramp       `json:"colormaps"`
	// Fixed says that the job ties colours or opacity to values, which the page should then leave alone.
	Fixed bool `json:"fixed"`
	// Size is the job's own, if it has one.
	Size      *[2]int `json:"size,omitempty"`
	Backend   string  `json:"backend"`
	Executors int     `json:"executors"`
}

type sourceInfo struct {
	Name   string         `json:"name"`
	Kind   dataset.Kind   `json:"kind"`
	Dims   [3]int         `json:"dims"`
	Points int64          `json:"points"`
	Bounds [2]render.Vec3 `json:"bounds"`
	Fields []fieldInfo    `json:"fields"`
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
func (f *Field) start(ctx context.Context, size [2]int) (o opening, err error) {
	o = opening{Name: f.Name, Folder: f.Folder, Size: f.Settings.Image.Size, Backend: f.Renderer.Backend(), Executors: len(f.Runtime.Executors())}
	o.Fixed = slices.ContainsFunc(f.Settings.Layers, func(l auto.Layer) bool { return l.Range != nil || l.Colors != nil || l.Extinction != nil })
	if o.Colormaps, err = ramps(f.Settings.Layers); err != nil {
		return o, err
	}
	settings := f.Settings
	settings.Image.Size = &size
	err = f.steps.use(ctx, 0, func(s *step) error {
		if f.Showcase {
			settings.Showcase(s.sources)
		}
		for i, source := range s.sources {
			bounds, err := s.Bounds(ctx, i)
			if err != nil {
				return err
			}
			header := source.Header
			o.Sources = append(o.Sources, sourceInfo{source.Name, header.Kind, header.Grid.Dims, s.Count(i), [2]render.Vec3{bounds.Min, bounds.Max}, fieldsOf(source)})
		}
		return nil
	})
	if err == nil {
		o.View, err = f.completeOver(ctx, View{Settings: settings}, f.lastStep()...)
	}
	return o, err
}

// lastStep returns that of a series, unless it is the first.
func (f *Field) lastStep() []int {
	if f.Series == nil || f.Series.Steps() == 1 {
		return nil
	}
	return []int{f.Series.Steps() - 1}
}

// complete makes the choices that a view leaves open.
func (f *Field) complete(ctx context.Context, view View) (View, error) {
	return f.completeOver(ctx, view)
}

// completeOver has those choices suit other steps as well as the view's own.
func (f *Field) completeOver(ctx context.Context, view View, others ...int) (View, error) {
	err := f.steps.use(ctx, view.Step, func(own *step) error {
		look, err := auto.Complete(ctx, view.Settings, auto.Data{Sources: own.sources, Steps: func(ctx context.Context, visit func(auto.Step) error) error {
			for _, index := range others {
				// It may still be being written; a bad step says so when it is shown.
				_ = f.steps.use(ctx, index, func(s *step) error { return visit(s) })
			}
			return visit(own)
		}})
		if err == nil {
			view.Settings = look.Settings
		}
		return err
	})
	return view, err
}

// fieldsOf lists the arrays, their components and the derived fields, and then the coordinates.
func fieldsOf(source auto.Source) (fields []fieldInfo) {
	const mostComponents = 9
	for i, array := range source.Header.Arrays {
		name := source.Header.FieldName(i)
		if array.IsGhosts() {
			continue
		}
		fields = append(fields, fieldInfo{name, name})
		if array.Components == 1 {
			continue
		}
		fields[len(fields)-1].Label += " (magnitude)"
		for k := range min(array.Components, mostComponents) {
			part := fmt.Sprintf("[%d]", k)
			if array.Components <= 3 {
				part = "." + "xyz"[k:k+1]
			}
			field := name + part
			if _, err := source.Header.Resolve(dataset.Field{Name: field}); err != nil {
				field = dataset.Component(name, k)
			}
			fields = append(fields, fieldInfo{field, name + part})
		}
	}
	for _, definition := range source.Derived {
		fields = append(fields, fieldInfo{definition.Name, definition.Name})
	}
	for _, axis := range []string{"x", "y", "z"} {
		if !slices.Contains(fields, fieldInfo{axis, axis}) {
			fields = append(fields, fieldInfo{axis, axis})
		}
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
