// The file that the ranks of a node share. Each maps the blocks that it claims there. What it stores in them belongs to
// the kernel at once, so it survives even SIGKILL, and a viewer can read it while the program runs. Only one host writes
// to the file, so a parallel file system has no locks to pass around.
#include "recorder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { VERSION = 2, EXTENT = 4 << 20, HEARTBEAT_MICROSECONDS = 100000 };

static struct node node;
static struct node_header *header;
static int file = -1;
static char path[PATH_MAX];
static bool closed;

static uint64_t round_up(uint64_t size, uint64_t unit) { return (size + unit - 1) / unit * unit; }

static void raise_to(uint64_t *shared, uint64_t value) {
	uint64_t old = __atomic_load_n(shared, __ATOMIC_RELAXED);
	while (old < value && !__atomic_compare_exchange_n(shared, &old, value, true, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED)) {}
}

// Passing the limit of `ulimit -f` would raise a signal that kills the program.
static bool may_reach(uint64_t size) {
	struct rlimit limit;
	return getrlimit(RLIMIT_FSIZE, &limit) || size <= limit.rlim_cur;
}

// Space is allocated before it is mapped, so that a full disk ends the recording and not the program.
static bool allocate(uint64_t offset, size_t size) {
	if (!may_reach(offset + size)) return errno = EFBIG, false;
	while ((errno = posix_fallocate(file, offset, size)) == EINTR) {}
	return !errno;
}

// One request serves many blocks. It cannot be posix_fallocate, which may write zeros over those of other ranks.
static bool allocate_ahead(uint64_t end) {
	uint64_t from = __atomic_load_n(&header->allocated, __ATOMIC_ACQUIRE), to = round_up(end, EXTENT);
	if (end <= from) return true;
	if (!may_reach(to) || fallocate(file, 0, from, to - from)) return false;
	raise_to(&header->allocated, to);
	return true;
}

static void *map(uint64_t offset, size_t size) {
	size_t before = offset % sysconf(_SC_PAGESIZE);
	uint8_t *memory = mmap(NULL, before + size, PROT_READ | PROT_WRITE, MAP_SHARED, file, offset - before);
	return memory == MAP_FAILED ? NULL : memory + before;
}

struct block claim_block(size_t size) {
	size = round_up(size, SMALLEST_BLOCK);
	struct block b = {.offset = __atomic_fetch_add(&header->claimed, size, __ATOMIC_RELAXED), .size = size};
	if (allocate_ahead(b.offset + size) || allocate(b.offset, size)) b.data = map(b.offset, size);
	return b;
}

void release_block(struct block b) {
	size_t before = b.offset % sysconf(_SC_PAGESIZE);
	munmap(b.data - before, before + b.size);
}

bool has_recording(void) {
	DIR *folder = opendir(world.folder);
	bool found = false;
	for (struct dirent *e; folder && !found && (e = readdir(folder));) {
		int last, length = 0;
		sscanf(e->d_name, "node-0-%d.events%n", &last, &length);
		found = (length && !e->d_name[length]) || !strcmp(e->d_name, "rank-0.events");
	}
	if (folder) closedir(folder);
	return found;
}

static size_t head_size(void) { return round_up(sizeof *header + node.count * sizeof *header->entries, SMALLEST_BLOCK); }

static void create(void) {
	file = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	if (file < 0 || !allocate(0, head_size()) || !(header = map(0, head_size()))) {
		complain("the node of rank %d is not recorded: %s: %s", world.rank, path, strerror(errno));
		return;
	}
	*header = (struct node_header){
		.version = VERSION, .ranks = world.size, .count = node.count, .run = node.run, .claimed = head_size(), .allocated = head_size(),
	};
	gethostname(header->host, sizeof header->host - 1);
	for (int i = 0; i < node.count; i++) header->entries[i].rank = node.ranks[i];
	__atomic_thread_fence(__ATOMIC_RELEASE);
	memcpy(header->magic, "ORIELTRC", sizeof header->magic);
}

// Returns false if the node's first rank could not make the file, and has said so.
static bool is_ours(void) {
	struct node_header found;
	return pread(file, &found, sizeof found, 0) == sizeof found && found.run == node.run;
}

static void attach(void) {
	if ((file = open(path, O_RDWR | O_CLOEXEC)) < 0 ? errno != ENOENT : is_ours() && !(header = map(0, head_size())))
		complain("rank %d is not recorded: %s: %s", world.rank, path, strerror(errno));
}

// In a deadlock no call begins or ends, so only this tells a reader how long the ranks have been stuck, even after SIGKILL.
static void *beat(void *unused) {
	while (!__atomic_load_n(&closed, __ATOMIC_RELAXED)) {
		__atomic_store_n(&header->alive, now(), __ATOMIC_RELAXED);
		usleep(HEARTBEAT_MICROSECONDS);
	}
	return unused;
}

// The thread blocks all signals, so that the program's own threads still get them.
static void start_heartbeat(void) {
	sigset_t all, before;
	pthread_t thread;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	if (!pthread_create(&thread, NULL, beat, NULL)) pthread_detach(thread);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

struct node_entry *open_node_file(const struct node *own) {
	node = *own;
	snprintf(path, sizeof path, node.count > 1 ? "%s/node-%d-%d.events" : "%s/rank-%d.events", world.folder, node.ranks[0], node.ranks[node.count - 1]);
	if (node.place == 0) create();
	await_all_ranks();
	if (node.place > 0) attach();
	if (header && world.rank == 0) start_heartbeat();
	return header ? &header->entries[node.place] : NULL;
}

void set_sync(enum moment moment, struct sync sync) {
	if (header && node.place == 0) header->syncs[moment] = sync;
}

// The last rank to leave gives back the space that none has used.
void close_node_file(uint64_t end) {
	if (!header || __atomic_exchange_n(&closed, true, __ATOMIC_RELAXED)) return;
	raise_to(&header->used, end > head_size() ? end : head_size());
	bool is_last = __atomic_add_fetch(&header->closed, 1, __ATOMIC_SEQ_CST) == (uint64_t)node.count;
	if ((is_last && ftruncate(file, header->used)) | close(file)) complain("rank %d: closing the recording: %s", world.rank, strerror(errno));
}
