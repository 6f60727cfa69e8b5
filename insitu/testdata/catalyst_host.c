/* Stands in for libcatalyst's loader and a simulation: loads an implementation as libcatalyst does, and passes it nodes
 * from YAML files.
 *
 *	catalyst_host INITIALIZE EXECUTE...
 *
 * A %d in a name is the rank. EXTERNAL says which kind of libcatalyst it is linked with. With ON_GPU, the arrays of
 * the last file are passed in a GPU's memory.
 * With PRINT_RESULTS set, each rank adds a line to results-RANK.txt for each call, with all the numbers that came back. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include <conduit.h>
#include <conduit_blueprint.h>
#include <mpi.h>

struct catalyst_impl {
	int version;
	int (*initialize)(const conduit_node *);
	int (*execute)(const conduit_node *);
	int (*finalize)(const conduit_node *);
	int (*about)(conduit_node *);
	int (*results)(conduit_node *);
	conduit_uint64 conduit_is_external;
};

static void require(int holds, const char *what) {
	if (holds) return;
	fprintf(stderr, "catalyst_host: %s\n", what);
	MPI_Abort(MPI_COMM_WORLD, 1);
}

static conduit_node *load(const char *pattern, int rank) {
	char path[4096];
	snprintf(path, sizeof path, pattern, rank);
	conduit_node *node = conduit_node_create();
	conduit_node_load(node, path, "yaml");
	return node;
}

#ifdef ON_GPU
void *upload(const void *bytes, size_t count);

static void move_to_gpu(conduit_node *node) {
	for (conduit_index_t i = 0; i < conduit_node_number_of_children(node); i++) move_to_gpu(conduit_node_child(node, i));
	const conduit_datatype *type = conduit_node_dtype(node);
	conduit_index_t count = conduit_datatype_number_of_elements(type), stride = conduit_datatype_stride(type);
	if (!conduit_datatype_is_int64(type) || count < 2) return;
	conduit_int64 *copy = upload(conduit_node_element_ptr(node, 0), (count - 1) * stride + sizeof *copy);
	conduit_node_set_external_int64_ptr_detailed(node, copy, count, 0, stride, sizeof *copy, 0);
}
#endif

/* Writes each numeric leaf as NAME=TYPE:VALUE,VALUE. */
static void print_leaves(FILE *line, conduit_node *node) {
	for (conduit_index_t i = 0; i < conduit_node_number_of_children(node); i++) print_leaves(line, conduit_node_child(node, i));
	const conduit_datatype *type = conduit_node_dtype(node);
	if (!conduit_datatype_is_number(type)) return;
	fprintf(line, " %s=%s", conduit_node_path(node) + sizeof "catalyst/steerable", conduit_datatype_name(type));
	for (conduit_index_t i = 0; i < conduit_datatype_number_of_elements(type); i++)
		fprintf(line, "%c%g", i ? ',' : ':',
		        conduit_datatype_is_float64(type) ? conduit_node_as_float64_ptr(node)[i]
		        : conduit_datatype_is_int32(type) ? conduit_node_as_int32_ptr(node)[i] : (double)conduit_node_as_int64_ptr(node)[i]);
}

static void print_arrays(int rank, int call, int status, conduit_node *results) {
	char path[32];
	snprintf(path, sizeof path, "results-%d.txt", rank);
	FILE *file = fopen(path, call > 1 ? "a" : "w");
	fprintf(file, "%d", status);
	print_leaves(file, results);
	fprintf(file, "\n");
	fclose(file);
}

int main(int argc, char **argv) {
	MPI_Init(&argc, &argv);
	int rank;
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	char path[4096];
	snprintf(path, sizeof path, "%s/libcatalyst-%s.so", getenv("CATALYST_IMPLEMENTATION_PATHS"), getenv("CATALYST_IMPLEMENTATION_NAME"));
	void *library = dlopen(path, RTLD_LAZY | RTLD_GLOBAL);
	require(library != NULL, dlerror());
	const struct catalyst_impl *impl = dlsym(library, "catalyst_api_impl");
	require(impl && (impl->version == 1 || impl->version == 2), "not an implementation of a known version");
	require((impl->version >= 2 ? impl->conduit_is_external : 0) == EXTERNAL, "the wrong kind of Conduit");

	conduit_node *node = load(argv[1], rank), *answer = conduit_node_create(), *info = conduit_node_create();
	conduit_node_set_path_int64(node, "catalyst/mpi_comm", MPI_Comm_c2f(MPI_COMM_WORLD));
	int refused = impl->initialize(node);
	if (refused) printf("initialize: status %d\n", refused);
	require(impl->about(answer) == 0, "about failed");
	for (int i = 2; i < argc && !refused; i++) {
		node = load(argv[i], rank);
		const char *vectors = "catalyst/channels/points/data/coordsets/coords/values";
		if (conduit_node_has_path(node, vectors)) {
			conduit_node *interleaved = conduit_node_create();
			conduit_blueprint_mcarray_to_interleaved(conduit_node_fetch(node, vectors), interleaved);
			conduit_node_set_path_external_node(node, vectors, interleaved);
		}
#ifdef ON_GPU
		if (i == argc - 1) move_to_gpu(node);
#endif
		int status = impl->execute(node);
		require(impl->results(answer) == 0, "results failed");
		conduit_node *steerable = conduit_node_fetch(answer, "catalyst/steerable");
		require(conduit_blueprint_verify("mesh", steerable, info), "the results are not a mesh");
		if (getenv("PRINT_RESULTS")) {
			print_arrays(rank, i - 1, status, steerable);
			continue;
		}
		printf("%s: status %d, gain %g, sweeps %d\n", conduit_node_fetch_path_as_char8_str(answer, "catalyst/implementation"), status,
		       conduit_node_fetch_path_as_float64(steerable, "fields/gain/values"),
		       conduit_node_fetch_path_as_int32(steerable, "fields/sweeps/values"));
	}
	require(impl->finalize(node) == 0, "finalize failed");
	MPI_Finalize();
	return 0;
}
