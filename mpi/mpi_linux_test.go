//go:build mpi

package mpi

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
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

func wait(request Request) Status {
	for {
		if done, status, err := request.Test(); must(done, err) {
			return status
		}
	}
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
		terms, sum := Alloc[int64](2), Alloc[int64](1)
		terms[0], terms[1] = int64(1+comm.Rank()), 10
		if wait(must(comm.IsumOwn(terms, &sum[0]))); sum[0] != []int64{3, 20}[comm.Rank()] || comm.SharesWorld() {
			t.Errorf("rank %d got the sum %d", comm.Rank(), sum[0])
		}
		sendPast4GiB(t, comm)
	})
}

func TestAReceiveFromAnySourceOutlivesADeath(t *testing.T) {
	if !testenv.Rerunning() {
		cmd := testenv.OpenMPI5.RerunCommand(t, 3)
		cmd.Args = slices.Insert(cmd.Args, 1, "--with-ft", "ulfm")
		if r := testenv.Run(t, cmd); !strings.Contains(r.Stdout, "got 7 from rank 1, window false") {
			t.Errorf("%s%s", r.Stdout, r.Stderr)
		}
		return
	}
	const wanted, signal = 0, 1
	launch, _ := DetectLaunch(os.Getenv)
	comm, data := must(Start(launch)), Alloc[byte](2)
	window := must(comm.OpenWindow())
	switch comm.Rank() {
	case 0:
		receive := must(comm.Irecv(data[:1], AnySource, wanted))
		wait(must(comm.Isend(nil, 2, signal)))
		for _, _, err := receive.Test(); !errors.Is(err, ErrRankFailed); _, _, err = receive.Test() {
			continue
		}
		must(comm.FailedRanks())
		wait(must(comm.Isend(nil, 1, signal)))
		wait(must(comm.Irecv(data[1:], 1, signal))) // the message arrives while another request is being tested
		from := wait(receive).Source
		fmt.Printf("got %d from rank %d, window %v\n", data[0], from, window != nil)
		wait(must(comm.Isend(nil, 1, signal)))
	case 1:
		wait(must(comm.Irecv(data, 0, signal)))
		data[0] = 7
		wait(must(comm.Isend(data[:1], 0, wanted)))
		wait(must(comm.Isend(nil, 0, signal)))
		wait(must(comm.Irecv(data, 0, signal)))
	default:
		wait(must(comm.Irecv(data, 0, signal)))
		must(0, syscall.Kill(os.Getpid(), syscall.SIGKILL))
	}
	syscall.Exit(0) // MPI_Finalize may wait for the dead
}

// The library that is put first has the two queries of an MPICH 3.4 that is built for CUDA.
func TestTheQueryThatAbortsIsNotMade(t *testing.T) {
	if testenv.Rerunning() {
		if !builtForCUDA() {
			t.Error("CUDA is not found")
		}
		return
	}
	library := filepath.Join(t.TempDir(), "queries.so")
	build := testenv.Command(t, testenv.Require(t, "cc"), "-shared", "-fPIC", "-xc", "-", "-o", library)
	build.Stdin = strings.NewReader(`int MPIX_Query_cuda_support(void) { __builtin_abort(); }
		int MPIX_GPU_query_support(int kind, int *supported) { *supported = kind == 0; return 0; }`)
	testenv.Output(t, build)
	rerun := testenv.MPICH.RerunCommand(t, 1)
	rerun.Env = append(rerun.Env, "LD_PRELOAD="+library)
	if out := testenv.Output(t, rerun); !strings.Contains(out, "--- PASS: "+t.Name()) {
		t.Error(out)
	}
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
	wait(must(start(data, 1-comm.Rank(), 0)))
	for i, at := range marks {
		if data[at] != byte(i+1) {
			t.Errorf("byte %d did not arrive", at)
		}
	}
}
