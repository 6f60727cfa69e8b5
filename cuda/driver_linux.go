package cuda

// #cgo LDFLAGS: -ldl
// #include "glue.h"
import "C"

import (
	"errors"
	"fmt"
	"strings"
	"unsafe"
)

// leastVersion is CUDA 11.4, whose driver reads the kernels' PTX and has every function that is used.
const leastVersion = 11040

// status is a call that the driver refused.
type status struct {
	call string
	code C.CUresult
}

func (s *status) Error() string {
	if text := takeString(C.oriel_cuda_describe(s.code)); text != "" {
		return s.call + ": " + text
	}
	return fmt.Sprintf("%s: CUDA error %d", s.call, s.code)
}

func (s *status) Is(target error) bool {
	return target == ErrOutOfMemory && s.code == C.CUDA_ERROR_OUT_OF_MEMORY
}

func check(call string, code C.CUresult) error {
	if code == C.CUDA_SUCCESS {
		return nil
	}
	return &status{call, code}
}

func made(call string, r C.oriel_cuda_result) (handle, error) {
	return handle(r.value), check(call, r.code)
}

func takeString(text *C.char) string {
	defer C.free(unsafe.Pointer(text))
	return C.GoString(text)
}

func findDevices() ([]Device, error) {
	switch reason := takeString(C.oriel_cuda_open()); {
	case strings.Contains(reason, "undefined symbol"):
		return nil, fmt.Errorf("NVIDIA's driver is older than release 470 (%s)", reason)
	case strings.HasPrefix(reason, "libcuda.so.1:"):
		return nil, ErrNoDriver
	case reason != "":
		return nil, errors.New(reason)
	}
	var version, count C.int
	if code := C.oriel_cuda_init(&version, &count); code == C.CUDA_ERROR_STUB_LIBRARY {
		return nil, errors.New("libcuda.so.1 is the CUDA toolkit's stub, not NVIDIA's driver; take the stubs folder out of LD_LIBRARY_PATH")
	} else if err := check("cuInit", code); err != nil {
		return nil, err
	}
	if version < leastVersion {
		return nil, fmt.Errorf("NVIDIA's driver is for CUDA %d.%d, and 11.4 (release 470) is the least that will do", version/1000, version%1000/10)
	}
	devices := make([]Device, count)
	for i := range devices {
		var facts C.oriel_cuda_facts
		if err := check("cuDeviceGet", C.oriel_cuda_device(C.int(i), &facts)); err != nil {
			return nil, err
		}
		id := C.GoBytes(unsafe.Pointer(&facts.uuid), C.sizeof_CUuuid)
		devices[i] = Device{
			Ordinal: i, Name: C.GoString(&facts.name[0]), UUID: FormatUUID([16]byte(id)),
			major: int(facts.major), minor: int(facts.minor),
			prohibited: facts.mode == C.CU_COMPUTEMODE_PROHIBITED, exclusive: facts.mode == C.CU_COMPUTEMODE_EXCLUSIVE_PROCESS,
		}
	}
	return devices, nil
}

// library is the driver of one context.
type library struct{ context C.uintptr_t }

func retain(ordinal int) (driver, error) {
	context, err := made("cuDevicePrimaryCtxRetain", C.oriel_cuda_retain(C.int(ordinal)))
	return library{C.uintptr_t(context)}, err
}

func (l library) binding() (setCurrent, context uintptr) {
	return uintptr(C.oriel_cuda_set_current()), uintptr(l.context)
}

func (l library) memory() (free, total int64, err error) {
	var available, all C.size_t
	err = check("cuMemGetInfo", C.oriel_cuda_memory(l.context, &available, &all))
	return int64(available), int64(all), err
}

func (l library) alloc(size int64) (uint64, error) {
	r := C.oriel_cuda_alloc(l.context, C.size_t(size))
	return uint64(r.value), check("cuMemAlloc", r.code)
}

func (l library) free(address uint64) error {
	return check("cuMemFree", C.oriel_cuda_free(l.context, C.CUdeviceptr(address)))
}

