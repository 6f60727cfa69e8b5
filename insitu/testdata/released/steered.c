/* Uses only what liboriel 0.1.0 has. At each step it publishes a grid, particles and a mesh that hold the step's number
 * times a parameter. The archive beside it is the library's sources, as that release had them. */
#include <oriel.h>
#include <stddef.h>

int main(int argc, char **argv) {
	if (argc != 2) return 2;
	oriel *o = oriel_start(argv[1], NULL);
	oriel_declare(o, "gain", 1, 0, 10);
	int failed = 0;
	for (int step = 1; step <= 6; step++) {
		double v = step * oriel_parameter(o, "gain"), values[] = {0, v, 0, v};
		float places[] = {0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1};
		int32_t corners[] = {0, 1, 2, 3};
		oriel_array u = {.name = "u", .data = values, .type = ORIEL_FLOAT64};
		oriel_array positions = {.data = places, .type = ORIEL_FLOAT32, .components = 3};
		oriel_mesh mesh = {.points = 4, .cells = 1, .positions = positions, .connectivity = corners, .shape = ORIEL_TETRAHEDRON, .index_type = ORIEL_INT32};
		if (oriel_begin_step(o, step, step / 2.0)) {
			failed |= oriel_publish_block(o, "plate", &(oriel_grid){.points = {2, 2, 1}}, &(oriel_block){.size = {2, 2, 1}}, &u);
			failed |= oriel_publish_particles(o, "dust", 4, &positions, &u, 1);
			failed |= oriel_publish_mesh(o, "solid", &mesh, &u, 1);
		}
		failed |= oriel_publish_scalar(o, "peak", v);
		oriel_end_step(o);
	}
	oriel_stop(o);
	return failed != 0;
}
