#ifndef ORIEL_CUDA_GLUE_H
#define ORIEL_CUDA_GLUE_H

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include "types.h"

/* The driver's handles are not addresses that Go may look at, so they cross as numbers. */
typedef struct {
	CUresult code;
	uint64_t value;
} oriel_cuda_result;

typedef struct {
	char name[256];
	CUuuid uuid;
	int major, minor, mode;
} oriel_cuda_facts;

/* The caller frees the text that these return. */
char *oriel_cuda_open(void);              /* why libcuda is of no use, or NULL */
char *oriel_cuda_describe(CUresult code); /* NULL if the driver does not know the code */

CUresult oriel_cuda_init(int *version, int *devices);
CUresult oriel_cuda_device(int ordinal, oriel_cuda_facts *facts);
oriel_cuda_result oriel_cuda_retain(int ordinal);
uintptr_t oriel_cuda_set_current(void);

CUresult oriel_cuda_memory(uintptr_t context, size_t *available, size_t *total);
oriel_cuda_result oriel_cuda_alloc(uintptr_t context, size_t size);
CUresult oriel_cuda_free(uintptr_t context, CUdeviceptr address);
CUresult oriel_cuda_alloc_pinned(uintptr_t context, void **memory, size_t size);
CUresult oriel_cuda_upload(uintptr_t context, CUdeviceptr dst, const void *src, size_t size, uintptr_t stream);
CUresult oriel_cuda_download(uintptr_t context, void *dst, CUdeviceptr src, size_t size, uintptr_t stream);
CUresult oriel_cuda_copy(uintptr_t context, CUdeviceptr dst, CUdeviceptr src, size_t size, uintptr_t stream);
oriel_cuda_result oriel_cuda_open_shared(uintptr_t context, const CUipcMemHandle *handle);
CUresult oriel_cuda_close_shared(uintptr_t context, CUdeviceptr address);

oriel_cuda_result oriel_cuda_new_stream(uintptr_t context);
CUresult oriel_cuda_await_stream(uintptr_t context, uintptr_t stream);
oriel_cuda_result oriel_cuda_new_event(uintptr_t context);
CUresult oriel_cuda_record(uintptr_t context, uintptr_t event, uintptr_t stream);
CUresult oriel_cuda_query_event(uintptr_t context, uintptr_t event);
CUresult oriel_cuda_await_event(uintptr_t context, uintptr_t event);

oriel_cuda_result oriel_cuda_load(uintptr_t context, const char *ptx, char *log, size_t size);
oriel_cuda_result oriel_cuda_function(uintptr_t context, uintptr_t module, const char *name);
CUresult oriel_cuda_launch(uintptr_t context, uintptr_t function, unsigned blocks, unsigned threads, uintptr_t stream, void *params);

#endif
