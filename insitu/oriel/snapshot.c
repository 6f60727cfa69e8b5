/* The GPU memory that holds a step. The simulation's own may be overwritten at once, and cannot be shared if it is
 * managed or from a pool, so arrays are copied into allocations of the library's, which oriel opens by their handles. */
#define _GNU_SOURCE
#include "gpu.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { ALIGNMENT = 256, LARGEST_SPARE = 256 << 20 };

static void free_snapshot(oriel *o, struct snapshot *s) {
	if (s->address && oriel_gpu_exists(s->gpu) && oriel_driver.cuCtxPushCurrent(s->gpu->context) == CUDA_SUCCESS) {
		oriel_driver.cuMemFree(s->address);
		oriel_pop_context();
	}
	if (s->host != MAP_FAILED) munmap(s->host, s->capacity);
	o->gpu_bytes -= s->capacity;
	free(s);
}

/* Watching a run must not be what makes it run out of memory, so the library never holds more than it leaves free. */
static bool may_take(const oriel *o, size_t bytes) {
	size_t available, total;
	return o->gpu_bytes + bytes <= o->gpu_limit && oriel_driver.cuMemGetInfo(&available, &total) == CUDA_SUCCESS &&
	       o->gpu_bytes + 2 * bytes <= available;
}

/* A handle gives access to whole pages of 2 MiB, so no allocation shares one with the simulation's. */
static struct snapshot *new_snapshot(oriel *o, struct gpu *g, size_t bytes) {
	size_t capacity = oriel_round_up(bytes, STAGE_BYTES);
	struct snapshot *s = may_take(o, capacity) ? calloc(1, sizeof *s + capacity / STAGE_BYTES) : NULL;
	if (!s) return NULL;
	s->gpu = g;
	o->gpu_bytes += s->capacity = capacity;
	s->host = mmap(NULL, capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (s->host == MAP_FAILED || oriel_driver.cuMemAlloc(&s->address, capacity) != CUDA_SUCCESS) {
		s->address = 0;
		free_snapshot(o, s);
		return NULL;
	}
#ifdef MADV_HUGEPAGE
	madvise(s->host, capacity, MADV_HUGEPAGE);
#endif
	s->shareable = oriel_driver.cuIpcGetMemHandle(&s->handle, s->address) == CUDA_SUCCESS;
	return s;
}

/* Finds room for an array in the slot that is being filled, or returns NULL. The GPU's context is current.
 * Allocations grow with the step, so that many small blocks take few, and have a little to spare, as particles come and go. */
struct snapshot *oriel_snapshot_room(oriel *o, struct gpu *g, size_t bytes, size_t *offset) {
	struct snapshot **link = &o->filling->snapshots;
	while (*link && ((*link)->gpu != g || (*link)->used + bytes > (*link)->capacity)) link = &(*link)->next;
	size_t so_far = o->filling->on_gpu < LARGEST_SPARE ? o->filling->on_gpu : LARGEST_SPARE;
	if (!*link && !(*link = new_snapshot(o, g, bytes < so_far / 2 ? so_far / 2 : bytes + bytes / 32))) return NULL;
	*offset = (*link)->used;
	(*link)->used = oriel_round_up(*offset + bytes, ALIGNMENT);
	return *link;
}

void oriel_clear_snapshots(struct slot *slot) {
	for (struct snapshot *s = slot->snapshots; s; s = s->next) {
		s->used = 0;
		memset(s->staged, false, s->capacity / STAGE_BYTES);
	}
}

void oriel_free_unused_snapshots(oriel *o, struct slot *slot) {
	for (struct snapshot **link = &slot->snapshots, *s; (s = *link);) {
		if (s->used) {
			link = &s->next;
			continue;
		}
		*link = s->next;
		free_snapshot(o, s);
	}
}

/* The rest is the server's, which holds the slot's lock. */

const char *oriel_staged_bytes(const struct snapshot *s) { return oriel_gpu_exists(s->gpu) ? s->host : NULL; }

bool oriel_is_staged(const struct snapshot *s, const char *bytes, size_t count) {
	size_t first = (size_t)(bytes - s->host);
	return s->staged[first / STAGE_BYTES] && s->staged[(first + count - 1) / STAGE_BYTES];
}

/* Brings at most STAGE_BYTES to the host. While the simulation captures a graph, the driver would otherwise take
 * this thread's calls for a mistake, and spoil the capture. */
bool oriel_stage(struct snapshot *s, const char *bytes, size_t count) {
	oriel_driver.cuThreadExchangeStreamCaptureMode(&(CUstreamCaptureMode){CU_STREAM_CAPTURE_MODE_RELAXED});
	if (!oriel_gpu_exists(s->gpu) || oriel_driver.cuCtxPushCurrent(s->gpu->context) != CUDA_SUCCESS) return false;
	size_t first = (size_t)(bytes - s->host);
	bool staged = true;
	for (size_t at = first / STAGE_BYTES * STAGE_BYTES; staged && at < first + count; at += STAGE_BYTES) {
		size_t some = s->used - at < STAGE_BYTES ? s->used - at : STAGE_BYTES;
		bool *done = &s->staged[at / STAGE_BYTES];
		staged = *done = *done || oriel_download(&s->gpu->server, s->host + at, s->address + at, some) == CUDA_SUCCESS;
	}
	oriel_pop_context();
	return staged;
}

/* Returns the entries that another process on their GPU can open, in memory that the caller frees. */
struct loan *oriel_list_loans(const struct slot *slot, size_t *count) {
	struct loan *loans = malloc((slot->count + 1) * sizeof *loans);
	*count = 0;
	for (size_t i = 0; loans && i < slot->count; i++) {
		const struct snapshot *s = slot->positions[i].snapshot;
		if (!s || !s->shareable || !oriel_gpu_exists(s->gpu)) continue;
		struct loan *l = &loans[(*count)++];
		*l = (struct loan){.entry = (int64_t)i, .offset = (int64_t)slot->positions[i].offset};
		memcpy(l->gpu, &s->gpu->uuid, sizeof l->gpu);
		memcpy(l->handle, &s->handle, sizeof l->handle);
	}
	return loans;
}
