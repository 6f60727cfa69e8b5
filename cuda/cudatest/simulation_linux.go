package cudatest

/*
#cgo LDFLAGS: -ldl
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct { int code; uintptr_t made; } result;

// Calls a function of the driver whose parameters are whole numbers or addresses. If it makes something, the address for that comes first.
static result call(const char *name, int makes, uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d) {
	void *library = dlopen("libcuda.so.1", RTLD_NOW);
	int (*function)(uintptr_t, uintptr_t, uintptr_t, uintptr_t) = library ? dlsym(library, name) : NULL;
	result r = {-1, 0};
	if (function) r.code = makes ? function((uintptr_t)&r.made, a, b, c) : function(a, b, c, d);
	return r;
}

static void *pointer(uintptr_t address) { return (void *)address; }
static void doze(void *unused) { usleep(2000); }
static uintptr_t dozer(void) { return (uintptr_t)doze; }
*/
import "C"

import (
	"fmt"
	"runtime"
	"unsafe"
)

func invoke(name string, makes C.int, args []uintptr) uintptr {
	text := C.CString(name)
	defer C.free(unsafe.Pointer(text))
	args = append(args, 0, 0, 0, 0)
	r := C.call(text, makes, C.uintptr_t(args[0]), C.uintptr_t(args[1]), C.uintptr_t(args[2]), C.uintptr_t(args[3]))
	if r.code != 0 {
		panic(fmt.Sprintf("%s gives CUDA error %d", name, r.code))
	}
	return uintptr(r.made)
}

func do(name string, args ...uintptr)             { invoke(name, 0, args) }
func create(name string, args ...uintptr) uintptr { return invoke(name, 1, args) }

func bytesAt(address uintptr, size int) []byte {
	return unsafe.Slice((*byte)(C.pointer(C.uintptr_t(address))), size)
}

// Memory is a way in which a simulation allocates.
type Memory int

// The ways, by the calls of the CUDA runtime.
const (
	Malloc Memory = iota
	MallocAsync
	MallocManaged
	MallocHost
)

// Simulation uses the first GPU as a simulation does, from the goroutine that made it. It panics if the driver refuses, and frees nothing.
type Simulation struct{ context, stream uintptr }

// NewSimulation ties the goroutine to its thread, and makes the GPU's context current there.
func NewSimulation() *Simulation {
	const nonBlocking = 1
	runtime.LockOSThread()
	do("cuInit")
	s := &Simulation{context: create("cuDevicePrimaryCtxRetain")}
	do("cuCtxPushCurrent_v2", s.context)
	s.stream = create("cuStreamCreate", nonBlocking)
	return s
}

// Compute returns memory that will hold some bytes once a stream has done its work, which takes a while. The host may be unable to read it.
func (s *Simulation) Compute(in Memory, data []byte) []byte {
	const attachGlobal = 1
	var address uintptr
	switch size := uintptr(len(data)); in {
	case Malloc:
		address = create("cuMemAlloc_v2", size)
	case MallocAsync:
		address = create("cuMemAllocAsync", size, s.stream)
	case MallocManaged:
		address = create("cuMemAllocManaged", size, attachGlobal)
	case MallocHost:
		address = create("cuMemHostAlloc", size)
	}
	s.send(address, data, true)
	return bytesAt(address, len(data))
}

// Spoil overwrites memory from Compute, at once.
func (s *Simulation) Spoil(memory []byte) {
	s.send(uintptr(unsafe.Pointer(&memory[0])), make([]byte, len(memory)), false)
	do("cuStreamSynchronize", s.stream)
}

func (s *Simulation) send(address uintptr, data []byte, late bool) {
	size := uintptr(len(data))
	pinned, between := create("cuMemHostAlloc", size), create("cuMemAlloc_v2", size)
	copy(bytesAt(pinned, len(data)), data)
	if late {
		do("cuLaunchHostFunc", s.stream, uintptr(C.dozer()))
	}
	do("cuMemcpyHtoDAsync_v2", between, pinned, size, s.stream)
	do("cuMemcpyAsync", address, between, size, s.stream)
}

// Copy copies between two arrays from Compute, and waits for that.
func (s *Simulation) Copy(dst, src []byte) {
	do("cuMemcpyAsync", uintptr(unsafe.Pointer(&dst[0])), uintptr(unsafe.Pointer(&src[0])), uintptr(len(src)), s.stream)
	do("cuStreamSynchronize", s.stream)
}

// CheckContext runs do, with the GPU's context or none, and panics unless that is current afterwards.
func (s *Simulation) CheckContext(none bool, run func()) {
	want := s.context
	if none {
		want = 0
		create("cuCtxPopCurrent_v2")
		defer do("cuCtxPushCurrent_v2", s.context)
	}
	if run(); create("cuCtxGetCurrent") != want {
		panic("the current context has changed")
	}
}

// Reset frees all that the process has on the GPU, as cudaDeviceReset does.
func (s *Simulation) Reset() { do("cuDevicePrimaryCtxReset_v2") }
