package tasks

import (
	"errors"
	"os"
	"strings"
	"sync"
	"syscall"

	"github.com/oriel-hpc/oriel/runtime/promise"
)

// This file takes what a worker prints to rank 0, where the script asks for it.

// printing is some bytes of a worker's standard output or standard error.
type printing struct {
	Session sessionID
	Source  int // twice the rank, and 1 more for standard error
	Text    []byte
}

var printings = promise.NewTopic[printing]("tasks.printing")

// output reads a worker's two pipes. They also bring what C code and child processes print.
type output struct {
	place promise.Place
	key   workerKey
	pipes []*os.File
	raw   []syscall.RawConn

	mu    sync.Mutex // keeps the order of what is read
	space [32 << 10]byte
	tail  []byte // of standard error
}

// open returns the pipes' ends for the worker.
func (o *output) open(place promise.Place, key workerKey) (theirs []*os.File, err error) {
	o.place, o.key = place, key
	for stream := range 2 {
		ours, other, err := os.Pipe()
		if err != nil {
			return theirs, err
		}
		o.pipes, theirs = append(o.pipes, ours), append(theirs, other)
		raw, err := ours.SyscallConn()
		if err != nil {
			return theirs, err
		}
		o.raw = append(o.raw, raw)
		go raw.Read(func(pipe uintptr) bool { //nolint:errcheck // it ends when the pipe is closed
			for {
				if more, ended := o.forward(stream, pipe); !more {
					return ended
				}
			}
		})
	}
	return theirs, nil
}

// forward sends on one read of a pipe.
func (o *output) forward(stream int, pipe uintptr) (more, ended bool) {
	const longestTail = 2048
	o.mu.Lock()
	defer o.mu.Unlock()
	n, err := syscall.Read(int(pipe), o.space[:])
	if n <= 0 {
		return errors.Is(err, syscall.EINTR), !errors.Is(err, syscall.EAGAIN)
	}
	if stream == 1 {
		o.tail = append(o.tail, o.space[:n]...)
		o.tail = o.tail[max(len(o.tail)-longestTail, 0):]
	}
	err = printings.PublishOn(o.place, 0, printing{o.key.session, 2*o.key.rank + stream, o.space[:n]})
	return !errors.Is(err, promise.ErrClosed), errors.Is(err, promise.ErrClosed)
}

// catchUp sends on all that has been printed so far, so that it arrives before a task's outcome does.
func (o *output) catchUp() {
	const mostReads = 64 // more than a pipe holds, in case something goes on printing
	for stream, raw := range o.raw {
		_ = raw.Control(func(pipe uintptr) { // a closed pipe has nothing
			for reads, more := 0, true; more && reads < mostReads; reads++ {
				more, _ = o.forward(stream, pipe)
			}
		})
	}
}

func (o *output) lastWords() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return strings.TrimSpace(string(o.tail))
}

func (o *output) close() {
	for _, pipe := range o.pipes {
		go pipe.Close() // it waits for a read that a stray process may keep going
	}
}
