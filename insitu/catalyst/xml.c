#include "xml.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_BYTES = 4 << 20 };
static const char SPACE[] = " \t\r\n", ENDS_A_NAME[] = " \t\r\n=/>", MALFORMED[] = "it is not well-formed XML";

static char *past(char *at, const char *end) { return (at = strstr(at, end)) ? at + strlen(end) : NULL; }

/* Moves some bytes back to *to, and ends them with a zero. */
static void keep(char **to, const char *from, size_t length) {
	memmove(*to, from, length);
	*to += length;
	*(*to)++ = 0;
}

/* Rewrites the start tag at the < in place, as its tag and attributes. Returns its /> or >, or NULL if it has none. */
static char *read_start_tag(char *at, struct element *e) {
	char *to = at++;
	size_t length = strcspn(at, ENDS_A_NAME);
	e->tag = to;
	keep(&to, at, length);
	e->attributes = to;
	if (length == 0) return NULL;
	for (at += length;;) {
		at += strspn(at, SPACE);
		e->attributes_end = to;
		if (*at == '>' || strncmp(at, "/>", 2) == 0) return at;
		char *name = at;
		size_t name_length = strcspn(name, ENDS_A_NAME);
		at += name_length + strspn(at + name_length, SPACE);
		if (*at++ != '=') return NULL;
		at += strspn(at, SPACE);
		char *end = *at == '"' || *at == '\'' ? strchr(at + 1, *at) : NULL;
		if (!end || !name_length) return NULL;
		keep(&to, name, name_length);
		keep(&to, at + 1, (size_t)(end - at - 1));
		at = end + 1;
	}
}

static const char *parse(struct xml *d) {
	struct element *open = &d->root, *e = d->elements;
	for (char *at = d->text; (at = strchr(at, '<'));) {
		if (strncmp(at, "<!--", 4) == 0) {
			at = past(at + 4, "-->");
		} else if (strncmp(at, "<![CDATA[", 9) == 0) {
			at = past(at, "]]>");
		} else if (at[1] == '?' || at[1] == '!') {
			at = past(at, ">");
		} else if (at[1] == '/') {
			size_t length = strcspn(at + 2, ENDS_A_NAME);
			if (!open->parent || strlen(open->tag) != length || memcmp(at + 2, open->tag, length) != 0) return MALFORMED;
			open = open->parent;
			at = past(at, ">");
		} else if ((at = read_start_tag(at, e))) {
			e->parent = open;
			*(open->last ? &open->last->next : &open->first) = e;
			open->last = e;
			if (*at == '>') open = e;
			e++;
		}
		if (!at) return MALFORMED;
	}
	return open == &d->root && open->first ? NULL : MALFORMED;
}

const char *xml_read(const char *path, struct xml *d) {
	*d = (struct xml){.text = malloc(MAX_BYTES + 1)};
	FILE *file = d->text ? fopen(path, "r") : NULL;
	if (!file) return strerror(errno);
	size_t length = fread(d->text, 1, MAX_BYTES, file), tags = 1;
	const char *problem = ferror(file) ? strerror(errno) : length == MAX_BYTES ? "it is larger than 4 MiB" : NULL;
	fclose(file);
	if (problem) return problem;
	d->text[length] = 0;
	for (size_t i = 0; i < length; i++) tags += d->text[i] == '<';
	return (d->elements = calloc(tags, sizeof *d->elements)) ? parse(d) : strerror(errno);
}

void xml_free(struct xml *d) {
	free(d->elements);
	free(d->text);
}

const char *xml_attribute(const struct element *e, const char *name) {
	for (const char *at = e ? e->attributes : NULL; at && at < e->attributes_end;) {
		const char *value = at + strlen(at) + 1;
		if (strcmp(at, name) == 0) return value;
		at = value + strlen(value) + 1;
	}
	return "";
}

const struct element *xml_after(const struct element *e, const struct element *within) {
	if (e && e->first) return e->first;
	for (; e && e != within; e = e->parent)
		if (e->next) return e->next;
	return NULL;
}

const struct element *xml_find(const struct element *within, const char *tag, const char *attribute, const char *value) {
	for (const struct element *e = within; (e = xml_after(e, within));)
		if ((!tag || strcmp(e->tag, tag) == 0) && (!attribute || strcmp(xml_attribute(e, attribute), value) == 0)) return e;
	return NULL;
}
