package field

import (
	"context"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/filter"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/render/auto"
	"github.com/oriel-hpc/oriel/scene"
	"github.com/oriel-hpc/oriel/session"
)

// filterInfo is what the page knows of a kind of filter. It builds a filter's controls from this.
type filterInfo struct {
	Name string   `json:"name"`
	Keys []string `json:"keys"`
}

func filterKinds() (all []filterInfo) {
	for _, name := range scene.FilterNames() {
		all = append(all, filterInfo{name, append([]string{}, new(scene.FilterSettings{Filter: name}).Definition().Keys...)})
	}
	return all
}

func followsVector(name string) bool { return name == "streamlines" || name == "glyphs" }

// filtersFor lists the filters that can take a source, given a vector of it.
func filtersFor(source auto.Source, vector string) []string {
	return slices.DeleteFunc(scene.FilterNames(), func(name string) bool {
		trial := scene.Filter{FilterSettings: scene.FilterSettings{Filter: name, Field: vector, Range: &[2]float64{0, 1}, Normal: &geom.Vec{0, 0, 1}}}
		if !followsVector(name) {
			trial.Field = "x"
		}
		_, _, err := trial.Describe(filter.Description{Header: source.Header, Derived: source.Derived}, "")
		return err != nil || name == "deposit" && source.Header.Kind != dataset.KindParticles
	})
}

// madeSource is a filter with its output.
type madeSource struct {
	Name string `json:"name"`
	// Keys has the filter's field filled in.
	Keys   scene.FilterSettings `json:"keys"`
	Output sourceInfo           `json:"output"`
}

// filters checks a view's filters, and describes what they make.
func (f *Field) filters(ctx context.Context, view View) (made []madeSource, err error) {
	err = f.useStep(ctx, view.Step, func(step *session.OpenStep) (err error) {
		if step, err = view.through(ctx, step); err == nil {
			_, made, err = describeSources(ctx, step)
		}
		return err
	})
	return made, err
}

// describeSources lists each filter after its input.
func describeSources(ctx context.Context, step *session.OpenStep) (read []sourceInfo, made []madeSource, err error) {
	made = []madeSource{}
	var extents []Extent
	for i, source := range step.Sources {
		extent, err := extentOf(ctx, step, i)
		if source.Filter != nil && (err != nil || extent.Points == 0) {
			extent.Bounds, err = extents[source.Filter.Source].Bounds, ctx.Err() // a picture of it says what is wrong
		}
		if extents = append(extents, extent); err != nil {
			return nil, nil, err
		}
		if info := describe(source, extent); source.Filter == nil {
			read = append(read, info)
		} else {
			made = append(made, madeSource{source.Name, swapFilterLimits(source.Filter.FilterSettings, math.Inf(1), math.MaxFloat64), info})
		}
	}
	return read, made, nil
}

// showing returns the view with only the filters that its layers and some further sources come from, so that one which is
// hidden costs nothing.
func (v View) showing(sources ...string) View {
	if v.Filters == nil || len(v.Layers)+len(sources) == 0 {
		return v
	}
	all := v.Filters
	v.Filters = map[string]scene.FilterSettings{}
	for _, layer := range v.Layers {
		sources = append(sources, layer.Source)
	}
	for _, name := range sources {
		for range len(all) { // the filters may form a cycle, which is refused later
			settings, found := all[name]
			if !found {
				break
			}
			v.Filters[name], name = settings, settings.Parent()
		}
	}
	return v
}

// through returns a step with the view's filters in the place of the job's.
func (v View) through(ctx context.Context, step *session.OpenStep) (*session.OpenStep, error) {
	if v.Filters == nil || len(v.Filters) == 0 && step.Sources[len(step.Sources)-1].Filter == nil {
		return step, nil
	}
	drawn := fromPage(v.Settings).Reopened()
	drawn.Image.FontSize = nil // it is meant for another size, and no matter to filters
	return step.WithFilters(ctx, filtersFromPage(v.Filters), drawn)
}

func filtersFromPage(filters map[string]scene.FilterSettings) map[string]scene.FilterSettings {
	if filters == nil {
		return nil
	}
	swapped := map[string]scene.FilterSettings{}
	for name, settings := range filters {
		swapped[name] = swapFilterLimits(settings, math.MaxFloat64, math.Inf(1))
	}
	return swapped
}

func swapFilterLimits(settings scene.FilterSettings, from, to float64) scene.FilterSettings {
	settings.Box, settings.Range = swappedBox(settings.Box, from, to), swappedRange(settings.Range, from, to)
	return settings
}
