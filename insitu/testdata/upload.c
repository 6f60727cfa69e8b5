/* Returns a copy of some bytes on the first GPU, which a stream has yet to make. */
#include <cuda.h>
#include <stdlib.h>
#include <string.h>

void *upload(const void *bytes, size_t count) {
	static CUstream stream;
	CUcontext context;
	CUdeviceptr copy;
	void *pinned;
	if (!stream && (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxPushCurrent(context) || cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING)))
		abort();
	if (cuMemAlloc(&copy, count) || cuMemHostAlloc(&pinned, count, 0) || cuMemcpyHtoDAsync(copy, memcpy(pinned, bytes, count), count, stream)) abort();
	return (void *)copy;
}
