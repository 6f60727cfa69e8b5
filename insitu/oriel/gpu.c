/* What the library keeps in the simulation's contexts, and its copies from a GPU to the host. */
#include "gpu.h"

#include <stdlib.h>
#include <string.h>

bool oriel_gpu_exists(const struct gpu *g) {
	struct memory m = oriel_locate((const void *)(uintptr_t)g->witness);
	return m.kind == ON_DEVICE && m.id == g->witness_id;
}

static CUresult open_lane(struct lane *lane) {
	TRY(oriel_driver.cuStreamCreate(&lane->stream, CU_STREAM_NON_BLOCKING));
	return oriel_driver.cuMemHostAlloc(&lane->pinned, STAGE_BYTES, 0);
}

static void close_lane(const struct lane *lane) {
	if (lane->stream) oriel_driver.cuStreamDestroy(lane->stream);
	if (lane->pinned) oriel_driver.cuMemFreeHost(lane->pinned);
}

static CUresult open_gpu(struct gpu *g, CUdevice device) {
	TRY(oriel_driver.cuMemAlloc(&g->witness, 1));
	g->witness_id = oriel_locate((const void *)(uintptr_t)g->witness).id;
	if (oriel_driver.cuDeviceGetUuid_v2) TRY(oriel_driver.cuDeviceGetUuid_v2(&g->uuid, device));
	TRY(open_lane(&g->simulation));
	return open_lane(&g->server);
}

static void close_gpu(struct gpu *g) {
	if (oriel_gpu_exists(g) && oriel_driver.cuCtxPushCurrent(g->context) == CUDA_SUCCESS) {
		close_lane(&g->simulation);
		close_lane(&g->server);
		if (g->module) oriel_driver.cuModuleUnload(g->module);
		oriel_driver.cuMemFree(g->witness);
		oriel_pop_context();
	}
	free(g);
}

/* One whose context is gone stays in the list, since snapshots may still point to it. */
CUresult oriel_find_gpu(oriel *o, const struct visit *v, struct gpu **found) {
	for (*found = o->gpus; *found; *found = (*found)->next)
		if ((*found)->context == v->context && oriel_gpu_exists(*found)) return CUDA_SUCCESS;
	struct gpu *g = calloc(1, sizeof *g);
	if (!g) return CUDA_ERROR_OUT_OF_MEMORY;
	*g = (struct gpu){.next = o->gpus, .context = v->context};
	CUresult code = open_gpu(g, v->device);
	if (code)
		close_gpu(g);
	else
		*found = o->gpus = g;
	return code;
}

void oriel_free_gpus(oriel *o) {
	for (struct gpu *g; (g = o->gpus); close_gpu(g)) o->gpus = g->next;
}

/* Copies at most STAGE_BYTES. */
CUresult oriel_download(const struct lane *lane, char *to, CUdeviceptr from, size_t bytes) {
	TRY(oriel_driver.cuMemcpyDtoHAsync(lane->pinned, from, bytes, lane->stream));
	TRY(oriel_driver.cuStreamSynchronize(lane->stream));
	memcpy(to, lane->pinned, bytes);
	return CUDA_SUCCESS;
}

/* It needs no room on the GPU, since the kernel writes to pinned memory. */
CUresult oriel_gather_to_host(struct gpu *g, const struct walk *w, char *to, const char *from) {
	int64_t bytes = oriel_walk_bytes(w);
	if (bytes == w->run) return oriel_driver.cuMemcpyDtoH(to, (uintptr_t)from, (size_t)bytes);
	for (int64_t at = 0; at < bytes; at += STAGE_BYTES) {
		int64_t some = bytes - at < STAGE_BYTES ? bytes - at : STAGE_BYTES;
		TRY(oriel_gather(g, w, (uintptr_t)g->simulation.pinned, from, at, some));
		memcpy(to + at, g->simulation.pinned, (size_t)some);
	}
	return CUDA_SUCCESS;
}
