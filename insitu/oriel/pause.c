/* Whether the run stands still at the end of a step: for the pause, which all clients share, or for a script in lockstep. */
#include "internal.h"

bool oriel_may_stand_still(const oriel *o, const struct decision *d) {
	for (const struct client *v = o->control.clients; v; v = v->next)
		if (v->holding || v->advancing || (v->wants_pause && d->serial)) return true;
	return false;
}

static bool holds(const oriel *o, struct client *v, double now) {
	if (!v->holding) return false;
	if (v->held_since == 0) v->held_since = now;
	if (oriel_is_present(v) && now - v->held_since < v->patience) return true;
	v->holding = false;
	v->lagging = true;
	v->overdue = (struct message){.kind = OVERDUE, .step = o->step};
	return false;
}

/* A run pauses only at a step that clients are sure to get, so that there is something to look at.
 * Returns whether there is news for a client. */
bool oriel_choose_pace(oriel *o, struct steering *s) {
	struct control *c = &o->control;
	bool news = c->standing && oriel_offer_present_step(o), pausing = false, advance = false, held = false;
	double now = oriel_now();
	for (struct client *v = c->clients; v; v = v->next) {
		pausing |= oriel_is_present(v) && v->wants_pause;
		advance |= v->advance;
		held |= holds(o, v, now);
		if (v->advancing) v->advanced = (struct message){.kind = ADVANCED};
		news |= v->advancing;
		v->advancing = false;
	}
	bool paused = pausing && o->decision.serial && !o->decision.optional && !advance, before = c->paused;
	c->paused = paused || (pausing && c->paused);
	s->hold = c->standing = paused || held;
	s->single_step |= pausing || s->hold; /* clients may have asked for anything meanwhile */
	return news || c->paused != before;
}
