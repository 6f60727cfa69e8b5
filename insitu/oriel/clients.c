/* The clients that are attached to rank 0, and what they ask for. */
#include "internal.h"

#include <stdlib.h>
#include <string.h>

static const double WATCHING = 5; /* seconds that a viewer may spend on a step before it counts as stalled */

struct client *oriel_add_client(struct control *c) {
	struct client *v = calloc(1, sizeof *v);
	if (!v) return NULL;
	v->heard = oriel_now();
	v->last_due = INT64_MIN;
	v->next = c->clients;
	return c->clients = v;
}

/* Its slots, its pause and its hold go with it. The changes that it has asked for are still made. */
void oriel_remove_client(struct control *c, struct client *v) {
	struct client **link = &c->clients;
	while (*link != v) link = &(*link)->next;
	*link = v->next;
	for (size_t i = 0; i < c->ask_count; i++)
		if (c->asks[i].client == v) c->asks[i].client = NULL;
	free(v->brought.changes);
	free(v);
}

bool oriel_is_present(struct client *v) {
	if (!v->attached) return false;
	bool present = oriel_now() - v->heard < (v->patience < LEASE ? v->patience : LEASE);
	if (!present) v->wants_pause = v->advance = false;
	return present;
}

static bool add_replayed(struct replay *r, const struct message *m) {
	if (r->count == MAX_CHANGES || !oriel_grow(&r->changes, &r->room, r->count, sizeof *m)) return false;
	r->changes[r->count] = *m;
	r->changes[r->count++].name[NAME_BYTES - 1] = 0;
	return true;
}

/* A client that comes back to a replay brings the same changes again. Other changes must wait until that one is over. */
static void start_replay(struct control *c, struct client *v) {
	struct replay running = c->replay, *brought = &v->brought;
	v->replays = true;
	if (!brought->count) return;
	if (brought->count == running.count && !memcmp(brought->changes, running.changes, running.count * sizeof *running.changes)) return;
	if (running.next < running.count) {
		v->diverged = (struct message){.kind = DIVERGED, .index = ANOTHER_REPLAY};
		v->replays = false;
		return;
	}
	c->replay = *brought;
	*brought = running;
}

static int64_t to_step(double x) { return x >= 0x1p63 ? INT64_MAX : x > -0x1p63 ? (int64_t)x : INT64_MIN; }

static struct schedule schedule_in(const struct message *m) { return (struct schedule){m->step, to_step(m->low), to_step(m->high)}; }

static void subscribe(struct client *v, const struct message *m) {
	v->schedule = schedule_in(m);
	v->lockstep = m->index & LOCKSTEP;
	v->scalars_only = m->index & SCALARS_ONLY;
	v->holding = v->lagging = false;
	v->missed.kind = v->overdue.kind = 0;
	v->last_due = INT64_MIN;
	v->subscribed = (struct message){.kind = SUBSCRIBED, .step = ++v->subscriptions};
	for (struct offer *f = v->offers; f < v->offers + OFFERS; f++) f->flags &= ~(DUE | HELD);
}

static void want(struct client *v, const struct message *m) {
	if (m->index == NEEDS_STEP) {
		v->ticket = m->value;
		return;
	}
	v->wants_step = m->index;
	v->watched_until = m->index && m->step ? v->heard + WATCHING : 0;
}

/* The pause is one switch: whoever resumes ends it for all. */
static void set_pace(struct control *c, struct client *v, const struct message *m) {
	v->paces++;
	v->advance |= m->kind == ADVANCE;
	v->wants_pause = m->kind == ADVANCE || m->index;
	for (struct client *any = c->clients; any && !v->wants_pause; any = any->next)
		if (any == v || !m->step) any->wants_pause = any->advance = false;
}

static void release(struct client *v, int64_t serial) {
	v->lagging &= v->lockstep;
	for (struct offer *f = v->offers; f < v->offers + OFFERS; f++) {
		if (f->serial != serial || !f->sent) continue;
		*f = (struct offer){0};
		return;
	}
}

/* Returns false if the connection should be dropped. */
bool oriel_receive(oriel *o, struct client *v, const struct message *m) {
	struct control *c = &o->control;
	v->heard = oriel_now();
	switch (m->kind) {
	case REPLAY: return !v->attached && add_replayed(&v->brought, m);
	case ATTACH:
		if (v->attached) return false;
		v->attached = true;
		v->patience = m->value;
		v->schedule = schedule_in(m);
		c->arrivals++;
		v->keeps_latest = m->index & KEEPS_LATEST;
		if (m->index & REPLAYS) start_replay(c, v);
		return true;
	case PING: return true;
	case WANT: want(v, m); return true;
	case SET: oriel_ask(o, v, m->index, m->value); return true;
	case PAUSE:
	case ADVANCE: set_pace(c, v, m); return true;
	case END_DUE: v->schedule.every = 0; return true;
	case RELEASE: release(v, m->index); return true;
	case SUBSCRIBE: subscribe(v, m); return true;
	case PROCEED: v->holding = v->lagging = false; return true;
	default: return false;
	}
}
