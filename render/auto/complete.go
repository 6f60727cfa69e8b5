package auto

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/render/annotate"
)

// Complete closes every choice that the settings leave open. It changes nothing that they point to.
// Completing a [Look]'s own Settings again gives the same look, and surveys nothing.
func Complete(ctx context.Context, settings Settings, data Data) (*Look, error) {
	p, err := newPlan(settings, data.Sources)
	if err != nil {
		return nil, err
	}
	if err := runSurveys(ctx, data, p.surveys); err != nil {
		return nil, err
	}
	for i := range p.drafts {
		if err := p.drafts[i].finish(p.Image); err != nil {
			return nil, err
		}
	}
	p.Camera.complete(p.subject(), p.Image, data.Poses)
	if err := p.Check(); err != nil {
		return nil, err
	}
	return p.look()
}

// CheckAgainst is Check, and also refuses the fields and kinds that the sources' headers rule out.
func (s Settings) CheckAgainst(sources []Source) error {
	_, err := newPlan(s, sources)
	return err
}

// plan is settings on their way to being complete.
type plan struct {
	Settings
	surveys []*survey // one per source
	drafts  []draft   // one per layer
}

// draft is a layer on its way to being complete.
type draft struct {
	*Layer
	*Checker
	source     int
	data       *survey
	candidates []string // if the field is open: the first of these that varies
}

// newPlan makes the choices that need only headers, and notes what the others need to know.
func newPlan(settings Settings, sources []Source) (*plan, error) {
	if err := settings.Check(); err != nil {
		return nil, err
	}
	p := &plan{Settings: settings}
	p.Layers = slices.Clone(settings.Layers)
	if len(p.Layers) == 0 {
		p.Showcase(sources)
	}
	p.Image.Size = new(p.Image.Pixels())
	names := make([]string, len(sources))
	for i, source := range sources {
		p.surveys, names[i] = append(p.surveys, newSurvey(source)), source.Name
	}
	for i := range p.Layers {
		d := draft{Layer: &p.Layers[i], Checker: &Checker{Table: "layer", Index: i}}
		d.OneOf("source", d.Source, names...)
		d.source = max(0, slices.Index(names, d.Source))
		d.data = p.surveys[d.source]
		if d.start(); d.Err != nil {
			return nil, d.Err
		}
		d.data.wantsBounds = d.data.wantsBounds || p.Camera.Eye == nil || p.Camera.LookAt == nil
		p.drafts = append(p.drafts, d)
	}
	return p, nil
}

// Showcase gives a picture its finish: smooth edges on whatever has edges, and a box round a grid.
// If there are no layers, it adds one for each source; Complete then calls it by itself.
func (s *Settings) Showcase(sources []Source) {
	if len(s.Layers) == 0 {
		s.Layers = []Layer{{}}
		for _, source := range sources[1:] {
			s.Layers = append(s.Layers, Layer{Source: source.Name})
		}
	}
	onlyVolume := len(s.Layers) == 1 && s.Layers[0].impliedKind(sources[0].Header) == render.Volume
	if size := s.Image.Pixels(); !onlyVolume && size[0]*size[1] <= 4096*4096 {
		fill(&s.Image.AntiAlias, 2)
	}
	if sources[0].Header.Kind == dataset.KindVolume {
		s.Image.Axes = cmp.Or(s.Image.Axes, AxesBox)
	}
}

