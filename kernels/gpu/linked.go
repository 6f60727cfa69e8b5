package gpu

import (
	"slices"
	"unsafe"

	"github.com/oriel-hpc/oriel/internal/slicex"
)

// linked is a table with an entry for each of many small blocks, which points to their arrays. A frame has no time to
// load those one by one. So the small ones lie together in a bundle, and the table is made again only when the device
// has moved one of the few arrays that are left.
type linked[T any] struct {
	fill func(*loader) []T

	arrays    []linkedArray
	bundle    []byte
	bundled   map[*byte]int // where each small array is in the bundle
	addresses []uint64      // of the arrays and then the bundle, when the table was made
	table     []T
}

type linkedArray struct {
	data   []byte
	values bool
}

// newLinked takes the blocks' shared arrays, as in kernels.Block, and the function that makes the table.
func newLinked[T any](shared [][]byte, fill func(*loader) []T) *linked[T] {
	t := &linked[T]{fill: fill, bundled: map[*byte]int{}}
	for _, data := range shared {
		t.list(data, true)
	}
	fill(&loader{memory: memoryFunc(t.list)})
	return t
}

// find returns the array that has some data, or -1, and where in it they begin.
func (t *linked[T]) find(data []byte) (array int, offset uintptr) {
	for i, a := range t.arrays {
		if offset = uintptr(unsafe.Pointer(&data[0])) - uintptr(unsafe.Pointer(&a.data[0])); offset < uintptr(len(a.data)) {
			return i, offset
		}
	}
	return -1, 0
}

func (t *linked[T]) list(data []byte, values bool) uint64 {
	const mostBundled, alignment = 1 << 20, 16
	if len(data) == 0 {
		return 0
	}
	_, bundled := t.bundled[&data[0]]
	switch array, _ := t.find(data); {
	case bundled || array >= 0:
	case values || len(data) > mostBundled:
		t.arrays = append(t.arrays, linkedArray{data, values})
	default:
		t.bundled[&data[0]] = len(t.bundle)
		t.bundle = append(append(t.bundle, data...), make([]byte, -len(data)&(alignment-1))...)
	}
	return 0
}

func (t *linked[T]) address(data []byte, _ bool) uint64 {
	if at, bundled := t.bundled[&data[0]]; bundled {
		return t.addresses[len(t.arrays)] + uint64(at)
	}
	array, offset := t.find(data)
	return t.addresses[array] + uint64(offset)
}

// load returns the table on the device, where all that it points to is too.
func (t *linked[T]) load(l *loader) ptr[T] {
	addresses := make([]uint64, 0, len(t.arrays)+1)
	for _, a := range t.arrays {
		if a.values {
			addresses = append(addresses, l.through(l.memory.Values, a.data))
		} else {
			addresses = append(addresses, l.through(l.memory.Table, a.data))
		}
	}
	if addresses = append(addresses, l.through(l.memory.Table, t.bundle)); l.err == nil && !slices.Equal(addresses, t.addresses) {
		l.memory.Forget(slicex.View[byte](t.table))
		t.addresses = addresses
		t.table = t.fill(&loader{memory: memoryFunc(t.address)})
	}
	return load(l, t.table)
}

// memoryFunc is a [Memory] that copies nothing.
type memoryFunc func(data []byte, values bool) uint64

func (f memoryFunc) Values(data []byte) (uint64, error) { return f(data, true), nil }
func (f memoryFunc) Table(data []byte) (uint64, error)  { return f(data, false), nil }
func (memoryFunc) Forget([]byte)                        {}
