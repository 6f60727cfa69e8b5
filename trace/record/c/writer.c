// Writes each thread's records, in blocks of the node's file.
#include "recorder.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LARGEST_BLOCK = 1 << 20, LONGEST_VARINT = 10, GAP_HEAD = 10 };
enum { DEFINE_FUNCTION, DEFINE_COMM, DEFINE_SITE, DEFINE_GAP, DEFINE_MODULE, DEFINE_ADDRESS };
enum { HAS_COMM = 0x10, HAS_TAG = 0x20, HAS_REQUEST = 0x40, HAS_RECEIVED = 0x80 };

static struct writer *writers[MOST_THREADS];
static int64_t base;
static bool recording;
static pthread_key_t own_writer;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static inline uint8_t *varint(uint8_t *at, uint64_t value) {
	for (; value >= 0x80; value >>= 7) *at++ = value | 0x80;
	*at++ = value;
	return at;
}

static inline uint8_t *sized(uint8_t *at, const void *data, size_t size) { return mempcpy(varint(at, size), data, size); }

static inline uint64_t zigzag(int64_t value) { return (uint64_t)value << 1 ^ (uint64_t)(value >> 63); }

void *reserve(struct buffer *b, size_t size) {
	if (b->length + size > b->room) b->data = resize(b->data, b->room = 2 * (b->length + size));
	return b->data + b->length;
}

static inline uint64_t offset_of(const struct writer *w, const uint8_t *at) { return w->block.offset + (at - w->block.data); }

// Blocks grow with the stream, so that little of the file is unused, and a long stream is read in long pieces.
static bool next_block(struct writer *w, size_t needed) {
	if (w->header->flags & FLAG_FAILED) return false;
	size_t size = w->claimed / 2 < LARGEST_BLOCK ? w->claimed / 2 : LARGEST_BLOCK;
	struct block next = claim_block(size > needed ? size : needed);
	if (!next.data) {
		complain("rank %d stops recording: %s", world.rank, strerror(errno));
		w->header->flags |= FLAG_FAILED;
		return false;
	}
	// To a reader, all up to the new block is one record that it skips. Its length is padded to a fixed size.
	uint64_t length = next.offset - offset_of(w, w->at + GAP_HEAD - 1);
	*w->at++ = 0;
	for (int more = GAP_HEAD - 3; more >= 0; more--, length >>= 7) *w->at++ = (length & 0x7f) | (more ? 0x80 : 0);
	*w->at = DEFINE_GAP;
	if (w->block.data != (uint8_t *)w->header) release_block(w->block);
	w->block = next, w->at = next.data, w->claimed += next.size;
	return true;
}

// Returns where a record of at most that size can be written, or NULL if the recording has ended.
static inline uint8_t *begin_record(struct writer *w, size_t size) {
	size += GAP_HEAD;
	if (w->at + size <= w->block.data + w->block.size && !w->header->flags) return w->at;
	return next_block(w, size) ? w->at : NULL;
}

static inline void end_record(struct writer *w, uint8_t *end) {
	__atomic_store_n(&w->header->end, offset_of(w, w->at = end), __ATOMIC_RELEASE);
}

// Returns where the definition is in the file, or 0.
static uint64_t define(struct writer *w, const uint8_t *body, size_t size, const char *name) {
	size_t length = strlen(name);
	uint8_t *at = begin_record(w, 1 + LONGEST_VARINT + size + length);
	if (!at) return 0;
	end_record(w, mempcpy(mempcpy(varint(varint(at, 0), size + length), body, size), name, length));
	return offset_of(w, at);
}

// Each of these names the one before, so that they can be found without reading the calls.
static void define_linked(struct writer *w, const uint8_t *body, size_t size, const char *name) {
	uint64_t offset = define(w, body, size, name);
	if (offset) __atomic_store_n(&w->header->last_address, offset, __ATOMIC_RELEASE);
}

uint32_t define_module(struct writer *w, const struct module *m) {
	size_t path_size = strlen(m->path);
	uint8_t *body = resize(NULL, 6 * LONGEST_VARINT + path_size + m->build_id_size), *at = varint(varint(body, DEFINE_MODULE), w->header->last_address);
	at = varint(varint(sized(sized(at, m->path, path_size), m->build_id, m->build_id_size), m->size), m->modified);
	define_linked(w, body, at - body, "");
	free(body);
	return ++w->modules;
}

