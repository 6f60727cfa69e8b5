/* The variables, fixes and regions that the script has defined, and which of them the course of a run depends on. They are seen as
 * LAMMPS executes them, so includes, loops and conditions need no thought. */
#include "coupler.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

struct command *commands;

static struct words written_line, substituted_line; /* of the command that is being executed */

struct command *find_command(enum category category, const char *id) {
	struct command *c = commands;
	while (c && (c->category != category || !word_is(&c->words, 0, id))) c = c->next;
	return c;
}

static void discard(struct command *c) {
	struct command **link = &commands;
	while (*link != c) link = &(*link)->next;
	*link = c->next;
	free_words(&c->words);
	free_words(&c->written);
	free(c->unsteered);
	free(c);
}

void forget_commands(bool variables_too) {
	for (struct command *c = commands, *next; c; c = next) {
		next = c->next;
		if (variables_too || c->category != VARIABLE) discard(c);
	}
}

void note_line(const char *written, const char *substituted) {
	free_words(&written_line);
	free_words(&substituted_line);
	written_line = split(written, " \t\r\n");
	substituted_line = split(substituted, " \t\r\n");
	note_element_names(&substituted_line);
}

/* LAMMPS ignores a second definition of a variable of most styles, which is how -var overrules a script. */
static bool replaces_variable(char **words) {
	static const char *const styles[] = {"equal", "atom", "vector", "string", "delete"};
	for (size_t i = 0; i < sizeof styles / sizeof *styles; i++)
		if (strcmp(words[1], styles[i]) == 0) return true;
	return !has_id("variable", words[0]);
}

void note_command(enum category category, int count, char **words, void *fix) {
	struct command *old = find_command(category, words[0]), **end = &commands;
	if (old && category == VARIABLE && !replaces_variable(words)) return;
	if (old) discard(old);
	while (*end) end = &(*end)->next;
	*end = resize(NULL, sizeof **end);
	**end = (struct command){.category = category, .words = copy_words(count, words), .fix = fix};
	/* A fix may make further ones, which no line has written. */
	if (category == FIX && word_is(&substituted_line, 1, words[0]) && written_line.count == count + 1 && substituted_line.count == count + 1)
		(*end)->written = copy_words(count, written_line.list + 1);
}

static bool is_in_name(char c) { return isalnum((unsigned char)c) || c == '_'; }

/* Whether a formula, or a word of a command, has v_NAME. */
static bool reads(const char *text, const char *variable) {
	size_t length = strlen(variable);
	for (const char *at = text; (at = strstr(at, "v_")); at++)
		if ((at == text || !is_in_name(at[-1])) && starts_with(at + 2, variable) && !is_in_name(at[2 + length])) return true;
	return false;
}

/* Whether a word as it was written took the variable's value at that time: by $x, ${NAME} or $(a formula). */
bool pastes(const char *written, const char *variable) {
	size_t length = strlen(variable);
	for (const char *at = written; (at = strchr(at, '$')); at++) {
		if (at[1] == '{' ? starts_with(at + 2, variable) && at[2 + length] == '}' : at[1] == '(' ? reads(at, variable) : length == 1 && at[1] == *variable)
			return true;
	}
	return false;
}

static bool starts_with_any(const char *style, const char *const *starts) {
	while (*starts && !starts_with(style, *starts)) starts++;
	return *starts;
}

/* Fixes that only report do not act, and a minimization calls only those that add forces. */
static bool acts(const struct command *fix, bool minimizing) {
	static const char *const reporters[] = {"print", "ave/", "vector", "store/", "property/", "saed/vtk", NULL};
	static const char *const forces[] = {"addforce", "aveforce", "setforce", "addtorque", "efield", "indent", "wall/lj", "wall/harmonic",
	                                     "wall/morse", "wall/colloid", "wall/region", "halt", NULL};
	const char *style = word(&fix->words, 2);
	if (minimizing) return starts_with_any(style, forces);
	return !starts_with_any(style, reporters) && !(starts_with(style, "adapt") && word_is(&fix->words, 3, "0"));
}

static bool uses(const struct command *user, const struct command *used) {
	const struct words *w = &user->words;
	const char *id = word(&used->words, 0);
	bool joins_regions = user->category == REGION && (word_is(w, 1, "union") || word_is(w, 1, "intersect"));
	for (int i = 2; i < w->count && user != used; i++) {
		const char *before = word(w, i - 1);
		if (used->category == VARIABLE && (reads(word(w, i), id) || (user->category == FIX && word_is(w, i, id) && !strcmp(before, "var")))) return true;
		if (used->category == REGION && word_is(w, i, id) && (joins_regions || (user->category == FIX && strstr(before, "region")))) return true;
	}
	return false;
}

static void spread(const struct command *user) {
	for (struct command *c = commands; c; c = c->next) {
		if (c->acts_on || c->category == FIX || !uses(user, c)) continue;
		c->acts_on = user->acts_on;
		spread(c);
	}
}

/* Drops what the script has deleted, and works out what the run that begins depends on. */
void trace_effects(bool minimizing) {
	static const char *const categories[] = {[VARIABLE] = "variable", [FIX] = "fix", [REGION] = "region"};
	for (struct command *c = commands, *next; c; c = next) {
		next = c->next;
		c->acts_on = c->category == FIX && acts(c, minimizing) ? c : NULL;
		if (!has_id(categories[c->category], word(&c->words, 0))) discard(c);
	}
	for (const struct command *c = commands; c; c = c->next)
		if (c->category == FIX && c->acts_on) spread(c);
}

/* Returns a fix that names a variable, either as v_NAME or by pasting it in, or NULL. */
const struct command *find_user(const struct command *variable, bool pasted) {
	for (const struct command *c = commands; c; c = c->next) {
		if (c->category != FIX) continue;
		if (!pasted && uses(c, variable)) return c;
		for (int i = 3; pasted && i < c->written.count; i++)
			if (pastes(word(&c->written, i), word(&variable->words, 0))) return c;
	}
	return NULL;
}
