/* Couples an unmodified LAMMPS to oriel. 'oriel lammps' preloads this library, whose functions then stand in for a few of
 * liblammps's own and call those in turn. It needs none of LAMMPS's headers, and only reads until something is steered. */
#ifndef ORIEL_LAMMPS_COUPLER_H
#define ORIEL_LAMMPS_COUPLER_H

#define _GNU_SOURCE
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "../oriel/oriel.h"

/* library.c: the instance of LAMMPS that is followed, and its C interface. */
extern void *lammps;
void *find_symbol(const char *name);
int get_setting(const char *name);
void *get_global(const char *name);
void *get_atom_array(const char *name, bool *is_wide);
void get_box(double origin[3], double edges[9], int periodic[3]);
bool has_id(const char *category, const char *id);
double evaluate(const char *variable);
bool find_ranks(oriel_group *group);

/* Calls LAMMPS's own function, given a C function of the same type. */
#define ORIGINAL(like, symbol) \
	({ \
		static __typeof__(like) *found; \
		found ? found : (found = (__typeof__(like) *)find_symbol(symbol)); \
	})

/* support.c */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));
void *resize(void *memory, size_t bytes);
char *copy_text(const char *text);
bool starts_with(const char *text, const char *start);
bool is_number(const char *text, double *value);
const char *find_option(const char *key);
void restore_environment(void);

struct words {
	char **list;
	int count;
};
struct words split(const char *text, const char *separators);
struct words copy_words(int count, char *const *list);
void free_words(struct words *w);
const char *word(const struct words *w, int index); /* "" beyond the end */
bool word_is(const struct words *w, int index, const char *text);

/* script.c: the commands that are in force. */
enum category { VARIABLE, FIX, REGION };

struct command {
	struct command *next;
	enum category category;
	struct words words;   /* from the ID on */
	struct words written; /* the same before ${NAME} was replaced, or none if they do not line up */
	void *fix;            /* LAMMPS's object */
	const struct command *acts_on; /* a fix that depends on it in this run, or the fix itself if it acts */

	/* A variable of text cannot be redefined in place, so reading it gives this while LAMMPS's own text stays the same. */
	char steered[32], *unsteered;
};

extern struct command *commands;
struct command *find_command(enum category category, const char *id);
void note_line(const char *written, const char *substituted);
void note_command(enum category category, int count, char **words, void *fix);
void trace_effects(bool minimizing);
void forget_commands(bool variables_too);
const struct command *find_user(const struct command *variable, bool pasted);
bool pastes(const char *written, const char *variable);

/* variables.c */
extern void *variable_table;
bool constant_value(const struct command *variable, double *value);
bool can_set(const struct command *variable);
void set_variable(struct command *variable, double value);
char *steered_text(const char *name, char *text);
void set_original(void *table, int count, char **words);
char *retrieve_original(void *table, const char *name);

/* targets.c: the constant target of a thermostat or a barostat, which LAMMPS can change while it runs. */
struct target {
	struct command *fix;
	int at;        /* the word that has its starting value */
	unsigned axes; /* a bit for each that a pressure is on; none for a temperature */
	bool must_be_positive;
	double value;
};

enum { MAX_TARGETS = 4 };
int find_targets(struct command *fix, struct target targets[MAX_TARGETS]);
void set_target(const struct target *t, double value);

/* parameters.c */
void offer_parameters(oriel *o, bool minimizing);
void apply_parameters(oriel *o);
void end_parameters(oriel *o);

/* atoms.c */
void note_element_names(const struct words *line);
void forget_element_names(void);
void publish_atoms(oriel *o);

/* thermo.c */
void note_thermo_header(const char *text);
void note_thermo_line(const char *text);
void publish_thermo(oriel *o, bool with_step);

/* steps.c */
void begin_run(bool minimizing);
void reach_output(void);
void begin_timestep(int64_t step);
void begin_line_search(void);
void before_energy(void);
void after_energy(void);
void end_run(void);
void clear_system(void);
void end_script(void);

#endif
