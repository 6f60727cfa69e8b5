//go:build mpi

package transport

import (
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/oriel-hpc/oriel/internal/fifo"
	"github.com/oriel-hpc/oriel/internal/launcher"
	"github.com/oriel-hpc/oriel/mpi"
	"github.com/oriel-hpc/oriel/runtime/buffer"
)

const (
	tagPacket = iota
	tagArray
	tagFarewell
)

// A packet travels as fragments that MPIs send eagerly by default, each starting with one of these.
const (
	lastFragment = iota
	moreFragments
	heartbeat
	lossReport
)

const (
	slotSize    = 4000 // Open MPI's eager limit in shared memory is 4096, less its header
	maxInFlight = 32   // fragments that MPI holds for one rank; the rest wait here
)

// world is the MPI transport. Within a node it goes round MPI, through rings in shared memory.
type world struct {
	comm       *mpi.Comm
	family     launcher.Family
	peers      []Peer
	bell       bell
	needsMPI   bool // some rank has no ring
	underHydra bool
	spansNodes bool
	settings   settings

	mu        sync.Mutex // MPI takes one caller at a time
	links     []link
	backlog   []int // ranks with unfinished sends
	ringed    []int // ranks with a ring
	turn      int   // the next of those to poll
	inbox     inbox
	inbound   []byte
	receive   mpi.Request
	listening bool
	slots     [][]byte
	received  int64 // fragments, through MPI
	arenas    map[int]*buffer.Arena
	window    *mpi.Window
	exposed   [][]byte
	losses    int
	hung      bool // a lost rank may still be running
}

// link is the state of the traffic with one rank.
type link struct {
	pid        int // 0 on another node
	bell       bell
	in, out    *ring // nil where fragments go through MPI
	lost       bool
	silence    time.Duration
	partial    []byte
	waiting    fifo.Queue[[]byte]
	flying     []fragment
	backlogged bool
	posted     int64 // fragments, through MPI
}

type fragment struct {
	slot    []byte
	request mpi.Request
}

func (w *world) Name() string  { return "mpi" }
func (w *world) Rank() int     { return w.comm.Rank() }
func (w *world) Peers() []Peer { return w.peers }
func (w *world) Wake()         { w.bell.ring() }

func (w *world) newSlot() []byte {
	if n := len(w.slots); n > 0 {
		slot := w.slots[n-1]
		w.slots = w.slots[:n-1]
		return slot
	}
	return mpi.Alloc[byte](slotSize)
}

func (w *world) Send(to int, packet []byte) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for len(packet) >= slotSize {
		w.post(to, moreFragments, packet[:slotSize-1])
		packet = packet[slotSize-1:]
	}
	w.post(to, lastFragment, packet)
}

func (w *world) post(to int, kind byte, data []byte) {
	l := &w.links[to]
	if l.lost {
		return
	}
	if l.out == nil {
		l.posted++
	}
	if l.waiting.Len() > 0 || !w.launch(to, kind, data) {
		l.waiting.Push(append([]byte{kind}, data...))
	}
	if w.advance(to) && !l.backlogged {
		l.backlogged, w.backlog = true, append(w.backlog, to)
	}
}

// launch starts a fragment on its way, or reports that there is no room for it yet.
func (w *world) launch(to int, kind byte, data []byte) bool {
	l := &w.links[to]
	if l.out != nil {
		return l.out.write(kind, data)
	}
	if len(l.flying) == maxInFlight {
		return false
	}
	slot := w.newSlot()
	slot[0] = kind
	if request, err := w.comm.Isend(slot[:1+copy(slot[1:], data)], to, tagPacket); err != nil {
		w.lose(to, err.Error())
	} else {
		l.flying = append(l.flying, fragment{slot, request})
	}
	return true
}

// advance retires finished sends to a rank and starts waiting ones. It reports whether any remain.
func (w *world) advance(to int) bool {
	l := &w.links[to]
	for len(l.flying) > 0 {
		done, _, err := l.flying[0].request.Test()
		if err != nil {
			w.lose(to, err.Error())
		}
		if !done || err != nil {
			break
		}
		w.slots = append(w.slots, l.flying[0].slot)
		l.flying = slices.Delete(l.flying, 0, 1)
	}
	for next, ok := l.waiting.Peek(); ok && w.launch(to, next[0], next[1:]); next, ok = l.waiting.Peek() {
		l.waiting.Pop()
	}
	l.bell.ring()
	return l.sending()
}

