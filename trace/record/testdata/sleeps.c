// Passes a millisecond before each barrier, in eight ways in turn. Only the first six are sleeps.
#include <assert.h>
#include <errno.h>
#include <mpi.h>
#include <poll.h>
#include <sys/select.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>

#define THEN_MEET(call) assert((call) == 0), MPI_Barrier(MPI_COMM_SELF)

static int sleep_and_work(void) {
	usleep(500);
	for (double began = MPI_Wtime(); MPI_Wtime() < began + 500e-6;) continue;
	return 0;
}

int main(void) {
	const struct timespec millisecond = {0, 1000000};
	int silent[2];
	MPI_Init(NULL, NULL);
	assert(pipe(silent) == 0);
	assert(nanosleep(&(struct timespec){0, -1}, NULL) == -1 && errno == EINVAL);
	for (int turn = 0; turn < 20; turn++) {
		THEN_MEET(usleep(1000));
		THEN_MEET(nanosleep(&millisecond, NULL));
		THEN_MEET(clock_nanosleep(CLOCK_MONOTONIC, 0, &millisecond, NULL));
		THEN_MEET(thrd_sleep(&millisecond, NULL));
		THEN_MEET(select(0, NULL, NULL, NULL, &(struct timeval){0, 1000}));
		THEN_MEET(poll(NULL, 0, 1));
		THEN_MEET(poll(&(struct pollfd){silent[0], POLLIN, 0}, 1, 1));
		THEN_MEET(sleep_and_work());
	}
	return MPI_Finalize();
}
