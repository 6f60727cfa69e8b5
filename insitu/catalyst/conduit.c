#define _GNU_SOURCE
#include "conduit.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "oriel.h"

/* Result, name without its prefix, parameters. */
#define FUNCTIONS(X) \
	X(int, node_has_path, const node *, const char *) \
	X(node *, node_fetch, const node *, const char *) \
	X(node *, node_child, const node *, int64_t) \
	X(int64_t, node_number_of_children, const node *) \
	X(char *, node_name, const node *) \
	X(void *, node_element_ptr, const node *, int64_t) \
	X(const void *, node_dtype, const node *) \
	X(int64_t, datatype_id, const void *) \
	X(int64_t, datatype_number_of_elements, const void *) \
	X(int64_t, datatype_stride, const void *) \
	X(int, datatype_endianness_matches_machine, const void *) \
	X(void, node_set_path_char8_str, node *, const char *, const char *) \
	X(void, node_set_path_float64_ptr, node *, const char *, const double *, int64_t) \
	X(void, node_set_path_int32_ptr, node *, const char *, const int32_t *, int64_t) \
	X(void, node_set_path_int64_ptr, node *, const char *, const int64_t *, int64_t)

#define DECLARE(result, name, ...) result (*name)(__VA_ARGS__);
static struct {
	FUNCTIONS(DECLARE)
} conduit;

/* Conduit's numbers for its types. The table starts at the first that is a number. */
enum { EMPTY_ID = 0, FIRST_NUMBER_ID = 3, TEXT_ID = 13 };
static const struct {
	int type, size;
} types[] = {
	{ORIEL_INT8, 1},   {ORIEL_INT16, 2},  {ORIEL_INT32, 4},  {ORIEL_INT64, 8},   {ORIEL_UINT8, 1},
	{ORIEL_UINT16, 2}, {ORIEL_UINT32, 4}, {ORIEL_UINT64, 8}, {ORIEL_FLOAT32, 4}, {ORIEL_FLOAT64, 8},
};

static bool load(void *library, const char *prefix) {
	char symbol[96];
	bool all = true;
#define LOAD(result, name, ...) \
	snprintf(symbol, sizeof symbol, "%s%s", prefix, #name); \
	all = all && (conduit.name = (result(*)(__VA_ARGS__))dlsym(library, symbol));
	FUNCTIONS(LOAD)
	return all;
}

/* A search in libcatalyst covers what it links, and works where Python has loaded it privately. It has the prefixed
 * names whichever Conduit it uses, so the plain ones tell. If it is linked statically, the plain ones may instead
 * belong to another Conduit in the program. */
enum conduit_source conduit_find(void) {
	void *catalyst = dlopen("libcatalyst.so.3", RTLD_LAZY | RTLD_NOLOAD);
	if (catalyst && load(catalyst, "conduit_")) return CONDUIT_EXTERNAL;
	if (load(catalyst ? catalyst : RTLD_DEFAULT, "catalyst_conduit_")) return CONDUIT_BUILT_IN;
	return load(RTLD_DEFAULT, "conduit_") ? CONDUIT_EXTERNAL : CONDUIT_ABSENT;
}

node *child_at(const node *parent, const char *path) {
	return parent && *path && conduit.node_has_path(parent, path) ? conduit.node_fetch(parent, path) : NULL;
}

int64_t children(const node *parent) { return parent ? conduit.node_number_of_children(parent) : 0; }

node *child(const node *parent, int64_t index) { return conduit.node_child(parent, index); }

const char *text_of(const node *leaf) {
	return leaf && conduit.datatype_id(conduit.node_dtype(leaf)) == TEXT_ID ? conduit.node_element_ptr(leaf, 0) : "";
}

const char *text_at(const node *parent, const char *path) { return text_of(child_at(parent, path)); }

bool is_unset(const node *n) { return conduit.datatype_id(conduit.node_dtype(children(n) ? child(n, 0) : n)) == EMPTY_ID; }

struct name name_of(const node *n) {
	struct name name;
	char *whole = conduit.node_name(n);
	snprintf(name.text, sizeof name.text, "%s", whole);
	free(whole);
	return name;
}

struct numbers numbers_in_place(const node *leaf) {
	const void *type = leaf ? conduit.node_dtype(leaf) : NULL;
	int64_t id = type ? conduit.datatype_id(type) : 0;
	if (id < FIRST_NUMBER_ID || id >= TEXT_ID || !conduit.datatype_endianness_matches_machine(type)) return (struct numbers){0};
	return (struct numbers){conduit.node_element_ptr(leaf, 0), conduit.datatype_number_of_elements(type),
	                        conduit.datatype_stride(type), types[id - FIRST_NUMBER_ID].type, types[id - FIRST_NUMBER_ID].size};
}

static struct copy {
	struct copy *next;
	char bytes[];
} *copies;

struct numbers on_host(struct numbers n) {
	if (n.count <= 0 || !oriel_is_gpu_memory(n.first)) return n;
	int64_t reach = (n.count - 1) * n.stride, before = reach < 0 ? -reach : 0, bytes = llabs(reach) + n.size;
	struct copy *copy = malloc(sizeof *copy + (size_t)bytes);
	if (!copy || oriel_read(copy->bytes, n.first - before, bytes)) {
		free(copy);
		return (struct numbers){0};
	}
	copy->next = copies;
	copies = copy;
	n.first = copy->bytes + before;
	return n;
}

struct numbers numbers_of(const node *leaf) { return on_host(numbers_in_place(leaf)); }

void forget_copies(void) {
	for (struct copy *copy; (copy = copies); free(copy)) copies = copy->next;
}

double number(const struct numbers *n, int64_t index) {
#define READ(code, type) \
	case code: { \
		type value; \
		memcpy(&value, n->first + index * n->stride, sizeof value); \
		return (double)value; \
	}
	switch (n->type) {
		READ(ORIEL_INT8, int8_t)
		READ(ORIEL_UINT8, uint8_t)
		READ(ORIEL_INT16, int16_t)
		READ(ORIEL_UINT16, uint16_t)
		READ(ORIEL_INT32, int32_t)
		READ(ORIEL_UINT32, uint32_t)
		READ(ORIEL_INT64, int64_t)
		READ(ORIEL_UINT64, uint64_t)
		READ(ORIEL_FLOAT32, float)
		READ(ORIEL_FLOAT64, double)
	}
	return 0;
}

double number_at(const node *parent, const char *path, double fallback) {
	struct numbers n = numbers_of(child_at(parent, path));
	return n.count > 0 ? number(&n, 0) : fallback;
}

void put_text(node *parent, const char *path, const char *text) { conduit.node_set_path_char8_str(parent, path, text); }

void put_numbers(node *parent, const char *path, int type, const double *values, int count) {
	int32_t narrow[count];
	int64_t wide[count];
	for (int i = 0; i < count; i++) narrow[i] = (int32_t)(wide[i] = values[i] > -0x1p63 && values[i] < 0x1p63 ? (int64_t)values[i] : 0);
	if (type == ORIEL_INT32) conduit.node_set_path_int32_ptr(parent, path, narrow, count);
	if (type == ORIEL_INT64) conduit.node_set_path_int64_ptr(parent, path, wide, count);
	if (type == ORIEL_FLOAT64) conduit.node_set_path_float64_ptr(parent, path, values, count);
}
