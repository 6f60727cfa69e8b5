/* How the ranks agree on a step. Rank 0 decides, and the others hear of it in a collective call. To keep that
 * cheap they confer only every few hundredths of a second, and at the steps that all know to be special. */
#include "internal.h"

#include <inttypes.h>

static const double CONFER_ALONE = 0.1, CONFER_ATTACHED = 0.02; /* seconds apart */
enum { MAX_SKIP = 255 };

void oriel_declare_last_step(oriel *o, int64_t step) {
	if (o) o->last_step = step;
}

/* The skip grows gradually, since the first steps of a run may be unlike the rest. */
static int64_t choose_skip(oriel *o, double interval, double now) {
	double most = (double)(2 * (o->pace.skipped + o->decision.skip) + 1);
	if (most > MAX_SKIP) most = MAX_SKIP;
	o->pace.conferred = now;
	o->pace.skipped = 0;
	return (int64_t)(interval < most * o->pace.per_step ? interval / o->pace.per_step : most);
}

/* While the run waits for a script, that script may be waiting for a change to be made. */
static void decide(oriel *o, struct decision *d, double began) {
	struct control *c = &o->control;
	double now = oriel_now();
	bool attached = false;
	o->pace.per_step = (began - o->pace.conferred) / (double)(o->pace.skipped + 1);
	pthread_mutex_lock(&c->lock);
	for (struct client *v = c->clients; v; v = v->next) {
		if (v->attached && !v->has_started) v->started = (struct message){.kind = STARTED, .step = o->step, .index = c->steps_begun > 1};
		attached |= v->has_started = v->attached;
	}
	d->next_special = INT64_MAX;
	bool every_step = oriel_choose_slot(o, d, now - began, now), news = d->undecided && oriel_take_asked(o);
	oriel_plan_steering(o, d);
	if (!d->undecided) d->skip = choose_skip(o, every_step ? 0 : attached ? CONFER_ATTACHED : CONFER_ALONE, now);
	pthread_mutex_unlock(&c->lock);
	if (news) oriel_wake_server(o);
}

/* Ranks that disagree on the step, the last step or the parameters would come to confer at different times, and hang. */
static bool confer(oriel *o) {
	uint64_t digest = o->parameter_digest ^ (uint64_t)o->step ^ (uint64_t)o->last_step * 0x9e3779b97f4a7c15;
	bool unpaid = o->pace.latest.unpaid;
	for (double began = o->pace.began = oriel_now();; oriel_back_off(began)) {
		struct {
			struct decision decision;
			uint64_t set, clear, beyond_budget;
			uint64_t copying; /* nanoseconds of the latest copy; combined, from once to twice those of the slowest rank */
		} word = {.set = digest, .clear = ~digest, .beyond_budget = oriel_slots_beyond_budget(o), .copying = (uint64_t)(o->pace.copying * 1e9)};
		if (o->group.rank == 0) decide(o, &word.decision, began);
		if (!oriel_combine(o, &word, sizeof word)) return false;
		if (word.set & word.clear) break;
		o->agreed_parameters = o->parameter_count;
		o->affordable_slots = word.beyond_budget ? __builtin_ctzll(word.beyond_budget) : SLOTS;
		if (word.decision.undecided) continue;
		o->decision = word.decision;
		if (unpaid) oriel_pay_for_latest(o, (double)word.copying / 1e9);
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
	bool repeated = step == o->step;
	enter(o, step, time);
	struct decision *d = &o->decision;
	d->serial = d->steer = o->conferred = 0;
	if (!o->coupled) return 0;
	if (d->skip > 0 && step < d->next_special && step != o->last_step && !repeated) {
		d->skip--;
		o->pace.skipped++;
		return 0;
	}
	o->conferred = confer(o);
	oriel_empty_slots(o, o->conferred ? d->keep_slots : 0);
	if (!d->serial) return 0;
	oriel_open_slot(o);
	return 1;
}

static bool complete_offers(oriel *o) {
	pthread_mutex_lock(&o->control.lock);
	bool any = oriel_complete_offers(o);
	pthread_mutex_unlock(&o->control.lock);
	return any;
}

int oriel_end_step(oriel *o) {
	if (!o) return 0;
	if (!o->in_step) {
		oriel_refuse(o, "oriel_end_step came without an oriel_begin_step");
		return 0;
	}
	o->in_step = false;
	o->piece.set[0] = 0;
	bool filled = o->filling;
	if (filled) {
		oriel_close_slot(o);
		o->pace.next_view = oriel_now() + o->pace.copying / VIEWER_SHARE;
	}
	if ((o->conferred && o->group.rank == 0 && complete_offers(o)) || filled) oriel_wake_server(o);
	return o->coupled && o->decision.steer && oriel_steer(o);
}
