package auto

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/units"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/scene"
)

// A projection's colours show what its rays find, and not its field. So the survey takes a small picture of each step,
// and keeps its values under a name of their own.

// ColorField returns the name under which the survey has the values that the layer's colours show.
func (d *layerDraft) ColorField() string {
	if d.Kind == render.Projection && d.Color == nil {
		return fmt.Sprintf("the projection in layer %d", d.Index+1)
	}
	return d.Layer.ColorField()
}

// startProjection closes the method and the field. Particles are weighed if they have masses, and otherwise counted.
func (d *layerDraft) startProjection() {
	d.Method = cmp.Or(d.Method, scene.Methods[0])
	if header := d.data.Header; d.Field == "" && d.Method == scene.Sum && header.Kind == dataset.KindParticles {
		d.Field = "1"
		if i := slices.IndexFunc(header.Arrays, isMass); i >= 0 {
			d.Field = header.FieldName(i)
		}
	}
	if d.Field == "" {
		d.listCandidates()
		d.Field, d.candidates = cmp.Or(d.Field, append(d.candidates, "z")[0]), nil
	}
}

func isMass(a dataset.Array) bool {
	return strings.EqualFold(a.Name, "mass") || strings.EqualFold(a.Name, "masses")
}

// surveyedProjection is a projection whose range is open, with the picture's settings as they were given.
type surveyedProjection struct {
	name   string
	layer  render.Layer
	shown  []int // the sources of all the layers
	camera Camera
	image  Image
}

func (c *completion) askProjections() {
	var shown []int
	for _, d := range c.drafts {
		shown = append(shown, d.source)
	}
	for _, d := range c.drafts {
		if d.Kind != render.Projection || d.Color != nil || d.Colors != nil || d.Range != nil {
			continue
		}
		layer := d.Layer.Layer()
		layer.Source, layer.Colors, layer.Log = d.source, []render.ColorPoint{{}}, false
		d.data.ask(d.Field) // for its fill values
		d.data.projections = append(d.data.projections, surveyedProjection{d.ColorField(), layer, shown, c.Camera, c.Image})
	}
}

// measureProjection looks at a step as the camera would if that step were all that there is.
func (s *survey) measureProjection(ctx context.Context, step Step, p surveyedProjection) error {
	bounds := geom.Nowhere
	for _, source := range p.shown {
		own, err := step.Bounds(ctx, source)
		if err != nil {
			return err
		}
		bounds = bounds.Union(own)
	}
	seen := subject{box: *cmp.Or(boxOf(p.image.Box), &bounds)}
	if axis := flatAxis(bounds); axis >= 0 {
		seen.face = new(unit(axis))
	}
	p.camera.complete(seen, p.image, nil)
	p.layer.Field = cmp.Or(s.masks[p.layer.Field].field, p.layer.Field)
	picture := p.image.scene()
	picture.Camera, picture.Layers = p.camera.scene(), []render.Layer{p.layer}
	// Particles are smoothed over pixels, so their peaks depend on the size. They are quick at any size, too.
	const surveyedSide = 256
	if side := max(picture.Width, picture.Height); side > surveyedSide && s.Header.Kind != dataset.KindParticles {
		picture.Width, picture.Height = max(picture.Width*surveyedSide/side, 1), max(picture.Height*surveyedSide/side, 1)
	}
	values, err := step.Project(ctx, picture, 0)
	s.all[p.name] = s.all[p.name].with(statsOf(values))
	s.values[p.name] = s.all[p.name]
	return err
}

// statsOf describes the finite ones of some values, whose memory it uses.
func statsOf(values []float64) (stats render.Stats) {
	if values = slices.DeleteFunc(values, func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) }); len(values) == 0 {
		return stats
	}
	// Rounding must not pass for variety, as in the mean of a constant.
	for i, v := range values {
		fraction, exponent := math.Frexp(v)
		values[i] = math.Ldexp(math.Round(fraction*0x1p40)*0x1p-40, exponent)
	}
	stats = render.Stats{Count: int64(len(values)), Min: slices.Min(values), Max: slices.Max(values), Histogram: make([]int64, render.HistogramBins)}
	for _, v := range values {
		if v > 0 && (stats.MinPositive == 0 || v < stats.MinPositive) {
			stats.MinPositive = v
		}
		bin := 0
		if v > stats.Min {
			bin = min(int((v/2-stats.Min/2)/(stats.Max/2-stats.Min/2)*render.HistogramBins), render.HistogramBins-1)
		}
		stats.Histogram[bin]++
	}
	return stats
}

// projectionTitle says what a projection's colours show. A sum has its field's units times a length, or over an area.
func (d *layerDraft) projectionTitle() string {
	array, _ := d.data.resolve(d.Field) // start has checked it
	switch name := d.title(array.Name); {
	case d.Method != scene.Sum:
		return units.Label(strings.TrimSpace(d.Method+" "+name), array.Units)
	case d.data.Header.Kind != dataset.KindParticles:
		return strings.TrimSpace(name + " along the view")
	case name == "1":
		return "particles per area"
	default:
		return name + " per area"
	}
}
