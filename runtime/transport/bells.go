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

// bells is one word per rank, in memory that a node's ranks share. MPI can only be polled; with a bell to
// ring after a send, an idle rank sleeps in the kernel and still wakes in microseconds.
type bells []byte

const bellSpacing = 128 // a cache line each, after one that holds the file's name

const (
	awake = iota
	asleep
	rung
)

func newBellFile(name [16]byte, ranks int) (*os.File, error) {
	file, err := buffer.MemoryFile()
	if err != nil {
		return nil, err
	}
	_, err = file.Write(name[:])
	return file, errors.Join(err, file.Truncate(int64(ranks+1)*bellSpacing))
}

func openBells(pid, descriptor int, name [16]byte) (bells, error) {
	file, err := buffer.OpenMemoryFile(pid, descriptor, os.O_RDWR)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var found [16]byte
	if _, err := file.ReadAt(found[:], 0); err != nil || found != name {
		return nil, errors.New("another process has that id here")
	}
	return mapBells(file)
}

func mapBells(file *os.File) (bells, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	return unix.Mmap(int(file.Fd()), 0, int(info.Size()), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
}

func (b bells) word(rank int) *atomic.Uint32 {
	return (*atomic.Uint32)(unsafe.Pointer(&b[(rank+1)*bellSpacing]))
}

func (b bells) ring(rank int) {
	if word := b.word(rank); word.Swap(rung) == asleep {
		futexWake(word)
	}
}

// wait returns at once if the bell has been rung since the last wait.
func (b bells) wait(rank int, limit time.Duration) {
	word := b.word(rank)
	if word.CompareAndSwap(awake, asleep) {
		futexWait(word, asleep, limit)
	}
	word.Store(awake)
}
