/* Gray-Scott reaction-diffusion in a periodic cube, with rates that can be steered.
 *
 *	mpirun -np 2 grayscott [POINTS [STEPS [DUMP]]]
 *
 * The cube has POINTS along each axis, and is cut into slabs along z. STEPS = 0 runs for good.
 * DUMP is a raw file for v at the last step. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <oriel_mpi.h>

/* One rank's slab, with a layer of ghosts on every side. */
struct slab {
	MPI_Comm comm;
	int rank, ranks;
	long n, first, depth; /* points along an axis; the slab's first plane and number of planes */
	long row, plane;      /* values, ghosts included */
	float *u, *v, *next_u, *next_v;
};

static long at(const struct slab *s, long x, long y, long z) { return (z + 1) * s->plane + (y + 1) * s->row + x + 1; }

static uint64_t scramble(uint64_t x) {
	x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
	x = (x ^ x >> 27) * 0x94d049bb133111eb;
	return x ^ x >> 31;
}

/* A few drops of v, at places that do not depend on the number of ranks. */
static int is_seeded(long n, long x, long y, long z) {
	for (uint64_t drop = 1; drop <= 7; drop++) {
		long p[3] = {x, y, z}, distance = 0;
		for (uint64_t axis = 0; axis < 3; axis++) {
			long d = p[axis] - n / 4 - (long)(scramble(3 * drop + axis) % (uint64_t)(n / 2));
			distance += d * d;
		}
		if (distance <= 16) return 1;
	}
	return 0;
}

static struct slab new_slab(MPI_Comm comm, long n) {
	struct slab s = {.comm = comm, .n = n, .row = n + 2, .plane = (n + 2) * (n + 2)};
	MPI_Comm_rank(comm, &s.rank);
	MPI_Comm_size(comm, &s.ranks);
	s.first = n * s.rank / s.ranks;
	s.depth = n * (s.rank + 1) / s.ranks - s.first;
	long count = s.plane * (s.depth + 2);
	if (n < 2 || n < s.ranks || !(s.u = calloc(4 * (size_t)count, sizeof(float)))) {
		fprintf(stderr, "grayscott: %ld points along an axis are too few for the ranks, or too many for memory\n", n);
		MPI_Abort(comm, 2);
	}
	s.v = s.u + count, s.next_u = s.v + count, s.next_v = s.next_u + count;
	for (long z = 0; z < s.depth; z++)
		for (long y = 0; y < n; y++)
			for (long x = 0; x < n; x++) {
				int seeded = is_seeded(n, x, y, s.first + z);
				s.u[at(&s, x, y, z)] = seeded ? 0.25f : 1;
				s.v[at(&s, x, y, z)] = seeded ? 0.5f : 0;
			}
	return s;
}

static void fill_ghosts(const struct slab *s, float *f) {
	for (long z = 0; z < s->depth; z++)
		for (long i = 0; i < s->n; i++) {
			f[at(s, -1, i, z)] = f[at(s, s->n - 1, i, z)], f[at(s, s->n, i, z)] = f[at(s, 0, i, z)];
			f[at(s, i, -1, z)] = f[at(s, i, s->n - 1, z)], f[at(s, i, s->n, z)] = f[at(s, i, 0, z)];
		}
	int up = (s->rank + 1) % s->ranks, down = (s->rank + s->ranks - 1) % s->ranks, count = (int)s->plane;
	float *bottom = f + s->plane, *top = f + s->depth * s->plane;
	MPI_Sendrecv(top, count, MPI_FLOAT, up, 0, f, count, MPI_FLOAT, down, 0, s->comm, MPI_STATUS_IGNORE);
	MPI_Sendrecv(bottom, count, MPI_FLOAT, down, 0, top + s->plane, count, MPI_FLOAT, up, 0, s->comm, MPI_STATUS_IGNORE);
}

static void advance_row(const struct slab *s, long first, float feed, float kill, float *restrict next_u, float *restrict next_v) {
	const float *u = s->u, *v = s->v;
	const long row = s->row, plane = s->plane, end = first + s->n;
	for (long i = first; i < end; i++) {
		float spread_u = u[i - 1] + u[i + 1] + u[i - row] + u[i + row] + u[i - plane] + u[i + plane] - 6 * u[i];
		float spread_v = v[i - 1] + v[i + 1] + v[i - row] + v[i + row] + v[i - plane] + v[i + plane] - 6 * v[i];
		float reaction = u[i] * v[i] * v[i];
		next_u[i] = u[i] + 0.14f * spread_u - reaction + feed * (1 - u[i]);
		/* A trace of v everywhere keeps it from fading into subnormal numbers, which are slow. */
		next_v[i] = v[i] + 0.06f * spread_v + reaction - (feed + kill) * v[i] + 1e-10f;
	}
}

