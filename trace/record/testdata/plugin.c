// Built twice, with the same code at the same offsets but on other lines.
#include <mpi.h>

int run(void) {
	int value = 0;
#ifdef FIRST
	MPI_Scan(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD); // MPI_Scan run
#else
	MPI_Scan(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD); // MPI_Scan run
#endif
	return value;
}
