/* Topologies over listed points: points, curvilinear grids, and cells of one shape or of several. */
#include <stdlib.h>
#include <string.h>

#include "blueprint.h"

/* A mesh, with the lists that had to be made for it. */
struct piece {
	oriel_mesh mesh;
	struct values positions;
	int64_t *connectivity, *offsets;
	uint8_t *shapes;
	bool particles;
};

static const struct shape {
	const char *name;
	uint8_t code, corners;
} shapes[] = {
	{"point", 1, 1},           {"line", ORIEL_LINE, 2},       {"tri", ORIEL_TRIANGLE, 3},
	{"quad", ORIEL_QUAD, 4},   {"tet", ORIEL_TETRAHEDRON, 4}, {"hex", ORIEL_HEXAHEDRON, 8},
	{"wedge", ORIEL_WEDGE, 6}, {"pyramid", ORIEL_PYRAMID, 5}, {"polygonal", ORIEL_POLYGON, 0},
	{"polyhedral", ORIEL_POLYHEDRON, 0},
};

static const char UNKNOWN_SHAPE[] = "has a shape that oriel does not draw; use points, lines, polygons, tets, hexes, wedges, pyramids or polyhedra";

static const struct shape *shape_named(const char *name) {
	for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
		if (strcmp(shapes[i].name, name) == 0) return &shapes[i];
	return NULL;
}

static int64_t *new_indexes(int64_t count) { return calloc((size_t)count + 1, sizeof(int64_t)); }

/* Anything that is not a whole number in range becomes -1, which is refused later. */
static int64_t index_at(const struct numbers *n, int64_t i) {
	double x = number(n, i);
	return x >= 0 && x < 0x1p53 ? (int64_t)x : -1;
}

static int read_dims(struct topology *t, struct piece *p, int *axes) {
	static const char *const keys[3] = {"i", "j", "k"};
	const node *dims = child_at(t->description, "elements/dims");
	double points = 1;
	for (int axis = 0; axis < 3; axis++) {
		double cells = number_at(dims, keys[axis], 0);
		if (!(cells >= 0 && cells < INT32_MAX)) return refuse(t, t->name, "has elements/dims that are not numbers of cells");
		t->points[axis] = (int64_t)cells + 1;
		t->cells[axis] = cells >= 1 ? (int64_t)cells : 1;
		*axes += cells >= 1;
		points *= (double)t->points[axis];
	}
	if (select_window(t, dims, t->points, t->name, &p->positions)) return -1;
	if (*axes == 0 || points != (double)p->positions.first.count) return refuse(t, t->name, "needs elements/dims that fit its points");
	return 0;
}

/* Its cells are lines, quads or hexahedra, along the axes that have any. */
static int read_structured(struct topology *t, struct piece *p) {
	int axes = 0;
	if (read_dims(t, p, &axes)) return -1;
	const int64_t stride[3] = {1, t->points[0], t->points[0] * t->points[1]};
	int64_t edge[3] = {0};
	for (int axis = 0, next = 0; axis < 3; axis++)
		if (t->points[axis] > 1) edge[next++] = stride[axis];
	const int64_t around[4] = {0, edge[0], edge[0] + edge[1], edge[1]}, corners = 1 << axes;
	p->mesh.shape = (int[]){ORIEL_LINE, ORIEL_QUAD, ORIEL_HEXAHEDRON}[axes - 1];
	p->mesh.cells = t->cells[0] * t->cells[1] * t->cells[2];
	int64_t *next = p->connectivity = new_indexes(p->mesh.cells * corners);
	if (!next) return refuse(t, t->name, "does not fit in memory");
	for (int64_t k = 0; k < t->cells[2]; k++)
		for (int64_t j = 0; j < t->cells[1]; j++)
			for (int64_t i = 0; i < t->cells[0]; i++)
				for (int c = 0; c < corners; c++) *next++ = i + j * stride[1] + k * stride[2] + around[c % 4] + c / 4 * edge[2];
	return 0;
}

static int read_mixed_shapes(const struct topology *t, const node *elements, struct piece *p) {
	const node *map = child_at(elements, "shape_map");
	struct numbers given = numbers_of(child_at(elements, "shapes"));
	if (given.count != p->mesh.cells || !(p->shapes = calloc((size_t)given.count + 1, 1)))
		return refuse(t, t->name, "needs one of elements/shapes for each of elements/sizes");
	for (int64_t m = 0; m < children(map); m++) {
		const struct shape *shape = shape_named(name_of(child(map, m)).text);
		struct numbers id = numbers_of(child(map, m));
		for (int64_t i = 0; shape && id.count && i < given.count; i++)
			if (number(&given, i) == number(&id, 0)) p->shapes[i] = shape->code;
	}
	return memchr(p->shapes, 0, (size_t)given.count) ? refuse(t, t->name, UNKNOWN_SHAPE) : 0;
}

