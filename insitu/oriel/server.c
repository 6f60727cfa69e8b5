/* The thread that talks to oriel. It never blocks on a socket, calls no MPI, and takes no signals. */
#include "internal.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

enum { LEAST_CONNECTIONS = 32, MAX_CONNECTIONS = 2048, RUNS_AT_ONCE = 512, TICK_MS = 100 };
static const double GREETING_LIMIT = 10, IDLE_LIMIT = 120; /* seconds */

enum phase { GREETING, CONTROLLING, IDLE, AWAITING_STEP, SENDING };

struct connection {
	int socket; /* -1 if there is none */
	enum phase phase;
	double active;
	union {
		struct hello hello;
		struct message message;
		struct request request;
	} in;
	size_t received;
	/* The answer to a request. Its length goes first, while sent is negative. */
	struct slot *slot;
	struct snapshot *snapshot; /* unless NULL, bytes are there only once they are staged */
	struct loan *loans;
	const char *bytes;
	int64_t length, sent;
	/* A connection that is CONTROLLING has these. */
	struct client *client;
	struct outbox *outbox;
	bool has_more;
};

struct server {
	oriel *o;
	/* The simulation needs its descriptors too, so there is a limit. Further callers wait in the listener's backlog. */
	struct connection connections[MAX_CONNECTIONS];
	int used, limit, clients;
	struct pollfd watched[MAX_CONNECTIONS + 2];
	double listen_after;
};

static bool would_block(void) { return errno == EAGAIN || errno == EWOULDBLOCK || errno == EINTR; }

static void drop(struct server *s, struct connection *c) {
	close(c->socket);
	c->socket = -1;
	free(c->outbox);
	free(c->loans);
	c->outbox = NULL;
	c->loans = NULL;
	if (!c->client) return;
	pthread_mutex_lock(&s->o->control.lock);
	oriel_remove_client(&s->o->control, c->client);
	pthread_mutex_unlock(&s->o->control.lock);
	c->client = NULL;
	s->clients--;
}

/* Returns 1 once c->in holds a whole record, 0 if more must come, and -1 if none will. */
static int receive(struct connection *c, size_t size) {
	ssize_t got = recv(c->socket, (char *)&c->in + c->received, size - c->received, 0);
	if (got <= 0) return got < 0 && would_block() ? 0 : -1;
	c->received = (c->received + (size_t)got) % size;
	return c->received == 0;
}

/* For the first few bytes of a connection, which always fit. */
static bool send_whole(struct connection *c, const void *bytes, size_t count) {
	return send(c->socket, bytes, count, MSG_NOSIGNAL) == (ssize_t)count;
}

/* Half of the connections are kept for data. When the rest are taken, a client that has fallen silent gives way. */
static bool has_room_for_client(struct server *s) {
	for (struct connection *c = s->connections; c < s->connections + s->used && s->clients >= s->limit / 2; c++)
		if (c->client && oriel_now() - c->active > LEASE) drop(s, c);
	return s->clients < s->limit / 2;
}

static bool welcome(struct server *s, struct connection *c) {
	if (has_room_for_client(s) && (c->outbox = calloc(1, sizeof *c->outbox))) {
		pthread_mutex_lock(&s->o->control.lock);
		s->clients += (c->client = oriel_add_client(&s->o->control)) != NULL;
		pthread_mutex_unlock(&s->o->control.lock);
	}
	c->phase = CONTROLLING;
	return send_whole(c, &(struct message){.kind = c->client ? PING : TAKEN}, sizeof(struct message)) && c->client;
}

static bool greet(struct server *s, struct connection *c) {
	int whole = receive(c, sizeof c->in.hello);
	if (whole <= 0) return whole == 0;
	volatile char differ = 0; /* the time taken must not tell how much was right */
	for (int i = 0; i < HALF_TOKEN; i++) differ |= c->in.hello.token[i] ^ s->o->token[i];
	if (differ) {
		send_whole(c, (char[HALF_TOKEN]){0}, HALF_TOKEN);
		return false;
	}
	c->phase = IDLE;
	if (!send_whole(c, s->o->token + HALF_TOKEN, HALF_TOKEN)) return false;
	return c->in.hello.purpose == FOR_CONTROL ? s->o->group.rank == 0 && welcome(s, c) : c->in.hello.purpose == FOR_DATA;
}

