/* Thermo output as scalars, under the names that the log has. Only rank 0 prints it, and only rank 0's scalars count. */
#include "coupler.h"

#include <stdlib.h>
#include <string.h>

static const char SPACE[] = " \t\r\n";

static struct words names, values; /* the style multi has no header, and puts names among its values */
static bool is_yaml;

void note_thermo_header(const char *text) {
	const char *keywords = strstr(text, "keywords: [");
	is_yaml = keywords;
	free_words(&names);
	if (!is_yaml) {
		names = split(text, SPACE);
		return;
	}
	names = split(keywords + strlen("keywords: ["), " \n',");
	for (int i = 0; i < 2 && names.count > 0; i++) free(names.list[--names.count]); /* the closing bracket, and "data:" */
}

/* Warnings may come first, so the last text counts. */
void note_thermo_line(const char *text) {
	free_words(&values);
	values = is_yaml ? split(text + strcspn(text, "["), " \n[],") : split(names.count ? text : text + strcspn(text, "\n"), SPACE);
}

/* A format of the user's may put text around the number. */
static void publish(oriel *o, const char *name, const char *text, bool with_step) {
	char *end = NULL;
	if (!o || strlen(name) > 63 || (!with_step && strcmp(name, "Step") == 0)) return;
	for (; *text; text++) {
		double value = strtod(text, &end);
		if (end == text) continue;
		oriel_publish_scalar(o, name, value);
		return;
	}
}

/* Publishes what has been printed since the last call, or forgets it if o is NULL. */
void publish_thermo(oriel *o, bool with_step) {
	for (int i = 0; i < values.count; i++) {
		if (names.count == values.count)
			publish(o, word(&names, i), word(&values, i), with_step);
		else if (!names.count && word_is(&values, i + 1, "="))
			publish(o, word(&values, i), word(&values, i + 2), with_step);
	}
	free_words(&values);
}
