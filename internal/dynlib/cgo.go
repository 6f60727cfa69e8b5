package dynlib

/*
#cgo linux LDFLAGS: -ldl
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>

static void *open_library(const char *name, const char **reason) {
	void *handle = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
	if (!handle) *reason = dlerror();
	return handle;
}

static const char *file_of(void *address) {
	Dl_info info;
	return dladdr(address, &info) ? info.dli_fname : "";
}

// On every machine that oriel builds for, the caller clears up, so a function ignores the words that it does not take.
// A double has a register of its own, wherever it stands among the arguments, and a float has the low half of that.
typedef uintptr_t w;
static int64_t call(void *function, const w *a, double f) {
	return ((int64_t (*)(w, w, w, w, w, w, w, w, w, w, w, w, double))function)(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], f);
}
*/
import "C"

import (
	"errors"
	"runtime"
	"unsafe"
)

const canLoad = true

func open(name string) (*Handle, error) {
	text := C.CString(name)
	defer C.free(unsafe.Pointer(text))
	runtime.LockOSThread() // the thread's next failure would overwrite the reason
	defer runtime.UnlockOSThread()
	var reason *C.char
	handle := C.open_library(text, &reason)
	if handle == nil {
		return nil, errors.New(C.GoString(reason))
	}
	return &Handle{Pointer: handle}, nil
}

func lookUp(handle unsafe.Pointer, name string) unsafe.Pointer {
	text := C.CString(name)
	defer C.free(unsafe.Pointer(text))
	return C.dlsym(handle, text)
}

func fileOf(address unsafe.Pointer) string { return C.GoString(C.file_of(address)) }

func call(function unsafe.Pointer, words *[maxArguments]uintptr, float float64) int64 {
	return int64(C.call(function, (*C.w)(unsafe.Pointer(words)), C.double(float)))
}
