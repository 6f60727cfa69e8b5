// An MPI program with a choice of faults, to try `oriel trace` on. Each argument is a phase:
//
//   mpicc patterns.c -o patterns
//   oriel trace record -o run.trace -- mpirun -np 8 ./patterns balanced slow chain groups
//
// WORK=sleep or WORK=clock makes the work a sleep, or a loop that watches the clock, in place of arithmetic.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int rank, ranks;

static int is(const char *a, const char *b) { return a && strcmp(a, b) == 0; }

static void work(double milliseconds) {
	if (is(getenv("WORK"), "sleep")) {
		usleep(milliseconds * 1000);
	} else if (is(getenv("WORK"), "clock")) {
		for (double end = MPI_Wtime() + milliseconds / 1000; MPI_Wtime() < end;) {}
	} else {
		volatile double x = 1;
		for (long i = 0; i < milliseconds * 300000; i++) x = x * 1.0000001 + 1e-9;
	}
}

static void sum(MPI_Comm comm) {
	double value = rank;
	MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, comm);
}

static void exchange_halos(void) {
	static double out[256], in[2][256];
	int neighbours[] = {(rank + 1) % ranks, (rank + ranks - 1) % ranks};
	MPI_Request requests[4];
	MPI_Status statuses[4];
	for (int i = 0; i < 2; i++) MPI_Irecv(in[i], 256, MPI_DOUBLE, neighbours[i], 0, MPI_COMM_WORLD, &requests[i]);
	for (int i = 0; i < 2; i++) MPI_Isend(out, 256, MPI_DOUBLE, neighbours[i], 0, MPI_COMM_WORLD, &requests[2 + i]);
	MPI_Waitall(4, requests, statuses);
}

static void pass_down_chain(void) {
	double token = 0;
	if (rank > 0) MPI_Recv(&token, 1, MPI_DOUBLE, rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	work(2);
	if (rank + 1 < ranks) MPI_Send(&token, 1, MPI_DOUBLE, rank + 1, 0, MPI_COMM_WORLD);
}

static void iterate(const char *phase, MPI_Comm half) {
	if (is(phase, "balanced")) work(3), exchange_halos();
	else if (is(phase, "slow")) work(rank == ranks / 2 ? 9 : 3), exchange_halos();
	else if (is(phase, "chain")) pass_down_chain();
	else if (is(phase, "groups")) work(rank < ranks / 2 ? 2 : 6), sum(half);
	else if (is(phase, "ramp")) work(1 + 8.0 * rank / ranks);
	else if (is(phase, "random")) work(8.0 * rand() / RAND_MAX);
	else if (is(phase, "opposed")) work(rank == 0 ? 4 : 1), sum(MPI_COMM_WORLD), work(rank == 0 ? 1 : 4);
	else fprintf(stderr, "phases: balanced slow chain groups ramp random opposed\n"), MPI_Abort(MPI_COMM_WORLD, 2);
	sum(MPI_COMM_WORLD);
}

int main(int argc, char **argv) {
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	srand(rank + 1);
	MPI_Comm half;
	MPI_Comm_split(MPI_COMM_WORLD, rank < ranks / 2, rank, &half);
	for (int phase = 1; phase < argc; phase++)
		for (int i = 0; i < 20; i++) iterate(argv[phase], half);
	MPI_Comm_free(&half);
	return MPI_Finalize();
}
