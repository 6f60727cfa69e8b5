// Turns a call's arguments and results into ops, and keeps the tables of handles in step.
#include "recorder.h"

static int request_count(const struct call *c) { return !has(c, 'n') ? 1 : (int)arg(c, 'n') > 0 ? (int)arg(c, 'n') : 0; }

static struct entry **taken_entries(const struct call *c) { return (struct entry **)c->writer->taken.data; }

// Entries leave their table before MPI frees their handles, which another thread may get again at once.
static void take_entries(struct call *c, enum table table, int letter, int count) {
	struct entry **taken = reserve(&c->writer->taken, count * sizeof *taken);
	for (int i = 0; i < count; i++) taken[i] = arg(c, letter) ? take_entry(table, handle_at(arg(c, letter), i)) : NULL;
	c->taken = count, c->table = table;
}

void before_call(struct call *c) {
	enum kind kind = c->function->kind;
	if (kind == COMPLETE || kind == FREE_REQUEST) take_entries(c, REQUESTS, 'Q', request_count(c));
	else if (kind == FREE_COMM) take_entries(c, COMMS, 'O', 1);
	else if (kind == FREE_WINDOW) take_entries(c, WINDOWS, 'O', 1);
	else if (kind == RECEIVE && has(c, 'E')) take_entries(c, MESSAGES, 'E', 1);
	// Only the status tells who sent how much, so it is asked for even if the program ignores it.
	if (has(c, 'S') && arg(c, 'S') == abi.status_ignore)
		*arg_at(c, 'S') = (word)reserve(&c->writer->statuses, (size_t)(c->taken + 1) * abi.status_size);
}

static struct op sent(const struct call *c, struct comm *comm) {
	return (struct op){OP_SEND, world_rank(comm, (int)arg(c, 'p')), (int)arg(c, 'g'), .comm = comm, .bytes = buffer_bytes(c, false, 0)};
}

static void add_received(const struct call *c, struct op op, word status) {
	const int *fields = (int *)status;
	if (fields[abi.status_source] == abi.proc_null) return;
	op.kind = OP_RECEIVE, op.peer = world_rank(op.comm, fields[abi.status_source]), op.tag = fields[abi.status_tag];
	MPI(Get_elements_x, status, abi.byte, &op.bytes);
	add_op(c->writer, &op);
}

static struct entry *add_request(const struct call *c, struct op op) {
	struct entry *e = add_entry(REQUESTS, handle_out(c, 'Q'), op.comm);
	op.request = e->op.request, e->op = op;
	return e;
}

// Records an op that is blocking or not, by the function's signature.
static void issue(const struct call *c, struct op op) {
	if (has(c, 'Q')) {
		struct entry *e = add_request(c, op);
		e->active = true, op = e->op;
	}
	add_op(c->writer, &op);
}

static void start_requests(const struct call *c) {
	for (int i = 0; i < request_count(c); i++) {
		struct entry *e = find_entry(REQUESTS, handle_at(arg(c, 'Q'), i));
		if (e) e->active = true, add_op(c->writer, &e->op);
	}
}

static void complete(const struct call *c, int request, int status_index) {
	struct entry **taken = taken_entries(c), *e = taken[request];
	if (!e || !e->active) return;
	word status = arg(c, 'S') + (size_t)status_index * abi.status_size;
	struct op done = {OP_CANCELLED, NONE, .request = e->op.request, .comm = e->op.comm};
	int cancelled = 0;
	if (e->cancelling) MPI(Test_cancelled, status, &cancelled);
	if (!cancelled && e->op.kind == OP_POST) {
		add_received(c, done, status);
	} else {
		if (!cancelled) done.kind = e->op.kind == OP_SEND ? OP_SEND_DONE : OP_COLLECTIVE_DONE;
		add_op(c->writer, &done);
	}
	e->active = e->cancelling = false;
	if (!e->persistent) drop_entry(e), taken[request] = NULL;
}

static void complete_requests(const struct call *c) {
	if (has(c, 'F') && !*(int *)arg(c, 'F')) return;
	if (has(c, 'k')) {
		for (int i = 0; i < *(int *)arg(c, 'k'); i++) complete(c, ((int *)arg(c, 'I'))[i], i);
	} else if (has(c, 'i')) {
		if (*(int *)arg(c, 'i') >= 0) complete(c, *(int *)arg(c, 'i'), 0);
	} else {
		for (int i = 0; i < c->taken; i++) complete(c, i, i);
	}
}

