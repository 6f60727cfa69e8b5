/* This rank's atoms, their elements and the box. */
#include "coupler.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* From hydrogen on, as the settings give them. Only the elements that are not too heavy have a mass. */
static struct words symbols, masses;
/* The names that the script gives its types: those for its dumps are preferred to those for its potential. */
static struct words dump_names, potential_names;

static int element_named(const char *name) {
	if (!symbols.list) symbols = split(find_option("symbols") ? find_option("symbols") : "", " ");
	for (int i = 0; i < symbols.count; i++)
		if (strcasecmp(word(&symbols, i), name) == 0) return i + 1;
	return 0;
}

static int element_weighing(double mass) {
	int number = 0;
	double nearest = 0.06;
	if (!masses.list) masses = split(find_option("masses") ? find_option("masses") : "", " ");
	for (int i = 0; i < masses.count; i++) {
		double gap = fabs(atof(word(&masses, i)) - mass);
		if (gap < nearest) number = i + 1, nearest = gap;
	}
	return number;
}

/* Of hybrid potentials, each names some types and has NULL for the others. */
static void note_names(struct words *names, const struct words *line, int first, int types) {
	if (first < 1 || first + types > line->count) return;
	for (int i = first; i < first + types; i++)
		if (!element_named(word(line, i)) && !word_is(line, i, "NULL")) return;
	struct words before = *names;
	*names = copy_words(types, line->list + first);
	for (int i = 0; i < types && before.count == types; i++) {
		if (element_named(names->list[i])) continue;
		free(names->list[i]);
		names->list[i] = copy_text(before.list[i]);
	}
	free_words(&before);
}

void note_element_names(const struct words *line) {
	if (word_is(line, 0, "pair_coeff") && word_is(line, 1, "*") && word_is(line, 2, "*"))
		note_names(&potential_names, line, line->count - get_setting("ntypes"), get_setting("ntypes"));
	for (int i = 2; word_is(line, 0, "dump_modify") && i < line->count; i++)
		if (word_is(line, i, "element")) note_names(&dump_names, line, i + 1, get_setting("ntypes"));
}

void forget_element_names(void) {
	free_words(&dump_names);
	free_words(&potential_names);
}

static bool weighs_in_daltons(void) {
	const char *units = get_global("units");
	return units && (!strcmp(units, "real") || !strcmp(units, "metal") || !strcmp(units, "electron"));
}

/* Returns the element of each type, from 1, or NULL unless all are known. Masses that are all whole numbers are those of a model. */
static uint8_t *find_elements(void) {
	bool unused, is_model = true;
	int types = get_setting("ntypes");
	const double *mass = weighs_in_daltons() ? get_atom_array("mass", &unused) : NULL;
	for (int type = 1; mass && type <= types; type++) is_model &= mass[type] == (double)(int64_t)mass[type];
	struct words given = split(find_option("elements") ? find_option("elements") : "", " ");
	uint8_t *elements = resize(NULL, (size_t)types + 1);
	for (int type = 1; elements && type <= types; type++) {
		int number = element_named(word(&given, type - 1));
		if (!number) number = element_named(word(&dump_names, type - 1));
		if (!number) number = element_named(word(&potential_names, type - 1));
		if (!number && mass && !is_model) number = element_weighing(mass[type]);
		if ((elements[type] = (uint8_t)number)) continue;
		free(elements);
		elements = NULL;
	}
	free_words(&given);
	return elements;
}

static void publish_elements(oriel *o, int count) {
	static uint8_t *numbers; /* kept, since fresh pages cost more than the copy */
	static int room;
	bool unused;
	uint8_t *elements = find_elements();
	if (!elements) return;
	const int *type = get_atom_array("type", &unused);
	if (count > room) numbers = resize(numbers, (size_t)(room = count + count / 8));
	for (int i = 0; i < count; i++) numbers[i] = elements[type[i]];
	oriel_publish_field(o, count, &(oriel_array){.name = "atomic_number", .data = numbers, .type = ORIEL_UINT8});
	free(elements);
}

/* Returns false if the atom style has no such array. A vector's is a table of pointers to rows that lie end to end. */
static bool describe(const char *own_name, oriel_array *a) {
	bool is_wide;
	void *values = get_atom_array(own_name, &is_wide);
	a->data = values && a->components == 3 ? *(void **)values : values;
	if (is_wide) a->type = ORIEL_INT64;
	return a->data;
}

void publish_atoms(oriel *o) {
	static const struct {
		const char *own_name;
		oriel_array array;
	} fields[] = {
		{"type", {.name = "type", .type = ORIEL_INT32}},
		{"v", {.name = "velocity", .type = ORIEL_FLOAT64, .components = 3}},
		{"f", {.name = "force", .type = ORIEL_FLOAT64, .components = 3}},
		{"q", {.name = "q", .type = ORIEL_FLOAT64}},
		{"radius", {.name = "radius", .type = ORIEL_FLOAT64}},
		{"molecule", {.name = "mol", .type = ORIEL_INT32}},
		{"id", {.name = "id", .type = ORIEL_INT32}},
	};
	double origin[3], edges[9];
	int periodic[3], count = get_setting("nlocal");
	get_box(origin, edges, periodic);
	if (get_setting("world_rank") == 0) oriel_publish_cell(o, "atoms", origin, edges, periodic);
	oriel_array positions = {.type = ORIEL_FLOAT64, .components = 3};
	describe("x", &positions);
	if (oriel_publish_particles(o, "atoms", count, &positions, NULL, 0) != 0) return;
	publish_elements(o, count);
	for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) {
		oriel_array field = fields[i].array;
		if (describe(fields[i].own_name, &field)) oriel_publish_field(o, count, &field);
	}
}
