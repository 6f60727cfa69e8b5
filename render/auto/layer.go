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
	"github.com/oriel-hpc/oriel/scene"
)

// layerDraft is a layer on its way to being complete.
type layerDraft struct {
	*Layer
	*setting.Checker
	source     int
	listedBy   int  // the source whose file lists its bonds, if they name one
	isFramed   bool // the camera's place is given
	data       *survey
	colorMap   colormap.Map // the map that Colormap names
	candidates []string     // an open field becomes the first of these that varies
	// choosesShade says that the user has left that open, and choosesView the direction of the camera.
	choosesShade, choosesView bool
	style                     volumeStyle
	isAlone                   bool // among the layers that show fields
	keepsStyle                bool
	transects                 *transects // of the field, if it is a volume of a grid
}

func (d *layerDraft) start() {
	d.startMade()
	d.choosesShade = d.Shade == nil
	d.SetKind(d.Checker, d.data.Header)
	d.colorMap = namedMap(d.Layer, d.Checker)
	if d.Kind == render.Boxes {
		d.Err = cmp.Or(d.Err, new(d.Layer.Layer()).CheckAgainst(d.Index, d.data.Header, nil))
	}
	if !d.Kind.ShowsField() {
		return
	}
	d.Field = cmp.Or(d.Field, d.data.Field)
	given := d.Layer.Layer()
	d.Err = cmp.Or(d.Err, given.CheckAgainst(d.Index, d.data.Header, d.data.Derived))
	if d.Kind == render.Projection {
		d.startProjection()
		return
	}
	if d.Field == "" {
		d.listCandidates()
	}
	if d.Err == nil && d.Kind.Takes("radius") {
		d.startSizes()
	}
	d.askSurvey()
}

// choosesValue and choosesExtinction report whether that key is one of the kind's, and is still open.
func (d *layerDraft) choosesValue() bool { return d.Kind.Takes("value") && d.Value == nil }
func (d *layerDraft) choosesExtinction() bool {
	return d.Kind.Takes("extinction") && d.Extinction == nil
}

// DataKind returns the kind of data that a source's layers call for, or "" if they leave it open.
// A layer that names no source shows the first.
func (s Settings) DataKind(source string, isFirst bool) dataset.Kind {
	for _, l := range s.Layers {
		if l.Source != source && (l.Source != "" || !isFirst) {
			continue
		}
		kinds := l.StatedKind().Definition().Data
		switch grid, particles := slices.Contains(kinds, dataset.KindVolume), slices.Contains(kinds, dataset.KindParticles); {
		case particles && !grid:
			return dataset.KindParticles
		case grid && !particles:
			return dataset.KindVolume
		}
	}
	return ""
}

// bookkeeping matches the arrays of meshes and particles that say nothing about the physics.
var bookkeeping = regexp.MustCompile(`^(?i:id|ids|index|mol|proc|tag|[xyz]s?u?|[in][xyz]|pos|normals?|tcoords|texture ?coordinates|vtk.*|HigherOrderDegrees|RationalWeights)$|[a-z]Ids?$|_(?i:ids?)$`)

const maxCandidates = 3

// bareColor is that of a shape which has no values. It stands out on black and on white.
var bareColor = [3]float64{0.76, 0.78, 0.82}

// showableFields lists the arrays that a kind of layer could show by default, the best first.
func showableFields(header *dataset.Header, kind render.Kind) (fields []string) {
	for _, array := range header.Arrays {
		name := cmp.Or(array.Name, "value")
		switch {
		case header.HasGrid() && !array.IsGhosts():
			fields = append(fields, name)
		case kind == render.Particles && array.Association != dataset.OnPoints || bookkeeping.MatchString(name):
		case header.Kind == dataset.KindParticles && isCategorical(array) && name != dataset.BlockArray:
			fields = slices.Insert(fields, 0, name)
		default:
			fields = append(fields, name)
		}
	}
	if index := header.Elements(); index >= 0 && kind == render.Particles { // they come before types
		if at := slices.Index(fields, header.Arrays[index].Name); at > 0 {
			fields = slices.Insert(slices.Delete(fields, at, at+1), 0, header.Arrays[index].Name)
		}
	}
	return fields
}

// listCandidates chooses the field, or for particles the few that the survey is to choose from.
func (d *layerDraft) listCandidates() {
	header := d.data.Header
	d.candidates = showableFields(header, d.Kind)
	d.candidates = d.candidates[:min(len(d.candidates), maxCandidates)]
	needsField := d.Color == nil || d.Threshold != nil && d.ThresholdField == "" || d.Kind.Definition().Field != scene.FieldColors
	switch {
	case !needsField:
		d.candidates = nil
	case len(d.candidates) == 0 && d.Kind == render.Surface && d.Colors == nil && d.Range == nil && d.Colormap == "" && d.Threshold == nil && d.Log == nil:
		d.Color = new(bareColor)
	case header.Kind != dataset.KindParticles || d.Colors != nil || d.Range != nil || d.Color != nil:
		d.Field, d.candidates = append(d.candidates, "z")[0], nil
	}
}

func (d *layerDraft) askSurvey() {
	d.data.spare = append(d.data.spare, d.candidates...)
	if d.Color == nil && d.Colors == nil && d.Categories == nil && (d.Range == nil || d.Colormap == categoriesMap) {
		d.data.ask(d.ColorField())
	}
	if d.choosesExtinction() || d.choosesValue() {
		d.data.ask(d.Field)
	}
	if d.choosesExtinction() && d.Kind == render.Volume {
		d.transects = d.data.askTransects(d.Field)
	}
	spacing := d.Kind == render.Particles && (d.Radius == "" || d.Field == "" && d.Color == nil && len(d.candidates) == 0)
	if spacing {
		d.data.ask(coordinates[:]...)
	}
	plane := d.Kind.Takes("normal") && (d.Origin == nil || d.Normal == nil)
	d.data.wantsBounds = d.data.wantsBounds || d.choosesExtinction() || spacing || plane || d.Kind == render.Tubes && d.Radius == ""
}

func (d *layerDraft) chooseCandidate() string {
	// Atoms keep their element's colour if a filter has left only that one, or their bonds show.
	if (d.data.Header.Made != nil || d.Layer.Layer().Bonds != nil) && d.candidates[0] == d.data.elements() {
		return d.candidates[0]
	}
	return d.candidates[max(0, slices.IndexFunc(d.candidates, d.data.varies))]
}

// finish makes the choices that needed the survey.
func (d *layerDraft) finish(im Image) error {
	if d.Kind == render.Boxes {
		d.finishBoxes()
		return d.Err
	}
	if !d.Kind.ShowsField() {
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
	if d.Kind.Takes("normal") {
		fill(&d.Origin, centre(d.data.bounds))
		fill(&d.Normal, setting.Or(d.data.across, d.data.bounds.Thinnest()))
	}
	switch d.Kind {
	case render.Particles:
		d.finishParticles()
	case render.Tubes:
		d.finishTubes()
	}
	d.chooseStyle()
	if made := d.data.Header.Made; d.Kind == render.Surface && d.choosesShade && d.choosesView && d.Color == nil && d.data.face() != nil && (made == nil || !made.OnPoints) {
		d.Shade = new(false) // seen face on, all of it would be one highlight
	}
	d.finishColors(im)
	if d.choosesExtinction() {
		d.chooseExtinction()
	}
	if d.choosesValue() {
		scale := d.fullScale(d.Field, false)
		d.Value = new(roundedFor(scale.Value(d.data.values[d.Field].over(scale, fineBins).split()), scale.Max-scale.Min))
	}
	return d.Err
}
