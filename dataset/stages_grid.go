package dataset

import (
	"cmp"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/oriel-hpc/oriel/dataset/internal/formula"
	"github.com/oriel-hpc/oriel/internal/bulk"
	"github.com/oriel-hpc/oriel/internal/spare"
)

// This file computes fields that need a sample's neighbours, on grids. A box is cut into bricks that stay in cache.
// Each is read with a halo, and its stages are computed one after another. No value depends on the box or the bricks.

// readStaged is readBox for a program with stages. Hidden samples are NaN, and are not their neighbours' neighbours.
func readStaged[T Number](d *Data, p *program, box Box, dst []T) (rounded Range, err error) {
	bricks, threads, err := d.bricks(box, len(p.Inputs()))
	if err != nil {
		return Range{}, err
	}
	alone := *d
	if d.adaptive != nil {
		alone = *d.adaptive.Level(*d.OfLevel) // a block's neighbours are in other blocks
	}
	alone.Threads = 1
	ranges, errs := make([]Range, threads), make([]error, len(bricks))
	var taken atomic.Int64
	var group sync.WaitGroup
	for worker := range threads {
		group.Go(func() {
			w := workspaces.Get()
			defer workspaces.Put(w)
			var seen Range
			for i := int(taken.Add(1)) - 1; i < len(bricks); i = int(taken.Add(1)) - 1 {
				w.used = 0
				errs[i] = (gridStages{&alone, w}).eachRow(p.stage, bricks[i], func(start [3]int, results [][]float64) {
					seen = seen.Union(deliver(p, dst[box.Index(start):][:len(results[0])], results[0]))
				})
				if errs[i] != nil {
					break
				}
			}
			ranges[worker] = seen
		})
	}
	group.Wait()
	for _, r := range ranges {
		rounded = rounded.Union(r)
	}
	return rounded, cmp.Or(errs...)
}

// bricks cuts a box for a program with so many inputs, and says on how many threads they are best computed.
// Together, those in hand take about half the memory of the result.
func (d *Data) bricks(box Box, inputs int) (bricks []Box, threads int, err error) {
	const fewest, inCache, most, longestRow, shortestRow = 1 << 15, 1 << 18, 1 << 23, 1 << 10, 64
	axes := d.axes()
	fast, middle, slow, decoded := axes[0].World, axes[1].World, axes[2].World, false
	threads = d.threads()
	if len(d.Pieces) == 1 {
		content, err := d.Pieces[0].Load()
		if err != nil {
			return nil, 0, err
		}
		if content.transposed() {
			fast, slow = slow, fast
		}
		decoded = slices.ContainsFunc(content.Columns, func(c Column) bool { return c.Sequential || c.Chunked })
	}
	side, samples := box.Dims(), max(box.Count()/(4*max(inputs, 1)*threads), fewest)
	if decoded { // what is decoded for one brick would be decoded again for the next, so they are large, and whole planes
		samples = min(samples, most)
		side[slow] = min(side[slow], max(samples/(side[fast]*side[middle]), 8))
	} else {
		samples, side[fast] = min(samples, inCache), min(side[fast], longestRow)
		rows := samples / side[fast]
		side[slow] = min(side[slow], max(int(math.Sqrt(float64(rows))), rows/side[middle]))
	}
	side[middle] = min(side[middle], max(samples/(side[fast]*side[slow]), 4))
	side[0] = max(side[0], shortestRow)
	bricks = []Box{box}
	for _, axis := range []int{slow, middle, fast} {
		var smaller []Box
		for _, brick := range bricks {
			smaller = append(smaller, brick.Slabs(axis, (brick.Dims()[axis]+side[axis]-1)/side[axis])...)
		}
		bricks = smaller
	}
	return bricks, min(threads, len(bricks)), nil
}

// workspace is the memory of one thread's bricks.
type workspace struct {
	buffers [][]float64
	used    int
}

var workspaces spare.Pool[workspace]

// take returns n values that last until the next brick. They are not cleared.
func (w *workspace) take(n int) []float64 {
	if w.used == len(w.buffers) {
		w.buffers = append(w.buffers, nil)
	}
	buffer := &w.buffers[w.used]
	if w.used++; cap(*buffer) < n {
		*buffer = make([]float64, n, n+n/4) // bricks differ a little
	}
	return (*buffer)[:n]
}

// sampleBlock is some results at a box of samples.
type sampleBlock struct {
	box     Box
	results [][]float64
}

func (b *sampleBlock) stride(axis int) int {
	dims := b.box.Dims()
	return [3]int{1, dims[0], dims[0] * dims[1]}[axis]
}

// gridStages computes stages on one volume, or on one level of an adaptive grid.
type gridStages struct {
	*Data
	*workspace
}

func (g gridStages) newBlock(box Box, results int) (b sampleBlock, all []float64) {
	all = g.take(results * box.Count())
	return sampleBlock{box, slices.Collect(slices.Chunk(all, box.Count()))}, all
}

// block returns a stage's results at a box of samples.
func (g gridStages) block(s *Stage, box Box) (sampleBlock, error) {
	if inputs := plainResults(s); inputs != nil {
		return g.readInputs(inputs, AssociationOf(s), box)
	}
	b, _ := g.newBlock(box, s.Results())
	return b, g.eachRow(s, box, func(start [3]int, results [][]float64) {
		for i, row := range results {
			copy(b.results[i][box.Index(start):], row)
		}
	})
}

