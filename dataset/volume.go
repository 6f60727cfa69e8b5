package dataset

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"
)

// ReadBox fills dst with a field over a box of a volume's samples, x fastest. The box counts points or
// cells, as [Header.Resolve] says. Hidden samples, and those that no piece holds, are NaN.
//
// If float32 may not hold the field exactly, rounded is the exact range of the values before
// rescaling, for [RescaleFor]; otherwise it is empty.
func (d *Data) ReadBox(f Field, box Box, dst []float32) (rounded Range, err error) {
	p, err := d.compile(f)
	if err != nil || box.Count() == 0 {
		return Range{}, err
	}
	if err := d.checkBox(p.result.Association, box, len(dst)); err != nil {
		return Range{}, err
	}
	if d.Oblique != nil {
		return d.resample(p, box, dst, readVisible[float32])
	}
	return readVisible(d, p, box, dst)
}

// ReadBox64 is [Data.ReadBox] in double precision. An oblique volume is not resampled, so its box counts the file's own samples.
func (d *Data) ReadBox64(f Field, box Box, dst []float64) error {
	d = d.unresampled()
	p, err := d.compile(f)
	if err != nil || box.Count() == 0 {
		return err
	}
	if err := d.checkBox(p.result.Association, box, len(dst)); err != nil {
		return err
	}
	p.rounds = false
	_, err = readVisible(d, p, box, dst)
	return err
}

// checkBox refuses a box that is not among the grid's samples, or has more of them than there is room for.
func (d *Data) checkBox(on Association, box Box, room int) error {
	if whole := d.Grid.Samples(on); box.Intersect(whole) != box || room < box.Count() {
		return fmt.Errorf("dataset: box %v does not fit the samples %v or a buffer of %d", box, whole, room)
	}
	return nil
}

func readVisible[T float32 | float64](d *Data, p *program, box Box, dst []T) (rounded Range, err error) {
	if rounded, err = readBox(d, p, box, dst, hideGhosts); err != nil {
		return Range{}, err
	}
	return rounded, blankAcross(d, p.result.Association, box, dst)
}

// ghostMode says what becomes of flagged samples. In both, a duplicate never replaces its owner's value.
type ghostMode bool

const (
	hideGhosts ghostMode = true
	keepGhosts ghostMode = false
)

// boxRead is the reading of one box by one goroutine.
type boxRead[T Number] struct {
	data    *Data
	program *program
	mode    ghostMode
	// others are read in the same pass. The samples of each lie in dst so far apart from those of the one before.
	others []*program
	apart  int
	// box is along the file's own axes. Its first sample goes to dst[base], and a step along an axis moves by stride.
	box    Box
	dst    []T
	base   int
	stride [3]int
	// owned has a bit for each sample of box that its owner has given. It is nil without ghost flags.
	owned   []uint64
	rounded Range
}

func readBox[T Number](d *Data, p *program, box Box, dst []T, mode ghostMode) (rounded Range, err error) {
	if p.stage != nil {
		return readStaged(d, p, box, dst)
	}
	return readTogether(d, []*program{p}, box, dst, mode)
}

// readTogether reads some programs of one association, which have no stages, in one pass. They follow each other in dst.
func readTogether[T Number](d *Data, programs []*program, box Box, dst []T, mode ghostMode) (rounded Range, err error) {
	p, dst := programs[0], dst[:len(programs)*box.Count()]
	all := boxRead[T]{data: d, program: p, mode: mode, others: programs[1:], apart: box.Count(), dst: dst}
	all.place(box)
	if !p.asBits && (d.HasGhosts(p.result.Association) || !all.isHeld()) {
		for i := range dst {
			dst[i] = T(math.NaN())
		}
	}
	parts, err := all.split()
	if err != nil {
		return Range{}, err
	}
	var group errgroup.Group
	for i := 1; i < len(parts); i++ {
		group.Go(parts[i].run)
	}
	if len(parts) > 0 {
		err = parts[0].run()
	}
	err = cmp.Or(err, group.Wait())
	for i := range parts {
		rounded = rounded.Union(parts[i].rounded)
	}
	return rounded, err
}

// place turns a box along the world's axes into one along the file's.
func (r *boxRead[T]) place(box Box) {
	dims, whole := box.Dims(), r.data.Grid.Samples(r.program.result.Association).Max
	strides := [3]int{1, dims[0], dims[0] * dims[1]}
	for a, axis := range r.data.axes() {
		w := axis.World
		r.box.Min[a], r.box.Max[a], r.stride[a] = box.Min[w], box.Max[w], strides[w]
		if axis.Reversed {
			r.box.Min[a], r.box.Max[a], r.stride[a] = whole[w]-box.Max[w], whole[w]-box.Min[w], -strides[w]
			r.base += (dims[w] - 1) * strides[w]
		}
	}
}

// offset returns where in dst a sample goes.
func (r *boxRead[T]) offset(p [3]int) int {
	at := r.base
	for a := range p {
		at += (p[a] - r.box.Min[a]) * r.stride[a]
	}
	return at
}

// held returns the samples that a piece holds.
func (r *boxRead[T]) held(piece Piece) Box {
	if r.program.result.Association == OnCells {
		// A piece that is one point thick, in a grid that is thicker, has no cells of that grid.
		for a, axis := range r.data.axes() {
			if piece.Extent.Dims()[a] == 1 && r.data.Grid.Dims[axis.World] > 1 {
				return Box{}
			}
		}
	}
	return r.program.result.Association.Samples(piece.Extent)
}

// isHeld reports whether every sample of the box is in some piece.
func (r *boxRead[T]) isHeld() bool {
	var held []Box
	for _, piece := range r.data.PiecesIn(r.box) {
		held = append(held, r.held(piece))
	}
	return coveredBy(r.box, held)
}

// split shares the box among threads, unless each would decode the same stream from its start.
func (r *boxRead[T]) split() ([]boxRead[T], error) {
	threads, slowest := min(r.data.threads(), 1+r.box.Count()/chunkBytes), 2
	if len(r.data.Pieces) == 1 {
		content, err := r.data.Pieces[0].Load()
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(content.Columns, func(c Column) bool { return c.Sequential }) {
			threads = 1
		}
		if content.transposed() {
			slowest = 0
		}
	}
	var parts []boxRead[T]
	for _, slab := range r.box.Slabs(slowest, threads) {
		part := *r
		part.box, part.base = slab, r.offset(slab.Min)
		parts = append(parts, part)
	}
	return parts, nil
}

func (c *Content) transposed() bool { return len(c.Columns) > 0 && c.Columns[0].Transposed }

func (r *boxRead[T]) run() error {
	if r.data.ghosts(r.program.result.Association) >= 0 {
		r.owned = make([]uint64, (r.box.Count()+63)/64)
	}
	for _, piece := range r.data.PiecesIn(r.box) {
		held := r.held(piece)
		if held.Intersect(r.box).Count() == 0 {
			continue
		}
		content, err := piece.Load()
		if err != nil {
			return err
		}
		if err := r.readPiece(content, held); err != nil {
			return err
		}
	}
	return nil
}
