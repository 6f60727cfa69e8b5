/* How the ranks agree on a step. Rank 0 decides, and the others hear of it in a collective call. To keep that
 * cheap they confer only every few hundredths of a second, and at the steps that all know to be special. */
#include "internal.h"

#include <string.h>

static const double CONFER_ALONE = 0.1, CONFER_ATTACHED = 0.02; /* seconds apart */
static const double VIEWER_SHARE = 0.05;                        /* of the run's time, spent copying for viewers */
enum { MAX_SKIP = 255 };

static bool is_due(const struct schedule *s, int64_t step) {
	return s->every > 0 && step % s->every == 0 && step >= s->first && step <= s->last;
}

/* The skip grows gradually, since the first steps of a run may be unlike the rest. */
static int64_t choose_skip(oriel *o, double interval, double now) {
	double per_step = (now - o->pace.conferred) / (double)(o->pace.skipped + 1);
	double most = (double)(2 * (o->pace.skipped + o->decision.skip) + 1);
	if (most > MAX_SKIP) most = MAX_SKIP;
	o->pace.conferred = now;
	o->pace.skipped = 0;
	return (int64_t)(interval < most * per_step ? interval / per_step : most);
}

static void miss(struct visitor *v, int64_t step) {
	if (!v->missed.kind) v->missed = (struct message){.kind = MISSED, .step = step};
	v->missed.index++;
	v->missed.high = (double)step;
}

/* A viewer gets a step only while all slots are free, so it never stands in the way of a file. */
static void choose_slot(oriel *o, struct decision *d, double waited, double now) {
	struct control *c = &o->control;
	struct visitor *v = &c->visitor;
	bool present = oriel_is_present(v), due = is_due(&v->schedule, o->step);
	int free_slots = 0;
	for (int i = SLOTS - 1; i >= 0; i--)
		if (!v->offers[i].serial) free_slots++, d->slot = i;
	bool viewed = present && v->wants_step && free_slots == SLOTS && now >= o->pace.next_view;
	if (!due && !v->wants_pause && !viewed) return;
	if (free_slots == 0) {
		d->undecided = present && waited < v->patience;
		if (due && !d->undecided) miss(v, o->step);
		return;
	}
	d->serial = ++o->pace.serial;
	v->offers[d->slot] = (struct offer){.serial = d->serial, .step = o->step, .time = c->time, .due = due};
	v->wants_step = v->advance = false;
}

static void decide(oriel *o, struct decision *d, double began) {
	struct control *c = &o->control;
	struct visitor *v = &c->visitor;
	double now = oriel_now();
	pthread_mutex_lock(&c->lock);
	if (v->attached && !v->has_started) {
		v->started = (struct message){.kind = STARTED, .step = o->step, .index = c->steps_begun > 1};
		v->has_started = true;
	}
	choose_slot(o, d, now - began, now);
	d->schedule = v->schedule;
	d->steer = oriel_has_steering(o) || (v->wants_pause && d->serial);
	size_t next = c->replay.next;
	while (next < c->replay.count && c->replay.changes[next].step <= o->step) next++;
	d->next_replayed = next < c->replay.count ? c->replay.changes[next].step : INT64_MAX;
	if (!d->undecided) d->skip = choose_skip(o, v->attached ? CONFER_ATTACHED : CONFER_ALONE, now);
	pthread_mutex_unlock(&c->lock);
}

/* Ranks that disagree on the step or the parameters would come to confer at different times, and hang. */
static bool confer(oriel *o) {
	uint64_t digest = o->parameter_digest ^ (uint64_t)o->step;
	for (double began = oriel_now();; oriel_nap(0.001)) {
		struct {
			struct decision decision;
			uint64_t set, clear;
		} word = {.set = digest, .clear = ~digest};
		if (o->group.rank == 0) decide(o, &word.decision, began);
		if (!oriel_combine(o, &word, sizeof word)) return false;
		if (word.set & word.clear) break;
		if (word.decision.undecided) continue;
		o->decision = word.decision;
		o->agreed_parameters = o->parameter_count;
		return true;
	}
	if (o->group.rank == 0)
		oriel_warn("the ranks differ in their step number or their parameters, so the run goes on without oriel");
	oriel_uncouple(o);
	return false;
}

int oriel_begin_step(oriel *o, int64_t step, double time) {
	if (!o) return 0;
	if (o->in_step) {
		oriel_refuse(o, "oriel_begin_step came before the last step's oriel_end_step; call that at every step, wanted or not");
		oriel_end_step(o);
	}
	o->in_step = true;
	o->step = step;
	struct decision *d = &o->decision;
	d->serial = d->steer = 0;
	if (!o->coupled) return 0;
	if (o->group.rank == 0) {
		pthread_mutex_lock(&o->control.lock);
		o->control.step = step;
		o->control.time = time;
		o->control.steps_begun++;
		pthread_mutex_unlock(&o->control.lock);
	}
	if (d->skip > 0 && step < d->next_replayed && !is_due(&d->schedule, step)) {
		d->skip--;
		o->pace.skipped++;
		return 0;
	}
	if (!confer(o) || !d->serial) return 0;
	oriel_open_slot(o);
	return 1;
}

static void offer(oriel *o) {
	struct control *c = &o->control;
	o->pace.next_view = oriel_now() + o->pace.copying / VIEWER_SHARE;
	pthread_mutex_lock(&c->lock);
	struct offer *made = &c->visitor.offers[o->decision.slot];
	made->complete = made->serial == o->decision.serial; /* unless the oriel that wanted it has gone */
	made->samples = c->sample_count;
	pthread_mutex_unlock(&c->lock);
}

struct steering {
	int64_t hold, single_step;
	double values[MAX_PARAMETERS];
};

/* A run pauses only at a step that oriel has been offered, so that there is something to look at. */
static void decide_steering(oriel *o, struct steering *s) {
	struct visitor *v = &o->control.visitor;
	memcpy(s->values, o->values, sizeof s->values);
	pthread_mutex_lock(&o->control.lock);
	oriel_take_steering(o, s->values);
	bool pausing = oriel_is_present(v) && v->wants_pause;
	s->hold = pausing && o->decision.serial && !v->advance;
	s->single_step = pausing;
	v->paused = s->hold || (pausing && v->paused);
	pthread_mutex_unlock(&o->control.lock);
	oriel_wake_server(o);
}

static int steer(oriel *o) {
	size_t bytes = sizeof(double) * (size_t)o->agreed_parameters;
	for (int changed = 0;; oriel_nap(0.01)) {
		struct steering s = {0};
		if (o->group.rank == 0) decide_steering(o, &s);
		if (!oriel_combine(o, &s, offsetof(struct steering, values) + bytes)) return changed;
		changed |= memcmp(o->values, s.values, bytes) != 0;
		memcpy(o->values, s.values, bytes);
		if (s.single_step) o->decision.skip = 0;
		if (!s.hold) return changed;
	}
}

int oriel_end_step(oriel *o) {
	if (!o) return 0;
	if (!o->in_step) {
		oriel_refuse(o, "oriel_end_step came without an oriel_begin_step");
		return 0;
	}
	o->in_step = false;
	if (o->filling) {
		oriel_close_slot(o);
		if (o->group.rank == 0) offer(o);
		oriel_wake_server(o);
	}
	return o->coupled && o->decision.steer ? steer(o) : 0;
}
