/*
 * The driver's functions, as FUNCTION(name in cuda.h, symbol in libcuda, parameters).
 * A symbol without its suffix exists too, and is an older function with 32-bit sizes.
 * This file is included once for each use of the list.
 */
#ifdef FUNCTION
FUNCTION(cuInit, cuInit, (unsigned flags))
FUNCTION(cuDriverGetVersion, cuDriverGetVersion, (int *version))
FUNCTION(cuGetErrorName, cuGetErrorName, (CUresult code, const char **text))
FUNCTION(cuGetErrorString, cuGetErrorString, (CUresult code, const char **text))

FUNCTION(cuDeviceGetCount, cuDeviceGetCount, (int *count))
FUNCTION(cuDeviceGet, cuDeviceGet, (CUdevice *device, int ordinal))
FUNCTION(cuDeviceGetName, cuDeviceGetName, (char *name, int size, CUdevice device))
FUNCTION(cuDeviceGetUuid_v2, cuDeviceGetUuid_v2, (CUuuid *uuid, CUdevice device))
FUNCTION(cuDeviceGetAttribute, cuDeviceGetAttribute, (int *value, CUdevice_attribute which, CUdevice device))
FUNCTION(cuDevicePrimaryCtxRetain, cuDevicePrimaryCtxRetain, (CUcontext *retained, CUdevice device))
FUNCTION(cuCtxSetCurrent, cuCtxSetCurrent, (CUcontext current))

FUNCTION(cuMemGetInfo, cuMemGetInfo_v2, (size_t *available, size_t *total))
FUNCTION(cuMemAlloc, cuMemAlloc_v2, (CUdeviceptr *address, size_t size))
FUNCTION(cuMemFree, cuMemFree_v2, (CUdeviceptr address))
FUNCTION(cuMemHostAlloc, cuMemHostAlloc, (void **memory, size_t size, unsigned flags))
FUNCTION(cuMemcpyHtoDAsync, cuMemcpyHtoDAsync_v2, (CUdeviceptr dst, const void *src, size_t size, CUstream stream))
FUNCTION(cuMemcpyDtoHAsync, cuMemcpyDtoHAsync_v2, (void *dst, CUdeviceptr src, size_t size, CUstream stream))
FUNCTION(cuMemcpyDtoDAsync, cuMemcpyDtoDAsync_v2, (CUdeviceptr dst, CUdeviceptr src, size_t size, CUstream stream))
FUNCTION(cuIpcOpenMemHandle, cuIpcOpenMemHandle_v2, (CUdeviceptr *address, CUipcMemHandle handle, unsigned flags))
FUNCTION(cuIpcCloseMemHandle, cuIpcCloseMemHandle, (CUdeviceptr address))

FUNCTION(cuStreamCreate, cuStreamCreate, (CUstream *stream, unsigned flags))
FUNCTION(cuStreamSynchronize, cuStreamSynchronize, (CUstream stream))
FUNCTION(cuEventCreate, cuEventCreate, (CUevent *event, unsigned flags))
FUNCTION(cuEventRecord, cuEventRecord, (CUevent event, CUstream stream))
FUNCTION(cuEventQuery, cuEventQuery, (CUevent event))
FUNCTION(cuEventSynchronize, cuEventSynchronize, (CUevent event))

FUNCTION(cuModuleLoadDataEx, cuModuleLoadDataEx,
	(CUmodule *module, const void *image, unsigned count, CUjit_option *options, void **values))
FUNCTION(cuModuleGetFunction, cuModuleGetFunction, (CUfunction *function, CUmodule module, const char *name))
FUNCTION(cuLaunchKernel, cuLaunchKernel,
	(CUfunction function, unsigned gridX, unsigned gridY, unsigned gridZ, unsigned blockX, unsigned blockY, unsigned blockZ,
		unsigned shared, CUstream stream, void **params, void **extra))
#undef FUNCTION
#endif
