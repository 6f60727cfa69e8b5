/* The few of Conduit's C functions that are needed, taken from the host process. Its nodes must be read by
 * the Conduit that made them, which is either built into libcatalyst, under other names, or a library of its own. */
#ifndef ORIEL_CONDUIT_H
#define ORIEL_CONDUIT_H

#include <stdbool.h>
#include <stdint.h>

typedef struct conduit_node node;

enum conduit_source { CONDUIT_ABSENT, CONDUIT_BUILT_IN, CONDUIT_EXTERNAL };

enum conduit_source conduit_find(void);

/* The functions that read take NULL for a node that is not there. */
node *child_at(const node *parent, const char *path);
node *child(const node *parent, int64_t index);
int64_t children(const node *parent);
const char *text_of(const node *leaf); /* "" if there is none */
const char *text_at(const node *parent, const char *path);
double number_at(const node *parent, const char *path, double fallback);
bool is_unset(const node *n); /* whether it, or its first child, has neither a value nor a type */

/* One byte longer than the library allows, so that a name that is cut is refused. */
struct name {
	char text[65];
};

struct name name_of(const node *n);

/* The numbers of a leaf. type is an oriel_type, or 0 if it holds none in this machine's byte order. */
struct numbers {
	const char *first;
	int64_t count, stride;
	int type, size;
};

/* The first leaves them where they are, which may be on a GPU. The others give numbers that the host can read, until
 * forget_copies. Those that cannot be copied have no type. */
struct numbers numbers_in_place(const node *leaf);
struct numbers numbers_of(const node *leaf);
struct numbers on_host(struct numbers n);
void forget_copies(void);

double number(const struct numbers *n, int64_t index);

void put_text(node *parent, const char *path, const char *text);
/* Stores the values as an oriel_type: float64, int32 or int64. */
void put_numbers(node *parent, const char *path, int type, const double *values, int count);

#endif
