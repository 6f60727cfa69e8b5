// Makes calls in bursts, and prints the clock before and after each.
#include <mpi.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { CALLS = 20000, BURST = 1000 };

int main(void) {
	static struct timespec times[CALLS + 1];
	MPI_Init(0, 0);
	for (int i = 0; clock_gettime(CLOCK_MONOTONIC, &times[i]), i < CALLS; i++) {
		MPI_Barrier(MPI_COMM_SELF);
		if (i % BURST == 0) usleep(5000);
	}
	for (int i = 0; i <= CALLS; i++) printf("%lld\n", times[i].tv_sec * 1000000000LL + times[i].tv_nsec);
	return MPI_Finalize();
}