func (d *draft) start() {
	kind := d.data.Header.Kind
	d.Kind = d.impliedKind(d.data.Header)
	d.Require(kind != dataset.KindParticles || d.Kind == render.Particles || d.Kind == render.Outline,
		"kind", "the data is particles, which have no %s; use \"particles\"", d.Kind)
	d.Require(d.ColorBy == "" || d.Kind == render.Isosurface, "color_by", "it is for isosurfaces; a %s layer is coloured by its field", d.Kind)
	fill(&d.Shade, d.Kind != render.Slice && d.Kind != render.Outline && (d.Kind != render.Volume || d.Colors == nil && d.Extinction == nil))
	if d.Kind == render.Outline {
		return
	}
	if d.Kind == render.Isosurface && d.Colors == nil && d.Colormap == "" && d.Range == nil && d.ColorBy == "" {
		fill(&d.Color, ivory)
	}
	d.Field = cmp.Or(d.Field, d.data.Field)
	for _, named := range [][2]string{{"field", d.Field}, {"color_by", d.ColorBy}, {"threshold_field", d.ThresholdField}} {
		if named[1] != "" {
			_, err := d.data.resolve(named[1])
			d.Fail(named[0], err)
		}
	}
	if d.Field == "" {
		d.listCandidates()
	}
	d.askSurvey()
}

// impliedKind goes by the keys that are given, and else by the data.
func (l *Layer) impliedKind(header *dataset.Header) render.Kind {
	switch {
	case l.Kind != "":
		return l.Kind
	case l.Value != nil || l.ColorBy != "":
		return render.Isosurface
	case l.Normal != nil || l.Origin != nil:
		return render.Slice
	case l.Radius != nil || header.Kind == dataset.KindParticles:
		return render.Particles
	case l.Extinction == nil && header.Kind == dataset.KindVolume && slices.Contains(header.Grid.Dims[:], 1):
		return render.Slice
	case l.Extinction != nil || header.Kind == dataset.KindVolume:
		return render.Volume
	}
	return render.Surface
}

// bookkeeping matches the arrays of meshes and particles that say nothing about the physics.
var bookkeeping = regexp.MustCompile(`^(?i:id|ids|index|mol|proc|tag|[xyz]s?u?|i[xyz]|pos|vtk.*)$|[a-z]Ids?$|_(?i:ids?)$`)

const maxCandidates = 3

// listCandidates chooses the field, or for particles the few that the survey is to choose from.
func (d *draft) listCandidates() {
	header := d.data.Header
	for _, array := range header.Arrays {
		name := cmp.Or(array.Name, "value")
		switch {
		case header.Kind == dataset.KindVolume && name != "vtkGhostType":
			d.candidates = append(d.candidates, name)
		case d.Kind == render.Particles && array.Association != dataset.OnPoints || bookkeeping.MatchString(name):
		case header.Kind == dataset.KindParticles && isCategorical(array):
			d.candidates = slices.Insert(d.candidates, 0, name)
		default:
			d.candidates = append(d.candidates, name)
		}
	}
	d.candidates = d.candidates[:min(len(d.candidates), maxCandidates)]
	needsField := d.Color == nil || d.Threshold != nil && d.ThresholdField == "" || d.Kind != render.Surface && d.Kind != render.Particles
	switch {
	case !needsField:
		d.candidates = nil
	case len(d.candidates) > 0 && (header.Kind != dataset.KindParticles || d.Colors != nil || d.Range != nil || d.Color != nil):
		d.Field, d.candidates = d.candidates[0], nil
	case len(d.candidates) == 0 && (header.Kind != dataset.KindParticles || d.Colors != nil || d.Range != nil || d.Color != nil):
		d.Field = "z"
	}
}

func (d *draft) askSurvey() {
	d.data.ask(d.candidates...)
	if d.Color == nil && d.Colors == nil && d.Categories == nil && (d.Range == nil || d.Colormap == Categories) {
		d.data.ask(d.colourField())
	}
	switch {
	case d.Kind == render.Volume && d.Extinction == nil:
		d.data.ask(d.Field)
	case d.Kind == render.Isosurface && d.Value == nil:
		d.data.ask(d.Field)
		return
	case d.Kind == render.Slice && (d.Origin == nil || d.Normal == nil):
	case d.Kind == render.Particles && (d.Radius == nil || d.Field == "" && d.Color == nil && len(d.candidates) == 0):
		d.data.ask(coordinates[:]...)
	default:
		return
	}
	d.data.wantsBounds = true
}