static void advance(struct slab *s, float feed, float kill) {
	fill_ghosts(s, s->u);
	fill_ghosts(s, s->v);
	for (long z = 0; z < s->depth; z++)
		for (long y = 0; y < s->n; y++) advance_row(s, at(s, 0, y, z), feed, kill, s->next_u, s->next_v);
	float *u = s->u, *v = s->v;
	s->u = s->next_u, s->v = s->next_v, s->next_u = u, s->next_v = v;
}

static double mean(const struct slab *s, const float *f) {
	double sum = 0;
	for (long z = 0; z < s->depth; z++)
		for (long y = 0; y < s->n; y++)
			for (long x = 0; x < s->n; x++) sum += f[at(s, x, y, z)];
	MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, s->comm);
	return sum / (double)(s->n * s->n * s->n);
}

/* It depends on every bit of v, and not on the number of ranks. */
static uint64_t checksum(const struct slab *s) {
	uint64_t sum = 0;
	for (long z = 0; z < s->depth; z++)
		for (long y = 0; y < s->n; y++)
			for (long x = 0; x < s->n; x++) {
				uint32_t bits;
				memcpy(&bits, &s->v[at(s, x, y, z)], sizeof bits);
				sum += scramble((uint64_t)(((s->first + z) * s->n + y) * s->n + x) << 32 | bits);
			}
	MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_UINT64_T, MPI_SUM, s->comm);
	return sum;
}

static void dump(const struct slab *s, const char *path) {
	for (int turn = 0; turn < s->ranks; turn++, MPI_Barrier(s->comm)) {
		if (turn != s->rank) continue;
		FILE *file = fopen(path, turn == 0 ? "wb" : "ab");
		for (long z = 0; file && z < s->depth; z++)
			for (long y = 0; y < s->n; y++) fwrite(&s->v[at(s, 0, y, z)], sizeof(float), (size_t)s->n, file);
		if (!file || fclose(file) != 0) perror(path);
	}
}

static void publish(oriel *o, const struct slab *s) {
	oriel_grid grid = {.points = {s->n, s->n, s->n}};
	oriel_block block = {.start = {0, 0, s->first}, .size = {s->n, s->n, s->depth}, .ghosts_before = {1, 1, 1}, .ghosts_after = {1, 1, 1}};
	oriel_publish_block(o, "cube", &grid, &block, &(oriel_array){.name = "v", .data = s->v, .type = ORIEL_FLOAT32});
	oriel_publish_block(o, "cube", &grid, &block, &(oriel_array){.name = "u", .data = s->u, .type = ORIEL_FLOAT32});
}

int main(int argc, char **argv) {
	MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &(int){0});
	MPI_Comm comm;
	oriel *o = oriel_start_world("grayscott", &comm);
	oriel_declare(o, "feed", 0.034, 0.01, 0.08);
	oriel_declare(o, "kill", 0.063, 0.045, 0.07);

	struct slab s = new_slab(comm, argc > 1 ? atol(argv[1]) : 96);
	long steps = argc > 2 ? atol(argv[2]) : 0;
	if (steps > 0) oriel_declare_last_step(o, steps);
	for (long step = 1; steps == 0 || step <= steps; step++) {
		advance(&s, (float)oriel_parameter(o, "feed"), (float)oriel_parameter(o, "kill"));
		if (oriel_begin_step(o, step, (double)step)) publish(o, &s);
		if (step % 20 == 0) {
			oriel_publish_scalar(o, "mean u", mean(&s, s.u));
			oriel_publish_scalar(o, "mean v", mean(&s, s.v));
		}
		oriel_end_step(o);
	}

	if (argc > 3) dump(&s, argv[3]);
	uint64_t sum = checksum(&s);
	if (s.rank == 0) printf("checksum %016" PRIx64 "\n", sum);
	oriel_stop(o);
	MPI_Finalize();
	return 0;
}
