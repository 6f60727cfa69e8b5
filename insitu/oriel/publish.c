/* Checks what a simulation publishes. Nothing is copied until the whole call has passed. */
#include "internal.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FIELDS = 4096 };
static const int64_t MAX_COUNT = INT32_MAX; /* along an axis, or in a piece */
static const double MAX_SAMPLES = 0x1p44;

static int components_of(const oriel_array *a) { return a->components ? a->components : 1; }

static int check_set(oriel *o, const char *set) {
	if (!o) return -1;
	o->piece.set[0] = 0;
	if (oriel_check_name(o, "a data set", set) != 0) return -1;
	return o->in_step ? 0 : oriel_refuse(o, "publish %s between oriel_begin_step and oriel_end_step", set);
}

static int check_values(oriel *o, const char *name, const oriel_array *a, bool empty) {
	int64_t size = oriel_type_size(a->type);
	if (!size) return oriel_refuse(o, "%s has the type %d, which is not an oriel_type", name, a->type);
	if (a->components < 0 || a->components > MAX_COMPONENTS)
		return oriel_refuse(o, "%s has %d components; it may have 1 to %d", name, a->components, MAX_COMPONENTS);
	const int64_t strides[] = {a->stride[0], a->stride[1], a->stride[2], a->component_stride};
	for (int i = 0; i < 4; i++)
		if (strides[i] && strides[i] > -size && strides[i] < size)
			return oriel_refuse(o, "%s has a stride of %" PRId64 ", which is less than one value; strides count bytes", name, strides[i]);
	for (int c = 0; !empty && c < components_of(a); c++)
		if (!(a->separate ? a->separate[c] : a->data)) return oriel_refuse(o, "the data of %s is NULL", name);
	return 0;
}

static int check_field(oriel *o, const oriel_array *a, bool empty) {
	if (!a) return oriel_refuse(o, "a field is NULL");
	return oriel_check_name(o, "a field", a->name) != 0 ? -1 : check_values(o, a->name, a, empty);
}

static struct entry new_entry(const char *set, enum role role, const oriel_array *a, const int64_t size[3]) {
	struct entry e = {.role = role, .type = a->type, .on_cells = a->on_cells != 0};
	e.size[0] = components_of(a);
	memcpy(e.size + 1, size, 3 * sizeof *size);
	strcpy(e.set, set);
	if (role == BLOCK || role == FIELD) strcpy(e.name, a->name);
	return e;
}

/* Copies the samples of a that lie within the block's ghosts. */
static int copy_array(oriel *o, struct entry *e, const oriel_array *a, const oriel_block *b) {
	int64_t size = oriel_type_size(a->type), skipped = 0;
	int64_t stride[4] = {a->separate ? 0 : a->component_stride ? a->component_stride : size};
	int64_t packed = stride[0] == size ? size * e->size[0] : size;
	for (int axis = 0; axis < 3; axis++) {
		stride[axis + 1] = a->stride[axis] ? a->stride[axis] : packed;
		packed = stride[axis + 1] * (b->ghosts_before[axis] + b->size[axis] + b->ghosts_after[axis]);
		skipped += stride[axis + 1] * b->ghosts_before[axis];
	}
	const char *planes[MAX_COMPONENTS];
	for (int c = 0; c < e->size[0]; c++) {
		const char *plane = a->separate ? a->separate[c] : a->data;
		planes[c] = plane ? plane + skipped : NULL;
	}
	return oriel_copy(o, e, planes, stride);
}

static int copy_list(oriel *o, const char *set, enum role role, const oriel_array *a, int64_t count, const int64_t notes[3]) {
	oriel_block list = {.size = {count, 1, 1}};
	struct entry e = new_entry(set, role, a, list.size);
	if (notes) memcpy(e.start, notes, sizeof e.start);
	return copy_array(o, &e, a, &list);
}

/* Tells oriel that the step lacks what a call was refused for. set may be NULL, or be the cause of the refusal. */
static int refused(oriel *o, const char *set) {
	if (!o || !o->filling) return -1;
	oriel_array why = {.data = o->error, .type = ORIEL_UINT8};
	copy_list(o, set && strlen(set) < NAME_BYTES ? set : "", REFUSED, &why, (int64_t)strlen(o->error) + 1, NULL);
	return -1;
}

static size_t entries_so_far(const oriel *o) { return o->filling ? o->filling->count : 0; }

