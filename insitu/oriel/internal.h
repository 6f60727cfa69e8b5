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
	SLOTS = 64, /* one for each bit of a mask; ORIEL_BUFFER_MIB may allow fewer */
	OFFERS = 2, /* that a client can hold at once */
	OUTBOX = 256,
	MAX_COMPONENTS = 64,
	MAX_PARAMETERS = 256,
	MAX_SCALARS = 256,
	MAX_CHANGES = 1 << 20,
	KEPT_SAMPLES = 1 << 16,
	MAX_PATH_BYTES = 4096
};

/* A client pings several times a second. One that is silent for this long, or for its own patience, holds nobody up. */
#define LEASE 10.0
/* The share of the run's time that may be spent copying for viewers, however many there are. */
#define VIEWER_SHARE 0.05

/* Where an entry's bytes are. */
struct position {
	struct snapshot *snapshot; /* on a GPU, or NULL for the slot's own bytes */
	size_t offset;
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
	struct position *positions;
	size_t count, room; /* entries in use, and in the two arrays */
	char *bytes;
	size_t capacity, used;    /* bytes that are mapped, and that this step takes */
	size_t touched, expected; /* bytes that have their pages, and that should get them */
	struct snapshot *snapshots;
	size_t on_gpu; /* bytes that this step takes in those */
};

/* A walk over an array: runs of adjacent bytes, in up to four nested loops, the innermost first. */
struct walk {
	int64_t run, count[4], stride[4];
};

struct parameter {
	char name[NAME_BYTES];
	double initial, low, high;
	bool whole;
	char locked[REASON_BYTES]; /* why it cannot be steered now, or empty */
	uint32_t revision;         /* counts the program's own changes to it */
};

struct change {
	int64_t step, parameter;
	double value;
};

struct sample {
	int64_t step, scalar;
	double time, value;
};

/* A step that a client has yet to release. */
struct offer {
	int64_t serial; /* 0 if there is none */
	uint64_t slots; /* the bit of the slot that it pins, or none */
	int64_t step, samples;
	double time, ticket, made;
	int flags; /* of enum offer_flag */
	bool complete, sent;
};

/* The steps that are due for a file or a script. */
struct schedule {
	int64_t every, first, last;
};

/* The changes of a steering log. They outlast the client that brought them. */
struct replay {
	struct message *changes;
	size_t count, room, next;
};

/* What rank 0 knows of one viewer, job or script. */
struct client {
	struct client *next;
	bool attached;
	bool has_started, has_slot; /* whether the ranks have conferred, and filled a slot for it, since it came */
	double heard, patience;
	bool lagging; /* its patience has run out, so it is not waited for until it is back */

	struct schedule schedule;
	bool lockstep, scalars_only;
	int64_t subscriptions, last_due;
	bool wants_step, wants_spare;
	bool keeps_latest;    /* it wants a step to end on, even if nobody has watched */
	double watched_until; /* a viewer that takes its steps counts as watching until then */
	double ticket;        /* of a script's request for one step, or 0 */
	struct offer offers[OFFERS];
	int64_t newest_serial; /* of the copies that it has been offered */

	bool wants_pause, advance, advancing;
	int64_t paces; /* counts its PAUSE and ADVANCE messages */
	bool holding;  /* the run stands still until it says PROCEED */
	double held_since;

	int64_t sets, settled, settled_at;
	char declined[MAX_PARAMETERS]; /* of enum objection, until it has been told */
	bool replays;
	struct replay brought;

	struct message subscribed, started, missed, diverged, overdue, advanced; /* each waits to be sent while its kind is not 0 */
	struct { /* how much it has been told */
		int64_t parameters, changes, samples, settled;
		uint32_t revisions[MAX_PARAMETERS];
		struct message state;
		bool ended;
	} told;
};

/* Messages on their way to a client. */
struct outbox {
	struct message messages[OUTBOX];
	size_t bytes, sent;
};

/* A change that has been asked for, and is not yet made. */
struct ask {
	struct client *client; /* NULL once that has left */
	int parameter;
	double value;
};

/* What rank 0 shares with its server. */
struct control {
	pthread_mutex_t lock; /* never held across a system call that can block */
	struct client *clients;
	int arrivals;
	struct offer copy; /* the newest step in a slot; its serial is 0 if that was only measured */
	int64_t step, steps_begun;
	double time;
	bool standing; /* the ranks wait at the end of this step */
	bool paused;   /* which stays so between single steps */
	bool ended;

	struct replay replay;
	struct ask *asks;
	size_t ask_count, ask_room;
	double values[MAX_PARAMETERS]; /* as they will be after this step */
	bool unapplied;                /* the ranks have yet to hear of some */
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
	uint64_t keep_slots;  /* nobody has a use for the memory of the others */
	int64_t undecided;    /* wait for a client, and ask again */
	int64_t steer;        /* confer in oriel_end_step too */
	int64_t skip;         /* steps that need no word */
	int64_t next_special; /* but this one is due, or has a replayed change */
};

