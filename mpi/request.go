//go:build mpi

package mpi

// #include <stdlib.h>
// #include "glue.h"
import "C"

import "unsafe"

// AnySource lets a receive match every sender.
const AnySource = -1

// Request is a transfer in progress. MPI keeps the address of its buffer until Test reports it done,
// so the buffer must lie outside the Go heap; see [Alloc].
type Request struct {
	handle    C.MPI_Request
	isReceive C.int
}

// Alloc returns zeroed memory for transfers, which lasts as long as the process. T must hold no pointers.
//
// Pinning Go's own memory is not enough. An RDMA library remembers which pages lie behind an address until
// the C library says that they have gone, and Go gives pages back without it.
func Alloc[T any](n int) []T {
	var element T
	return unsafe.Slice((*T)(C.calloc(C.size_t(n), C.size_t(unsafe.Sizeof(element)))), n)
}

// Status describes a finished receive. Count is valid below 2 GiB.
type Status struct{ Source, Count int }

func address(data []byte) C.uintptr_t {
	return C.uintptr_t(uintptr(unsafe.Pointer(unsafe.SliceData(data))))
}

// Isend starts sending data.
func (c *Comm) Isend(data []byte, to, tag int) (Request, error) {
	r := C.oriel_isend(address(data), C.int64_t(len(data)), C.int(to), C.int(tag), c.handle)
	return Request{handle: r.request}, check("MPI_Isend", r.code)
}

// Irecv starts receiving into data.
func (c *Comm) Irecv(data []byte, from, tag int) (Request, error) {
	r := C.oriel_irecv(address(data), C.int64_t(len(data)), C.int(from), C.int(tag), c.handle)
	return Request{handle: r.request, isReceive: 1}, check("MPI_Irecv", r.code)
}

// Probe lets MPI make progress, and reports whether a message with the tag waits to be received, and from whom.
func (c *Comm) Probe(tag int) (from int, waits bool, err error) {
	r := C.oriel_probe(C.int(tag), c.handle)
	return int(r.source), r.done != 0, check("MPI_Iprobe", r.code)
}

// Test lets MPI make progress and reports whether the request has ended, well or badly.
// A receive from any source outlives an [ErrRankFailed].
func (q *Request) Test() (done bool, status Status, err error) {
	r := C.oriel_test(q.handle, q.isReceive)
	q.handle = r.request
	return r.done != 0, Status{int(r.source), int(r.count)}, check("MPI_Test", r.code)
}

// Cancel withdraws a receive.
func (q *Request) Cancel() error { return check("MPI_Cancel", C.oriel_cancel(q.handle)) }
