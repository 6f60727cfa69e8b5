package auto

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/setting"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/render/annotate"
	"github.com/oriel-hpc/oriel/render/colormap"
)

// draft is a layer on its way to being complete.
type draft struct {
	*Layer
	*setting.Checker
	source     int
	data       *survey
	colours    colormap.Map // that Colormap names
	candidates []string     // if the field is open: the first of these that varies
}

func (d *draft) start() {
	d.Kind = d.impliedKind(d.data.Header)
	d.Require(d.ColorBy == "" || d.Kind == render.Isosurface, "color_by", "it is for isosurfaces; a %s layer is coloured by its field", d.Kind)
	d.refuseOtherKindsKeys()
	d.colours = d.colourMap(d.Checker)
	fill(&d.Shade, d.Kind != render.Slice && d.Kind != render.Outline && (d.Kind != render.Volume || d.Colors == nil && d.Extinction == nil))
	if d.Kind == render.Outline {
		return
	}
	if d.Kind == render.Isosurface && d.Colors == nil && d.Colormap == "" && d.Range == nil && d.ColorBy == "" {
		fill(&d.Color, ivory)
	}
	d.Field = cmp.Or(d.Field, d.data.Field)
	given := d.scene()
	d.Err = cmp.Or(d.Err, given.CheckAgainst(d.Index, d.data.Header, d.data.Derived))
	if d.Field == "" {
		d.listCandidates()
	}
	d.askSurvey()
}

// refuseOtherKindsKeys fails a key that would change nothing in this kind of layer.
func (d *draft) refuseOtherKindsKeys() {
	only := func(kind render.Kind, key string, given bool) {
		d.Require(!given || d.Kind == kind, key, "it is for kind = %q, and this layer's kind is %q; remove it, or change the kind", kind, d.Kind)
	}
	only(render.Isosurface, "value", d.Value != nil)
	only(render.Slice, "origin", d.Origin != nil)
	only(render.Slice, "normal", d.Normal != nil)
	only(render.Particles, "radius", d.Radius != nil)
	only(render.Volume, "extinction", d.Extinction != nil)
	only(render.Volume, "opacity", d.Opacity != nil)
	only(render.Volume, "step", d.Step != nil)
}

// DataKind returns the kind of data that a source's layers call for, or "" if they leave it open.
// A layer that names no source shows the first.
func (s Settings) DataKind(source string, isFirst bool) dataset.Kind {
	for _, l := range s.Layers {
		switch kind := l.statedKind(); {
		case l.Source != source && (l.Source != "" || !isFirst) || kind == "" || kind == render.Outline:
		case kind == render.Particles:
			return dataset.KindParticles
		default:
			return dataset.KindVolume
		}
	}
	return ""
}

// statedKind goes by the keys that are given. It is "" if they suit several kinds.
func (l *Layer) statedKind() render.Kind {
	switch {
	case l.Kind != "":
		return l.Kind
	case l.Value != nil || l.ColorBy != "":
		return render.Isosurface
	case l.Normal != nil || l.Origin != nil:
		return render.Slice
	case l.Radius != nil:
		return render.Particles
	}
	return ""
}

// impliedKind goes by the keys that are given, and else by the data.
func (l *Layer) impliedKind(header *dataset.Header) render.Kind {
	switch {
	case l.statedKind() != "":
		return l.statedKind()
	case header.Kind == dataset.KindParticles:
		return render.Particles
	case l.Extinction == nil && header.Kind == dataset.KindVolume && slices.Contains(header.Grid.Dims[:], 1):
		return render.Slice
	case l.Extinction != nil || header.Kind == dataset.KindVolume:
		return render.Volume
	}
	return render.Surface
}

// bookkeeping matches the arrays of meshes and particles that say nothing about the physics.
var bookkeeping = regexp.MustCompile(`^(?i:id|ids|index|mol|proc|tag|[xyz]s?u?|i[xyz]|pos|normals?|tcoords|texture ?coordinates|vtk.*)$|[a-z]Ids?$|_(?i:ids?)$`)

const maxCandidates = 3

// listCandidates chooses the field, or for particles the few that the survey is to choose from.
func (d *draft) listCandidates() {
	header := d.data.Header
	for _, array := range header.Arrays {
		name := cmp.Or(array.Name, "value")
		switch {
		case header.Kind == dataset.KindVolume && !array.IsGhosts():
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
	case header.Kind != dataset.KindParticles || d.Colors != nil || d.Range != nil || d.Color != nil:
		d.Field, d.candidates = append(d.candidates, "z")[0], nil
	}
}

func (d *draft) askSurvey() {
	d.data.spare = append(d.data.spare, d.candidates...)
	if d.Color == nil && d.Colors == nil && d.Categories == nil && (d.Range == nil || d.Colormap == categoriesMap) {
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

func (d *draft) chooseCandidate() string {
	return d.candidates[max(0, slices.IndexFunc(d.candidates, d.data.varies))]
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
		d.Field = d.chooseCandidate()
	}
	d.hideFills()
	switch d.Kind {
	case render.Slice:
		sides := size(d.data.bounds)
		fill(&d.Origin, centre(d.data.bounds))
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
