// As sites.c, for the names of C++ and for its bindings.
#include <functional>
#include <mpi.h>

namespace flow {
template <class T> struct Halo {
	T value = 0;
	__attribute__((noinline)) T exchange(int root) {
		MPI_Bcast(&value, sizeof value, MPI_BYTE, root, MPI_COMM_WORLD); // MPI_Bcast flow::Halo::exchange
		return value;
	}
	void settle() {
		MPI::COMM_WORLD.Barrier(); // MPI_Barrier flow::Halo::settle
		value++;
	}
};
} // namespace flow

// The lambda ends in a jump and is called by a pointer, so the nearest of the program's lines is the one that runs it.
#ifdef __OPTIMIZE__
std::function<int(MPI_Comm)> step = [](MPI_Comm comm) { return MPI_Barrier(comm); };
#else
int (*step)(MPI_Comm) = MPI_Barrier;
#endif

int main() {
	MPI::Init(); // MPI_Init main
	flow::Halo<double> halo;
	halo.settle();
	halo.exchange(0);
	flow::Halo<int>().exchange(0);
	step(MPI_COMM_WORLD); // MPI_Barrier main
	MPI::Finalize(); // MPI_Finalize main
	return 0;
}