/* Rank 0's word at the end of a step. */
struct steering {
	int64_t hold, single_step;
	double values[MAX_PARAMETERS];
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

	bool in_step, conferred; /* the latter is about this step */
	int64_t step, highest_step;
	int64_t last_step; /* INT64_MAX unless the program has declared it */
	struct decision decision;
	struct { /* the last that this step has published; set is empty if there is none, or it was refused */
		char set[NAME_BYTES];
		int64_t points, cells;
	} piece;
	struct slot slots[SLOTS];
	struct slot *filling; /* NULL unless the step is wanted */
	size_t slot_limit, step_bytes; /* the most for one step, and what the latest took */
	int affordable_slots;          /* how many such steps every rank has room for */
	_Atomic int64_t newest_serial;
	struct gpu *gpus;
	size_t gpu_bytes, gpu_limit; /* of all snapshots */

	struct { /* rank 0's alone */
		int64_t skipped, serial;
		double conferred, per_step, copying, next_view;
		double began;   /* when the ranks last set out to confer */
		double cost[2]; /* seconds from then to the last copy, in the two latest wanted steps */
		struct { /* the copies that are made only in case the run ends with them */
			bool unpaid;       /* the last that was decided on is one */
			double next, wait; /* when another can be afforded, and how far the last one put that off */
		} latest;
	} pace;
	struct control control;

	char token[2 * HALF_TOKEN + 1];
	struct place place, *places; /* the list is on rank 0 */
	int listener, wake[2], address_file, folder_lock;
	int awaited; /* by so many clients that were started first; only rank 0 knows */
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
void oriel_back_off(double since);
void oriel_warn(const char *format, ...) __attribute__((format(printf, 1, 2)));
int oriel_refuse(oriel *o, const char *format, ...) __attribute__((format(printf, 2, 3)));
int oriel_check_name(oriel *o, const char *what, const char *name);
size_t oriel_round_up(size_t bytes, size_t unit);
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

/* For those from here to oriel_steer, the caller holds control.lock. */

/* clients.c */
struct client *oriel_add_client(struct control *c);
void oriel_remove_client(struct control *c, struct client *v);
bool oriel_is_present(struct client *v);
bool oriel_receive(oriel *o, struct client *v, const struct message *m);

/* tell.c */
bool oriel_compose(oriel *o, struct client *v, struct outbox *out);

/* offers.c */
bool oriel_has_offers(const struct client *v);
bool oriel_choose_slot(oriel *o, struct decision *d, double waited, double now);
bool oriel_complete_offers(oriel *o);
bool oriel_offer_present_step(oriel *o);
void oriel_offer_spare(oriel *o);

/* pause.c */
bool oriel_may_stand_still(const oriel *o, const struct decision *d);
bool oriel_choose_pace(oriel *o, struct steering *s);

/* steer.c */
void oriel_ask(oriel *o, struct client *v, int64_t parameter, double value);
bool oriel_take_asked(oriel *o);
void oriel_plan_steering(const oriel *o, struct decision *d);
void oriel_diverge(struct control *c, enum divergence why);

bool oriel_steer(oriel *o);

/* offers.c */
void oriel_pay_for_latest(oriel *o, double copying);

/* slot.c */
void oriel_open_slot(oriel *o);
char *oriel_reserve(oriel *o, size_t bytes);
struct position *oriel_reserve_on_gpu(oriel *o, struct gpu *g, size_t bytes);
void oriel_close_slot(oriel *o);
bool oriel_touch_ahead(struct slot *s);
uint64_t oriel_slots_beyond_budget(const oriel *o);
void oriel_empty_slots(oriel *o, uint64_t kept);
void oriel_free_slots(oriel *o);

/* copy.c */
int64_t oriel_type_size(int64_t type);
int64_t oriel_entry_bytes(const struct entry *e);
int64_t oriel_walk_bytes(const struct walk *w);
int oriel_copy(oriel *o, struct entry *entry, const char *const *planes, const int64_t stride[4]);

/* gpu.c */
void oriel_free_gpus(oriel *o);

/* snapshot.c */
void oriel_clear_snapshots(struct slot *slot);
void oriel_free_unused_snapshots(oriel *o, struct slot *slot);
const char *oriel_staged_bytes(const struct snapshot *s);
bool oriel_is_staged(const struct snapshot *s, const char *bytes, size_t count);
bool oriel_stage(struct snapshot *s, const char *bytes, size_t count);
struct loan *oriel_list_loans(const struct slot *slot, size_t *count);

#endif
