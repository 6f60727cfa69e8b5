/* Finds the topologies of a mesh's domains. */
#include "blueprint.h"

#include <stdio.h>
#include <string.h>

int refuse(const struct topology *t, const char *what, const char *problem) {
	char why[256];
	snprintf(why, sizeof why, "Catalyst channel %s: %s %s", t->set, what, problem);
	return oriel_reject(t->o, why);
}

/* A rank that has nothing often gives a domain without points, whose arrays may not even have a type. */
static bool is_empty(const node *coordinates) {
	const node *x = child_at(coordinates, "values/x");
	return x ? is_unset(x) : number_at(coordinates, "dims/i", 1) == 0;
}

/* The first topology takes the channel's name, and any other is CHANNEL/TOPOLOGY. */
static int publish_domain(oriel *o, const char *channel, const node *domain, bool adaptive) {
	const node *topologies = child_at(domain, "topologies");
	int status = 0;
	for (int64_t i = 0; i < children(topologies); i++) {
		const node *description = child(topologies, i);
		struct name name = name_of(description);
		char set[2 * sizeof name];
		snprintf(set, sizeof set, "%.64s%s%s", channel, i ? "/" : "", i ? name.text : "");
		struct topology t = {.o = o, .set = set, .name = name.text, .description = description,
		                     .coordinates = child_at(child_at(domain, "coordsets"), text_at(description, "coordset")),
		                     .fields = child_at(domain, "fields"), .metadata = child_at(domain, "state/metadata/vtk_fields"),
		                     .state = adaptive ? child_at(domain, "state") : NULL};
		const char *type = text_at(description, "type");
		if (!t.coordinates)
			status = refuse(&t, name.text, "names no coordset of its domain");
		else if (child_at(t.coordinates, "origin/r") || child_at(t.coordinates, "spacing/dr") || child_at(t.coordinates, "values/r"))
			status = refuse(&t, name.text, "has cylindrical or spherical coordinates; give it x, y and z");
		else if (is_empty(t.coordinates))
			continue;
		else if (strcmp(type, "uniform") == 0 || strcmp(type, "rectilinear") == 0)
			status |= publish_grid(&t);
		else
			status |= publish_unstructured(&t);
	}
	return status;
}

/* A mesh or an amrmesh is one domain, or has domains as its children; a multimesh has meshes as its children. */
int publish_blueprint(oriel *o, const char *channel, const node *mesh, bool adaptive) {
	if (child_at(mesh, "coordsets")) return publish_domain(o, channel, mesh, adaptive);
	int status = 0;
	for (int64_t i = 0; i < children(mesh); i++) status |= publish_blueprint(o, channel, child(mesh, i), adaptive);
	return status;
}
