/* Turns LAMMPS's runs and minimizations into one rising series of steps. Each is published when it is over, before anything moves again. */
#include "coupler.h"

#include <inttypes.h>
#include <stdio.h>

static struct {
	oriel *o;
	bool has_started, running, searches_lines, in_step;
	bool starts_afresh; /* the next step follows a clear */
	int64_t own_step;   /* LAMMPS's number of the latest step that was published */
	int64_t offset;     /* from LAMMPS's numbers to oriel's */
	int64_t begun;      /* the latest step that the integrator has begun */
	int resets;
	double time;
	const int64_t *timestep, *counted_step;
	const double *counted_time, *dt;
} run;

static void start(void) {
	oriel_group group;
	char name[64];
	const char *given = find_option("name");
	run.has_started = run.starts_afresh = true;
	run.own_step = -1;
	if (!find_symbol("lammps_extract_atom_datatype") || !get_global("atimestep") || !find_ranks(&group)) {
		say("this LAMMPS is older than 29 September 2021, or its MPI is neither of Open MPI's family nor of MPICH's, so it runs without oriel");
		return;
	}
	int length = snprintf(name, sizeof name, "%.48s", given ? given : "lammps");
	if (get_setting("universe_size") > group.size) { /* each partition is a simulation, and goes by its first rank */
		int first = group.rank == 0 ? get_setting("universe_rank") : 0;
		snprintf(name + length, sizeof name - (size_t)length, "-%d", first);
	}
	restore_environment();
	run.o = oriel_start(name, &group);
}

static void leave_step(void) {
	if (run.in_step && oriel_end_step(run.o)) apply_parameters(run.o);
	run.in_step = false;
}

/* Pictures and the steering log need numbers that rise. They go on from a round one, so that LAMMPS's own can still be read. */
static void renumber(int64_t own_step) {
	enum { MOST_NOTES = 3 };
	int64_t unit = 1000, last = run.own_step + run.offset;
	if (own_step + run.offset > last) return;
	while (unit <= run.own_step && unit < INT64_MAX / 100) unit *= 10;
	run.offset = (last / unit + 1) * unit;
	if (run.resets++ < MOST_NOTES)
		say("LAMMPS has gone back to step %" PRId64 ", which oriel counts as step %" PRId64, own_step, own_step + run.offset);
}

static void enter_step(int64_t own_step) {
	if (own_step == run.own_step && !run.starts_afresh) return;
	leave_step();
	renumber(own_step);
	run.own_step = own_step;
	run.starts_afresh = false;
	run.in_step = true;
	run.time = *run.counted_time + (double)(own_step - *run.counted_step) * *run.dt;
	if (oriel_begin_step(run.o, own_step + run.offset, run.time)) publish_atoms(run.o);
}

void reach_output(void) {
	if (!run.running) return;
	enter_step(*run.timestep);
	publish_thermo(run.in_step ? run.o : NULL, run.offset != 0);
	leave_step();
}

void begin_run(bool minimizing) {
	if (!run.has_started) start();
	if (!run.o) return;
	leave_step();
	run.timestep = get_global("ntimestep");
	run.counted_step = get_global("atimestep");
	run.counted_time = get_global("atime");
	run.dt = get_global("dt");
	run.begun = *run.timestep;
	run.running = true;
	run.searches_lines = false;
	offer_parameters(run.o, minimizing);
	reach_output();
}

void begin_timestep(int64_t step) {
	if (run.running && step == run.begun + 1) {
		enter_step(run.begun);
		leave_step();
	}
	run.begun = step;
}

void begin_line_search(void) {
	if (!run.running) return;
	run.searches_lines = true;
	enter_step(*run.timestep - 1);
	leave_step();
}

/* The other minimizers move the atoms once in a step. Its thermo values come later, so it stays open until the next. */
void before_energy(void) {
	if (run.running && *run.timestep != run.own_step) leave_step();
}

void after_energy(void) {
	if (run.running && !run.searches_lines) enter_step(*run.timestep);
}

void end_run(void) {
	reach_output();
	run.running = false;
}

void clear_system(void) {
	run.running = false;
	run.starts_afresh = true;
	forget_commands(false);
	forget_element_names();
}

/* Nothing tells which run is a script's last, so its last step comes once more, for whoever has not had it. */
void end_script(void) {
	leave_step();
	end_parameters(run.o);
	if (run.o && get_setting("box_exist") == 1 && !run.starts_afresh) {
		oriel_declare_last_step(run.o, run.own_step + run.offset);
		if (oriel_begin_step(run.o, run.own_step + run.offset, run.time)) publish_atoms(run.o);
	}
	oriel_stop(run.o);
	forget_commands(true);
	forget_element_names();
	run = (__typeof__(run)){0};
}
