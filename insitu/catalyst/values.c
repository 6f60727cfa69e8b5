/* Blueprint's arrays and fields, as the library takes them. */
#include <stdlib.h>
#include <string.h>

#include "blueprint.h"

/* Components that are evenly apart, as interleaved ones are, can be copied in one pass. */
int read_values(const struct topology *t, const node *values, const char *what, struct values *v) {
	int64_t components = children(values) ? children(values) : 1;
	if (components > MAX_COMPONENTS) return refuse(t, what, "has too many components");
	struct numbers first = v->first = numbers_in_place(children(values) ? child(values, 0) : values);
	if (!first.type) return refuse(t, what, "is not an array of numbers in this machine's byte order");
	if (first.count > 1 && first.stride == 0) return refuse(t, what, "has a stride of 0");
	bool even = true;
	int64_t apart = 0;
	v->components[0] = first.first;
	for (int64_t c = 1; c < components; c++) {
		struct numbers next = numbers_in_place(child(values, c));
		if (next.type != first.type || next.count != first.count || next.stride != first.stride)
			return refuse(t, what, "has components of different types, lengths or strides");
		int64_t distance = (int64_t)((uintptr_t)next.first - (uintptr_t)first.first);
		if (c == 1) apart = distance;
		even = even && apart > 0 && distance == c * apart;
		v->components[c] = next.first;
	}
	v->array = (oriel_array){.data = first.first, .type = first.type, .components = (int)components, .stride = {first.stride},
	                         .component_stride = even ? apart : 0, .separate = even ? NULL : v->components};
	return 0;
}

/* For the few arrays that are read here, and not only by the library. */
static int bring_to_host(const struct topology *t, const char *what, struct values *v) {
	struct numbers component = v->first;
	for (int c = v->array.components - 1; c >= 0; c--) {
		component.first = v->components[c];
		if (!(v->first = on_host(component)).type) return refuse(t, what, "cannot be copied from the GPU");
		v->components[c] = v->first.first;
	}
	return 0;
}

/* Has v stand for a packed array that was made from it. */
static void replace(struct values *v, void *made, int64_t count, int type, int size) {
	free(v->made);
	v->components[0] = v->made = made;
	v->first = (struct numbers){made, count, size * v->array.components, type, size};
	v->array = (oriel_array){.data = made, .type = type, .components = v->array.components};
}

int select_window(const struct topology *t, const node *window, const int64_t size[3], const char *what, struct values *v) {
	struct numbers offsets = numbers_of(child_at(window, "offsets")), strides = numbers_of(child_at(window, "strides"));
	if (offsets.count == 0 && strides.count == 0) return 0;
	int64_t start = 0, stride[3];
	double packed = 1, last = 0, count = (double)size[0] * (double)size[1] * (double)size[2], held = (double)v->first.count;
	for (int axis = 0; axis < 3; axis++) {
		double offset = axis < offsets.count ? number(&offsets, axis) : 0, step = axis < strides.count ? number(&strides, axis) : packed;
		last += (offset + (double)size[axis] - 1) * step;
		if (!(offset >= 0 && step >= 1 && step < 0x1p53 && last < held && count <= held))
			return refuse(t, what, "has offsets or strides that lead out of its values");
		packed = step * (offset + (double)size[axis]);
		start += (int64_t)offset * (stride[axis] = (int64_t)step);
	}
	if (bring_to_host(t, what, v)) return -1;
	size_t bytes = (size_t)v->first.size;
	char *made = malloc((size_t)count * (size_t)v->array.components * bytes), *next = made;
	if (!made) return refuse(t, what, "does not fit in memory");
	for (int64_t k = 0; k < size[2]; k++)
		for (int64_t j = 0; j < size[1]; j++)
			for (int64_t i = 0; i < size[0]; i++)
				for (int c = 0; c < v->array.components; c++, next += bytes)
					memcpy(next, (const char *)v->components[c] + (start + i * stride[0] + j * stride[1] + k * stride[2]) * v->first.stride, bytes);
	replace(v, made, (int64_t)count, v->first.type, v->first.size);
	return 0;
}

bool marks_ghosts(const struct topology *t, const node *field) {
	struct name name = name_of(field);
	return strcmp(name.text, "vtkGhostType") == 0 || strcmp(name.text, "ascent_ghosts") == 0 ||
	       strcmp(text_at(child_at(t->metadata, name.text), "attribute_type"), "Ghosts") == 0;
}

/* Turns ghost marks into VTK's flags. Ascent's are 1 for a copy and 2 for rubbish; ParaView's metadata may translate any. */
static int make_ghost_flags(const struct topology *t, bool on_cells, struct values *v) {
	const node *about = child_at(t->metadata, v->name.text);
	struct numbers from = numbers_of(child_at(about, "values_to_replace")), to = numbers_of(child_at(about, "replacement_values"));
	if (v->array.components != 1 || from.count != to.count)
		return refuse(t, v->name.text, "marks ghosts, so it needs one component, and one replacement for each value to replace");
	if (bring_to_host(t, v->name.text, v)) return -1;
	bool is_ascents = strcmp(v->name.text, "ascent_ghosts") == 0;
	uint8_t *flags = malloc((size_t)v->first.count + 1);
	if (!flags) return refuse(t, v->name.text, "does not fit in memory");
	for (int64_t i = 0; i < v->first.count; i++) {
		double mark = number(&v->first, i), flag = mark;
		if (is_ascents && mark != 0) flag = mark == 1 ? DUPLICATE : on_cells ? HIDDEN_CELL : HIDDEN_POINT;
		for (int64_t r = 0; r < from.count; r++)
			if (mark == number(&from, r)) flag = number(&to, r);
		flags[i] = flag >= 0 && flag <= UINT8_MAX ? (uint8_t)flag : 0;
	}
	replace(v, flags, v->first.count, ORIEL_UINT8, 1);
	strcpy(v->name.text, "vtkGhostType");
	return 0;
}

int read_field(const struct topology *t, const node *field, struct values *v) {
	const char *association = text_at(field, "association");
	bool on_cells = strcmp(association, "element") == 0;
	const node *values = child_at(field, "values");
	if (!values || strcmp(text_at(field, "topology"), t->name) != 0 || (!on_cells && strcmp(association, "vertex") != 0)) return 0;
	const int64_t *size = on_cells ? t->cells : t->points, count = size[0] * size[1] * size[2];
	if (count == 0 && is_unset(values)) return 0;
	v->name = name_of(field);
	if (read_values(t, values, v->name.text, v) || select_window(t, field, size, v->name.text, v)) return -1;
	if (v->first.count != count) return refuse(t, v->name.text, "does not have one value for each vertex or element");
	if (marks_ghosts(t, field) && make_ghost_flags(t, on_cells, v)) return -1;
	v->array.name = v->name.text;
	v->array.on_cells = on_cells;
	return 1;
}
