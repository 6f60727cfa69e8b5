/* Publishes meshes that follow Conduit's Mesh Blueprint. */
#ifndef ORIEL_BLUEPRINT_H
#define ORIEL_BLUEPRINT_H

#include "conduit.h"
#include "oriel.h"

enum { MAX_COMPONENTS = 64 };

/* One topology of one domain. */
struct topology {
	oriel *o;
	const char *set, *name;
	const node *description, *coordinates, *fields;
};

/* An array, with the memory that it points to. */
struct values {
	oriel_array array;
	struct name name;
	const void *components[MAX_COMPONENTS];
	int64_t count;
};

/* Each returns 0, or -1 once it has said what is wrong. */
int publish_blueprint(oriel *o, const char *channel, const node *mesh);
int publish_grid(const struct topology *t);
int publish_unstructured(const struct topology *t);

int refuse(const struct topology *t, const char *what, const char *problem);
int read_values(const struct topology *t, const node *values, const char *what, struct values *v);

/* Returns 1 if the field is read, and 0 if it is not on this topology's points or cells. */
int read_field(const struct topology *t, const node *field, int64_t points, int64_t cells, struct values *v);

#endif
