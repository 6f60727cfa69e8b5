// Known traffic on four ranks, through every kind of call. record_test.go holds the sums.
#include <assert.h>
#include <mpi.h>
#include <pthread.h>
#include <stdlib.h>

#define WORLD MPI_COMM_WORLD
static int rank, next, previous;
static char out[1 << 16], in[1 << 16];

// Each function sends with a tag of its own, and its messages have ten times that many bytes.
static void blocking(void) {
	MPI_Status status;
	if (rank % 2 == 0) MPI_Ssend(out, 10, MPI_CHAR, next, 1, WORLD);
	MPI_Recv(in, sizeof in, MPI_CHAR, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
	assert(status.MPI_SOURCE == previous && status.MPI_TAG == 1);
	if (rank % 2 == 1) MPI_Send(out, 10, MPI_CHAR, next, 1, WORLD);
	MPI_Barrier(WORLD);
	MPI_Sendrecv(out, 5, MPI_INT, next, 2, in, 100, MPI_INT, previous, 2, WORLD, MPI_STATUS_IGNORE);
	MPI_Sendrecv(out, 5, MPI_INT, MPI_PROC_NULL, 2, in, 100, MPI_INT, MPI_PROC_NULL, 2, WORLD, MPI_STATUS_IGNORE);
}

static void nonblocking(void) {
	MPI_Request requests[6];
	MPI_Datatype strided;
	MPI_Type_vector(3, 10, 20, MPI_CHAR, &strided);
	MPI_Type_commit(&strided);
	for (int way = 0; way < 4; way++) {
		for (int i = 0; i < 3; i++) MPI_Irecv(in + 100 * i, 100, MPI_CHAR, MPI_ANY_SOURCE, 3, WORLD, &requests[i]);
		for (int i = 0; i < 3; i++) MPI_Isend(out, 1, strided, next, 3, WORLD, &requests[3 + i]);
		int done = 0, count, indices[6];
		if (way == 0) MPI_Waitall(6, requests, MPI_STATUSES_IGNORE);
		for (int i = 0; way == 1 && i < 7; i++) MPI_Waitany(6, requests, indices, MPI_STATUS_IGNORE);
		for (; way == 2 && done < 6; done += count) MPI_Waitsome(6, requests, &count, indices, MPI_STATUSES_IGNORE);
		while (way == 3 && !done) MPI_Testall(6, requests, &done, MPI_STATUSES_IGNORE);
	}
	MPI_Type_free(&strided);

	MPI_Recv_init(in, 100, MPI_CHAR, previous, 4, WORLD, &requests[0]);
	MPI_Send_init(out, 40, MPI_CHAR, next, 4, WORLD, &requests[1]);
	for (int i = 0; i < 2; i++) MPI_Startall(2, requests), MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
	MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
	MPI_Request_free(&requests[0]), MPI_Request_free(&requests[1]);

	MPI_Irecv(in, 1, MPI_CHAR, previous, 999, WORLD, requests);
	MPI_Cancel(requests);
	MPI_Wait(requests, MPI_STATUS_IGNORE);
}

// Ranks 2, 0 and 3, 1, in that order. The peer is always two world ranks away.
static void communicators(void) {
	MPI_Comm half, copy, inter;
	MPI_Request request;
	MPI_Message message;
	MPI_Comm_split(WORLD, rank % 2, -rank, &half);
	MPI_Comm_dup(half, &copy);
	int other = rank / 2;
	MPI_Isend(out, 50, MPI_CHAR, other, 5, copy, &request);
	MPI_Mprobe(other, 5, copy, &message, MPI_STATUS_IGNORE);
	MPI_Mrecv(in, 100, MPI_CHAR, &message, MPI_STATUS_IGNORE);
	MPI_Comm_free(&copy);
	MPI_Wait(&request, MPI_STATUS_IGNORE);

	// Across, the peer of the same place is the world rank with the other last bit.
	MPI_Intercomm_create(half, 0, WORLD, 3 - rank % 2, 77, &inter);
	MPI_Sendrecv(out, 60, MPI_CHAR, 1 - other, 6, in, 60, MPI_CHAR, 1 - other, 6, inter, MPI_STATUS_IGNORE);
	MPI_Comm_free(&inter), MPI_Comm_free(&half);
}

static void collectives(void) {
	int counts[] = {1, 2, 3, 4}, places[] = {0, 10, 20, 30};
	MPI_Request request;
	MPI_Bcast(out, 100, MPI_DOUBLE, 2, WORLD);
	MPI_Allreduce(MPI_IN_PLACE, in, 3, MPI_INT, MPI_MAX, WORLD);
	if (rank == 1) MPI_Gatherv(MPI_IN_PLACE, 9, MPI_DATATYPE_NULL, in, counts, places, MPI_INT, 1, WORLD);
	else MPI_Gatherv(out, rank + 1, MPI_INT, NULL, NULL, NULL, MPI_DATATYPE_NULL, 1, WORLD);
	MPI_Scatter(out, 7, rank == 0 ? MPI_CHAR : MPI_DATATYPE_NULL, in, 7, MPI_CHAR, 0, WORLD);
	MPI_Ialltoall(out, 2, MPI_INT, in, 2, MPI_INT, WORLD, &request);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void one_sided_and_files(const char *path) {
	MPI_Win window;
	void *memory;
	MPI_Win_allocate(4096, 1, MPI_INFO_NULL, WORLD, &memory, &window);
	MPI_Win_fence(0, window);
	MPI_Put(out, 1000, MPI_CHAR, next, 0, 1000, MPI_CHAR, window);
	MPI_Get(in, 24, MPI_CHAR, previous, 2000, 24, MPI_CHAR, window);
	MPI_Win_fence(0, window);
	MPI_Win_free(&window);

	MPI_File file;
	MPI_File_open(WORLD, path, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
	MPI_File_write_at_all(file, 512 * rank, out, 128, MPI_INT, MPI_STATUS_IGNORE);
	MPI_File_sync(file);
	MPI_File_read_at(file, 512 * rank, in, 256, MPI_CHAR, MPI_STATUS_IGNORE);
	MPI_File_close(&file);
}

// Enough calls to fill several of the recorder's windows.
static void *wait_often(void *unused) {
	MPI_Request none = MPI_REQUEST_NULL;
	for (int i = 0; i < 100000; i++) MPI_Wait(&none, MPI_STATUS_IGNORE);
	return unused;
}

int main(int argc, char **argv) {
	int level;
	MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
	MPI_Comm_rank(WORLD, &rank);
	next = (rank + 1) % 4, previous = (rank + 3) % 4;
	blocking(), nonblocking(), communicators(), collectives(), one_sided_and_files(argv[1]);
	pthread_t threads[2];
	for (int i = 0; rank == 0 && i < 2; i++) pthread_create(&threads[i], NULL, wait_often, NULL);
	for (int i = 0; rank == 0 && i < 2; i++) pthread_join(threads[i], NULL);
	return MPI_Finalize();
}