/* A copy from a GPU may fail after others of the same call have been made. */
static int taken_back(oriel *o, const char *set, size_t entries) {
	o->filling->count = entries;
	o->piece.set[0] = 0;
	return refused(o, set);
}

/* Points list to a copy that the host can read, if it is a GPU's. The caller frees copy. */
static int bring_to_host(oriel *o, const char *what, const char *set, const void **list, int64_t count, int64_t size, void **copy) {
	if (count <= 0 || !oriel_is_gpu_memory(*list)) return 0;
	if (!(*copy = calloc((size_t)count, (size_t)size)) || oriel_read(*copy, *list, count * size))
		return oriel_refuse(o, "the %s of %s cannot be copied from the GPU, as %" PRId64 " values of %" PRId64 " bytes", what, set, count, size);
	*list = *copy;
	return 0;
}

int oriel_reject(oriel *o, const char *why) {
	if (!o) return -1;
	o->piece.set[0] = 0; /* the call may have been for a piece, whose fields must not go to the one before */
	oriel_refuse(o, "%s", why);
	return refused(o, NULL);
}

static int64_t samples_along(const oriel_grid *g, int axis, bool on_cells) {
	return on_cells && g->points[axis] > 1 ? g->points[axis] - 1 : g->points[axis];
}

/* A deep level of an adaptive grid has far more points than could be stored. */
static int check_level(oriel *o, const char *set, int level, const oriel_grid *g) {
	if (level < 0 || level >= MAX_LEVELS) return oriel_refuse(o, "%s has a block of level %d; the levels are 0 to %d", set, level, MAX_LEVELS - 1);
	for (int axis = 0; g && axis < 3; axis++)
		if (g->points[axis] < 1 || g->points[axis] > INT64_C(1) << 52)
			return oriel_refuse(o, "level %d of %s has %" PRId64 " points along %c; it needs 1 to 2^52", level, set, g->points[axis], 'x' + axis);
	return 0;
}

static int check_grid(oriel *o, const char *set, const oriel_grid *g, bool is_level) {
	if (!g) return oriel_refuse(o, "the grid of %s is NULL", set);
	double samples = 1;
	for (int axis = 0; axis < 3; axis++) {
		samples *= (double)g->points[axis];
		if (!is_level && (g->points[axis] < 1 || g->points[axis] > MAX_COUNT || samples > MAX_SAMPLES))
			return oriel_refuse(o, "the grid of %s has %" PRId64 " points along %c; it needs 1 or more, and 2^44 at most in all",
			                    set, g->points[axis], 'x' + axis);
		if (!isfinite(g->origin[axis]) || !isfinite(g->spacing[axis]) || g->spacing[axis] < 0)
			return oriel_refuse(o, "the grid of %s needs a finite origin and a positive spacing along %c", set, 'x' + axis);
	}
	return 0;
}

/* The points that a block touches along an axis. */
static int64_t points_of(const oriel_grid *g, const oriel_block *b, int axis, bool on_cells) {
	return b->size[axis] + (on_cells && b->size[axis] > 0 && g->points[axis] > 1);
}

/* Those on a GPU are read only when the step is wanted. */
static int check_coordinates(oriel *o, const char *name, int axis, const double *all, int64_t start, int64_t count) {
	if (!all || count == 0) return 0;
	int64_t first = start > 0 ? start - 1 : 0;
	const void *list = all + first;
	void *copy = NULL;
	if (!o->filling && oriel_is_gpu_memory(list)) return 0;
	int status = bring_to_host(o, "coordinates", name, &list, start + count - first, sizeof *all, &copy);
	const double *at = list;
	for (int64_t i = start - first; !status && i < start + count - first; i++)
		if (!isfinite(at[i]) || (i > 0 && at[i] <= at[i - 1]))
			status = oriel_refuse(o, "the %c coordinates of %s do not rise at point %" PRId64, 'x' + axis, name, first + i);
	free(copy);
	return status;
}

