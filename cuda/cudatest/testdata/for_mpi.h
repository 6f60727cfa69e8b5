// The part of driver.cpp that only Open MPI calls, so that a really CUDA-aware MPI can carry the test driver's
// arrays.
#pragma once

static char *anywhere(CUdeviceptr address, size_t size) { return onDevice(address) ? reach(address, size) : (char *)address; }

CUresult cuPointerGetAttribute(void *value, CUpointer_attribute which, CUdeviceptr address) {
	bool known = onDevice(address) && (which == CU_POINTER_ATTRIBUTE_CONTEXT || which == CU_POINTER_ATTRIBUTE_MEMORY_TYPE);
	return known ? cuPointerGetAttributes(1, &which, &value, address) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemcpyAsync(CUdeviceptr dst, CUdeviceptr src, size_t size, CUstream stream) {
	return inContext([&](CUcontext c) {
		note("mpi", size);
		own(c, stream)->work.push_back([=] { memcpy(anywhere(dst, size), anywhere(src, size), size); });
	});
}

#define HARMLESS(name, ...) \
	CUresult name(__VA_ARGS__) { return inContext([](CUcontext) {}); }
HARMLESS(cuMemHostRegister, void *, size_t, unsigned)
HARMLESS(cuMemHostUnregister, void *)
HARMLESS(cuStreamDestroy, CUstream)
HARMLESS(cuEventDestroy, CUevent)

#define REFUSED(name, ...) \
	CUresult name(__VA_ARGS__) { return CUDA_ERROR_NOT_SUPPORTED; }
REFUSED(cuDeviceCanAccessPeer, int *, CUdevice, CUdevice)
REFUSED(cuDeviceGetPCIBusId, char *, int, CUdevice)
REFUSED(cuDevicePrimaryCtxGetState, CUdevice, unsigned *, int *)
REFUSED(cuMemGetAccess, unsigned long long *, const CUmemLocation *, CUdeviceptr)
REFUSED(cuMemGetAddressRange, CUdeviceptr *, size_t *, CUdeviceptr)
REFUSED(cuMemGetAllocationPropertiesFromHandle, CUmemAllocationProp *, CUmemGenericAllocationHandle)
REFUSED(cuMemPoolGetAccess, CUmemAccess_flags *, CUmemoryPool, CUmemLocation *)
REFUSED(cuMemRelease, CUmemGenericAllocationHandle)
REFUSED(cuMemRetainAllocationHandle, CUmemGenericAllocationHandle *, void *)
REFUSED(cuPointerSetAttribute, const void *, CUpointer_attribute, CUdeviceptr)

// For aware_mpi.c: where device memory really lies, or null without its context.
extern "C" void *fakeCudaReach(CUdeviceptr address, size_t size) {
	void *bytes = nullptr;
	inContext([&](CUcontext) { bytes = reach(address, size), note("mpi", size); });
	return bytes;
}
