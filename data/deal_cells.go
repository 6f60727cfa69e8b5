package data

import (
	"maps"
	"slices"
	"sync"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// This file is the executors' side of deal.go. In a round, each thread takes a few runs of cells or a few patches.

var dealCells = newExchange("data.deal", func(ctx *promise.Context, part Part, r round) ([]addressed[parcel], bool, error) {
	defer CollectGarbage(ctx)
	d := &dealer{round: r, ctx: ctx, set: r.Mesh.Set.At(part)}
	var more bool
	err := d.begin()
	if err == nil && r.Stage == stars {
		err = d.weldLooseParcels()
	}
	if err == nil && r.Stage == stars {
		more, err = d.sendRuns()
	} else if err == nil {
		more, err = d.sendGhosts()
	}
	return d.outbox, more, err
}, func(ctx *promise.Context, part Part, r round, p parcel) error {
	h, err := r.Mesh.At(part).holding()
	if err != nil {
		return err
	}
	return h.keep(ctx, p)
})

// dealer is one part's work in one round.
type dealer struct {
	round
	ctx     *promise.Context
	set     Set
	holding *holding

	mu     sync.Mutex
	outbox []addressed[parcel]
	spare  []byte         // for further parcels in the outbox
	chunks map[chunk]bool // that this round has used
}

func (d *dealer) begin() (err error) {
	if d.Stage != stars || d.Round > 0 {
		d.holding, err = d.Mesh.At(d.set.Part).holding()
		return err
	}
	d.holding = &holding{mesh: d.Mesh.name(), fields: d.Fields, onCells: slices.Clone(d.From.OnCells), kept: map[int][]*keptParcel{}}
	if d.Operands != nil {
		d.holding.onCells = d.Operands.planesOnCells()
	}
	for _, f := range d.Fields[len(d.holding.onCells):] {
		_, on, err := d.set.openField(d.ctx, f)
		if err != nil {
			return err
		}
		d.holding.onCells = append(d.holding.onCells, on == dataset.OnCells)
	}
	if d.holding.rim = slices.Clone(d.Rim); d.Partition.ByBounds {
		d.holding.partition = d.Partition.clone()
	}
	// The loss of an executor has the others begin a round again.
	if earlier, again := holdings.Swap(holdingKey{d.Mesh.Deal, d.set.Part}, d.holding); again {
		earlier.(*holding).free()
	}
	return nil
}

// inTurn calls do for those of some items that are this round's, and reports whether any are left.
func (d *dealer) inTurn(items int, do func(item int) error) (more bool, err error) {
	perRound := d.ctx.Threads()
	// Threads wait for each other at the end of a round. Longer rounds hold more garbage, and would fill the outbox.
	if ample := int64(1 << 30); d.set.Part.Of == 1 && d.ctx.Memory() >= ample {
		perRound *= 4
	}
	first := min(d.Round*perRound, items)
	count := min(perRound, items-first)
	return first+count < items, inParallel(d.ctx, count, func(i int) error { return do(first + i) })
}

// send gives each patch the cells that are listed for it. See [packer.pack] for patchOf.
func (d *dealer) send(c *Cells, lists *lister, patchOf []int32) error {
	packer := newPacker(c)
	defer packer.release()
	for _, patch := range slices.Sorted(maps.Keys(lists.lists)) {
		p, to := packer.pack(patch, d.Stage, *lists.of(patch), patchOf), int(patch)%d.set.Part.Of
		if to == d.set.Part.Index {
			if err := d.holding.keep(d.ctx, p); err != nil {
				return err
			}
			continue
		}
		if err := d.post(to, p); err != nil {
			return err
		}
	}
	return nil
}

// post puts a copy of a parcel in the outbox. Copies are cut from arrays of one size, which the pool can use again.
func (d *dealer) post(to int, p parcel) (err error) {
	const arrayBytes, alignment = 512 << 10, 64
	size := (len(p.Bytes) + alignment - 1) / alignment * alignment
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.spare) < size {
		if d.spare, err = promise.Alloc[byte](d.ctx, (size+arrayBytes-1)/arrayBytes*arrayBytes); err != nil {
			return err
		}
	}
	p.Bytes, d.spare = d.spare[:copy(d.spare, p.Bytes)], d.spare[size:]
	d.outbox = append(d.outbox, addressed[parcel]{to, p})
	return nil
}

