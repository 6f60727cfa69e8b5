/* A spherical front that runs through an adaptive grid, whose finer blocks follow it. Its speed can be steered.
 *
 *	mpicc front.c $(pkg-config --cflags --libs oriel) -lm -o front
 *	mpirun -np 2 ./front [STEPS] & oriel view front.oriel */
#include <math.h>
#include <oriel_mpi.h>
#include <stdlib.h>
#include <unistd.h>

enum { LEVELS = 4, SIDE = 8 }; /* Level 0 has 2 x 2 x 2 blocks of SIDE^3 cells in the unit cube. */

static oriel *o;
static int rank, ranks;
static long blocks;
static double radius = 0.1;

static double from_front(double x, double y, double z) { return sqrt(pow(x - 0.45, 2) + pow(y - 0.5, 2) + pow(z - 0.55, 2)) - radius; }

static void publish(int level, int i, int j, int k) {
	static float heat[SIDE][SIDE][SIDE];
	int cells = 2 * SIDE << level;
	double h = 1.0 / cells;
	for (int z = 0; z < SIDE; z++)
		for (int y = 0; y < SIDE; y++)
			for (int x = 0; x < SIDE; x++)
				heat[z][y][x] = (float)exp(-pow(30 * from_front((i * SIDE + x + 0.5) * h, (j * SIDE + y + 0.5) * h, (k * SIDE + z + 0.5) * h), 2));
	oriel_grid grid = {.points = {cells + 1, cells + 1, cells + 1}, .spacing = {h, h, h}};
	oriel_block block = {.start = {i * SIDE, j * SIDE, k * SIDE}, .size = {SIDE, SIDE, SIDE}};
	oriel_publish_amr_block(o, "gas", level, &grid, &block, &(oriel_array){.name = "heat", .data = heat, .type = ORIEL_FLOAT32, .on_cells = 1});
}

/* Deals the eight children of a block out among the ranks, and refines those that lie near the front. */
static void refine(int level, int parent_i, int parent_j, int parent_k) {
	double width = 0.5 / (1 << level);
	for (int child = 0; child < 8; child++) {
		int i = 2 * parent_i + child % 2, j = 2 * parent_j + child / 2 % 2, k = 2 * parent_k + child / 4;
		if (blocks++ % ranks == rank) publish(level, i, j, k);
		if (level + 1 < LEVELS && fabs(from_front((i + 0.5) * width, (j + 0.5) * width, (k + 0.5) * width)) < width) refine(level + 1, i, j, k);
	}
}

int main(int argc, char **argv) {
	int provided;
	MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
	MPI_Comm comm;
	o = oriel_start_world("front", &comm);
	MPI_Comm_rank(comm, &rank);
	MPI_Comm_size(comm, &ranks);
	long steps = argc > 1 ? atol(argv[1]) : 0;
	oriel_declare(o, "speed", 0.1, -0.5, 0.5);
	if (steps) oriel_declare_last_step(o, steps);

	for (long step = 1; !steps || step <= steps; step++) {
		usleep(20000); /* where a solver would work */
		radius = fmod(radius + 0.5 + 0.02 * oriel_parameter(o, "speed"), 0.5);
		blocks = 0;
		if (oriel_begin_step(o, step, 0.02 * (double)step)) refine(0, 0, 0, 0);
		oriel_publish_scalar(o, "radius", radius);
		oriel_end_step(o);
	}
	oriel_stop(o);
	MPI_Finalize();
	return 0;
}
