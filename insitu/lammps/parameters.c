/* What can be steered. That is worked out when each run begins, alike on all ranks. A parameter is locked whenever a change to it
 * would not act on the run. */
#include "coupler.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_PARAMETERS = 256, NAME_BYTES = 64 };

/* A variable, or a target of a fix that has none. */
static struct parameter {
	char name[NAME_BYTES];
	bool is_declared, said[2]; /* whether the user has heard that it is locked, and that it is not */
	double low, high;
	struct { /* in this run */
		bool exists, is_pressure, must_be_positive;
		double value;
		const struct command *acts_on;
		char locked[400];
	} now;
} parameters[MAX_PARAMETERS];
static int parameter_count;

static struct parameter *find_parameter(const char *name, bool add) {
	for (int i = 0; i < parameter_count; i++)
		if (strcmp(parameters[i].name, name) == 0) return &parameters[i];
	if (!add || parameter_count == MAX_PARAMETERS || strlen(name) >= NAME_BYTES) return NULL;
	parameters[parameter_count] = (struct parameter){0};
	strcpy(parameters[parameter_count].name, name);
	return &parameters[parameter_count++];
}

static const char *given_range(const char *name) {
	char key[NAME_BYTES + 8];
	snprintf(key, sizeof key, "range.%s", name);
	return find_option(key);
}

/* A target belongs to the variable whose value it was given, for as long as the two agree. */
static void name_target(const struct target *t, char name[NAME_BYTES]) {
	const struct words *written = &t->fix->written;
	for (const struct command *v = commands; v; v = v->next) {
		const char *id = word(&v->words, 0);
		double value;
		if (v->category != VARIABLE || strlen(id) >= NAME_BYTES || !pastes(word(written, t->at), id) || !pastes(word(written, t->at + 1), id)) continue;
		if (!constant_value(v, &value) || fabs(value - t->value) > 1e-14 * fabs(value)) continue;
		strcpy(name, id);
		return;
	}
	const char *keyword = t->axes == 7 ? "press" : t->axes ? "" : "temp"; /* single axes may be coupled, and must then change together */
	snprintf(name, NAME_BYTES, *keyword ? "fix_%.48s_%s" : "", word(&t->fix->words, 0), keyword);
}

static void visit_targets(void (*visit)(const struct target *, const char *name, void *), void *argument) {
	for (struct command *c = commands; c; c = c->next) {
		struct target targets[MAX_TARGETS];
		for (int i = 0, count = c->category == FIX && c->acts_on ? find_targets(c, targets) : 0; i < count; i++) {
			char name[NAME_BYTES];
			name_target(&targets[i], name);
			if (*name) visit(&targets[i], name, argument);
		}
	}
}

static void survey_target(const struct target *t, const char *name, void *unused) {
	(void)unused;
	struct parameter *p = find_parameter(name, true);
	if (!p) return;
	p->now.exists = true;
	p->now.value = t->value;
	p->now.acts_on = t->fix;
	p->now.is_pressure = t->axes;
	p->now.must_be_positive |= t->must_be_positive;
}

static void explain_lock(struct parameter *p, const struct command *v, bool minimizing) {
	const struct command *pasted = find_user(v, true), *reader = find_user(v, false), *fix = pasted ? pasted : reader;
	char *why = p->now.locked;
	const char *id = fix ? word(&fix->words, 0) : "", *style = fix ? word(&fix->words, 2) : "";
	if (v->acts_on)
		snprintf(why, sizeof p->now.locked, "this build of LAMMPS lets only variables of the style equal be changed");
	else if (fix && !fix->acts_on)
		snprintf(why, sizeof p->now.locked, "fix %.60s (%.40s) uses it, but does not act on the atoms in this %s", id, style, minimizing ? "minimization" : "run");
	else if (pasted)
		snprintf(why, sizeof p->now.locked, "fix %.60s (%.40s) took its value once, through $; where the fix accepts a variable, write v_%s", id, style, p->name);
	else
		snprintf(why, sizeof p->now.locked, "no fix that acts in this %s reads v_%s", minimizing ? "minimization" : "run", p->name);
}

