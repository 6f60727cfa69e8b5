package auto

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/setting"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/render/colormap"
)

// Still is the only time step of a picture. It can be tried out, so its look may be better than one that must suit a series.
type Still struct {
	// Given holds the user's settings, and Data is the step as [Complete] takes it.
	Given Settings
	Data  Data
	// Step is the same step, and Renderer draws it.
	Step     Step
	Renderer *render.Step
}

// IsUniform reports whether a look colours a lone layer of a grid or a mesh by a field that has only one value.
func (s Still) IsUniform(ctx context.Context, look *Look) (bool, error) {
	if len(s.Given.Layers) != 1 || s.Step.Header(look.Scene.Layers[0].Source).Kind == dataset.KindParticles {
		return false, nil
	}
	given, layer := s.Given.Layers[0], look.Settings.Layers[0]
	if given.Range != nil || given.Colors != nil || given.Categories != nil || layer.ColorField() == "" { // it has not been measured
		return false, nil
	}
	varies, err := s.varies(ctx, look.Scene.Layers[0].Source, layer.ColorField())
	return !varies, err
}

func (s Still) varies(ctx context.Context, source int, field string) (bool, error) {
	stats, err := s.Step.StatsWithin(ctx, source, field, math.Inf(-1), math.Inf(1))
	return stats.Min < stats.Max, err
}

// Improve returns a look that shows more of the step, where the user has left that open: another field in place of a
// uniform one, the inside of a mesh whose surface shows nothing, a small part of a grid from close up, or a dim volume in brighter colours.
func (s Still) Improve(ctx context.Context, look *Look) (_ *Look, err error) {
	if len(s.Given.Layers) != 1 {
		return look, nil
	}
	improvements := []func(context.Context, *Look) (*Look, error){s.closeUp, s.brightened}
	if source := s.Data.Sources[look.Scene.Layers[0].Source]; s.Given.Layers[0].Field == "" && source.Field == "" {
		improvements = slices.Insert(improvements, 0, s.withVaryingField, s.cutOpen)
	}
	for _, improve := range improvements {
		if look, err = improve(ctx, look); err != nil {
			return nil, err
		}
	}
	return look, nil
}

// complete returns the look of some settings, with the notes of the one that it replaces and perhaps another.
func (s Still) complete(ctx context.Context, settings Settings, before *Look, notes ...string) (*Look, error) {
	look, err := Complete(ctx, settings, s.Data)
	if err == nil {
		look.Notes = slices.Concat(before.Notes, notes)
	}
	return look, err
}

func (s Still) withVaryingField(ctx context.Context, look *Look) (*Look, error) {
	const mostTried = 12
	if uniform, err := s.IsUniform(ctx, look); !uniform || s.Given.Layers[0].ColorBy != "" {
		return look, err
	}
	layer := look.Scene.Layers[0]
	fields := showableFields(s.Step.Header(layer.Source), layer.Kind)
	for _, field := range fields[:min(len(fields), mostTried)] {
		// An array that cannot be read was not asked for, so it is passed over.
		if varies, _ := s.varies(ctx, layer.Source, field); varies {
			settings := s.Given
			settings.Layers = slices.Clone(settings.Layers)
			settings.Layers[0].Field = field
			return s.complete(ctx, settings, look, fmt.Sprintf("%q has only one value, so %q is shown", layer.Field, field))
		}
	}
	return look, ctx.Err()
}

// cutOpen takes away the nearer half of a mesh that has its whole field inside, as a flow between walls has.
func (s Still) cutOpen(ctx context.Context, look *Look) (*Look, error) {
	const dull, lively = 0.1, 0.25 // shares of the colour bar
	given, layer := s.Given.Layers[0], look.Scene.Layers[0]
	if given.Kind != "" || given.Clip != nil || given.Threshold != nil || given.Range != nil || given.Colors != nil || layer.Kind != render.Surface || len(layer.Colors) < 2 {
		return look, nil
	}
	if uniform, err := s.IsUniform(ctx, look); uniform || err != nil {
		return look, err
	}
	if shown, err := s.shareOfColors(ctx, look.Scene, nil); shown > dull || err != nil {
		return look, err
	}
	bounds, err := s.Step.Bounds(ctx, layer.Source)
	if err != nil || flatAxis(bounds) >= 0 || look.Scene.Camera.Orthographic && s.Given.Camera.Orthographic == nil {
		return look, err
	}
	var best *[2]render.Vec3
	sides, sight, most := size(bounds), look.Scene.Camera.Eye.Sub(centre(bounds)), 0.0
	for axis := range 3 {
		half := fartherHalf(bounds, axis, look.Scene.Camera.Eye)
		shown, err := s.shareOfColors(ctx, look.Scene, &half)
		if err != nil {
			return nil, err
		}
		if inView := math.Abs(sight[axis]) / sides[axis]; shown > lively && shown*inView > most { // goes with the area of the cut in the picture
			best, most = &[2]render.Vec3{half.Min, half.Max}, shown*inView
		}
	}
	if best == nil {
		return look, nil
	}
	settings := look.Settings
	settings.Layers = slices.Clone(settings.Layers)
	settings.Layers[0].Clip = best
	return s.complete(ctx, settings, look, fmt.Sprintf("%q hardly varies on the surface, so the mesh is cut open; --kind surface shows it whole", layer.Field))
}

