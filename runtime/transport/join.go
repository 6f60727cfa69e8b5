//go:build mpi

package transport

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/oriel-hpc/oriel/mpi"
	"github.com/oriel-hpc/oriel/runtime/buffer"
)

// card is what each rank tells the others at the start.
type card struct {
	Host      [72]byte
	CPUs      uint64
	PID       int32
	Bells     int32 // the descriptor of its bell file
	BellsName [16]byte
}

// Join starts MPI and connects this process to the launcher's others.
func Join(launch mpi.Launch) (World, error) {
	ways, err := allowedWays()
	if err != nil {
		return nil, err
	}
	patience, err := lostAfter()
	if err != nil {
		return nil, err
	}
	comm, err := mpi.Start(launch)
	if err != nil {
		return nil, err
	}
	w := &world{comm: comm, links: make([]link, comm.Size()), arenas: map[int]*buffer.Arena{}, patience: patience}
	if err := w.meet(ways.shared); err != nil {
		return nil, err
	}
	if err := w.openWindow(ways.oneSided); err != nil {
		return nil, err
	}
	w.inbound = w.newSlot()
	mpi.SetYield(false)
	go w.watch()
	return w, nil
}

type ways struct{ shared, oneSided bool }

// allowedWays reads ORIEL_TRANSFER, which names the fastest way that arrays may take.
func allowedWays() (ways, error) {
	switch name := os.Getenv("ORIEL_TRANSFER"); name {
	case "", "shared":
		return ways{true, true}, nil
	case "one-sided":
		return ways{false, true}, nil
	case "two-sided":
		return ways{}, nil
	default:
		return ways{}, fmt.Errorf("ORIEL_TRANSFER is %q; use shared, one-sided or two-sided", name)
	}
}

// meet finds the ranks on this node. Equal host names are not proof, as containers may hide
// processes from each other, so a rank must also manage to open the bells of the first of them.
func (w *world) meet(shareArrays bool) error {
	host, _ := os.Hostname()
	mine := card{CPUs: cpuSetHash(), PID: int32(os.Getpid())}
	copy(mine.Host[:], host)
	_, _ = rand.Read(mine.BellsName[:])
	file, err := newBellFile(mine.BellsName, w.comm.Size())
	if err != nil {
		return err
	}
	defer file.Close()
	mine.Bells = int32(file.Fd())
	cards, err := mpi.Allgather(w.comm, mine)
	if err != nil {
		return err
	}

	first := cards[slices.IndexFunc(cards, func(c card) bool { return c.Host == mine.Host })]
	if w.bells, err = openBells(int(first.PID), int(first.Bells), first.BellsName); err != nil {
		first = mine
		if w.bells, err = mapBells(file); err != nil {
			return err
		}
	}
	nodes, err := mpi.Allgather(w.comm, first.BellsName)
	if err != nil {
		return err
	}
	for rank, c := range cards {
		near := nodes[rank] == first.BellsName
		w.links[rank] = link{pid: int(c.PID), near: near}
		w.spansNodes = w.spansNodes || !near
		w.peers = append(w.peers, Peer{string(bytes.TrimRight(c.Host[:], "\x00")), c.CPUs, near && shareArrays})
	}
	return nil
}

func (w *world) openWindow(allowed bool) error {
	apart := slices.ContainsFunc(w.peers, func(p Peer) bool { return !p.SharesMemory })
	wanted, err := w.comm.AllTrue(allowed && apart)
	if wanted && err == nil {
		w.window, err = w.comm.OpenWindow()
	}
	return err
}

// finalizeLimit bounds MPI_Finalize, which waits for ever for a rank that died after the work was done.
const finalizeLimit = 30 * time.Second

func (w *world) End(status int) {
	if !w.comm.SharesWorld() { // a simulation in the same job may run on for hours
		time.AfterFunc(finalizeLimit, func() { os.Exit(status) })
	}
	for w.sending() {
		w.Sleep(time.Millisecond)
	}
	w.mu.Lock() // for good: MPI may not be called again
	mpi.SetYield(true)
	family, _ := mpi.Library()
	switch {
	case w.hung:
		w.comm.Abort(max(status, 1)) // the only way to end a rank that does not answer
	case w.losses > 0 && family == mpi.MPICH:
		return // its MPI_Finalize would wait for the dead
	}
	// Nothing can be done about errors now, and the work is complete.
	if w.listening {
		_ = w.receive.Cancel()
	}
	if w.window != nil && w.losses == 0 {
		_ = w.window.Close()
	}
	if family == mpi.MPICH && w.spansNodes {
		w.greetEveryone()
	}
	mpi.Stop()
}

// greetEveryone works round MPICH 4.0, whose MPI_Finalize hangs over TCP if a connection is still being made.
func (w *world) greetEveryone() {
	rank, size := w.comm.Rank(), w.comm.Size()
	out, in := w.newSlot()[:1], w.newSlot()[:1]
	for step := 1; step < size; step++ {
		receive, receiveErr := w.comm.Irecv(in, (rank+size-step)%size, tagFarewell)
		send, sendErr := w.comm.Isend(out, (rank+step)%size, tagFarewell)
		if receiveErr != nil || sendErr != nil {
			return
		}
		for _, request := range []*mpi.Request{&receive, &send} {
			for done, _, err := request.Test(); !done && err == nil; done, _, err = request.Test() {
				YieldProcessor()
			}
		}
	}
	time.Sleep(200 * time.Millisecond)
}