// finish makes the choices that needed the survey.
func (d *draft) finish(im Image) error {
	if d.Kind == render.Outline {
		ink, back := annotate.Ink(im.background()), im.background()
		if d.Colors == nil {
			grey := func(c int) float64 { return rounded(0.4*float64(ink.G)/255 + 0.6*back[c]) }
			fill(&d.Color, [3]float64{grey(0), grey(1), grey(2)})
		}
		return nil
	}
	if len(d.candidates) > 0 {
		d.Field = d.candidates[max(0, slices.IndexFunc(d.candidates, d.data.varies))]
	}
	switch d.Kind {
	case render.Slice:
		sides := size(d.data.bounds)
		fill(&d.Origin, render.Vec3(centre(d.data.bounds)))
		fill(&d.Normal, unit(2-slices.Index([]float64{sides[2], sides[1], sides[0]}, slices.Min(sides[:]))))
	case render.Particles:
		d.finishParticles()
	}
	d.finishColours(im)
	switch {
	case d.Kind == render.Volume && d.Extinction == nil:
		d.chooseExtinction()
	case d.Kind == render.Isosurface && d.Value == nil:
		scale := d.fullScale(d.Field, false)
		d.Value = new(roundedFor(scale.Value(d.data.values[d.Field].over(scale, fineBins).split()), scale.Max-scale.Min))
	}
	return d.Err
}

var coordinates = [3]string{"x", "y", "z"}

// finishParticles sizes spheres by the spacing where the particles are, not by their mean spacing in the box,
// so that a cluster does not melt into one lump. Particles that carry no values are coloured by their place.
func (d *draft) finishParticles() {
	if d.Radius != nil && (d.Field != "" || d.Color != nil) {
		return
	}
	var median render.Vec3
	volume, boxVolume, dimensions := 1.0, 1.0, 0.0
	for axis, name := range coordinates {
		if scale, _ := d.data.values[name].extent(false); scale.Min < scale.Max {
			h, side := d.data.values[name].over(scale, fineBins), scale.Max-scale.Min
			median[axis] = roundedFor(scale.Value(h.quantile(0.5)), side)
			volume, boxVolume, dimensions = volume*side*min(1, 2*(h.quantile(0.75)-h.quantile(0.25))), boxVolume*side, dimensions+1
		}
	}
	spacing := math.Pow(volume/float64(max(1, d.data.count)), 1/max(1, dimensions))
	clustered := volume < 0.2*boxVolume
	// Below this, spheres fall between the pixels.
	fill(&d.Radius, rounded(max(0.4*spacing, size(d.data.bounds).Length()/1500)))
	switch {
	case d.Field != "" || d.Color != nil:
	case !clustered:
		d.Field = "z"
	default:
		d.Field = fmt.Sprintf("sqrt((x - %s)^2 + (y - %s)^2 + (z - %s)^2)", plain(median[0]), plain(median[1]), plain(median[2]))
		d.Label, d.Colormap = cmp.Or(d.Label, "distance from the centre"), cmp.Or(d.Colormap, "plasma_r")
		d.Range, d.Extend = &[2]float64{0, rounded(slices.Max(new(size(d.data.bounds))[:]) / 2)}, "max"
	}
}

func plain(value float64) string { return strconv.FormatFloat(value, 'g', -1, 64) }

// subject returns what the camera must show.
func (p *plan) subject() (s subject) {
	var shown []draft
	for i, d := range p.drafts {
		box := d.data.bounds
		if d.Kind == render.Particles {
			margin := kernels.Vec{*d.Radius, *d.Radius, *d.Radius}
			box = kernels.Box{Min: box.Min.Sub(margin), Max: box.Max.Add(margin)}
		}
		if i == 0 {
			s.box = box
		}
		s.box = union(s.box, box)
		if d.Kind != render.Outline {
			shown = append(shown, d)
		}
	}
	if len(shown) == 1 && shown[0].Kind == render.Slice {
		s.face = shown[0].Normal
	} else if axis := flatAxis(p.drafts[0].data.bounds); axis >= 0 && len(shown) == 1 {
		s.face = new(unit(axis))
	}
	return s
}
