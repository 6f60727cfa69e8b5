/* liboriel lets oriel see and steer a running simulation. docs/insitu.md is the manual.
 *
 *	oriel *o = oriel_start("heat", NULL);       (with MPI, see oriel_mpi.h)
 *	oriel_declare(o, "source", 1.0, 0.0, 10.0);
 *	oriel_declare_last_step(o, steps - 1);
 *	for (step = 0; step < steps; step++) {
 *		advance(u, oriel_parameter(o, "source"));
 *		if (oriel_begin_step(o, step, time)) oriel_publish_block(o, "plate", &grid, NULL, &field);
 *		oriel_end_step(o);
 *	}
 *	oriel_stop(o);
 *
 * A call that is refused returns -1, changes nothing, and leaves its reason for oriel_error. No call ends the
 * program, and none keeps a pointer that it was given. Call from one thread at a time. A name is 1 to 63 bytes
 * of text. */
#ifndef ORIEL_H
#define ORIEL_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(ORIEL_API)
/* A library that holds its own copy of this one keeps that to itself. */
#elif defined(__GNUC__)
#define ORIEL_API __attribute__((visibility("default")))
#else
#define ORIEL_API
#endif

typedef struct oriel oriel;

/* The ranks of a simulation. The library links no MPI: oriel_mpi.h fills this in with the simulation's own. */
typedef struct oriel_group {
	int rank, size;
	/* Replaces the bytes, on every rank of a communicator, by their bitwise OR over all of them. 0 is success. */
	int (*combine)(int communicator, void *bytes, int count);
	int communicator;
	/* Whether oriel's ranks are in the same job, and if so the communicator of the whole job. */
	int shares_world, world;
} oriel_group;

enum oriel_type {
	ORIEL_INT8 = 1, ORIEL_UINT8, ORIEL_INT16, ORIEL_UINT16, ORIEL_INT32, ORIEL_UINT32, ORIEL_INT64, ORIEL_UINT64,
	ORIEL_FLOAT32, ORIEL_FLOAT64
};

/* Values in the simulation's memory. Members left at 0 mean one component, on points, packed, x fastest.
 *
 * The values, a grid's coordinates and a mesh's lists may each be in the memory of an NVIDIA GPU. At a step that is wanted,
 * a call that is given device, managed or pinned memory first waits for the work of all streams. */
typedef struct oriel_array {
	const char *name;
	const void *data;
	int type; /* an oriel_type */
	int components;
	int on_cells;
	int64_t stride[3];           /* bytes to the next sample along x, y and z; lists use the first alone */
	int64_t component_stride;    /* bytes to the next component */
	const void *const *separate; /* in place of data: a pointer for each component */
} oriel_array;

/* A grid along x, y and z. A plane has one point along an axis. */
typedef struct oriel_grid {
	int64_t points[3];
	double origin[3], spacing[3];  /* a spacing of 0 means 1 */
	const double *coordinates[3];  /* for a rectilinear grid: the rising positions of an axis's points */
} oriel_grid;

/* The samples of a grid that an array holds: points, or cells if the array is on cells. The array starts
 * with ghosts_before further layers and ends with ghosts_after, which are left out. */
typedef struct oriel_block {
	int64_t start[3], size[3];
	int64_t ghosts_before[3], ghosts_after[3];
} oriel_block;

/* The numbers, and the order of each shape's corners, are VTK's. Its other linear, quadratic, Lagrange and Bezier
 * cells work too. A polyhedron's part of the connectivity is the number of its faces, and then for each face the number
 * of its corners and the corners. */
enum oriel_shape {
	ORIEL_LINE = 3, ORIEL_TRIANGLE = 5, ORIEL_POLYGON = 7, ORIEL_QUAD = 9, ORIEL_TETRAHEDRON = 10,
	ORIEL_HEXAHEDRON = 12, ORIEL_WEDGE = 13, ORIEL_PYRAMID = 14, ORIEL_POLYHEDRON = 42
};

/* A piece of an unstructured mesh. */
typedef struct oriel_mesh {
	int64_t points, cells;
	oriel_array positions;    /* of two or three components */
	const void *connectivity; /* the corners of each cell in turn */
	const void *offsets;      /* cells + 1 places in connectivity; needed unless all cells have one fixed shape */
	const uint8_t *shapes;    /* one for each cell, if they differ */
	int shape;                /* otherwise, the oriel_shape of all */
	int index_type;           /* of connectivity and offsets: an integer type of 32 or 64 bits */
	int first_index;          /* what both count from: 0, or 1 as in Fortran */
} oriel_mesh;

/* Starts listening for oriel, and writes NAME.oriel, which says where. Collective; a NULL group is one process.
 * If oriel could never attach, it says why on standard error, and the other calls still work.
 * It returns NULL only for want of memory. */
