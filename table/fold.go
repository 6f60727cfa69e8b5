package table

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"sync"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/filter"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Source is one of the data sets of a step.
type Source struct {
	Step  *data.Step
	Index int
}

// tally is what has been gathered from some samples. Its zero value is that of none.
type tally[T any] interface {
	// plus returns the tally of the samples of both, whatever their order, and changes neither.
	plus(T) T
}

// tallies keeps the samples of each number of dimensions apart, and those that are [data.OnlyCounted].
type tallies[T tally[T]] [data.OnlyCounted + 1]*T

func (t tallies[T]) plus(other tallies[T]) tallies[T] {
	for i := range t {
		if t[i] != nil && other[i] != nil {
			t[i] = new((*t[i]).plus(*other[i]))
		} else {
			t[i] = cmp.Or(t[i], other[i])
		}
	}
	return t
}

func (t *tallies[T]) of(s *data.Samples) *T {
	if t[s.Dimensions] == nil {
		t[s.Dimensions] = new(T)
	}
	return t[s.Dimensions]
}

// total counts only the cells that have the most dimensions, since an area cannot be added to a volume.
func (t tallies[T]) total() (all T) {
	for _, some := range []*T{cmp.Or(t[3], t[2], t[1], t[0]), t[data.OnlyCounted]} {
		if some != nil {
			all = all.plus(*some)
		}
	}
	return all
}

// fold gathers a tally from all the samples of a source, where they are.
type fold[Q any, T tally[T]] struct {
	stored *data.Reduction[storedQuestion[Q], tallies[T]]
	made   *filter.Reduction[madeQuestion[Q], tallies[T]]
}

type madeQuestion[Q any] struct {
	Query Q
	// Counted says that each sample must come once. Patches of a filter's output share points, so its cells are taken.
	Counted bool
}

type storedQuestion[Q any] struct {
	madeQuestion[Q]
	Sweep data.ExactSweep
}

// newFold registers a fold, and so belongs in a package variable.
func newFold[Q any, T tally[T]](name string, add func(*T, *Q, *data.Samples)) *fold[Q, T] {
	stored := func(ctx *promise.Context, part data.Part, q storedQuestion[Q]) (all tallies[T], err error) {
		idle := make(chan *tallies[T], ctx.Threads())
		for range cap(idle) {
			idle <- new(tallies[T])
		}
		err = q.Sweep.Samples(ctx, part, q.Counted, func(s *data.Samples) {
			own := <-idle
			add(own.of(s), &q.Query, s)
			idle <- own
		})
		for range cap(idle) {
			all = all.plus(*<-idle)
		}
		return all, err
	}
	made := func(p *filter.Patch, q madeQuestion[Q]) (all tallies[T], _ error) {
		cells := data.Widen(p.Data, geom.Vec{})
		for field, values := range cells.Values {
			for i := range values {
				values[i] = p.Value(field, i)
			}
		}
		cells.Samples(q.Counted, func(s *data.Samples) { add(all.of(s), &q.Query, s) })
		return all, nil
	}
	return &fold[Q, T]{data.NewReduction(name, stored, tallies[T].plus), filter.NewReduction(name+".made", made, tallies[T].plus)}
}

// run passes through the samples of some fields together. See [data.ExactSweep.Samples] for counted.
func (f *fold[Q, T]) run(ctx context.Context, s Source, fields []string, counted bool, query Q) (T, error) {
	var all tallies[T]
	var err error
	q := madeQuestion[Q]{query, counted}
	if s.header().Made != nil {
		all, err = f.made.Run(ctx, s.Step, filter.Request{Source: s.Index, Fields: s.asNumbers(fields)}, q)
		return all.total(), err
	}
	err = s.Step.Retry(func() error {
		sweep, err := s.Step.ExactSweep(ctx, s.Index, fields...)
		if err == nil {
			s.alignOnGrid(sweep.Fields, counted)
			all, err = f.stored.Run(ctx, s.Step.Cluster, storedQuestion[Q]{q, sweep})
		}
		return err
	})
	return all.total(), err
}

func (s Source) header() *dataset.Header { return s.Step.Header(s.Index) }

// asNumbers names the magnitudes of those of some fields that have several components, which a filter would carry whole.
func (s Source) asNumbers(fields []string) []string {
	fields = slices.Clone(fields)
	for i, name := range fields {
		if components, _ := s.header().Components(s.Step.Field(s.Index, name)); len(components) > 1 {
			fields[i] = "mag(" + s.asOperand(name) + ")"
		}
	}
	return fields
}

// asOperand returns the text that stands for a field within an expression. The name of an array may be any text.
func (s Source) asOperand(name string) string {
	isDerived := func(d dataset.Definition) bool { return d.Name == name }
	if s.header().ArrayOf(name) >= 0 || slices.ContainsFunc(s.Step.Field(s.Index, name).Derived, isDerived) {
		return strconv.Quote(name)
	}
	return "(" + name + ")"
}

func (s Source) onCells(name string) bool {
	array, _ := s.header().Resolve(s.Step.Field(s.Index, name))
	return array.Association == dataset.OnCells
}

// alignOnGrid puts all of a grid's fields on its cells if any is, by expressions that mix them with that one. So it does
// if an adaptive grid's samples are counted, since its bricks share points.
func (s Source) alignOnGrid(fields []dataset.Field, counted bool) {
	inCells := ""
	if i := slices.IndexFunc(fields, func(f dataset.Field) bool { return s.onCells(f.Name) }); i >= 0 {
		inCells = s.asOperand(fields[i].Name)
	} else if counted && s.header().Kind == dataset.KindAMR {
		inCells = "level"
	}
	for i := range fields {
		if f := &fields[i]; inCells != "" && s.header().HasGrid() && !s.onCells(f.Name) {
			f.Name = "where(1, " + s.asOperand(f.Name) + ", mag(" + inCells + "))"
		}
	}
}

// check refuses fields that the source lacks.
func (s Source) check(fields ...string) error {
	if err := s.Step.Check(s.Index); err != nil {
		return err
	}
	for _, name := range fields {
		if _, err := s.header().Resolve(s.Step.Field(s.Index, name)); err != nil {
			return err
		}
	}
	return nil
}

// eachAlone passes through the samples of fields that have nothing to do with each other, in a pass for those on points
// and one for those on cells. It returns a result for each field.
func eachAlone[R any](s Source, fields []string, pass func(fields []string) ([]R, error)) ([]R, error) {
	results := make([]R, len(fields))
	if err := s.check(fields...); err != nil {
		return nil, err
	}
	for _, onCells := range []bool{false, true} {
		some := slices.DeleteFunc(slices.Clone(fields), func(name string) bool { return s.onCells(name) != onCells })
		if len(some) == 0 {
			continue
		}
		found, err := pass(some)
		if err != nil {
			return nil, err
		}
		for i, name := range fields {
			if at := slices.Index(some, name); at >= 0 && at < len(found) { // there are none if there were no samples
				results[i] = found[at]
			}
		}
	}
	return results, nil
}

// list is a tally for each of some fields or bins.
type list[T tally[T]] []T

func (l list[T]) plus(other list[T]) list[T] {
	if len(l) < len(other) {
		l, other = other, l
	}
	l = slices.Clone(l)
	for i := range other {
		l[i] = l[i].plus(other[i])
	}
	return l
}

// ready gives a list that is still zero its length.
func (l *list[T]) ready(length int) list[T] {
	if *l == nil {
		*l = make(list[T], length)
	}
	return *l
}

// scratch holds rows that are filled and used within one call.
var scratch = sync.Pool{New: func() any { return new([]float64) }}
