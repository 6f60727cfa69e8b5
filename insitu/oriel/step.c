/* How the ranks agree on a step. Rank 0 decides, and the others hear of it in a collective call. To keep that
 * cheap they confer only every few hundredths of a second, and at the steps that all know to be special. */
#include "internal.h"

#include <inttypes.h>

static const double CONFER_ALONE = 0.1, CONFER_ATTACHED = 0.02; /* seconds apart */
static const double VIEWER_SHARE = 0.05;                        /* of the run's time, spent copying for viewers */
static const double SLOW_STEP = 1;       /* seconds; a viewer is not made to wait for a further one */
static const double REHEARSAL_LEAD = 10; /* seconds before the first due step */
enum { MAX_SKIP = 255 };

void oriel_declare_last_step(oriel *o, int64_t step) {
	if (o) o->last_step = step;
}

/* A step that comes again after later ones must not replace their pictures. A program may repeat a step in order
 * to declare it the last, and that makes no second picture either. Only rank 0 knows last_due, which is enough,
 * since all ranks confer at the last step. */
static bool is_due(const oriel *o, const struct schedule *s) {
	if (s->every <= 0 || o->step < s->first || o->step > s->last || o->step != o->highest_step) return false;
	return o->step == o->last_step ? o->step != o->pace.last_due : o->step % s->every == 0;
}

/* Any step may turn out to be the last, so while a viewer watches, each is copied if that costs little enough.
 * The cost includes the program's own work in publishing. One slow measurement may be chance, so it takes two. */
static bool keeps_spares(const oriel *o, double now) {
	double affordable = VIEWER_SHARE * o->pace.per_step;
	return now < o->control.visitor.watched_until && (o->pace.cost[0] < affordable || o->pace.cost[1] < affordable);
}

void oriel_offer_spare(oriel *o) {
	struct visitor *v = &o->control.visitor;
	if (!v->spare.serial || v->spare.serial != o->pace.serial) return;
	v->spare.complete = true;
	v->spare.samples = o->control.sample_count;
	v->offers[v->spare_slot] = v->spare;
}

static bool is_nearly_due(const oriel *o, const struct schedule *s) {
	if (s->every <= 0) return false;
	int64_t from = o->step > s->first ? o->step : s->first, beyond = from % s->every;
	double next = (double)from + (double)(beyond > 0 ? s->every - beyond : -beyond), steps = next - (double)o->step;
	return next <= (double)s->last && (steps <= 2 || steps * o->pace.per_step < REHEARSAL_LEAD);
}

/* The skip grows gradually, since the first steps of a run may be unlike the rest. */
static int64_t choose_skip(oriel *o, double interval, double now) {
	double most = (double)(2 * (o->pace.skipped + o->decision.skip) + 1);
	if (most > MAX_SKIP) most = MAX_SKIP;
	o->pace.conferred = now;
	o->pace.skipped = 0;
	return (int64_t)(interval < most * o->pace.per_step ? interval / o->pace.per_step : most);
}

static void miss(struct visitor *v, int64_t step) {
	if (!v->missed.kind) v->missed = (struct message){.kind = MISSED, .step = step};
	v->missed.index++;
	v->missed.high = (double)step;
}

/* A viewer gets a step only while all slots are free, so it never stands in the way of a file. Before the
 * first due step comes a rehearsal, which is offered to nobody: it tells the ranks how much memory to prepare. */
static void choose_slot(oriel *o, struct decision *d, double waited, double now) {
	struct control *c = &o->control;
	struct visitor *v = &c->visitor;
	int free_slots = 0;
	for (int i = SLOTS - 1; i >= 0; i--)
		if (!v->offers[i].serial) free_slots++, d->slot = i;
	bool present = oriel_is_present(v), idle = present && free_slots == SLOTS;
	bool due = is_due(o, &v->schedule), needed = due || v->wants_pause || (present && o->step == o->last_step);
	bool spared = present && free_slots > 0 && keeps_spares(o, now);
	bool viewed = idle && v->wants_step && (spared || now >= o->pace.next_view);
	bool rehearsed = idle && !v->has_slot && is_nearly_due(o, &v->schedule);
	if (!needed && !viewed && !rehearsed && !spared) return;
	if (free_slots == 0) {
		d->undecided = present && waited < v->patience;
		if (due && !d->undecided) miss(v, o->step);
		return;
	}
	d->serial = ++o->pace.serial;
	d->optional = !needed && (!viewed || o->pace.per_step < SLOW_STEP);
	d->rehearsal = !needed && !viewed && !spared;
	v->has_slot = true;
	if (due) o->pace.last_due = o->step;
	struct offer made = {.serial = d->serial, .step = o->step, .time = c->time, .due = due};
	if (needed || viewed) {
		v->offers[d->slot] = made;
		v->wants_step = v->advance = false;
	} else if (spared) {
		v->spare = made;
		v->spare_slot = d->slot;
	}
}

