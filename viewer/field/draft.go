package field

import (
	"math"
	"slices"
	"time"

	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/render/auto"
)

const (
	// draftTime is what a draft may take to draw and encode. An input waits for the draft under way and
	// then for its own, and the browser has yet to decode and show it.
	draftTime = 10 * time.Millisecond
	// The pixels of a viewer's first draft, and of the coarsest.
	firstDraft, leastDraft = 320 * 240, 192 * 128
	// sizesPerOctave spaces the sizes of drafts, so that the picture does not shimmer between near ones.
	sizesPerOctave = 4
)

// draftSize keeps drafts as large as can be made in draftTime.
type draftSize struct {
	pixels float64 // how many there is time to draw, or 0 before the first draft
	level  int     // the size in use; sizesPerOctave levels halve the sides
}

// coarsen returns a cheaper scene that looks alike. Data that does not fit in the budget is drawn from a coarser copy.
func (d *draftSize) coarsen(scene render.Scene, sources []auto.Source) render.Scene {
	if d.pixels == 0 {
		d.pixels = firstDraft
	}
	if ideal := max(0, sizesPerOctave*math.Log2(float64(scene.Width*scene.Height)/d.pixels)/2); math.Abs(ideal-float64(d.level)) > 0.75 {
		d.level = int(math.Round(ideal))
	}
	scale := d.scale()
	scene.Layers = slices.Clone(scene.Layers)
	for i := range scene.Layers {
		layer := &scene.Layers[i]
		if !layer.Kind.ShowsField() {
			layer.LineWidth *= scale
			continue
		}
		// A layer is built for a line width in rays. Keeping that spares building its tree at each drag.
		layer.LineWidth = max(layer.LineWidth, 1) * float64(max(scene.AntiAlias, 1))
		if layer.Kind == render.Volume && d.level > 0 {
			layer.Step = coarseStep(layer.Step, sources[layer.Source], scale*math.Sqrt(float64(scene.Width*scene.Height)))
		}
	}
	scene.AntiAlias, scene.Draft = 1, true
	scene.Width, scene.Height = int(math.Ceil(scale*float64(scene.Width))), int(math.Ceil(scale*float64(scene.Height)))
	return scene
}

// coarseStep samples a volume as coarsely along the rays as a draft with sides of some pixels does across them.
func coarseStep(step float64, source auto.Source, side float64) float64 {
	const pixelsPerSample = 2.5
	cells := float64(slices.Max(source.Header.Grid.Dims[:])) // 0 for a mesh
	return max(1.5*step, pixelsPerSample*cells/side)
}

func (d *draftSize) scale() float64 { return math.Exp2(-float64(d.level) / sizesPerOctave) }

// observe learns from the time that the last draft of a scene took. One slow frame moves the size only so far.
func (d *draftSize) observe(took time.Duration, scene render.Scene) {
	all := float64(scene.Width * scene.Height)
	affordable := all * d.scale() * d.scale() * float64(draftTime) / float64(max(took, 1))
	d.pixels *= math.Pow(min(max(affordable/d.pixels, 0.25), 2), 0.35)
	least := float64(leastDraft)
	if slices.ContainsFunc(scene.Layers, func(l render.Layer) bool { return l.Transparency > 0 }) {
		least /= 2 // each ray then crosses several sheets
	}
	d.pixels = max(min(d.pixels, all), least)
}
