package auto

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/setting"
	"github.com/oriel-hpc/oriel/internal/units"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/render/annotate"
	"github.com/oriel-hpc/oriel/render/typeset"
)

// Look is a picture with every choice made.
type Look struct {
	// Settings have the choices written in, for saving or editing.
	Settings Settings
	// Scene is for the renderer. Change its Camera freely.
	Scene render.Scene
	// Bars explain the colours of the layers.
	Bars []annotate.ColorBar
	// Notes tell the user what the choices leave out.
	Notes []string
}

// Moment is what annotation says of the time step in a picture.
type Moment struct {
	Step, Steps int
	// Time is as in [dataset.Header].
	Time                float64
	HasTime, TimeIsStep bool
	TimeUnits, Calendar string
	// LengthUnits are those of the axes. [Moment.Locate] finds them.
	LengthUnits [3]string
	// Cell, or else Bounds, is what axes = "box" marks. [Moment.Locate] finds both.
	Bounds render.Box
	Cell   *dataset.SimulationCell
}

// Locate notes where a source of the moment's step lies.
func (m *Moment) Locate(ctx context.Context, step Step, source int) (err error) {
	h := step.Header(source)
	m.Cell, m.LengthUnits = h.Cell, h.LengthUnits
	m.Bounds, err = step.Bounds(ctx, source)
	return err
}

// Overlay returns the colour bars, axes and labels, unless they are turned off, for a picture taken with camera.
// It is safe for concurrent use.
func (l *Look) Overlay(camera render.Camera, moment Moment) annotate.Overlay {
	im := l.Settings.Image
	if !setting.Or(im.Annotate, true) {
		return annotate.Overlay{}
	}
	overlay := annotate.Overlay{Title: im.Title, Time: moment.label(im.TimeLabel), Em: im.em(), Bars: l.Bars, Background: l.Scene.Background}
	if im.Axes != axesNone {
		overlay.Camera = &camera
	}
	for axis, stated := range moment.LengthUnits {
		overlay.Units[axis] = units.Pretty(stated)
	}
	if im.Axes == axesBox && im.Box == nil && moment.Cell != nil {
		overlay.Cell = l.withImages(*moment.Cell)
	} else if im.Axes == axesBox {
		overlay.Box = cmp.Or(boxOf(im.Box), &moment.Bounds)
	}
	return overlay
}

// lackingCharacters returns notes on what cannot be drawn of the annotation.
func (l *Look) lackingCharacters() []string {
	overlay := l.Overlay(l.Scene.Camera, Moment{})
	labels := []string{overlay.Title, overlay.Time}
	for _, bar := range overlay.Bars {
		labels = append(labels, bar.Title)
		for _, category := range bar.Categories {
			labels = append(labels, typeset.Escape(category.Label))
		}
	}
	return annotate.Problems(labels...)
}

// Date returns the moment in the data's calendar, or "" unless its time counts from a date.
func (m Moment) Date() string {
	if !m.HasTime || m.TimeIsStep {
		return ""
	}
	return dataset.Date(m.Time, m.TimeUnits, m.Calendar)
}

func (m Moment) label(template *string) string {
	time := annotate.Number(m.Time)
	if m.TimeIsStep {
		time = strconv.FormatFloat(m.Time, 'f', -1, 64)
		fill(&template, "step {time}")
	} else if m.Date() != "" {
		fill(&template, "{date}")
	} else if m.HasTime {
		fill(&template, typeset.Escape(units.After("t = {time}", m.TimeUnits)))
	} else if m.Steps > 1 {
		fill(&template, "step {step}")
	}
	return strings.NewReplacer("{time}", time, "{date}", m.Date(), "{step}", strconv.Itoa(m.Step)).Replace(setting.Or(template, ""))
}

func (c *completion) look() *Look {
	look := &Look{Settings: c.Settings, Scene: c.Image.scene()}
	look.Scene.Camera = c.Camera.scene()
	for _, d := range c.drafts {
		layer, bar := d.Layer.Layer(), d.colorBar()
		layer.Source, layer.Colors, layer.LitLines = d.source, bar.Colors, d.data.streamlines
		if layer.Bonds != nil {
			layer.Bonds.ListedBy = d.listedBy
		}
		width := max(1, float64(slices.Min(c.Image.Size[:]))/defaultSide)
		if d.data.Header.Made != nil && d.Kind.ShowsField() && layer.Edges == nil {
			width *= madeLineWidth
		}
		layer.LineWidth = cmp.Or(layer.LineWidth, width)
		for i := range layer.Extinction {
			layer.Extinction[i].Sigma *= setting.Or(d.Opacity, 1)
		}
		look.Scene.Layers = append(look.Scene.Layers, layer)
		shown := slices.ContainsFunc(look.Bars, func(other annotate.ColorBar) bool { return reflect.DeepEqual(other, bar) })
		if !shown && len(bar.Colors) > 1 && (d.Kind.ShowsField() || d.Kind == render.Boxes) && setting.Or(d.Colorbar, true) {
			look.Bars = append(look.Bars, bar)
		}
	}
	return look
}

// colorBar returns the layer's colours with their legend.
func (d *layerDraft) colorBar() (bar annotate.ColorBar) {
	if d.Color != nil {
		return annotate.ColorBar{Colors: []render.ColorPoint{{Value: 1, RGB: *d.Color}}}
	}
	array, _ := d.data.resolve(d.ColorField()) // start has checked it
	ends := max(0, slices.Index(extendNames[:], d.Extend))
	bar = annotate.ColorBar{Title: cmp.Or(d.Label, typeset.Escape(units.Label(d.title(array.Name), array.Units))), Below: ends&1 != 0, Above: ends&2 != 0}
	if d.Kind == render.Projection {
		bar.Title = cmp.Or(d.Label, typeset.Escape(d.projectionTitle()))
	}
	switch {
	case d.Colors != nil:
		bar.Scale, bar.Colors = d.scale(), d.Layer.Layer().Colors
	case d.Categories != nil:
		bar.Colors, bar.Categories = categoryColors(d.Categories, array, d.colorMap.Indexed)
	default:
		bar.Scale = d.scale()
		bar.Colors = d.colorMap.Over(bar.Scale)
	}
	return bar
}

// title names a field, and says so if it is the length of a vector.
func (d *layerDraft) title(name string) string {
	if components, _ := d.data.Header.Components(dataset.Field{Name: name, Derived: d.data.Derived}); len(components) > 1 {
		return strings.TrimSpace(name + " magnitude")
	}
	return name
}

// scene returns the picture's size, background and lighting as a scene.
func (im Image) scene() render.Scene {
	size := im.Pixels()
	return render.Scene{
		Width: size[0], Height: size[1], AntiAlias: setting.Or(im.AntiAlias, 1), Background: im.background(),
		AmbientOcclusion: im.AmbientOcclusion, Shadows: im.Shadows, Light: setting.Or(im.Light, render.Vec3{}),
	}
}

func boxOf(corners *[2]render.Vec3) *render.Box {
	if corners == nil {
		return nil
	}
	return &render.Box{Min: corners[0], Max: corners[1]}
}