/* Variables that no fix has to do with are left out, since scripts have many. */
static void survey_variable(const struct command *v, bool minimizing) {
	const char *name = word(&v->words, 0);
	double value;
	struct parameter *p = find_parameter(name, false);
	if (!(p || v->acts_on || given_range(name) || find_user(v, true) || find_user(v, false))) return;
	if (!constant_value(v, &value)) {
		if (p || (given_range(name) && (p = find_parameter(name, true))))
			snprintf(p->now.locked, sizeof p->now.locked, "it is not a plain number; steer a variable that its formula reads");
		return;
	}
	if (!(p = find_parameter(name, true))) return;
	p->now.exists = true;
	p->now.value = value;
	if (v->acts_on) p->now.acts_on = can_set(v) ? v->acts_on : NULL;
	if (!p->now.acts_on) explain_lock(p, v, minimizing);
}

/* A script gives no range. Most quantities must keep their sign, and a range never narrows. */
static void choose_range(struct parameter *p) {
	double value = p->now.value, low = value < 0 ? 10 * value : 0, high = value > 0 ? 10 * value : value == 0;
	const char *given = given_range(p->name), *units = get_global("units");
	if (p->now.is_pressure) {
		double usual = !strcmp(units, "real") || !strcmp(units, "metal") ? 1e4 : !strcmp(units, "si") ? 1e9 : 10;
		low = -(high = 10 * fabs(value) > usual ? 10 * fabs(value) : usual);
	}
	if (given) sscanf(given, "%lf %lf", &low, &high);
	if (p->is_declared && value >= p->low && value <= p->high) low = p->low, high = p->high;
	if (p->now.must_be_positive && low <= 0) low = value / 100;
	p->low = low < value ? low : value;
	p->high = high > value ? high : value;
}

static void announce(struct parameter *p) {
	const struct command *fix = p->now.acts_on;
	if (p->said[fix != NULL] || (!fix && !p->now.locked[0])) return;
	p->said[fix != NULL] = true;
	if (fix)
		say("%s = %g can be steered from %g to %g; it acts through fix %s (%s)", p->name, p->now.value, p->low, p->high, word(&fix->words, 0), word(&fix->words, 2));
	else
		say("%s cannot be steered now: %s", p->name, p->now.locked);
}

void offer_parameters(oriel *o, bool minimizing) {
	trace_effects(minimizing);
	for (int i = 0; i < parameter_count; i++) memset(&parameters[i].now, 0, sizeof parameters[i].now);
	visit_targets(survey_target, NULL);
	for (const struct command *c = commands; c; c = c->next)
		if (c->category == VARIABLE) survey_variable(c, minimizing);
	for (struct parameter *p = parameters; p < parameters + parameter_count; p++) {
		if (p->now.exists) {
			choose_range(p);
			p->is_declared |= (p->is_declared ? oriel_redeclare : oriel_declare)(o, p->name, p->now.value, p->low, p->high) == 0;
		}
		announce(p);
		if (p->is_declared) oriel_lock(o, p->name, p->now.acts_on ? NULL : p->now.locked[0] ? p->now.locked : "nothing that acts in this run has it");
	}
}

static void apply_to_target(const struct target *t, const char *name, void *changed) {
	const struct parameter *p = changed;
	if (strcmp(name, p->name) == 0) set_target(t, p->now.value);
}

void apply_parameters(oriel *o) {
	for (struct parameter *p = parameters; p < parameters + parameter_count; p++) {
		if (!p->is_declared || !p->now.acts_on || oriel_parameter(o, p->name) == p->now.value) continue;
		p->now.value = oriel_parameter(o, p->name);
		visit_targets(apply_to_target, p); /* while they still agree with the variable */
		struct command *v = find_command(VARIABLE, p->name);
		if (v && constant_value(v, &(double){0})) set_variable(v, p->now.value);
	}
}

void end_parameters(oriel *o) {
	struct words asked = split(find_option("ranges") ? find_option("ranges") : "", " ");
	for (int i = 0; o && i < asked.count; i++)
		if (!find_parameter(word(&asked, i), false)) say("--steer names %s, but no run of the script had such a variable", word(&asked, i));
	free_words(&asked);
	for (struct parameter *p = parameters; p < parameters + parameter_count; p++)
		if (p->is_declared) oriel_lock(o, p->name, "the script has ended");
	parameter_count = 0;
}
