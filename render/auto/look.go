package auto

import (
	"cmp"
	"image"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/render/annotate"
)

// Look is a picture with every choice made.
type Look struct {
	// Settings have the choices written in, for saving or editing.
	Settings Settings
	// Scene is for the renderer. Change its Camera freely.
	Scene render.Scene
	// Bars explain the colours of the layers.
	Bars []annotate.ColorBar
}

// Moment is what annotation says of the time step in a picture.
type Moment struct {
	Step, Steps int
	Time        float64
	HasTime     bool
	// Bounds are those of the first source; they matter only with [AxesBox].
	Bounds render.Box
}

// Annotate draws the colour bars, axes and labels, unless they are turned off, on a picture taken with camera.
// It is safe for concurrent use.
func (l *Look) Annotate(picture *image.NRGBA, camera render.Camera, moment Moment) {
	annotate.Draw(picture, l.Overlay(camera, moment))
}

// Overlay returns what [Look.Annotate] draws.
func (l *Look) Overlay(camera render.Camera, moment Moment) annotate.Overlay {
	im := l.Settings.Image
	if !or(im.Annotate, true) {
		return annotate.Overlay{}
	}
	overlay := annotate.Overlay{Title: im.Title, Time: moment.label(im.TimeLabel), Bars: l.Bars, Background: l.Scene.Background}
	if im.Axes != AxesNone {
		overlay.Camera = &camera
	}
	if im.Axes == AxesBox {
		overlay.Box = &moment.Bounds
		if im.Box != nil {
			overlay.Box = &render.Box{Min: im.Box[0], Max: im.Box[1]}
		}
	}
	return overlay
}

func (m Moment) label(template *string) string {
	if m.HasTime {
		fill(&template, "t = {time}")
	} else if m.Steps > 1 {
		fill(&template, "step {step}")
	}
	return strings.NewReplacer("{time}", annotate.Number(m.Time), "{step}", strconv.Itoa(m.Step)).Replace(or(template, ""))
}

func (p *plan) look() (*Look, error) {
	look := &Look{Settings: p.Settings, Scene: render.Scene{
		Camera: p.Camera.scene(), Width: p.Image.Size[0], Height: p.Image.Size[1],
		AntiAlias: or(p.Image.AntiAlias, 1), Background: p.Image.background(),
	}}
	for _, d := range p.drafts {
		bar := d.colorBar()
		if d.Err != nil {
			return nil, d.Err
		}
		look.Scene.Layers = append(look.Scene.Layers, d.sceneLayer(bar.Colors, p.Image))
		shown := slices.ContainsFunc(look.Bars, func(other annotate.ColorBar) bool { return reflect.DeepEqual(other, bar) })
		if !shown && len(bar.Colors) > 1 && d.Kind != render.Outline && or(d.Colorbar, true) {
			look.Bars = append(look.Bars, bar)
		}
	}
	return look, nil
}

// colorBar returns the layer's colours with their legend.
func (d *draft) colorBar() (bar annotate.ColorBar) {
	if d.Color != nil {
		return annotate.ColorBar{Colors: []render.ColorPoint{{Value: 1, RGB: *d.Color}}}
	}
	array, _ := d.data.resolve(d.colourField()) // start has checked it
	ends := max(0, slices.Index(extendNames[:], d.Extend))
	bar = annotate.ColorBar{Title: cmp.Or(d.Label, d.title(array.Name)), Below: ends&1 != 0, Above: ends&2 != 0}
	switch {
	case d.Colors != nil:
		bar.Scale = d.scale()
		for _, point := range d.Colors {
			bar.Colors = append(bar.Colors, render.ColorPoint{Value: point[0], RGB: [3]float64(point[1:])})
		}
	case d.Colormap == Categories:
		bar.Colors, bar.Categories = categoryColours(d.Categories, array.Labels)
	default:
		m, err := d.colourMap()
		d.Fail("colormap", err)
		bar.Scale = d.scale()
		bar.Colors = m.Over(bar.Scale)
	}
	return bar
}

// title names a field, and says so if it is the length of a vector.
func (d *draft) title(name string) string {
	for _, array := range d.data.Header.Arrays {
		if array.Name == name && array.Components > 1 {
			return name + " magnitude"
		}
	}
	return name
}

func (d *draft) sceneLayer(colours []render.ColorPoint, im Image) render.Layer {
	layer := render.Layer{
		Kind: d.Kind, Source: d.source, Field: d.Field, ColorBy: d.ColorBy,
		Colors: colours, Log: or(d.Log, false), Step: or(d.Step, 1), Shade: *d.Shade, Matte: d.Matte,
		LineWidth: or(d.LineWidth, max(1, float64(slices.Min(im.Size[:]))/defaultSide)),
		Value:     or(d.Value, 0), Origin: or(d.Origin, render.Vec3{}), Normal: or(d.Normal, render.Vec3{}), Radius: or(d.Radius, 0),
	}
	for _, point := range d.Extinction {
		layer.Extinction = append(layer.Extinction, render.ExtinctionPoint{Value: point[0], Sigma: point[1] * or(d.Opacity, 1)})
	}
	if d.Clip != nil {
		layer.Clip = &render.Box{Min: d.Clip[0], Max: d.Clip[1]}
	}
	if d.Threshold != nil {
		layer.Threshold = &render.Threshold{Field: d.ThresholdField, Min: d.Threshold[0], Max: d.Threshold[1]}
	}
	return layer
}
