/* Publishes meshes that follow Conduit's Mesh Blueprint. */
#ifndef ORIEL_BLUEPRINT_H
#define ORIEL_BLUEPRINT_H

#include "conduit.h"
#include "oriel.h"

enum { MAX_COMPONENTS = 64 };

/* Bits of VTK's ghost flags. */
enum { DUPLICATE = 1, HIDDEN_POINT = 2, REFINED_CELL = 8, HIDDEN_CELL = 32 };

/* One topology of one domain. */
struct topology {
	oriel *o;
	const char *set, *name;
	const node *description, *coordinates, *fields, *metadata;
	const node *state; /* of a domain of an amrmesh, and otherwise NULL */
	int64_t points[3], cells[3]; /* along i, j and k, once they are known; a list has all along i */
};

/* An array, with the memory that it points to. It starts as zeros, and made is to be freed. */
struct values {
	oriel_array array;
	struct name name;
	struct numbers first; /* component */
	const void *components[MAX_COMPONENTS];
	void *made;
};

/* Each returns 0, or -1 once it has said what is wrong. */
int publish_blueprint(oriel *o, const char *channel, const node *mesh, bool adaptive);
int publish_grid(struct topology *t);
int publish_unstructured(struct topology *t);

int refuse(const struct topology *t, const char *what, const char *problem);
int read_values(const struct topology *t, const node *values, const char *what, struct values *v);

/* Narrows v to a box of that size, if the window has the offsets or strides of a strided structured mesh. */
int select_window(const struct topology *t, const node *window, const int64_t size[3], const char *what, struct values *v);

/* Returns 1 if the field is read, and 0 if it is not on this topology's points or cells. */
int read_field(const struct topology *t, const node *field, struct values *v);

/* Such a field is read as vtkGhostType, in bytes. */
bool marks_ghosts(const struct topology *t, const node *field);

#endif
