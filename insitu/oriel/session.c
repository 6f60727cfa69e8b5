/* Starting and stopping. Every rank makes the same collective calls, whatever has failed on it. */
#include "internal.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

static const double DEFAULT_BUFFER_MIB = 4096;
static const double EXPECTED_WAIT = 30; /* seconds for an oriel that is known to be running */
static const double STRAGGLERS = 3;     /* seconds more for the other clients that were waiting, which may have been killed */
static const double FAREWELL = 1;       /* seconds to get the last message out */

static double setting(const oriel *o, const char *name, double fallback) {
	const char *text = getenv(name);
	if (!text || !*text) return fallback;
	char *end;
	double value = strtod(text, &end);
	if (!*end && value >= 0 && value <= 1e9) return value;
	if (o->group.rank == 0) oriel_warn("%s is \"%s\", which is not a plain number; using %g", name, text, fallback);
	return fallback;
}

/* Reports whether every rank says yes. */
static bool all(oriel *o, bool yes) {
	char any_no = !yes;
	return oriel_combine(o, &any_no, 1) && !any_no;
}

/* oriel's ranks make the matching calls on the world: see mpi/rendezvous.go. Names differ
 * if some bit is set on one rank and clear on another. */
static bool job_spans_hosts(oriel *o) {
	unsigned char bits[2][NAME_BYTES], differ = 0;
	for (int i = 0; i < NAME_BYTES; i++) bits[1][i] = ~(bits[0][i] = (unsigned char)o->place.host[i]);
	o->group.combine(o->group.world, bits, sizeof bits);
	for (int i = 0; i < NAME_BYTES; i++) differ |= bits[0][i] & bits[1][i];
	return differ;
}

static bool share_token(oriel *o) {
	unsigned char secret[HALF_TOKEN] = {0};
	bool made = o->group.rank != 0 || getentropy(secret, sizeof secret) == 0;
	bool shared = oriel_combine(o, secret, sizeof secret);
	for (int i = 0; i < HALF_TOKEN; i++) snprintf(o->token + 2 * i, 3, "%02x", secret[i]);
	return made && shared;
}

/* A batch at a time, so that only rank 0 needs memory for all. */
static bool gather_places(oriel *o) {
	enum { BATCH = 128 };
	for (int first = 0; first < o->group.size; first += BATCH) {
		struct place batch[BATCH];
		size_t bytes = sizeof *batch * (size_t)(o->group.size - first < BATCH ? o->group.size - first : BATCH);
		memset(batch, 0, bytes);
		if (o->group.rank >= first && o->group.rank < first + BATCH) batch[o->group.rank - first] = o->place;
		if (!oriel_combine(o, batch, bytes)) return false;
		if (o->places) memcpy(o->places + first, batch, bytes);
	}
	return true;
}

static bool open_rank(oriel *o, const char *name) {
	const char *where = getenv("ORIEL_LISTEN");
	if (where && !*where) where = NULL;
	if (o->group.shares_world && job_spans_hosts(o) && !where) where = "host";
	bool ready = share_token(o) && oriel_check_name(o, "the simulation", name) == 0 && oriel_listen(o, where);
	if (o->group.rank == 0) {
		o->places = calloc((size_t)o->group.size, sizeof *o->places);
		o->control.samples = calloc(KEPT_SAMPLES, sizeof *o->control.samples);
		ready = ready && o->places && o->control.samples;
	}
	return gather_places(o) && ready && oriel_serve(o);
}

static bool announce(oriel *o, const char *name, bool ready) {
	char text[ADDRESS_TEXT_BYTES] = {0};
	if (ready && o->group.rank == 0) {
		const char *job = getenv("SLURM_JOB_ID");
		snprintf(text, sizeof text, ADDRESS_MAGIC "name %s\nranks %d\nhost %s\naddress %s\ntoken %s\njob %.32s\n", name,
		         o->group.size, o->place.host, o->place.address, o->token, job ? job : "");
		ready = oriel_write_address(o, name, text) || o->group.shares_world;
	}
	if (o->group.shares_world) o->group.combine(o->group.world, text, sizeof text);
	return ready;
}

/* All ranks wait until rank 0 finds that done holds, or its time is up. */
static void await(oriel *o, bool (*done)(struct control *, double), double argument, double seconds) {
	for (double began = oriel_now(), deadline = began + seconds;; oriel_back_off(began)) {
		char waiting = 0;
		if (o->group.rank == 0) {
			pthread_mutex_lock(&o->control.lock);
			waiting = !done(&o->control, argument) && oriel_now() < deadline;
			pthread_mutex_unlock(&o->control.lock);
		}
		if (!oriel_combine(o, &waiting, 1) || !waiting) return;
	}
}

void oriel_uncouple(oriel *o) {
	o->coupled = false;
	oriel_stop_serving(o);
	oriel_stop_listening(o);
}

