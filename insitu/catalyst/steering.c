#include "steering.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "properties.h"
#include "ranks.h"

enum { MAX_PARAMETERS = 256 };

/* One number of a property. */
struct parameter {
	struct name name;
	double low, high;
	double sent, returned; /* what the simulation last gave, and last got */
	bool refused;
};

struct number_read {
	int property, tuple, component;
	double value;
};

/* What rank 0 finds in a step's channels, and all ranks act on. */
struct reading {
	int count;
	struct number_read numbers[MAX_PARAMETERS];
};

static struct {
	struct properties properties;
	enum { FIXED, FOLLOWING, TO_INFER } mode; /* whether the steps' channels have anything to say */
	struct reading latest;
	struct parameter parameters[MAX_PARAMETERS];
	int parameter_count;
	bool warned;
} steering;

void stop_steering(void) { memset(&steering, 0, sizeof steering); }

static struct parameter *find(const char *name) {
	for (int i = 0; i < steering.parameter_count; i++)
		if (strcmp(steering.parameters[i].name.text, name) == 0) return &steering.parameters[i];
	return NULL;
}

/* Center, of three components, gives Center_x to Center_z; a second tuple of it gives Center_2_x, and so on. */
static struct name name_for(const struct property *p, int tuple, int component) {
	if (tuple == 0 && p->components == 1) return p->name;
	struct name name = {{0}};
	char ordinal[16] = "", axis[3] = {p->components > 1 ? '_' : 0, (char)('x' + component)};
	if (tuple > 0) snprintf(ordinal, sizeof ordinal, "_%d", tuple + 1);
	snprintf(name.text, sizeof name.text, "%.46s%s%s", p->name.text, ordinal, axis);
	return name;
}

static bool fits_an_int(double value) { return value >= INT32_MIN && value <= INT32_MAX; }

static int declare(oriel *o, struct name name, bool whole, double value, double low, double high) {
	if (steering.parameter_count == MAX_PARAMETERS) return oriel_reject(o, "there may be 256 parameters at most");
	whole = whole && fits_an_int(low) && fits_an_int(high) && value >= low && value <= high;
	int status = whole ? oriel_declare_integer(o, name.text, (int)value, (int)low, (int)high) : oriel_declare(o, name.text, value, low, high);
	steering.parameters[steering.parameter_count++] = (struct parameter){name, low, high, value, value, status != 0};
	return status;
}

/* The library needs a finite range, which ParaView does not. Where none is stated, it reaches ten times the value. */
static int declare_number(oriel *o, struct name name, const struct property *p, int component, double value) {
	bool whole = p->type != ORIEL_FLOAT64;
	double size = fabs(value), low = p->low[component], high = p->high[component];
	if (fabs(low) > size) size = fabs(low);
	if (fabs(high) > size) size = fabs(high);
	double reach = 10 * (size > 0 ? size : 1);
	if (whole && reach > INT32_MAX && size <= INT32_MAX) reach = INT32_MAX;
	low = isnan(low) ? -reach : low < value ? low : value;
	high = isnan(high) ? reach : high > value ? high : value;
	return declare(o, name, whole, value, low, high);
}

/* A simulation may send the same values at every step, or those that it got, perhaps as floats. Neither may undo
 * steering. Any other value is a change of its own. */
static int take_number(oriel *o, const struct property *p, int tuple, int component, double value) {
	struct name name = name_for(p, tuple, component);
	struct parameter *known = find(name.text);
	if (!known) return declare_number(o, name, p, component, value);
	bool is_news = value != known->sent && value != known->returned && value != (float)known->returned;
	known->sent = value;
	if (!is_news || known->refused) return 0;
	if (value < known->low) known->low = value;
	if (value > known->high) known->high = value;
	return oriel_redeclare(o, name.text, value, known->low, known->high);
}

static void read_property(const node *channels, int index, struct reading *r) {
	const struct property *p = &steering.properties.list[index];
	bool is_sent = p->channel.text[0];
	struct numbers sent[MAX_TUPLE] = {{0}};
	for (int c = 0; is_sent && c < p->components; c++) sent[c] = sent_values(channels, p, c);
	int64_t tuples = is_sent ? sent[0].count : 1;
	if (is_sent && !sent[0].type) { /* a step may leave the channel out */
		for (int i = 0; i < steering.latest.count && r->count < MAX_PARAMETERS; i++)
			if (steering.latest.numbers[i].property == index) r->numbers[r->count++] = steering.latest.numbers[i];
	} else if (tuples > (MAX_PARAMETERS - r->count) / p->components) {
		if (!steering.warned) fprintf(stderr, "liboriel: %s cannot be steered, since there may be %d numbers at most\n", p->name.text, MAX_PARAMETERS);
		steering.warned = true;
	} else {
		for (int i = 0; i < tuples * p->components; i++, r->count++) {
			int tuple = i / p->components, c = i % p->components;
			double value = tuple < sent[c].count ? number(&sent[c], tuple) : p->initial[c];
			if (p->type != ORIEL_FLOAT64 && fabs(value) < 0x1p63) value = (double)(int64_t)value;
			r->numbers[r->count] = (struct number_read){index, tuple, c, value};
		}
	}
}

