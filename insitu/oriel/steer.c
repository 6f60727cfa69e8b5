/* Parameters and their changes. A change is noted by oriel_ask on rank 0's server, announced to all ranks by
 * oriel_plan_steering when they next confer, and made by oriel_steer at the end of that step. */
#include "internal.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static int find_parameter(const oriel *o, const char *name) {
	for (int i = 0; name && i < o->parameter_count; i++)
		if (strcmp(o->parameters[i].name, name) == 0) return i;
	return -1;
}

static bool allows(const struct parameter *p, double value) {
	return value >= p->low && value <= p->high && (!p->whole || value == (double)(int64_t)value);
}

/* FNV-1a. */
static uint64_t digest(uint64_t hash, const void *bytes, size_t count) {
	for (size_t i = 0; i < count; i++) hash = (hash ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3;
	return hash;
}

static int check_range(oriel *o, const char *name, const struct parameter *p, double value) {
	if (isfinite(p->low) && isfinite(p->high) && allows(p, value)) return 0;
	return oriel_refuse(o, "the parameter %s is %g, which is not in a finite range from %g to %g", name, value, p->low, p->high);
}

static int declare(oriel *o, const char *name, struct parameter p) {
	if (!o || oriel_check_name(o, "a parameter", name) != 0) return -1;
	if (find_parameter(o, name) >= 0) return oriel_refuse(o, "the parameter %s is declared twice", name);
	if (o->parameter_count == MAX_PARAMETERS) return oriel_refuse(o, "there may be %d parameters at most", MAX_PARAMETERS);
	if (check_range(o, name, &p, p.initial) != 0) return -1;
	strcpy(p.name, name);
	o->parameter_digest = digest(digest(o->parameter_digest, p.name, NAME_BYTES), &p.initial, sizeof p.initial);
	pthread_mutex_lock(&o->control.lock);
	o->values[o->parameter_count] = o->control.values[o->parameter_count] = p.initial;
	o->parameters[o->parameter_count++] = p;
	pthread_mutex_unlock(&o->control.lock);
	return 0;
}

int oriel_declare(oriel *o, const char *name, double value, double low, double high) {
	return declare(o, name, (struct parameter){.initial = value, .low = low, .high = high});
}

int oriel_declare_integer(oriel *o, const char *name, int value, int low, int high) {
	return declare(o, name, (struct parameter){.initial = value, .low = low, .high = high, .whole = true});
}

static int require_parameter(oriel *o, const char *name) {
	int i = o ? find_parameter(o, name) : -1;
	if (o && i < 0) oriel_refuse(o, "no parameter named %.63s is declared", name ? name : "NULL");
	return i;
}

double oriel_parameter(oriel *o, const char *name) {
	int i = require_parameter(o, name);
	return i < 0 ? NAN : o->values[i];
}

static int revise(oriel *o, int i, struct parameter p, double value) {
	struct parameter *old = &o->parameters[i];
	if (o->in_step) return oriel_refuse(o, "redeclare or lock %s before oriel_begin_step, or after oriel_end_step", p.name);
	if (check_range(o, p.name, &p, value) != 0) return -1;
	p.revision += p.low != old->low || p.high != old->high || value != o->values[i] || strcmp(p.locked, old->locked) != 0;
	pthread_mutex_lock(&o->control.lock);
	*old = p;
	o->values[i] = o->control.values[i] = value;
	pthread_mutex_unlock(&o->control.lock);
	return 0;
}

int oriel_redeclare(oriel *o, const char *name, double value, double low, double high) {
	int i = require_parameter(o, name);
	if (i < 0) return -1;
	struct parameter p = o->parameters[i];
	p.low = low, p.high = high;
	return revise(o, i, p, value);
}

int oriel_lock(oriel *o, const char *name, const char *why) {
	int i = require_parameter(o, name);
	if (i < 0) return -1;
	struct parameter p = o->parameters[i];
	snprintf(p.locked, sizeof p.locked, "%s", !why ? "" : *why ? why : "the simulation has locked it");
	return revise(o, i, p, o->values[i]);
}

static enum objection objection_to(const struct parameter *p, double value) { return p->locked[0] ? LOCKED : allows(p, value) ? 0 : OUT_OF_RANGE; }

/* Changes are made in the order in which they were asked for. A client's newer value replaces its older one. */
void oriel_ask(oriel *o, struct client *v, int64_t parameter, double value) {
	struct control *c = &o->control;
	v->sets++;
	if (parameter < 0 || parameter >= o->parameter_count) return;
	size_t kept = 0;
	for (size_t i = 0; i < c->ask_count; i++)
		if (c->asks[i].client != v || c->asks[i].parameter != parameter) c->asks[kept++] = c->asks[i];
	c->ask_count = kept;
	if (c->replay.next < c->replay.count)
		v->declined[parameter] = IN_REPLAY;
	else if (kept == MAX_CHANGES || !oriel_grow(&c->asks, &c->ask_room, kept, sizeof *c->asks))
		v->declined[parameter] = CANNOT_RECORD;
	else
		c->asks[c->ask_count++] = (struct ask){v, (int)parameter, value};
}

void oriel_plan_steering(const oriel *o, struct decision *d) {
	const struct control *c = &o->control;
	size_t next = c->replay.next;
	while (next < c->replay.count && c->replay.changes[next].step <= o->step) next++;
	if (next < c->replay.count && c->replay.changes[next].step < d->next_special) d->next_special = c->replay.changes[next].step;
	d->steer = c->ask_count > 0 || c->unapplied || next > c->replay.next || oriel_may_stand_still(o, d);
	for (const struct client *v = c->clients; v; v = v->next) d->steer |= v->sets > v->settled;
}

/* A change that cannot be recorded is not made, so that the log is always the whole truth. */
static enum objection change(oriel *o, int parameter, double value) {
	struct control *c = &o->control;
	enum objection objection = objection_to(&o->parameters[parameter], value);
	if (objection || c->values[parameter] == value) return objection;
	if (c->changes == MAX_CHANGES || !oriel_grow(&c->history, &c->history_room, c->changes, sizeof *c->history)) return CANNOT_RECORD;
	c->history[c->changes++] = (struct change){o->step, parameter, value};
	c->values[parameter] = value;
	c->unapplied = true;
	return 0;
}

/* Gives up on the replay at its next change. */
void oriel_diverge(struct control *c, enum divergence why) {
	for (struct client *v = c->clients; v; v = v->next) {
		if (!v->replays) continue;
		v->diverged = c->replay.changes[c->replay.next];
		v->diverged.kind = DIVERGED;
		v->diverged.index = why;
	}
	c->replay.next = c->replay.count;
}

static bool take_replayed(oriel *o) {
	struct control *c = &o->control;
	size_t first = c->replay.next;
	while (c->replay.next < c->replay.count && c->replay.changes[c->replay.next].step <= o->step) {
		const struct message *m = &c->replay.changes[c->replay.next];
		int i = find_parameter(o, m->name);
		if (m->step < o->step)
			oriel_diverge(c, TOO_LATE);
		else if (i < 0 || i >= o->agreed_parameters || change(o, i, m->value))
			oriel_diverge(c, NOT_ALLOWED);
		else
			c->replay.next++;
	}
	return c->replay.next > first;
}

/* Records the changes that have been asked for, as made at the end of this step. Returns whether there were any. */
bool oriel_take_asked(oriel *o) {
	struct control *c = &o->control;
	size_t left = 0; /* a parameter that was declared since the ranks last conferred waits its turn */
	bool any = false;
	for (size_t i = 0; i < c->ask_count; i++) {
		struct ask a = c->asks[i];
		if (a.parameter >= o->agreed_parameters) {
			c->asks[left++] = a;
			continue;
		}
		enum objection objection = change(o, a.parameter, a.value);
		if (objection && a.client) a.client->declined[a.parameter] = (char)objection;
		any = true;
	}
	c->ask_count = left;
	for (struct client *v = c->clients; v && !left; v = v->next) {
		if (v->settled == v->sets) continue;
		v->settled = v->sets;
		v->settled_at = o->step;
		any = true;
	}
	return any;
}

static void decide(oriel *o, struct steering *s) {
	struct control *c = &o->control;
	pthread_mutex_lock(&c->lock);
	bool news = take_replayed(o);
	news |= oriel_take_asked(o);
	news |= oriel_choose_pace(o, s);
	memcpy(s->values, c->values, sizeof(double) * (size_t)o->agreed_parameters);
	c->unapplied = false;
	pthread_mutex_unlock(&c->lock);
	if (news) oriel_wake_server(o);
}

/* Returns whether the step leaves a parameter changed. One that is set and set back during a pause is not, just
 * as in a replay. */
bool oriel_steer(oriel *o) {
	size_t bytes = sizeof(double) * (size_t)o->agreed_parameters;
	struct steering s = {0};
	double began = oriel_now();
	for (;; oriel_back_off(began)) {
		if (o->group.rank == 0)
			decide(o, &s);
		else
			s = (struct steering){0};
		if (!oriel_combine(o, &s, offsetof(struct steering, values) + bytes)) return false;
		if (s.single_step) o->decision.skip = 0;
		if (!s.hold) break;
	}
	o->pace.conferred += oriel_now() - began; /* standing still is no part of a step's time */
	bool changed = memcmp(o->values, s.values, bytes) != 0;
	memcpy(o->values, s.values, bytes);
	return changed;
}
