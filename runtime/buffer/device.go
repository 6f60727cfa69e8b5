package buffer

import (
	"container/list"
	"errors"
	"fmt"
	"sync"
)

// StageSize is the most that [Device.Stage] is asked for.
const StageSize = 1 << 20

// Device is a GPU's memory. A *cuda.Context is one, and documents the methods.
type Device interface {
	Alloc(size int64) (address uint64, err error)
	Free(address uint64)
	Upload(dst uint64, src []byte) error
	Download(dst []byte, src uint64) error
	Copy(dst, src uint64, size int64) error
	Stage(src uint64, size int) (poll func() ([]byte, error), release func(), err error)
	Binding() (setCurrent, context uintptr)
}

// ErrDeviceFull matches the error of an array that does not fit the device's budget, with all else spilled that can be.
var ErrDeviceFull = errors.New("out of GPU memory")

// devicePool is the part of a pool that is on its device. The pool's lock guards it.
type devicePool struct {
	device       Device
	budget, used int64
	resident     list.List // of *Block, least recently pinned first
}

// onDevice is what makes a block a device block. To the rest of the pool that looks borrowed, and has no bytes.
// Pinning one keeps it from being spilled, and only [Block.PinOnDevice] brings it back.
type onDevice struct {
	moving   sync.Mutex // held while the next two change or are read from; taken before the pool's lock
	address  uint64     // 0 while it is not on the device
	host     *Block     // holds the bytes meanwhile; a mirror's always does
	mirror   bool
	resident *list.Element
}

// UseDevice lets the pool keep up to budget bytes on a device. A later call can only change the budget.
func (p *Pool) UseDevice(device Device, budget int64) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.gpu.device != nil && p.gpu.device != device {
		return errors.New("this executor already uses another device")
	}
	p.gpu.device, p.gpu.budget = device, budget
	return nil
}

// Device returns the pool's device, or nil.
func (p *Pool) Device() Device {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.gpu.device
}

// DeviceRoom returns what is left of the device's budget.
func (p *Pool) DeviceRoom() int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.gpu.budget - p.gpu.used
}

func (p *Pool) newDeviceBlock(size int64, state *onDevice) *Block {
	b := &Block{pool: p, size: size, refs: 1, device: state}
	b.giveBack = func() {
		if b.leaveDevice(); state.host != nil {
			state.host.Release()
		}
	}
	return b
}

// AllocDevice returns a block that is pinned on the device, with undefined contents, and its address.
func (p *Pool) AllocDevice(size int64) (*Block, uint64, error) {
	if size < 1 || size > MaxSize {
		return nil, 0, fmt.Errorf("cannot allocate a device array of %d bytes", size)
	}
	b := p.newDeviceBlock(size, new(onDevice))
	defer b.Release()
	address, err := b.PinOnDevice()
	return b, address, err
}

// Mirror returns a device block, with one reference, for data that stays unchanged while it lives.
// It is uploaded when it is pinned on the device, and spilling it costs nothing.
func (p *Pool) Mirror(data []byte) *Block {
	b := p.newDeviceBlock(int64(len(data)), &onDevice{host: p.Borrow(data, func() {}), mirror: true})
	b.aliased = true
	return b
}

// ForDevice reports whether b is a device block, wherever its bytes are at present.
func (b *Block) ForDevice() bool { return b.device != nil }

// PinOnDevice is Pin for a device block, and returns its address.
func (b *Block) PinOnDevice() (uint64, error) {
	if err := b.Pin(); err != nil {
		return 0, err
	}
	address, err := b.bringToDevice()
	if err != nil {
		b.Unpin()
	}
	return address, err
}

func (b *Block) bringToDevice() (uint64, error) {
	p, d := b.pool, b.device
	d.moving.Lock()
	defer d.moving.Unlock()
	if d.address == 0 {
		var err error
		if d.address, err = p.takeDevice(b.size); err != nil {
			return 0, err
		}
		if err := b.upload(); err != nil {
			b.leaveDevice()
			return 0, err
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if d.resident == nil {
		d.resident = p.gpu.resident.PushBack(b)
	}
	p.gpu.resident.MoveToBack(d.resident)
	return d.address, nil
}

func (b *Block) upload() error {
	d, host := b.device, b.device.host
	if host == nil {
		return nil
	}
	if err := host.Pin(); err != nil {
		return err
	}
	defer host.Unpin()
	if err := b.pool.Device().Upload(d.address, host.Bytes()); err != nil {
		return err
	}
	if !d.mirror {
		d.host = nil
		host.Release()
	}
	return nil
}

// Download fills dst with a device block's bytes from offset on, wherever they are.
func (b *Block) Download(dst []byte, offset int64) error {
	d := b.device
	d.moving.Lock()
	defer d.moving.Unlock()
	if d.host == nil {
		return b.pool.Device().Download(dst, d.address+uint64(offset))
	}
	if err := d.host.Pin(); err != nil {
		return err
	}
	defer d.host.Unpin()
	copy(dst, d.host.Bytes()[offset:])
	return nil
}

// PinIfOnDevice is PinOnDevice for a block that is there. It reports false, and does nothing, for one that is not.
func (b *Block) PinIfOnDevice() (address uint64, ok bool) {
	b.device.moving.Lock()
	defer b.device.moving.Unlock()
	return b.device.address, b.device.address != 0 && b.Pin() == nil
}