/* Blueprint lets cells lie anywhere in the connectivity, so they are put in a row. */
static int read_sized_cells(const struct topology *t, const node *elements, const struct numbers *corners, struct piece *p) {
	struct numbers sizes = numbers_of(child_at(elements, "sizes")), starts = numbers_of(child_at(elements, "offsets"));
	p->mesh.cells = sizes.count;
	p->offsets = new_indexes(sizes.count);
	p->connectivity = new_indexes(corners->count);
	if (!p->offsets || !p->connectivity) return refuse(t, t->name, "does not fit in memory");
	for (int64_t cell = 0, next = 0; cell < sizes.count; cell++) {
		int64_t size = index_at(&sizes, cell), start = cell < starts.count ? index_at(&starts, cell) : next;
		if (size < 0 || start < 0 || start + size > corners->count || next + size > corners->count)
			return refuse(t, t->name, "has sizes or offsets that do not fit its connectivity");
		for (int64_t i = 0; i < size; i++) p->connectivity[next++] = index_at(corners, start + i);
		p->offsets[cell + 1] = next;
	}
	return 0;
}

static int read_faces(const struct topology *t, struct piece *faces) {
	const node *subelements = child_at(t->description, "subelements");
	const struct shape *shape = shape_named(text_at(subelements, "shape"));
	struct numbers corners = numbers_of(child_at(subelements, "connectivity"));
	if (!subelements) return refuse(t, t->name, "has polyhedra, but no subelements for their faces");
	if (!shape || !shape->corners) return read_sized_cells(t, subelements, &corners, faces);
	faces->mesh.cells = corners.count / shape->corners;
	faces->offsets = new_indexes(faces->mesh.cells);
	faces->connectivity = new_indexes(corners.count);
	if (!faces->offsets || !faces->connectivity) return refuse(t, t->name, "does not fit in memory");
	for (int64_t i = 0; i <= faces->mesh.cells; i++) faces->offsets[i] = i * shape->corners;
	for (int64_t i = 0; i < corners.count; i++) faces->connectivity[i] = index_at(&corners, i);
	return 0;
}

/* Returns the length of a cell with its faces spelt out, or -1 if it names one that there is not. Unless NULL, to gets it. */
static int64_t spell_cell(const struct piece *p, int64_t cell, const struct piece *faces, int64_t *to) {
	const int64_t *entries = p->connectivity + p->offsets[cell], count = p->offsets[cell + 1] - p->offsets[cell];
	if ((p->shapes ? p->shapes[cell] : p->mesh.shape) != ORIEL_POLYHEDRON) {
		if (to) memcpy(to, entries, (size_t)count * sizeof *to);
		return count;
	}
	int64_t length = 1;
	if (to) to[0] = count;
	for (int64_t i = 0; i < count; i++) {
		if (entries[i] < 0 || entries[i] >= faces->mesh.cells) return -1;
		int64_t start = faces->offsets[entries[i]], corners = faces->offsets[entries[i] + 1] - start;
		if (to) {
			to[length] = corners;
			memcpy(to + length + 1, faces->connectivity + start, (size_t)corners * sizeof *to);
		}
		length += 1 + corners;
	}
	return length;
}

static int spell_cells(const struct topology *t, struct piece *p, const struct piece *faces) {
	int64_t total = 0;
	for (int64_t cell = 0; cell < p->mesh.cells; cell++) {
		int64_t length = spell_cell(p, cell, faces, NULL);
		if (length < 0) return refuse(t, t->name, "has a polyhedron with a face that is not among its subelements");
		total += length;
	}
	int64_t *spelt = new_indexes(total), next = 0;
	if (!spelt) return refuse(t, t->name, "does not fit in memory");
	for (int64_t cell = 0; cell < p->mesh.cells; cell++) {
		int64_t length = spell_cell(p, cell, faces, spelt + next);
		p->offsets[cell] = next;
		next += length;
	}
	p->offsets[p->mesh.cells] = next;
	free(p->connectivity);
	p->connectivity = spelt;
	return 0;
}

