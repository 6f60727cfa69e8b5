// Meep shines a wave on a glass ball, with a frequency that can be steered.
//
//	mpicxx lens.cpp $(pkg-config --cflags --libs oriel) -lmeep -o lens
//	mpirun -np 2 lens [RESOLUTION [STEPS [DUMP]]]
//
// The cell has RESOLUTION points to a unit of length. STEPS = 0 runs for good. DUMP is a raw file for Ez at the
// last step. Meep takes the whole MPI world, so oriel is launched apart.
#include <cstdlib>
#include <fstream>

#include <meep.hpp>
#include <oriel_mpi.h>

using namespace meep;

static const vec cell(8, 6, 4);
static const direction axes[] = {X, Y, Z};

static double permittivity(const vec &at) { return abs(at - vec(3.5, 3, 2)) < 1.2 ? 2.25 : 1; }

// The phase is summed up, so that the wave does not jump when its frequency changes.
static std::complex<double> wave(double, void *phase) { return std::sin(*static_cast<double *>(phase)); }

// Meep counts half cells. These are the first point of Ez, and the grid of all of them.
static ivec first_point(const grid_volume &whole) { return whole.little_owned_corner(Ez); }

static oriel_grid grid_of(const grid_volume &whole) {
	oriel_grid grid = {};
	for (int a = 0; a < 3; a++) {
		grid.points[a] = whole.num_direction(axes[a]);
		grid.origin[a] = whole[first_point(whole)].in_direction(axes[a]);
		grid.spacing[a] = whole.inva;
	}
	return grid;
}

// A rank has many chunks. In each, z runs fastest, and one layer along each axis is a neighbour's.
static void publish(oriel *o, const fields &f) {
	oriel_grid grid = grid_of(f.gv);
	for (int i = 0; i < f.num_chunks; i++) {
		const fields_chunk &chunk = *f.chunks[i];
		if (!chunk.is_mine()) continue;
		ivec first = chunk.gv.little_owned_corner(Ez);
		oriel_block block = {};
		oriel_array field = {};
		field.name = "Ez";
		field.data = chunk.f[Ez][0] + chunk.gv.index(Ez, first);
		field.type = sizeof(realnum) == sizeof(float) ? ORIEL_FLOAT32 : ORIEL_FLOAT64;
		for (int a = 0; a < 3; a++) {
			block.start[a] = (first - first_point(f.gv)).in_direction(axes[a]) / 2;
			block.size[a] = chunk.gv.num_direction(axes[a]);
			field.stride[a] = chunk.gv.stride(axes[a]) * static_cast<int64_t>(sizeof(realnum));
		}
		oriel_publish_block(o, "fields", &grid, &block, &field);
	}
}

static void dump(const fields &f, const char *path) {
	oriel_grid grid = grid_of(f.gv);
	std::vector<double> own, all;
	for (int z = 0; z < grid.points[2]; z++)
		for (int y = 0; y < grid.points[1]; y++)
			for (int x = 0; x < grid.points[0]; x++) own.push_back(f.get_field(Ez, first_point(f.gv) + ivec(x, y, z) * 2, false).real());
	all.resize(own.size());
	sum_to_all(own.data(), all.data(), static_cast<int>(own.size()));
	if (am_master()) std::ofstream(path, std::ios::binary).write(reinterpret_cast<const char *>(all.data()), all.size() * sizeof(double));
}

int main(int argc, char **argv) {
	initialize mpi(argc, argv);
	verbosity = 0;
	oriel *o = oriel_start_mpi("lens", MPI_COMM_WORLD);
	oriel_declare(o, "frequency", 0.8, 0.3, 1.5);

	structure s(vol3d(cell.x(), cell.y(), cell.z(), argc > 1 ? std::atof(argv[1]) : 16), permittivity, pml(0.75));
	fields f(&s);
	f.use_real_fields();
	double phase = 0;
	f.add_volume_source(Ez, custom_src_time(wave, &phase), volume(vec(1, 1, 1), vec(1, 5, 3)));

	long steps = argc > 2 ? std::atol(argv[2]) : 0;
	if (steps > 0) oriel_declare_last_step(o, steps);
	for (long step = 1; steps == 0 || step <= steps; step++) {
		phase += 2 * pi * oriel_parameter(o, "frequency") * f.dt;
		f.step();
		if (oriel_begin_step(o, step, f.time())) publish(o, f);
		if (step % 4 == 0) oriel_publish_scalar(o, "Ez at the focus", f.get_field(Ez, vec(5.2, 3, 2)).real());
		oriel_end_step(o);
	}

	if (argc > 3) dump(f, argv[3]);
	oriel_stop(o);
}