static int check_block(oriel *o, const oriel_grid *g, const oriel_block *b, const oriel_array *field) {
	if ((double)b->size[0] * (double)b->size[1] * (double)b->size[2] > MAX_SAMPLES)
		return oriel_refuse(o, "a block of %s has more than 2^44 samples", field->name);
	for (int axis = 0; axis < 3; axis++) {
		int64_t start = b->start[axis], size = b->size[axis], whole = samples_along(g, axis, field->on_cells);
		if (start < 0 || size < 0 || start > whole || size > whole - start)
			return oriel_refuse(o, "a block of %s has %" PRId64 " %s from %" PRId64 " along %c, but the grid has %" PRId64,
			                    field->name, size, field->on_cells ? "cells" : "points", start, 'x' + axis, whole);
		int64_t before = b->ghosts_before[axis], after = b->ghosts_after[axis];
		if (before < 0 || after < 0 || before > MAX_COUNT || after > MAX_COUNT)
			return oriel_refuse(o, "a block of %s has %" PRId64 " and %" PRId64 " ghost layers along %c", field->name, before, after, 'x' + axis);
		if (check_coordinates(o, field->name, axis, g->coordinates[axis], start, points_of(g, b, axis, field->on_cells))) return -1;
	}
	return 0;
}

static int publish_block(oriel *o, const char *set, int role, const oriel_grid *grid, const oriel_block *block, const oriel_array *field) {
	bool empty = block && (!block->size[0] || !block->size[1] || !block->size[2]);
	if (check_grid(o, set, grid, role != BLOCK) || check_field(o, field, empty)) return refused(o, set);
	oriel_block b = block ? *block : (oriel_block){0};
	for (int axis = 0; !block && axis < 3; axis++) b.size[axis] = samples_along(grid, axis, field->on_cells);
	if (check_block(o, grid, &b, field)) return refused(o, set);
	if (!o->filling || empty) return 0;

	struct entry e = new_entry(set, BLOCK, field, b.size);
	e.role = role;
	for (int axis = 0; axis < 3; axis++) {
		e.start[axis] = b.start[axis];
		e.points[axis] = grid->points[axis];
		e.origin[axis] = grid->origin[axis];
		e.spacing[axis] = grid->spacing[axis] > 0 ? grid->spacing[axis] : 1;
	}
	size_t before = entries_so_far(o);
	if (copy_array(o, &e, field, &b)) return refused(o, set);
	for (int axis = 0; axis < 3; axis++) {
		if (!grid->coordinates[axis]) continue;
		oriel_array positions = {.data = grid->coordinates[axis] + b.start[axis], .type = ORIEL_FLOAT64};
		if (copy_list(o, set, AXIS, &positions, points_of(grid, &b, axis, field->on_cells), (int64_t[3]){axis})) return taken_back(o, set, before);
	}
	return 0;
}

int oriel_publish_block(oriel *o, const char *set, const oriel_grid *grid, const oriel_block *block, const oriel_array *field) {
	return check_set(o, set) ? refused(o, set) : publish_block(o, set, BLOCK, grid, block, field);
}

int oriel_publish_amr_block(oriel *o, const char *set, int level, const oriel_grid *grid, const oriel_block *block, const oriel_array *field) {
	if (check_set(o, set) || check_level(o, set, level, grid)) return refused(o, set);
	return publish_block(o, set, FIRST_LEVEL + level, grid, block, field);
}

/* Particles are a mesh whose connectivity is not copied. */
static int check_piece(oriel *o, const char *set, const oriel_mesh *m, const oriel_array *fields, int field_count) {
	if (m->points < 0 || m->points > MAX_COUNT || m->cells < 0 || m->cells > MAX_COUNT)
		return oriel_refuse(o, "a piece of %s has %" PRId64 " points and %" PRId64 " cells; each must be from 0 to 2^31 - 1", set, m->points, m->cells);
	if (m->positions.components != 2 && m->positions.components != 3)
		return oriel_refuse(o, "the positions of %s have %d components; they need 2 or 3", set, m->positions.components);
	if (check_values(o, "the positions", &m->positions, m->points == 0)) return -1;
	if (field_count < 0 || field_count > MAX_FIELDS || (field_count && !fields))
		return oriel_refuse(o, "%s needs a list of 0 to %d fields", set, MAX_FIELDS);
	for (const oriel_array *f = fields; field_count && f < fields + field_count; f++) {
		if (check_field(o, f, (f->on_cells ? m->cells : m->points) == 0)) return -1;
		for (const oriel_array *earlier = fields; earlier < f; earlier++)
			if (!earlier->on_cells == !f->on_cells && strcmp(earlier->name, f->name) == 0)
				return oriel_refuse(o, "%s has two fields named %s", set, f->name);
	}
	return 0;
}

