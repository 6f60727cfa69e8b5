/* Finding the driver that the simulation has loaded, and asking it where an address lies. */
#define _GNU_SOURCE
#include "gpu.h"

#include <string.h>

struct driver oriel_driver;

#ifdef __linux__
#include <dlfcn.h>
#include <link.h>

static int count_loads(struct dl_phdr_info *object, size_t size, void *count) {
	(void)size;
	*(unsigned long long *)count = object->dlpi_adds;
	return 1;
}

static bool find_functions(void *library) {
#define FIND(name, symbol, parameters) (oriel_driver.name = (CUresult(*) parameters)dlsym(library, #symbol)) &&
	(void)(NEWER_DRIVER_FUNCTIONS(FIND) true);
	return DRIVER_FUNCTIONS(FIND) true;
}

/* Asking for a library that is not loaded searches the disk, so it is done only after the program has loaded another. */
static bool has_driver(void) {
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static atomic_bool found;
	static unsigned long long searched;
	if (found) return true;
	unsigned long long loads = 0;
	dl_iterate_phdr(count_loads, &loads);
	pthread_mutex_lock(&lock);
	if (!found && loads != searched) {
		searched = loads;
		void *library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
		found = library && find_functions(library);
	}
	pthread_mutex_unlock(&lock);
	return found;
}
#else
static bool has_driver(void) { return false; }
#endif

/* A driver that has not been started refuses the question, and has no memory. */
struct memory oriel_locate(const void *address) {
	struct memory m = {ORDINARY, NULL, 0, 0};
	unsigned type = 0, managed = 0;
	CUpointer_attribute which[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED, CU_POINTER_ATTRIBUTE_CONTEXT,
	                               CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_BUFFER_ID};
	void *answers[] = {&type, &managed, &m.context, &m.ordinal, &m.id};
	if (!address || !has_driver() || oriel_driver.cuPointerGetAttributes(sizeof which / sizeof *which, which, answers, (uintptr_t)address)) return m;
	m.kind = managed || type == CU_MEMORYTYPE_DEVICE ? ON_DEVICE : type == CU_MEMORYTYPE_HOST ? PINNED : ORDINARY;
	return m;
}

int oriel_is_gpu_memory(const void *address) { return oriel_locate(address).kind != ORDINARY; }

/* Memory without a context of its own is used in the thread's, if that is on its device, and otherwise in the device's primary one. */
static CUresult choose_context(const struct memory *m, CUcontext current, struct visit *v) {
	if ((v->context = m->context)) return CUDA_SUCCESS;
	CUdevice device = 0;
	if (current) TRY(oriel_driver.cuCtxGetDevice(&device));
	if (m->kind == ON_DEVICE) TRY(oriel_driver.cuDeviceGet(&v->device, m->ordinal));
	if (m->kind == PINNED || (current && device == v->device)) {
		v->context = current;
		return CUDA_SUCCESS;
	}
	TRY(oriel_driver.cuDevicePrimaryCtxRetain(&v->context, v->device));
	v->retained = true;
	return CUDA_SUCCESS;
}

/* Makes the memory's context current, once every stream has finished its work there and in the thread's own context,
 * whose kernels may be writing to another device's memory. Call oriel_leave whatever the result. */
CUresult oriel_enter(const struct memory *m, struct visit *v) {
	CUcontext current = NULL;
	*v = (struct visit){0};
	CUresult code = oriel_driver.cuCtxGetCurrent(&current);
	if (!code) code = choose_context(m, current, v);
	if (!code && current && current != v->context) code = oriel_driver.cuCtxSynchronize();
	if (!code && v->context) code = oriel_driver.cuCtxPushCurrent(v->context);
	if (code) v->context = NULL;
	if (!v->context) return code;
	TRY(oriel_driver.cuCtxGetDevice(&v->device));
	return oriel_driver.cuCtxSynchronize();
}

void oriel_pop_context(void) { oriel_driver.cuCtxPopCurrent(&(CUcontext){NULL}); }

void oriel_leave(const struct visit *v) {
	if (v->context) oriel_pop_context();
	if (v->retained) oriel_driver.cuDevicePrimaryCtxRelease(v->device);
}

const char *oriel_driver_error(CUresult code) {
	const char *name;
	return oriel_driver.cuGetErrorName(code, &name) == CUDA_SUCCESS ? name : "an unknown CUDA error";
}

int oriel_read(void *to, const void *from, int64_t bytes) {
	if (bytes <= 0) return bytes < 0 ? -1 : 0;
	struct memory m = oriel_locate(from);
	struct visit v = {0};
	CUresult code = m.kind == ORDINARY ? CUDA_SUCCESS : oriel_enter(&m, &v);
	if (!code && m.kind == ON_DEVICE) code = oriel_driver.cuMemcpyDtoH(to, (uintptr_t)from, (size_t)bytes);
	if (!code && m.kind != ON_DEVICE) memcpy(to, from, (size_t)bytes);
	oriel_leave(&v);
	return code ? -1 : 0;
}