// plainResults returns the components that a stage's results are, or nil if it computes any.
func plainResults(s *Stage) (inputs []formula.Input) {
	for i := range s.Results() {
		in, ok := s.PlainResult(i)
		if !ok || !s.ReadsArrays() {
			return nil
		}
		inputs = append(inputs, in)
	}
	return inputs
}

// readInputs reads some components in one pass.
func (g gridStages) readInputs(inputs []formula.Input, on Association, box Box) (sampleBlock, error) {
	programs := make([]*program, len(inputs))
	for i, in := range inputs {
		programs[i] = &program{Formula: formula.Of(in), result: Array{Association: on}}
	}
	b, all := g.newBlock(box, len(inputs))
	if len(inputs) == 0 {
		return b, nil
	}
	if _, err := readTogether(g.Data, programs, box, all, hideGhosts); err != nil {
		return b, err
	}
	return b, blankAcross(g.Data, on, box, b.results...)
}

// eachRow passes on a stage's results in a box, a run along x at a time.
func (g gridStages) eachRow(s *Stage, box Box, use func(start [3]int, results [][]float64)) error {
	read, err := g.inputsOf(s, box)
	if err != nil {
		return err
	}
	var start [3]int
	machine, readRun := s.NewMachine(), func(in formula.Input, dst []float64) { read(in, start, dst) }
	for start[2] = box.Min[2]; start[2] < box.Max[2]; start[2]++ {
		for start[1] = box.Min[1]; start[1] < box.Max[1]; start[1]++ {
			for start[0] = box.Min[0]; start[0] < box.Max[0]; start[0] += maxRun {
				use(start, machine.RunAll(min(maxRun, box.Max[0]-start[0]), readRun))
			}
		}
	}
	return nil
}

// inputsOf reads what a stage needs for a box, and returns a function that gives a run of one of its inputs.
func (g gridStages) inputsOf(s *Stage, box Box) (func(in formula.Input, start [3]int, dst []float64), error) {
	if s.ReadsArrays() {
		inputs := s.Inputs()
		b, err := g.readInputs(inputs, AssociationOf(s), box)
		return func(in formula.Input, start [3]int, dst []float64) {
			copy(dst, b.results[slices.Index(inputs, in)][box.Index(start):])
		}, err
	}
	t, err := g.terms(s, box)
	return t.fill, err
}

// gridTerms is all that the terms of a stage need in a box.
type gridTerms struct {
	*Stage
	operands, corners sampleBlock
	stencils          []*stencil // for each term that is a derivative
	holes             []bool     // for each operand, whether any of its samples is missing
	cornerOffsets     []int
	seams             *seams      // of an adaptive grid
	laplacians        sampleBlock // for each term that is one
}

func (g gridStages) terms(s *Stage, box Box) (t *gridTerms, err error) {
	on := AssociationOf(s)
	t = &gridTerms{Stage: s, stencils: make([]*stencil, len(s.Terms))}
	if s.Corners != nil {
		if t.corners, err = g.block(s.Corners, g.Grid.PointsOf(box)); err != nil {
			return nil, err
		}
		for corner := range g.Grid.PointsOf(unitBox(box.Min)).All() {
			t.cornerOffsets = append(t.cornerOffsets, t.corners.box.Index(corner))
		}
	}
	if s.Operands == nil {
		return t, nil
	}
	if t.operands, err = g.block(s.Operands, stencilSamples(box, g.Grid.Samples(on), s.Reach())); err != nil || s.Reach() == 0 {
		return t, err
	}
	if g.adaptive != nil && on == OnCells {
		if !slices.ContainsFunc(s.Terms, func(term Term) bool { return term.Kind == formula.First }) {
			g.keepLeaves(&t.operands)
		} else if t.seams, err = g.joinLevels(s.Operands, box, &t.operands); err != nil {
			return nil, err
		}
	}
	for _, values := range t.operands.results {
		t.holes = append(t.holes, !bulk.Finite(values))
	}
	t.laplacians = sampleBlock{box, make([][]float64, len(s.Terms))}
	for i := 0; i < len(s.Terms) && err == nil; i++ {
		if term := s.Terms[i]; term.Kind == formula.Laplacian {
			t.laplacians.results[i], err = g.laplacian(s, term.Operand, box, &t.operands)
		} else if term.Kind.Reach() > 0 {
			t.stencils[i] = newStencil(&g.Grid, on, term, box)
		}
	}
	return t, err
}

// fill computes a term at a run of samples along x.
func (t *gridTerms) fill(in formula.Input, start [3]int, dst []float64) {
	switch term := t.Terms[in.Array]; term.Kind {
	case formula.Value:
		copy(dst, t.operands.results[term.Operand][t.operands.box.Index(start):])
	case formula.Laplacian:
		copy(dst, t.laplacians.results[in.Array][t.laplacians.box.Index(start):])
	case formula.Mean:
		corners := t.corners.results[term.Operand][t.corners.box.Index(start):]
		copy(dst, corners)
		for _, offset := range t.cornerOffsets[1:] {
			bulk.Sum(dst, dst, corners[offset:])
		}
		share := 1 / float64(len(t.cornerOffsets))
		for i := range dst {
			dst[i] *= share
		}
	default:
		from := &t.operands
		t.stencils[in.Array].row(dst, start, from.results[term.Operand], from.box.Index(start), from.stride(term.Axis), t.holes[term.Operand])
		if t.seams != nil {
			t.seams.correct(dst, start, term)
		}
	}
}
