package data

import (
	"slices"
	"sync"

	"github.com/oriel-hpc/oriel/data/amr"
	"github.com/oriel-hpc/oriel/data/kd"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// This file cuts an adaptive grid into patches, and leaves_read.go reads them. Only leaf cells are ever read.

var trees = NewCache("data.tree", func(ctx *promise.Context, s Set) (*amr.Tree, error) {
	d, err := readers.Get(ctx, s)
	if err != nil {
		return nil, err
	}
	return amr.NewTree(&d.Header)
})

// Tree returns the bricks of an adaptive grid.
func (s Set) Tree(ctx *promise.Context) (*amr.Tree, error) { return trees.Get(ctx, s) }

// Hierarchy returns the levels and blocks of an adaptive grid.
func (s Set) Hierarchy(ctx *promise.Context) (*dataset.Header, error) {
	d, err := readers.Get(ctx, s)
	if err != nil {
		return nil, err
	}
	return &d.Header, nil
}

// Tree is [Set.Tree] on rank 0.
func (s *Step) Tree(source int) (*amr.Tree, error) { return s.sources[source].tree() }

// LeafField is a field in the leaves of an adaptive grid.
type LeafField struct {
	Set   Set
	Field dataset.Field
	// Plane, unless nil, leaves out the cells that a slice there does not show.
	Plane *amr.Plane
}

// Owner returns the step that the field belongs to.
func (f LeafField) Owner() StepID { return f.Set.Step }

// LeafPatch is a subtree of an adaptive grid's bricks.
type LeafPatch struct {
	Node amr.Node
	// Bytes is about how much memory its fields take.
	Bytes int64
	// Streamed says that the part does not fit in the budget, and that this is one of many.
	Streamed bool
}

// LeafPatches cuts a part's bricks into patches for some fields that are used together, from front to back. A part
// that fits in the budget is one patch. Those that a plane misses are left out, unless that is nil.
func (s Set) LeafPatches(ctx *promise.Context, fields int, plane *amr.Plane, eye kd.Eye) (patches []LeafPatch, err error) {
	t, err := s.Tree(ctx)
	if err != nil {
		return nil, err
	}
	bytes := func(n amr.Node) (sum int64) {
		const forBrick = 1 << 10
		for _, p := range piecesOf(t, n, plane) {
			sum += forBrick + int64(sampleBytes(dataset.Float32)*float64(storedOf(t, p, false, plane).Count()))
		}
		return sum
	}
	part := t.Part(s.Part.Index, s.Part.Of)
	if all := int64(fields) * bytes(part); all == 0 {
		return nil, nil
	} else if all <= room(ctx) {
		return []LeafPatch{{part, all, false}}, nil
	}
	// The size is the same for up to three fields, so that what one use learns of a patch serves the next.
	most := room(ctx) / batchesInRoom / int64(max(fields, 3))
	for _, n := range t.FrontToBack(part, eye, func(n amr.Node) bool { return bytes(n) <= most }) {
		if size := bytes(n); size > 0 {
			patches = append(patches, LeafPatch{n, int64(fields) * size, true})
		}
	}
	return patches, nil
}

func piecesOf(t *amr.Tree, n amr.Node, plane *amr.Plane) []amr.Piece {
	if plane != nil {
		return t.Section(n, *plane)
	}
	return t.Pieces(n)
}

// cellsOfGrid returns the cells of the grid that a brick is to the kernels. A slice has no use for ghosts.
func cellsOfGrid(t *amr.Tree, brick int, plane *amr.Plane) geom.Extent {
	if plane != nil {
		return t.Bricks[brick].Cells
	}
	return t.WithGhosts(brick)
}

// asBlock returns a piece's grid, which counts from its own first cell, and the cells that the piece owns there.
func asBlock(t *amr.Tree, p amr.Piece, onPoints bool, plane *amr.Plane, centre geom.Vec) (grid geom.Grid, owned geom.Extent, first [3]int) {
	cells := cellsOfGrid(t, p.Brick, plane)
	first = cells.Min
	return t.Grid(t.Bricks[p.Brick].Level, cells, onPoints, centre), p.Cells.Shift([3]int{-first[0], -first[1], -first[2]}), first
}

// storedOf returns the samples that the kernels need in memory to draw a piece.
func storedOf(t *amr.Tree, p amr.Piece, onPoints bool, plane *amr.Plane) geom.Extent {
	grid, owned, first := asBlock(t, p, onPoints, plane, geom.Vec{})
	return grid.Stored(owned).Shift(first)
}

type leavesKey struct {
	LeafField
	Node amr.Node
}

// Leaves returns the field's values in a patch.
func (f LeafField) Leaves(ctx *promise.Context, patch LeafPatch) (*Leaves, error) {
	l, err := leaves.Get(ctx, leavesKey{f, patch.Node})
	if err != nil || !patch.Streamed || f.Plane != nil {
		return l, err
	}
	known, err := leafRanges.Get(ctx, f)
	if err == nil {
		known.Store(patch.Node, l.values)
	}
	return l, err
}

// leafRanges has, by amr.Node, the kernels.Range of each streamed patch that has been read.
var leafRanges = NewCache("data.leafRanges", func(*promise.Context, LeafField) (*sync.Map, error) { return new(sync.Map), nil })

// Range returns bounds on the field's values in a patch. They are infinite until the patch has been read.
func (f LeafField) Range(ctx *promise.Context, patch LeafPatch) kernels.Range {
	if known, err := leafRanges.Get(ctx, f); err == nil {
		if values, found := known.Load(patch.Node); found {
			return values.(kernels.Range)
		}
	}
	return AnyRange
}

// each passes a part's patches of the field to use.
func (f LeafField) each(ctx *promise.Context, use func(*Leaves) error) error {
	patches, err := f.Set.LeafPatches(ctx, 1, f.Plane, kd.Eye{})
	if err != nil {
		return err
	}
	loads := make([]Load[*Leaves], len(patches))
	for i, patch := range patches {
		loads[i] = Load[*Leaves]{Bytes: patch.Bytes, Get: func(ctx *promise.Context) (*Leaves, error) { return f.Leaves(ctx, patch) }}
	}
	return Each(ctx, loads, use)
}

// ForgetSections drops what has been read for slices of adaptive grids, except in some planes.
func ForgetSections(ctx *promise.Context, step StepID, except []amr.Plane) {
	leaves.Forget(ctx, step, func(k leavesKey) bool { return k.Plane != nil && !slices.Contains(except, *k.Plane) })
}

// Blocks returns, in order, the blocks of a provider's adaptive grid that the part reads.
func (p Part) Blocks(h *dataset.Header) (blocks []int, err error) {
	t, err := amr.NewTree(h)
	if err != nil {
		return nil, err
	}
	own := t.Part(p.Index, p.Of)
	for _, piece := range append(t.Pieces(own), t.Margin(own, (&amr.Mesher{Rings: MostRings}).MarginRings()+dataset.MostReach)...) {
		blocks = append(blocks, h.AMR.BlocksIn(t.Bricks[piece.Brick].Level, piece.Cells.Grow(1+dataset.MostReach, 1+dataset.MostReach))...)
	}
	slices.Sort(blocks)
	return slices.Compact(blocks), nil
}
