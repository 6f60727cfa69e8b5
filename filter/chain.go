package filter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync/atomic"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Request asks for the output of a chain of filters.
type Request struct {
	// Source is the index of one of the step's data sets.
	Source int
	// Chain is applied in order. Without any filter, the output is the source's cells or particles.
	Chain []Filter
	// Fields names the arrays or expressions that the output carries. A vector keeps all its components.
	Fields []string
	// Exact keeps every digit of the points and the values that filters only copy, where float32 would lose some.
	Exact bool
}

// chain is a request as the executors run it.
type chain struct {
	Filters []Filter
	// Drawn has what will be drawn of the output, if only the cells that this needs are wanted.
	Drawn   []Filter
	Carried []dataset.Field // one for each component of each of the output's arrays, and then their rests
	Rests   rests
	Sweep   data.Sweep
	// RingsOfFirst is how many rings of ghost cells the first filter's output needs.
	RingsOfFirst int

	source int
	arrays []dataset.Array
	rings  int
}

// prepare checks the request, and takes it to the units and coordinates in which the step is read.
func (r *Request) prepare(ctx context.Context, step *data.Step) (c chain, err error) {
	if err := step.Check(r.Source); err != nil {
		return c, err
	}
	arrays, carried, err := carry(ctx, step, r.Source, r.Fields)
	if err != nil {
		return c, err
	}
	var extra rests
	if r.Exact {
		if carried, extra, err = addRests(ctx, step, r.Source, arrays, carried); err != nil {
			return c, err
		}
	}
	source, filters := r.Source, r.Chain
	if m := makerOf(step, source); m != nil && r.isQuickerAfresh(step, m, carried) {
		source, filters = m.From, slices.Concat(m.Chain, filters)
	}
	c, err = newChain(ctx, step, source, filters, 0)
	c.arrays, c.Carried, c.Rests = arrays, carried, extra
	return c, err
}

// isQuickerAfresh reports whether to run the filters of the request's source with its own, and keep nothing.
func (r *Request) isQuickerAfresh(step *data.Step, m *maker, carried []dataset.Field) bool {
	if step.Recipe(r.Source).Bulky {
		return true
	}
	local := !slices.ContainsFunc(m.Chain, func(f Filter) bool { return kinds[f.Kind].describe != nil })
	return local && len(r.Chain) == 0 && !step.IsMade(r.Source, carried)
}

// newChain prepares some filters for a source, so that their output has some rings of ghost cells.
func newChain(ctx context.Context, step *data.Step, source int, filters []Filter, rings int) (c chain, err error) {
	centre, err := step.Centre(ctx)
	if err != nil {
		return c, err
	}
	c = chain{Filters: slices.Clone(filters), source: source, rings: rings}
	isDealt := data.HasCells(step.Header(source)) && step.Header(source).Made == nil
	for i := len(c.Filters) - 1; i >= 0; i-- {
		f := &c.Filters[i]
		if kinds[f.Kind].gather != nil {
			return c, fault.Inputf("filter %d (%s) needs a source of its own, which filter.Derive makes", i+1, f.Kind)
		}
		on, err := f.prepare(ctx, step, source, centre)
		if err != nil {
			return c, fmt.Errorf("filter %d (%s): %w", i+1, f.Kind, err)
		}
		c.RingsOfFirst = c.rings
		if c.rings = f.ghosts(on, c.rings, i == 0 && isDealt); c.rings > data.MostRings {
			return c, fault.Inputf("filter %d (%s) and those after it need %d rings of ghost cells, and the limit is %d; "+
				"each isosurface, clip or warp by a field on cells takes one, so use a field on points, or a shorter chain", i+1, f.Kind, c.rings, data.MostRings)
		}
	}
	return c, nil
}

// checkAgainst refuses a filter whose settings make no sense, or do not suit some data.
func (f *Filter) checkAgainst(from Description) (err error) {
	kind, known := kinds[f.Kind]
	takesField := kind.values != nil || kind.vector != nil
	switch {
	case !known:
		return fault.Inputf("there is no such filter; the filters are %q", slices.Sorted(maps.Keys(kinds)))
	case !kind.takesParticles && onlyPoints(from.Header):
		return fault.Inputf("it needs cells, and the data has only points; deposit them on a grid first")
	case takesField && f.Field.Name == "":
		return fault.Inputf("it needs a field")
	case kind.vector != nil && kind.vector(f):
		_, err = from.Header.Vector(from.field(f.Field.Name))
	case takesField:
		_, err = from.Header.Resolve(from.field(f.Field.Name))
	}
	if err != nil || kind.check == nil {
		return err
	}
	return kind.check(f)
}