static bool has_peer(const struct call *c, int letter) { return !has(c, letter) || (int)arg(c, letter) != abi.proc_null; }

static void receive(const struct call *c, struct comm *comm) {
	struct op op = {OP_POST, NONE, .comm = comm};
	if (!has_peer(c, 'f')) return;
	if (has(c, 'Q')) issue(c, op);
	else add_received(c, op, arg(c, 'S'));
}

static void one_sided(const struct call *c, enum op_kind kind, struct comm *comm) {
	if (!has_peer(c, 'p')) return;
	uint64_t bytes = 0;
	if (has(c, 'n')) bytes = buffer_bytes(c, false, 0);
	else MPI(Type_size_x, arg(c, 't'), &bytes);
	add_op(c->writer, &(struct op){kind, world_rank(comm, (int)arg(c, 'p')), .comm = comm, .bytes = bytes});
}

// A blocking read may stop at the end of the file, which its status tells.
static void file_access(const struct call *c, enum op_kind kind) {
	struct op op = {kind, NONE, .bytes = buffer_bytes(c, false, 0)};
	if (has(c, 'S') && op.bytes) MPI(Get_elements_x, arg(c, 'S'), abi.byte, &op.bytes);
	add_op(c->writer, &op);
}

static void collective(const struct call *c, struct comm *comm) {
	struct op op = {OP_COLLECTIVE, has(c, 'p') ? world_rank(comm, (int)arg(c, 'p')) : NONE, .comm = comm};
	if (comm) size_collective(c, &op), issue(c, op);
}

static struct comm *comm_of_call(const struct call *c) {
	if (has(c, 'C')) return comm_of(handle_arg(c, 'C'));
	struct entry *e = has(c, 'W') ? find_entry(WINDOWS, handle_arg(c, 'W')) : NULL;
	if (c->taken && c->table != REQUESTS) e = taken_entries(c)[0];
	return e ? e->op.comm : NULL;
}

static void record(const struct call *c) {
	struct comm *comm = comm_of_call(c);
	struct entry *e;
	set_comm(c->writer, comm);
	switch (c->function->kind) {
	case PLAIN: case INIT: case FINALIZE: case FREE_REQUEST: case FREE_COMM: case FREE_WINDOW:
		break;
	case SEND:
		if (has_peer(c, 'p')) issue(c, sent(c, comm));
		break;
	case SEND_RECEIVE:
		if (has_peer(c, 'p')) add_op(c->writer, (struct op[]){sent(c, comm)});
		if (has(c, 'S')) receive(c, comm); // MPI_Isendrecv's status does not describe the message
		break;
	case RECEIVE: receive(c, comm); break;
	case PREPARE_SEND:
		if (has_peer(c, 'p')) add_request(c, sent(c, comm))->persistent = true;
		break;
	case PREPARE_RECEIVE:
		if (has_peer(c, 'f')) add_request(c, (struct op){OP_POST, NONE, .comm = comm})->persistent = true;
		break;
	case START: start_requests(c); break;
	case COMPLETE: complete_requests(c); break;
	case CANCEL:
		if ((e = find_entry(REQUESTS, handle_out(c, 'Q')))) e->cancelling = true;
		break;
	case MATCH:
		if (!has(c, 'F') || *(int *)arg(c, 'F')) add_entry(MESSAGES, handle_out(c, 'E'), comm);
		break;
	case NEW_COMM: add_comm(handle_out(c, 'O'), NULL); break;
	case COPY_COMM: add_comm(handle_out(c, 'O'), comm); break;
	case NEW_WINDOW: add_entry(WINDOWS, handle_out(c, 'O'), comm); break;
	case PUT: one_sided(c, OP_PUT, comm); break;
	case GET: one_sided(c, OP_GET, comm); break;
	case FILE_READ: file_access(c, OP_FILE_READ); break;
	case FILE_WRITE: file_access(c, OP_FILE_WRITE); break;
	case BARRIER: case BCAST: case GATHER: case SCATTER: case ALLTOALL: case REDUCE: case REDUCE_SCATTER:
		collective(c, comm);
		break;
	}
}

void after_call(struct call *c, bool succeeded) {
	if (succeeded) record(c);
	for (int i = c->taken - 1; i >= 0; i--) {
		struct entry *e = taken_entries(c)[i];
		if (succeeded && c->function->kind != COMPLETE) drop_entry(e);
		else if (e) restore_entry(c->table, e);
	}
}