static bool hear(struct server *s, struct connection *c) {
	int whole;
	while ((whole = receive(c, sizeof c->in.message)) > 0) {
		c->active = oriel_now();
		pthread_mutex_lock(&s->o->control.lock);
		bool understood = oriel_receive(s->o, c->client, &c->in.message);
		pthread_mutex_unlock(&s->o->control.lock);
		if (!understood) return false;
	}
	return whole == 0;
}

static bool tell(struct server *s, struct connection *c) {
	struct outbox *out = c->outbox;
	if (out->sent == out->bytes) {
		pthread_mutex_lock(&s->o->control.lock);
		c->has_more = oriel_compose(s->o, c->client, out);
		pthread_mutex_unlock(&s->o->control.lock);
	}
	if (out->bytes == 0) return true;
	ssize_t sent = send(c->socket, (char *)out->messages + out->sent, out->bytes - out->sent, MSG_NOSIGNAL);
	if (sent > 0) out->sent += (size_t)sent;
	return sent >= 0 || would_block();
}

static void answer_whole(struct connection *c, const void *bytes, size_t length) {
	c->in.request = (struct request){.serial = c->in.request.serial, .run = (int64_t)length, .count = {1, 1, 1}};
	c->bytes = bytes;
	c->length = (int64_t)length;
}

/* Returns the bytes that a request asks for, or MALFORMED unless all lie within an entry's. */
static int64_t measure(const struct request *r, const struct entry *e) {
	int64_t held = oriel_entry_bytes(e), length = r->run;
	if (r->offset < 0 || r->run < 1 || r->run > held || r->offset > held - r->run) return MALFORMED;
	int64_t left = held - r->offset - r->run;
	for (int i = 0; i < 3; i++) {
		if (r->count[i] < 1 || r->count[i] > held / length || r->stride[i] < 0) return MALFORMED;
		if (r->count[i] > 1 && r->stride[i] > left / (r->count[i] - 1)) return MALFORMED;
		left -= r->stride[i] * (r->count[i] - 1);
		length *= r->count[i];
	}
	return length;
}

static void answer_with_loans(struct connection *c, const struct slot *slot) {
	size_t count;
	free(c->loans);
	c->loans = oriel_list_loans(slot, &count);
	answer_whole(c, c->loans, count * sizeof *c->loans);
}

/* A snapshot is lost if the simulation resets its GPU. */
static void answer_with_entry(struct connection *c, const struct slot *slot, int64_t entry) {
	const struct position *p = &slot->positions[entry];
	const char *bytes = p->snapshot ? oriel_staged_bytes(p->snapshot) : slot->bytes;
	if (!bytes) return;
	c->snapshot = p->snapshot;
	c->bytes = bytes + p->offset;
	c->length = measure(&c->in.request, &slot->entries[entry]);
}

static void answer_from(struct connection *c, struct slot *slot) {
	const struct request *r = &c->in.request;
	c->slot = slot;
	if (slot->refusal) {
		c->length = slot->refusal;
	} else if (r->entry == MANIFEST) {
		answer_whole(c, slot->entries, slot->count * sizeof *slot->entries);
	} else if (r->entry == LOANS) {
		answer_with_loans(c, slot);
	} else if (r->entry < 0 || r->entry >= (int64_t)slot->count) {
		c->length = MALFORMED;
	} else {
		answer_with_entry(c, slot, r->entry);
	}
}

/* Rank 0 offers a step when it has finished its own part, so this rank may still be at work. */
static void find_answer(oriel *o, struct connection *c) {
	int64_t serial = c->in.request.serial;
	bool coming = serial > o->newest_serial;
	c->slot = NULL;
	c->snapshot = NULL;
	c->length = GONE;
	c->sent = -(int64_t)sizeof c->length;
	if (c->in.request.entry == PLACES && o->places) answer_whole(c, o->places, (size_t)o->group.size * sizeof *o->places);
	for (struct slot *slot = o->slots; serial > 0 && !coming && slot < o->slots + SLOTS; slot++) {
		pthread_mutex_lock(&slot->lock);
		if (slot->serial == serial && !(coming = slot->claimed)) answer_from(c, slot);
		pthread_mutex_unlock(&slot->lock);
	}
	c->phase = coming ? AWAITING_STEP : SENDING;
}

