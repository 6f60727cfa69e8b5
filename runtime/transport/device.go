//go:build mpi

package transport

import (
	"os"

	"github.com/oriel-hpc/oriel/mpi"
	"github.com/oriel-hpc/oriel/runtime/buffer"
)

func (w *world) UseDevice(device buffer.Device) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	// An MPI can be built for CUDA and still run over a network that cannot reach device memory.
	return os.Getenv("ORIEL_CUDA_AWARE_MPI") != "0" && mpi.UseDevice(device.Binding())
}

func (w *world) SendDevice(address uint64, size int64, to int) Transfer {
	return w.transfer(to, func() (mpi.Request, error) { return w.comm.IsendDevice(address, size, to, tagArray) })
}

func (w *world) ReceiveDevice(address uint64, size int64, from int) Transfer {
	return w.transfer(from, func() (mpi.Request, error) { return w.comm.IrecvDevice(address, size, from, tagArray) })
}
