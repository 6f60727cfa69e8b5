/* What rank 0 tells a client. Nothing is queued for sending: each message is made, when there is room for it,
 * from the difference between the state and what that client has been told. So a deaf client costs no memory. */
#include "internal.h"

#include <string.h>

static size_t take(struct message *waiting, struct message *m) {
	if (!waiting->kind) return 0;
	*m = *waiting;
	waiting->kind = 0;
	return 1;
}

static size_t tell_revision(const oriel *o, int i, struct message *m) {
	const struct parameter *p = &o->parameters[i];
	size_t count = 0;
	for (size_t at = 0, length = strlen(p->locked); at < length; at += NAME_BYTES) {
		m[count] = (struct message){.kind = REASON};
		memcpy(m[count++].name, p->locked + at, length - at < NAME_BYTES ? length - at : NAME_BYTES);
	}
	m[count] = (struct message){.kind = REVISED, .index = i, .value = o->control.values[i], .low = p->low, .high = p->high};
	return count + 1;
}

static size_t next_of_steering(oriel *o, struct client *v, struct message *m) {
	struct control *c = &o->control;
	if (v->told.parameters < o->parameter_count) {
		const struct parameter *p = &o->parameters[v->told.parameters++];
		*m = (struct message){.kind = PARAMETER, .index = p->whole, .value = p->initial, .low = p->low, .high = p->high};
		memcpy(m->name, p->name, NAME_BYTES);
		return 1;
	}
	if (v->told.changes < (int64_t)c->changes) {
		const struct change *made = &c->history[v->told.changes++];
		*m = (struct message){.kind = CHANGED, .index = made->parameter, .step = made->step, .value = made->value};
		return 1;
	}
	for (int i = 0; i < o->parameter_count; i++) {
		if (v->told.revisions[i] != o->parameters[i].revision) {
			v->told.revisions[i] = o->parameters[i].revision;
			return tell_revision(o, i, m);
		}
		if (v->declined[i]) {
			*m = (struct message){.kind = DECLINED, .index = i, .step = v->declined[i]};
			v->declined[i] = 0;
			return 1;
		}
	}
	if (v->told.settled == v->settled) return 0;
	*m = (struct message){.kind = SETTLED, .index = v->settled_at, .step = v->told.settled = v->settled};
	return 1;
}

/* An offer comes right after the scalars of its step, so that the client knows their values at that step. */
static size_t next_of_steps(struct control *c, struct client *v, struct message *m) {
	struct offer *oldest = NULL;
	for (struct offer *f = v->offers; f < v->offers + OFFERS; f++)
		if (f->complete && !f->sent && (!oldest || f->serial < oldest->serial)) oldest = f;
	if (v->told.samples < c->sample_count - KEPT_SAMPLES) v->told.samples = c->sample_count - KEPT_SAMPLES;
	if (v->told.samples < (oldest ? oldest->samples : c->sample_count)) {
		const struct sample *s = &c->samples[v->told.samples++ % KEPT_SAMPLES];
		*m = (struct message){.kind = SCALAR, .step = s->step, .value = s->value, .low = s->time};
		memcpy(m->name, c->scalars[s->scalar], NAME_BYTES);
		return 1;
	}
	if (!oldest) return 0;
	*m = (struct message){.kind = OFFER, .index = oldest->serial, .step = oldest->step, .value = oldest->time,
	                      .low = oldest->flags, .high = oldest->ticket};
	oldest->sent = true;
	return 1;
}

static size_t next_of_state(struct control *c, struct client *v, struct message *m) {
	struct message state = {.kind = STATE, .step = c->step, .value = c->time, .low = (double)v->paces};
	bool pausing = false;
	for (const struct client *any = c->clients; any; any = any->next) {
		pausing |= any->attached && any->wants_pause;
		state.high += any->attached;
	}
	state.index = (pausing && c->paused ? PAUSED : 0) | (pausing ? PAUSE_ASKED : 0) | (v->wants_pause ? OWN_PAUSE : 0) |
	              (c->steps_begun ? BEGUN : 0) | (c->replay.next < c->replay.count ? REPLAYING : 0);
	if (memcmp(&state, &v->told.state, sizeof state) != 0) {
		*m = v->told.state = state;
		return 1;
	}
	if (take(&v->advanced, m)) return 1;
	if (!c->ended || v->told.ended) return 0;
	*m = (struct message){.kind = ENDED};
	v->told.ended = true;
	return 1;
}

static size_t next_messages(oriel *o, struct client *v, struct message *m) {
	if (take(&v->subscribed, m) || take(&v->started, m) || take(&v->missed, m) || take(&v->diverged, m)) return 1;
	size_t count = next_of_steering(o, v, m);
	return count ? count : next_of_steps(&o->control, v, m) || take(&v->overdue, m) || next_of_state(&o->control, v, m);
}

/* Returns whether there may be more to tell. */
bool oriel_compose(oriel *o, struct client *v, struct outbox *out) {
	enum { LONGEST = REASON_BYTES / NAME_BYTES + 1 };
	size_t count = 0, added = v->attached;
	while (added && count + LONGEST <= OUTBOX) count += added = next_messages(o, v, out->messages + count);
	out->bytes = count * sizeof *out->messages;
	out->sent = 0;
	return added;
}