// fartherHalf cuts a box across an axis. The other faces move outwards, so that they cut nothing.
func fartherHalf(box render.Box, axis int, eye render.Vec3) render.Box {
	sides, middle := size(box), centre(box)
	for a, side := range sides {
		box.Min[a], box.Max[a] = roundedFor(box.Min[a]-side/10, side), roundedFor(box.Max[a]+side/10, side)
	}
	if cut := roundedFor(middle[axis], sides[axis]); eye[axis] > cut {
		box.Max[axis] = cut
	} else {
		box.Min[axis] = cut
	}
	return box
}

// brightened ends a volume's colour bar near the greatest value that reaches the eye, if the outskirts hide the rest.
func (s Still) brightened(ctx context.Context, look *Look) (*Look, error) {
	const dim, bright = 0.6, 0.85 // places on the colour bar
	given, layer := s.Given.Layers[0], look.Settings.Layers[0]
	if layer.Kind != render.Volume || given.Range != nil || given.Extinction != nil || given.Colormap != "" || layer.Colormap != "plasma" || !*layer.Shade {
		return look, nil
	}
	_, brightest, err := s.colorsShown(ctx, look.Scene, look.Scene.Layers[0].Clip)
	if err != nil || brightest >= dim || brightest < dim/4 {
		return look, err
	}
	scale := colormap.Scale{Min: layer.Range[0], Max: layer.Range[1], Log: setting.Or(layer.Log, false)}
	layer.Range = &[2]float64{scale.Min, roundedOn(scale, brightest/bright)}
	layer.Extend = cmp.Or(given.Extend, extendNames[max(0, slices.Index(extendNames[:], layer.Extend))|2])
	settings := look.Settings
	settings.Layers = []Layer{layer}
	return s.complete(ctx, settings, look)
}

// shareOfColors draws a thumbnail of a lone layer, and returns how much of its colour bar the picture spans.
func (s Still) shareOfColors(ctx context.Context, scene render.Scene, clip *render.Box) (float64, error) {
	from, to, err := s.colorsShown(ctx, scene, clip)
	return to - from, err
}

// colorsShown returns the places on the colour bar, from 0 to 1, between which nearly all of the picture's colours lie.
func (s Still) colorsShown(ctx context.Context, scene render.Scene, clip *render.Box) (from, to float64, err error) {
	const side, tail = 64, 0.01
	layer := scene.Layers[0]
	// From red to green, the share of green tells the value, whatever the light.
	layer.Colors = []render.ColorPoint{{Value: layer.Colors[0].Value, RGB: [3]float64{1, 0, 0}}, {Value: layer.Colors[len(layer.Colors)-1].Value, RGB: [3]float64{0, 1, 0}}}
	layer.Clip, layer.Matte = clip, true
	thumbnail := render.Scene{Width: side, Height: side, AntiAlias: 1, Camera: scene.Camera, Layers: []render.Layer{layer}}
	picture := image.NewNRGBA(image.Rect(0, 0, side, side))
	if err := s.Renderer.Render(ctx, thumbnail, picture); err != nil {
		return 0, 0, err
	}
	var places []float64
	for pixel := range slices.Chunk(picture.Pix, 4) {
		if red, green := float64(pixel[0]), float64(pixel[1]); red+green > 0 {
			places = append(places, green/(red+green))
		}
	}
	if slices.Sort(places); len(places) == 0 {
		return 0, 0, nil
	}
	left := int(tail * float64(len(places)))
	return places[left], places[len(places)-1-left], nil
}
