package cuda

import (
	"errors"
	"unsafe"
)

// ErrOutOfMemory matches the error of a call that found the GPU full.
var ErrOutOfMemory = errors.New("out of GPU memory")

// handle is one of the driver's contexts, modules, functions, streams or events.
type handle uintptr

// driver is libcuda, within one context. Only a build with cgo has one.
type driver interface {
	binding() (setCurrent, context uintptr)

	memory() (free, total int64, err error)
	alloc(size int64) (uint64, error)
	free(address uint64) error
	allocPinned(size int) ([]byte, error)
	upload(dst uint64, pinned []byte, stream handle) error
	download(pinned []byte, src uint64, stream handle) error
	copy(dst, src uint64, size int64, stream handle) error
	openShared(h SharedHandle) (uint64, error)
	closeShared(address uint64) error

	newStream() (handle, error)
	awaitStream(stream handle) error
	newEvent() (handle, error)
	record(event, stream handle) error
	happened(event handle) (bool, error)
	awaitEvent(event handle) error

	load(ptx string) (module handle, err error)
	function(module handle, name string) (handle, error)
	launch(function handle, blocks, threads int, stream handle, params unsafe.Pointer) error
}
