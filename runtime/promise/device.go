package promise

import (
	"fmt"

	"github.com/oriel-hpc/oriel/runtime/buffer"
	"github.com/oriel-hpc/oriel/runtime/wire"
)

// Device is a GPU's memory. A *cuda.Context is one, and documents the methods.
type Device = buffer.Device

// ErrDeviceFull matches the error of an array that does not fit an executor's budget on its device.
var ErrDeviceFull = buffer.ErrDeviceFull

// UseDevice lets the executor keep up to budget bytes of arrays on a device. Past that, those that no task
// is using spill to host memory. An executor has one device; a later call can only change the budget.
func UseDevice(ctx *Context, device Device, budget int64) error {
	e := ctx.engine()
	if err := e.pool.UseDevice(device, budget); err != nil {
		return err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	network := e.net.Network()
	e.courier.DeviceAware = network != nil && network.UseDevice(device)
	return nil
}

// DeviceRoom returns how many more bytes the executor can put on its device before any spill.
func DeviceRoom(ctx *Context) int64 { return ctx.engine().pool.DeviceRoom() }

// DeviceArray is bytes that belong on a GPU. In a value it is a payload like a slice: it stays where it was made,
// goes from executor to executor, spills, and may be taken over by [Move]. The zero DeviceArray is empty.
//
// Like a slice from [Alloc] or from an argument, it is valid until its task is over.
type DeviceArray struct {
	array   wire.Array // its Block is nil while the bytes are in host
	host    []byte
	address uint64 // once loaded
	owned   bool   // the task may write it
	shared  bool   // the task is meant to write it, and others read it
}

// DeviceArrayOf returns an array with some bytes of the host, which go to a device when they are loaded.
func DeviceArrayOf(data []byte) DeviceArray {
	return DeviceArray{array: wire.Array{Size: int64(len(data))}, host: data}
}

// AllocDevice returns a loaded array on the executor's device, aligned to 256 bytes and not zeroed.
// In the builder of a need it stays there as long as the need lasts; a [Mirror] gives way to other arrays.
func AllocDevice(ctx *Context, size int64) (DeviceArray, error) {
	if size == 0 {
		return DeviceArray{}, nil
	}
	block, address, err := ctx.engine().pool.AllocDevice(size)
	if err != nil {
		return DeviceArray{}, err
	}
	return DeviceArray{array: wire.Array{Block: block, Size: size}, address: address, owned: true}, ctx.hold(holding{block: block})
}

// Len returns the number of bytes.
func (a DeviceArray) Len() int64 { return a.array.Size }

// Address returns where a loaded array is on the device, and otherwise 0.
func (a DeviceArray) Address() uint64 { return a.address }

// Slice returns the bytes from up to to, without copying. Only those travel if it is returned.
func (a DeviceArray) Slice(from, to int64) DeviceArray {
	if from < 0 || to < from || to > a.Len() {
		panic(fmt.Sprintf("promise: bytes %d to %d of a device array of %d", from, to, a.Len()))
	}
	if a.host != nil {
		return DeviceArrayOf(a.host[from:to])
	}
	if a.address != 0 {
		a.address += uint64(from)
	}
	a.array.Offset, a.array.Size = a.array.Offset+from, to-from
	return a
}

// Load returns the array on the executor's device, where it stays until the task is over. A task may write an
// array that it allocated or that was moved to it, and must then return what Load gave it.
// An array that is there already is not copied.
func (a DeviceArray) Load(ctx *Context) (DeviceArray, error) {
	switch {
	case a.address != 0 || a.Len() == 0:
		return a, nil
	case a.array.Block == nil && a.host == nil:
		return DeviceArray{}, errOnlyReference
	case a.host != nil:
		loaded, err := AllocDevice(ctx, a.Len())
		if err != nil {
			return loaded, err
		}
		return loaded, ctx.engine().pool.Device().Upload(loaded.address, a.host)
	}
	address, err := a.array.Block.PinOnDevice()
	if err != nil {
		return DeviceArray{}, err
	}
	a.address = address + uint64(a.array.Offset)
	if err := ctx.hold(holding{block: a.array.Block}); err != nil || !a.shared {
		return a, err
	}
	own, err := AllocDevice(ctx, a.Len())
	if err != nil {
		return own, err
	}
	return own, ctx.engine().pool.Device().Copy(own.address, a.address, a.Len())
}

// Download copies the array to the start of dst, from wherever it is. That needs no device on this rank.
func (a DeviceArray) Download(dst []byte) error {
	switch dst = dst[:a.Len()]; {
	case a.array.Block != nil:
		return a.array.Block.Download(dst, a.array.Offset)
	case len(a.host) < len(dst):
		return errOnlyReference
	}
	copy(dst, a.host)
	return nil
}

// Mirror is a device's copy of read-only host memory, as the state of a need may hold. It is uploaded when
// first loaded, dropped when the device needs room, and uploaded again when next loaded.
type Mirror struct{ array wire.Array }

// NewMirror returns a mirror on the executor's device. data must not change until it is closed.
func NewMirror(ctx *Context, data []byte) Mirror {
	return Mirror{wire.Array{Block: ctx.engine().pool.Mirror(data), Size: int64(len(data))}}
}

// Keep returns a hold on an array that a task has allocated and filled, which lasts beyond the task. Unlike other
// mirrors, it spills to host memory when the device needs room.
func (a DeviceArray) Keep() Mirror {
	a.array.Block.Retain()
	return Mirror{a.array}
}

// Load returns the address of the copy, which stays there until the task is over.
func (m Mirror) Load(ctx *Context) (uint64, error) {
	loaded, err := DeviceArray{array: m.array}.Load(ctx)
	return loaded.address, err
}

// Close frees the copy, once no task has it loaded.
func (m Mirror) Close() { m.array.Block.Release() }