static void share_properties(void) {
	share_from_first(&steering.properties.count, sizeof steering.properties.count);
	share_from_first(steering.properties.list, (size_t)steering.properties.count * sizeof(struct property));
}

/* As in ParaView, only rank 0 need send the values. */
static int take_values(oriel *o, const node *channels) {
	struct reading r = {0};
	for (int i = 0; is_first_rank() && i < steering.properties.count; i++) read_property(channels, i, &r);
	share_from_first(&r.count, sizeof r.count);
	share_from_first(r.numbers, (size_t)r.count * sizeof *r.numbers);
	steering.latest = r;
	int status = 0;
	for (const struct number_read *n = r.numbers; n < r.numbers + r.count; n++)
		if (isfinite(n->value)) status |= take_number(o, &steering.properties.list[n->property], n->tuple, n->component, n->value);
	return status;
}

/* One of catalyst/oriel/parameters is a property of one number. */
static int declare_own(oriel *o, const node *parameter) {
	struct name name = name_of(parameter);
	double value = number_at(parameter, "value", NAN), low = number_at(parameter, "min", NAN), high = number_at(parameter, "max", NAN);
	int type = numbers_of(child_at(parameter, "value")).type;
	bool whole = type && type < ORIEL_FLOAT32 && fits_an_int(low) && fits_an_int(high);
	if (declare(o, name, whole, value, low, high)) return -1;
	add_property(&steering.properties,
	             (struct property){.name = name, .result = name, .type = whole ? ORIEL_INT32 : ORIEL_FLOAT64, .components = 1, .initial = {value}});
	return 0;
}

int start_steering(oriel *o, const node *catalyst) {
	const node *own = child_at(catalyst, "oriel/parameters");
	int status = 0;
	for (int64_t i = 0; i < children(own); i++) status |= declare_own(o, child(own, i));
	if (is_first_rank()) read_proxies(child_at(catalyst, "proxies"), &steering.properties);
	share_properties();
	if (steering.properties.count == 0) steering.mode = TO_INFER;
	for (int i = 0; i < steering.properties.count; i++)
		if (steering.properties.list[i].channel.text[0]) steering.mode = FOLLOWING;
	return status | take_values(o, NULL);
}

int follow_simulation(oriel *o, const node *channels) {
	if (steering.mode == TO_INFER) {
		if (is_first_rank()) infer_properties(channels, &steering.properties);
		share_properties();
		steering.mode = steering.properties.count ? FOLLOWING : FIXED;
	}
	return steering.mode == FOLLOWING ? take_values(o, channels) : 0;
}

/* Fills values with one component of a property, as it now stands, and returns how many tuples there are. */
static int gather(oriel *o, int property, int component, double values[MAX_PARAMETERS]) {
	int count = 0;
	for (const struct number_read *n = steering.latest.numbers; n < steering.latest.numbers + steering.latest.count; n++) {
		if (n->property != property || n->component != component) continue;
		struct parameter *p = find(name_for(&steering.properties.list[property], n->tuple, component).text);
		values[count++] = p && !p->refused ? (p->returned = oriel_parameter(o, p->name.text)) : n->value;
	}
	return count;
}

/* ParaView names the components of the points x, y and z, and those of a field 0, 1 and 2. */
static void put_property(oriel *o, node *mesh, int index) {
	const struct property *p = &steering.properties.list[index];
	bool is_positions = strcmp(p->result.text, POSITIONS) == 0 && p->components > 1;
	char path[sizeof(struct name) + 32];
	for (int c = 0; c < p->components; c++) {
		double values[MAX_PARAMETERS];
		int tuples = gather(o, index, c, values);
		if (tuples == 0) return;
		if (is_positions)
			snprintf(path, sizeof path, "coordsets/coords/values/%c", 'x' + c);
		else
			snprintf(path, sizeof path, p->components > 1 ? "fields/%s/values/%d" : "fields/%s/values", p->result.text, c);
		put_numbers(mesh, path, is_positions ? ORIEL_FLOAT64 : p->type, values, tuples);
	}
	if (is_positions) return;
	node *field = child_at(child_at(mesh, "fields"), p->result.text);
	put_text(field, "association", "vertex");
	put_text(field, "topology", "mesh");
}

void put_steering(oriel *o, node *answer) {
	if (steering.latest.count == 0) return;
	put_text(answer, "catalyst/" STEERABLE "/coordsets/coords/type", "explicit");
	node *mesh = child_at(answer, "catalyst/" STEERABLE);
	put_text(mesh, "topologies/mesh/type", "points");
	put_text(mesh, "topologies/mesh/coordset", "coords");
	/* The points lie at the origin, unless a property places them. */
	static const double zeros[MAX_PARAMETERS];
	int points = 1;
	for (int i = 0; i < steering.latest.count; i++)
		if (steering.latest.numbers[i].tuple >= points) points = steering.latest.numbers[i].tuple + 1;
	put_numbers(mesh, "coordsets/coords/values/x", ORIEL_FLOAT64, zeros, points);
	put_numbers(mesh, "coordsets/coords/values/y", ORIEL_FLOAT64, zeros, points);
	put_numbers(mesh, "coordsets/coords/values/z", ORIEL_FLOAT64, zeros, points);
	for (int i = 0; i < steering.properties.count; i++) put_property(o, mesh, i);
}
