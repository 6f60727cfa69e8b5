// Turns a call's arguments and results into ops, and keeps the tables of handles in step.
#include "recorder.h"

#include <string.h>

static int request_count(const struct call *c) { return !has(c, 'n') ? 1 : (int)arg(c, 'n') > 0 ? (int)arg(c, 'n') : 0; }

// MPI overwrites the handles that it frees.
static void keep_handles(struct call *c, enum table table, int letter, int count) {
	size_t size = (size_t)count * abi.handle_size;
	if (!size || !(c->handles = arg(c, letter))) return;
	memcpy(reserve(&c->writer->handles, size), (void *)c->handles, size);
	c->table = table, c->objects = count, c->births = count_births();
}

static word former_handle(const struct call *c, int i) { return handle_at((word)c->writer->handles.data, i); }

// Returns the entry of an object if the call has freed that, or else NULL. The caller drops it.
static struct entry *take_freed(const struct call *c, int i) {
	return former_handle(c, i) == handle_at(c->handles, i) ? NULL : take_entry(c->table, former_handle(c, i), c->births);
}

// Comes before the cancellation itself, which may end another thread's wait.
static void note_cancel(const struct call *c) {
	struct entry *e = arg(c, 'Q') ? find_entry(REQUESTS, handle_out(c, 'Q')) : NULL;
	if (e) e->cancelling = true;
}

void before_call(struct call *c) {
	enum kind kind = c->function->kind;
	if (kind == COMPLETE || kind == FREE_REQUEST) keep_handles(c, REQUESTS, 'Q', request_count(c));
	else if (kind == FREE_COMM) keep_handles(c, COMMS, 'O', 1);
	else if (kind == FREE_WINDOW) keep_handles(c, WINDOWS, 'O', 1);
	else if (kind == RECEIVE && has(c, 'E')) keep_handles(c, MESSAGES, 'E', 1);
	else if (kind == CANCEL) note_cancel(c);
	// Only the status tells who sent how much, so it is asked for even if the program ignores it.
	if (has(c, 'S') && arg(c, 'S') == abi.status_ignore)
		*arg_at(c, 'S') = (word)reserve(&c->writer->statuses, (size_t)(c->objects + 1) * abi.status_size);
}

static struct op sent(const struct call *c, struct comm *comm) {
	return (struct op){OP_SEND, world_rank(comm, (int)arg(c, 'p')), (int)arg(c, 'g'), .comm = comm, .bytes = buffer_bytes(c, SENDING, 0)};
}

static uint64_t bytes_in(word status) {
	uint64_t bytes = 0;
	MPI(Get_elements_x, status, abi.byte, &bytes);
	return bytes;
}

static void add_received(const struct call *c, struct op op, word status) {
	const int *fields = (int *)status;
	op.kind = OP_RECEIVE, op.peer = world_rank(op.comm, fields[abi.status_source]), op.tag = fields[abi.status_tag], op.bytes = bytes_in(status);
	add_op(c->writer, &op);
}

static struct entry *add_request(const struct call *c, struct op op) {
	bool persistent = has(c, 'R');
	struct entry *e = add_entry(REQUESTS, handle_out(c, persistent ? 'R' : 'Q'), op.comm);
	op.request = e->op.request, e->op = op, e->active = !persistent;
	return e;
}

// Records an op that is blocking, non-blocking or persistent, by the function's signature.
static void issue(const struct call *c, struct op op) {
	if (has(c, 'R')) add_request(c, op);
	else add_op(c->writer, has(c, 'Q') ? &add_request(c, op)->op : &op);
}

static void start_requests(const struct call *c) {
	for (int i = 0; i < request_count(c); i++) {
		struct entry *e = find_entry(REQUESTS, handle_at(arg(c, 'Q'), i));
		if (e) e->active = true, add_op(c->writer, &e->op);
	}
}

static void add_end(const struct call *c, enum op_kind kind, const struct entry *e) {
	add_op(c->writer, &(struct op){kind, NONE, .request = e->op.request, .comm = e->op.comm});
}

static void end_request(const struct call *c, struct entry *e, word status) {
	int cancelled = 0;
	if (e->cancelling) MPI(Test_cancelled, status, &cancelled);
	if (cancelled) add_end(c, OP_CANCELLED, e);
	else if (e->op.kind == OP_RECEIVE) add_op(c->writer, &e->op);
	else if (e->op.kind == OP_POST) add_received(c, e->op, status);
	else if (e->op.kind == OP_FILE_READ) add_op(c->writer, &(struct op){OP_FILE_READ, NONE, .bytes = e->op.bytes ? bytes_in(status) : 0});
	else add_end(c, e->op.kind == OP_SEND ? OP_SEND_DONE : OP_COLLECTIVE_DONE, e);
	e->active = e->cancelling = false;
}

// A persistent request keeps its handle, and its entry.
static void complete(const struct call *c, int request, int status_index) {
	struct entry *freed = take_freed(c, request), *e = freed ? freed : find_entry(REQUESTS, handle_at(c->handles, request));
	if (e && e->active) end_request(c, e, arg(c, 'S') + (size_t)status_index * abi.status_size);
	drop_entry(freed);
}

static void complete_requests(const struct call *c) {
	if (has(c, 'F') && !*(int *)arg(c, 'F')) return;
	if (has(c, 'k')) {
		for (int i = 0; i < *(int *)arg(c, 'k'); i++) complete(c, ((int *)arg(c, 'I'))[i], i);
	} else if (has(c, 'i')) {
		if (*(int *)arg(c, 'i') >= 0) complete(c, *(int *)arg(c, 'i'), 0);
	} else {
		for (int i = 0; i < c->objects; i++) complete(c, i, i);
	}
}

