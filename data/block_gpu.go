package data

import (
	"errors"
	"sync"
	"unsafe"

	"github.com/oriel-hpc/oriel/cuda"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/hugepage"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/gpu"
	"github.com/oriel-hpc/oriel/kernels/surface"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// DeviceBytes is what a provider's column opens if its values are on the executor's GPU. The blocks of a grid's
// plain fields are then made there, and come to the host only if something needs them to.
type DeviceBytes struct{ *promise.DeviceStash }

// Close does nothing, since the stash is the provider's.
func (DeviceBytes) Close() error { return nil }

// ArraysOf returns the kernels for the executor's GPU, or nil if it uses none.
func ArraysOf(ctx *promise.Context) (*gpu.Arrays, error) {
	if c, uses := promise.DeviceOf(ctx).(*cuda.Context); uses {
		return gpu.LoadArrays(c)
	}
	return nil, nil
}

// IsGPUFull reports whether an error means only that something does not fit on the GPU.
func IsGPUFull(err error) bool {
	return errors.Is(err, promise.ErrDeviceFull) || errors.Is(err, cuda.ErrOutOfMemory)
}

// remoteValues is the values of a block that was made on a GPU.
type remoteValues struct {
	arrays *gpu.Arrays
	stash  *promise.DeviceStash
	fetch  func() error
}

// Fetch brings the values to the host, the first time.
func (r *remoteValues) Fetch() error { return r.fetch() }

var remoteBlocks sync.Map // of *promise.DeviceStash, by where their values would begin on the host

// HeldOnDevice returns the stash that has a block's values, if the block was made on the GPU. They need no upload, and
// may not be on the host.
func HeldOnDevice(values []byte) (*promise.DeviceStash, bool) {
	held, is := remoteBlocks.Load(unsafe.SliceData(values))
	stash, _ := held.(*promise.DeviceStash)
	return stash, is
}

// deviceField is a plain field whose column is on the GPU.
type deviceField struct {
	dataset.PlainField
	stash *promise.DeviceStash
}

// onDevice returns nil unless the field's samples in a box can be read on the GPU.
func (f *GridField) onDevice(ctx *promise.Context, box geom.Extent) (*deviceField, error) {
	if !f.Set.Provided() || f.Mesh.Deal != 0 || f.carriedOver() || box.Count() == 0 || promise.DeviceOf(ctx) == nil {
		return nil, nil
	}
	d, err := readers.Get(ctx, f.Set)
	if err != nil {
		return nil, err
	}
	plain, is, err := d.Plain(f.Field, box)
	if !is {
		return nil, err
	}
	opened, err := plain.Column.Open()
	if err != nil {
		return nil, err
	}
	bytes, is := opened.(DeviceBytes)
	if err := opened.Close(); err != nil || !is {
		return nil, err
	}
	if flagged, err := d.FlagsAny(); flagged || err != nil {
		return nil, err
	}
	return &deviceField{plain, bytes.DeviceStash}, nil
}

// makeOnGPU returns nil unless the field is on the GPU, and that has room for the block.
func (k *blockKey) makeOnGPU(ctx *promise.Context, layout *gridLayout) (*Block, error) {
	stored := layout.grid.Stored(k.Cells)
	field, err := k.onDevice(ctx, stored)
	if field == nil {
		return nil, err
	}
	b, size := &Block{origin: k.Centre, remote: new(remoteValues)}, stored.Count()*layout.stored.Size()
	if b.remote.arrays, err = ArraysOf(ctx); err != nil {
		return nil, err
	}
	if b.memory, err = hugepage.NewLocked(size); err != nil {
		return nil, err
	}
	b.remote.fetch = sync.OnceValue(b.download)
	err = ctx.Scoped(func(ctx *promise.Context) error {
		address, err := b.readOnGPU(ctx, field, stored, layout.stored, k.Field.Rescale)
		if err != nil {
			return err
		}
		bound := func(samples *kernels.Block, bounds []byte) error {
			return b.remote.arrays.Block(samples, address).Macrocells(bounds)
		}
		b.samples, err = kernels.NewRemoteBlock(layout.grid, k.Cells, kernels.Samples{Type: layout.stored, Bytes: b.memory.Values}, b.remote, bound)
		return err
	})
	if err == nil {
		remoteBlocks.Store(&b.memory.Values[0], b.remote.stash)
		err = ctx.Reserve(int64(size)) // whatever fetches the values has no context in which to make room
	}
	if err == nil {
		return b, nil
	} else if IsGPUFull(err) {
		err = nil
	}
	return nil, errors.Join(err, b.Close())
}

// readOnGPU is [dataset.Data.ReadStored] into the block's stash. A column that is just what is wanted serves as that.
func (b *Block) readOnGPU(ctx *promise.Context, f *deviceField, box geom.Extent, t dataset.Type, rescale dataset.Rescale) (address uint64, err error) {
	if address, err = f.stash.Load(ctx); err != nil {
		return 0, err
	}
	arrays, verbatim := b.remote.arrays, f.Count == 1 && f.Column.Type == t && rescale == dataset.Rescale{}
	if verbatim && f.Column.Components == 1 && f.Held == box {
		if err = f.stash.Retain(); err == nil {
			b.remote.stash = f.stash
		}
		return address, err
	}
	from := gpu.Packed(address+uint64(f.First*f.Column.Type.Size()), f.Column.Type, f.Column.Components, f.Held).Part(f.Held, box)
	if b.remote.stash, address, err = promise.NewDeviceStash(ctx, int64(len(b.memory.Values))); err != nil {
		return 0, err
	}
	if verbatim {
		return address, arrays.Context.Do(func(s cuda.Stream) error { return arrays.Copy(s, gpu.Packed(address, t, 1, box), from, 1, box.Dims()) })
	}
	rounded, err := arrays.Round(address, from, f.Count, box.Dims(), rescale)
	if f.Rounds {
		b.rounded = rounded
	}
	return address, err
}

func (b *Block) download() error {
	err := b.memory.Unlock()
	if err == nil {
		_, err = b.remote.stash.ReadAt(b.memory.Values, 0)
	}
	return err
}

func (b *Block) freeOnGPU() {
	if b.remote != nil && b.remote.stash != nil {
		remoteBlocks.Delete(&b.memory.Values[0])
		b.remote.stash.Free()
	}
}

// onGPU runs some kernels on a block that was made on the GPU, and reports whether it has. If not, the values are on the host.
func (b *Block) onGPU(ctx *promise.Context, run func(gpu.RemoteBlock) error) (done bool, err error) {
	if b.remote == nil {
		return false, nil
	}
	err = ctx.Scoped(func(ctx *promise.Context) error {
		address, err := b.remote.stash.Load(ctx)
		if err != nil {
			return err
		}
		return run(b.remote.arrays.Block(b.samples, address))
	})
	if IsGPUFull(err) {
		return false, b.remote.Fetch()
	}
	return err == nil, err
}

// surveyOnGPU is onGPU for a survey of the block's own samples.
func (b *Block) surveyOnGPU(ctx *promise.Context, values *band, bins int) (s gpu.Survey, done bool, err error) {
	done, err = b.onGPU(ctx, func(r gpu.RemoteBlock) (err error) {
		s, err = r.Survey(b.ownSamples(), values.Min, values.Max, bins)
		return err
	})
	return s, done, err
}

// Crossings returns what finds an isosurface's cells without the block's values on the host, for as long as ctx lasts.
func (b *Block) Crossings(ctx *promise.Context) surface.Crossings {
	return func(offsets [3][]int, bricks [3]int, level float32) (masks []uint64, err error) {
		done, err := b.onGPU(ctx, func(r gpu.RemoteBlock) (err error) {
			masks, err = r.Crossings(offsets, bricks, level)
			return err
		})
		if !done {
			return nil, err
		}
		return masks, nil
	}
}
