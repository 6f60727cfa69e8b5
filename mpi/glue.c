//go:build mpi

#define _GNU_SOURCE
#include "glue.h"

#include <dlfcn.h>
#include <limits.h>
#include <signal.h>
#include <string.h>

#if defined(OPEN_MPI) && OMPI_MAJOR_VERSION >= 5
#include <mpi-ext.h>
#if defined(MPIX_ERR_PROC_FAILED)
#define HAVE_ULFM 1
#endif
#endif

#define TRY(call) \
	do { \
		int code_ = (call); \
		if (code_ != MPI_SUCCESS) return code_; \
	} while (0)

int oriel_is_open_mpi(void) {
#ifdef OPEN_MPI
	return 1;
#else
	return 0;
#endif
}

/* MPI_Init replaces signal handlers: UCX makes a Go nil dereference fatal, and MPICH takes SIGUSR1. */
int oriel_init(int *provided) {
	static struct sigaction saved[NSIG];
	int known[NSIG];
	for (int s = 1; s < NSIG; s++) known[s] = sigaction(s, NULL, &saved[s]) == 0;
	int code = MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, provided);
	for (int s = 1; s < NSIG; s++)
		if (known[s] && s != SIGKILL && s != SIGSTOP) sigaction(s, &saved[s], NULL);
	TRY(code);
	TRY(MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN));
	return MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
}

int oriel_split_world(int colour, MPI_Comm *comm) {
	return MPI_Comm_split(MPI_COMM_WORLD, colour, 0, comm);
}

void oriel_set_yield(int yield) {
	_Bool (*set)(_Bool) = (_Bool(*)(_Bool))dlsym(RTLD_DEFAULT, "opal_progress_set_yield_when_idle");
	if (set) set(yield);
}

static int (*set_device_context)(void *);
static void *device_context;

/*
 * MPICH's family has both queries. In MPICH 3.4, from which Cray's MPI derives, the second fails an assertion when
 * all is well. Open MPI has only the second, if it knows of CUDA at all.
 */
int oriel_supports_cuda(void) {
	enum { CUDA = 0 }; /* MPIX_GPU_SUPPORT_CUDA, which the header of a build may lack */
	int supported = 0, (*query_gpu)(int, int *) = (int (*)(int, int *))dlsym(RTLD_DEFAULT, "MPIX_GPU_query_support");
	if (query_gpu) return query_gpu(CUDA, &supported) == MPI_SUCCESS && supported;
	int (*query_cuda)(void) = (int (*)(void))dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support");
	return query_cuda && query_cuda();
}

void oriel_use_device(uintptr_t set_current, uintptr_t context) {
	set_device_context = (int (*)(void *))set_current;
	device_context = (void *)context;
}

/* Any call that makes progress may touch device memory. If this fails, so does that, and MPI reports it. */
void oriel_enter_device_context(void) {
	if (set_device_context) set_device_context(device_context);
}

int oriel_allgather(const void *mine, int size, void *all, MPI_Comm comm) {
	return MPI_Allgather(mine, size, MPI_BYTE, all, size, MPI_BYTE, comm);
}

int oriel_all_true(int *flag, MPI_Comm comm) {
	return MPI_Allreduce(MPI_IN_PLACE, flag, 1, MPI_INT, MPI_LAND, comm);
}

oriel_result oriel_isum_own(uintptr_t terms, uintptr_t sum, MPI_Comm comm) {
	oriel_result r = {0};
	oriel_enter_device_context();
	r.code = MPI_Ireduce_scatter_block((void *)terms, (void *)sum, 1, MPI_INT64_T, MPI_SUM, comm, &r.request);
	return r;
}

/* Counts are ints, so a size past INT_MAX becomes one element of a type made for it. */
static int describe(int64_t size, int *count, MPI_Datatype *type) {
	enum { CHUNK = 1 << 30 };
	*count = (int)size;
	*type = MPI_BYTE;
	if (size <= INT_MAX) return MPI_SUCCESS;

	MPI_Datatype parts[2] = {MPI_DATATYPE_NULL, MPI_BYTE};
	int lengths[2] = {(int)(size / CHUNK), (int)(size % CHUNK)};
	MPI_Aint offsets[2] = {0, size - size % CHUNK};
	*count = 1;
	TRY(MPI_Type_contiguous(CHUNK, MPI_BYTE, &parts[0]));
	TRY(MPI_Type_create_struct(2, lengths, offsets, parts, type));
	TRY(MPI_Type_free(&parts[0]));
	return MPI_Type_commit(type);
}

/* Runs a call that starts a transfer of `count` elements of `type`, and returns its result. */
#define START(size, call) \
	oriel_result r = {0}; \
	int count; \
	MPI_Datatype type; \
	if ((r.code = describe(size, &count, &type)) != MPI_SUCCESS) return r; \
	oriel_enter_device_context(); \
	r.code = (call); \
	if (type != MPI_BYTE && r.code == MPI_SUCCESS) r.code = MPI_Type_free(&type); \
	return r

