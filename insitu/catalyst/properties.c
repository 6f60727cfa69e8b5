#define _GNU_SOURCE
#include "properties.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "oriel.h"
#include "xml.h"

static struct name named(const char *text) {
	struct name name = {{0}};
	snprintf(name.text, sizeof name.text, "%s", text);
	return name;
}

void add_property(struct properties *p, struct property property) {
	for (int i = 0; i < p->count; i++) {
		if (strcmp(p->list[i].name.text, property.name.text) != 0 && strcmp(p->list[i].result.text, property.result.text) != 0) continue;
		fprintf(stderr, "liboriel: Catalyst has two things to steer that are named %s or returned as %s; the first is kept\n",
		        property.name.text, property.result.text);
		return;
	}
	if (p->count < MAX_PROPERTIES) p->list[p->count++] = property;
}

static struct property unbounded(const char *name, const char *result, int type, int components) {
	return (struct property){.name = named(name), .result = named(result), .type = type, .components = components,
	                         .low = {NAN, NAN, NAN}, .high = {NAN, NAN, NAN}};
}

/* A list that is shorter than the tuple repeats its last number. An empty one changes nothing. */
static void read_tuple(const char *text, double tuple[MAX_TUPLE]) {
	locale_t plain = newlocale(LC_NUMERIC_MASK, "C", 0); /* the simulation's own may have a decimal comma */
	for (int c = 0; plain && c < MAX_TUPLE; c++) {
		char *end;
		double value = strtod_l(text, &end, plain);
		if (end == text) break;
		for (int later = c; later < MAX_TUPLE && isfinite(value); later++) tuple[later] = value;
		text = end;
	}
	if (plain) freelocale(plain);
}

static void read_values_and_domain(const struct element *property, struct property *p) {
	read_tuple(xml_attribute(property, "default_values"), p->initial);
	for (const struct element *e = property; (e = xml_after(e, property));) {
		if (strstr(e->tag, "RangeDomain")) {
			read_tuple(xml_attribute(e, "min"), p->low);
			read_tuple(xml_attribute(e, "max"), p->high);
		} else if (strcmp(e->tag, "BooleanDomain") == 0) {
			read_tuple("0", p->low);
			read_tuple("1", p->high);
		} else if (strcmp(e->tag, "Entry") == 0) { /* of an EnumerationDomain */
			double entry[MAX_TUPLE] = {NAN, NAN, NAN};
			read_tuple(xml_attribute(e, "value"), entry);
			for (int c = 0; c < MAX_TUPLE; c++) {
				if (isnan(p->low[c]) || entry[c] < p->low[c]) p->low[c] = entry[c];
				if (isnan(p->high[c]) || entry[c] > p->high[c]) p->high[c] = entry[c];
			}
		}
	}
}

/* A property that ParaView shows as a list has its domain on a prototype, which a group of the proxy names. */
static const struct element *find_prototype(const struct xml *document, const struct element *proxy, const char *name) {
	for (const struct element *group = proxy->first; group; group = group->next) {
		const struct element *member = strcmp(group->tag, "PropertyGroup") == 0 ? xml_find(group, "Property", "name", name) : NULL;
		const struct element *hint = member ? xml_find(group, "PropertyCollectionWidgetPrototype", NULL, NULL) : NULL;
		if (!hint) continue;
		const char *function = xml_attribute(member, "function");
		return xml_find(xml_find(&document->root, "Proxy", "name", xml_attribute(hint, "name")), NULL, "name", *function ? function : name);
	}
	return NULL;
}

/* A property is steered if its command is one of the generator's, such as SetTuple3Double. */
static void read_property(const struct xml *document, const struct element *proxy, const struct element *e, struct properties *all) {
	const char *name = xml_attribute(e, "name"), *array = xml_attribute(e, "initial_string");
	char kind[8];
	int components;
	if (sscanf(xml_attribute(e, "command"), "SetTuple%1d%7s", &components, kind) != 2 || components < 1 || components > MAX_TUPLE || !*array) return;
	int type = strcmp(kind, "Double") == 0 ? ORIEL_FLOAT64 : strcmp(kind, "Int") == 0 ? ORIEL_INT32 : ORIEL_INT64;
	struct property p = unbounded(*name ? name : array, array, type, components);
	read_values_and_domain(find_prototype(document, proxy, name), &p);
	read_values_and_domain(e, &p);
	const struct element *mesh = xml_find(proxy, "CatalystInitializePropertiesWithMesh", NULL, NULL);
	const struct element *source = xml_find(mesh, "Property", "name", name);
	if (source) {
		p.channel = named(xml_attribute(mesh, "mesh"));
		p.sent_as = named(xml_attribute(source, "array"));
	}
	add_property(all, p);
}

void read_proxies(const node *proxies, struct properties *p) {
	for (int64_t i = 0; i < children(proxies); i++) {
		const char *path = *text_of(child(proxies, i)) ? text_of(child(proxies, i)) : text_at(child(proxies, i), "filename");
		struct xml document;
		const char *problem = xml_read(path, &document);
		if (problem) fprintf(stderr, "liboriel: what the Catalyst proxies of \"%s\" define cannot be steered: %s\n", path, problem);
		for (const struct element *proxy = &document.root; !problem && (proxy = xml_after(proxy, &document.root));) {
			if (strcmp(xml_attribute(proxy, "class"), "vtkSteeringDataGenerator") != 0) continue;
			for (const struct element *e = proxy->first; e; e = e->next) read_property(&document, proxy, e, p);
		}
		xml_free(&document);
	}
}

/* ParaView reads only a channel's first domain. */
static const node *first_domain(const node *channels, const char *channel) {
	const node *mesh = child_at(child_at(channels, channel), "data");
	while (!child_at(mesh, "coordsets") && children(mesh)) mesh = child(mesh, 0);
	return mesh;
}

static const node *sent_array(const node *domain, const char *name) {
	const node *coordsets = child_at(domain, "coordsets");
	if (strcmp(name, POSITIONS) == 0) return children(coordsets) ? child_at(child(coordsets, 0), "values") : NULL;
	return child_at(child_at(child_at(domain, "fields"), name), "values");
}

struct numbers sent_values(const node *channels, const struct property *p, int component) {
	const node *values = sent_array(first_domain(channels, p->channel.text), p->sent_as.text);
	if (children(values)) return numbers_of(component < children(values) ? child(values, component) : NULL);
	/* An array without components fills the tuples in turn. */
	struct numbers n = numbers_of(values);
	if (n.count < p->components) return (struct numbers){0};
	n.first += component * n.stride;
	n.count /= p->components;
	n.stride *= p->components;
	return n;
}

static void infer_property(const node *domain, const char *name, struct properties *all) {
	const node *values = sent_array(domain, name);
	int64_t components = children(values) ? children(values) : 1;
	struct numbers first = numbers_of(children(values) ? child(values, 0) : values);
	if (!first.type || components > MAX_TUPLE) return;
	int type = first.type >= ORIEL_FLOAT32 ? ORIEL_FLOAT64 : first.type >= ORIEL_INT64 ? ORIEL_INT64 : ORIEL_INT32;
	struct property p = unbounded(name, name, type, (int)components);
	p.channel = named(STEERABLE);
	p.sent_as = p.name;
	add_property(all, p);
}

void infer_properties(const node *channels, struct properties *p) {
	const node *domain = first_domain(channels, STEERABLE), *fields = child_at(domain, "fields");
	infer_property(domain, POSITIONS, p);
	for (int64_t i = 0; i < children(fields); i++) infer_property(domain, name_of(child(fields, i)).text, p);
}