static int list_runs(struct connection *c, struct iovec *runs) {
	const struct request *r = &c->in.request;
	int count = 0;
	if (c->sent < 0) runs[count++] = (struct iovec){(char *)(&c->length + 1) + c->sent, (size_t)-c->sent};
	for (int64_t at = c->sent < 0 ? 0 : c->sent; at < c->length && count < RUNS_AT_ONCE; count++) {
		int64_t run = at / r->run, within = at % r->run, offset = r->offset + within;
		for (int i = 0; i < 3; run /= r->count[i++]) offset += run % r->count[i] * r->stride[i];
		int64_t length = r->run - within < (1 << 20) ? r->run - within : 1 << 20;
		runs[count] = (struct iovec){(char *)c->bytes + offset, (size_t)length};
		at += length;
	}
	return count;
}

/* Returns how many of some runs are on the host, or -1 if the GPU fails. It stages only the first that is not, so that
 * nobody waits long for the slot or for this thread. */
static int stage_runs(struct connection *c, const struct iovec *runs, int count) {
	bool busy = false;
	for (int i = c->sent < 0; i < count; i++) {
		if (oriel_is_staged(c->snapshot, runs[i].iov_base, runs[i].iov_len)) continue;
		if (busy) return i;
		if (!(busy = oriel_stage(c->snapshot, runs[i].iov_base, runs[i].iov_len))) return -1;
	}
	return count;
}

/* The slot is locked for one call at a time. If the simulation has taken it back since, the answer breaks off. */
static bool send_answer(struct connection *c) {
	struct iovec runs[RUNS_AT_ONCE];
	int count = list_runs(c, runs);
	if (c->slot) pthread_mutex_lock(&c->slot->lock);
	bool intact = !c->slot || c->slot->serial == c->in.request.serial;
	if (intact && c->snapshot) intact = (count = stage_runs(c, runs, count)) >= 0;
	ssize_t sent = intact ? sendmsg(c->socket, &(struct msghdr){.msg_iov = runs, .msg_iovlen = count}, MSG_NOSIGNAL) : 0;
	bool failed = !intact || (sent < 0 && !would_block());
	if (c->slot) pthread_mutex_unlock(&c->slot->lock);
	if (sent > 0) c->sent += sent;
	if (c->sent >= 0 && c->sent >= c->length) c->phase = IDLE;
	return !failed;
}

/* Returns false if the connection is over. */
static bool attend(struct server *s, struct connection *c, bool stirred) {
	double now = oriel_now();
	if (c->phase == CONTROLLING) return (!stirred || hear(s, c)) && tell(s, c);
	if (c->phase == GREETING) return now - c->active < GREETING_LIMIT && (!stirred || greet(s, c));
	if (c->phase == AWAITING_STEP && stirred) return false; /* a caller that waits says nothing, so it has hung up */
	if (c->phase != AWAITING_STEP && !stirred) return now - c->active < IDLE_LIMIT;
	c->active = now;
	if (c->phase == IDLE) {
		int whole = receive(c, sizeof c->in.request);
		if (whole <= 0) return whole == 0;
	}
	if (c->phase != SENDING) find_answer(s->o, c);
	return c->phase != SENDING || send_answer(c);
}

/* Prefers a free place to that of the caller who has been slowest to show a token, or of a transfer that has stalled. */
static struct connection *vacancy(struct server *s) {
	struct connection *slowest = NULL;
	double now = oriel_now();
	for (struct connection *c = s->connections; c < s->connections + s->used; c++) {
		if (c->socket < 0) return c;
		if (!c->client && now - c->active > (c->phase == GREETING ? 1 : LEASE) && (!slowest || c->active < slowest->active)) slowest = c;
	}
	if (s->used == s->limit) return slowest;
	s->connections[s->used] = (struct connection){.socket = -1};
	return &s->connections[s->used++];
}

