/* Messages, texts, and the settings that 'oriel lammps' passes. */
#include "coupler.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Standard output and the log stay as LAMMPS writes them. */
void say(const char *format, ...) {
	char text[1024];
	if (lammps && get_setting("world_rank") > 0) return;
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(text, sizeof text, format, arguments);
	va_end(arguments);
	fprintf(stderr, "oriel: %s\n", text);
}

void *resize(void *memory, size_t bytes) {
	if ((memory = realloc(memory, bytes ? bytes : 1))) return memory;
	fputs("oriel: out of memory\n", stderr);
	abort();
}

static char *copy_part(const char *text, size_t length) {
	char *copy = memcpy(resize(NULL, length + 1), text, length);
	copy[length] = 0;
	return copy;
}

char *copy_text(const char *text) { return copy_part(text, strlen(text)); }

bool starts_with(const char *text, const char *start) { return strncmp(text, start, strlen(start)) == 0; }

bool is_number(const char *text, double *value) {
	char *end;
	*value = strtod(text, &end);
	return end != text && !*end && isfinite(*value);
}

static void append(struct words *w, const char *text, size_t length) {
	w->list = resize(w->list, (size_t)(w->count + 1) * sizeof *w->list);
	w->list[w->count++] = copy_part(text, length);
}

struct words split(const char *text, const char *separators) {
	struct words w = {0};
	for (size_t length; text += strspn(text, separators), (length = strcspn(text, separators)) > 0; text += length) append(&w, text, length);
	return w;
}

struct words copy_words(int count, char *const *list) {
	struct words w = {0};
	for (int i = 0; i < count; i++) append(&w, list[i], strlen(list[i]));
	return w;
}

void free_words(struct words *w) {
	for (int i = 0; i < w->count; i++) free(w->list[i]);
	free(w->list);
	*w = (struct words){0};
}

const char *word(const struct words *w, int index) { return index >= 0 && index < w->count ? w->list[index] : ""; }

bool word_is(const struct words *w, int index, const char *text) { return strcmp(word(w, index), text) == 0; }

/* The settings are entries KEY=VALUE, with a tab between two. insitu/lammps.go writes them. */
static const struct words *options(void) {
	static struct words all;
	const char *text = getenv("ORIEL_LAMMPS");
	if (!all.list && text) all = split(text, "\t");
	return &all;
}

const char *find_option(const char *key) {
	for (int i = 0; i < options()->count; i++) {
		const char *entry = word(options(), i);
		if (starts_with(entry, key) && entry[strlen(key)] == '=') return entry + strlen(key) + 1;
	}
	return NULL;
}

/* Open MPI does not pass liboriel's variables to other hosts, so they travel among the settings. */
void restore_environment(void) {
	for (int i = 0; i < options()->count; i++) {
		const char *entry = word(options(), i);
		if (!starts_with(entry, "ORIEL_")) continue;
		char *name = copy_part(entry, strcspn(entry, "="));
		if (find_option(name)) setenv(name, find_option(name), 0);
		free(name);
	}
}