func (l library) allocPinned(size int) ([]byte, error) {
	var memory unsafe.Pointer
	if err := check("cuMemHostAlloc", C.oriel_cuda_alloc_pinned(l.context, &memory, C.size_t(size))); err != nil {
		return nil, err
	}
	return unsafe.Slice((*byte)(memory), size), nil
}

func (l library) upload(dst uint64, pinned []byte, stream handle) error {
	code := C.oriel_cuda_upload(l.context, C.CUdeviceptr(dst), unsafe.Pointer(&pinned[0]), C.size_t(len(pinned)), C.uintptr_t(stream))
	return check("cuMemcpyHtoDAsync", code)
}

func (l library) download(pinned []byte, src uint64, stream handle) error {
	code := C.oriel_cuda_download(l.context, unsafe.Pointer(&pinned[0]), C.CUdeviceptr(src), C.size_t(len(pinned)), C.uintptr_t(stream))
	return check("cuMemcpyDtoHAsync", code)
}

func (l library) copy(dst, src uint64, size int64, stream handle) error {
	return check("cuMemcpyDtoDAsync", C.oriel_cuda_copy(l.context, C.CUdeviceptr(dst), C.CUdeviceptr(src), C.size_t(size), C.uintptr_t(stream)))
}

func (l library) openShared(h SharedHandle) (uint64, error) {
	r := C.oriel_cuda_open_shared(l.context, (*C.CUipcMemHandle)(unsafe.Pointer(&h)))
	if err := check("cuIpcOpenMemHandle", r.code); err != nil {
		return 0, err
	}
	return uint64(r.value), nil
}

func (l library) closeShared(address uint64) error {
	return check("cuIpcCloseMemHandle", C.oriel_cuda_close_shared(l.context, C.CUdeviceptr(address)))
}

func (l library) newStream() (handle, error) {
	return made("cuStreamCreate", C.oriel_cuda_new_stream(l.context))
}

func (l library) awaitStream(stream handle) error {
	return check("cuStreamSynchronize", C.oriel_cuda_await_stream(l.context, C.uintptr_t(stream)))
}

func (l library) newEvent() (handle, error) {
	return made("cuEventCreate", C.oriel_cuda_new_event(l.context))
}

func (l library) record(event, stream handle) error {
	return check("cuEventRecord", C.oriel_cuda_record(l.context, C.uintptr_t(event), C.uintptr_t(stream)))
}

func (l library) happened(event handle) (bool, error) {
	code := C.oriel_cuda_query_event(l.context, C.uintptr_t(event))
	if code == C.CUDA_ERROR_NOT_READY {
		return false, nil
	}
	return code == C.CUDA_SUCCESS, check("cuEventQuery", code)
}

func (l library) awaitEvent(event handle) error {
	return check("cuEventSynchronize", C.oriel_cuda_await_event(l.context, C.uintptr_t(event)))
}

func (l library) load(ptx string) (handle, error) {
	text := C.CString(ptx)
	defer C.free(unsafe.Pointer(text))
	var log [2048]C.char
	module, err := made("cuModuleLoadDataEx", C.oriel_cuda_load(l.context, text, &log[0], C.size_t(len(log)-1)))
	if complaint := strings.TrimSpace(C.GoString(&log[0])); err != nil && complaint != "" {
		err = fmt.Errorf("%w: %s", err, complaint)
	}
	return module, err
}

func (l library) function(module handle, name string) (handle, error) {
	text := C.CString(name)
	defer C.free(unsafe.Pointer(text))
	return made("cuModuleGetFunction "+name, C.oriel_cuda_function(l.context, C.uintptr_t(module), text))
}

func (l library) launch(function handle, blocks, threads int, stream handle, params unsafe.Pointer) error {
	return check("cuLaunchKernel", C.oriel_cuda_launch(l.context, C.uintptr_t(function), C.unsigned(blocks), C.unsigned(threads), C.uintptr_t(stream), params))
}
