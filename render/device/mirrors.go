package device

import (
	"sync"
	"unsafe"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// mirrors is the GPU's copies of some read-only arrays, by where they begin.
type mirrors map[unsafe.Pointer]promise.Mirror

func (m mirrors) of(ctx *promise.Context, data []byte) promise.Mirror {
	key := unsafe.Pointer(unsafe.SliceData(data))
	if _, known := m[key]; !known {
		m[key] = promise.NewMirror(ctx, data)
	}
	return m[key]
}

func (m mirrors) forget(data []byte) {
	key := unsafe.Pointer(unsafe.SliceData(data))
	if mirror, known := m[key]; known {
		mirror.Close()
		delete(m, key)
	}
}

func (m mirrors) close() {
	for _, mirror := range m {
		mirror.Close()
	}
	clear(m)
}

// blocks mirrors the values of blocks, which outlive any one layer: a change of colours uploads none.
var blocks = struct {
	sync.Mutex
	mirrors
}{mirrors: mirrors{}}

// Release frees any copy that a GPU has of a block's arrays. Call it before their memory is freed or reused.
func Release(b *kernels.Block) {
	blocks.Lock()
	defer blocks.Unlock()
	blocks.forget(b.Values.Bytes)
	blocks.forget(b.Hidden)
}

// UploadAhead copies a block's values to the executor's GPU before a layer asks for them, unless others would have to give way.
func UploadAhead(ctx *promise.Context, b *kernels.Block) error {
	if size := int64(len(b.Values.Bytes)); size == 0 || size > promise.DeviceRoom(ctx) {
		return nil
	}
	_, err := resident{ctx: ctx}.Values(b.Values.Bytes)
	return err
}

// resident is the gpu.Memory of a layer, which stays on the GPU from frame to frame while there is room.
type resident struct {
	ctx    *promise.Context
	tables mirrors
}

func (r resident) Values(values []byte) (uint64, error) {
	if held, ok := data.HeldOnDevice(values); ok {
		return held.Load(r.ctx)
	}
	blocks.Lock()
	mirror := blocks.of(r.ctx, values)
	blocks.Unlock()
	return mirror.Load(r.ctx)
}

func (r resident) Table(data []byte) (uint64, error) { return r.tables.of(r.ctx, data).Load(r.ctx) }

func (r resident) Forget(table []byte) { r.tables.forget(table) }

// passing is the gpu.Scratch of what only one task uses.
type passing struct{ ctx *promise.Context }

func (p passing) Values(data []byte) (uint64, error) { return p.Table(data) }

func (p passing) Table(data []byte) (uint64, error) {
	loaded, err := promise.DeviceArrayOf(data).Load(p.ctx)
	return loaded.Address(), err
}

func (passing) Forget([]byte) {}

func (p passing) Alloc(size int64) (uint64, error) {
	array, err := promise.AllocDevice(p.ctx, size)
	return array.Address(), err
}