ORIEL_API oriel *oriel_start(const char *name, const oriel_group *group);

/* Declare a parameter that can be steered from low to high. All ranks declare the same ones, in the same order. */
ORIEL_API int oriel_declare(oriel *o, const char *name, double value, double low, double high);
ORIEL_API int oriel_declare_integer(oriel *o, const char *name, int value, int low, int high);

/* Says that the program itself has given a parameter another value or range. That is not steering, and is not logged.
 * All ranks make the same call, outside a step. */
ORIEL_API int oriel_redeclare(oriel *o, const char *name, double value, double low, double high);

/* Refuses changes to a parameter while they would have no effect, and tells whoever tries why. NULL unlocks it.
 * Call it outside a step; rank 0's call is the one that counts. */
ORIEL_API int oriel_lock(oriel *o, const char *name, const char *why);

/* Returns a parameter's value, which changes only within oriel_end_step, or NaN if there is no such parameter. */
ORIEL_API double oriel_parameter(oriel *o, const char *name);

/* Says which step ends the run. That step is wanted whenever oriel is attached, so that a viewer and a job end on it.
 * All ranks pass the same number, between the same two steps. A later call replaces it, so a run that ends when it
 * converges can call this then, and go through oriel_begin_step and oriel_end_step once more with the same step. */
ORIEL_API void oriel_declare_last_step(oriel *o, int64_t step);

/* Returns 1 if the step's data is wanted and 0 if not, on all ranks alike. Collective. Step numbers rise. */
ORIEL_API int oriel_begin_step(oriel *o, int64_t step, double time);

/* Each adds to the named data set, any number of times in a step. The data is copied if the step is wanted.
 * A NULL block is the whole grid. */
ORIEL_API int oriel_publish_block(oriel *o, const char *set, const oriel_grid *grid, const oriel_block *block,
                                  const oriel_array *field);
ORIEL_API int oriel_publish_particles(oriel *o, const char *set, int64_t count, const oriel_array *positions,
                                      const oriel_array *fields, int field_count);
ORIEL_API int oriel_publish_mesh(oriel *o, const char *set, const oriel_mesh *mesh, const oriel_array *fields,
                                 int field_count);

/* Adds a block of one level of an adaptive grid; level 0 is the coarsest. The grid is uniform, and as fine as that level.
 * The blocks may differ at every step. Cells that finer blocks cover may be published or left out; they are not drawn.
 * A field on points has all the corners of the block's cells, so neighbours repeat those that they share. */
ORIEL_API int oriel_publish_amr_block(oriel *o, const char *set, int level, const oriel_grid *grid, const oriel_block *block,
                                      const oriel_array *field);

/* Adds a further field, of count values, to the particles or the piece of a mesh that this step published last. */
ORIEL_API int oriel_publish_field(oriel *o, int64_t count, const oriel_array *field);

/* Gives a set of particles its simulation cell: a corner, and the three edges that leave it. periodic says along which
 * of them it repeats; NULL is all. One rank's call is enough. */
ORIEL_API int oriel_publish_cell(oriel *o, const char *set, const double origin[3], const double edges[9], const int periodic[3]);

/* Adds a point to a plot, whether or not the step is wanted. Rank 0's value is the one that counts. */
ORIEL_API int oriel_publish_scalar(oriel *o, const char *name, double value);

/* Hands the step over, applies steering, and waits while the run is paused. Collective.
 * Returns 1 if a parameter has changed, and otherwise 0. */
ORIEL_API int oriel_end_step(oriel *o);

/* Lets oriel fetch the last steps, and frees everything. Collective, so it comes before MPI_Finalize. */
ORIEL_API void oriel_stop(oriel *o);

/* Returns why the last refused call was refused. */
ORIEL_API const char *oriel_error(const oriel *o);

/* Cuts oriel off from whatever this process has started and not stopped. oriel_mpi.h has MPI_Finalize call it:
 * a code that gives up that way would otherwise wait for an oriel in its job, and that oriel for the next step. */
ORIEL_API void oriel_abandon(void);

/* For bindings, whose arrays know their own sizes: how many entries of its connectivity a mesh uses,
 * and a way to refuse a call as the library does. */
ORIEL_API int64_t oriel_connectivity_length(const oriel_mesh *mesh);
ORIEL_API int oriel_reject(oriel *o, const char *why);

/* For bindings that must look at values themselves: whether an address is in device, managed or pinned memory, and a memcpy
 * to the host from any memory, which waits for kernels as publishing does. That returns 0, or -1 if the driver refuses. */
ORIEL_API int oriel_is_gpu_memory(const void *address);
ORIEL_API int oriel_read(void *to, const void *from, int64_t bytes);

#ifdef __cplusplus
}
#endif

#endif