// prepare is [Request.prepare] for one filter, and returns what its field is on.
func (f *Filter) prepare(ctx context.Context, step *data.Step, source int, centre geom.Vec) (on dataset.Association, err error) {
	kind, from := kinds[f.Kind], describeSource(step, source)
	if err := f.checkAgainst(from); err != nil {
		return "", err
	}
	named := from.field(f.Field.Name)
	f.Origin, f.Box, f.Field = f.Origin.Sub(centre), f.Box.From(centre), dataset.Field{}
	if kind.values == nil && kind.vector == nil {
		return "", nil
	}
	array, _ := from.Header.Resolve(named)
	on = array.Association
	read := func(name string, interest dataset.Range) (field dataset.Field) {
		if err == nil {
			field, err = step.Reading(ctx, source, name, interest)
		}
		if kind.averages && from.Header.Kind == dataset.KindAMR {
			field, on = data.ToPoints(field), dataset.OnPoints
		}
		return field
	}
	if kind.values != nil {
		lo, hi := kind.values(f)
		f.Field = read(named.Name, dataset.Range{Min: lo, Max: hi, Valid: true})
		f.rescaleValues()
	} else {
		components := [3]string{named.Name, named.Name, named.Name}
		if kind.vector(f) {
			components, _ = from.Header.Vector(named)
		}
		for axis, name := range components {
			f.vector[axis] = read(name, dataset.Range{})
		}
	}
	f.onCells = on == dataset.OnCells
	return on, err
}

// rescaleValues takes the filter's values to the units in which its field is read.
func (f *Filter) rescaleValues() {
	apply := f.Field.Rescale.Apply
	f.Value, f.Min, f.Max, f.Values = apply(f.Value), apply(f.Min), apply(f.Max), slices.Clone(f.Values)
	for i, value := range f.Values {
		f.Values[i] = apply(value)
	}
}

// onlyPoints reports whether a data set is particles, or a mesh with points but no cells.
func onlyPoints(h *dataset.Header) bool {
	return h.Kind == dataset.KindParticles || h.Kind == dataset.KindMesh && !data.HasCells(h) && h.Total().Points > 0
}

// array describes a field as an array of an output, and names its components.
func (d *Description) array(name string) (array dataset.Array, components []string, err error) {
	if array, err = d.Header.Resolve(d.field(name)); err != nil {
		return array, nil, err
	}
	derived := slices.ContainsFunc(d.Derived, func(def dataset.Definition) bool { return def.Name == name })
	if stored := d.Header.ArrayOf(name); stored >= 0 && !derived {
		array = d.Header.Arrays[stored]
	}
	components, err = d.Header.Components(d.field(cmp.Or(name, "value")))
	if onlyPoints(d.Header) {
		array.Association = dataset.OnPoints
	} else if array.Association == dataset.OnPoints {
		array.Labels = nil // what lies between two labels has none
	}
	array.Type, array.Components = dataset.Float32, len(components)
	return array, components, err
}

// carry returns the arrays of an output that has some fields, and a field for each of their components.
func carry(ctx context.Context, step *data.Step, source int, names []string) (arrays []dataset.Array, carried []dataset.Field, err error) {
	from := describeSource(step, source)
	for _, name := range names {
		array, components, err := from.array(name)
		if err != nil {
			return nil, nil, err
		}
		for _, component := range components {
			f, err := step.Reading(ctx, source, component, dataset.Range{})
			if err != nil {
				return nil, nil, err
			}
			if carried = append(carried, f); f.Rescale != (dataset.Rescale{}) {
				array.Type = dataset.Float64
			}
		}
		arrays = append(arrays, array)
	}
	return arrays, carried, nil
}

// deal has the executors get ready to sweep the source. It belongs within [data.Step.Retry].
func (c *chain) deal(ctx context.Context, step *data.Step) (err error) {
	fields := slices.Clone(c.Carried)
	for i := range c.Filters {
		fields = append(fields, c.Filters[i].reads()...)
	}
	c.Sweep, err = step.Sweep(ctx, c.source, fields, c.rings, c.levels(step.Header(c.source))...)
	return err
}

