// Makes ranks wait in many ways, and prints how long each really waited: kind, function, line, cause and seconds.
// The four ranks share their times through the file that the argument names, so that MPI has no part in the measuring.
#include <fcntl.h>
#include <mpi.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <time.h>
#include <unistd.h>

enum { RANKS = 4, MOST_SCENES = 64, DELAY_US = 60000, LARGE = 1 << 20 };

static struct scene {
	atomic_int waiting;
	double arrived[RANKS];
} *scene;

static struct {
	const char *kind, *call;
	int line, awaited;
	double began;
} own;

static int rank, small, other[RANKS];
static char large[LARGE];

static double now(void) {
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec + 1e-9 * t.tv_nsec;
}

static void begin_wait(const char *kind, const char *call, int line, int awaited) {
	own.kind = kind, own.call = call, own.line = line, own.awaited = awaited;
	scene->waiting++;
	own.began = now();
}

#define WAIT(kind, awaited, call) (begin_wait(kind, #call, __LINE__, awaited), call)
#define POLL(kind, awaited, call) for (begin_wait(kind, #call, __LINE__, awaited), done = 0; !done;) call

static void arrive(void) { scene->arrived[rank] = now(); }

// Lets some ranks begin to wait, and then keeps them waiting.
static void be_late(int waiters) {
	while (scene->waiting < waiters) usleep(200);
	usleep(DELAY_US);
	arrive();
}

static void end_scene(int cause) {
	MPI_Barrier(MPI_COMM_WORLD);
	if (own.kind) {
		printf("%s %.*s %d %d %f\n", own.kind, (int)strcspn(own.call, "("), own.call, own.line, cause, scene->arrived[own.awaited] - own.began);
		fflush(stdout);
	}
	own.kind = NULL, scene++;
}

#define WORLD MPI_COMM_WORLD
#define ONE(buffer) &buffer, 1, MPI_INT
#define IGNORED MPI_STATUS_IGNORE

static void late_senders(void) {
	MPI_Request r[2];
	MPI_Status statuses[2];
	int done, index;

	if (rank == 0) WAIT("late_sender", 2, MPI_Recv(ONE(small), 2, 0, WORLD, IGNORED));
	if (rank == 2) be_late(1), MPI_Send(ONE(small), 0, 0, WORLD);
	end_scene(2);

	if (rank == 1) WAIT("late_sender", 3, MPI_Recv(ONE(small), MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, IGNORED));
	if (rank == 3) be_late(1), MPI_Send(ONE(small), 1, 7, WORLD);
	end_scene(3);

	if (rank == 0) MPI_Irecv(ONE(other[0]), 1, 0, WORLD, &r[0]), MPI_Irecv(ONE(other[1]), 3, 0, WORLD, &r[1]);
	if (rank == 0) WAIT("late_sender", 1, MPI_Waitall(2, r, statuses));
	if (rank == 3) MPI_Send(ONE(small), 0, 0, WORLD), scene->waiting++;
	if (rank == 1) be_late(2), MPI_Isend(ONE(small), 0, 0, WORLD, r), MPI_Wait(r, IGNORED);
	end_scene(1);

	// The receive that is posted first gets the first message, though it is completed last.
	if (rank == 0) MPI_Irecv(ONE(other[0]), 2, 0, WORLD, &r[0]), MPI_Irecv(ONE(other[1]), 2, 0, WORLD, &r[1]);
	if (rank == 0) WAIT("late_sender", 2, MPI_Waitany(1, &r[1], &index, IGNORED));
	if (rank == 0) MPI_Wait(&r[0], IGNORED);
	if (rank == 2) MPI_Send(ONE(small), 0, 0, WORLD), be_late(1), MPI_Send(ONE(small), 0, 0, WORLD);
	end_scene(2);

	if (rank == 3) MPI_Irecv(ONE(small), 0, 0, WORLD, r);
	if (rank == 3) POLL("late_sender", 0, MPI_Test(r, &done, IGNORED));
	if (rank == 0) be_late(1), MPI_Send(ONE(small), 3, 0, WORLD);
	end_scene(0);

	if (rank == 1) MPI_Irecv(ONE(small), 2, 0, WORLD, r);
	if (rank == 1) POLL("late_sender", 2, MPI_Test(r, &done, IGNORED)), usleep(2000);
	if (rank == 2) be_late(1), MPI_Send(ONE(small), 1, 0, WORLD);
	end_scene(2);

	if (rank == 0) POLL("late_sender", 3, MPI_Iprobe(3, 0, WORLD, &done, IGNORED)), select(0, NULL, NULL, NULL, &(struct timeval){0, 1000});
	if (rank == 0) MPI_Recv(ONE(small), 3, 0, WORLD, IGNORED);
	if (rank == 3) be_late(1), MPI_Send(ONE(small), 0, 0, WORLD);
	end_scene(3);

	if (rank == 2) WAIT("late_sender", 1, MPI_Probe(1, 0, WORLD, IGNORED));
	if (rank == 2) MPI_Recv(ONE(small), 1, 0, WORLD, IGNORED);
	if (rank == 1) be_late(1), MPI_Send(ONE(small), 2, 0, WORLD);
	end_scene(1);

	if (rank == 1) MPI_Recv_init(ONE(small), 0, 0, WORLD, r), MPI_Start(r);
	if (rank == 1) WAIT("late_sender", 0, MPI_Wait(r, IGNORED));
	if (rank == 0) MPI_Send_init(ONE(small), 1, 0, WORLD, r), be_late(1), MPI_Start(r), MPI_Wait(r, IGNORED);
	if (rank < 2) MPI_Request_free(r);
	end_scene(0);

	if (rank == 2) WAIT("late_sender", 3, MPI_Sendrecv(ONE(small), 3, 0, ONE(other[0]), 3, 0, WORLD, IGNORED));
	if (rank == 3) be_late(1), MPI_Sendrecv(ONE(small), 2, 0, ONE(other[0]), 2, 0, WORLD, IGNORED);
	end_scene(3);

	// Rank 3 holds up rank 1, and through it rank 0.
	if (rank == 3) be_late(2), MPI_Send(ONE(small), 1, 0, WORLD);
	if (rank == 1) WAIT("late_sender", 3, MPI_Recv(ONE(small), 3, 0, WORLD, IGNORED));
	if (rank == 1) arrive(), MPI_Send(ONE(small), 0, 0, WORLD);
	if (rank == 0) WAIT("late_sender", 1, MPI_Recv(ONE(small), 1, 0, WORLD, IGNORED));
	end_scene(3);
}

