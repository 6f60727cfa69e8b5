//go:build mpi

package mpi

import (
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/oriel-hpc/oriel/internal/testenv"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestOnTwoRanks(t *testing.T) {
	testenv.EachMPI(t, func(t *testing.T, m testenv.MPI) {
		if m.Rerun(t, 2) {
			return
		}
		signals := make(chan os.Signal, 1)
		signal.Notify(signals, syscall.SIGUSR1)
		launch, _ := DetectLaunch(os.Getenv)
		comm := must(Start(launch))
		defer Stop()

		if err := syscall.Kill(os.Getpid(), syscall.SIGUSR1); err != nil || <-signals != syscall.SIGUSR1 || !recoversFromNil() {
			t.Error("MPI_Init kept a signal handler")
		}
		if ranks := must(Allgather(comm, int16(comm.Rank()))); !slices.Equal(ranks, []int16{0, 1}) || must(comm.AllTrue(comm.Rank() == 0)) {
			t.Errorf("the collectives are wrong: %v", ranks)
		}
		if _, err := comm.Isend(nil, 7, 0); err == nil || !strings.Contains(strings.ToLower(err.Error()), "invalid rank") {
			t.Errorf("a send to a rank that is not there gave %v", err)
		}
		if alone := must(comm.Split(comm.Rank())); alone.Size() != 1 || !alone.SharesWorld() || comm.SharesWorld() {
			t.Errorf("a split by rank has %d ranks", alone.Size())
		}
		sendPast4GiB(t, comm)
	})
}

func TestMainThreadIsAlwaysTheSame(t *testing.T) {
	var first, second int
	onMainThread(func() { first = unix.Gettid() })
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	onMainThread(func() { second = unix.Gettid() })
	if first != second || second == unix.Gettid() {
		t.Errorf("thread %d had calls made on %d and %d", unix.Gettid(), first, second)
	}
}

func recoversFromNil() (recovered bool) {
	defer func() { recovered = recover() != nil }()
	var p *[1]bool
	return p[0]
}

// folded returns 4 GiB and 8 bytes of address space on 3 MiB of memory: the first and last MiB have
// their own, and all between share one.
func folded() []byte {
	const chunk, chunks = 1 << 20, 4097
	file := must(unix.MemfdCreate("folded", 0))
	must(0, unix.Ftruncate(file, 3*chunk))
	space := must(unix.Mmap(-1, 0, chunks*chunk, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON))
	for i := range chunks {
		offset := int64(min(i, 1)+i/(chunks-1)) * chunk
		must(unix.MmapPtr(file, offset, unsafe.Pointer(&space[i*chunk]), chunk,
			unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_FIXED|unix.MAP_POPULATE))
	}
	return space[:4<<30+8]
}

func sendPast4GiB(t *testing.T, comm *Comm) {
	data, start := folded(), comm.Irecv
	marks := []int{0, 3 << 30, len(data) - 1}
	if comm.Rank() == 0 {
		start = comm.Isend
		for i, at := range marks {
			data[at] = byte(i + 1)
		}
	}
	request := must(start(data, 1-comm.Rank(), 0))
	for done, _, err := request.Test(); !must(done, err); done, _, err = request.Test() {
		continue
	}
	for i, at := range marks {
		if data[at] != byte(i+1) {
			t.Errorf("byte %d did not arrive", at)
		}
	}
}