oriel_result oriel_isend(uintptr_t data, int64_t size, int to, int tag, MPI_Comm comm) {
	START(size, MPI_Isend((void *)data, count, type, to, tag, comm, &r.request));
}

oriel_result oriel_irecv(uintptr_t data, int64_t size, int from, int tag, MPI_Comm comm) {
	START(size, MPI_Irecv((void *)data, count, type, from < 0 ? MPI_ANY_SOURCE : from, tag, comm, &r.request));
}

oriel_result oriel_probe(int tag, MPI_Comm comm) {
	oriel_result r = {0};
	MPI_Status status;
	oriel_enter_device_context();
	r.code = MPI_Iprobe(MPI_ANY_SOURCE, tag, comm, &r.done, &status);
	if (r.code == MPI_SUCCESS && r.done) r.source = status.MPI_SOURCE;
	return r;
}

oriel_result oriel_rget(uintptr_t data, int64_t size, int from, MPI_Aint address, MPI_Win window) {
	START(size, MPI_Rget((void *)data, count, type, from, address, count, type, window, &r.request));
}

/*
 * Open MPI marks a receive from any source when a rank dies. If a message then completes it before it is tested
 * again, the mark stays, and every test gives both the message and the error.
 */
static int is_stale_mark(int code) {
#ifdef HAVE_ULFM
	int class;
	return MPI_Error_class(code, &class) == MPI_SUCCESS && class == MPIX_ERR_PROC_FAILED_PENDING;
#else
	(void)code;
	return 0;
#endif
}

/* Only a receive has a status to speak of. */
oriel_result oriel_test(MPI_Request request, int is_receive) {
	oriel_result r = {.request = request};
	MPI_Status status;
	oriel_enter_device_context();
	r.code = MPI_Test(&r.request, &r.done, &status);
	if (r.code != MPI_SUCCESS && r.done && is_stale_mark(r.code))
		r.code = r.request == MPI_REQUEST_NULL ? MPI_SUCCESS : MPI_Request_free(&r.request);
	if (r.code != MPI_SUCCESS) {
		r.done = r.done || r.request == MPI_REQUEST_NULL;
	} else if (r.done && is_receive) {
		r.source = status.MPI_SOURCE;
		r.code = MPI_Get_count(&status, MPI_BYTE, &r.count);
	}
	return r;
}

int oriel_cancel(MPI_Request request) {
	oriel_enter_device_context();
	TRY(MPI_Cancel(&request));
	return MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int oriel_is_rank_failure(int code) {
#ifdef HAVE_ULFM
	int class;
	return MPI_Error_class(code, &class) == MPI_SUCCESS &&
	       (class == MPIX_ERR_PROC_FAILED || class == MPIX_ERR_PROC_FAILED_PENDING);
#else
	(void)code;
	return 0;
#endif
}

/* ranks has room for the whole communicator. */
int oriel_failed_ranks(MPI_Comm comm, int *ranks, int *count) {
	*count = 0;
#ifdef HAVE_ULFM
	MPI_Group failed, all;
	TRY(MPIX_Comm_failure_ack(comm));
	TRY(MPIX_Comm_failure_get_acked(comm, &failed));
	TRY(MPI_Comm_group(comm, &all));
	TRY(MPI_Group_size(failed, count));
	for (int i = 0; i < *count; i++) TRY(MPI_Group_translate_ranks(failed, 1, &i, all, &ranks[i]));
	TRY(MPI_Group_free(&all));
	if (*count > 0) TRY(MPI_Group_free(&failed));
#else
	(void)comm, (void)ranks;
#endif
	return MPI_SUCCESS;
}

static int tolerates_faults(void) {
#ifdef HAVE_ULFM
	int *enabled, found;
	return MPI_Comm_get_attr(MPI_COMM_WORLD, MPIX_FT, &enabled, &found) == MPI_SUCCESS && found && *enabled;
#else
	return 0;
#endif
}

/* Open MPI names a window after the component that serves it. */
static int served_by_ucx(MPI_Win window) {
	char name[MPI_MAX_OBJECT_NAME];
	int length;
	return MPI_Win_get_name(window, name, &length) == MPI_SUCCESS && strstr(name, "ucx") == name;
}

int oriel_window_open(MPI_Comm comm, MPI_Win *window) {
	if (tolerates_faults()) return MPI_ERR_UNSUPPORTED_OPERATION;
	TRY(MPI_Win_create_dynamic(MPI_INFO_NULL, comm, window));
	TRY(MPI_Win_set_errhandler(*window, MPI_ERRORS_RETURN));
	if (served_by_ucx(*window)) {
		TRY(MPI_Win_free(window));
		return MPI_ERR_UNSUPPORTED_OPERATION;
	}
	return MPI_Win_lock_all(MPI_MODE_NOCHECK, *window);
}

int oriel_window_attach(MPI_Win window, uintptr_t data, int64_t size, MPI_Aint *address) {
	TRY(MPI_Get_address((void *)data, address));
	TRY(MPI_Win_attach(window, (void *)data, size));
	return MPI_Win_sync(window);
}

int oriel_window_detach(MPI_Win window, uintptr_t data) {
	return MPI_Win_detach(window, (void *)data);
}
