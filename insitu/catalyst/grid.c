/* Uniform and rectilinear topologies. Each domain is a block on a grid of its own, and oriel joins the grids. */
#include <stdlib.h>
#include <string.h>

#include "blueprint.h"

static int read_uniform(const struct topology *t, oriel_grid *g) {
	/* The last is not Blueprint's name for the spacing, but many adaptors write it. */
	static const char *const keys[3][4] = {{"dims/i", "origin/x", "spacing/dx", "spacing/x"},
	                                       {"dims/j", "origin/y", "spacing/dy", "spacing/y"},
	                                       {"dims/k", "origin/z", "spacing/dz", "spacing/z"}};
	for (int axis = 0; axis < 3; axis++) {
		double points = number_at(t->coordinates, keys[axis][0], axis ? 1 : 0);
		if (!(points >= 1 && points <= INT32_MAX)) return refuse(t, keys[axis][0], "is not a number of points");
		g->points[axis] = (int64_t)points;
		g->origin[axis] = number_at(t->coordinates, keys[axis][1], 0);
		g->spacing[axis] = number_at(t->coordinates, keys[axis][2], number_at(t->coordinates, keys[axis][3], 1));
	}
	return 0;
}

static int read_rectilinear(const struct topology *t, oriel_grid *g) {
	static const char *const keys[3] = {"values/x", "values/y", "values/z"};
	for (int axis = 0; axis < 3; axis++) {
		struct numbers along = numbers_of(child_at(t->coordinates, keys[axis]));
		g->points[axis] = along.count ? along.count : 1;
		if (!along.count && axis > 0) continue;
		double *at = along.count ? malloc((size_t)along.count * sizeof *at) : NULL;
		if (!(g->coordinates[axis] = at)) return refuse(t, keys[axis], "is missing, or there is no memory for it");
		for (int64_t i = 0; i < along.count; i++) at[i] = number(&along, i);
	}
	return 0;
}

/* Narrows a block of all cells to the box around those that are drawn, so that ghosts do not cover another domain's cells. */
static void leave_ghosts_out(const int64_t n[3], const uint8_t *flags, int left_out, oriel_block *b) {
	int64_t low[3] = {n[0], n[1], n[2]}, high[3] = {0}, at[3];
	for (at[2] = 0; at[2] < n[2]; at[2]++)
		for (at[1] = 0; at[1] < n[1]; at[1]++)
			for (at[0] = 0; at[0] < n[0]; at[0]++) {
				if (*flags++ & left_out) continue;
				for (int axis = 0; axis < 3; axis++) {
					if (at[axis] < low[axis]) low[axis] = at[axis];
					if (at[axis] >= high[axis]) high[axis] = at[axis] + 1;
				}
			}
	for (int axis = 0; axis < 3; axis++) {
		b->start[axis] = b->ghosts_before[axis] = low[axis];
		b->size[axis] = high[axis] > low[axis] ? high[axis] - low[axis] : 0;
		b->ghosts_after[axis] = n[axis] - low[axis] - b->size[axis];
	}
}

static int find_own_cells(const struct topology *t, oriel_block *b) {
	*b = (oriel_block){.size = {t->cells[0], t->cells[1], t->cells[2]}};
	double layers = number_at(t->state, "nghosts", 0);
	for (int axis = 0; axis < 3; axis++) {
		if (t->points[axis] == 1) continue;
		if (!(layers >= 0 && 2 * layers < (double)t->cells[axis])) return refuse(t, "state/nghosts", "leaves the domain no cells");
		b->start[axis] = b->ghosts_before[axis] = b->ghosts_after[axis] = (int64_t)layers;
		b->size[axis] -= 2 * b->start[axis];
	}
	if (layers > 0) return 0;
	/* A block of an adaptive grid keeps its covered cells, so that it still ends where the cells of the level below do. */
	int left_out = t->state ? DUPLICATE | HIDDEN_CELL : DUPLICATE | REFINED_CELL | HIDDEN_CELL;
	for (int64_t i = 0; i < children(t->fields); i++) {
		struct values v = {0};
		int found = marks_ghosts(t, child(t->fields, i)) ? read_field(t, child(t->fields, i), &v) : 0;
		if (found > 0 && v.array.on_cells) leave_ghosts_out(t->cells, v.made, left_out, b);
		free(v.made);
		if (found < 0) return -1;
	}
	return 0;
}

/* Without a level, oriel still finds it from the spacing. */
static int publish_field(const struct topology *t, const oriel_grid *g, const oriel_block *b, const oriel_array *field) {
	if (!child_at(t->state, "level")) return oriel_publish_block(t->o, t->set, g, b, field);
	double level = number_at(t->state, "level", -1);
	return oriel_publish_amr_block(t->o, t->set, level >= 0 && level <= INT32_MAX ? (int)level : -1, g, b, field);
}

static int publish_fields(struct topology *t, const oriel_grid *g) {
	if ((double)g->points[0] * (double)g->points[1] * (double)g->points[2] > 0x1p44) return refuse(t, t->name, "has too many points");
	for (int axis = 0; axis < 3; axis++) {
		t->points[axis] = g->points[axis];
		t->cells[axis] = g->points[axis] > 1 ? g->points[axis] - 1 : 1;
	}
	oriel_block cells;
	if (find_own_cells(t, &cells)) return -1;
	if (cells.size[0] == 0) return 0;
	oriel_block points = cells;
	for (int axis = 0; axis < 3; axis++) points.size[axis] += g->points[axis] > 1;
	int status = 0;
	for (int64_t i = 0; i < children(t->fields); i++) {
		struct values v = {0};
		int found = read_field(t, child(t->fields, i), &v);
		status |= found > 0 ? publish_field(t, g, v.array.on_cells ? &cells : &points, &v.array) : found;
		free(v.made);
	}
	return status;
}

int publish_grid(struct topology *t) {
	oriel_grid g = {0};
	int status = strcmp(text_at(t->coordinates, "type"), "uniform") == 0 ? read_uniform(t, &g) : read_rectilinear(t, &g);
	if (status == 0) status = publish_fields(t, &g);
	for (int axis = 0; axis < 3; axis++) free((void *)g.coordinates[axis]);
	return status;
}
