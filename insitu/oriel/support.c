/* Clocks, messages to the user, and the one collective call. */
#include "internal.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

double oriel_now(void) {
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return (double)t.tv_sec + 1e-9 * (double)t.tv_nsec;
}

void oriel_nap(double seconds) { nanosleep(&(struct timespec){.tv_nsec = (long)(seconds * 1e9)}, NULL); }

/* Naps for a part of the time that has been waited, so that a quick answer is seen soon and a long pause costs little. */
void oriel_back_off(double since) {
	double seconds = (oriel_now() - since) / 8;
	oriel_nap(seconds < 0.01 ? seconds : 0.01);
}

void oriel_warn(const char *format, ...) {
	char text[1024];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(text, sizeof text, format, arguments);
	va_end(arguments);
	fprintf(stderr, "liboriel: %s\n", text);
}

/* Few callers look at what a call returns, so the first refusals are printed too. */
int oriel_refuse(oriel *o, const char *format, ...) {
	enum { PRINTED = 3 };
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(o->error, sizeof o->error, format, arguments);
	va_end(arguments);
	if (o->complaints < PRINTED) {
		o->complaints++;
		oriel_warn("rank %d: %s", o->group.rank, o->error);
	}
	return -1;
}

const char *oriel_error(const oriel *o) { return o ? o->error : "oriel_start ran out of memory"; }

int oriel_check_name(oriel *o, const char *what, const char *name) {
	size_t length = name ? strnlen(name, NAME_BYTES) : 0;
	bool plain = length > 0 && length < NAME_BYTES && name[0] != ' ' && name[length - 1] != ' ';
	for (size_t i = 0; plain && i < length; i++) plain = (unsigned char)name[i] >= ' ' && name[i] != 0x7f;
	if (plain) return 0;
	return oriel_refuse(o, "the name of %s must be 1 to %d bytes of text on one line, with no space at either end",
	                    what, NAME_BYTES - 1);
}

size_t oriel_round_up(size_t bytes, size_t unit) { return (bytes + unit - 1) / unit * unit; }

/* Makes room for one item more than count. list is the address of the array's pointer. New items are zero. */
bool oriel_grow(void *list, size_t *room, size_t count, size_t item_bytes) {
	if (count < *room) return true;
	size_t more = *room + 16;
	char *items;
	memcpy(&items, list, sizeof items);
	if (!(items = realloc(items, (*room + more) * item_bytes))) return false;
	memset(items + *room * item_bytes, 0, more * item_bytes);
	memcpy(list, &items, sizeof items);
	*room += more;
	return true;
}

/* Ranks that pass zeros receive what another passes, so this serves to broadcast and to gather as well. */
bool oriel_combine(oriel *o, void *bytes, size_t count) {
	if (o->group.size == 1 || o->group.combine(o->group.communicator, bytes, (int)count) == 0) return true;
	oriel_warn("rank %d: a collective call failed, so the run goes on without oriel", o->group.rank);
	return o->coupled = false;
}
