/* Reads the elements and attributes of an XML file, which is all that ParaView's proxy files need. Text is passed over. */
#ifndef ORIEL_XML_H
#define ORIEL_XML_H

#include <stdbool.h>

struct element {
	const char *tag, *attributes, *attributes_end; /* names and values in turn, each ended by a zero */
	struct element *parent, *first, *last, *next;
};

struct xml {
	struct element root; /* has the file's own root as its child */
	struct element *elements;
	char *text;
};

/* Returns NULL, or what is wrong with the file. Either way, xml_free is due. */
const char *xml_read(const char *path, struct xml *document);
void xml_free(struct xml *document);

/* These take NULL for an element that is not there. */
const char *xml_attribute(const struct element *e, const char *name); /* "" if there is none */
/* Returns the first element within e that has the tag, and that value of the attribute. A NULL tag or attribute is any. */
const struct element *xml_find(const struct element *e, const char *tag, const char *attribute, const char *value);
/* Returns the element that follows e in the text, as long as it is inside within. */
const struct element *xml_after(const struct element *e, const struct element *within);

#endif
