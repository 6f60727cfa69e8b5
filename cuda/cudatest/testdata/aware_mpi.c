// Preloaded, this makes an MPI say that it supports CUDA, and take the test driver's device addresses.
// Like a real one, it needs their context to be current.
#include <mpi.h>
#include <stdint.h>
#include <stdlib.h>

void *fakeCudaReach(unsigned long long address, size_t size);

int MPIX_Query_cuda_support(void) { return 1; }

static void *reach(const void *buffer, int size) {
	if ((uintptr_t)buffer >> 62 != 1) return (void *)buffer;
	void *bytes = fakeCudaReach((uintptr_t)buffer, size);
	if (!bytes) abort();
	return bytes;
}

int MPI_Isend(const void *buffer, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm, MPI_Request *request) {
	return PMPI_Isend(reach(buffer, count), count, type, to, tag, comm, request);
}

int MPI_Irecv(void *buffer, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm, MPI_Request *request) {
	return PMPI_Irecv(reach(buffer, count), count, type, from, tag, comm, request);
}
