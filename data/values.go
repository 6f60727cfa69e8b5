package data

import (
	"context"
	"slices"

	"github.com/oriel-hpc/oriel/data/amr"
	"github.com/oriel-hpc/oriel/data/kd"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/parallel"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// fieldQuery asks about a field of any kind of data.
type fieldQuery struct {
	Set   Set
	Field dataset.Field
	Cuts  []kd.Cut   // of a grid
	Plane *amr.Plane // unless nil, only the cells of an adaptive grid that a slice there shows count
	Mesh  Mesh       // of a source that is made
}

func (s *Step) query(source int, f dataset.Field) fieldQuery {
	s.MayCrop(source, nil)
	grid := GridOf(s.Header(source).Grid, dataset.OnPoints)
	return fieldQuery{Set: s.Set(source), Field: f, Cuts: s.Cuts(&grid)}
}

// namedQuery returns the query for a field in the units that suit all its values. "" is the first array.
func (s *Step) namedQuery(ctx context.Context, source int, name string) (fieldQuery, error) {
	if err := s.Check(source); err != nil {
		return fieldQuery{}, err
	}
	if name == "" {
		name = "value"
	}
	f, err := s.Reading(ctx, source, name, dataset.Range{})
	return s.query(source, f), err
}

func (q *fieldQuery) onGrid(part Part) GridField {
	return GridField{Set: q.Set, Field: q.Field}.At(part)
}

// eachRow passes all the values that belong to a part to use, in rows, on the task's threads.
// It returns their exact range, if float32 may not hold them. A grid's blocks are first offered to whole,
// which reports whether it has dealt with one.
func (q *fieldQuery) eachRow(ctx *promise.Context, part Part, whole func(*Block) (bool, error), use func(worker int, row []float32)) (rounded dataset.Range, err error) {
	if q.Mesh.Deal != 0 {
		return rounded, q.eachRowMade(ctx, part, use)
	}
	d, on, err := q.Set.At(part).openField(ctx, q.Field)
	if err != nil {
		return rounded, err
	}
	if d.Kind == dataset.KindAMR {
		err = q.inLeaves(part).each(ctx, func(l *Leaves) error {
			rounded = rounded.Union(l.rounded)
			return l.eachRow(ctx, use)
		})
		return rounded, err
	}
	if d.Kind == dataset.KindVolume {
		loads, err := q.onGrid(part).loads(ctx, q.Cuts)
		if err != nil {
			return rounded, err
		}
		err = Each(ctx, loads, func(b *Block) error {
			rounded = rounded.Union(b.rounded)
			if done, err := whole(b); done || err != nil {
				return err
			}
			return b.eachRow(ctx, use)
		})
		return rounded, err
	}
	patches, err := q.Set.At(part).Points(ctx, on, 1)
	if err != nil {
		return rounded, err
	}
	q.Set.At(part).forgetMeasured(ctx, q.Field)
	loads := make([]Load[*column], len(patches))
	for i, patch := range patches {
		loads[i] = Load[*column]{Bytes: patch.Bytes(), Get: func(ctx *promise.Context) (*column, error) { return columns.Get(ctx, columnKey{patch, q.Field, true}) }}
	}
	err = Each(ctx, loads, func(c *column) error {
		rounded = rounded.Union(c.rounded)
		rows := slices.Collect(slices.Chunk(c.Values, runLength))
		return parallel.Do(ctx, ctx.Threads(), len(rows), func(worker, i int) { use(worker, rows[i]) })
	})
	return rounded, err
}

// fold adds up a part's values of a field. Each thread has a result of its own, and those are merged.
// ofBlock reports whether it could give the result of a whole block of a grid in a quicker way.
func fold[T any](ctx *promise.Context, part Part, q *fieldQuery, start func() T,
	ofBlock func(*Block) (T, bool, error), add func(T, []float32) T, merge func(T, T) T,
) (T, error) {
	results := make([]T, ctx.Threads())
	for i := range results {
		results[i] = start()
	}
	whole := func(b *Block) (bool, error) {
		result, done, err := ofBlock(b)
		if done {
			results[0] = merge(results[0], result)
		}
		return done, err
	}
	_, err := q.eachRow(ctx, part, whole, func(worker int, row []float32) { results[worker] = add(results[worker], row) })
	for _, result := range results[1:] {
		results[0] = merge(results[0], result)
	}
	return results[0], err
}
