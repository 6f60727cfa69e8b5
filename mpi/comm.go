//go:build mpi

package mpi

/*
// These name Debian's Open MPI, as gompi's do. CGO_CFLAGS and CGO_LDFLAGS come first and choose another.
#cgo linux CFLAGS: -I/usr/lib/x86_64-linux-gnu/openmpi/include
#cgo linux LDFLAGS: -L/usr/lib/x86_64-linux-gnu/openmpi/lib -lmpi -ldl
#include "glue.h"
*/
import "C"

import (
	"errors"
	"fmt"
	"unsafe"

	_ "github.com/ianlancetaylor/cgosymbolizer" // C frames in stack traces and profiles
	gompi "github.com/sbromberger/gompi"

	"github.com/oriel-hpc/oriel/internal/launcher"
)

// ErrRankFailed matches the error of a call that involved a dead rank, where the library can tell.
var ErrRankFailed = errors.New("a rank has failed")

func check(call string, code C.int) error {
	if code == C.MPI_SUCCESS {
		return nil
	}
	return failure(call, code)
}

func failure(call string, code C.int) error {
	if C.oriel_is_rank_failure(code) != 0 {
		return fmt.Errorf("%s: %w", call, ErrRankFailed)
	}
	var text [C.MPI_MAX_ERROR_STRING]C.char
	var length C.int
	C.MPI_Error_string(code, &text[0], &length)
	return fmt.Errorf("%s: %s", call, C.GoStringN(&text[0], length))
}

// Library returns the MPI that this process has loaded. Its family is the one that the binary was built for.
func Library() launcher.MPI {
	var text [C.MPI_MAX_LIBRARY_VERSION_STRING]C.char
	var length C.int
	C.MPI_Get_library_version(&text[0], &length)
	library := launcher.Identify(C.GoString(&text[0]))
	library.Family = launcher.MPICH
	if C.oriel_is_open_mpi() != 0 {
		library.Family = launcher.OpenMPI
	}
	return library
}

// colour is what oriel's ranks pass to MPI_Comm_split on the world. A simulation in the same job
// makes the matching call with any other colour, through liboriel. MPI_APPNUM cannot serve: srun --multi-prog gets it wrong.
const colour = 20306

// Comm is a communicator.
type Comm struct {
	handle     C.MPI_Comm
	rank, size int
}

// Start starts MPI and returns the communicator of the ranks that did the same.
// It refuses a launcher of another MPI, which would start many worlds of one rank each.
func Start(launch Launch) (*Comm, error) {
	library := Library()
	if err := launch.Check(library); err != nil {
		return nil, err
	}
	// gompi.Start offers only MPI_THREAD_SINGLE, and MPI_THREAD_MULTIPLE, which takes locks.
	var provided, code C.int
	survived := launch.explainDeath(library)
	onMainThread(func() { code = C.oriel_init(&provided) })
	survived()
	if err := check("MPI_Init_thread", code); err != nil {
		return nil, err
	}
	if gompi.WorldSize() == 1 && (launch.Size > 1 || launch.Rank > 0) {
		Stop()
		return nil, launch.mismatch(library)
	}
	if provided < C.MPI_THREAD_SERIALIZED {
		return nil, errors.New("this MPI library was built without thread support; use one with MPI_THREAD_SERIALIZED")
	}
	var handle C.MPI_Comm
	if err := check("MPI_Comm_split", C.oriel_split_world(colour, &handle)); err != nil {
		return nil, err
	}
	comm, err := wrap(handle)
	if err == nil && comm.SharesWorld() {
		err = rendezvous()
	}
	return comm, err
}

// Stop ends MPI. It waits for every other rank to do the same.
func Stop() {
	onMainThread(func() {
		C.oriel_enter_device_context() // MPI frees what it has made there
		gompi.Stop()
	})
}

// SharesWorld reports whether the job holds other programs' ranks beside those of c.
func (c *Comm) SharesWorld() bool { return gompi.WorldSize() > c.size }

// SetYield says whether Open MPI gives up the processor in a call that finds nothing to do.
// Blocking calls on a crowded node need that; a caller that polls and waits by itself loses time slices to it.
func SetYield(yield bool) { C.oriel_set_yield(cBool(yield)) }

func cBool(b bool) C.int {
	if b {
		return 1
	}
	return 0
}

func wrap(handle C.MPI_Comm) (*Comm, error) {
	var rank, size C.int
	err := errors.Join(
		check("MPI_Comm_rank", C.MPI_Comm_rank(handle, &rank)),
		check("MPI_Comm_size", C.MPI_Comm_size(handle, &size)))
	return &Comm{handle, int(rank), int(size)}, err
}

// Rank returns this process's rank in c.
func (c *Comm) Rank() int { return c.rank }

// Size returns the number of ranks in c.
func (c *Comm) Size() int { return c.size }

// Allgather returns every rank's value, in rank order. T must hold no pointers.
func Allgather[T any](c *Comm, mine T) ([]T, error) {
	all := make([]T, c.size)
	code := C.oriel_allgather(unsafe.Pointer(&mine), C.int(unsafe.Sizeof(mine)), unsafe.Pointer(&all[0]), c.handle)
	return all, check("MPI_Allgather", code)
}

// AllTrue reports whether every rank passed true.
func (c *Comm) AllTrue(mine bool) (bool, error) {
	flag := cBool(mine)
	err := check("MPI_Allreduce", C.oriel_all_true(&flag, c.handle))
	return flag != 0, err
}

// IsumOwn starts a collective in which each rank gives a term for every rank, and gets the sum of those meant for it.
func (c *Comm) IsumOwn(terms []int64, sum *int64) (Request, error) {
	r := C.oriel_isum_own(C.uintptr_t(uintptr(unsafe.Pointer(&terms[0]))), C.uintptr_t(uintptr(unsafe.Pointer(sum))), c.handle)
	return Request{handle: r.request}, check("MPI_Ireduce_scatter_block", r.code)
}

// Abort ends every rank of the job with the given status.
// It takes the world, since MPICH's abort of any other communicator blocks while its ranks are in MPI_Finalize.
func Abort(status int) { gompi.NewCommunicator(nil).Abort(status) }

// FailedRanks acknowledges and returns the ranks known to be dead. Only a library with ULFM knows any.
func (c *Comm) FailedRanks() ([]int, error) {
	found := make([]C.int, c.size)
	var count C.int
	err := check("MPIX_Comm_failure_ack", C.oriel_failed_ranks(c.handle, &found[0], &count))
	ranks := make([]int, count)
	for i := range ranks {
		ranks[i] = int(found[i])
	}
	return ranks, err
}
