//go:build mpi

package transport

import (
	"os"
	"time"

	"github.com/oriel-hpc/oriel/internal/launcher"
	"github.com/oriel-hpc/oriel/mpi"
)

// MPI_Finalize may wait for ever for a dead rank: one that died after the work was done, or about
// half of the time under ULFM, one that is known to be lost.
const (
	finalizeLimit          = 30 * time.Second
	finalizeLimitAfterLoss = 2 * time.Second
)

func (w *world) End(status int) {
	giveUp := func() { os.Exit(status) }
	if !w.comm.SharesWorld() { // a simulation in the same job may run on for hours
		time.AfterFunc(finalizeLimit, giveUp)
	}
	for w.sending() {
		w.Sleep(time.Millisecond)
	}
	w.mu.Lock() // for good: MPI may not be called again
	mpi.SetYield(true)
	switch {
	case w.mustAbort():
		abort(max(status, 1)) // the only way to end a rank that does not answer
	case status != 0 && w.underHydra && !w.comm.SharesWorld():
		abort(status) // once Hydra has forwarded a signal, it often reports 0 for ranks that exit by themselves
	case w.needsMPI && w.losses == 0:
		w.receiveTheRest()
	}
	switch {
	case w.losses > 0 && w.family == launcher.MPICH:
		return // its MPI_Finalize would wait for the dead
	case w.losses > 0 && !w.comm.SharesWorld():
		time.AfterFunc(finalizeLimitAfterLoss, giveUp)
	}
	// Nothing can be done about errors now, and the work is complete.
	if w.listening {
		_ = w.receive.Cancel()
	}
	if w.window != nil && w.losses == 0 {
		_ = w.window.Close()
	}
	if w.family == launcher.MPICH && w.spansNodes {
		w.greetEveryone()
	}
	mpi.Stop()
}

// receiveTheRest takes in the fragments that are still on their way, such as heartbeats. MPI_Finalize wants every
// send matched: UCX complains of one that is not, and one past the eager limit would keep its sender waiting.
func (w *world) receiveTheRest() {
	posted, due := mpi.Alloc[int64](len(w.links)), mpi.Alloc[int64](1)
	for rank := range w.links {
		posted[rank] = w.links[rank].posted
	}
	count, err := w.comm.IsumOwn(posted, &due[0])
	for counted := false; err == nil && w.losses == 0 && (!counted || w.received < due[0] || len(w.backlog) > 0); {
		if !counted {
			counted, _, err = count.Test()
		}
		if !w.progress() {
			YieldProcessor()
		}
	}
}

func (w *world) WillAbort() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.mustAbort()
}

// mustAbort spares a simulation in the same job.
func (w *world) mustAbort() bool { return w.hung && !w.comm.SharesWorld() }

// abort ends the job without losing what this rank has printed, and without adding MPI's own words to it.
func abort(status int) {
	for tries := 0; tries < 1000 && unread(os.Stdout)+unread(os.Stderr) > 0; tries++ {
		time.Sleep(2 * time.Millisecond)
	}
	os.Stderr.Close()
	mpi.Abort(status)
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