static void decide(oriel *o, struct decision *d, double began) {
	struct control *c = &o->control;
	struct visitor *v = &c->visitor;
	double now = oriel_now();
	o->pace.per_step = (began - o->pace.conferred) / (double)(o->pace.skipped + 1);
	pthread_mutex_lock(&c->lock);
	if (v->attached && !v->has_started) {
		v->started = (struct message){.kind = STARTED, .step = o->step, .index = c->steps_begun > 1};
		v->has_started = true;
	}
	choose_slot(o, d, now - began, now);
	oriel_plan_steering(o, d);
	d->schedule = v->schedule;
	d->keep_slots = v->has_slot;
	if (!d->undecided) d->skip = choose_skip(o, keeps_spares(o, now) ? 0 : v->attached ? CONFER_ATTACHED : CONFER_ALONE, now);
	pthread_mutex_unlock(&c->lock);
}

/* Ranks that disagree on the step, the last step or the parameters would come to confer at different times, and hang. */
static bool confer(oriel *o) {
	uint64_t digest = o->parameter_digest ^ (uint64_t)o->step ^ (uint64_t)o->last_step * 0x9e3779b97f4a7c15;
	for (double began = o->pace.began = oriel_now();; oriel_nap(0.001)) {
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
		oriel_warn("the ranks differ in their step number, their last step or their parameters, so the run goes on without oriel");
	oriel_uncouple(o);
	return false;
}

static void enter(oriel *o, int64_t step, double time) {
	if (step < o->highest_step && o->step == o->highest_step && o->group.rank == 0)
		oriel_refuse(o, "step %" PRId64 " follows step %" PRId64 "; no step below that is due again, and steering there cannot be replayed",
		             step, o->step);
	if (step > o->highest_step) o->highest_step = step;
	o->in_step = true;
	o->step = step;
	if (o->group.rank != 0) return;
	pthread_mutex_lock(&o->control.lock);
	o->control.step = step;
	o->control.time = time;
	o->control.steps_begun++;
	pthread_mutex_unlock(&o->control.lock);
}

int oriel_begin_step(oriel *o, int64_t step, double time) {
	if (!o) return 0;
	if (o->in_step) {
		oriel_refuse(o, "oriel_begin_step came before the last step's oriel_end_step; call that at every step, wanted or not");
		oriel_end_step(o);
	}
	enter(o, step, time);
	struct decision *d = &o->decision;
	d->serial = d->steer = 0;
	if (!o->coupled) return 0;
	if (d->skip > 0 && step < d->next_replayed && step != o->last_step && !is_due(o, &d->schedule)) {
		d->skip--;
		o->pace.skipped++;
		return 0;
	}
	if (!confer(o) || !d->keep_slots) oriel_empty_slots(o);
	if (!d->serial) return 0;
	oriel_open_slot(o);
	return 1;
}

static void offer(oriel *o) {
	struct control *c = &o->control;
	o->pace.next_view = oriel_now() + o->pace.copying / VIEWER_SHARE;
	pthread_mutex_lock(&c->lock);
	struct offer *made = &c->visitor.offers[o->decision.slot];
	made->complete = made->serial == o->decision.serial; /* not so for a rehearsal or a spare, or if oriel has gone */
	made->samples = c->sample_count;
	pthread_mutex_unlock(&c->lock);
}

int oriel_end_step(oriel *o) {
	if (!o) return 0;
	if (!o->in_step) {
		oriel_refuse(o, "oriel_end_step came without an oriel_begin_step");
		return 0;
	}
	o->in_step = false;
	o->piece.set[0] = 0;
	if (o->filling) {
		oriel_close_slot(o);
		if (o->group.rank == 0) offer(o);
		oriel_wake_server(o);
	}
	return o->coupled && o->decision.steer && oriel_steer(o);
}