static int add_piece(oriel *o, const char *set, const oriel_mesh *m, const oriel_array *fields, int field_count) {
	strcpy(o->piece.set, set);
	o->piece.points = m->points;
	o->piece.cells = m->cells;
	if (!o->filling) return 0;
	int status = copy_list(o, set, POSITIONS, &m->positions, m->points, NULL);
	for (int i = 0; !status && i < field_count; i++)
		status = copy_list(o, set, FIELD, &fields[i], fields[i].on_cells ? m->cells : m->points, NULL);
	return status;
}

static int check_particles(oriel *o, const char *set, int64_t count, const oriel_array *positions, const oriel_array *fields, int field_count) {
	if (!positions) return oriel_refuse(o, "the positions of %s are NULL", set);
	if (check_piece(o, set, &(oriel_mesh){.points = count, .positions = *positions}, fields, field_count)) return -1;
	for (int i = 0; i < field_count; i++)
		if (fields[i].on_cells) return oriel_refuse(o, "%s is on cells, but particles have none", fields[i].name);
	return 0;
}

int oriel_publish_particles(oriel *o, const char *set, int64_t count, const oriel_array *positions,
                            const oriel_array *fields, int field_count) {
	if (check_set(o, set) || check_particles(o, set, count, positions, fields, field_count)) return refused(o, set);
	size_t before = entries_so_far(o);
	return add_piece(o, set, &(oriel_mesh){.points = count, .positions = *positions}, fields, field_count) ? taken_back(o, set, before) : 0;
}

static int check_further_field(oriel *o, int64_t count, const oriel_array *field) {
	if (check_field(o, field, count == 0)) return -1;
	if (!o->piece.set[0]) return oriel_refuse(o, "publish %s right after its particles or its piece of a mesh", field->name);
	int64_t wanted = field->on_cells ? o->piece.cells : o->piece.points;
	if (count == wanted) return 0;
	return oriel_refuse(o, "%s has %" PRId64 " values, but its piece of %s has %" PRId64 " %s", field->name, count, o->piece.set, wanted,
	                    field->on_cells ? "cells" : "points");
}

/* A piece that lacks a field leaves a hole that oriel can see, so the refusal need not name its set. */
int oriel_publish_field(oriel *o, int64_t count, const oriel_array *field) {
	if (!o || check_further_field(o, count, field)) return refused(o, NULL);
	return o->filling && copy_list(o, o->piece.set, FIELD, field, count, NULL) ? refused(o, NULL) : 0;
}

int oriel_publish_cell(oriel *o, const char *set, const double origin[3], const double edges[9], const int periodic[3]) {
	if (check_set(o, set)) return refused(o, NULL);
	double cell[15];
	for (int i = 0; i < 3; i++) cell[12 + i] = !periodic || periodic[i];
	for (int i = 0; i < 12; i++)
		if (!origin || !edges || !isfinite(cell[i] = i < 3 ? origin[i] : edges[i - 3]))
			return oriel_refuse(o, "the cell of %s needs a finite origin and finite edges", set);
	if (o->filling) copy_list(o, set, CELL, &(oriel_array){.data = cell, .type = ORIEL_FLOAT64}, 15, NULL);
	return 0;
}

enum { VARIES = -1, UNKNOWN = -2 };

static int corners_of(int shape) {
	enum { FIRST_QUADRATIC = 21, FIRST_LAGRANGE = 68, LAGRANGE_PYRAMID = 74, BEZIER_PYRAMID = 81 };
	static const int linear[] = {UNKNOWN, 1, VARIES, 2, VARIES, 3, VARIES, VARIES, 4, 4, 4, 8, 8, 6, 5, 10, 12};
	static const int quadratic[] = {3, 6, 8, 10, 20, 15, 13, 9, 27, 6, 12, 18, 24, 7, 4, VARIES, 19};
	if (shape > 0 && shape < (int)(sizeof linear / sizeof *linear)) return linear[shape];
	if (shape >= FIRST_QUADRATIC && shape < FIRST_QUADRATIC + (int)(sizeof quadratic / sizeof *quadratic)) return quadratic[shape - FIRST_QUADRATIC];
	return shape == ORIEL_POLYHEDRON || (shape >= FIRST_LAGRANGE && shape < BEZIER_PYRAMID && shape != LAGRANGE_PYRAMID) ? VARIES : UNKNOWN;
}

