/* The library's state. The simulation's thread makes every collective call and every copy. A second thread on
 * each rank, the server, does all the talking to oriel, so nothing that oriel does can block the first. */
#ifndef ORIEL_INTERNAL_H
#define ORIEL_INTERNAL_H

#define _DEFAULT_SOURCE
#define _DARWIN_C_SOURCE

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#include "oriel.h"
#include "protocol.h"

enum {
	SLOTS = 2,
	MAX_PARAMETERS = 256,
	MAX_SCALARS = 256,
	MAX_CHANGES = 1 << 20,
	KEPT_SAMPLES = 1 << 16,
	MAX_PATH_BYTES = 4096
};

/* This rank's copy of one step. */
struct slot {
	/* The server works on a slot only while it holds the lock and the slot is not claimed. The flag is
	 * set before the lock is taken, so that a busy server lets go. */
	pthread_mutex_t lock;
	atomic_bool claimed;
	int64_t serial;
	enum refusal refusal; /* 0 if the step was copied */
	struct entry *entries;
	size_t *offsets;    /* of each entry's bytes */
	size_t count, room; /* entries in use, and in the two arrays */
	char *bytes;
	size_t capacity, used;    /* bytes that are mapped, and that this step takes */
	size_t touched, expected; /* bytes that have their pages, and that should get them */
};

struct parameter {
	char name[NAME_BYTES];
	double initial, low, high;
	bool whole;
};

struct change {
	int64_t step, parameter;
	double value;
};

struct sample {
	int64_t step, scalar;
	double time, value;
};

/* A slot that oriel has yet to release. */
struct offer {
	int64_t serial; /* 0 if the slot is free */
	int64_t step, samples;
	double time;
	bool due, complete, sent;
};

/* The steps that are due for a file. */
struct schedule {
	int64_t every, first, last;
};

/* What rank 0 knows of the oriel that is attached. It is cleared when that one goes. */
struct visitor {
	bool attached, wants_step, wants_pause, advance, paused;
	double heard, patience;
	double watched_until; /* a viewer that takes its steps counts as watching until then */
	struct schedule schedule;
	struct offer offers[SLOTS];
	struct offer spare; /* a step in a free slot, which is offered only if the run ends with it */
	int64_t spare_slot;
	double asked[MAX_PARAMETERS];
	bool is_asked[MAX_PARAMETERS];
	int64_t sets, settled;
	struct message started, missed, diverged; /* each waits to be sent while its kind is not 0 */
	bool has_started, has_slot; /* whether the ranks have conferred, and filled a slot, since it came */
	struct { /* how much it has been told */
		int64_t parameters, changes, samples, settled;
		struct message state;
		bool ended;
	} told;
};

/* The changes of a steering log. They outlast the oriel that brought them. */
struct replay {
	bool active;
	struct message *changes;
	size_t count, room, next;
};

/* What rank 0 shares with its server. */
struct control {
	pthread_mutex_t lock; /* never held across a system call that can block */
	struct visitor visitor;
	struct replay replay;
	int64_t step, steps_begun;
	double time;
	bool ended;
	struct change *history;
	size_t changes, history_room;
	char scalars[MAX_SCALARS][NAME_BYTES];
	int scalar_count;
	struct sample *samples; /* a ring of KEPT_SAMPLES */
	int64_t sample_count;
};

/* Rank 0's word on a step, which also says when the ranks will next confer. */
struct decision {
	int64_t serial, slot; /* serial is 0 if the step is not wanted */
	int64_t optional;     /* rather drop the step than wait for fresh pages */
	int64_t rehearsal;    /* only measure it */
	int64_t keep_slots;   /* otherwise nobody has a use for their memory */
	int64_t undecided;    /* wait for a slot, and ask again */
	int64_t steer;        /* confer in oriel_end_step too */
	int64_t skip;         /* steps that need no word, unless they are due */
	int64_t next_replayed;
	struct schedule schedule;
};

struct oriel {
	oriel_group group;
	bool coupled; /* false once oriel cannot attach; all ranks agree on it */
	char error[256];
	int complaints;

	/* The list grows only under control.lock. */
	struct parameter parameters[MAX_PARAMETERS];
	double values[MAX_PARAMETERS];
	int parameter_count, agreed_parameters;
	uint64_t parameter_digest;

	bool in_step;
	int64_t step, highest_step;
	int64_t last_step; /* INT64_MAX unless the program has declared it */
	struct decision decision;
	struct { /* the last that this step has published; set is empty if there is none, or it was refused */
		char set[NAME_BYTES];
		int64_t points, cells;
	} piece;
	struct slot slots[SLOTS];
	struct slot *filling; /* NULL unless the step is wanted */
	size_t slot_limit;
	_Atomic int64_t newest_serial;

	struct { /* rank 0's alone */
		int64_t skipped, serial;
		int64_t last_due;
		double conferred, per_step, copying, next_view;
		double began;   /* when the ranks last set out to confer */
		double cost[2]; /* seconds from then to the last copy, in the two latest wanted steps */
	} pace;
	struct control control;

	char token[2 * HALF_TOKEN + 1];
	struct place place, *places; /* the list is on rank 0 */
	int listener, wake[2], address_file, folder_lock;
	bool awaited; /* by an oriel that was started first; only rank 0 knows */
	char folder[100], address_path[MAX_PATH_BYTES];
	pthread_t server;
	bool serving;
	atomic_bool stopping;

	oriel *next; /* in the list of those that are started */
	pid_t process;
};

/* support.c */
double oriel_now(void);
void oriel_nap(double seconds);
void oriel_warn(const char *format, ...) __attribute__((format(printf, 1, 2)));
int oriel_refuse(oriel *o, const char *format, ...) __attribute__((format(printf, 2, 3)));
int oriel_check_name(oriel *o, const char *what, const char *name);
bool oriel_grow(void *list, size_t *room, size_t count, size_t item_bytes);
bool oriel_combine(oriel *o, void *bytes, size_t count);

/* session.c */
void oriel_uncouple(oriel *o);

/* listen.c */
bool oriel_listen(oriel *o, const char *where);
bool oriel_prepare_descriptor(int descriptor);
bool oriel_write_address(oriel *o, const char *name, const char *text);
void oriel_remove_files(const oriel *o);
void oriel_stop_listening(oriel *o);

/* server.c */
bool oriel_serve(oriel *o);
void oriel_wake_server(oriel *o);
void oriel_stop_serving(oriel *o);

/* control.c; the caller holds control.lock */
bool oriel_is_present(struct visitor *v);
bool oriel_receive(oriel *o, const struct message *m);
size_t oriel_compose(oriel *o, struct message *out, size_t room);
void oriel_forget_visitor(struct control *c);

/* steer.c; for all but oriel_steer, the caller holds control.lock */
void oriel_ask(oriel *o, int64_t parameter, double value);
void oriel_plan_steering(const oriel *o, struct decision *d);
bool oriel_steer(oriel *o);
void oriel_diverge(struct control *c, enum divergence why);

/* step.c; the caller holds control.lock */
void oriel_offer_spare(oriel *o);

/* slot.c */
void oriel_open_slot(oriel *o);
char *oriel_reserve(oriel *o, size_t bytes);
void oriel_close_slot(oriel *o);
bool oriel_touch_ahead(struct slot *s);
void oriel_empty_slots(oriel *o);
void oriel_free_slots(oriel *o);

/* copy.c */
int64_t oriel_type_size(int64_t type);
int64_t oriel_entry_bytes(const struct entry *e);
void oriel_copy(oriel *o, struct entry *entry, const char *const *planes, const int64_t stride[4]);

#endif
