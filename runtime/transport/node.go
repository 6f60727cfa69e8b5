//go:build mpi

package transport

import (
	"errors"
	"os"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/oriel-hpc/oriel/runtime/buffer"
)

// node is memory that the ranks of one host share: a name, a bell for each, and a ring for each pair.
// Only the pages of rank 0's rings and of those in use are ever touched. Ranks are known by their place on the host.
type node struct {
	memory []byte
	ranks  int
}

type nodeName [16]byte

const wordSpacing = 2 * lineSize // processors fetch lines in pairs

func (n node) word(index int) unsafe.Pointer { return unsafe.Pointer(&n.memory[(1+index)*wordSpacing]) }

func ringsStart(ranks int) int { return ((1+ranks+2*ranks*ranks)*wordSpacing/ringSize + 1) * ringSize }

func nodeSize(ranks int) int { return ringsStart(ranks) + ranks*ranks*ringSize }

func (n node) bell(place int) bell { return bell{(*atomic.Uint32)(n.word(place))} }

func (n node) ring(from, to int) *ring {
	pair := to*n.ranks + from
	return &ring{
		written: (*atomic.Uint64)(n.word(n.ranks + 2*pair)), read: (*atomic.Uint64)(n.word(n.ranks + 2*pair + 1)),
		data: n.memory[ringsStart(n.ranks)+pair*ringSize:][:ringSize],
	}
}

func newNodeFile(name nodeName) (*os.File, error) {
	file, err := buffer.MemoryFile()
	if err != nil {
		return nil, err
	}
	_, err = file.Write(name[:])
	return file, err
}

func openNode(pid, descriptor int, name nodeName, ranks int) (node, error) {
	file, err := buffer.OpenMemoryFile(pid, descriptor, os.O_RDWR)
	if err != nil {
		return node{}, err
	}
	defer file.Close()
	var found nodeName
	if _, err := file.ReadAt(found[:], 0); err != nil || found != name {
		return node{}, errors.New("another process has that id here")
	}
	return mapNode(file, ranks)
}

func mapNode(file *os.File, ranks int) (node, error) {
	if err := file.Truncate(int64(nodeSize(ranks))); err != nil {
		return node{}, err
	}
	memory, err := unix.Mmap(int(file.Fd()), 0, nodeSize(ranks), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	return node{memory, ranks}, err
}

// bell is rung after a send, so that an idle rank can sleep in the kernel and still wake in microseconds.
// The zero bell belongs to a rank on another node, which has to poll.
type bell struct{ word *atomic.Uint32 }

const (
	awake = iota
	asleep
	rung
)

func (b bell) ring() {
	if b.word != nil && b.word.Swap(rung) == asleep {
		futexWake(b.word)
	}
}

// wait returns at once if the bell has been rung since the last wait.
func (b bell) wait(limit time.Duration) {
	if b.word.CompareAndSwap(awake, asleep) {
		futexWait(b.word, asleep, limit)
	}
	b.word.Store(awake)
}
