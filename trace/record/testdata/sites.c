// The comment at each MPI call gives the site that it must be recorded with: the function called, and the caller.
#include <alloca.h>
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static int value;

static inline __attribute__((always_inline)) void inlined(void) {
	MPI_Bcast(&value, 1, MPI_INT, 0, MPI_COMM_WORLD); // MPI_Bcast inlined
}

__attribute__((noinline)) void ends_in_a_jump(void) {
	value++;
	MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD); // MPI_Allreduce ends_in_a_jump
}

static __attribute__((noinline)) void jumps_there(void) {
	value--;
	ends_in_a_jump();
}

// A wrapper within the program, with a helper whose frame varies in size.
static __attribute__((noinline)) int help(MPI_Comm comm, int size) {
	volatile char *scratch = alloca(size);
	scratch[0] = PMPI_Barrier(comm);
	return scratch[0];
}

__attribute__((noinline)) int MPI_Barrier(MPI_Comm comm) {
	static int calls;
	int result = help(comm, 16 << calls++ % 5);
	__asm__ volatile("");
	return result;
}

// Each argument is a library to run and unload, which leaves its addresses to the next. Or "wait" waits for standard input.
int main(int argc, char **argv) {
	MPI_Init(0, 0); // MPI_Init main
	for (int i = 0; i < 20; i++) {
		inlined();
		MPI_Barrier(MPI_COMM_WORLD); // MPI_Barrier main
		jumps_there();
		MPI_Barrier(MPI_COMM_SELF); // MPI_Barrier main
	}
	for (int i = 1; i < argc; i++) {
		void *library = dlopen(argv[i], RTLD_NOW);
		if (library) ((int (*)(void))dlsym(library, "run"))(), dlclose(library);
		else getchar();
	}
	MPI_Finalize(); // MPI_Finalize main
	return 0;
}
