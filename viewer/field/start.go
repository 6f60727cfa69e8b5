package field

import (
	"cmp"
	"context"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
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
	// Filters lists the kinds of filter, and Made the job's own filters. Sources has only the data that is read.
	Filters []filterInfo `json:"filters"`
	Made    []madeSource `json:"made"`
	// Notes say what the first view leaves out.
	Notes []string `json:"notes,omitempty"`
	// Fixed says of each layer whether the job ties its colours or opacity to values, which the page then leaves alone.
	Fixed []bool `json:"fixed"`
	// Surveyed says that choices for a series suit every one of its steps, and not only a sample.
	Surveyed bool `json:"surveyed"`
	// Size is the job's own, if it has one.
	Size *[2]int `json:"size,omitempty"`
	// Format is the extension of the job's pictures, and FPS the rate of its movie.
	Format    string  `json:"format"`
	FPS       float64 `json:"fps"`
	Backend   string  `json:"backend"`
	Executors int     `json:"executors"`
}

// ramp is a colour map as points of position, red, green and blue.
type ramp struct {
	Name   string       `json:"name"`
	Points [][4]float64 `json:"points"`
}

// start chooses the first view for a window of the given size.
func (f *Field) start(ctx context.Context, size [2]int) (o startup, err error) {
	o = startup{Name: f.Name, Folder: f.Folder, Contents: f.Contents, Kinds: kinds(), Filters: filterKinds(), Size: f.Settings.Image.Size, Backend: f.Renderer.Backend(), Executors: len(f.Runtime.Executors())}
	for _, l := range f.Settings.Layers {
		o.Fixed = append(o.Fixed, l.Range != nil || l.Colors != nil || l.Extinction != nil || l.Categories != nil)
	}
	settings, layers := f.Settings, slices.Clone(f.Settings.Layers)
	o.Format, o.FPS, settings.Keyframes = f.Format, f.FPS, settings.Keyframes.Numbered(f.Figure.Frames)
	var panels *Panels
	if len(f.Figure.Panels) > 0 {
		if panels, settings, err = f.firstPanels(ctx); err != nil {
			return o, err
		}
		for _, p := range panels.Panels {
			layers = append(layers, p.Layers...)
		}
		o.Size, o.Fixed = new(f.jobSize()), slices.Repeat([]bool{true}, len(settings.Layers)) // or they would stop sharing their colours
	}
	if o.Colormaps, err = ramps(layers); err != nil {
		return o, err
	}
	settings.Image.Size = &size
	err = f.useStep(ctx, 0, func(s *session.OpenStep) error {
		o.Surveyed = f.Series != nil && len(f.survey(s)) == f.Series.Steps()
		o.Sources, o.Made, err = describeSources(ctx, s)
		return err
	})
	if err == nil {
		var first completed
		first, err = f.complete(ctx, completeRequest{View{Settings: settings}, true, auto.Motion{Keyframes: settings.Keyframes}.Poses()})
		o.View, o.Notes = first.View, first.Notes
		if o.View.Figure = panels; panels != nil {
			o.View.Image.AntiAlias = cmp.Or(f.Settings.Image.AntiAlias, new(2)) // the first panel's may not suit the others
		}
	}
	if i := slices.IndexFunc(f.Tables, func(t scene.TableSettings) bool { return t.Definition().Kind == scene.Line }); i >= 0 {
		t := f.Tables[i]
		o.View.Line = &scene.TableSettings{Kind: scene.Line, Source: t.Source, Fields: t.Fields, Start: t.Start, End: t.End, Samples: t.Samples}
	}
	return o, err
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
