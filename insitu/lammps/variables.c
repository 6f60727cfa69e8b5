/* Reading and changing a variable that is a plain number. LAMMPS is only ever given the digits of one. */
#include "coupler.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *variable_table;

static bool is_text(const struct command *v) { return word_is(&v->words, 1, "index") || word_is(&v->words, 1, "string"); }

/* Whether a formula has only numbers, operators and functions that always give the same. */
static bool is_arithmetic(const char *formula) {
	static const char known[] = " e E PI sqrt exp ln log abs sin cos tan ";
	for (const char *at = formula; *at;) {
		size_t length = 0;
		while (isalpha((unsigned char)at[length]) || at[length] == '_') length++;
		char name[16];
		snprintf(name, sizeof name, " %.*s ", (int)(length < 8 ? length : 8), at);
		if (length ? !strstr(known, name) : !strchr("0123456789.+-*/^() \t", *at)) return false;
		at += length ? length : 1;
	}
	return *formula;
}

bool constant_value(const struct command *v, double *value) {
	const char *name = word(&v->words, 0);
	if (is_text(v)) {
		char *text = retrieve_original(variable_table, name);
		return text && is_number(steered_text(name, text), value);
	}
	if (!word_is(&v->words, 1, "equal")) return false;
	return is_number(word(&v->words, 2), value) || (is_arithmetic(word(&v->words, 2)) && isfinite(*value = evaluate(name)));
}

static const char PROBE[] = "oriel_probe";

char *steered_text(const char *name, char *text) {
	static char answer[] = "1";
	if (strcmp(name, PROBE) == 0) return answer;
	struct command *v = find_command(VARIABLE, name);
	if (!v || !v->unsteered) return text;
	if (strcmp(v->unsteered, text) == 0) return v->steered;
	free(v->unsteered); /* the script has moved on to its next value */
	v->unsteered = NULL;
	return text;
}

static void define(const char *name, const char *style, const char *text) {
	set_original(variable_table, text ? 3 : 2, (char *[]){(char *)name, (char *)style, (char *)text});
}

/* A compiler may have had formulas read such variables in a way that this library does not see, so that is tried once. */
bool can_set(const struct command *v) {
	static int formulas_are_seen = -1;
	if (!is_text(v)) return true;
	if (formulas_are_seen < 0) {
		define(PROBE, "index", "0");
		define("oriel_probe_reader", "equal", "v_oriel_probe");
		formulas_are_seen = evaluate("oriel_probe_reader") == 1;
		define("oriel_probe_reader", "delete", NULL);
		define(PROBE, "delete", NULL);
	}
	return formulas_are_seen;
}

void set_variable(struct command *v, double value) {
	const char *name = word(&v->words, 0);
	for (int digits = 15; digits == 15 || (digits <= 17 && atof(v->steered) != value); digits++) snprintf(v->steered, sizeof v->steered, "%.*g", digits, value);
	if (is_text(v)) {
		free(v->unsteered);
		v->unsteered = copy_text(retrieve_original(variable_table, name));
		return;
	}
	define(name, "equal", v->steered);
	free(v->words.list[2]);
	v->words.list[2] = copy_text(v->steered);
}
