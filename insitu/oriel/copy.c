/* Copying a step's arrays. An array keeps the order of its axes, so that the copy is as fast as memcpy allows;
 * putting x first is oriel's work. */
#include "internal.h"

#include <stdlib.h>
#include <string.h>

int64_t oriel_type_size(int64_t type) {
	static const int64_t sizes[] = {0, 1, 1, 2, 2, 4, 4, 8, 8, 4, 8};
	return type > 0 && type <= ORIEL_FLOAT64 ? sizes[type] : 0;
}

int64_t oriel_entry_bytes(const struct entry *e) { return oriel_type_size(e->type) * e->size[0] * e->size[1] * e->size[2] * e->size[3]; }

/* A walk over an array: runs of adjacent bytes, in up to four nested loops, the innermost first. */
struct walk {
	int64_t run, count[4], stride[4];
};

/* Orders the axes as they lie in memory, joins those that are adjacent, and gives the entry its strides. */
static struct walk plan_walk(struct entry *e, const int64_t size[4], const int64_t stride[4]) {
	int order[4] = {0, 1, 2, 3}, loops = 0;
	for (int i = 1; i < 4; i++)
		for (int j = i; j > 0 && llabs(stride[order[j]]) < llabs(stride[order[j - 1]]); j--) {
			int moved = order[j];
			order[j] = order[j - 1];
			order[j - 1] = moved;
		}
	struct walk w = {.run = oriel_type_size(e->type), .count = {1, 1, 1, 1}};
	int64_t packed = w.run;
	for (int i = 0; i < 4; i++) {
		int axis = order[i];
		e->stride[axis] = packed;
		packed *= size[axis];
		if (size[axis] == 1) continue;
		if (loops == 0 && stride[axis] == w.run) {
			w.run *= size[axis];
		} else {
			w.count[loops] = size[axis];
			w.stride[loops++] = stride[axis];
		}
	}
	return w;
}

static inline void gather(char *to, const char *from, int64_t count, int64_t stride, size_t run) {
	for (int64_t i = 0; i < count; i++) memcpy(to + (size_t)i * run, from + i * stride, run);
}

/* With a constant length, memcpy is a move or two. */
static void gather_any(char *to, const char *from, int64_t count, int64_t stride, int64_t run) {
	switch (run) {
	case 4: gather(to, from, count, stride, 4); break;
	case 8: gather(to, from, count, stride, 8); break;
	case 12: gather(to, from, count, stride, 12); break;
	case 24: gather(to, from, count, stride, 24); break;
	default: gather(to, from, count, stride, (size_t)run);
	}
}

static void follow(const struct walk *w, char *to, const char *from) {
	for (int64_t l = 0; l < w->count[3]; l++)
		for (int64_t k = 0; k < w->count[2]; k++)
			for (int64_t j = 0; j < w->count[1]; j++, to += w->count[0] * w->run)
				gather_any(to, from + l * w->stride[3] + k * w->stride[2] + j * w->stride[1], w->count[0], w->stride[0], w->run);
}

/* Adds an entry to the step. With a component stride of 0, planes has a pointer for each component; else one. */
void oriel_copy(oriel *o, struct entry *e, const char *const *planes, const int64_t stride[4]) {
	int64_t bytes = oriel_entry_bytes(e);
	double began = oriel_now();
	char *to = oriel_reserve(o, (size_t)bytes);
	if (!to) return;
	int64_t plane_count = stride[0] ? 1 : e->size[0], plane_bytes = bytes / plane_count;
	struct walk w = plan_walk(e, (int64_t[]){e->size[0] / plane_count, e->size[1], e->size[2], e->size[3]}, stride);
	if (plane_count > 1) e->stride[0] = plane_bytes;
	for (int64_t i = 0; bytes > 0 && i < plane_count; i++) follow(&w, to + i * plane_bytes, planes[i]);
	o->filling->entries[o->filling->count++] = *e;
	double now = oriel_now();
	o->pace.copying += now - began;
	o->pace.cost[0] = now - o->pace.began;
}
