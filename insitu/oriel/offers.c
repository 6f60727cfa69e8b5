/* Which steps are copied, into which slot, and who is offered them. A step is copied once, however many clients get it.
 * Each client has its own two offers, and pins their slots until it releases them, so a slow one takes no room from the others. */
#include "internal.h"

static const double SLOW_STEP = 1;       /* seconds; a viewer is not made to wait for a further one */
static const double REHEARSAL_LEAD = 10; /* seconds before the first due step */
/* Copies for a viewer that nobody watches take this share of the run's time, of which so many seconds can be saved up. */
static const double UNWATCHED_SHARE = 0.0025, UNWATCHED_SAVINGS = 0.01;

/* Why a step is copied, the weakest reason first. A rehearsal is offered to nobody: it tells the ranks how much memory
 * to prepare for the first due step. A spare is offered only if the run ends with it, and so is the latest step of a run
 * that nobody watches. */
enum wish { NO_WISH, REHEARSAL, LATEST, SPARE, VIEW, NEED };

/* A step that comes again after later ones must not replace their pictures. A program may repeat a step in order
 * to declare it the last, and that makes no second picture either. */
static bool is_due(const oriel *o, const struct client *v) {
	const struct schedule *s = &v->schedule;
	if (s->every <= 0 || o->step < s->first || o->step > s->last || o->step != o->highest_step) return false;
	return o->step == o->last_step ? o->step != v->last_due : o->step % s->every == 0;
}

/* Returns the first due step from one on, or INT64_MAX. */
static int64_t due_from(const struct schedule *s, int64_t from) {
	if (s->every <= 0) return INT64_MAX;
	if (from < s->first) from = s->first;
	int64_t beyond = from % s->every, next;
	return __builtin_add_overflow(from, beyond > 0 ? s->every - beyond : -beyond, &next) || next > s->last ? INT64_MAX : next;
}

static bool is_nearly_due(const oriel *o, const struct client *v) {
	int64_t next = due_from(&v->schedule, o->step);
	double steps = (double)next - (double)o->step;
	return next != INT64_MAX && (steps <= 2 || steps * o->pace.per_step < REHEARSAL_LEAD);
}

/* Any step may turn out to be the last, so while a viewer watches, each is copied if that costs little enough.
 * The cost includes the program's own work in publishing. One slow measurement may be chance, so it takes two. */
static bool keeps_spares(const oriel *o, const struct client *v, double now) {
	double affordable = VIEWER_SHARE * o->pace.per_step;
	return now < v->watched_until && (o->pace.cost[0] < affordable || o->pace.cost[1] < affordable);
}

/* The end of a run that has not declared it may come at any step. */
static bool keeps_latest(const oriel *o, const struct client *v) { return v->keeps_latest && o->last_step == INT64_MAX; }

/* One slow measurement may be chance, so the lesser of two counts. But rank 0 may have the least to copy. */
void oriel_pay_for_latest(oriel *o, double copying) {
	double cost = o->pace.cost[0] < o->pace.cost[1] ? o->pace.cost[0] : o->pace.cost[1];
	double earliest = oriel_now() - UNWATCHED_SAVINGS / UNWATCHED_SHARE;
	o->pace.latest.wait = (cost > copying ? cost : copying) / UNWATCHED_SHARE;
	o->pace.latest.next = (o->pace.latest.next > earliest ? o->pace.latest.next : earliest) + o->pace.latest.wait;
}

static struct offer *room_in(struct client *v) {
	for (struct offer *f = v->offers; f < v->offers + OFFERS; f++)
		if (!f->serial) return f;
	return NULL;
}

bool oriel_has_offers(const struct client *v) {
	for (const struct offer *f = v->offers; f < v->offers + OFFERS; f++)
		if (f->serial) return true;
	return false;
}

/* A script that has had a change made wants a step that shows it, and not the one at whose end it is made. */
static bool needs_data(const oriel *o, struct client *v) {
	if (is_due(o, v) && !v->scalars_only) return true;
	return v->wants_pause || (v->ticket > 0 && !o->control.unapplied) || (o->step == o->last_step && !v->scalars_only);
}

/* A client that is silent is not waited for. One that stays so is given nothing, and loses what it holds. */
static bool is_gone(const struct client *v, double now) { return now - v->heard > LEASE && now - v->heard > v->patience; }

static bool can_take(const oriel *o, struct client *v, double now) {
	return room_in(v) && !v->lagging && (oriel_is_present(v) || (is_due(o, v) && !is_gone(v, now)));
}