static oriel *started;
static pthread_mutex_t started_lock = PTHREAD_MUTEX_INITIALIZER;

void oriel_abandon(void) {
	pthread_mutex_lock(&started_lock);
	for (oriel *o = started; o; o = o->next)
		if (o->process == getpid()) oriel_uncouple(o);
	pthread_mutex_unlock(&started_lock);
}

/* exit may have interrupted anything, so this waits for nothing. A forked child leaves its parent's files alone. */
__attribute__((destructor)) static void tidy_at_exit(void) {
	if (pthread_mutex_trylock(&started_lock) != 0) return;
	for (const oriel *o = started; o; o = o->next)
		if (o->process == getpid()) oriel_remove_files(o);
	pthread_mutex_unlock(&started_lock);
}

static void enlist(oriel *o) {
	pthread_mutex_lock(&started_lock);
	o->process = getpid();
	o->next = started;
	started = o;
	pthread_mutex_unlock(&started_lock);
}

static void delist(const oriel *o) {
	pthread_mutex_lock(&started_lock);
	oriel **link = &started;
	while (*link != o) link = &(*link)->next;
	*link = o->next;
	pthread_mutex_unlock(&started_lock);
}

static oriel *new_state(const oriel_group *group) {
	oriel *o = calloc(1, sizeof *o);
	if (!o) return NULL;
	o->group = group ? *group : (oriel_group){.size = 1};
	o->step = o->highest_step = INT64_MIN;
	o->last_step = INT64_MAX;
	o->listener = o->address_file = o->folder_lock = o->wake[0] = o->wake[1] = -1;
	o->slot_limit = (size_t)(setting(o, "ORIEL_BUFFER_MIB", DEFAULT_BUFFER_MIB) * (1 << 20) / OFFERS);
	o->gpu_limit = (size_t)(setting(o, "ORIEL_GPU_BUFFER_MIB", (double)o->slot_limit * OFFERS / (1 << 20)) * (1 << 20));
	o->affordable_slots = OFFERS;
	gethostname(o->place.host, NAME_BYTES - 1);
	pthread_mutex_init(&o->control.lock, NULL);
	for (struct slot *s = o->slots; s < o->slots + SLOTS; s++) {
		pthread_mutex_init(&s->lock, NULL);
		s->claimed = true;
	}
	return o;
}

static bool have_come(struct control *c, double count) { return c->arrivals >= count; }

static void await_clients(oriel *o) {
	double named = setting(o, "ORIEL_CLIENTS", 0);
	int known = o->awaited + (o->group.shares_world != 0);
	double seconds = setting(o, "ORIEL_WAIT", known || named > 0 ? EXPECTED_WAIT : 0);
	await(o, have_come, named > 1 ? named : 1, seconds);
	await(o, have_come, known, seconds < STRAGGLERS ? seconds : STRAGGLERS);
}

oriel *oriel_start(const char *name, const oriel_group *group) {
	oriel *o = new_state(group);
	if (!o) return NULL;
	o->coupled = all(o, announce(o, name, all(o, open_rank(o, name))));
	enlist(o);
	if (o->coupled) {
		await_clients(o);
		o->pace.conferred = oriel_now();
		return o;
	}
	if (o->group.rank == 0) oriel_warn("the run goes on without oriel");
	oriel_uncouple(o);
	return o;
}

static bool have_fetched_all(struct control *c, double since) {
	for (struct client *v = c->clients; v; v = v->next)
		if (oriel_has_offers(v) && !v->lagging && oriel_is_present(v) && oriel_now() - since < v->patience) return false;
	return true;
}

static bool have_left(struct control *c, double unused) {
	(void)unused;
	for (struct client *v = c->clients; v; v = v->next)
		if (oriel_is_present(v)) return false;
	return true;
}

static void say_farewell(oriel *o) {
	struct control *c = &o->control;
	pthread_mutex_lock(&c->lock);
	oriel_offer_spare(o);
	pthread_mutex_unlock(&c->lock);
	oriel_wake_server(o);
	await(o, have_fetched_all, oriel_now(), INFINITY);

	pthread_mutex_lock(&c->lock);
	if (c->replay.next < c->replay.count) oriel_diverge(c, NOT_REACHED);
	c->ended = true;
	pthread_mutex_unlock(&c->lock);
	oriel_wake_server(o);
	await(o, have_left, 0, FAREWELL);
}

void oriel_stop(oriel *o) {
	if (!o) return;
	if (o->in_step) oriel_end_step(o);
	if (o->coupled) say_farewell(o);
	delist(o);
	oriel_uncouple(o);
	oriel_free_slots(o);
	oriel_free_gpus(o);
	pthread_mutex_destroy(&o->control.lock);
	free(o->control.replay.changes);
	free(o->control.asks);
	free(o->control.history);
	free(o->control.samples);
	free(o->places);
	free(o);
}
