/* Arrays in a GPU's memory. The library uses NVIDIA's driver only if the simulation has loaded and started it. */
#ifndef ORIEL_GPU_H
#define ORIEL_GPU_H

#include "internal.h"

#include "driver.h"

#define DECLARE_FUNCTION(name, symbol, parameters) CUresult(*name) parameters;
extern struct driver {
	DRIVER_FUNCTIONS(DECLARE_FUNCTION)
	NEWER_DRIVER_FUNCTIONS(DECLARE_FUNCTION)
} oriel_driver;

#define TRY(call) \
	do { \
		CUresult code_ = (call); \
		if (code_ != CUDA_SUCCESS) return code_; \
	} while (0)

/* What the driver knows of an address. Managed memory counts as the device's. */
struct memory {
	enum { ORDINARY, PINNED, ON_DEVICE } kind;
	CUcontext context; /* NULL for the memory of a pool, or of cuMemMap */
	int ordinal;
	unsigned long long id; /* of its allocation, which no later one has */
};

/* The context of some memory, while it is current on this thread. */
struct visit {
	CUcontext context;
	CUdevice device;
	bool retained;
};

/* The most that passes through pinned memory at once. */
enum { STAGE_BYTES = 2 << 20 };

/* Each of the library's two threads has one, so that neither waits for the other. */
struct lane {
	CUstream stream;
	void *pinned;
};

/* What the library keeps in one of the simulation's contexts. */
struct gpu {
	struct gpu *next;
	CUcontext context;
	CUuuid uuid; /* zeros if the driver cannot tell */
	struct lane simulation, server;
	CUmodule module;
	CUfunction gather;
	/* The simulation may reset the device or destroy the context. This allocation is then gone, like all the rest. */
	CUdeviceptr witness;
	unsigned long long witness_id;
};

/* An allocation in which a slot holds copies of arrays. The server stages it to the host as far as oriel asks. */
struct snapshot {
	struct snapshot *next;
	struct gpu *gpu;
	CUdeviceptr address;
	size_t capacity, used;
	CUipcMemHandle handle;
	bool shareable;
	char *host;    /* takes no memory until it is written */
	bool staged[]; /* for each STAGE_BYTES of it */
};

/* driver.c */
struct memory oriel_locate(const void *address);
CUresult oriel_enter(const struct memory *m, struct visit *v);
void oriel_leave(const struct visit *v);
void oriel_pop_context(void);
const char *oriel_driver_error(CUresult code);

/* gpu.c; the GPU's context is current for the last three. */
bool oriel_gpu_exists(const struct gpu *g);
CUresult oriel_find_gpu(oriel *o, const struct visit *v, struct gpu **found);
CUresult oriel_download(const struct lane *lane, char *to, CUdeviceptr from, size_t bytes);
CUresult oriel_gather_to_host(struct gpu *g, const struct walk *w, char *to, const char *from);

/* gather.c */
CUresult oriel_gather(struct gpu *g, const struct walk *w, CUdeviceptr to, const char *from, int64_t first, int64_t bytes);

/* snapshot.c */
struct snapshot *oriel_snapshot_room(oriel *o, struct gpu *g, size_t bytes, size_t *offset);

#endif