uint32_t define_function(struct writer *w, const char *name, uint32_t module, uint64_t offset) {
	uint8_t body[4 * LONGEST_VARINT], *end = varint(varint(varint(varint(body, DEFINE_ADDRESS), w->header->last_address), module), offset);
	if (module) define_linked(w, body, end - body, name);
	else define(w, (uint8_t[]){DEFINE_FUNCTION}, 1, name);
	return ++w->functions;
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

void begin_call(struct writer *w, uint32_t function, int64_t start) {
	w->start = start, w->comm_id = 0, w->ops.length = 0;
	w->header->open_start = start - base;
	__atomic_store_n(&w->header->open_function, function, __ATOMIC_RELEASE);
	struct op gap;
	if (describe_gap(&w->core, w->last_end, start, &gap)) add_op(w, &gap);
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
	uint8_t *at = begin_record(w, 5 * LONGEST_VARINT + w->ops.length);
	if (at) {
		at = varint(varint(varint(varint(at, w->header->open_function), w->start - w->last_end), end - w->start), w->comm_id);
		end_record(w, sized(at, w->ops.data, w->ops.length));
	}
	__atomic_store_n(&w->header->open_function, 0, __ATOMIC_RELEASE);
	w->last_end = end;
	skip_call(&w->core, w->start, end);
}

// link is where readers learn of the new stream.
static struct writer *open_writer(int lane, uint64_t *link) {
	struct block first = claim_block(SMALLEST_BLOCK);
	if (!first.data) {
		complain("rank %d is not recorded: %s", world.rank, strerror(errno));
		return NULL;
	}
	struct writer *w = writers[lane] = resize(NULL, sizeof *w);
	*w = (struct writer){.header = (void *)first.data, .block = first, .claimed = first.size, .last_end = base};
	*w->header = (struct stream_header){.rank = world.rank, .lane = lane, .base = base};
	start_timer(&w->timer);
	end_record(w, first.data + sizeof *w->header);
	__atomic_store_n(link, first.offset, __ATOMIC_RELEASE);
	return w;
}

static void adopt(struct writer *w) {
	w->in_use = true;
	watch_core(&w->core);
	pthread_setspecific(own_writer, w);
}

// A thread that ends leaves its stream to the next, so a program of short threads makes few.
static void abandon(void *writer) {
	struct writer *w = writer;
	if (!world.threaded) return;
	pthread_mutex_lock(&mutex);
	close(w->core.file);
	w->in_use = false;
	pthread_mutex_unlock(&mutex);
}

void open_main_writer(struct node_entry *entry, int64_t time) {
	if (!entry) return;
	base = time;
	pthread_key_create(&own_writer, abandon);
	if ((recording = open_writer(0, &entry->stream))) adopt(writers[0]);
	else entry->flags = FLAG_FAILED;
}

struct writer *thread_writer(void) {
	if (!recording) return NULL;
	struct writer *w = world.threaded ? pthread_getspecific(own_writer) : writers[0];
	if (w) return w;
	pthread_mutex_lock(&mutex);
	int lane = 0;
	while (lane < MOST_THREADS && writers[lane] && writers[lane]->in_use) lane++;
	if (lane == MOST_THREADS) complain("rank %d stops recording: more than %d threads call MPI", world.rank, MOST_THREADS);
	else w = writers[lane] ? writers[lane] : open_writer(lane, &writers[lane - 1]->header->next_lane);
	if (w) adopt(w);
	else recording = false, writers[0]->header->flags |= FLAG_FAILED;
	pthread_mutex_unlock(&mutex);
	return w;
}

// The file has its final size before a reader can see that all ranks have finished.
void close_writers(void) {
	recording = false;
	uint64_t end = 0;
	for (int lane = 0; lane < MOST_THREADS && writers[lane]; lane++)
		if (writers[lane]->header->end > end) end = writers[lane]->header->end;
	close_node_file(end);
	for (int lane = 0; lane < MOST_THREADS && writers[lane]; lane++) {
		struct stream_header *h = writers[lane]->header;
		h->seal = h->end;
		__atomic_or_fetch(&h->flags, FLAG_FINISHED, __ATOMIC_RELEASE);
	}
}
