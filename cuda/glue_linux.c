#define _GNU_SOURCE
#include "glue.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#define FUNCTION(name, symbol, parameters) static CUresult(*name) parameters;
#include "functions.h"

#define TRY(call) \
	do { \
		CUresult code_ = (call); \
		if (code_ != CUDA_SUCCESS) return code_; \
	} while (0)

/* Makes a call with `context` current on this thread. */
#define IN_CONTEXT(call) \
	({ \
		CUresult code_ = cuCtxSetCurrent((CUcontext)context); \
		code_ == CUDA_SUCCESS ? (call) : code_; \
	})

/* Returns the result of a call that sets `made`. */
#define RETURN_MADE(type, call) \
	type made = 0; \
	CUresult code = IN_CONTEXT(call); \
	return (oriel_cuda_result) { code, (uint64_t)made }

char *oriel_cuda_open(void) {
	/* Plain libcuda.so may be the toolkit's stub for linking. */
	void *library = dlopen("libcuda.so.1", RTLD_NOW);
	if (!library) return strdup(dlerror());
#define FUNCTION(name, symbol, parameters) \
	if (!(name = (CUresult(*) parameters)dlsym(library, #symbol))) return strdup(dlerror());
#include "functions.h"
	return NULL;
}

char *oriel_cuda_describe(CUresult code) {
	const char *name, *meaning;
	char *text;
	if (cuGetErrorName(code, &name) != CUDA_SUCCESS || cuGetErrorString(code, &meaning) != CUDA_SUCCESS) return NULL;
	return asprintf(&text, "%s (%s)", meaning, name) < 0 ? NULL : text;
}

CUresult oriel_cuda_init(int *version, int *devices) {
	TRY(cuDriverGetVersion(version));
	TRY(cuInit(0));
	return cuDeviceGetCount(devices);
}

CUresult oriel_cuda_device(int ordinal, oriel_cuda_facts *facts) {
	CUdevice device;
	TRY(cuDeviceGet(&device, ordinal));
	TRY(cuDeviceGetName(facts->name, sizeof facts->name - 1, device));
	TRY(cuDeviceGetUuid_v2(&facts->uuid, device));
	TRY(cuDeviceGetAttribute(&facts->mode, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, device));
	TRY(cuDeviceGetAttribute(&facts->major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device));
	return cuDeviceGetAttribute(&facts->minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
}

/* The primary context is the one that MPI and the CUDA runtime use too. */
oriel_cuda_result oriel_cuda_retain(int ordinal) {
	CUdevice device;
	CUcontext context = NULL;
	CUresult code = cuDeviceGet(&device, ordinal);
	if (code == CUDA_SUCCESS) code = cuDevicePrimaryCtxRetain(&context, device);
	return (oriel_cuda_result){code, (uintptr_t)context};
}

uintptr_t oriel_cuda_set_current(void) { return (uintptr_t)cuCtxSetCurrent; }

CUresult oriel_cuda_memory(uintptr_t context, size_t *available, size_t *total) {
	return IN_CONTEXT(cuMemGetInfo(available, total));
}

oriel_cuda_result oriel_cuda_alloc(uintptr_t context, size_t size) { RETURN_MADE(CUdeviceptr, cuMemAlloc(&made, size)); }

CUresult oriel_cuda_free(uintptr_t context, CUdeviceptr address) { return IN_CONTEXT(cuMemFree(address)); }

CUresult oriel_cuda_alloc_pinned(uintptr_t context, void **memory, size_t size) {
	return IN_CONTEXT(cuMemHostAlloc(memory, size, 0));
}

CUresult oriel_cuda_upload(uintptr_t context, CUdeviceptr dst, const void *src, size_t size, uintptr_t stream) {
	return IN_CONTEXT(cuMemcpyHtoDAsync(dst, src, size, (CUstream)stream));
}

CUresult oriel_cuda_download(uintptr_t context, void *dst, CUdeviceptr src, size_t size, uintptr_t stream) {
	return IN_CONTEXT(cuMemcpyDtoHAsync(dst, src, size, (CUstream)stream));
}

CUresult oriel_cuda_copy(uintptr_t context, CUdeviceptr dst, CUdeviceptr src, size_t size, uintptr_t stream) {
	return IN_CONTEXT(cuMemcpyDtoDAsync(dst, src, size, (CUstream)stream));
}

oriel_cuda_result oriel_cuda_open_shared(uintptr_t context, const CUipcMemHandle *handle) {
	RETURN_MADE(CUdeviceptr, cuIpcOpenMemHandle(&made, *handle, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
}

CUresult oriel_cuda_close_shared(uintptr_t context, CUdeviceptr address) { return IN_CONTEXT(cuIpcCloseMemHandle(address)); }

oriel_cuda_result oriel_cuda_new_stream(uintptr_t context) {
	RETURN_MADE(CUstream, cuStreamCreate(&made, CU_STREAM_NON_BLOCKING));
}

CUresult oriel_cuda_await_stream(uintptr_t context, uintptr_t stream) {
	return IN_CONTEXT(cuStreamSynchronize((CUstream)stream));
}

oriel_cuda_result oriel_cuda_new_event(uintptr_t context) {
	RETURN_MADE(CUevent, cuEventCreate(&made, CU_EVENT_DISABLE_TIMING));
}

CUresult oriel_cuda_record(uintptr_t context, uintptr_t event, uintptr_t stream) {
	return IN_CONTEXT(cuEventRecord((CUevent)event, (CUstream)stream));
}

CUresult oriel_cuda_query_event(uintptr_t context, uintptr_t event) { return IN_CONTEXT(cuEventQuery((CUevent)event)); }

CUresult oriel_cuda_await_event(uintptr_t context, uintptr_t event) {
	return IN_CONTEXT(cuEventSynchronize((CUevent)event));
}

oriel_cuda_result oriel_cuda_load(uintptr_t context, const char *ptx, char *log, size_t size) {
	CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
	void *values[] = {log, (void *)size}; /* a number goes in the pointer itself */
	RETURN_MADE(CUmodule, cuModuleLoadDataEx(&made, ptx, 2, options, values));
}

oriel_cuda_result oriel_cuda_function(uintptr_t context, uintptr_t module, const char *name) {
	RETURN_MADE(CUfunction, cuModuleGetFunction(&made, (CUmodule)module, name));
}

/* The driver has copied the kernel's one parameter by the time that it returns. */
CUresult oriel_cuda_launch(uintptr_t context, uintptr_t function, unsigned blocks, unsigned threads, uintptr_t stream, void *params) {
	return IN_CONTEXT(cuLaunchKernel((CUfunction)function, blocks, 1, 1, threads, 1, 1, 0, (CUstream)stream, &params, NULL));
}
