// Makes more calls than fit in the space that the recorder has when the program limits the size of files.
#include <mpi.h>
#include <sys/resource.h>

int main(void) {
	MPI_Init(0, 0);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, 1 << 20});
	for (int i = 0; i < 1000000; i++) MPI_Barrier(MPI_COMM_SELF);
	return MPI_Finalize();
}
