// Writes records through a small mapped window of the file. What is stored there belongs to the kernel at
// once, so it survives even SIGKILL, and a viewer can read it while the program runs.
#include "recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { VERSION = 1, WINDOW = 256 << 10, LONGEST_VARINT = 10, DEFINE_FUNCTION = 0, DEFINE_COMM = 1, HEARTBEAT_MICROSECONDS = 100000 };
enum { HAS_COMM = 0x10, HAS_TAG = 0x20, HAS_REQUEST = 0x40, HAS_RECEIVED = 0x80 };

static struct writer *writers[MOST_THREADS];
static struct header model; // of every thread's header
static bool recording;
static pthread_key_t own_writer;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static inline uint8_t *varint(uint8_t *at, uint64_t value) {
	for (; value >= 0x80; value >>= 7) *at++ = value | 0x80;
	*at++ = value;
	return at;
}

static inline uint64_t zigzag(int64_t value) { return (uint64_t)value << 1 ^ (uint64_t)(value >> 63); }

void *reserve(struct buffer *b, size_t size) {
	if (b->length + size > b->room) b->data = resize(b->data, b->room = 2 * (b->length + size));
	return b->data + b->length;
}

// Passing the limit of `ulimit -f` would raise a signal that kills the program.
static int allocate(int file, uint64_t offset, size_t size) {
	struct rlimit limit;
	if (!getrlimit(RLIMIT_FSIZE, &limit) && offset + size > limit.rlim_cur) return EFBIG;
	int error;
	while ((error = posix_fallocate(file, offset, size)) == EINTR) {}
	return error;
}

// The space is allocated first, so that a full disk ends the recording and not the program.
static void *map(int file, uint64_t offset, size_t size) {
	if ((errno = allocate(file, offset, size))) return NULL;
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, offset);
	return memory == MAP_FAILED ? NULL : memory;
}

static void move_window(struct writer *w) {
	if (w->window) munmap(w->window, WINDOW);
	if (!(w->window = map(w->file, w->window_end, WINDOW))) {
		complain("rank %d stops recording: %s", world.rank, strerror(errno));
		w->header->flags |= FLAG_FAILED;
	}
	w->window_end += WINDOW;
}

static void append(struct writer *w, const void *data, size_t size) {
	while (size > 0 && w->window) {
		size_t part = size < w->window_end - w->at ? size : w->window_end - w->at;
		memcpy(w->window + w->at % WINDOW, data, part);
		data = (const uint8_t *)data + part, size -= part, w->at += part;
		if (w->at == w->window_end) move_window(w);
	}
}

static void commit(struct writer *w) {
	if (w->window) __atomic_store_n(&w->header->length, w->at - sizeof *w->header, __ATOMIC_RELEASE);
}

static void define(struct writer *w, const uint8_t *body, size_t size, const char *name) {
	uint8_t head[1 + LONGEST_VARINT] = {0};
	append(w, head, varint(head + 1, size + strlen(name)) - head);
	append(w, body, size);
	append(w, name, strlen(name));
	commit(w);
}

static void define_comm(struct writer *w, struct comm *c) {
	int runs = 0;
	while (member_run(c, runs)) runs++;
	uint8_t *body = resize(NULL, (3 + 3 * runs) * LONGEST_VARINT), *at = varint(varint(varint(body, DEFINE_COMM), c->ordinal), runs);
	for (int i = 0; i < 3 * runs; i++) at = varint(at, zigzag(member_run(c, i / 3)[i % 3]));
	define(w, body, at - body, c->name);
	free(body);
	c->ids[w->header->lane] = ++w->comms;
}

static inline uint32_t comm_id(struct writer *w, struct comm *c) {
	if (c && !c->ids[w->header->lane]) define_comm(w, c);
	return c ? c->ids[w->header->lane] : 0;
}

void begin_call(struct writer *w, int function, const char *name, int64_t start) {
	if (!w->function_ids[function]) {
		define(w, (uint8_t[]){DEFINE_FUNCTION}, 1, name);
		w->function_ids[function] = ++w->functions;
	}
	w->start = start, w->comm_id = 0, w->ops.length = 0;
	w->header->open_start = start - model.base;
	__atomic_store_n(&w->header->open_function, w->function_ids[function], __ATOMIC_RELEASE);
	struct op wait;
	if (waited_for_core(&w->core, w->last_end, start, &wait)) add_op(w, &wait);
}

void set_comm(struct writer *w, struct comm *c) {
	if (!w->comm_id) w->comm_id = comm_id(w, c);
}

