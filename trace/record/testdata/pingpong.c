// Ranks 0 and 1 exchange 100 messages. With an argument, they then wait for each other for ever.
#include <mpi.h>

int main(int argc, char **argv) {
	int rank, value = 0;
	MPI_Init(0, 0);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	for (int i = 0; rank < 2 && i < 100; i++) {
		if (i % 2 == rank) MPI_Send(&value, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD);
		else MPI_Recv(&value, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	}
	if (argc > 1 && rank == 0) MPI_Recv(&value, 1, MPI_INT, 1, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	MPI_Barrier(MPI_COMM_WORLD);
	return MPI_Finalize();
}
