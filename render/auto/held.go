package auto

import (
	"cmp"
	"slices"

	"github.com/oriel-hpc/oriel/internal/setting"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/render/colormap"
)

// Held makes the choices for steps that come one at a time, as a running simulation's do. A choice stands once it is
// made, so that pictures can be compared. Ranges, lists of categories and the camera's view only grow,
// though the range of a layer that follows the data is fitted to each step.
// The zero value has seen no step.
type Held struct {
	layers []heldLayer
	box    *render.Box // encloses all the data so far
}

// heldLayer is a complete layer, with what its choices were made from.
type heldLayer struct {
	Layer
	candidate     string
	colors, shape variety // the most seen in the field that gives the colours, and in the layer's own field
}

// variety is how much a field has to go by. Choices are made anew from a step that has more than all before it,
// since many runs start from a field that is 0, or the same everywhere.
type variety int

const (
	blank variety = iota
	uniform
	varied
)

func (s *survey) variety(field string) variety {
	switch extent, ok := s.values[field].extent(false); {
	case ok && extent.Min < extent.Max:
		return varied
	case ok && extent.Min != 0:
		return uniform
	}
	return blank
}

// finish is [completion.finish] for the next step. The settings must be the same each time.
func (h *Held) finish(c *completion) (_ subject, err error) {
	layers := make([]heldLayer, len(c.drafts))
	for i := range c.drafts {
		var earlier *heldLayer
		if i < len(h.layers) && h.layers[i].Kind == c.drafts[i].Kind {
			earlier = &h.layers[i]
		}
		if layers[i], err = c.drafts[i].finishAfter(earlier, c.Image); err != nil {
			return subject{}, err
		}
	}
	h.layers = layers
	subject := c.subject()
	if slices.ContainsFunc(c.surveys, func(s *survey) bool { return s.count > 0 }) {
		h.box = new(subject.box.Union(setting.Or(h.box, subject.box)))
	}
	subject.box = setting.Or(h.box, subject.box)
	return subject, nil
}

// finishAfter is finish, with the choices of the earlier steps kept, if there were any.
func (d *layerDraft) finishAfter(earlier *heldLayer, im Image) (heldLayer, error) {
	if earlier != nil && earlier.colors == varied && slices.Contains(d.candidates, earlier.candidate) {
		d.candidates = []string{earlier.candidate}
	}
	if earlier != nil && d.Field == "" && len(d.candidates) == 0 && slices.Contains(coordinates[:], earlier.Field) {
		d.Field = earlier.Field // particles without fields keep being coloured by their height
	}
	given, now := *d.Layer, heldLayer{}
	if len(d.candidates) > 0 {
		now.candidate = d.chooseCandidate()
		given.Field = now.candidate
	}
	now.colors, now.shape = d.data.variety(given.ColorField()), d.data.variety(given.Field)
	if earlier == nil || earlier.candidate != now.candidate {
		err := d.finish(im)
		now.Layer, now.colors = *d.Layer, d.data.variety(d.ColorField())
		return now, err
	}
	if earlier.shape >= now.shape && d.Kind == render.Volume {
		d.keepStyle(&earlier.Layer)
	}
	keepsColors := earlier.colors >= now.colors && given.ColorField() != ""
	if keepsColors {
		d.keepScale(earlier, given.ColorField())
	}
	if err := d.finish(im); err != nil {
		return now, err
	}
	if keepsColors {
		d.widenColors(earlier, given, now.colors)
	}
	if given.Field == "" && earlier.Field != "" && earlier.Range != nil { // particles without fields keep being coloured by their distance from the first centre
		d.Field, d.Label, d.Range, d.Extend = earlier.Field, earlier.Label, earlier.Range, earlier.Extend
		d.Colormap, d.colorMap = earlier.Colormap, namedMap(&earlier.Layer, d.Checker)
	}
	if earlier.shape >= now.shape {
		d.keepShape(earlier, given)
	}
	now.Layer, now.colors, now.shape = *d.Layer, max(now.colors, earlier.colors), max(now.shape, earlier.shape)
	return now, d.Err
}

// keepScale closes the choices that a range depends on.
func (d *layerDraft) keepScale(earlier *heldLayer, field string) {
	if earlier.Range == nil {
		return
	}
	d.Colormap = earlier.Colormap
	fill(&d.Log, setting.Or(earlier.Log, false))
	if _, fits := d.data.values[field].extent(*d.Log); !fits {
		d.Range, d.Extinction = earlier.Range, earlier.Extinction
	}
}

// widenColors makes the colours that were chosen for this step cover the earlier ones too.
func (d *layerDraft) widenColors(earlier *heldLayer, given Layer, now variety) {
	if given.Categories == nil && earlier.Categories != nil {
		if all, ok := joinCategories(earlier.Categories, d.Categories); ok {
			d.Categories = all
		}
		return
	}
	if given.Range != nil || earlier.Range == nil || d.Follow {
		return
	}
	d.Categories = nil
	values, hasValues := d.data.all[d.ColorField()].extent(*d.Log)
	held, wanted := *earlier.Range, setting.Or(d.Range, *earlier.Range)
	if now != varied { // the range chosen for one value reaches far beyond it
		wanted = [2]float64{values.Min, values.Max}
	}
	if hasValues && (values.Min < held[0] || values.Max > held[1]) {
		held = widened(held, wanted)
	}
	ends := 0
	if all, ok := d.data.all[d.ColorField()].extent(false); ok {
		ends = passedEnds(colormap.Scale{Min: held[0], Max: held[1]}, all)
	}
	d.Range, d.Extend = &held, cmp.Or(given.Extend, extendNames[ends])
}

// keepShape takes over the choices that say where the layer is drawn.
func (d *layerDraft) keepShape(earlier *heldLayer, given Layer) {
	d.Value, d.Origin, d.Normal, d.Step = earlier.Value, earlier.Origin, earlier.Normal, earlier.Step
	d.keepSizes(&earlier.Layer)
	if !d.Kind.Takes("extinction") || given.Extinction != nil || d.Follow {
		return
	}
	if setting.Or(d.Range, [2]float64{}) == setting.Or(earlier.Range, [2]float64{}) {
		d.Extinction = earlier.Extinction
		return
	}
	d.Extinction = nil
	d.chooseExtinction()
}