func (d *dealer) sendRuns() (more bool, err error) {
	if d.From.Mesh.Deal != 0 {
		return d.sendHeld()
	}
	reader, err := readers.Get(d.ctx, d.set)
	if err != nil {
		return false, err
	}
	runs := runsOf(&reader.Header, dataset.OnCells, d.set.Part.share(&reader.Header, dataset.OnCells, d.set.Provided()), d.RunCells)
	// A file may have thousands of small pieces, which are better taken many at a time.
	var turns [][]run
	for cells := d.RunCells; len(runs) > 0; runs = runs[1:] {
		if cells += runs[0].len(); cells > d.RunCells {
			turns, cells = append(turns, nil), runs[0].len()
		}
		turns[len(turns)-1] = append(turns[len(turns)-1], runs[0])
	}
	read := d.readRun
	if d.chunks = map[chunk]bool{}; d.Operands != nil {
		read = d.readOperands
	}
	more, err = d.inTurn(len(turns), func(i int) error {
		for _, r := range turns[i] {
			c, err := read(reader, r)
			if err == nil {
				err = d.sendRun(c)
			}
			if err != nil {
				return err
			}
			c.Cells.Release()
		}
		return nil
	})
	// Where cells follow their points through the file, the next round needs few of this one's points.
	pointChunks.Forget(d.ctx, d.set.Step, func(k chunkKey) bool { return !more || !d.chunks[k.Chunk] })
	return more, err
}

func (d *dealer) sendRun(c *Cells) error {
	if d.Thinnest > 0 && (d.holding.thin.Load() || c.AnyThinner(d.Thinnest)) {
		d.holding.thin.Store(true)
		return nil
	}
	if d.Search != 0 {
		return d.send(c, d.listByReach(c), nil)
	}
	if d.Partition.ByBounds {
		return d.send(c, d.listByBounds(c), nil)
	}
	patchOf := d.patchesOfPoints(c)
	return d.send(c, listByCorners(c, patchOf), patchOf)
}

// listByCorners lists each cell for the patches that hold its corners.
func listByCorners(c *Cells, patchOf []int32) *lister {
	lists, offsets, connectivity := new(lister), c.Offsets, c.Connectivity
	var list *[]int32 // of the patch that the last cell began in
	last := int32(-1)
	for cell, kind := range c.Types {
		corners := connectivity[offsets[cell]:offsets[cell+1]]
		if kind == dataset.EmptyCell || len(corners) == 0 {
			continue
		}
		if first := patchOf[corners[0]]; first != last {
			last, list = first, lists.of(first)
		}
		*list = append(*list, int32(cell))
		for _, point := range corners[1:] {
			if patch := patchOf[uint32(point)]; patch != last {
				lists.add(patch, int32(cell))
			}
		}
	}
	return lists
}

// patchesOfPoints returns the patch that holds each point, or nil if the patches go by bounds, and so own all their cells.
func (d *dealer) patchesOfPoints(c *Cells) []int32 {
	if d.Partition.ByBounds {
		return nil
	}
	patches := make([]int32, len(c.Points)/3)
	d.Partition.patchesAt(patches, slicex.View[mesh.Point](c.Points))
	return patches
}

// listByBounds lists each solid for the patches that its box reaches.
func (d *dealer) listByBounds(c *Cells) *lister {
	var lists lister
	var patches []int32
	for cell := range c.Types {
		if !c.Solid(cell) {
			continue
		}
		lo, hi := c.box(cell)
		patches = d.Partition.reached(patches[:0], d.Partition.Root, &lo, &hi)
		for _, patch := range patches {
			lists.add(patch, int32(cell))
		}
	}
	return &lists
}

// box returns the corners of the box round a cell that has any.
func (c *Cells) box(cell int) (lo, hi mesh.Point) {
	corners := c.Corners(cell)
	lo, hi = c.point(corners[0]), c.point(corners[0])
	for _, corner := range corners[1:] {
		for axis, x := range c.Points[3*int(corner):][:3] {
			lo[axis], hi[axis] = min(lo[axis], x), max(hi[axis], x)
		}
	}
	return lo, hi
}

// lister gathers ascending lists of cells by patch.
type lister struct {
	lists map[int32]*[]int32
	// recent spares most looks into the map, since neighbouring cells go to few patches.
	recent [256]struct {
		patch int32
		list  *[]int32
	}
}

// add lists a cell for a patch, unless it was the last to be.
func (l *lister) add(patch, cell int32) {
	if list := l.of(patch); len(*list) == 0 || (*list)[len(*list)-1] != cell {
		*list = append(*list, cell)
	}
}

func (l *lister) of(patch int32) *[]int32 {
	if slot := &l.recent[uint32(patch)%uint32(len(l.recent))]; slot.list != nil && slot.patch == patch {
		return slot.list
	}
	return l.lookUp(patch)
}

func (l *lister) lookUp(patch int32) *[]int32 {
	if l.lists == nil {
		l.lists = map[int32]*[]int32{}
	}
	if l.lists[patch] == nil {
		l.lists[patch] = new([]int32)
	}
	slot := &l.recent[uint32(patch)%uint32(len(l.recent))]
	slot.patch, slot.list = patch, l.lists[patch]
	return slot.list
}
