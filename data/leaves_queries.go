package data

import (
	"context"

	"github.com/oriel-hpc/oriel/data/amr"
	"github.com/oriel-hpc/oriel/data/kd"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

func (q *fieldQuery) inLeaves(part Part) LeafField {
	return LeafField{q.Set.At(part), q.Field, q.Plane}
}

// ReadingOn is [Step.Reading] for a slice of an adaptive grid. It reads only the cells that the slice shows.
func (s *Step) ReadingOn(ctx context.Context, source int, name string, interest dataset.Range, plane amr.Plane) (dataset.Field, error) {
	return s.reading(ctx, source, measured{name, plane}, interest)
}

// outsideLeaves is [Step.Outside] for a part of an adaptive grid.
func (b *band) outsideLeaves(ctx *promise.Context, part Part) (geom.Box, error) {
	found := geom.Nowhere
	err := b.Query.inLeaves(part).each(ctx, func(l *Leaves) error {
		for _, block := range l.blocks {
			found = found.Union(b.outsideIn(block, l.Tree.Samples(block.Owned, l.onPoints)))
		}
		return ctx.Err()
	})
	return found, err
}

func (q *probing) inLeaves(ctx *promise.Context, part Part) (probed, error) {
	field := q.Query.inLeaves(part)
	t, err := field.Set.Tree(ctx)
	if err != nil {
		return probed{}, err
	}
	leaf, inside := t.LeafAt(q.At)
	if q.Of != "" {
		leaf, inside = t.LeafNear(q.At, q.ID)
	}
	if from, to := t.Span(t.Part(part.Index, part.Of)); !inside || leaf.Brick < from || leaf.Brick >= to {
		return probed{}, nil
	}
	// One leaf is quicker to read than its patch, which a slice may have had no need of.
	r, err := field.reader(ctx)
	if err != nil {
		return probed{}, err
	}
	samples := t.Samples(leaf.Piece().Cells, r.onPoints)
	f := amr.Field{Tree: t, OnPoints: r.onPoints, First: leaf.Brick, Own: []amr.Array{amr.NewArray(samples, make([]float32, samples.Count()))}}
	_, err = r.read(&f.Own[0], leaf.Piece())
	return probed{Found: true, Value: f.Within(leaf, t.SharesOf(leaf, q.At))}, err
}

func (r *readAhead) addLeaves(ctx *promise.Context, set Set, fields []dataset.Field) error {
	patches, err := set.LeafPatches(ctx, len(fields), nil, kd.Eye{})
	for _, patch := range patches {
		r.bytes += patch.Bytes
		for _, f := range fields {
			r.starts = append(r.starts, func() { leaves.Prefetch(ctx, leavesKey{LeafField{Set: set, Field: f}, patch.Node}) })
		}
	}
	return err
}