func (l *link) sending() bool { return len(l.flying)+l.waiting.Len() > 0 }

// listen posts the next receive. That is left until the next poll, so that an answer need not wait for it.
// It reports false if it has found that there is nothing to receive.
//
// Over UCX, in MPICH 4.3 and MVAPICH 4, a receive from any source that finds its message already there may take it and
// never complete. So MPICH's family is first asked who has sent something.
func (w *world) listen() bool {
	from, worthIt := mpi.AnySource, true
	var err error
	if w.family == launcher.MPICH {
		from, worthIt, err = w.comm.Probe(tagPacket)
	}
	if err == nil && worthIt {
		w.receive, err = w.comm.Irecv(w.inbound, from, tagPacket)
	}
	if err != nil {
		w.die(err.Error())
	}
	return worthIt
}

// progress advances the sends and takes in a fragment from MPI and one from a ring. It reports whether there was any.
func (w *world) progress() bool {
	for i := 0; i < len(w.backlog); i++ {
		if to := w.backlog[i]; !w.advance(to) {
			last := len(w.backlog) - 1
			w.backlog[i] = w.backlog[last]
			w.links[to].backlogged, w.backlog = false, w.backlog[:last]
			i--
		}
	}
	fromMPI := w.needsMPI && w.pollMPI()
	return w.pollRings() || fromMPI
}

func (w *world) pollRings() bool {
	for range w.ringed {
		if w.turn++; w.turn >= len(w.ringed) {
			w.turn = 0
		}
		from := w.ringed[w.turn]
		if in := w.links[from].in; in != nil {
			if fragment := in.peek(); fragment != nil {
				w.accept(from, fragment[0], fragment[1:])
				in.consume(fragment)
				return true
			}
		}
	}
	return false
}

func (w *world) pollMPI() bool {
	if !w.listening && !w.listen() {
		return false
	}
	done, status, err := w.receive.Test()
	w.listening = !done
	switch {
	case errors.Is(err, mpi.ErrRankFailed):
		w.noteFailedRanks()
	case err != nil:
		w.die(err.Error())
	case done:
		w.received++
		w.accept(status.Source, w.inbound[0], w.inbound[1:status.Count])
	}
	return done
}

func (w *world) accept(from int, kind byte, data []byte) {
	l := &w.links[from]
	l.silence = 0
	switch {
	case l.lost, kind == heartbeat:
	case kind == lossReport:
		w.acceptLossReport(data)
	case kind == moreFragments:
		l.partial = append(l.partial, data...)
	case l.partial != nil:
		w.inbox.push(Event{From: from, Packet: append(l.partial, data...)})
		l.partial = nil
	default:
		w.inbox.push(Event{From: from, Packet: append(w.inbox.blank(), data...)})
	}
}

func (w *world) Poll() (Event, bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.awaitEvent()
	return w.inbox.pop()
}

// awaitEvent takes in fragments until they make an event or run out.
func (w *world) awaitEvent() {
	for w.inbox.empty() {
		if !w.progress() {
			return
		}
	}
}

func (w *world) sending() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.progress()
	return len(w.backlog) > 0
}

// Ranks on other nodes cannot ring the bell, and an unfinished send needs this rank to keep calling MPI.
const (
	longestSleepAcrossNodes = 5 * time.Millisecond
	longestSleepSending     = 100 * time.Microsecond
)

func (w *world) Sleep(limit time.Duration) {
	if w.spansNodes {
		limit = min(limit, longestSleepAcrossNodes)
	} else if limit > time.Millisecond {
		limit = beat // every sender rings the bell, and each waking costs Go's monitor thread a burst of polling
	}
	w.mu.Lock()
	w.awaitEvent()
	if len(w.backlog) > 0 {
		limit = min(limit, longestSleepSending)
	}
	quiet := w.inbox.empty()
	w.mu.Unlock()
	if quiet {
		w.bell.wait(limit)
	}
}
