package data

import (
	"errors"
	"sync"

	"github.com/oriel-hpc/oriel/data/amr"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/hugepage"
	"github.com/oriel-hpc/oriel/internal/parallel"
	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/internal/spare"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Leaves is the values of one field in a patch of an adaptive grid. Each piece has room for ghosts, which are NaN
// until [Leaves.FillGhosts].
type Leaves struct {
	Tree   *amr.Tree
	Pieces []amr.Piece

	key      leavesKey
	onPoints bool
	arrays   []amr.Array
	blocks   []*kernels.Block
	values   kernels.Range
	rounded  dataset.Range
	memory   hugepage.Array[float32]

	mu           sync.Mutex
	filled       bool
	beforeChange func(*kernels.Block)
}

var leaves = NewCache("data.leaves", func(ctx *promise.Context, k leavesKey) (*Leaves, error) {
	r, err := k.reader(ctx)
	if err != nil {
		return nil, err
	}
	l := &Leaves{Tree: r.tree, Pieces: piecesOf(r.tree, k.Node, k.Plane), key: k, onPoints: r.onPoints, values: noRange}
	samples := 0
	for _, p := range l.Pieces {
		samples += storedOf(l.Tree, p, l.onPoints, k.Plane).Count()
	}
	if l.memory, err = allocate[float32](ctx, samples); err != nil {
		return nil, err
	}
	free := l.memory.Values
	for _, p := range l.Pieces {
		stored := storedOf(l.Tree, p, l.onPoints, k.Plane)
		l.arrays, free = append(l.arrays, amr.NewArray(stored, free[:stored.Count()])), free[stored.Count():]
	}
	l.blocks = make([]*kernels.Block, len(l.Pieces))
	err = inParallel(ctx, len(l.Pieces), func(i int) error {
		rounded, err := r.read(&l.arrays[i], l.Pieces[i])
		if err != nil {
			return err
		}
		grid, owned, _ := asBlock(l.Tree, l.Pieces[i], l.onPoints, k.Plane, geom.Vec{})
		if l.blocks[i], err = kernels.NewBlock(ctx, grid, owned, kernels.SamplesOf(l.arrays[i].Values), 1); err != nil {
			return err
		}
		l.blocks[i].Shared = slicex.View[byte](l.memory.Values)
		values := rangeOf(l.blocks[i])
		l.mu.Lock()
		defer l.mu.Unlock()
		l.rounded, l.values = l.rounded.Union(rounded), joinRanges(l.values, values)
		return nil
	})
	if err != nil {
		return nil, errors.Join(err, l.memory.Free())
	}
	return l, nil
})

// leafReader reads pieces of one field, each on one thread.
type leafReader struct {
	LeafField
	tree      *amr.Tree
	hierarchy *dataset.Hierarchy
	levels    []*dataset.Data
	onPoints  bool
}

func (f LeafField) reader(ctx *promise.Context) (*leafReader, error) {
	d, on, err := f.Set.openField(ctx, f.Field)
	if err != nil {
		return nil, err
	}
	r := &leafReader{LeafField: f, hierarchy: d.AMR, onPoints: on == dataset.OnPoints}
	for level := range d.AMR.Levels {
		r.levels = append(r.levels, d.Level(level))
		r.levels[level].Threads = 1
	}
	r.tree, err = f.Set.Tree(ctx)
	return r, err
}

var spareSamples spare.Pool[[]float32]

// read fills an array with a piece's samples, and NaN around them. A slice reads only the blocks that it crosses.
func (r *leafReader) read(dst *amr.Array, p amr.Piece) (rounded dataset.Range, err error) {
	dst.Values[0] = nan
	for done := 1; done < len(dst.Values); done *= 2 {
		copy(dst.Values[done:], dst.Values[:done])
	}
	scratch := spareSamples.Get()
	defer spareSamples.Put(scratch)
	level, boxes := r.tree.Bricks[p.Brick].Level, []geom.Extent{p.Cells}
	if r.Plane != nil {
		boxes = nil
		for _, block := range r.hierarchy.BlocksIn(level, p.Cells) {
			if cells := r.hierarchy.Blocks[block].Cells.Intersect(p.Cells); r.tree.Shows(*r.Plane, amr.Piece{Brick: p.Brick, Cells: cells}) {
				boxes = append(boxes, cells)
			}
		}
	}
	for _, cells := range boxes {
		samples := r.tree.Samples(cells, r.onPoints)
		*scratch = slicex.Resized(*scratch, samples.Count())
		some, err := r.levels[level].ReadBox(r.Field, samples, *scratch)
		if err != nil {
			return rounded, err
		}
		dst.Copy(new(amr.NewArray(samples, *scratch)), samples)
		rounded = rounded.Union(some)
	}
	return rounded, nil
}

// Block returns the i-th piece as the kernels take it, with its coordinates counted from a centre.
func (l *Leaves) Block(i int, centre geom.Vec) *kernels.Block {
	placed := *l.blocks[i]
	placed.Grid, _, _ = asBlock(l.Tree, l.Pieces[i], l.onPoints, l.key.Plane, centre)
	return &placed
}

// BeforeChange sets a function that is called for each block before its memory is changed or freed, as for a copy on a device.
func (l *Leaves) BeforeChange(do func(*kernels.Block)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.beforeChange = do
}

func (l *Leaves) announceChange() {
	for i := 0; i < len(l.blocks) && l.beforeChange != nil; i++ {
		l.beforeChange(l.blocks[i])
	}
}

// Bytes returns what the leaves hold beside the memory that was reserved for them.
func (l *Leaves) Bytes() (bytes int64) {
	const forBrick = 512
	for _, b := range l.blocks {
		bytes += forBrick + b.Bytes() - int64(len(b.Values.Bytes))
	}
	return bytes
}

// Close frees the memory of the leaves.
func (l *Leaves) Close() error {
	l.announceChange()
	return l.memory.Free()
}

// margin is the values of the leaves around a patch, by brick.
type margin map[int]*amr.Array

func (m margin) Bytes() (bytes int64) {
	for _, a := range m {
		bytes += 4 * int64(len(a.Values))
	}
	return bytes
}

type marginKey struct {
	leavesKey
	Rings int
}

var margins = NewCache("data.margin", func(ctx *promise.Context, k marginKey) (margin, error) {
	r, err := k.reader(ctx)
	if err != nil {
		return nil, err
	}
	pieces, m := r.tree.Margin(k.Node, k.Rings), margin{}
	for _, p := range pieces {
		samples := r.tree.Samples(p.Cells, r.onPoints)
		m[p.Brick] = new(amr.NewArray(samples, make([]float32, samples.Count())))
	}
	return m, inParallel(ctx, len(pieces), func(i int) error {
		_, err := r.read(m[pieces[i].Brick], pieces[i])
		return err
	})
})

// Field returns the values together with those of some rings of leaves around them. It is not for the leaves of a slice.
func (l *Leaves) Field(ctx *promise.Context, rings int) (*amr.Field, error) {
	around, err := margins.Get(ctx, marginKey{l.key, rings})
	return &amr.Field{Tree: l.Tree, OnPoints: l.onPoints, First: l.Pieces[0].Brick, Own: l.arrays, Margin: around}, err
}

// FillGhosts gives the blocks the ghosts that shading needs, unless they have them.
func (l *Leaves) FillGhosts(ctx *promise.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.filled {
		return nil
	}
	return ctx.Scoped(func(ctx *promise.Context) error {
		f, err := l.Field(ctx, 1)
		if err != nil {
			return err
		}
		defer margins.Drop(ctx, marginKey{l.key, 1})
		l.announceChange()
		err = parallel.Do(ctx, ctx.Threads(), len(l.Pieces), func(_, i int) { f.FillGhosts(l.Pieces[i].Brick) })
		l.filled = err == nil
		return err
	})
}

// eachRow passes the rows of each piece's own samples to use, on the task's threads.
func (l *Leaves) eachRow(ctx *promise.Context, use func(worker int, row []float32)) error {
	return parallel.Do(ctx, ctx.Threads(), len(l.Pieces), func(worker, i int) {
		l.arrays[i].EachRow(l.Tree.Samples(l.Pieces[i].Cells, l.onPoints), func(_ [3]int, row []float32) { use(worker, row) })
	})
}
