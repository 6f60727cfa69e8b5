package data

import (
	"context"
	"math"
	"reflect"
	"slices"

	"github.com/oriel-hpc/oriel/data/amr"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Reading returns how a field is read so that float32 tells its values apart,
// above all those in the range of interest, which may be empty. The first call may read the field.
func (s *Step) Reading(ctx context.Context, source int, name string, interest dataset.Range) (dataset.Field, error) {
	return s.reading(ctx, source, measured{name: name}, interest)
}

// measured names a field, and a plane if only the cells of an adaptive grid's slice count.
type measured struct {
	name  string
	plane amr.Plane
}

func (s *Step) reading(ctx context.Context, source int, what measured, interest dataset.Range) (dataset.Field, error) {
	rounded, err := s.rounded(ctx, source, what)
	f := s.Field(source, what.name)
	f.Rescale = dataset.RescaleFor(rounded)
	// A fill value such as 1e300, or zeros beside 1e9 + x, make the whole range a bad guide.
	interest.Min, interest.Max = max(interest.Min, rounded.Min), min(interest.Max, rounded.Max)
	if rounded.Valid && interest.Valid && interest.Min <= interest.Max && blurs(f.Rescale, interest) {
		f.Rescale = dataset.RescaleFor(interest)
	}
	return f, err
}

// blurs reports whether float32 has too few levels for a range of values, or too little room for their gradients.
func blurs(r dataset.Rescale, values dataset.Range) bool {
	lo, hi := r.Apply(values.Min), r.Apply(values.Max)
	size := max(math.Abs(lo), math.Abs(hi))
	return (hi > lo && hi-lo < size/(1<<14)) || (size > 0 && size < 1e-15)
}

// closerScale returns another way to read a field, if some of its values seem the same or nearly so as it is read.
// Their true span is not known, so it only takes away what they share, and does not shrink them.
func (s *Step) closerScale(ctx context.Context, source int, f dataset.Field, seen dataset.Range) (closer dataset.Rescale, found bool, err error) {
	rounded, err := s.rounded(ctx, source, measured{name: f.Name})
	if err != nil || !rounded.Valid || seen.Min < seen.Max && !blurs(f.Rescale, seen) {
		return closer, false, err
	}
	if seen.Min > 0 || seen.Max < 0 {
		closer.Offset = seen.Min
	}
	return closer, closer != f.Rescale, nil
}

// rounded returns the range of a field's values, if float32 may not hold them exactly.
func (s *Step) rounded(ctx context.Context, source int, what measured) (dataset.Range, error) {
	src, f := s.sources[source], s.Field(source, what.name)
	if made := src.header.Made; made != nil && made.Computes(f) {
		_, err := src.header.Resolve(f)
		return dataset.Range{}, err
	} else if made != nil {
		return s.rounded(ctx, s.Recipe(source).From, what)
	}
	if err := s.Prepare(ctx, source, f); err != nil {
		return dataset.Range{}, err
	}
	s.mu.Lock()
	rounded, known := src.rounded[what]
	s.mu.Unlock()
	if known {
		return rounded, nil
	}
	array, err := src.header.Resolve(f)
	if err == nil && array.Type.Size() > 2 && array.Type != dataset.Float32 {
		query := s.query(source, f)
		if what.plane != (amr.Plane{}) {
			query.Plane = &what.plane
		}
		rounded, err = readField.Run(ctx, s.Cluster, query)
	}
	if err == nil && dataset.RescaleFor(rounded) != (dataset.Rescale{}) {
		_, err = forgetField.Run(ctx, s.Cluster, s.query(source, f))
	}
	if err == nil {
		s.mu.Lock()
		src.rounded[what] = rounded
		s.mu.Unlock()
	}
	return rounded, err
}

var readField = NewReduction("data.read", func(ctx *promise.Context, part Part, q fieldQuery) (dataset.Range, error) {
	return q.eachRow(ctx, part, func(*Block) (bool, error) { return true, nil }, func(int, []float32) {})
}, dataset.Range.Union)

// forgetField drops a field that will be read again in other units.
var forgetField = NewBroadcast("data.forget", func(ctx *promise.Context, _ Part, q fieldQuery) error {
	stale := func(set Set, f dataset.Field) bool {
		return reflect.DeepEqual(set.Source, q.Set.Source) && sameField(f, q.Field)
	}
	blocks.Forget(ctx, q.Set.Step, func(k blockKey) bool { return stale(k.Set, k.Field) })
	leaves.Forget(ctx, q.Set.Step, func(k leavesKey) bool { return stale(k.Set, k.Field) })
	columns.Forget(ctx, q.Set.Step, func(k columnKey) bool { return stale(k.Set, k.Field) })
	return nil
})

func sameField(a, b dataset.Field) bool {
	return a.Name == b.Name && a.Rescale == b.Rescale && slices.Equal(a.Derived, b.Derived)
}
