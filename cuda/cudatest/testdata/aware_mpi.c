// Preloaded, this makes an MPI say that it supports CUDA, and take the test driver's device addresses.
// Like a real one, it needs their context to be current, and again at the end.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdint.h>
#include <stdlib.h>

void *fakeCudaReach(unsigned long long address, size_t size);
int cuCtxGetCurrent(void **context);

#ifdef MPICH
int MPIX_GPU_query_support(int kind, int *supported) { return *supported = 1, MPI_SUCCESS; }
#else
int MPIX_Query_cuda_support(void) { return 1; }
#endif

// Like Open MPI 4, it says so even where this switch, which is on by default, has been turned off.
int MPI_Init_thread(int *argc, char ***argv, int required, int *provided) {
	int code = PMPI_Init_thread(argc, argv, required, provided);
	_Bool *on = dlsym(RTLD_DEFAULT, "opal_cuda_support");
	if (on) *on = !getenv("OMPI_MCA_opal_cuda_support");
	return code;
}

static int reached;

static void *reach(const void *buffer, int size) {
	if ((uintptr_t)buffer >> 62 != 1) return (void *)buffer;
	void *bytes = fakeCudaReach((uintptr_t)buffer, size);
	if (!bytes) abort();
	reached = 1;
	return bytes;
}

int MPI_Isend(const void *buffer, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm, MPI_Request *request) {
	return PMPI_Isend(reach(buffer, count), count, type, to, tag, comm, request);
}

int MPI_Irecv(void *buffer, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm, MPI_Request *request) {
	return PMPI_Irecv(reach(buffer, count), count, type, from, tag, comm, request);
}

int MPI_Finalize(void) {
	void *context;
	if (reached && (cuCtxGetCurrent(&context) || !context)) abort();
	return PMPI_Finalize();
}