static bool has_narrow_indexes(const oriel_mesh *m) { return m->index_type == ORIEL_INT32 || m->index_type == ORIEL_UINT32; }

static int64_t index_in(const oriel_mesh *m, const void *list, int64_t at) {
	return has_narrow_indexes(m) ? ((const int32_t *)list)[at] : ((const int64_t *)list)[at];
}

static int shape_of(const oriel_mesh *m, int64_t cell) { return m->shapes ? m->shapes[cell] : m->shape; }

static int64_t offset_of(const oriel_mesh *m, int64_t cell) {
	if (!m->offsets) return cell * corners_of(m->shape);
	return index_in(m, m->offsets, cell) - m->first_index;
}

int64_t oriel_connectivity_length(const oriel_mesh *m) {
	if (m->cells <= 0) return 0;
	if (!m->offsets) return offset_of(m, m->cells);
	int32_t narrow;
	int64_t wide;
	if (has_narrow_indexes(m)) return oriel_read(&narrow, (const int32_t *)m->offsets + m->cells, sizeof narrow) ? -1 : (int64_t)narrow - m->first_index;
	return oriel_read(&wide, (const int64_t *)m->offsets + m->cells, sizeof wide) ? -1 : wide - m->first_index;
}

static int check_description(oriel *o, const char *set, const oriel_mesh *m) {
	if (m->index_type < ORIEL_INT32 || m->index_type > ORIEL_UINT64 || (m->first_index != 0 && m->first_index != 1))
		return oriel_refuse(o, "the indexes of %s must be integers of 32 or 64 bits that count from 0 or 1", set);
	if (m->cells == 0) return 0;
	if (!m->connectivity) return oriel_refuse(o, "the connectivity of %s is NULL", set);
	if (!m->shapes && corners_of(m->shape) == UNKNOWN) return oriel_refuse(o, "%s has the shape %d, which oriel does not draw", set, m->shape);
	if (!m->offsets && (m->shapes || corners_of(m->shape) == VARIES)) return oriel_refuse(o, "the cells of %s vary, so they need offsets", set);
	return 0;
}

static int check_offsets(oriel *o, const char *set, const oriel_mesh *m) {
	if (offset_of(m, 0) != 0) return oriel_refuse(o, "the offsets of %s do not start at %d", set, m->first_index);
	for (int64_t cell = 0; cell < m->cells; cell++) {
		int shape = shape_of(m, cell), wanted = corners_of(shape);
		int64_t end = offset_of(m, cell + 1), corners = end < 0 ? -1 : end - offset_of(m, cell);
		if (corners < 0 || (corners > m->points && shape != ORIEL_POLYHEDRON) || (wanted != VARIES && corners != wanted))
			return oriel_refuse(o, "cell %" PRId64 " of %s has %" PRId64 " corners, which the shape %d cannot have", cell, set, corners, shape);
	}
	return 0;
}

/* The loops have no branch, so that they are vectorised. */
static bool uses_only_its_points(const oriel_mesh *m, int64_t from, int64_t to) {
	uint32_t stray = 0;
	if (has_narrow_indexes(m)) {
		const uint32_t *corner = m->connectivity, first = (uint32_t)m->first_index, points = (uint32_t)m->points;
		for (int64_t i = from; i < to; i++) stray |= corner[i] - first >= points;
	} else {
		const uint64_t *corner = m->connectivity, first = (uint64_t)m->first_index, points = (uint64_t)m->points;
		for (int64_t i = from; i < to; i++) stray |= corner[i] - first >= points;
	}
	return !stray;
}

static int check_points(oriel *o, const char *set, const oriel_mesh *m, int64_t from, int64_t to) {
	if (uses_only_its_points(m, from, to)) return 0;
	return oriel_refuse(o, "a cell of %s uses a point that is not among its %" PRId64 ", counted from %d", set, m->points, m->first_index);
}

static int check_polyhedron(oriel *o, const char *set, const oriel_mesh *m, int64_t cell) {
	int64_t at = offset_of(m, cell), end = offset_of(m, cell + 1), faces = at < end ? index_in(m, m->connectivity, at++) : 0;
	bool fits = faces > 0;
	for (; fits && faces > 0; faces--) {
		int64_t corners = at < end ? index_in(m, m->connectivity, at++) : 0;
		if (!(fits = corners > 0 && corners <= end - at)) break;
		if (check_points(o, set, m, at, at + corners)) return -1;
		at += corners;
	}
	if (fits && at == end) return 0;
	return oriel_refuse(o, "the faces of polyhedron %" PRId64 " of %s do not fit its offsets; give their number, and each one's number of corners before those", cell, set);
}

