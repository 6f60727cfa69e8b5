/* The functions of liblammps that this library stands in for, by their C++ names. Each calls the original once, with the same
 * arguments. One that a version of LAMMPS lacks is simply never called. */
#include "coupler.h"

#include <errno.h>
#include <stdlib.h>

/* Declares the function NAME under LAMMPS's symbol, and original_NAME(), which returns LAMMPS's own. */
#define HOOK(type, name, symbol, ...) \
	__attribute__((visibility("default"))) type name(__VA_ARGS__) __asm__("_ZN9LAMMPS_NS" symbol); \
	static __typeof__(name) *original_##name(void) { return ORIGINAL(name, "_ZN9LAMMPS_NS" symbol); } \
	type name(__VA_ARGS__)

static bool sees_inner_calls, sets_up_minimization;
static void (*thermo_listener)(const char *);

/* Each of LAMMPS's objects starts with its table of methods, and then its instance. Of several instances, the first is followed. */
static bool is_followed(void *object) {
	if (!lammps) lammps = ((void **)object)[1];
	return ((void **)object)[1] == lammps;
}

__attribute__((constructor)) static void check_program(void) {
	if (starts_with(program_invocation_short_name, "lmp") && !find_symbol("lammps_version"))
		say("%s is not linked with liblammps.so, so it runs without oriel; use a LAMMPS that was built with BUILD_SHARED_LIBS=on",
		    program_invocation_short_name);
}

/* LAMMPS::create, at the start and after each clear. */
HOOK(void, create, "6LAMMPS6createEv", void *instance) {
	sees_inner_calls = true;
	if (instance == lammps) clear_system();
	original_create()(instance);
}

/* Input::file, which main calls. */
HOOK(void, read_script, "5Input4fileEv", void *input) {
	if (!sees_inner_calls) say("this liblammps.so was linked with -Bsymbolic-functions, so it runs without oriel; link it without that flag");
	sees_inner_calls = true;
	original_read_script()(input);
}

HOOK(void, destroy, "6LAMMPSD1Ev", void *instance) {
	if (instance == lammps) end_script();
	original_destroy()(instance);
	if (instance == lammps) lammps = NULL;
}

/* Error::done, for the command quit. */
HOOK(void, quit, "5Error4doneEi", void *error, int status) {
	if (is_followed(error)) end_script();
	original_quit()(error, status);
}

/* Input::substitute replaces the variables in a text, which is a whole command if the flag is set. */
HOOK(void, substitute, "5Input10substituteERPcS2_RiS3_i", void *input, char **text, char **scratch, int *room, int *scratch_room, int flag) {
	char *written = flag && is_followed(input) ? copy_text(*text) : NULL;
	original_substitute()(input, text, scratch, room, scratch_room, flag);
	if (written) note_line(written, *text);
	free(written);
}

HOOK(void, define_variable, "8Variable3setEiPPc", void *table, int count, char **words) {
	if (is_followed(table) && count >= 2) {
		variable_table = table;
		note_command(VARIABLE, count, words, NULL);
	}
	set_original(table, count, words);
}

void set_original(void *table, int count, char **words) { original_define_variable()(table, count, words); }

HOOK(char *, retrieve, "8Variable8retrieveEPKc", void *table, const char *name) {
	char *text = retrieve_original(table, name);
	return text && table == variable_table ? steered_text(name, text) : text;
}

char *retrieve_original(void *table, const char *name) { return original_retrieve()(table, name); }

/* The constructor that all fixes share. */
HOOK(void, construct_fix, "3FixC2EPNS_6LAMMPSEiPPc", void *fix, void *instance, int count, char **words) {
	original_construct_fix()(fix, instance, count, words);
	if (is_followed(fix)) note_command(FIX, count, words, fix);
}

HOOK(void, add_region, "6Domain10add_regionEiPPc", void *domain, int count, char **words) {
	original_add_region()(domain, count, words);
	if (is_followed(domain)) note_command(REGION, count, words, NULL);
}

HOOK(void, set_up_minimizer, "3Min5setupEi", void *minimizer, int flag) {
	sets_up_minimization = true;
	original_set_up_minimizer()(minimizer, flag);
	sets_up_minimization = false;
}

/* Output::setup, once the forces of a run's first step are known. */
HOOK(void, set_up_output, "6Output5setupEi", void *output, int flag) {
	original_set_up_output()(output, flag);
	if (is_followed(output)) begin_run(sets_up_minimization);
}

HOOK(void, write_output, "6Output5writeEl", void *output, int64_t step) {
	original_write_output()(output, step);
	if (is_followed(output)) reach_output();
}

/* Integrate::ev_set is the first thing that each integrator does in a step. */
HOOK(void, set_flags, "9Integrate6ev_setEl", void *integrator, int64_t step) {
	if (is_followed(integrator)) begin_timestep(step);
	original_set_flags()(integrator, step);
}

#define LINE_SEARCH(name) \
	HOOK(int, name, "13MinLineSearch17" #name "EdRd", void *minimizer, double energy, double *alpha) { \
		if (is_followed(minimizer)) begin_line_search(); \
		return original_##name()(minimizer, energy, alpha); \
	}

LINE_SEARCH(linemin_backtrack)
LINE_SEARCH(linemin_quadratic)
LINE_SEARCH(linemin_forcezero)

HOOK(double, energy_force, "3Min12energy_forceEi", void *minimizer, int flag) {
	if (is_followed(minimizer)) before_energy();
	double energy = original_energy_force()(minimizer, flag);
	if (is_followed(minimizer)) after_energy();
	return energy;
}

HOOK(void, finish, "6Finish3endEi", void *report, int flag) {
	if (is_followed(report)) end_run();
	original_finish()(report, flag);
}

/* Thermo values are taken as they are printed. Computing them again could draw random numbers, or need energies that were not tallied. */
HOOK(void, print_header, "6Thermo6headerEv", void *thermo) {
	if (is_followed(thermo)) (thermo_listener = note_thermo_header)("");
	original_print_header()(thermo);
	thermo_listener = NULL;
}

HOOK(void, print_thermo, "6Thermo7computeEi", void *thermo, int flag) {
	if (is_followed(thermo)) thermo_listener = note_thermo_line;
	original_print_thermo()(thermo, flag);
	thermo_listener = NULL;
}

/* utils::logmesg. The first member of libstdc++'s string points to its text. */
HOOK(void, log_message, "5utils7logmesgEPNS_6LAMMPSERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE", void *instance, const char *const *text) {
	if (thermo_listener && instance == lammps) thermo_listener(*text);
	original_log_message()(instance, text);
}
