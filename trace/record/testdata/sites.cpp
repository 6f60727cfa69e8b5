// As sites.c, for the names of C++ and for its bindings.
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

int main() {
	MPI::Init(); // MPI_Init main
	flow::Halo<double> halo;
	halo.settle();
	halo.exchange(0);
	flow::Halo<int>().exchange(0);
	MPI::Finalize(); // MPI_Finalize main
	return 0;
}