/* Blueprint's polyhedra name their faces among the subelements, and liboriel's list the faces' corners. */
static int read_polyhedra(const struct topology *t, struct piece *p) {
	bool any = p->shapes ? memchr(p->shapes, ORIEL_POLYHEDRON, (size_t)p->mesh.cells) != NULL : p->mesh.shape == ORIEL_POLYHEDRON;
	struct piece faces = {0};
	bool failed = any && p->mesh.cells > 0 && (read_faces(t, &faces) || spell_cells(t, p, &faces));
	free(faces.connectivity);
	free(faces.offsets);
	return failed ? -1 : 0;
}

static bool lists_each_point(const struct numbers *corners, int64_t points) {
	bool each = corners->count == points;
	for (int64_t i = 0; each && i < points; i++) each = index_at(corners, i) == i;
	return each;
}

static int read_cells(const struct topology *t, struct piece *p) {
	const node *elements = child_at(t->description, "elements");
	const char *name = text_at(elements, "shape");
	const struct shape *shape = shape_named(name);
	struct numbers corners = numbers_of(child_at(elements, "connectivity"));
	if (strcmp(name, "mixed") == 0) return read_sized_cells(t, elements, &corners, p) ? -1 : read_mixed_shapes(t, elements, p);
	if (!shape) return refuse(t, t->name, UNKNOWN_SHAPE);
	p->mesh.shape = shape->code;
	if (!shape->corners) return read_sized_cells(t, elements, &corners, p);
	if (corners.count % shape->corners) return refuse(t, t->name, "has a connectivity that is not a whole number of cells");
	p->mesh.cells = corners.count / shape->corners;
	p->particles = shape->corners == 1 && lists_each_point(&corners, p->positions.first.count);
	if (corners.type >= ORIEL_INT32 && corners.type <= ORIEL_UINT64 && corners.stride == corners.size) {
		p->mesh.connectivity = corners.first;
		p->mesh.index_type = corners.type;
		return 0;
	}
	if (!(p->connectivity = new_indexes(corners.count))) return refuse(t, t->name, "does not fit in memory");
	for (int64_t i = 0; i < corners.count; i++) p->connectivity[i] = index_at(&corners, i);
	return 0;
}

static int read_listed(struct topology *t, struct piece *p) {
	p->particles = strcmp(text_at(t->description, "type"), "points") == 0;
	if (!p->particles && (read_cells(t, p) || read_polyhedra(t, p))) return -1;
	t->points[0] = p->positions.first.count;
	t->cells[0] = p->particles ? t->points[0] : p->mesh.cells;
	t->points[1] = t->points[2] = t->cells[1] = t->cells[2] = 1;
	return 0;
}

static int publish_piece(const struct topology *t, struct piece *p) {
	oriel_mesh *m = &p->mesh;
	m->points = p->positions.first.count;
	m->positions = p->positions.array;
	if (p->connectivity) m->connectivity = p->connectivity;
	m->offsets = p->offsets;
	m->shapes = p->shapes;
	if (p->particles ? oriel_publish_particles(t->o, t->set, m->points, &m->positions, NULL, 0) : oriel_publish_mesh(t->o, t->set, m, NULL, 0))
		return -1;
	for (int64_t i = 0; i < children(t->fields); i++) {
		struct values v = {0};
		int found = read_field(t, child(t->fields, i), &v);
		v.array.on_cells &= !p->particles;
		if (found > 0) found = oriel_publish_field(t->o, v.first.count, &v.array);
		free(v.made);
		if (found < 0) return -1;
	}
	return 0;
}

int publish_unstructured(struct topology *t) {
	const node *listed = child_at(t->coordinates, "values");
	if (strcmp(text_at(t->coordinates, "type"), "explicit") != 0 || !child_at(listed, "x") || !child_at(listed, "y"))
		return refuse(t, t->name, "needs an explicit coordset with x, y and perhaps z");
	struct piece p = {.mesh = {.index_type = ORIEL_INT64}};
	bool structured = strcmp(text_at(t->description, "type"), "structured") == 0;
	bool failed = read_values(t, listed, "the coordset", &p.positions) || (structured ? read_structured(t, &p) : read_listed(t, &p)) ||
	              publish_piece(t, &p);
	free(p.positions.made);
	free(p.connectivity);
	free(p.offsets);
	free(p.shapes);
	return failed ? -1 : 0;
}