static int check_cells(oriel *o, const char *set, const oriel_mesh *m) {
	int64_t checked = 0;
	for (int64_t cell = 0; cell < m->cells && m->offsets; cell++) {
		if (shape_of(m, cell) != ORIEL_POLYHEDRON) continue;
		if (check_points(o, set, m, checked, offset_of(m, cell)) || check_polyhedron(o, set, m, cell)) return -1;
		checked = offset_of(m, cell + 1);
	}
	return check_points(o, set, m, checked, oriel_connectivity_length(m));
}

/* Points the mesh to lists that the host can read, which the caller frees, and checks them. */
static int read_cells(oriel *o, const char *set, oriel_mesh *m, void *copies[3]) {
	if (m->cells == 0) return 0;
	const void *shapes = m->shapes;
	int64_t size = oriel_type_size(m->index_type);
	if (bring_to_host(o, "shapes", set, &shapes, m->cells, 1, &copies[0]) || bring_to_host(o, "offsets", set, &m->offsets, m->cells + 1, size, &copies[1]))
		return -1;
	m->shapes = shapes;
	if (m->offsets && check_offsets(o, set, m)) return -1;
	return bring_to_host(o, "connectivity", set, &m->connectivity, oriel_connectivity_length(m), size, &copies[2]) || check_cells(o, set, m);
}

static int copy_cells(oriel *o, const char *set, const oriel_mesh *m) {
	oriel_array connectivity = {.data = m->connectivity, .type = m->index_type}, offsets = {.data = m->offsets, .type = m->index_type};
	return copy_list(o, set, CONNECTIVITY, &connectivity, oriel_connectivity_length(m), (int64_t[]){m->cells, m->shape, m->first_index}) ||
	       (m->cells > 0 && m->offsets && copy_list(o, set, OFFSETS, &offsets, m->cells + 1, NULL)) ||
	       (m->shapes && copy_list(o, set, SHAPES, &(oriel_array){.data = m->shapes, .type = ORIEL_UINT8}, m->cells, NULL));
}

static int check_mesh(oriel *o, const char *set, const oriel_mesh *m, const oriel_array *fields, int field_count) {
	if (!m) return oriel_refuse(o, "the mesh of %s is NULL", set);
	return check_piece(o, set, m, fields, field_count) || check_description(o, set, m);
}

/* The cells are read through only when the step is wanted. */
int oriel_publish_mesh(oriel *o, const char *set, const oriel_mesh *mesh, const oriel_array *fields, int field_count) {
	if (check_set(o, set) || check_mesh(o, set, mesh, fields, field_count)) return refused(o, set);
	if (!o->filling) return add_piece(o, set, mesh, fields, field_count);
	oriel_mesh m = *mesh;
	void *copies[3] = {NULL};
	size_t before = entries_so_far(o);
	bool failed = read_cells(o, set, &m, copies) || add_piece(o, set, &m, fields, field_count) || copy_cells(o, set, &m);
	for (int i = 0; i < 3; i++) free(copies[i]);
	return failed ? taken_back(o, set, before) : 0;
}

int oriel_publish_scalar(oriel *o, const char *name, double value) {
	if (!o || oriel_check_name(o, "a scalar", name) != 0) return -1;
	if (!o->in_step) return oriel_refuse(o, "publish %s between oriel_begin_step and oriel_end_step", name);
	if (o->group.rank != 0 || !o->coupled) return 0;
	struct control *c = &o->control;
	int i = 0;
	while (i < c->scalar_count && strcmp(c->scalars[i], name) != 0) i++;
	if (i == MAX_SCALARS) return oriel_refuse(o, "there may be %d scalars at most", MAX_SCALARS);
	pthread_mutex_lock(&c->lock);
	if (i == c->scalar_count) strcpy(c->scalars[c->scalar_count++], name);
	c->samples[c->sample_count++ % KEPT_SAMPLES] = (struct sample){o->step, i, c->time, value};
	pthread_mutex_unlock(&c->lock);
	return 0;
}
