// Runs a library's main, having loaded it and its MPI privately, as Python does with mpi4py.
#include <dlfcn.h>

int main(int argc, char **argv) {
	int (*run)(int, char **) = dlsym(dlopen(argv[1], RTLD_NOW | RTLD_LOCAL), "main");
	return run(argc - 1, argv + 1);
}
