/* Writes a wave through ADIOS2, and knows nothing of oriel.
 *
 *	mpicc stream.c $(adios2-config --c-flags --c-libs) -lm -o stream
 *	mpirun -np 2 stream [POINTS [STEPS [ENGINE [PARAMETERS]]]] &
 *	oriel view waves.sst
 *
 * The grid has POINTS along each axis. STEPS = 0 runs for good. With the engine BP5 it writes the file waves.bp instead. */
#include <adios2_c.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static void fill(float *u, size_t n, size_t first_plane, size_t planes, double time) {
	float *wave = malloc(n * sizeof *wave);
	for (size_t i = 0; i < n; i++) wave[i] = (float)sin(9.0 * (double)i / (double)n + time);
	for (size_t k = 0; k < planes; k++)
		for (size_t j = 0; j < n; j++)
			for (size_t i = 0; i < n; i++) *u++ = wave[i] + wave[j] * wave[n - 1 - first_plane - k];
	free(wave);
}

int main(int argc, char **argv) {
	int rank = 0, ranks = 1;
#if ADIOS2_USE_MPI
	MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &(int){0});
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	adios2_adios *adios = adios2_init_mpi(MPI_COMM_WORLD);
#else
	adios2_adios *adios = adios2_init_serial();
#endif
	size_t n = argc > 1 ? (size_t)atol(argv[1]) : 64, first = n * (size_t)rank / (size_t)ranks, planes = n * (size_t)(rank + 1) / (size_t)ranks - first;
	long steps = argc > 2 ? atol(argv[2]) : 0;
	const char *engine = argc > 3 ? argv[3] : "SST";

	adios2_io *io = adios2_declare_io(adios, "output");
	adios2_set_engine(io, engine);
	adios2_set_parameters(io, argc > 4 ? argv[4] : "QueueLimit=2");
	adios2_variable *field = adios2_define_variable(io, "u", adios2_type_float, 3, (size_t[]){n, n, n}, (size_t[]){first, 0, 0},
	                                                (size_t[]){planes, n, n}, adios2_constant_dims_true);
	adios2_variable *clock = adios2_define_variable(io, "time", adios2_type_double, 0, NULL, NULL, NULL, adios2_constant_dims_true);
	adios2_variable *phase = adios2_define_variable(io, "phase", adios2_type_double, 0, NULL, NULL, NULL, adios2_constant_dims_true);
	double spacing = 1 / (double)(n - 1); /* stated as ParaView's Fides reader wants it */
	adios2_define_attribute_array(io, "Fides_Origin", adios2_type_double, (double[]){0, 0, 0}, 3);
	adios2_define_attribute_array(io, "Fides_Spacing", adios2_type_double, (double[]){spacing, spacing, spacing}, 3);
	adios2_engine *output = adios2_open(io, strcmp(engine, "SST") == 0 ? "waves" : "waves.bp", adios2_mode_write);
	float *u = malloc(planes * n * n * sizeof *u);
	if (!output || !u) return 1;

	for (long step = 0; steps == 0 || step < steps; step++) {
		double time = 0.125 * (double)step;
		fill(u, n, first, planes, time);
		adios2_begin_step(output, adios2_step_mode_append, -1, &(adios2_step_status){0});
		adios2_put(output, field, u, adios2_mode_deferred);
		if (rank == 0) adios2_put(output, clock, &time, adios2_mode_sync);
		if (rank == 0) adios2_put(output, phase, &(double){fmod(time, 2 * M_PI)}, adios2_mode_sync);
		adios2_end_step(output);
	}

	adios2_close(output);
	adios2_finalize(adios);
	free(u);
#if ADIOS2_USE_MPI
	MPI_Finalize();
#endif
	return 0;
}