static void admit(struct server *s) {
	struct connection *c = vacancy(s);
	int socket = c ? accept(s->o->listener, NULL, NULL) : -1;
	if (socket < 0) {
		if (c && !would_block()) s->listen_after = oriel_now() + 0.1; /* out of descriptors, perhaps: do not spin */
		return;
	}
	if (c->socket >= 0) drop(s, c);
	*c = (struct connection){.socket = socket, .active = oriel_now()};
	setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)); /* it fails on a local socket */
	if (!oriel_prepare_descriptor(socket)) drop(s, c);
}

static bool has_more_to_send(const struct connection *c) {
	return c->client ? c->outbox->sent < c->outbox->bytes || c->has_more : c->phase == SENDING;
}

static void serve_once(struct server *s) {
	enum { WAKE, LISTENER, FIRST };
	struct pollfd *watched = s->watched;
	while (s->used > 0 && s->connections[s->used - 1].socket < 0) s->used--;
	bool listening = vacancy(s) && oriel_now() >= s->listen_after, alone = listening;
	for (int i = 0; i < s->used; i++) {
		struct connection *c = &s->connections[i];
		watched[FIRST + i] = (struct pollfd){c->socket, (c->phase == SENDING ? 0 : POLLIN) | (has_more_to_send(c) ? POLLOUT : 0), 0};
		alone &= c->socket < 0;
	}
	watched[WAKE] = (struct pollfd){s->o->wake[0], POLLIN, 0};
	watched[LISTENER] = (struct pollfd){listening ? s->o->listener : -1, POLLIN, 0};
	bool touching = false;
	for (int i = 0; i < SLOTS; i++) touching |= oriel_touch_ahead(&s->o->slots[i]);
	if (poll(watched, (nfds_t)(FIRST + s->used), touching ? 0 : alone ? -1 : TICK_MS) < 0) oriel_nap(0.01);
	char drained[64];
	while (watched[WAKE].revents && read(s->o->wake[0], drained, sizeof drained) > 0) continue;
	for (int i = 0; i < s->used; i++) {
		struct connection *c = &s->connections[i];
		if (c->socket >= 0 && !attend(s, c, watched[FIRST + i].revents)) drop(s, c);
	}
	if (watched[LISTENER].revents) admit(s);
}

static void *serve(void *state) {
	struct server *s = state;
	while (!s->o->stopping) serve_once(s);
	for (struct connection *c = s->connections; c < s->connections + s->used; c++) {
		if (c->client && hear(s, c)) tell(s, c); /* a client that is stopped finds the last messages later */
		if (c->socket >= 0) drop(s, c);
	}
	free(s);
	return NULL;
}

static int choose_limit(void) {
	struct rlimit descriptors = {0};
	getrlimit(RLIMIT_NOFILE, &descriptors);
	rlim_t quarter = descriptors.rlim_cur / 4;
	return quarter < LEAST_CONNECTIONS ? LEAST_CONNECTIONS : quarter < MAX_CONNECTIONS ? (int)quarter : MAX_CONNECTIONS;
}

bool oriel_serve(oriel *o) {
	struct server *s = calloc(1, sizeof *s);
	if (s && pipe(o->wake) == 0 && oriel_prepare_descriptor(o->wake[0]) && oriel_prepare_descriptor(o->wake[1])) {
		s->o = o;
		s->limit = choose_limit();
		sigset_t all, before;
		sigfillset(&all);
		pthread_sigmask(SIG_SETMASK, &all, &before);
		o->serving = (errno = pthread_create(&o->server, NULL, serve, s)) == 0;
		pthread_sigmask(SIG_SETMASK, &before, NULL);
	}
	if (o->serving) return true;
	oriel_warn("rank %d cannot start its thread: %s", o->group.rank, strerror(errno));
	free(s);
	return false;
}

void oriel_wake_server(oriel *o) {
	ssize_t written = o->serving ? write(o->wake[1], "", 1) : 0;
	(void)written; /* a full pipe wakes it as well */
}

void oriel_stop_serving(oriel *o) {
	o->stopping = true;
	oriel_wake_server(o);
	if (o->serving) pthread_join(o->server, NULL);
	o->serving = false;
	for (int i = 0; i < 2; i++) {
		if (o->wake[i] >= 0) close(o->wake[i]);
		o->wake[i] = -1;
	}
}
