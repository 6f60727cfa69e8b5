/* LAMMPS's C interface and its MPI, found when the program runs. */
#include "coupler.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

void *lammps;

static int note_path(struct dl_phdr_info *object, size_t size, void *path) {
	(void)size;
	if (!strstr(object->dlpi_name, "/liblammps")) return 0;
	*(const char **)path = object->dlpi_name;
	return 1;
}

/* Python may load LAMMPS privately, where the usual scope does not reach. */
void *find_symbol(const char *name) {
	const char *path = NULL;
	void *symbol = dlsym(RTLD_NEXT, name), *library;
	if (symbol || !dl_iterate_phdr(note_path, &path) || !(library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD))) return symbol;
	symbol = dlsym(library, name);
	dlclose(library);
	return symbol;
}

int lammps_extract_setting(void *, const char *);
void *lammps_extract_global(void *, const char *);
void *lammps_extract_atom(void *, const char *);
int lammps_extract_atom_datatype(void *, const char *);
void *lammps_extract_variable(void *, const char *, const char *);
int lammps_has_id(void *, const char *, const char *);
int lammps_get_mpi_comm(void *);

#define CALL(function, ...) ORIGINAL(function, #function)(lammps, ##__VA_ARGS__)

int get_setting(const char *name) { return CALL(lammps_extract_setting, name); }

void *get_global(const char *name) { return CALL(lammps_extract_global, name); }

void *get_atom_array(const char *name, bool *is_wide) {
	enum { LAMMPS_INT64 = 4 };
	*is_wide = CALL(lammps_extract_atom_datatype, name) == LAMMPS_INT64;
	return CALL(lammps_extract_atom, name);
}

/* lammps_extract_box would initialize the domain anew, in the middle of a run. */
void get_box(double origin[3], double edges[9], int periodic[3]) {
	const double *low = get_global("boxlo"), *high = get_global("boxhi");
	const int *repeats = get_global("periodicity");
	memset(edges, 0, 9 * sizeof *edges);
	for (int axis = 0; axis < 3; axis++) {
		origin[axis] = low[axis];
		edges[4 * axis] = high[axis] - low[axis];
		periodic[axis] = repeats[axis];
	}
	if (get_setting("triclinic") != 1) return;
	edges[3] = *(double *)get_global("xy");
	edges[6] = *(double *)get_global("xz");
	edges[7] = *(double *)get_global("yz");
}

bool has_id(const char *category, const char *id) { return CALL(lammps_has_id, category, id); }

/* For a variable of the style equal. */
double evaluate(const char *variable) {
	double *result = CALL(lammps_extract_variable, variable, NULL), value = *result;
	free(result);
	return value;
}

/* The handles of Open MPI are pointers, and those of MPICH and its relatives are numbers that never change. */
static struct {
	int (*all_reduce)(uintptr_t, void *, int, uintptr_t, uintptr_t, uintptr_t);
	uintptr_t in_place, byte, bitwise_or, world;
} mpi;

static int combine(int communicator, void *bytes, int count) {
	(void)communicator;
	return mpi.all_reduce(mpi.in_place, bytes, count, mpi.byte, mpi.bitwise_or, mpi.world);
}

/* A program has its own copy of these objects, which only the default scope finds. */
static uintptr_t open_mpi_object(const char *name) {
	void *object = dlsym(RTLD_DEFAULT, name);
	return (uintptr_t)(object ? object : find_symbol(name));
}

bool find_ranks(oriel_group *group) {
	*group = (oriel_group){.rank = get_setting("world_rank"), .size = get_setting("world_size"), .combine = combine};
	if (group->size <= 1) return group->size == 1;
	int world = CALL(lammps_get_mpi_comm);
	mpi.all_reduce = find_symbol("PMPI_Allreduce");
	uintptr_t (*from_fortran)(int) = find_symbol("PMPI_Comm_f2c");
	if ((mpi.byte = open_mpi_object("ompi_mpi_byte")) && from_fortran) {
		mpi.in_place = 1, mpi.bitwise_or = open_mpi_object("ompi_mpi_op_bor"), mpi.world = from_fortran(world);
	} else if (((unsigned)world >> 26 & 0xf) == 1) { /* the kind of object that an MPICH handle names */
		mpi.in_place = UINTPTR_MAX, mpi.byte = 0x4c00010d, mpi.bitwise_or = 0x58000008, mpi.world = (unsigned)world;
	} else {
		return false;
	}
	return mpi.all_reduce;
}
