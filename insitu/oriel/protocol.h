/* What passes between liboriel and oriel. insitu/protocol.go is the other half.
 *
 * Each rank of the simulation listens, and oriel connects. A connection opens with a hello, and the answer is
 * the token's second half. Each client has one connection to rank 0 that carries messages both ways; all others carry
 * requests for what a rank has copied. Records are little-endian and have no padding.
 *
 * oriel also speaks version 1, which takes one client, and has only the kinds up to END_DUE and ENDED. */
#ifndef ORIEL_PROTOCOL_H
#define ORIEL_PROTOCOL_H

#include <stdint.h>

#define ADDRESS_MAGIC "oriel-live 2\n"

enum { NAME_BYTES = 64, REASON_BYTES = 512, HALF_TOKEN = 32, ADDRESS_TEXT_BYTES = 512 };

enum purpose { FOR_CONTROL = 1, FOR_DATA };

struct hello {
	char token[HALF_TOKEN];
	int64_t purpose;
};

/* Where one rank listens. */
struct place {
	char host[NAME_BYTES];
	char address[128]; /* "unix PATH" or "tcp HOST:PORT" */
};

/* Each kind names the members that it uses. */
enum kind {
	/* From oriel. */
	REPLAY = 1, /* name, step, value: a change to make; these come before ATTACH */
	ATTACH,     /* step: every; low, high: first and last step; value: patience; index: of enum attach_flag */
	PING,
	WANT,    /* index: whether a viewer waits for a step; step: whether it has taken one before.
	          * Or index: NEEDS_STEP, for a script that asks for one; value: a positive ticket, which its offer repeats */
	SET,     /* index, value */
	PAUSE,   /* index: whether to; step: whether to leave the pause to the others who have asked for it */
	ADVANCE, /* one step, and pause */
	RELEASE, /* index: serial */
	END_DUE, /* no more steps are due */
	SUBSCRIBE, /* step, low, high: as in ATTACH, in the place of those; index: of enum subscription_flag */
	PROCEED,   /* past a step that is HELD */

	/* From the simulation. */
	TAKEN = 32, /* there is no room for another client */
	STARTED,    /* step: the first that this oriel can have; index: whether there were earlier ones */
	STATE,      /* step; value: time; index: of enum state_flag; low: PAUSEs and ADVANCEs heard; high: clients */
	PARAMETER,  /* name, value at declaration, low, high; index: whether whole */
	CHANGED,    /* index, step, value */
	SETTLED,    /* step: how many of oriel's SETs have been dealt with; index: at which step */
	SCALAR,     /* name, step, value; low: time */
	OFFER,      /* index: serial; step; value: time; low: of enum offer_flag; high: a ticket */
	MISSED,     /* step; index: how many due steps, from this one to high */
	DIVERGED,   /* name, step, value: a change that could not be replayed; index: a divergence */
	ENDED,
	SUBSCRIBED, /* step: how many SUBSCRIBEs have been heard; later offers are for the last of them */
	OVERDUE,    /* step: the run has gone on from it without a PROCEED */
	ADVANCED,   /* the step of an ADVANCE is made */
	REASON,     /* name: the next bytes of why the parameter of the next REVISED is locked */
	REVISED,    /* index, value, low, high: the program itself has changed a parameter, or locked it, or unlocked it */
	DECLINED    /* index: a parameter whose SET was not followed; step: an objection */
};

enum { NEEDS_STEP = 2 };
enum attach_flag { REPLAYS = 1, KEEPS_LATEST = 2 };
enum subscription_flag { LOCKSTEP = 1, SCALARS_ONLY = 2 };
enum state_flag { PAUSED = 1, PAUSE_ASKED = 2, OWN_PAUSE = 4, BEGUN = 8, REPLAYING = 16 };
enum offer_flag { DUE = 1, HELD = 2, NO_DATA = 4 };
enum objection { OUT_OF_RANGE = 1, LOCKED, IN_REPLAY, CANNOT_RECORD };

enum divergence { TOO_LATE = 1, NOT_ALLOWED, NOT_REACHED, ANOTHER_REPLAY };

struct message {
	int64_t kind, index, step;
	double value, low, high;
	char name[NAME_BYTES];
};

/* A request names an entry of a step, or one of these. */
enum { MANIFEST = -1, PLACES = -2, LOANS = -3 };

/* Where an entry lies in GPU memory that another process can open. The simulation may take the slot back at any time,
 * so oriel asks for the LOANS again after it has copied: the copy is good if the step is not GONE by then.
 * A library that knows no GPUs answers MALFORMED. */
struct loan {
	int64_t entry, offset;
	char gpu[16], handle[64]; /* the device's UUID, and CUDA's handle of the allocation */
};

/* Asks for count[0] * count[1] * count[2] runs of bytes. The answer is a length or a refusal, then the bytes. */
struct request {
	int64_t serial, entry, offset, run;
	int64_t count[3], stride[3];
};

/* UNREADY: the rank has dropped a viewer's step, and is preparing its memory for a later one. */
enum refusal { GONE = -1, OVERFLOWED = -2, MALFORMED = -3, UNREADY = -4 };

/* An AXIS follows its BLOCK. POSITIONS opens a piece of particles or of a mesh, and the rest of it follows.
 * REFUSED stands for a call that failed; its bytes say why, and its set may have no name.
 * A CELL is the origin and the three edges of the box around a set's particles, and whether each edge is periodic. */
enum role { BLOCK = 1, AXIS, POSITIONS, FIELD, CONNECTIVITY, OFFSETS, SHAPES, REFUSED, CELL };

/* A block of an adaptive grid is like a BLOCK, and its role is this plus its level. */
enum { FIRST_LEVEL = 64, MAX_LEVELS = 64 };

/* One copied array. A manifest is a step's entries, in the order in which they were published. */
struct entry {
	char set[NAME_BYTES], name[NAME_BYTES];
	int64_t role, type, on_cells;
	int64_t size[4], stride[4]; /* components, x, y, z; the strides are in bytes, and leave no gaps */
	int64_t start[3];           /* BLOCK: in its grid. AXIS: which axis. CONNECTIVITY: cells, shape, first index. */
	int64_t points[3];
	double origin[3], spacing[3];
};

#endif
