#define _GNU_SOURCE
#include "ranks.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

static oriel *unsuited(void) {
	fprintf(stderr, "liboriel: this Catalyst implementation was not built for the simulation's MPI; "
	                "build it with 'make insitu-catalyst MPICC=...'\n");
	return NULL;
}

#ifdef ORIEL_WITH_MPI
#include "oriel_mpi.h"

/* Catalyst may call from a thread of its own while the simulation makes collective calls, so this is a duplicate. */
static MPI_Comm own;
static bool has_own;

/* The simulation's MPI answers these calls, whichever one this file was compiled for. The two families' handles
 * differ, so any further call would crash. */
static bool is_the_same_mpi(void) {
	static char version[1 << 14]; /* the families differ in how much they may write */
	int length;
	MPI_Get_library_version(version, &length);
#ifdef OPEN_MPI
	return !strstr(version, "MPICH") && !strstr(version, "MVAPICH") && !strstr(version, "Intel");
#else
	return !strstr(version, "Open MPI");
#endif
}

oriel *start_ranks(const char *name, const node *communicator) {
	int started;
	if (MPI_Initialized(&started) != MPI_SUCCESS || !started) return oriel_start(name, NULL);
	if (!is_the_same_mpi()) return unsuited();
	struct numbers handle = numbers_of(communicator);
	has_own = MPI_Comm_dup(handle.count ? MPI_Comm_f2c((MPI_Fint)number(&handle, 0)) : MPI_COMM_WORLD, &own) == MPI_SUCCESS;
	return has_own ? oriel_start_mpi(name, own) : NULL;
}

void stop_ranks(oriel *o) {
	int finalized;
	oriel_stop(o);
	if (has_own && MPI_Finalized(&finalized) == MPI_SUCCESS && !finalized) MPI_Comm_free(&own);
	has_own = false;
}

bool is_first_rank(void) {
	int rank = 0;
	if (has_own) MPI_Comm_rank(own, &rank);
	return rank == 0;
}

void share_from_first(void *bytes, size_t count) {
	if (has_own) MPI_Bcast(bytes, (int)count, MPI_BYTE, 0, own);
}

#else

/* Each rank of an MPI program would take itself for the whole simulation. */
oriel *start_ranks(const char *name, const node *communicator) {
	int started = 0, (*initialized)(int *) = (int (*)(int *))dlsym(RTLD_DEFAULT, "MPI_Initialized");
	if (initialized) initialized(&started);
	return started || communicator ? unsuited() : oriel_start(name, NULL);
}

void stop_ranks(oriel *o) { oriel_stop(o); }

bool is_first_rank(void) { return true; }

void share_from_first(void *bytes, size_t count) { (void)bytes, (void)count; }

#endif