static enum wish wish_of(const oriel *o, struct client *v, double now) {
	bool present = oriel_is_present(v);
	if (needs_data(o, v) && (can_take(o, v, now) || (present && (v->wants_pause || !v->lagging)))) return NEED;
	if (!present) return NO_WISH;
	bool idle = !oriel_has_offers(v), spared = keeps_spares(o, v, now);
	if (idle && v->wants_step && (spared || now >= o->pace.next_view)) return VIEW;
	if (spared) return SPARE;
	if (keeps_latest(o, v) && now >= o->pace.latest.next) return LATEST;
	return idle && !v->has_slot && !v->scalars_only && is_nearly_due(o, v) ? REHEARSAL : NO_WISH;
}

/* An offer whose slot is taken back stays, and its client finds the step gone. */
static void unpin(struct control *c, uint64_t slots) {
	for (struct client *v = c->clients; v; v = v->next)
		for (struct offer *f = v->offers; f < v->offers + OFFERS; f++) f->slots &= ~slots;
}

static bool is_firm(struct client *v, const struct offer *f) {
	return (f->flags & DUE || f->ticket > 0) && !v->lagging && oriel_is_present(v) && oriel_now() - f->made < v->patience;
}

static uint64_t pinned_slots(struct control *c, bool firmly) {
	uint64_t slots = 0;
	for (struct client *v = c->clients; v; v = v->next)
		for (const struct offer *f = v->offers; f < v->offers + OFFERS; f++)
			if (!firmly || is_firm(v, f)) slots |= f->slots;
	return slots;
}

static uint64_t lowest_slots(int count) { return count >= SLOTS ? UINT64_MAX : (UINT64_C(1) << count) - 1; }

/* Returns the lowest slot that can be filled, or -1. When memory is short, a step that is needed takes the slot of
 * one that a viewer or a stalled client holds. */
static int find_slot(oriel *o, enum wish wish) {
	uint64_t affordable = lowest_slots(o->affordable_slots), vacant = affordable & ~pinned_slots(&o->control, false);
	if (!vacant && wish == NEED) vacant = affordable & ~pinned_slots(&o->control, true);
	return vacant ? __builtin_ctzll(vacant) : -1;
}

/* The simulation waits for a client once. After that it goes on without it, until the client shows that it is back. */
static bool waits_for(const oriel *o, struct client *v, bool has_slot, double waited) {
	bool data = needs_data(o, v);
	if (v->lagging || !oriel_is_present(v) || !(data || is_due(o, v)) || (room_in(v) && (has_slot || !data))) return false;
	v->lagging = waited >= v->patience && !room_in(v);
	return waited < v->patience;
}

static void miss(struct client *v, int64_t step) {
	if (!v->missed.kind) v->missed = (struct message){.kind = MISSED, .step = step};
	v->last_due = step;
	v->missed.index++;
	v->missed.high = (double)step;
}

/* Offers a copy of a step, or the step without data if the copy has no slot. */
static void offer(const oriel *o, struct client *v, const struct offer *copy, bool due, bool answers) {
	struct offer *made = room_in(v);
	*made = *copy;
	made->made = oriel_now();
	made->flags = (due ? DUE : 0) | (due && v->lockstep ? HELD : 0) | (copy->slots ? 0 : NO_DATA);
	if (due) {
		v->last_due = o->step;
		v->holding = v->lockstep;
		v->held_since = 0;
	}
	if (!copy->slots) return;
	if (answers) made->ticket = v->ticket, v->ticket = 0;
	v->newest_serial = copy->serial;
	v->wants_step = v->wants_spare = false;
	v->has_slot = true;
}

static void offer_without_data(oriel *o, struct client *v, bool complete) {
	struct control *c = &o->control;
	struct offer bare = {.serial = ++o->pace.serial, .step = o->step, .time = c->time, .samples = c->sample_count, .complete = complete};
	offer(o, v, &bare, true, false);
}

static void offer_new_step(oriel *o, struct client *v, const struct decision *d, double now) {
	bool due = is_due(o, v), present = oriel_is_present(v), copied = d->serial && !d->rehearsal;
	bool able = can_take(o, v, now), firm = copied && !d->optional;
	if (firm && v->advance) v->advance = false, v->advancing = true;
	if (able && firm && needs_data(o, v))
		offer(o, v, &o->control.copy, due, !o->control.unapplied);
	else if (able && due && v->scalars_only)
		offer_without_data(o, v, false);
	else if (due)
		miss(v, o->step);
	else if (copied && present && v->wants_step && !oriel_has_offers(v))
		offer(o, v, &o->control.copy, false, false);
	else if (copied && (now < v->watched_until || keeps_latest(o, v)))
		v->wants_spare = v->has_slot = true;
}

