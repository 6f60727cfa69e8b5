//go:build mpi

package transport

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/oriel-hpc/oriel/mpi"
	"github.com/oriel-hpc/oriel/runtime/buffer"
)

// card is what each rank tells the others at the start.
type card struct {
	Host     [72]byte
	CPUs     uint64
	PID      int32
	NodeFile int32 // a descriptor
	NodeName nodeName
	Settings settings
}

// Join starts MPI and connects this process to the launcher's others.
func Join(launch mpi.Launch) (World, error) {
	own, err := readSettings()
	if err != nil {
		return nil, err
	}
	if own.Patience != 0 {
		defer abandonStartAfter(3*own.Patience, launch).Stop()
	}
	comm, err := mpi.Start(launch)
	if err != nil {
		return nil, err
	}
	w := &world{
		comm: comm, family: mpi.Library().Family, underHydra: launch.UnderHydra(),
		links: make([]link, comm.Size()), arenas: map[int]*buffer.Arena{},
	}
	if err := w.meet(own); err != nil {
		return nil, err
	}
	if w.settings.OneSided && w.needsMPI {
		if w.window, err = comm.OpenWindow(); err != nil {
			return nil, err
		}
	}
	w.inbound = w.newSlot()
	mpi.SetYield(false)
	if w.hasOneCoreToItself() {
		calmMonitor()
	}
	go w.watch()
	return w, nil
}

func (w *world) hasOneCoreToItself() bool {
	self := w.peers[w.Rank()]
	for rank, peer := range w.peers {
		if rank != w.Rank() && peer.Host == self.Host && peer.CPUs == self.CPUs {
			return false
		}
	}
	return runtime.NumCPU() == 1
}

// abandonStartAfter ends the process. A launcher that lets survivors live leaves them waiting for ever in
// MPI_Init if a rank dies there.
func abandonStartAfter(limit time.Duration, launch mpi.Launch) *time.Timer {
	return time.AfterFunc(limit, func() {
		if launch.Rank <= 1 { // either may be the dead one
			fmt.Fprintf(os.Stderr, "the ranks did not all start within %v; if none has died, raise ORIEL_LOST_AFTER\n", limit)
		}
		os.Exit(1)
	})
}

// meet finds the ranks on this node. Equal host names are not proof, as containers may hide
// processes from each other, so a rank must also manage to open the memory of the first of them.
func (w *world) meet(own settings) error {
	host, _ := os.Hostname()
	mine := card{CPUs: cpuSetHash(), PID: int32(os.Getpid()), Settings: own}
	copy(mine.Host[:], host)
	_, _ = rand.Read(mine.NodeName[:])
	file, err := newNodeFile(mine.NodeName)
	if err != nil {
		return err
	}
	defer file.Close()
	mine.NodeFile = int32(file.Fd())
	cards, err := mpi.Allgather(w.comm, mine)
	if err != nil {
		return err
	}
	w.settings = cards[0].Settings
	share := w.settings.Shared

	var onHost []int
	for rank, c := range cards {
		w.peers = append(w.peers, Peer{Host: string(bytes.TrimRight(c.Host[:], "\x00")), CPUs: c.CPUs})
		if c.Host == mine.Host {
			onHost = append(onHost, rank)
		}
	}
	first := cards[onHost[0]]
	shared, err := openNode(int(first.PID), int(first.NodeFile), first.NodeName, len(onHost))
	if err != nil {
		first = mine
		if shared, err = mapNode(file, len(onHost)); err != nil {
			return err
		}
	}
	nodes, err := mpi.Allgather(w.comm, first.NodeName)
	if err != nil {
		return err
	}
	ownPlace := slices.Index(onHost, w.Rank())
	for place, rank := range onHost {
		if nodes[rank] != first.NodeName {
			continue
		}
		l := &w.links[rank]
		l.pid, l.bell, w.peers[rank].SharesMemory = int(cards[rank].PID), shared.bell(place), share
		if share && rank != w.Rank() {
			l.out, l.in = shared.ring(ownPlace, place), shared.ring(place, ownPlace)
			w.ringed = append(w.ringed, rank)
			if rank == 0 || w.Rank() == 0 { // every task passes through these; other pairs may never talk
				l.out.mapPages()
				l.in.mapPages()
			}
		}
	}
	w.bell = shared.bell(ownPlace)
	w.spansNodes = slices.ContainsFunc(nodes, func(name nodeName) bool { return name != first.NodeName })
	w.needsMPI = w.spansNodes || !share
	return nil
}