void add_op(struct writer *w, const struct op *op) {
	set_comm(w, op->comm);
	uint32_t comm = comm_id(w, op->comm);
	uint8_t *head = reserve(&w->ops, 7 * LONGEST_VARINT);
	uint8_t *at = varint(varint(head + 1, op->peer == NONE ? 0 : zigzag(op->peer - world.rank) + 1), op->bytes);
	*head = op->kind;
	if (comm != w->comm_id || !comm) *head |= HAS_COMM, at = varint(at, comm);
	if (op->tag) *head |= HAS_TAG, at = varint(at, op->tag);
	if (op->request) *head |= HAS_REQUEST, at = varint(at, op->request);
	if (op->received) *head |= HAS_RECEIVED, at = varint(at, op->received);
	w->ops.length += at - head;
}

void end_call(struct writer *w, int64_t end) {
	uint8_t head[5 * LONGEST_VARINT], *at = varint(head, w->header->open_function);
	at = varint(varint(varint(varint(at, w->start - w->last_end), end - w->start), w->comm_id), w->ops.length);
	append(w, head, at - head);
	append(w, w->ops.data, w->ops.length);
	w->header->open_function = 0;
	commit(w);
	w->last_end = end;
	skip_call(&w->core, w->start, end);
}

static struct writer *open_writer(int lane) {
	char path[PATH_MAX];
	snprintf(path, sizeof path, lane ? "%s/rank-%d.%d.events" : "%s/rank-%d.events", world.folder, world.rank, lane);
	struct writer w = {.at = sizeof model, .last_end = model.base, .file = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666)};
	if (w.file < 0 || !(w.header = map(w.file, 0, sizeof model))) {
		complain("rank %d is not recorded: %s: %s", world.rank, path, strerror(errno));
		return NULL;
	}
	*w.header = model;
	w.header->lane = lane;
	move_window(&w);
	return writers[lane] = memcpy(resize(NULL, sizeof w), &w, sizeof w);
}

static void adopt(struct writer *w) {
	w->in_use = true;
	watch_core(&w->core);
	pthread_setspecific(own_writer, w);
}

// A thread that ends leaves its file to the next, so a program of short threads makes few files.
static void abandon(void *writer) {
	struct writer *w = writer;
	if (!world.threaded) return;
	pthread_mutex_lock(&mutex);
	close(w->core.file);
	w->in_use = false;
	pthread_mutex_unlock(&mutex);
}

// In a deadlock no call begins or ends, so only this tells a reader how long the ranks have been stuck, even after
// SIGKILL. Rank 0's clock needs no correction, so its reading "at the end" may be taken at any time.
static void *beat(void *header) {
	struct header *h = header;
	while (!(__atomic_load_n(&h->flags, __ATOMIC_RELAXED) & FLAG_FINISHED)) {
		__atomic_store_n(&h->syncs[AT_END].local, now(), __ATOMIC_RELAXED);
		usleep(HEARTBEAT_MICROSECONDS);
	}
	return NULL;
}

// The thread blocks all signals, so that the program's own threads still get them.
static void start_heartbeat(struct header *h) {
	sigset_t all, before;
	pthread_t thread;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	if (!pthread_create(&thread, NULL, beat, h)) pthread_detach(thread);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void open_main_writer(int64_t base) {
	model = (struct header){.version = VERSION, .rank = world.rank, .ranks = world.size, .base = base};
	memcpy(model.magic, "ORIELTRC", sizeof model.magic);
	gethostname(model.host, sizeof model.host - 1);
	pthread_key_create(&own_writer, abandon);
	if ((recording = open_writer(0))) adopt(writers[0]);
	if (recording && world.rank == 0) start_heartbeat(writers[0]->header);
}

struct writer *thread_writer(void) {
	if (!recording) return NULL;
	struct writer *w = world.threaded ? pthread_getspecific(own_writer) : writers[0];
	if (w) return w;
	pthread_mutex_lock(&mutex);
	int lane = 0;
	while (lane < MOST_THREADS && writers[lane] && writers[lane]->in_use) lane++;
	if (lane == MOST_THREADS) complain("rank %d stops recording: more than %d threads call MPI", world.rank, MOST_THREADS);
	else w = writers[lane] ? writers[lane] : open_writer(lane);
	if (w) adopt(w);
	else recording = false, writers[0]->header->flags |= FLAG_FAILED;
	pthread_mutex_unlock(&mutex);
	return w;
}

void set_sync(enum moment moment, struct sync sync) {
	if (world.rank == 0) return; // it has nothing to correct, and its heartbeat uses the field
	model.syncs[moment] = sync;
	for (int lane = 0; lane < MOST_THREADS && writers[lane]; lane++) writers[lane]->header->syncs[moment] = sync;
}

void close_writers(void) {
	recording = false;
	for (int lane = 0; lane < MOST_THREADS && writers[lane]; lane++) {
		struct writer *w = writers[lane];
		if (ftruncate(w->file, sizeof model + w->header->length) | close(w->file)) complain("rank %d: closing the recording: %s", world.rank, strerror(errno));
		w->header->flags |= FLAG_FINISHED;
	}
}
