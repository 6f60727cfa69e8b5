/* Rank 0's conversation with oriel. Nothing is queued for sending: each message is made, when there is room
 * for it, from the difference between the state and what oriel has been told. So a deaf oriel costs no memory. */
#include "internal.h"

#include <string.h>

/* oriel pings several times a second. One that is silent for this long, or for its own patience, holds nobody up. */
static const double LEASE = 10;
static const double WATCHING = 5; /* seconds that a viewer may spend on a step before it counts as stalled */

bool oriel_is_present(struct visitor *v) {
	bool present = v->attached && oriel_now() - v->heard < (v->patience < LEASE ? v->patience : LEASE);
	if (!present) v->wants_pause = v->paused = false;
	return present;
}

void oriel_forget_visitor(struct control *c) {
	if (!c->replay.active) c->replay.count = 0;
	memset(&c->visitor, 0, sizeof c->visitor);
}

/* An oriel that comes back to a replay brings the same changes again. */
static bool add_replayed(struct replay *r, const struct message *m) {
	if (r->active) return true;
	if (r->count == MAX_CHANGES || !oriel_grow(&r->changes, &r->room, r->count, sizeof *m)) return false;
	r->changes[r->count] = *m;
	r->changes[r->count++].name[NAME_BYTES - 1] = 0;
	return true;
}

static int64_t to_step(double x) { return x >= 0x1p63 ? INT64_MAX : x > -0x1p63 ? (int64_t)x : INT64_MIN; }

/* Returns false if the connection should be dropped. */
bool oriel_receive(oriel *o, const struct message *m) {
	struct control *c = &o->control;
	struct visitor *v = &c->visitor;
	v->heard = oriel_now();
	switch (m->kind) {
	case REPLAY: return add_replayed(&c->replay, m);
	case ATTACH:
		v->attached = true;
		v->patience = m->value;
		v->schedule = (struct schedule){m->step, to_step(m->low), to_step(m->high)};
		c->replay.active |= m->index != 0;
		return true;
	case PING: return true;
	case WANT:
		v->wants_step = m->index;
		v->watched_until = m->index && m->step ? v->heard + WATCHING : 0;
		return true;
	case SET: oriel_ask(o, m->index, m->value); return true;
	case PAUSE: v->wants_pause = m->index; return true;
	case ADVANCE: v->wants_pause = v->advance = true; return true;
	case END_DUE: v->schedule.every = 0; return true;
	case RELEASE:
		for (int i = 0; i < SLOTS; i++)
			if (v->offers[i].serial == m->index && v->offers[i].sent) v->offers[i] = (struct offer){0};
		return true;
	default: return false;
	}
}

static bool take(struct message *waiting, struct message *m) {
	if (!waiting->kind) return false;
	*m = *waiting;
	waiting->kind = 0;
	return true;
}

static bool next_of_steering(oriel *o, struct message *m) {
	struct control *c = &o->control;
	struct visitor *v = &c->visitor;
	if (v->told.parameters < o->parameter_count) {
		const struct parameter *p = &o->parameters[v->told.parameters++];
		*m = (struct message){.kind = PARAMETER, .index = p->whole, .value = p->initial, .low = p->low, .high = p->high};
		memcpy(m->name, p->name, NAME_BYTES);
	} else if (v->told.changes < (int64_t)c->changes) {
		const struct change *made = &c->history[v->told.changes++];
		*m = (struct message){.kind = CHANGED, .index = made->parameter, .step = made->step, .value = made->value};
	} else if (v->told.settled < v->settled) {
		*m = (struct message){.kind = SETTLED, .step = v->told.settled = v->settled};
	} else {
		return false;
	}
	return true;
}

/* An offer comes right after the scalars of its step, so that oriel knows their values at that step. */
static bool next_of_steps(struct control *c, struct message *m) {
	struct visitor *v = &c->visitor;
	struct offer *oldest = NULL;
	for (struct offer *f = v->offers; f < v->offers + SLOTS; f++)
		if (f->complete && !f->sent && (!oldest || f->serial < oldest->serial)) oldest = f;
	if (v->told.samples < c->sample_count - KEPT_SAMPLES) v->told.samples = c->sample_count - KEPT_SAMPLES;
	if (v->told.samples < (oldest ? oldest->samples : c->sample_count)) {
		const struct sample *s = &c->samples[v->told.samples++ % KEPT_SAMPLES];
		*m = (struct message){.kind = SCALAR, .step = s->step, .value = s->value, .low = s->time};
		memcpy(m->name, c->scalars[s->scalar], NAME_BYTES);
		return true;
	}
	if (!oldest) return false;
	*m = (struct message){.kind = OFFER, .index = oldest->serial, .step = oldest->step, .value = oldest->time, .low = oldest->due};
	return oldest->sent = true;
}

static bool next_of_state(struct control *c, struct message *m) {
	struct visitor *v = &c->visitor;
	struct message state = {.kind = STATE, .index = v->paused && v->wants_pause, .step = c->step, .value = c->time};
	if (memcmp(&state, &v->told.state, sizeof state) != 0) {
		*m = v->told.state = state;
		return true;
	}
	if (!c->ended || v->told.ended) return false;
	*m = (struct message){.kind = ENDED};
	return v->told.ended = true;
}

size_t oriel_compose(oriel *o, struct message *out, size_t room) {
	struct control *c = &o->control;
	struct visitor *v = &c->visitor;
	size_t count = 0;
	for (struct message *m = out; v->attached && count < room; m++, count++)
		if (!take(&v->started, m) && !take(&v->missed, m) && !take(&v->diverged, m) && !next_of_steering(o, m) &&
		    !next_of_steps(c, m) && !next_of_state(c, m))
			break;
	return count;
}
