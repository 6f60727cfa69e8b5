// Finds out which ranks share a node, and aligns the hosts' clocks with rank 0's, at the start and again at the end, which gives their drift.
// Ranks that share a clock share one measurement, and a job on one host needs none.
#include "recorder.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ROUND_TRIPS = 40, PATIENCE_SECONDS = 120 };

struct greeting {
	uint64_t clock, node;
	uint64_t run; // rank 0's numbers the recording, or is 0 if there is one already
};

// All of these only if there are several clocks. The first rank to read a clock is its leader.
static word own_comm;
static int own_leader;
static bool *is_leader;

static uint64_t mix(uint64_t hash, uint64_t value) { return (hash ^ value) * 0x100000001b3; }

// Containers and time namespaces make a host's name a poor guide to which clock a process reads.
static uint64_t clock_identity(void) {
	const char *sources[] = {"/proc/sys/kernel/random/boot_id", "/proc/self/timens_offsets"};
	uint64_t hash = 0;
	for (int i = 0; i < 2; i++) {
		FILE *file = fopen(sources[i], "re");
		if (!file) continue;
		for (int c; (c = getc(file)) != EOF;) hash = mix(hash, c);
		fclose(file);
	}
	return hash ? hash : (uint64_t)world.rank;
}

// Containers that each mount a network file system do not see each other's changes to a mapped file, but then its device differs.
static uint64_t node_identity(uint64_t clock) {
	char host[256] = "";
	struct stat folder = {0};
	gethostname(host, sizeof host - 1);
	stat(world.folder, &folder);
	uint64_t hash = mix(mix(mix(clock, folder.st_dev), folder.st_ino), geteuid());
	for (const char *c = host; *c; c++) hash = mix(hash, *c);
	return hash;
}

// Waits without keeping the core from a rank that shares it. Returns false at the deadline.
static bool await(word *request, int64_t deadline) {
	for (int done = 0; MPI(Test, request, &done, abi.status_ignore), !done; sched_yield())
		if (now() > deadline) return false;
	return true;
}

static bool allgather(const void *own, void *all, int size, word comm, int64_t deadline) {
	word request = 0;
	abi.Iallgather((word)own, size, abi.byte, (word)all, size, abi.byte, comm, (word)&request, 0, 0, 0, 0, 0);
	return await(&request, deadline);
}

static void choose_leaders(const struct greeting *greetings) {
	while (greetings[own_leader].clock != greetings[world.rank].clock) own_leader++;
	is_leader = resize(NULL, world.size * sizeof *is_leader);
	MPI(Comm_dup, abi.world, &own_comm);
	allgather(&(bool){own_leader == world.rank}, is_leader, sizeof *is_leader, own_comm, INT64_MAX);
}

void await_all_ranks(void) {
	word request = 0;
	MPI(Ibarrier, abi.world, &request);
	await(&request, INT64_MAX);
}

static struct node find_node(const struct greeting *greetings) {
	struct node node = {.run = greetings[0].run};
	for (int rank = 0; rank < world.size; rank++) {
		if (greetings[rank].node != greetings[world.rank].node) continue;
		if (rank == world.rank) node.place = node.count;
		node.ranks = resize(node.ranks, (node.count + 1) * sizeof *node.ranks);
		node.ranks[node.count++] = rank;
	}
	return node;
}

bool meet_ranks(bool first_run, struct node *node) {
	uint64_t clock = clock_identity();
	struct greeting own = {clock, node_identity(clock), first_run ? read_clock(CLOCK_REALTIME) | 1 : 0}, *greetings = resize(NULL, world.size * sizeof own);
	if (!allgather(&own, greetings, sizeof own, abi.world, now() + PATIENCE_SECONDS * 1000000000LL)) {
		complain("some ranks started without the recorder: the launcher must pass on LD_PRELOAD and ORIEL_TRACE, and every host must see the library");
		MPI(Abort, abi.world, 1);
	}
	if ((first_run = greetings[0].run)) *node = find_node(greetings);
	for (int rank = 1; first_run && rank < world.size && !own_comm; rank++)
		if (greetings[rank].clock != greetings[0].clock) choose_leaders(greetings);
	free(greetings);
	return first_run;
}

static int64_t receive_time(int from) {
	int64_t time;
	word request = 0;
	MPI(Irecv, &time, sizeof time, abi.byte, from, 0, own_comm, &request);
	await(&request, INT64_MAX);
	return time;
}

static void send_time(int to) {
	int64_t time = now();
	MPI(Send, &time, sizeof time, abi.byte, to, 0, own_comm);
}

// The fastest round trip is the most even one, and errs by at most half its length.
static struct sync measure(void) {
	struct sync best = {0};
	int64_t shortest = INT64_MAX;
	for (int i = 0; i < ROUND_TRIPS; i++) {
		int64_t asked = now();
		send_time(0);
		int64_t answer = receive_time(0), trip = now() - asked;
		if (trip < shortest) shortest = trip, best = (struct sync){asked + trip / 2, answer - asked - trip / 2};
	}
	return best;
}

void sync_clocks(enum moment moment) {
	if (!own_comm) return;
	struct sync own = {0}, *all = resize(NULL, world.size * sizeof own);
	for (int rank = 1; world.rank == 0 && rank < world.size; rank++)
		for (int i = 0; is_leader[rank] && i < ROUND_TRIPS; i++) receive_time(rank), send_time(rank);
	if (world.rank > 0 && is_leader[world.rank]) own = measure();
	allgather(&own, all, sizeof own, own_comm, INT64_MAX);
	set_sync(moment, all[own_leader]);
	free(all);
	if (moment == AT_END) MPI(Comm_free, &own_comm);
}
