/* Copying a step's arrays. An array keeps the order of its axes, so that the copy is as fast as memcpy allows;
 * putting x first is oriel's work. */
#include "gpu.h"

#include <stdlib.h>
#include <string.h>

int64_t oriel_type_size(int64_t type) {
	static const int64_t sizes[] = {0, 1, 1, 2, 2, 4, 4, 8, 8, 4, 8};
	return type > 0 && type <= ORIEL_FLOAT64 ? sizes[type] : 0;
}

int64_t oriel_entry_bytes(const struct entry *e) { return oriel_type_size(e->type) * e->size[0] * e->size[1] * e->size[2] * e->size[3]; }

int64_t oriel_walk_bytes(const struct walk *w) { return w->run * w->count[0] * w->count[1] * w->count[2] * w->count[3]; }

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

/* A kernel that strays would end all the simulation's work on that GPU. */
static bool ends_on_gpu(const struct walk *w, const char *from) {
	int64_t lowest = 0, highest = w->run - 1;
	for (int i = 0; i < 4; i++) *(w->stride[i] < 0 ? &lowest : &highest) += w->stride[i] * (w->count[i] - 1);
	return oriel_locate(from + lowest).kind == ON_DEVICE && oriel_locate(from + highest).kind == ON_DEVICE;
}

/* An array, as one walk from each of some places. */
struct planes {
	struct walk walk;
	const char *const *first;
	int64_t count;
	struct memory memory[MAX_COMPONENTS];
};

static CUresult copy_plane_to_host(oriel *o, const struct planes *p, int64_t i, char *to) {
	const struct memory *m = &p->memory[i];
	struct visit v = {0};
	struct gpu *g;
	CUresult code = m->kind == ORDINARY ? CUDA_SUCCESS : oriel_enter(m, &v);
	if (!code && m->kind != ON_DEVICE)
		follow(&p->walk, to, p->first[i]);
	else if (!code && !(code = oriel_find_gpu(o, &v, &g)))
		code = oriel_gather_to_host(g, &p->walk, to, p->first[i]);
	oriel_leave(&v);
	return code;
}

static CUresult copy_to_host(oriel *o, const struct planes *p) {
	int64_t bytes = oriel_walk_bytes(&p->walk);
	char *to = oriel_reserve(o, (size_t)(bytes * p->count));
	for (int64_t i = 0; to && bytes > 0 && i < p->count; i++) TRY(copy_plane_to_host(o, p, i, to + i * bytes));
	return CUDA_SUCCESS;
}

/* The planes' context is current. */
static CUresult copy_within_gpu(oriel *o, const struct planes *p, const struct visit *v) {
	int64_t bytes = oriel_walk_bytes(&p->walk);
	struct gpu *g;
	TRY(oriel_find_gpu(o, v, &g));
	const struct position *to = oriel_reserve_on_gpu(o, g, (size_t)(bytes * p->count));
	if (!to) return copy_to_host(o, p);
	for (int64_t i = 0; to->snapshot && i < p->count; i++)
		TRY(oriel_gather(g, &p->walk, to->snapshot->address + to->offset + (size_t)(i * bytes), p->first[i], 0, bytes));
	return CUDA_SUCCESS;
}

/* The time for which the simulation's own kernels are awaited is not the copy's, so began moves on past it. */
static CUresult copy_planes(oriel *o, const struct planes *p, double *began) {
	const struct memory *first = &p->memory[0];
	bool on_one_gpu = first->kind == ON_DEVICE;
	for (const struct memory *m = first + 1; m < first + p->count; m++)
		on_one_gpu &= m->kind == ON_DEVICE && m->context == first->context && m->ordinal == first->ordinal;
	if (first->kind == ORDINARY) return copy_to_host(o, p);
	struct visit v;
	CUresult code = oriel_enter(first, &v);
	*began = oriel_now();
	if (!code) code = on_one_gpu ? copy_within_gpu(o, p, &v) : copy_to_host(o, p);
	oriel_leave(&v);
	return code;
}

/* Adds an entry to the step. With a component stride of 0, planes has a pointer for each component; else one. */
int oriel_copy(oriel *o, struct entry *e, const char *const *planes, const int64_t stride[4]) {
	const char *name = e->name[0] ? e->name : "an array";
	double began = oriel_now();
	struct planes p;
	p.first = planes;
	p.count = stride[0] ? 1 : e->size[0];
	p.walk = plan_walk(e, (int64_t[]){e->size[0] / p.count, e->size[1], e->size[2], e->size[3]}, stride);
	if (p.count > 1) e->stride[0] = oriel_entry_bytes(e) / p.count;
	for (int64_t i = 0; i < p.count; i++) {
		p.memory[i] = oriel_locate(oriel_entry_bytes(e) > 0 ? planes[i] : NULL);
		if (p.memory[i].kind == ON_DEVICE && !ends_on_gpu(&p.walk, planes[i]))
			return oriel_refuse(o, "%s of %s reaches beyond its GPU memory; check its type, sizes and strides", name, e->set);
	}
	CUresult code = copy_planes(o, &p, &began);
	if (code) return oriel_refuse(o, "%s of %s cannot be copied from its GPU, whose driver gives %s", name, e->set, oriel_driver_error(code));
	if (o->filling->refusal) return 0;
	o->filling->entries[o->filling->count++] = *e;
	double now = oriel_now();
	o->pace.copying += now - began;
	o->pace.cost[0] = now - o->pace.began;
	return 0;
}
