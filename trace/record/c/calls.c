// The exported functions. Each has both its MPI and its PMPI name, because the Fortran bindings of both
// families call the C functions, some by one name and some by the other. So Fortran needs nothing more.
#include "recorder.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { THREAD_MULTIPLE = 3, ERR_OTHER = 15, MOST_ARGS = 13 };

#define BOTH(name, ...) ONE(name, __VA_ARGS__, false) ONE(name##_c, __VA_ARGS__, true)
#define CALL(name, ...) ONE(name, __VA_ARGS__, false)
#define LARGE(name, ...) ONE(name, __VA_ARGS__, true)

enum {
#define ONE(name, ...) ID_##name,
#include "functions.def"
#undef ONE
	FUNCTIONS
};

static struct function functions[] = {
#define ONE(name, count, kind, signature, large) {"MPI_" #name, signature, kind, large, NULL, NULL, {0}},
#include "functions.def"
#undef ONE
};

static bool started;
static uint32_t finalize_caller;

// MPI calls itself, as MPI-IO does for its messages. Only the program's calls are recorded.
static __thread bool inside __attribute__((tls_model("initial-exec")));

static bool is_lacking(const char *name) {
	if (strncmp(name += *name == 'P', "MPI_", 4)) return false;
	for (int id = 0; id < FUNCTIONS; id++)
		if (!strcmp(functions[id].name, name)) return !functions[id].next;
	return false;
}

static void link_function(struct function *f) {
	char profiling_name[64];
	snprintf(profiling_name, sizeof profiling_name, "P%s", f->name);
	mpi_function next = find_function(f->name), profiling = find_function(profiling_name);
	for (int i = 0; f->signature[i]; i++) f->place[(int)f->signature[i]] = i + 1;
	f->profiling = profiling ? profiling : next; // serial stand-ins for MPI have no PMPI
	__atomic_store_n(&f->next, next ? next : profiling, __ATOMIC_RELEASE);
}

// Runs at the first call, when the program has loaded its MPI. Tells whether that has the function called.
static bool link_functions(const struct function *called) {
	static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
	pthread_mutex_lock(&mutex);
	for (int id = 0; id < FUNCTIONS; id++)
		if (!functions[id].next) link_function(&functions[id]);
	unbind_weak_references(is_lacking);
	pthread_mutex_unlock(&mutex);
	return called->next;
}

static int copy_nothing(word comm, int key, void *state, void *value, void *copy, int *copied) {
	(void)comm, (void)key, (void)state, (void)value, (void)copy;
	return *copied = 0;
}

// MPI_Finalize first deletes the attributes of MPI_COMM_SELF, in reverse order. Libraries communicate when theirs
// are deleted, so the program's calls end only here, at the recorder's. Waiting for other ranks any sooner could deadlock.
static int begin_finalize(void) {
	struct writer *w = thread_writer();
	inside = true;
	if (w) begin_call(w, finalize_caller, read_timer(&w->timer));
	sync_clocks(AT_END); // on all ranks, even one that could not write its file
	return 0;
}

static void start(int64_t time) {
	if (started || !(world.folder = getenv("ORIEL_TRACE"))) return;
	if (!detect_abi()) return complain("this MPI is not of Open MPI's or MPICH's family, and is not recorded");
	int level, key;
	struct node node;
	MPI(Comm_rank, abi.world, &world.rank);
	MPI(Comm_size, abi.world, &world.size);
	MPI(Query_thread, &level);
	world.threaded = level == THREAD_MULTIPLE;
	if (!(started = meet_ranks(world.rank == 0 && !has_recording(), &node))) {
		if (world.rank == 0) complain("only the first MPI job of a command is recorded (if there should be one, is the launcher of the program's MPI?)");
		return;
	}
	start_objects();
	open_main_writer(open_node_file(&node), time);
	sync_clocks(AT_START);
	MPI(Comm_create_keyval, copy_nothing, begin_finalize, &key, NULL);
	MPI(Comm_set_attr, abi.self, key, NULL);
}

static inline int forward(mpi_function real, const word *a) {
	return real(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12]);
}

static int initialize(const struct function *f, mpi_function real, const word *args, const struct origin *o) {
	int64_t time = now();
	int result = forward(real, args);
	if (result == 0) start(time);
	struct writer *w = thread_writer();
	if (w && result == 0) begin_call(w, number_caller(w, f, o), time), end_call(w, read_timer(&w->timer));
	return result;
}

static int finalize(const struct function *f, mpi_function real, const word *args, const struct origin *o) {
	struct writer *w = thread_writer();
	if (w) finalize_caller = number_caller(w, f, o);
	inside = false; // until begin_finalize
	int result = forward(real, args);
	if (w && inside) end_call(w, read_timer(&w->timer));
	close_writers();
	return result;
}

static int communicate(const struct function *f, mpi_function real, word *args, const struct origin *o) {
	struct call c = {.function = f, .writer = thread_writer(), .args = args};
	if (!c.writer) return forward(real, args);
	int64_t start = read_timer(&c.writer->timer); // first, so that finding a new caller does not count as the program's work
	begin_call(c.writer, number_caller(c.writer, f, o), start);
	before_call(&c);
	int result = forward(real, args);
	int64_t end = read_timer(&c.writer->timer);
	after_call(&c, result == 0);
	end_call(c.writer, end);
	return result;
}

// A call keeps the name that it came by, so that a library of the program's that wraps MPI still gets it.
static int intercept(int id, word *args, const struct origin *o) {
	const struct function *f = &functions[id];
	if (!__atomic_load_n(&f->next, __ATOMIC_ACQUIRE) && !link_functions(f)) {
		complain("the program calls %s, which its MPI lacks", f->name);
		return ERR_OTHER;
	}
	mpi_function real = o->by_profiling_name ? f->profiling : f->next;
	if (inside) return forward(real, args);
	inside = true;
	int result = f->kind == INIT ? initialize(f, real, args, o) : f->kind == FINALIZE ? finalize(f, real, args, o) : communicate(f, real, args, o);
	inside = false;
	return result;
}

#define LIST_0(prefix) prefix##0
#define LIST_1(prefix) prefix##1
#define LIST_2(prefix) LIST_1(prefix), prefix##2
#define LIST_3(prefix) LIST_2(prefix), prefix##3
#define LIST_4(prefix) LIST_3(prefix), prefix##4
#define LIST_5(prefix) LIST_4(prefix), prefix##5
#define LIST_6(prefix) LIST_5(prefix), prefix##6
#define LIST_7(prefix) LIST_6(prefix), prefix##7
#define LIST_8(prefix) LIST_7(prefix), prefix##8
#define LIST_9(prefix) LIST_8(prefix), prefix##9
#define LIST_10(prefix) LIST_9(prefix), prefix##10
#define LIST_11(prefix) LIST_10(prefix), prefix##11
#define LIST_12(prefix) LIST_11(prefix), prefix##12
#define LIST_13(prefix) LIST_12(prefix), prefix##13

// A function of no arguments is given one that nobody looks at.
#define EXPORT(symbol, id, count, by_profiling_name) \
	__attribute__((visibility("default"))) int symbol(LIST_##count(word a)) { \
		return intercept(id, (word[MOST_ARGS]){LIST_##count(a)}, &(struct origin){(word)__builtin_return_address(0), by_profiling_name}); \
	}
#define ONE(name, count, kind, signature, large) \
	_Static_assert(sizeof signature - 1 == count, "the signature of MPI_" #name); \
	EXPORT(MPI_##name, ID_##name, count, false) EXPORT(PMPI_##name, ID_##name, count, true)
#include "functions.def"
