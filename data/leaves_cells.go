package data

import (
	"slices"

	"github.com/oriel-hpc/oriel/data/amr"
	"github.com/oriel-hpc/oriel/data/kd"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// toPoints is a definition that no expression uses, and marks the fields that [ToPoints] gives.
var toPoints = dataset.Definition{Name: "_to_points", Expression: "0"}

// ToPoints returns a field that a [Sweep] of an adaptive grid gives on points, even if it is stored on cells. A filter
// could average it there, but would not know how to weigh cells of different levels.
func ToPoints(f dataset.Field) dataset.Field {
	f.Derived = append(slices.Clip(f.Derived), toPoints)
	return f
}

// asStored undoes [ToPoints], and reports whether there was anything to undo.
func asStored(f dataset.Field) (dataset.Field, bool) {
	last := len(f.Derived) - 1
	if last < 0 || f.Derived[last] != toPoints {
		return f, false
	}
	f.Derived = f.Derived[:last]
	return f, true
}

func (w *Sweep) eachOfLeaves(ctx *promise.Context, wanted Interest, use func(*Cells) error) error {
	t, err := w.Set.Tree(ctx)
	if err != nil {
		return err
	}
	patches, err := w.Set.LeafPatches(ctx, max(len(w.Fields), 1), nil, kd.Eye{})
	if err != nil {
		return err
	}
	var loads []Load[None]
	for _, patch := range patches {
		if !wanted.Misses(t.Reach(patch.Node, w.Centre), AnyRange) {
			get := func(ctx *promise.Context) (None, error) { return None{}, w.EachIn(ctx, patch, wanted, use) }
			loads = append(loads, Load[None]{Bytes: patch.Bytes, Get: get})
		}
	}
	return Each(ctx, loads, func(None) error { return nil })
}

// EachIn is [Sweep.Each] for one patch of an adaptive grid. The sweep's set is as one part sees it.
func (w *Sweep) EachIn(ctx *promise.Context, patch LeafPatch, wanted Interest, use func(*Cells) error) error {
	m, err := w.mesher(ctx, patch)
	if err != nil {
		return err
	}
	var pieces []amr.Piece
	for brick, end := m.Tree.Span(patch.Node); brick < end; brick++ {
		pieces = append(pieces, m.Tree.Chunks(brick, 16)...)
	}
	return inParallel(ctx, len(pieces), func(i int) error {
		if !w.matters(m, pieces[i], &wanted) {
			return nil
		}
		defer CollectGarbage(ctx)
		made := m.Mesh(pieces[i])
		return use(&Cells{Mesh: made.Mesh, IDs: made.IDs, Owned: made.Owned, Fields: w.Fields, Values: made.Fields})
	})
}

// mesher reads what a patch's cells are made from.
func (w *Sweep) mesher(ctx *promise.Context, patch LeafPatch) (m *amr.Mesher, err error) {
	m = &amr.Mesher{Rings: w.Rings, FaceToFace: w.Rings > 0, Centre: w.Centre, ToPoints: make([]bool, len(w.Fields))}
	stored := make([]dataset.Field, len(w.Fields))
	for i, f := range w.Fields {
		stored[i], m.ToPoints[i] = asStored(f)
	}
	h, err := w.Set.Hierarchy(ctx)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(h.Arrays, func(a dataset.Array) bool { return a.IsGhosts() && a.Association == dataset.OnCells }); i >= 0 {
		stored = append(stored, dataset.Field{Name: "cells." + h.Arrays[i].Name}) // they read as NaN where they hide a cell
	}
	for i, f := range stored {
		field, err := LeafField{Set: w.Set, Field: f}.WithMargin(ctx, patch, m.MarginRings())
		if err != nil {
			return nil, err
		}
		if i < len(w.Fields) {
			m.Fields = append(m.Fields, field)
		} else {
			m.Mask = field
		}
	}
	m.Tree, err = w.Set.Tree(ctx)
	return m, err
}

// WithMargin returns the field's values in a patch and in some rings of leaves around it.
func (f LeafField) WithMargin(ctx *promise.Context, patch LeafPatch, rings int) (*amr.Field, error) {
	l, err := f.Leaves(ctx, patch)
	if err != nil {
		return nil, err
	}
	return l.Field(ctx, rings)
}

// matters reports whether any cell of a piece can be wanted.
func (w *Sweep) matters(m *amr.Mesher, p amr.Piece, wanted *Interest) bool {
	bounds, values := m.Tree.Box(p, w.Centre), AnyRange
	if wanted.Misses(bounds, values) {
		return false
	}
	around := m.Tree.Around(p, min(m.MarginRings(), 1))
	if i := indexOfField(w.Fields, wanted.Field); i >= 0 {
		if values, _ = m.Fields[i].RangeIn(around...); wanted.Misses(bounds, values) {
			return false
		}
	}
	hasHoles := func(f *amr.Field) bool {
		if f == nil {
			return false
		}
		_, holes := f.RangeIn(around...)
		return holes
	}
	inside := wanted.OuterOnly && m.Tree.Buried(p) && (wanted.Keeps == nil || wanted.Keeps(bounds, values))
	return !inside || hasHoles(m.Mask) || slices.ContainsFunc(m.Fields, hasHoles)
}
