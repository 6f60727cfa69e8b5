/* Thermostats and barostats mostly get their targets as numbers, and the Nose-Hoover ones take no variable at all. But LAMMPS has calls
 * that change a target during a run. */
#include "coupler.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct thermostat {
	const char *styles, *class; /* as its C++ names have it */
	int at;                     /* the word of its first temperature, or 0 if that follows a keyword */
} thermostats[] = {
	{" nvt npt nph nvt/sllod nvt/sphere npt/sphere nph/sphere nvt/asphere npt/asphere nph/asphere ", "5FixNH", 0},
	{" langevin ", "11FixLangevin", 3},
	{" temp/berendsen ", "16FixTempBerendsen", 3},
	{" temp/csvr ", "11FixTempCSVR", 3},
	{" temp/csld ", "11FixTempCSLD", 3},
	{" temp/rescale ", "14FixTempRescale", 4},
};

static const struct thermostat *thermostat_of(const struct command *fix) {
	char style[64];
	snprintf(style, sizeof style, " %s ", word(&fix->words, 2));
	for (size_t i = 0; i < sizeof thermostats / sizeof *thermostats; i++)
		if (strstr(thermostats[i].styles, style)) return &thermostats[i];
	return NULL;
}

static void *method(const struct command *fix, const char *name) {
	char symbol[128];
	snprintf(symbol, sizeof symbol, "_ZN9LAMMPS_NS%s%s", thermostat_of(fix)->class, name);
	return find_symbol(symbol);
}

static const char RESET_TARGET[] = "12reset_targetEd";

static double *pressures(const struct command *fix, const char *name) {
	double *(*extract)(void *, const char *, int *) = method(fix, "7extractEPKcRi");
	return extract ? extract(fix->fix, name, &(int){0}) : NULL;
}

static unsigned axes_of(const char *keyword) {
	if (!strcmp(keyword, "iso") || !strcmp(keyword, "aniso") || !strcmp(keyword, "tri")) return 7;
	return *keyword >= 'x' && *keyword <= 'z' && !keyword[1] ? 1u << (*keyword - 'x') : 0;
}

/* A target that ramps from one value to another is left alone. */
int find_targets(struct command *fix, struct target targets[MAX_TARGETS]) {
	const struct thermostat *kind = thermostat_of(fix);
	int count = 0;
	for (int at = 3; kind && at < fix->words.count && count < MAX_TARGETS; at++) {
		struct target t = {.fix = fix, .at = at, .axes = kind->at ? 0 : axes_of(word(&fix->words, at - 1))};
		bool is_temperature = kind->at ? at == kind->at : word_is(&fix->words, at - 1, "temp");
		double last;
		if (!(is_temperature || t.axes) || !is_number(word(&fix->words, at), &t.value) || !is_number(word(&fix->words, at + 1), &last)) continue;
		t.must_be_positive = is_temperature && !kind->at;
		if (last == t.value && (t.axes ? pressures(fix, "p_start") && pressures(fix, "p_stop") : method(fix, RESET_TARGET) != NULL)) targets[count++] = t;
	}
	return count;
}

void set_target(const struct target *t, double value) {
	if (!t->axes) ((void (*)(void *, double))method(t->fix, RESET_TARGET))(t->fix->fix, value);
	for (int axis = 0; axis < 3; axis++)
		if (t->axes >> axis & 1) pressures(t->fix, "p_start")[axis] = pressures(t->fix, "p_stop")[axis] = value;
	char text[32];
	snprintf(text, sizeof text, "%.17g", value);
	for (char **end = t->fix->words.list + t->at; end < t->fix->words.list + t->at + 2; end++) {
		free(*end);
		*end = copy_text(text);
	}
}
