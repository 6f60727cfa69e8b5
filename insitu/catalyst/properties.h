/* What a code that is instrumented for ParaView lets its user steer: the properties of a vtkSteeringDataGenerator.
 * Each is an array of tuples, which the code may send in a channel, and gets back from catalyst_results. */
#ifndef ORIEL_PROPERTIES_H
#define ORIEL_PROPERTIES_H

#include "conduit.h"

enum { MAX_PROPERTIES = 256, MAX_TUPLE = 3 };

/* The array of that name is a mesh's points, and no field. */
#define POSITIONS "coords"
/* The channel that holds parameters and no data, and the mesh of the results. */
#define STEERABLE "steerable"

struct property {
	struct name name;              /* as users see it */
	struct name result;            /* its array in the results */
	struct name channel, sent_as;  /* where the code sends its own values; empty if it does not */
	int type, components;          /* an oriel_type: float64, int32 or int64 */
	double initial[MAX_TUPLE];     /* where the code sends none */
	double low[MAX_TUPLE], high[MAX_TUPLE]; /* NaN where none is stated */
};

struct properties {
	int count;
	struct property list[MAX_PROPERTIES];
};

void add_property(struct properties *p, struct property property);

/* Adds those that the files of catalyst/proxies define. A file that cannot be read is named on standard error. */
void read_proxies(const node *proxies, struct properties *p);

/* For a code that names no such file: adds one for the points of the steerable channel, and one for each field. */
void infer_properties(const node *channels, struct properties *p);

/* Returns the numbers that the channels hold for one component of a property; none, if they are not there. */
struct numbers sent_values(const node *channels, const struct property *p, int component);

#endif
