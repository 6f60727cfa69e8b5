// Package serial runs the program's callbacks in order, away from the runtime's locks.
package serial

import (
	"runtime"
	"strings"
	"sync"

	"github.com/oriel-hpc/oriel/internal/fifo"
)

// Queue runs functions one at a time, on a goroutine that lives only while there are any. The zero Queue is empty.
type Queue struct {
	mu      sync.Mutex
	waiting fifo.Queue[func()]
	running bool
}

// Post adds a function.
func (q *Queue) Post(f func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting.Push(f)
	if !q.running {
		q.running = true
		go q.run()
	}
}

func (q *Queue) run() {
	ok := true
	defer func() {
		if ok { // a function has ended this goroutine
			go q.run()
		}
	}()
	for {
		var f func()
		q.mu.Lock()
		f, ok = q.waiting.Pop()
		q.running = ok
		q.mu.Unlock()
		if !ok {
			return
		}
		f()
	}
}

// Wait returns when everything posted so far has run.
func (q *Queue) Wait() {
	q.mu.Lock()
	running := q.running
	if q.mu.Unlock(); !running {
		return
	}
	done := make(chan struct{})
	q.Post(func() { close(done) })
	<-done
}

// Inside reports whether a queue is running the caller, which must then not wait for it.
func Inside() bool {
	var callers [1024]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers[:])])
	for frame, more := frames.Next(); more; frame, more = frames.Next() {
		if strings.HasSuffix(frame.Function, "serial.(*Queue).run") {
			return true
		}
	}
	return false
}