/* Each client that takes steps has a use for two slots, and the memory of the others is given back. */
static uint64_t slots_to_keep(oriel *o, const struct decision *d, double now) {
	int count = 0;
	for (struct client *v = o->control.clients; v; v = v->next) {
		if (is_gone(v, now)) {
			v->has_slot = v->wants_spare = false;
			for (struct offer *f = v->offers; f < v->offers + OFFERS; f++) f->slots = 0;
		}
		count += v->has_slot ? OFFERS : 0;
	}
	uint64_t newest = d->serial || count > 0 ? o->control.copy.slots : 0;
	return lowest_slots(count < o->affordable_slots ? count : o->affordable_slots) | pinned_slots(&o->control, false) | newest;
}

/* Decides on the step that has just begun, or leaves it undecided while some client is waited for. Returns whether the
 * ranks should confer at every step. */
bool oriel_choose_slot(oriel *o, struct decision *d, double waited, double now) {
	struct control *c = &o->control;
	enum wish strongest = NO_WISH;
	bool spares = false;
	for (struct client *v = c->clients; v; v = v->next) {
		enum wish wish = wish_of(o, v, now);
		if (wish > strongest) strongest = wish;
		spares |= keeps_spares(o, v, now) || (wish == LATEST && now >= o->pace.latest.next + o->pace.latest.wait);
	}
	int slot = strongest == NO_WISH ? -1 : find_slot(o, strongest);
	for (struct client *v = c->clients; v; v = v->next) d->undecided |= waits_for(o, v, slot >= 0, waited);
	if (d->undecided) return spares;
	o->pace.latest.unpaid = slot >= 0 && strongest == LATEST;
	if (slot >= 0) {
		d->slot = slot;
		d->serial = ++o->pace.serial;
		d->optional = strongest < VIEW || (strongest == VIEW && o->pace.per_step < SLOW_STEP);
		d->rehearsal = strongest == REHEARSAL;
		c->copy = (struct offer){.serial = d->rehearsal ? 0 : d->serial, .slots = UINT64_C(1) << slot, .step = o->step, .time = c->time};
		unpin(c, c->copy.slots);
	}
	int64_t from = o->step < o->highest_step ? o->highest_step : o->step + (o->step < INT64_MAX);
	for (struct client *v = c->clients; v; v = v->next) {
		v->has_slot |= d->serial && wish_of(o, v, now) == REHEARSAL;
		offer_new_step(o, v, d, now);
		int64_t next = due_from(&v->schedule, from);
		if (next < d->next_special) d->next_special = next;
	}
	d->keep_slots = slots_to_keep(o, d, now);
	return spares;
}

/* Rank 0 has ended the step, so its offers can go out. Returns whether there are any. */
bool oriel_complete_offers(oriel *o) {
	struct control *c = &o->control;
	bool any = false;
	if (!c->copy.complete) c->copy.samples = c->sample_count;
	c->copy.complete = true;
	for (struct client *v = c->clients; v; v = v->next)
		for (struct offer *f = v->offers; f < v->offers + OFFERS; f++) {
			if (!f->serial || f->complete) continue;
			f->samples = c->sample_count;
			any = f->complete = true;
		}
	return any;
}

/* While the run stands still, its step goes to whoever comes and asks for it. Returns whether anybody has. */
bool oriel_offer_present_step(oriel *o) {
	struct control *c = &o->control;
	bool any = false, copied = o->decision.serial && !o->decision.optional;
	for (struct client *v = c->clients; v; v = v->next) {
		if (!room_in(v) || !oriel_is_present(v)) continue;
		bool due = is_due(o, v) && v->last_due != o->step && !v->lagging;
		bool asked = v->ticket > 0 || ((v->wants_step || v->wants_pause) && v->newest_serial != c->copy.serial);
		if (due && v->scalars_only)
			offer_without_data(o, v, true);
		else if (copied && (due || asked))
			offer(o, v, &c->copy, due, true);
		else
			continue;
		any = true;
	}
	return any;
}

void oriel_offer_spare(oriel *o) {
	struct control *c = &o->control;
	for (struct client *v = c->clients; v && c->copy.serial; v = v->next)
		if (v->wants_spare && room_in(v)) offer(o, v, &c->copy, false, false);
}