static bool has_peer(const struct call *c, int letter) { return !has(c, letter) || (int)arg(c, letter) != abi.proc_null; }

// A matched message without an entry is MPI_MESSAGE_NO_PROC.
static void receive(const struct call *c, struct comm *comm) {
	struct op op = {OP_POST, NONE, .comm = comm};
	if (!has_peer(c, 'f') || !comm) return;
	if (has(c, 'S')) add_received(c, op, arg(c, 'S'));
	else issue(c, op);
}

// MPICH leaves the status of MPI_Isendrecv unset, so the request keeps the message that the arguments describe.
static void receive_as_asked(const struct call *c, struct comm *comm) {
	if (!has_peer(c, 'f') || !comm) return;
	int tag = (int)arg(c, 'G'); // MPI_ANY_TAG is negative
	struct op message = {OP_RECEIVE, world_rank(comm, (int)arg(c, 'f')), tag < 0 ? 0 : tag, .comm = comm, .bytes = buffer_bytes(c, RECEIVING, 0)};
	add_op(c->writer, &(struct op){OP_POST, NONE, .request = add_request(c, message)->op.request, .comm = comm});
}

static void one_sided(const struct call *c, struct comm *comm) {
	enum kind kind = c->function->kind;
	if (!has_peer(c, 'p')) return;
	int target = world_rank(comm, (int)arg(c, 'p'));
	if (kind != GET && !(has(c, 'o') && handle_arg(c, 'o') == abi.no_op)) // a swap also sends the value to compare with
		add_op(c->writer, &(struct op){OP_PUT, target, .comm = comm, .bytes = (kind == SWAP ? 2 : 1) * buffer_bytes(c, SENDING, 0)});
	if (kind != PUT) add_op(c->writer, &(struct op){OP_GET, target, .comm = comm, .bytes = buffer_bytes(c, RECEIVING, 0)});
}

// A read may stop at the end of the file, which its status tells. So a non-blocking one counts when it completes.
static void file_access(const struct call *c, enum op_kind kind) {
	struct op op = {kind, NONE, .bytes = buffer_bytes(c, SENDING, 0)};
	if (has(c, 'S') && op.bytes) op.bytes = bytes_in(arg(c, 'S'));
	if (has(c, 'Q')) add_request(c, op);
	else add_op(c->writer, &op);
}

static void collective(const struct call *c, struct comm *comm) {
	struct op op = {OP_COLLECTIVE, NONE, .comm = comm};
	if (has(c, 'p')) op.peer = (int)arg(c, 'p') == abi.root ? world.rank : world_rank(comm, (int)arg(c, 'p'));
	if (comm) size_collective(c, &op), issue(c, op);
}

static struct comm *comm_of_call(const struct call *c, const struct entry *freed) {
	if (has(c, 'C')) return comm_of(handle_arg(c, 'C'));
	const struct entry *e = has(c, 'W') ? find_entry(WINDOWS, handle_arg(c, 'W')) : freed;
	return e ? e->op.comm : NULL;
}

static void record(const struct call *c, const struct entry *freed) {
	struct comm *comm = comm_of_call(c, freed);
	set_comm(c->writer, comm);
	switch (c->function->kind) {
	case PLAIN: case INIT: case FINALIZE: case CANCEL: case FREE_COMM: case FREE_WINDOW:
		break;
	case SEND:
		if (has_peer(c, 'p')) issue(c, sent(c, comm));
		break;
	case SEND_RECEIVE:
		if (has_peer(c, 'p')) add_op(c->writer, (struct op[]){sent(c, comm)});
		if (has(c, 'S')) receive(c, comm);
		else receive_as_asked(c, comm);
		break;
	case RECEIVE: receive(c, comm); break;
	case START: start_requests(c); break;
	case COMPLETE: complete_requests(c); break;
	case FREE_REQUEST: // nobody will learn when such a send is done, so it ends here, as it does in OTF2
		if (freed && freed->active && freed->op.kind == OP_SEND) add_end(c, OP_SEND_DONE, freed);
		break;
	case MATCH:
		if (has_peer(c, 'f') && (!has(c, 'F') || *(int *)arg(c, 'F'))) add_entry(MESSAGES, handle_out(c, 'E'), comm);
		break;
	case NEW_COMM: add_comm(handle_out(c, 'O'), NULL); break;
	case COPY_COMM: add_comm(handle_out(c, 'O'), comm); break;
	case NEW_WINDOW: add_entry(WINDOWS, handle_out(c, 'O'), comm); break;
	case PUT: case GET: case FETCH: case SWAP: one_sided(c, comm); break;
	case FILE_READ: file_access(c, OP_FILE_READ); break;
	case FILE_WRITE: file_access(c, OP_FILE_WRITE); break;
	case BARRIER: case BCAST: case GATHER: case SCATTER: case ALLTOALL: case REDUCE: case EXSCAN: case REDUCE_SCATTER:
	case NEIGHBOUR_GATHER: case NEIGHBOUR_ALLTOALL:
		collective(c, comm);
		break;
	}
}

void after_call(const struct call *c, bool succeeded) {
	if (!succeeded) { // even so it may have freed some, as it does the request of a truncated message
		for (int i = 0; i < c->objects; i++) drop_entry(take_freed(c, i));
		return;
	}
	struct entry *freed = c->objects && c->function->kind != COMPLETE ? take_freed(c, 0) : NULL;
	record(c, freed);
	drop_entry(freed);
}