static void late_receivers(void) {
	MPI_Request r;

	if (rank == 0) WAIT("late_receiver", 1, MPI_Ssend(ONE(small), 1, 0, WORLD));
	if (rank == 1) be_late(1), MPI_Recv(ONE(small), 0, 0, WORLD, IGNORED);
	end_scene(1);

	if (rank == 3) WAIT("late_receiver", 2, MPI_Send(large, LARGE, MPI_CHAR, 2, 0, WORLD));
	if (rank == 2) be_late(1), MPI_Recv(large, LARGE, MPI_CHAR, 3, 0, WORLD, IGNORED);
	end_scene(2);

	if (rank == 1) MPI_Isend(large, LARGE, MPI_CHAR, 0, 0, WORLD, &r);
	if (rank == 1) WAIT("late_receiver", 0, MPI_Wait(&r, IGNORED));
	if (rank == 0) be_late(1), MPI_Recv(large, LARGE, MPI_CHAR, 1, 0, WORLD, IGNORED);
	end_scene(0);

	// A small message leaves at once, however late its receiver is.
	if (rank == 0) WAIT("none", 0, MPI_Send(ONE(small), 1, 0, WORLD));
	if (rank == 0) scene->waiting++;
	if (rank == 1) be_late(2), MPI_Recv(ONE(small), 0, 0, WORLD, IGNORED);
	end_scene(1);
}

static void collectives(void) {
	MPI_Request r;
	MPI_Comm pair;
	MPI_Comm_split(WORLD, rank % 2, -rank, &pair);

	if (rank != 1) WAIT("collective", 1, MPI_Allreduce(&small, other, 1, MPI_INT, MPI_SUM, WORLD));
	else be_late(3), MPI_Allreduce(&small, other, 1, MPI_INT, MPI_SUM, WORLD);
	end_scene(1);

	if (rank != 2) WAIT("collective", 2, MPI_Bcast(ONE(small), 2, WORLD));
	else be_late(3), MPI_Bcast(ONE(small), 2, WORLD);
	end_scene(2);

	if (rank == 0) WAIT("collective", 3, MPI_Reduce(&small, other, 1, MPI_INT, MPI_SUM, 0, WORLD));
	else rank == 3 ? be_late(3) : (void)scene->waiting++, MPI_Reduce(&small, other, 1, MPI_INT, MPI_SUM, 0, WORLD);
	end_scene(3);

	if (rank > 1) WAIT("collective", 1, MPI_Scan(&small, other, 1, MPI_INT, MPI_SUM, WORLD));
	else rank == 1 ? be_late(3) : (void)scene->waiting++, MPI_Scan(&small, other, 1, MPI_INT, MPI_SUM, WORLD);
	end_scene(1);

	if (rank == 0) be_late(3);
	MPI_Iallreduce(&small, other, 1, MPI_INT, MPI_SUM, WORLD, &r);
	if (rank != 0) WAIT("collective", 0, MPI_Wait(&r, IGNORED));
	else MPI_Wait(&r, IGNORED);
	end_scene(0);

	if (rank == 1) WAIT("collective", 3, MPI_Barrier(pair));
	else rank == 3 ? be_late(1) : (void)0, MPI_Barrier(pair);
	end_scene(3);
}

int main(int argc, char **argv) {
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(WORLD, &rank);
	int file = open(argv[1], O_RDWR | O_CREAT, 0600);
	if (ftruncate(file, MOST_SCENES * sizeof *scene)) return 1;
	scene = mmap(NULL, MOST_SCENES * sizeof *scene, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
	MPI_Barrier(WORLD);
	late_senders();
	late_receivers();
	collectives();
	return MPI_Finalize();
}
