/* Wrappers for what cgo cannot say: macros, and handles whose type differs between libraries. */
#ifndef ORIEL_MPI_GLUE_H
#define ORIEL_MPI_GLUE_H

#include <mpi.h>
#include <stdint.h>

/* Results come back by value, since an out-parameter would make cgo allocate on every call. */
typedef struct {
	int code, done, source, count;
	MPI_Request request;
} oriel_result;

int oriel_is_open_mpi(void);
int oriel_init(int *provided);
int oriel_split_world(int colour, MPI_Comm *comm);
void oriel_set_yield(int yield);
int oriel_allgather(const void *mine, int size, void *all, MPI_Comm comm);
int oriel_all_true(int *flag, MPI_Comm comm);
oriel_result oriel_isum_own(uintptr_t terms, uintptr_t sum, MPI_Comm comm);

oriel_result oriel_isend(uintptr_t data, int64_t size, int to, int tag, MPI_Comm comm);
oriel_result oriel_irecv(uintptr_t data, int64_t size, int from, int tag, MPI_Comm comm);
oriel_result oriel_probe(int tag, MPI_Comm comm);
oriel_result oriel_test(MPI_Request request, int is_receive);
int oriel_cancel(MPI_Request request);
int oriel_supports_cuda(void);
void oriel_use_device(uintptr_t set_current, uintptr_t context);
void oriel_enter_device_context(void);

int oriel_is_rank_failure(int code);
int oriel_failed_ranks(MPI_Comm comm, int *ranks, int *count);

int oriel_window_open(MPI_Comm comm, MPI_Win *window);
int oriel_window_attach(MPI_Win window, uintptr_t data, int64_t size, MPI_Aint *address);
int oriel_window_detach(MPI_Win window, uintptr_t data);
oriel_result oriel_rget(uintptr_t data, int64_t size, int from, MPI_Aint address, MPI_Win window);

#endif
