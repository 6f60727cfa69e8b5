/* Stands in for the Conduit functions of libcatalyst.so.3, which has them under a prefix in either kind of build.
 * An external build also links Conduit; a built-in one does not, and here borrows the host's. */
#include <conduit.h>

#define ALIAS(result, name, parameters, ...) \
	result catalyst_conduit_##name parameters { return conduit_##name(__VA_ARGS__); }
ALIAS(int, node_has_path, (conduit_node *n, char *path), n, path)
ALIAS(conduit_node *, node_fetch, (conduit_node *n, char *path), n, path)
ALIAS(conduit_node *, node_child, (conduit_node *n, conduit_index_t i), n, i)
ALIAS(conduit_index_t, node_number_of_children, (conduit_node *n), n)
ALIAS(char *, node_name, (conduit_node *n), n)
ALIAS(void *, node_element_ptr, (conduit_node *n, conduit_index_t i), n, i)
ALIAS(const conduit_datatype *, node_dtype, (conduit_node *n), n)
ALIAS(conduit_index_t, datatype_id, (conduit_datatype *t), t)
ALIAS(conduit_index_t, datatype_number_of_elements, (conduit_datatype *t), t)
ALIAS(conduit_index_t, datatype_stride, (conduit_datatype *t), t)
ALIAS(int, datatype_endianness_matches_machine, (conduit_datatype *t), t)
ALIAS(void, node_set_path_char8_str, (conduit_node *n, char *path, char *v), n, path, v)
ALIAS(void, node_set_path_float64_ptr, (conduit_node *n, char *path, conduit_float64 *v, conduit_index_t count), n, path, v, count)
ALIAS(void, node_set_path_int32_ptr, (conduit_node *n, char *path, conduit_int32 *v, conduit_index_t count), n, path, v, count)
ALIAS(void, node_set_path_int64_ptr, (conduit_node *n, char *path, conduit_int64 *v, conduit_index_t count), n, path, v, count)
