/* Parameters, the record of their changes, and scalars. */
#include "internal.h"

#include <math.h>
#include <string.h>

static int find_parameter(const oriel *o, const char *name) {
	for (int i = 0; name && i < o->parameter_count; i++)
		if (strcmp(o->parameters[i].name, name) == 0) return i;
	return -1;
}

bool oriel_allows(const struct parameter *p, double value) {
	return value >= p->low && value <= p->high && (!p->whole || value == (double)(int64_t)value);
}

/* FNV-1a. */
static uint64_t digest(uint64_t hash, const void *bytes, size_t count) {
	for (size_t i = 0; i < count; i++) hash = (hash ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3;
	return hash;
}

static int declare(oriel *o, const char *name, struct parameter p) {
	if (!o || oriel_check_name(o, "a parameter", name) != 0) return -1;
	if (find_parameter(o, name) >= 0) return oriel_refuse(o, "the parameter %s is declared twice", name);
	if (o->parameter_count == MAX_PARAMETERS) return oriel_refuse(o, "there may be %d parameters at most", MAX_PARAMETERS);
	if (!isfinite(p.low) || !isfinite(p.high) || !oriel_allows(&p, p.initial))
		return oriel_refuse(o, "the parameter %s is %g, which is not in a finite range from %g to %g", name, p.initial, p.low, p.high);
	strcpy(p.name, name);
	o->parameter_digest = digest(digest(o->parameter_digest, p.name, NAME_BYTES), &p.initial, sizeof p.initial);
	o->values[o->parameter_count] = p.initial;
	pthread_mutex_lock(&o->control.lock);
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

double oriel_parameter(oriel *o, const char *name) {
	int i = o ? find_parameter(o, name) : -1;
	if (o && i < 0) oriel_refuse(o, "no parameter named %.63s is declared", name ? name : "NULL");
	return i < 0 ? NAN : o->values[i];
}

static bool is_replay_due(const oriel *o) {
	const struct replay *r = &o->control.replay;
	return r->next < r->count && r->changes[r->next].step <= o->step;
}

bool oriel_has_steering(const oriel *o) {
	return o->control.visitor.sets > o->control.visitor.settled || is_replay_due(o);
}

/* A change that cannot be recorded is not made, so that the log is always the whole truth. */
static void change(oriel *o, double *values, int parameter, double value) {
	struct control *c = &o->control;
	if (parameter >= o->agreed_parameters || values[parameter] == value || c->changes == MAX_CHANGES ||
	    !oriel_grow(&c->history, &c->history_room, c->changes, sizeof *c->history))
		return;
	c->history[c->changes++] = (struct change){o->step, parameter, value};
	values[parameter] = value;
}

/* Gives up on the replay at its next change. */
void oriel_diverge(struct control *c, enum divergence why) {
	c->visitor.diverged = c->replay.changes[c->replay.next];
	c->visitor.diverged.kind = DIVERGED;
	c->visitor.diverged.index = why;
	c->replay.next = c->replay.count;
}

void oriel_take_steering(oriel *o, double *values) {
	struct control *c = &o->control;
	while (is_replay_due(o)) {
		const struct message *m = &c->replay.changes[c->replay.next];
		int i = find_parameter(o, m->name);
		if (m->step < o->step) {
			oriel_diverge(c, TOO_LATE);
		} else if (i < 0 || i >= o->agreed_parameters || !oriel_allows(&o->parameters[i], m->value)) {
			oriel_diverge(c, NOT_ALLOWED);
		} else {
			change(o, values, i, m->value);
			c->replay.next++;
		}
	}
	struct visitor *v = &c->visitor;
	bool left = false; /* a parameter that was declared since the ranks last conferred waits its turn */
	for (int i = 0; i < o->parameter_count; i++) {
		if (v->is_asked[i]) change(o, values, i, v->asked[i]);
		left |= v->is_asked[i] = v->is_asked[i] && i >= o->agreed_parameters;
	}
	if (!left) v->settled = v->sets;
}

int oriel_publish_scalar(oriel *o, const char *name, double value) {
	if (!o || oriel_check_name(o, "a scalar", name) != 0) return -1;
	if (!o->in_step) return oriel_refuse(o, "publish %s between oriel_begin_step and oriel_end_step", name);
	if (o->group.rank != 0 || !o->coupled) return 0;
	struct control *c = &o->control;
	int i = 0;
	while (i < c->scalar_count && strcmp(c->scalars[i], name) != 0) i++;
	if (i == MAX_SCALARS) return oriel_refuse(o, "there may be %d scalars at most", MAX_SCALARS);
	pthread_mutex_lock(&c->lock);
	if (i == c->scalar_count) strcpy(c->scalars[c->scalar_count++], name);
	c->samples[c->sample_count++ % KEPT_SAMPLES] = (struct sample){o->step, i, c->time, value};
	pthread_mutex_unlock(&c->lock);
	return 0;
}
