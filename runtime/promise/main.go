package promise

import (
	"fmt"
	"os"
	ossignal "os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/mpi"
	"github.com/oriel-hpc/oriel/runtime/transport"
	"github.com/oriel-hpc/oriel/runtime/wire"
)

// launched is the job that a launcher started, if any. Main sets it before the program runs.
var launched struct {
	known bool // Main was called
	world transport.World
	err   error // why the ranks could not join; Start returns it

	sync.Mutex
	open     *Runtime
	lost     map[int]bool
	signaled bool
}

// Main runs program and exits with the status that it returns. Call it first in main, or in TestMain.
//
// Under mpirun or srun only rank 0 runs program. The other ranks serve its runtimes and exit with it;
// they leave SIGINT, SIGTERM and SIGUSR1 to rank 0. If the launcher does not suit the binary,
// [Start] says so, once.
func Main(program func() int) {
	launched.known, launched.lost = true, map[int]bool{}
	launch, ok := mpi.DetectLaunch(os.Getenv)
	if !ok {
		os.Exit(program())
	}
	// Starting MPI takes a while, and an executor must not die of a signal meant to stop the job cleanly.
	signals := make(chan os.Signal, 1)
	ossignal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGUSR1)
	world, err := transport.Join(launch)
	switch {
	case err != nil && launch.Rank != 0:
		os.Exit(0) // any other status could end rank 0 before it has said why
	case err != nil:
		launched.err = fault.Input(err)
	case world.Rank() != 0:
		go forwardSignal(world, signals)
		serveJob(world)
	}
	ossignal.Stop(signals)
	launched.world = world
	status := 1 // if a signal came before the program could handle it
	if len(signals) == 0 {
		status = program()
	}
	if world != nil {
		dismiss(world, status)
	}
	os.Exit(status)
}

// tell sends one message outside any session.
func tell(net transport.Transport, to int, m wire.Message) { net.Send(to, wire.Append([]byte{0}, &m)) }

// listen waits for the next event outside any session, and decodes it if it is a message from tell.
func listen(net transport.Transport) (transport.Event, wire.Message) {
	for began := now(); ; net.Sleep(min((now()-began)/8+50*time.Microsecond, longestSleep)) {
		for event, ok := net.Poll(); ok; event, ok = net.Poll() {
			var m wire.Message
			if event.Packet == nil {
				return event, m
			}
			if event.Packet[0] == 0 {
				wire.Next(event.Packet[1:], &m)
				return event, m
			}
		}
	}
}

// serveJob is the life of an executor's process.
func serveJob(world transport.World) {
	for {
		switch event, m := listen(world); {
		case event.Lost != "":
			orphaned(world, event.Lost)
		case m.Kind == wire.Open:
			serveSession(world, &m)
		case m.Kind == wire.Exit:
			if m.Peer != 0 {
				world.Forget(int(m.Peer))
			}
			world.End(0)
			os.Exit(0)
		}
	}
}

// orphaned ends an executor that has lost rank 0.
func orphaned(net transport.Transport, why string) {
	if net.Rank() == 1 {
		fmt.Fprintf(os.Stderr, "rank 0 on %s is lost (%s), so the job ends\n", net.Peers()[0].Host, why)
	}
	os.Exit(1)
}

func dismiss(world transport.World, status int) {
	launched.Lock()
	open := launched.open
	launched.Unlock()
	if open != nil {
		_ = open.Close() // the program has given its status
	}
	exit := wire.Message{Kind: wire.Exit}
	for rank := range launched.lost {
		exit.Peer = int32(rank)
	}
	for rank := 1; rank < len(world.Peers()) && !world.WillAbort(); rank++ {
		tell(world, rank, exit)
	}
	world.End(status)
}

// forwardSignal passes on a signal that reached this executor alone. One sent to the whole job
// has stopped it before the delay is over.
func forwardSignal(world transport.World, signals chan os.Signal) {
	received := <-signals
	time.Sleep(3 * time.Second)
	tell(world, 0, wire.Message{Kind: wire.Signal, Count: int32(received.(syscall.Signal))})
}

// raise gives rank 0 an executor's signal, once.
func raise(number int32) {
	launched.Lock()
	defer launched.Unlock()
	if !launched.signaled {
		launched.signaled = true
		_ = syscall.Kill(os.Getpid(), syscall.Signal(number)) // a process may always signal itself
	}
}
