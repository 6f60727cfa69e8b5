/* Topologies over listed points: points, curvilinear grids, and cells of one shape or of several. */
#include <stdlib.h>
#include <string.h>

#include "blueprint.h"

/* A mesh, with the lists that had to be made for it. */
struct piece {
	oriel_mesh mesh;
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
};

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

static int read_structured(const struct topology *t, struct piece *p) {
	static const char *const keys[3] = {"elements/dims/i", "elements/dims/j", "elements/dims/k"};
	double n[3];
	for (int axis = 0; axis < 3; axis++) n[axis] = number_at(t->description, keys[axis], 0);
	if (!(n[0] >= 1 && n[1] >= 1 && n[2] >= 0) || (n[0] + 1) * (n[1] + 1) * (n[2] + 1) != (double)p->mesh.points)
		return refuse(t, t->name, "needs two or three elements/dims that fit its points");
	int64_t row = (int64_t)n[0] + 1, plane = row * ((int64_t)n[1] + 1), layers = n[2] ? (int64_t)n[2] : 1, corners = n[2] ? 8 : 4;
	const int64_t around[8] = {0, 1, row + 1, row, plane, plane + 1, plane + row + 1, plane + row};
	p->mesh.shape = n[2] ? ORIEL_HEXAHEDRON : ORIEL_QUAD;
	p->mesh.cells = (int64_t)n[0] * (int64_t)n[1] * layers;
	int64_t *next = p->connectivity = new_indexes(p->mesh.cells * corners);
	if (!next) return refuse(t, t->name, "does not fit in memory");
	for (int64_t k = 0; k < layers; k++)
		for (int64_t j = 0; j < (int64_t)n[1]; j++)
			for (int64_t i = 0; i < row - 1; i++)
				for (int c = 0; c < corners; c++) *next++ = k * plane + j * row + i + around[c];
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
	return 0;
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
	if (!shape) return refuse(t, t->name, "has no shape that oriel draws: points, lines, polygons, tets, hexes, wedges or pyramids");
	p->mesh.shape = shape->code;
	if (!shape->corners) return read_sized_cells(t, elements, &corners, p);
	if (corners.count % shape->corners) return refuse(t, t->name, "has a connectivity that is not a whole number of cells");
	p->mesh.cells = corners.count / shape->corners;
	p->particles = shape->corners == 1 && lists_each_point(&corners, p->mesh.points);
	if (corners.type >= ORIEL_INT32 && corners.type <= ORIEL_UINT64 && corners.stride == corners.size) {
		p->mesh.connectivity = corners.first;
		p->mesh.index_type = corners.type;
		return 0;
	}
	if (!(p->connectivity = new_indexes(corners.count))) return refuse(t, t->name, "does not fit in memory");
	for (int64_t i = 0; i < corners.count; i++) p->connectivity[i] = index_at(&corners, i);
	return 0;
}

static int publish_piece(const struct topology *t, struct piece *p) {
	size_t room = (size_t)children(t->fields) + 1;
	struct values *values = calloc(room, sizeof *values);
	oriel_array *fields = calloc(room, sizeof *fields);
	int count = 0, found = values && fields ? 0 : refuse(t, t->name, "does not fit in memory");
	for (int64_t i = 0; found >= 0 && i < children(t->fields); i++) {
		if ((found = read_field(t, child(t->fields, i), p->mesh.points, p->mesh.cells, &values[count])) <= 0) continue;
		fields[count] = values[count].array;
		fields[count++].on_cells &= !p->particles;
	}
	if (p->connectivity) p->mesh.connectivity = p->connectivity;
	p->mesh.offsets = p->offsets;
	p->mesh.shapes = p->shapes;
	int status = found < 0      ? -1
	             : p->particles ? oriel_publish_particles(t->o, t->set, p->mesh.points, &p->mesh.positions, fields, count)
	                            : oriel_publish_mesh(t->o, t->set, &p->mesh, fields, count);
	free(values);
	free(fields);
	return status;
}

int publish_unstructured(const struct topology *t) {
	const node *listed = child_at(t->coordinates, "values");
	struct values positions;
	if (strcmp(text_at(t->coordinates, "type"), "explicit") != 0 || !child_at(listed, "x") || !child_at(listed, "y"))
		return refuse(t, t->name, "needs an explicit coordset with x, y and perhaps z");
	if (read_values(t, listed, "the coordset", &positions) != 0) return -1;
	struct piece p = {.mesh = {.points = positions.count, .positions = positions.array, .index_type = ORIEL_INT64}};
	const char *type = text_at(t->description, "type");
	int status = 0;
	if ((p.particles = strcmp(type, "points") == 0))
		p.mesh.cells = p.mesh.points;
	else
		status = strcmp(type, "structured") == 0 ? read_structured(t, &p) : read_cells(t, &p);
	if (status == 0) status = publish_piece(t, &p);
	free(p.connectivity);
	free(p.offsets);
	free(p.shapes);
	return status;
}
