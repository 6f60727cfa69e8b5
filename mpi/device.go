//go:build mpi

package mpi

// #include "glue.h"
import "C"

// UseDevice reports whether MPI takes CUDA device addresses. If so, every later transfer and test first calls
// setCurrent(context), which is cuCtxSetCurrent: MPI uses the context of whichever thread calls it.
// Like any other call, it must not overlap one.
func UseDevice(setCurrent, context uintptr) bool {
	if !loadedLayers().reachDevice() || !builtForCUDA() {
		return false
	}
	C.oriel_use_device(C.uintptr_t(setCurrent), C.uintptr_t(context))
	return true
}

func builtForCUDA() bool { return C.oriel_supports_cuda() != 0 }

// IsendDevice is Isend for device memory, once [UseDevice] has allowed it.
func (c *Comm) IsendDevice(address uint64, size int64, to, tag int) (Request, error) {
	r := C.oriel_isend(C.uintptr_t(address), C.int64_t(size), C.int(to), C.int(tag), c.handle)
	return Request{handle: r.request}, check("MPI_Isend", r.code)
}

// IrecvDevice is Irecv for device memory, once [UseDevice] has allowed it.
func (c *Comm) IrecvDevice(address uint64, size int64, from, tag int) (Request, error) {
	r := C.oriel_irecv(C.uintptr_t(address), C.int64_t(size), C.int(from), C.int(tag), c.handle)
	return Request{handle: r.request, isReceive: 1}, check("MPI_Irecv", r.code)
}