// levels returns those that the first filter cuts a stored mesh at, if it needs no other cells than cross them.
func (c *chain) levels(h *dataset.Header) (levels []data.Level) {
	if len(c.Filters) == 0 || h.Made != nil {
		return nil
	}
	first := c.Filters[0]
	for _, first.Value = range first.levels() {
		level, found := first.Level(h)
		if !found || level.Outer {
			return nil
		}
		levels = append(levels, level)
	}
	return levels
}

// interest says which of the source's cells can matter. A later filter has a say too, unless one before it moves the
// cells or looks at their neighbours.
func (c *chain) interest() (wanted data.Interest) {
	filters := slices.Concat(c.Filters, c.Drawn)
	if last := slices.IndexFunc(filters, func(f Filter) bool {
		return f.Kind == Warp || kinds[f.Kind].outerOnly || kinds[f.Kind].averages && f.onCells
	}); last >= 0 {
		filters = filters[:last+1]
	}
	if i := slices.IndexFunc(filters, func(f Filter) bool { return f.Field.Name != "" }); i >= 0 {
		wanted.Field = filters[i].Field
	}
	known := make([]bool, len(filters))
	for i := range filters {
		known[i] = reflect.DeepEqual(filters[i].Field, wanted.Field)
	}
	// some reports whether any of the first filters passes a test, given the values if they are its own field's.
	some := func(count int, values kernels.Range, test func(*Filter, kernels.Range) bool) bool {
		for i := range filters[:count] {
			if known[i] && test(&filters[i], values) || !known[i] && test(&filters[i], data.AnyRange) {
				return true
			}
		}
		return false
	}
	wanted.Misses = func(bounds geom.Box, values kernels.Range) bool {
		return some(len(filters), values, func(f *Filter, values kernels.Range) bool { return f.Misses(bounds, values) })
	}
	if last := len(filters) - 1; last >= 0 && kinds[filters[last].Kind].outerOnly && keepsCells(filters[:last]) {
		wanted.OuterOnly = true
		wanted.Keeps = func(bounds geom.Box, values kernels.Range) bool {
			return !some(last, values, func(f *Filter, values kernels.Range) bool { return !kinds[f.Kind].keeps(f, bounds, values) })
		}
	}
	return wanted
}

// eachWithGhosts passes a part's patches of the output to use, on the task's threads.
func (c *chain) eachWithGhosts(ctx *promise.Context, part data.Part, use func(*data.Cells) error) error {
	if len(c.Filters) > 0 && c.Filters[0].Kind == Isosurface {
		contour := data.Contour{Field: c.Filters[0].Field, Levels: c.Filters[0].levels(), Rings: c.RingsOfFirst}
		if done, err := c.Sweep.EachContour(ctx, part, contour, through(c.Filters[1:], use)); done || err != nil {
			return err
		}
	}
	return c.Sweep.Each(ctx, part, c.interest(), through(c.Filters, use))
}

// through returns a function that applies some filters, and passes their output to use.
func through(filters []Filter, use func(*data.Cells) error) func(*data.Cells) error {
	return func(cells *data.Cells) (err error) {
		for i := range filters {
			if cells, err = filters[i].Apply(cells); err != nil {
				return err
			}
		}
		return use(cells)
	}
}

// each is eachWithGhosts without the ghosts, for those patches that are not empty.
func (c *chain) each(ctx *promise.Context, part data.Part, use func(*Patch) error) error {
	return c.eachWithGhosts(ctx, part, func(cells *data.Cells) error {
		if cells = cells.WithoutGhosts(); len(cells.IDs) == 0 {
			return nil
		}
		p := &Patch{Data: mesh.Data{Mesh: cells.Mesh}, IDs: cells.IDs, Centre: c.Sweep.Centre, carried: c.Carried, rests: c.Rests, order: cells.IDs}
		if last := cells.IDs[len(cells.IDs)-1]; data.SourceID(last) != last { // the pieces of curved cells come last
			p.IDs = sourceIDs(slices.Clone(p.IDs))
		}
		for _, f := range c.Carried {
			p.Fields = append(p.Fields, cells.Field(f))
		}
		return use(p)
	})
}

// eachUntil is each, but ends early and without an error if use has had enough.
func (c *chain) eachUntil(ctx *promise.Context, part data.Part, use func(*Patch) (enough bool, err error)) error {
	errEnough := errors.New("enough")
	var stopped atomic.Bool
	err := c.each(ctx, part, func(p *Patch) error {
		if stopped.Load() {
			return errEnough
		}
		enough, err := use(p)
		if enough {
			stopped.Store(true)
		}
		return err
	})
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}
