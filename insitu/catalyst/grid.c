/* Uniform and rectilinear topologies. Each domain is a block on a grid of its own, and oriel joins the grids. */
#include <stdlib.h>
#include <string.h>

#include "blueprint.h"

static int64_t cells_along(const oriel_grid *g, int axis) { return g->points[axis] > 1 ? g->points[axis] - 1 : 1; }

static int read_uniform(const struct topology *t, oriel_grid *g) {
	/* The last is not Blueprint's name for the spacing, but many adaptors write it. */
	static const char *const keys[3][4] = {{"dims/i", "origin/x", "spacing/dx", "spacing/x"},
	                                       {"dims/j", "origin/y", "spacing/dy", "spacing/y"},
	                                       {"dims/k", "origin/z", "spacing/dz", "spacing/z"}};
	if (child_at(t->coordinates, "origin/r") || child_at(t->coordinates, "spacing/dr"))
		return refuse(t, t->name, "has cylindrical or spherical coordinates; give it x, y and z");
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

/* Returns the box around the cells that vtkGhostType does not mark as copies of another domain's. */
static oriel_block own_cells(const struct topology *t, const oriel_grid *g) {
	const node *field = child_at(t->fields, "vtkGhostType");
	struct numbers flags = numbers_of(child_at(field, "values"));
	int64_t n[3] = {cells_along(g, 0), cells_along(g, 1), cells_along(g, 2)};
	oriel_block b = {.size = {n[0], n[1], n[2]}};
	if (strcmp(text_at(field, "association"), "element") != 0 || flags.count != n[0] * n[1] * n[2]) return b;
	int64_t low[3] = {n[0], n[1], n[2]}, high[3] = {0}, at[3], cell = 0;
	for (at[2] = 0; at[2] < n[2]; at[2]++)
		for (at[1] = 0; at[1] < n[1]; at[1]++)
			for (at[0] = 0; at[0] < n[0]; at[0]++) {
				if ((int)number(&flags, cell++) & 1) continue;
				for (int axis = 0; axis < 3; axis++) {
					if (at[axis] < low[axis]) low[axis] = at[axis];
					if (at[axis] >= high[axis]) high[axis] = at[axis] + 1;
				}
			}
	for (int axis = 0; axis < 3; axis++) {
		b.start[axis] = b.ghosts_before[axis] = low[axis];
		b.size[axis] = high[axis] > low[axis] ? high[axis] - low[axis] : 0;
		b.ghosts_after[axis] = n[axis] - low[axis] - b.size[axis];
	}
	return b;
}

static int publish_fields(const struct topology *t, const oriel_grid *g) {
	if ((double)g->points[0] * (double)g->points[1] * (double)g->points[2] > 0x1p44) return refuse(t, t->name, "has too many points");
	oriel_block cells = own_cells(t, g), points = cells;
	if (cells.size[0] == 0) return 0;
	for (int axis = 0; axis < 3; axis++) points.size[axis] += g->points[axis] > 1;
	int status = 0;
	for (int64_t i = 0; i < children(t->fields); i++) {
		struct values v;
		int found = read_field(t, child(t->fields, i), g->points[0] * g->points[1] * g->points[2],
		                       cells_along(g, 0) * cells_along(g, 1) * cells_along(g, 2), &v);
		status |= found > 0 ? oriel_publish_block(t->o, t->set, g, v.array.on_cells ? &cells : &points, &v.array) : found;
	}
	return status;
}

int publish_grid(const struct topology *t) {
	oriel_grid g = {0};
	int status = strcmp(text_at(t->coordinates, "type"), "uniform") == 0 ? read_uniform(t, &g) : read_rectilinear(t, &g);
	if (status == 0) status = publish_fields(t, &g);
	for (int axis = 0; axis < 3; axis++) free((void *)g.coordinates[axis]);
	return status;
}
