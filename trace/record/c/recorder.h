// The recorder: a library that is preloaded into an MPI program and writes one file for each node.
//
// It includes no mpi.h and links no MPI. Every argument of an MPI function is an integer or a pointer, so it
// takes them all as machine words, and finds out while running whether handles are Open MPI's or MPICH's.
// One build therefore serves every MPI of those two families, and does nothing in a process without MPI.
#define _GNU_SOURCE
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

typedef uintptr_t word;
_Static_assert(sizeof(word) == 8 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the recorder needs a 64-bit little-endian machine");

enum { NONE = -1, MOST_THREADS = 256 };

static inline int64_t read_clock(clockid_t clock) {
	struct timespec t;
	clock_gettime(clock, &t);
	return t.tv_sec * 1000000000LL + t.tv_nsec;
}

static inline int64_t now(void) { return read_clock(CLOCK_MONOTONIC); }

// abi.c: what differs between the MPIs.

typedef int (*mpi_function)(word, word, word, word, word, word, word, word, word, word, word, word, word);

// The MPI functions that the recorder calls for itself, through MPI(name, arguments...).
#define OWN_CALLS(X) \
	X(Comm_rank) X(Comm_size) X(Comm_dup) X(Comm_group) X(Comm_remote_group) X(Comm_test_inter) X(Query_thread) \
	X(Group_size) X(Group_translate_ranks) X(Group_free) X(Type_size_x) X(Get_elements_x) X(Test_cancelled) \
	X(Iallgather) X(Ibarrier) X(Send) X(Irecv) X(Test) X(Abort) X(Comm_free) X(Comm_create_keyval) X(Comm_set_attr) \
	X(Topo_test) X(Cartdim_get) X(Cart_shift) X(Graph_neighbors_count) X(Dist_graph_neighbors_count)

extern struct abi {
	word handle_mask, world, self, comm_null, byte, no_op, in_place, status_ignore;
	int handle_size, status_size, status_source, status_tag; // the last two count ints
	int proc_null, root, cartesian, graph;
#define FIELD(name) mpi_function name;
	OWN_CALLS(FIELD)
} abi;

#define THIRTEEN_WORDS(a, b, c, d, e, f, g, ...) (word)(a), (word)(b), (word)(c), (word)(d), (word)(e), (word)(f), (word)(g), 0, 0, 0, 0, 0, 0
#define MPI(name, ...) abi.name(THIRTEEN_WORDS(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0))

mpi_function find_function(const char *name); // in the libraries after this one
bool detect_abi(void);
void complain(const char *format, ...);
void *resize(void *memory, size_t size);

static inline word handle_at(word array, size_t i) { return abi.handle_size == 4 ? ((uint32_t *)array)[i] : ((word *)array)[i]; }

// weak.c

void unbind_weak_references(bool (*is_lacking)(const char *name));

// objects.c: communicators, requests, windows and matched messages.

extern struct world {
	int rank, size;
	bool threaded; // MPI_THREAD_MULTIPLE
	const char *folder;
} world;

struct members;

struct comm {
	struct members *members;
	int own_rank, own_group; // and the size of the group that it is in
	int peer_offset, peers; // where the peers are among the members: all of them, or the remote group
	bool inter;
	// A duplicate shares the fields above.
	uint64_t ordinal;
	const char *name;
	int holders;
	uint32_t ids[MOST_THREADS]; // in each thread's stream; 0 until defined there
};

// The numbers of trace.OpKind.
enum op_kind {
	OP_SEND, OP_SEND_DONE, OP_POST, OP_RECEIVE, OP_COLLECTIVE, OP_COLLECTIVE_DONE,
	OP_PUT, OP_GET, OP_FILE_READ, OP_FILE_WRITE, OP_CANCELLED, OP_PREEMPTED, OP_OVERRUN, OP_SLEPT,
};

struct op {
	enum op_kind kind;
	int peer;
	uint32_t tag, request;
	struct comm *comm;
	uint64_t bytes, received;
};

enum table { COMMS, REQUESTS, WINDOWS, MESSAGES, TABLES };

// An entry ties a handle to a communicator and, for a request, to the op that started it.
struct entry {
	struct entry *next;
	word handle;
	uint64_t birth; // how many entries were made before it
	struct op op;   // op.request numbers the entry
	bool active, cancelling;
};

struct entry *add_entry(enum table, word handle, struct comm *);
struct entry *find_entry(enum table, word handle);
uint64_t count_births(void);
struct entry *take_entry(enum table, word handle, uint64_t born_before); // unlinks it
void drop_entry(struct entry *); // one that was taken, or NULL

void start_objects(void);
struct comm *comm_of(word handle);
void add_comm(word handle, const struct comm *same_as);
int world_rank(const struct comm *, int peer);
const int *member_run(const struct comm *, int i); // first, stride and count; NULL after the last

// timer.c: one thread's quick reading of now(), which never runs backwards.

struct timer {
	struct reading {
		uint64_t count;
		int64_t time;
	} reading, calibration;
	uint64_t tick; // in 2^-32 ns; 0 until measured
	int64_t latest;
	bool may_count;
};

void start_timer(struct timer *);
int64_t read_timer(struct timer *);

// sleeps.c

int64_t time_asleep(void); // of the calling thread, so far

// cores.c

struct core_watch {
	int file;
	int64_t time, ran, ran_until_switch, waited, blocks; // the last reading
	int64_t asleep;                                      // at the end of the last call
};

void watch_core(struct core_watch *); // of the calling thread
void skip_call(struct core_watch *, int64_t start, int64_t end);
bool describe_gap(struct core_watch *, int64_t from, int64_t to, struct op *);

// node.c: the file of a node, as docs/trace-format.md specifies it.

enum { FLAG_FINISHED = 1, FLAG_FAILED = 4, SMALLEST_BLOCK = 4096 };

enum moment { AT_START, AT_END };

struct sync {
	int64_t local, offset;
};

struct node_entry {
	uint32_t rank, flags;
	uint64_t stream;
};

struct node_header {
	char magic[8];
	uint32_t version, ranks, count, flags;
	uint64_t run;
	struct sync syncs[2];
	int64_t alive;
	char host[72];
	uint64_t claimed, allocated, used; // bytes
	uint64_t closed;                   // ranks
	struct node_entry entries[];
};

// The ranks that share a clock, and a kernel's view of the folder.
struct node {
	int *ranks, count, place; // of this rank among them
	uint64_t run;
};

struct block {
	uint8_t *data; // NULL if there was no room; errno then says why
	uint64_t offset, size;
};

bool has_recording(void);
struct node_entry *open_node_file(const struct node *); // on all ranks together; returns this rank's, or NULL
struct block claim_block(size_t size);
void release_block(struct block);
void set_sync(enum moment, struct sync);
void close_node_file(uint64_t end); // of this rank's records

// modules.c

struct module {
	const struct module *previous;
	word start, end, bias; // its code, and how far the loader moved it
	uint64_t unloads;      // when it was found
	const char *path;
	uint8_t build_id[64];
	uint64_t build_id_size, size, modified; // the last two only without a build ID
	bool is_binding;
	struct wrapper *wrappers;
};

extern uint64_t unloads;                      // how often a library has been unloaded
const struct module *module_at(word address); // NULL for code that was made while running

// wrappers.c

void find_wrappers(struct module *);
bool is_in_wrapper(const struct module *, word address, const char *function);

// callers.c

// A memo maps pairs of words to words that are not 0.
struct memo {
	struct memo_slot {
		word a, b, value;
	} *slots;
	size_t size, count;
};

struct callers {
	struct memo numbers; // of the definitions, by return address and function, or by module and 0
	struct memo steps;
	uint64_t unloads;
};

// An origin is how a call came. It lies at a fixed distance from its return address on the stack.
struct origin {
	word address;
	bool by_profiling_name;
};

struct writer;
struct function;
uint32_t number_caller(struct writer *, const struct function *, const struct origin *); // defines it if it is new

// writer.c: one thread's stream.

struct stream_header {
	uint32_t rank, lane;
	uint64_t end, seal;
	uint32_t flags, open_function;
	int64_t open_start, base;
	uint64_t next_lane, last_address;
};

struct buffer {
	uint8_t *data;
	size_t length, room;
};

struct writer {
	struct stream_header *header;
	struct block block;
	uint8_t *at;
	uint64_t claimed; // bytes, in all its blocks
	int64_t start, last_end;
	struct callers callers;
	uint32_t functions, comms, modules; // how many it has defined
	uint32_t comm_id; // of the current call
	struct buffer ops, handles, statuses;
	struct timer timer;
	struct core_watch core;
	bool in_use;
};

void open_main_writer(struct node_entry *, int64_t base);
struct writer *thread_writer(void);  // NULL if nothing is being recorded
void close_writers(void);
uint32_t define_module(struct writer *, const struct module *);
uint32_t define_function(struct writer *, const char *name, uint32_t module, uint64_t offset); // without a site if module is 0
void begin_call(struct writer *, uint32_t function, int64_t start);
void set_comm(struct writer *, struct comm *); // the first one named is the call's
void add_op(struct writer *, const struct op *);
void end_call(struct writer *, int64_t end);
void *reserve(struct buffer *, size_t size);

// clock.c

bool meet_ranks(bool first_run, struct node *); // returns rank 0's first_run
void await_all_ranks(void);
void sync_clocks(enum moment);

// calls.c, transfers.c and sizes.c

enum kind {
	PLAIN, INIT, FINALIZE, SEND, RECEIVE, SEND_RECEIVE, START, COMPLETE, CANCEL, FREE_REQUEST, MATCH,
	NEW_COMM, COPY_COMM, FREE_COMM, NEW_WINDOW, FREE_WINDOW, PUT, GET, FETCH, SWAP, FILE_READ, FILE_WRITE,
	BARRIER, BCAST, GATHER, SCATTER, ALLTOALL, REDUCE, EXSCAN, REDUCE_SCATTER, NEIGHBOUR_GATHER, NEIGHBOUR_ALLTOALL,
};

struct function {
	const char *name;
	const char *signature; // see functions.def
	enum kind kind;
	bool large; // its counts are MPI_Count
	mpi_function next, profiling; // what its MPI and its PMPI name would lead to without the recorder
	int8_t place[128]; // of each letter of the signature, from 1
};

struct call {
	const struct function *function;
	struct writer *writer;
	word *args;
	// The objects that the call may free.
	enum table table;
	int objects;
	word handles;    // the program's array; writer->handles has them as they were before
	uint64_t births; // at that time
};

static inline bool has(const struct call *c, int letter) { return c->function->place[letter]; }
static inline word *arg_at(const struct call *c, int letter) { return &c->args[c->function->place[letter] - 1]; }
static inline word arg(const struct call *c, int letter) { return *arg_at(c, letter); }
static inline word handle_arg(const struct call *c, int letter) { return arg(c, letter) & abi.handle_mask; }
static inline word handle_out(const struct call *c, int letter) { return handle_at(arg(c, letter), 0); }

void before_call(struct call *);
void after_call(const struct call *, bool succeeded);
enum side { SENDING, RECEIVING };
uint64_t buffer_bytes(const struct call *, enum side, int peer);
void size_collective(const struct call *, struct op *);
