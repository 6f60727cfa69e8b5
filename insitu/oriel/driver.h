/* The part of NVIDIA's cuda.h that the library uses, so that it builds without CUDA. It shares nothing with
 * cuda/types.h, because this folder is embedded and built by itself. cuda/testdata/check_header.cpp compares both with cuda.h. */
#ifndef ORIEL_DRIVER_H
#define ORIEL_DRIVER_H

typedef enum { CUDA_SUCCESS = 0, CUDA_ERROR_OUT_OF_MEMORY = 2 } CUresult;

typedef enum {
	CU_POINTER_ATTRIBUTE_CONTEXT = 1,
	CU_POINTER_ATTRIBUTE_MEMORY_TYPE = 2,
	CU_POINTER_ATTRIBUTE_BUFFER_ID = 7,
	CU_POINTER_ATTRIBUTE_IS_MANAGED = 8,
	CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL = 9
} CUpointer_attribute;

typedef enum { CU_STREAM_CAPTURE_MODE_RELAXED = 2 } CUstreamCaptureMode;

enum { CU_MEMORYTYPE_HOST = 1, CU_MEMORYTYPE_DEVICE = 2 };
enum { CU_STREAM_NON_BLOCKING = 1 };

typedef int CUdevice;
typedef unsigned long long CUdeviceptr;
typedef struct {
	char bytes[16];
} CUuuid;
typedef struct {
	char reserved[64];
} CUipcMemHandle;

typedef struct CUctx_st *CUcontext;
typedef struct CUmod_st *CUmodule;
typedef struct CUfunc_st *CUfunction;
typedef struct CUstream_st *CUstream;

/* The name in cuda.h, the symbol in libcuda, and the parameters. */
#define DRIVER_FUNCTIONS(X) \
	X(cuGetErrorName, cuGetErrorName, (CUresult, const char **)) \
	X(cuPointerGetAttributes, cuPointerGetAttributes, (unsigned, CUpointer_attribute *, void **, CUdeviceptr)) \
	X(cuDeviceGet, cuDeviceGet, (CUdevice *, int)) \
	X(cuDevicePrimaryCtxRetain, cuDevicePrimaryCtxRetain, (CUcontext *, CUdevice)) \
	X(cuDevicePrimaryCtxRelease, cuDevicePrimaryCtxRelease_v2, (CUdevice)) \
	X(cuCtxGetCurrent, cuCtxGetCurrent, (CUcontext *)) \
	X(cuCtxGetDevice, cuCtxGetDevice, (CUdevice *)) \
	X(cuCtxPushCurrent, cuCtxPushCurrent_v2, (CUcontext)) \
	X(cuCtxPopCurrent, cuCtxPopCurrent_v2, (CUcontext *)) \
	X(cuCtxSynchronize, cuCtxSynchronize, (void)) \
	X(cuThreadExchangeStreamCaptureMode, cuThreadExchangeStreamCaptureMode, (CUstreamCaptureMode *)) \
	X(cuMemGetInfo, cuMemGetInfo_v2, (size_t *, size_t *)) \
	X(cuMemAlloc, cuMemAlloc_v2, (CUdeviceptr *, size_t)) \
	X(cuMemFree, cuMemFree_v2, (CUdeviceptr)) \
	X(cuMemHostAlloc, cuMemHostAlloc, (void **, size_t, unsigned)) \
	X(cuMemFreeHost, cuMemFreeHost, (void *)) \
	X(cuMemcpyDtoH, cuMemcpyDtoH_v2, (void *, CUdeviceptr, size_t)) \
	X(cuMemcpyDtoHAsync, cuMemcpyDtoHAsync_v2, (void *, CUdeviceptr, size_t, CUstream)) \
	X(cuMemcpyDtoDAsync, cuMemcpyDtoDAsync_v2, (CUdeviceptr, CUdeviceptr, size_t, CUstream)) \
	X(cuIpcGetMemHandle, cuIpcGetMemHandle, (CUipcMemHandle *, CUdeviceptr)) \
	X(cuStreamCreate, cuStreamCreate, (CUstream *, unsigned)) \
	X(cuStreamDestroy, cuStreamDestroy_v2, (CUstream)) \
	X(cuStreamSynchronize, cuStreamSynchronize, (CUstream)) \
	X(cuModuleLoadData, cuModuleLoadData, (CUmodule *, const void *)) \
	X(cuModuleUnload, cuModuleUnload, (CUmodule)) \
	X(cuModuleGetFunction, cuModuleGetFunction, (CUfunction *, CUmodule, const char *)) \
	X(cuLaunchKernel, cuLaunchKernel, \
	  (CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, CUstream, void **, void **))

/* Drivers before release 470 lack it. oriel then gets all data through the host. */
#define NEWER_DRIVER_FUNCTIONS(X) X(cuDeviceGetUuid_v2, cuDeviceGetUuid_v2, (CUuuid *, CUdevice))

#endif
