package scene

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/filter"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/fault"
)

// input is the source that a filter is made from, as far as the filter's open settings are chosen by it. Without a
// step, what only reading could tell is made up, which serves to check and describe the filter.
type input struct {
	filter.Description
	ctx    context.Context
	step   *data.Step
	source int
	err    error
}

// hasBounds reports whether bounds are the true ones.
func (in *input) hasBounds() bool { return in.step != nil || in.Header.HasGrid() }

func (in *input) bounds() (box geom.Box) {
	switch {
	case in.Header.HasGrid():
		box.Min, box.Max = in.Header.Grid.Bounds()
	case in.step == nil || in.err != nil:
		box.Max = geom.Vec{1, 1, 1}
	default:
		box, in.err = in.step.Bounds(in.ctx, in.source)
	}
	return box
}

// valuesOf returns a field's least and greatest value.
func (in *input) valuesOf(field string) [2]float64 {
	stats := data.Stats{Max: 1}
	if in.step != nil && in.err == nil {
		stats, in.err = in.step.Stats(in.ctx, in.source, field)
	}
	return [2]float64{stats.Min, stats.Max}
}

// arrays names those of the source's arrays that pass a test, ghost flags aside.
func (in *input) arrays(wanted func(dataset.Array) bool) (names []string) {
	for i, a := range in.Header.Arrays {
		if !a.IsGhosts() && wanted(a) {
			names = append(names, in.Header.FieldName(i))
		}
	}
	return names
}

// Describe checks the filter against its input's header, gives it its field if it names none, and returns its output.
// inherited is the field that layers of the input show by default, if any, and shown is that of the output.
func (f *Filter) Describe(from filter.Description, inherited string) (output filter.Description, shown string, err error) {
	d, c, in := f.Definition(), f.checker(), &input{Description: from}
	if d.takes != nil {
		c.Fail("field", f.chooseField(in, d.takes(&f.FilterSettings), inherited))
	}
	resolve := func(key, name string) {
		_, err := from.Header.Resolve(dataset.Field{Name: name, Derived: from.Derived})
		c.Fail(key, err)
	}
	if f.Field != "" {
		resolve("field", f.Field)
	}
	for _, name := range f.Fields {
		resolve("fields", name)
	}
	chain := d.chain(&f.FilterSettings, in)
	output, err = filter.Describe(from, chain)
	if c.Fail("filter", err); in.hasBounds() {
		c.Fail("seeds", checkSeedsNear(&chain[0], in.bounds()))
	}
	keepsAtoms := f.Filter == "threshold" && from.Header.Elements() >= 0 // they keep their elements' colours
	if shown = inherited; d.shows != nil && !keepsAtoms {
		shown = d.shows(&f.FilterSettings, inherited)
	}
	return output, shown, c.Err
}

// chooseField gives the filter its input's usual field, or else the first array that will do.
func (f *Filter) chooseField(in *input, need fieldNeed, inherited string) error {
	asVector := func(name string) error {
		_, err := in.Header.Vector(dataset.Field{Name: name, Derived: in.Derived})
		return err
	}
	switch {
	case need == anyField:
		f.Field = cmp.Or(f.Field, inherited, "value")
		if i := in.Header.ArrayOf(f.Field); f.Field == "value" && i >= 0 {
			f.Field = in.Header.FieldName(i)
		}
	case need == vectorField && f.Field != "":
		err := asVector(f.Field)
		if _, other := in.Header.Resolve(dataset.Field{Name: f.Field, Derived: in.Derived}); err != nil && other == nil && f.Filter == "warp" {
			return fmt.Errorf("%w; to warp by a scalar, give the normal to move along", err)
		}
		return err
	case need == vectorField:
		names := append([]string{inherited}, in.arrays(func(dataset.Array) bool { return true })...)
		i := slices.IndexFunc(names, func(name string) bool { return name != "" && asVector(name) == nil })
		if i < 0 {
			return fault.Inputf(`a vector is needed, and no array is one; make one of its components, as in field = "vector(u, v, w)"`)
		}
		f.Field = names[i]
	}
	return nil
}

// checkSeedsNear refuses, before anything is read, seeds that lie well outside a grid. Tracing finds any others.
func checkSeedsNear(f *filter.Filter, bounds geom.Box) error {
	margin := bounds.Diagonal() / 100
	near := bounds.Grow(geom.Vec{margin, margin, margin})
	isOutside := func(at geom.Vec) bool { return !near.Touches(geom.Box{Min: at, Max: at}) }
	first := slices.IndexFunc(f.Seeds, isOutside)
	if first < 0 || f.SeedsMayMiss && slices.ContainsFunc(f.Seeds, func(at geom.Vec) bool { return !isOutside(at) }) {
		return nil
	}
	return filter.SeedOutside(f, first, bounds)
}

// Open returns a view of a step that has the filter's output as one more source. [Filter.Describe] comes first.
func (f *Filter) Open(ctx context.Context, step *data.Step) (*data.Step, error) {
	in := &input{filter.Description{Header: step.Header(f.Source), Derived: step.Field(f.Source, "").Derived}, ctx, step, f.Source, nil}
	chain := f.Definition().chain(&f.FilterSettings, in)
	if in.err != nil {
		return nil, in.err
	}
	// This step's arrays may differ from those that the job was checked against.
	c := f.checker()
	if _, err := filter.Describe(in.Description, chain); errors.Is(err, fault.ErrInput) {
		c.Fail("filter", err)
		return nil, c.Err
	}
	return filter.Derive(ctx, step, filter.Source{Name: f.Name, From: f.Source, Chain: chain, Expected: f.Expected})
}
