package insitu

import (
	"cmp"
	"errors"
	"slices"

	"github.com/oriel-hpc/oriel/cuda"
	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/kernels/gpu"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// This file fetches the arrays that a simulation holds on the executor's own GPU. They are copied from the library's
// snapshots to stashes there, so a step outlives the simulation, as it does on the host.

// targetID is a target's share and its index there.
type targetID struct{ share, index int }

// borrower fetches those targets of an order that have any part on its GPU.
type borrower struct {
	order
	ctx    *promise.Context
	arrays *gpu.Arrays
	lent   map[[2]int]uint64 // the address of each rank's entries
	opened map[cuda.SharedHandle]uint64

	stashes map[targetID]*promise.DeviceStash
	copies  map[int][]deviceCopy // by rank
	direct  int64                // bytes that have not passed through the host
}

// deviceCopy is a transfer to a target that is at an address.
type deviceCopy struct {
	from    origin
	to      target
	address uint64
}

// fetchOnGPU returns the targets that it has put on the executor's GPU, even if it fails, and how many of their bytes never left it.
func (o order) fetchOnGPU(ctx *promise.Context) (stashes map[targetID]*promise.DeviceStash, direct int64, err error) {
	card, uses := promise.DeviceOf(ctx).(*cuda.Context)
	if !uses {
		return nil, 0, nil
	}
	b := &borrower{
		order: o, ctx: ctx, lent: map[[2]int]uint64{}, opened: map[cuda.SharedHandle]uint64{},
		stashes: map[targetID]*promise.DeviceStash{}, copies: map[int][]deviceCopy{},
	}
	err = b.fetch(card)
	for _, address := range b.opened {
		if address != 0 {
			err = cmp.Or(err, card.CloseShared(address))
		}
	}
	if data.IsGPUFull(err) { // it has no room even to stage the rest
		for _, stash := range b.stashes {
			stash.Free()
		}
		return nil, 0, nil
	}
	return b.stashes, b.direct, err
}

func (b *borrower) fetch(card *cuda.Context) (err error) {
	if err := eachRank(b.ctx, b.order, b.Ranks, func(l *link, rank int) error { return b.borrow(l, rank, card) }); err != nil || len(b.lent) == 0 {
		return err
	}
	if b.arrays, err = gpu.LoadArrays(card); err != nil {
		return err
	}
	for i, s := range b.Shares {
		for index, origins := range s.origins() {
			if err := b.prepare(targetID{i, index}, s.Targets[index], origins); err != nil {
				return err
			}
		}
	}
	return eachRank(b.ctx, b.order, b.copies, b.copyFrom)
}

// loans returns none if the rank's library is from before it knew GPUs.
func (b *borrower) loans(l *link) ([]loan, error) {
	loans, err := askList[loan](l, request{Serial: b.Serial, Entry: entryLoans})
	if errors.Is(err, errProtocol) {
		return nil, nil
	}
	return loans, err
}

// borrow opens what a rank has on this GPU. The driver refuses within one process, and in some containers. Those
// arrays then come through the host.
func (b *borrower) borrow(l *link, rank int, card *cuda.Context) error {
	loans, err := b.loans(l)
	for _, loan := range loans {
		address, tried := b.opened[loan.Handle]
		if !tried && err == nil && cuda.FormatUUID(loan.GPU) == card.UUID {
			address, _ = card.OpenShared(loan.Handle)
			b.opened[loan.Handle] = address
		}
		if address != 0 {
			b.lent[[2]int{rank, int(loan.Entry)}] = address + uint64(loan.Offset)
		}
	}
	return err
}

func (b *borrower) addressOf(from origin) uint64 { return b.lent[[2]int{from.Rank, from.Entry}] }

// prepare gives a target a stash if any of it is lent, and the GPU has room.
func (b *borrower) prepare(id targetID, t target, origins []origin) error {
	if !slices.ContainsFunc(origins, func(from origin) bool { return b.addressOf(from) != 0 }) {
		return nil
	}
	stash, address, err := promise.NewDeviceStash(b.ctx, int64(t.bytes()))
	if data.IsGPUFull(err) {
		return nil
	} else if err != nil {
		return err
	}
	b.stashes[id] = stash
	var filled []dataset.Box
	for _, from := range origins {
		if b.copies[from.Rank] = append(b.copies[from.Rank], deviceCopy{from, t, address}); from.Components == t.Components {
			filled = append(filled, from.Box)
		}
	}
	if covers(filled, t.Box) {
		return nil
	}
	return b.arrays.Context.Do(func(s cuda.Stream) error {
		return b.arrays.Fill(s, gpu.Packed(address, t.Type, t.Components, t.Box), t.blankBits(), t.Components, t.Box.Dims())
	})
}

// copyFrom makes a rank's copies in order, and then makes sure that the simulation has not written over the step meanwhile.
func (b *borrower) copyFrom(l *link, rank int) error {
	for copies := b.copies[rank]; len(copies) > 0; {
		err := b.arrays.Context.Do(func(s cuda.Stream) (err error) {
			for ; len(copies) > 0 && b.addressOf(copies[0].from) != 0 && err == nil; copies = copies[1:] {
				err = b.copyLent(s, copies[0])
			}
			return err
		})
		if err == nil && len(copies) > 0 {
			err, copies = b.copyStaged(l, copies[0]), copies[1:]
		}
		if err != nil {
			return err
		}
	}
	_, err := b.loans(l)
	return err
}

// place puts on a stream the copying of a box of samples, of which src has the first.
func (b *borrower) place(s cuda.Stream, c deviceCopy, src gpu.Strided, box dataset.Box) error {
	dst := gpu.Packed(c.address, c.to.Type, c.to.Components, c.to.Box).Part(c.to.Box, box)
	return b.arrays.Copy(s, dst, src, c.from.Components, box.Dims())
}

func (b *borrower) copyLent(s cuda.Stream, c deviceCopy) error {
	src, common := gpu.Strided{Address: b.addressOf(c.from), Type: c.from.Type}, c.from.Box.Intersect(c.to.Box)
	for i, stride := range c.from.Stride {
		src.Stride[i] = int(stride)
	}
	b.direct += int64(common.Count() * c.from.Components * c.from.Type.Size())
	return b.place(s, c, src.Part(c.from.Box, common), common)
}

// copyStaged fetches an array that is on the host, or on another GPU, and uploads it.
func (b *borrower) copyStaged(l *link, c deviceCopy) error {
	const slabBytes = 4 << 20
	buffers := batchBuffers.Get().(*[2][]byte)
	defer batchBuffers.Put(buffers)
	slab := target{Type: c.from.Type, Components: c.from.Components}
	for _, slab.Box = range slabsOf(c.from.Box.Intersect(c.to.Box), max(slabBytes/slab.sampleBytes(), 1)) {
		buffers[0] = slices.Grow(buffers[0][:0], slab.bytes())[:slab.bytes()]
		if err := c.from.fetch(l, b.Serial, slab, buffers[0]); err != nil {
			return err
		}
		err := b.ctx.Scoped(func(ctx *promise.Context) error {
			uploaded, err := promise.DeviceArrayOf(buffers[0]).Load(ctx)
			if err != nil {
				return err
			}
			src := gpu.Packed(uploaded.Address(), slab.Type, slab.Components, slab.Box)
			return b.arrays.Context.Do(func(s cuda.Stream) error { return b.place(s, c, src, slab.Box) })
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// without returns the order with some targets made empty.
func (o order) without(taken map[targetID]*promise.DeviceStash) order {
	o.Shares = slices.Clone(o.Shares)
	for i := range o.Shares {
		o.Shares[i].Targets = slices.Clone(o.Shares[i].Targets)
	}
	for id := range taken {
		o.Shares[id.share].Targets[id.index].Box = dataset.Box{}
	}
	return o
}
