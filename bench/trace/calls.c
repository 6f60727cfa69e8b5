// Prints the nanoseconds that one MPI call takes, as the best of several batches of messages to the rank itself.
// Run with and without a recorder, the difference is what recording adds.
#include <mpi.h>
#include <stdio.h>
#include <time.h>

enum { BATCHES = 10, ITERATIONS = 100000, CALLS = 3 };

// The thread's own time, so that other programs on the machine do not count.
static double seconds(void) {
	struct timespec t;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
	return t.tv_sec + 1e-9 * t.tv_nsec;
}

int main(int argc, char **argv) {
	double out = 1, in, best = 1e9;
	MPI_Request request;
	MPI_Init(&argc, &argv);
	for (int batch = 0; batch < BATCHES; batch++) {
		double start = seconds();
		for (int i = 0; i < ITERATIONS; i++) {
			MPI_Irecv(&in, 1, MPI_DOUBLE, 0, 1, MPI_COMM_WORLD, &request);
			MPI_Send(&out, 1, MPI_DOUBLE, 0, 1, MPI_COMM_WORLD);
			MPI_Wait(&request, MPI_STATUS_IGNORE);
		}
		double time = seconds() - start;
		if (time < best) best = time;
	}
	printf("ns_per_call %.1f\n", best * 1e9 / (ITERATIONS * CALLS));
	return MPI_Finalize();
}
