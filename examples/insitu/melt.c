/* LAMMPS melts a Lennard-Jones crystal, under a thermostat that can be steered.
 *
 *	mpicc -DLAMMPS_SMALLBIG melt.c $(pkg-config --cflags --libs oriel) -llammps -o melt
 *	mpirun -np 2 melt [CELLS [STEPS]]
 *
 * The crystal has CELLS unit cells along each axis. STEPS = 0 runs for good. */
#include <stdio.h>
#include <stdlib.h>

#define LAMMPS_LIB_MPI
#include <lammps/library.h>
#include <oriel_mpi.h>

enum { STEPS_AT_ONCE = 10 };
static const double TIME_STEP = 0.005;

static void *start_lammps(MPI_Comm comm, int cells) {
	char *arguments[] = {"melt", "-screen", "none", "-log", "none"}, script[1024];
	void *lammps = lammps_open(5, arguments, comm, NULL);
	snprintf(script, sizeof script,
	         "units lj\n lattice fcc 0.8442\n region box block 0 %d 0 %d 0 %d\n create_box 1 box\n create_atoms 1 box\n"
	         "mass 1 1.0\n velocity all create 0.3 87287 loop geom\n pair_style lj/cut 2.5\n pair_coeff 1 1 1.0 1.0\n"
	         "neigh_modify every 1 delay 0\n timestep %g\n variable T equal 0.3\n"
	         "fix move all nve\n fix thermostat all langevin v_T 0.3 0.1 48279 zero yes\n run 0 post no\n",
	         cells, cells, cells, TIME_STEP);
	lammps_commands_string(lammps, script);
	return lammps;
}

/* The variable is of the style equal, since redefining an internal one is silently ignored. */
static void set_temperature(void *lammps, double temperature) {
	char command[64];
	snprintf(command, sizeof command, "variable T equal %.17g", temperature);
	lammps_command(lammps, command);
}

static void publish(oriel *o, void *lammps) {
	int count = lammps_extract_setting(lammps, "nlocal");
	double **x = lammps_extract_atom(lammps, "x"), **v = lammps_extract_atom(lammps, "v");
	oriel_array positions = {.data = count ? x[0] : NULL, .type = ORIEL_FLOAT64, .components = 3};
	oriel_array fields[] = {
		{.name = "velocity", .data = count ? v[0] : NULL, .type = ORIEL_FLOAT64, .components = 3},
		{.name = "id", .data = lammps_extract_atom(lammps, "id"), .type = ORIEL_INT32},
	};
	oriel_publish_particles(o, "atoms", count, &positions, fields, 2);
}

int main(int argc, char **argv) {
	MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &(int){0});
	MPI_Comm comm;
	oriel *o = oriel_start_world("melt", &comm);
	oriel_declare(o, "thermostat", 0.3, 0.01, 3);

	int rank;
	MPI_Comm_rank(comm, &rank);
	void *lammps = start_lammps(comm, argc > 1 ? atoi(argv[1]) : 12);
	long steps = argc > 2 ? atol(argv[2]) : 0;
	if (steps > 0) oriel_declare_last_step(o, steps - steps % STEPS_AT_ONCE);
	char run[64];
	snprintf(run, sizeof run, "run %d pre no post no", STEPS_AT_ONCE);
	for (long step = STEPS_AT_ONCE; steps == 0 || step <= steps; step += STEPS_AT_ONCE) {
		lammps_command(lammps, run);
		if (oriel_begin_step(o, step, (double)step * TIME_STEP)) publish(o, lammps);
		oriel_publish_scalar(o, "temperature", lammps_get_thermo(lammps, "temp"));
		oriel_publish_scalar(o, "potential energy", lammps_get_thermo(lammps, "pe"));
		if (!oriel_end_step(o)) continue;
		set_temperature(lammps, oriel_parameter(o, "thermostat"));
		printf("rank %d: thermostat %g after step %ld\n", rank, oriel_parameter(o, "thermostat"), step);
	}

	double energy = lammps_get_thermo(lammps, "etotal");
	if (rank == 0) printf("total energy %.17g\n", energy);
	lammps_close(lammps);
	oriel_stop(o);
	MPI_Finalize();
	return 0;
}
