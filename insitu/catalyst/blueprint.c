#include "blueprint.h"

#include <stdio.h>
#include <string.h>

int refuse(const struct topology *t, const char *what, const char *problem) {
	char why[256];
	snprintf(why, sizeof why, "Catalyst channel %s: %s %s", t->set, what, problem);
	return oriel_reject(t->o, why);
}

/* Components that are evenly apart, as interleaved ones are, can be copied in one pass. */
int read_values(const struct topology *t, const node *values, const char *what, struct values *v) {
	int64_t components = children(values) ? children(values) : 1;
	if (components > MAX_COMPONENTS) return refuse(t, what, "has too many components");
	struct numbers first = numbers_of(children(values) ? child(values, 0) : values);
	if (!first.type) return refuse(t, what, "is not an array of numbers in this machine's byte order");
	if (first.count > 1 && first.stride == 0) return refuse(t, what, "has a stride of 0");
	bool even = true;
	int64_t apart = 0;
	v->components[0] = first.first;
	for (int64_t c = 1; c < components; c++) {
		struct numbers next = numbers_of(child(values, c));
		if (next.type != first.type || next.count != first.count || next.stride != first.stride)
			return refuse(t, what, "has components of different types, lengths or strides");
		int64_t distance = (int64_t)((uintptr_t)next.first - (uintptr_t)first.first);
		if (c == 1) apart = distance;
		even = even && apart > 0 && distance == c * apart;
		v->components[c] = next.first;
	}
	v->count = first.count;
	v->array = (oriel_array){.data = first.first, .type = first.type, .components = (int)components, .stride = {first.stride},
	                         .component_stride = even ? apart : 0, .separate = even ? NULL : v->components};
	return 0;
}

int read_field(const struct topology *t, const node *field, int64_t points, int64_t cells, struct values *v) {
	const char *association = text_at(field, "association");
	bool on_cells = strcmp(association, "element") == 0;
	const node *values = child_at(field, "values");
	if (!values || strcmp(text_at(field, "topology"), t->name) != 0 || (!on_cells && strcmp(association, "vertex") != 0)) return 0;
	v->name = name_of(field);
	if (read_values(t, values, v->name.text, v) != 0) return -1;
	if (v->count != (on_cells ? cells : points)) return refuse(t, v->name.text, "does not have one value for each vertex or element");
	v->array.name = v->name.text;
	v->array.on_cells = on_cells;
	return 1;
}

/* The first topology takes the channel's name, and any other is CHANNEL/TOPOLOGY. */
static int publish_domain(oriel *o, const char *channel, const node *domain) {
	const node *topologies = child_at(domain, "topologies");
	int status = 0;
	for (int64_t i = 0; i < children(topologies); i++) {
		const node *description = child(topologies, i);
		struct name name = name_of(description);
		char set[2 * sizeof name];
		snprintf(set, sizeof set, "%.64s%s%s", channel, i ? "/" : "", i ? name.text : "");
		struct topology t = {o, set, name.text, description, child_at(child_at(domain, "coordsets"), text_at(description, "coordset")),
		                     child_at(domain, "fields")};
		const char *type = text_at(description, "type");
		if (!t.coordinates)
			status = refuse(&t, name.text, "names no coordset of its domain");
		else if (strcmp(type, "uniform") == 0 || strcmp(type, "rectilinear") == 0)
			status |= publish_grid(&t);
		else
			status |= publish_unstructured(&t);
	}
	return status;
}

/* A mesh is one domain, or has domains as its children; a multimesh has meshes as its children. */
int publish_blueprint(oriel *o, const char *channel, const node *mesh) {
	if (child_at(mesh, "coordsets")) return publish_domain(o, channel, mesh);
	int status = 0;
	for (int64_t i = 0; i < children(mesh); i++) status |= publish_blueprint(o, channel, child(mesh, i));
	return status;
}
