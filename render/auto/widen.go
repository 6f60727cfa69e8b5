package auto

import (
	"context"
	"slices"

	"github.com/oriel-hpc/oriel/internal/setting"
	"github.com/oriel-hpc/oriel/render/colormap"
)

// Widening says how freely [Widen] may change layers.
type Widening struct {
	// Fixed says that the user has set their colours, so that only the marks on their colour bars may change.
	Fixed bool
	// KeepMarks keeps an end of a bar marked while the range stays, for a series whose other steps still pass it.
	KeepMarks bool
}

// Widen adapts the layers of complete settings to data that they were not chosen for, as [Held] does from one step to
// the next. It is for a client that keeps the layers itself, and lets its user edit them in between.
func Widen(ctx context.Context, settings Settings, data Data, how Widening) ([]Layer, error) {
	c, err := newCompletion(settings, data.Sources)
	if err != nil {
		return nil, err
	}
	for i, d := range c.drafts {
		if d.Extinction != nil && d.Range != nil && !how.Fixed {
			c.drafts[i].transects = d.data.askTransects(d.Field)
		}
		if d.Kind.ShowsField() {
			d.data.ask(d.ColorField())
			d.data.wantsBounds = d.data.wantsBounds || d.Extinction != nil
		}
	}
	if err := runSurveys(ctx, data, c.surveys); err != nil {
		return nil, err
	}
	for i := range c.drafts {
		if err := c.drafts[i].widen(c.Image, how); err != nil {
			return nil, err
		}
	}
	return c.Layers, nil
}

func (d *layerDraft) widen(im Image, how Widening) error {
	earlier := heldLayer{Layer: *d.Layer, colors: varied, shape: varied}
	values, hasValues := d.data.all[d.ColorField()].extent(false)
	switch {
	case !hasValues || d.Categories == nil && d.Range == nil && len(d.Colors) < 2:
		return nil
	case d.Categories != nil:
		if !how.Fixed {
			d.admitCategories(values)
		}
		return nil
	case !how.Fixed && d.Colors == nil:
		d.Range, d.Extend, d.Extinction = nil, "", nil
		if _, err := d.finishAfter(&earlier, im); err != nil {
			return err
		}
	}
	ends := passedEnds(d.scale(), values)
	if how.KeepMarks && setting.Or(d.Range, [2]float64{}) == setting.Or(earlier.Range, [2]float64{}) {
		ends |= max(0, slices.Index(extendNames[:], earlier.Extend))
	}
	if d.Extend = ""; ends != 0 {
		d.Extend = extendNames[ends]
	}
	return nil
}

// admitCategories gives a colour of its own to each category that is new. If there are too many, or values that are
// not whole numbers, a colour map takes the place of them all.
func (d *layerDraft) admitCategories(values colormap.Scale) {
	if all, ok := joinCategories(d.Categories, d.data.all[d.ColorField()].categories); ok {
		d.Categories = all
		return
	}
	d.Range = &[2]float64{min(values.Min, float64(d.Categories[0])), max(values.Max, float64(slices.Max(d.Categories)))}
	d.Categories, d.Preset, d.Colormap = nil, "", "viridis"
}

// joinCategories adds a step's categories to the earlier ones. It reports false if the step has none, or they make too many.
func joinCategories(earlier, present []int) ([]int, bool) {
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(earlier, present))))
	return all, present != nil && len(all) <= max(maxCategories, len(earlier))
}

// passedEnds returns the ends of a scale that some values pass, as an index into extendNames.
func passedEnds(scale, values colormap.Scale) (ends int) {
	if values.Min < scale.Min {
		ends |= 1
	}
	if values.Max > scale.Max {
		ends |= 2
	}
	return ends
}

// widened covers both ranges. One with zero in its middle keeps it there.
func widened(held, wanted [2]float64) [2]float64 {
	low, high := min(held[0], wanted[0]), max(held[1], wanted[1])
	if held[0] == -held[1] {
		return [2]float64{min(low, -high), max(high, -low)}
	}
	return [2]float64{low, high}
}
