package promise

import (
	"runtime"
	"strings"
	"sync"

	"github.com/oriel-hpc/oriel/internal/fifo"
)

// notices runs the program's callbacks in order, away from the engine's lock.
type notices struct {
	mu      sync.Mutex
	queue   fifo.Queue[func()]
	running bool
}

func (n *notices) post(f func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.queue.Push(f)
	if !n.running {
		n.running = true
		go n.run()
	}
}

func (n *notices) run() {
	ok := true
	defer func() {
		if ok { // a callback has ended this goroutine
			go n.run()
		}
	}()
	for {
		var f func()
		n.mu.Lock()
		f, ok = n.queue.Pop()
		n.running = ok
		n.mu.Unlock()
		if !ok {
			return
		}
		f()
	}
}

// wait returns when everything posted so far has run.
func (n *notices) wait() {
	done := make(chan struct{})
	n.post(func() { close(done) })
	<-done
}

// insideCallback reports whether the caller is a notice, which must not wait for its own queue.
func insideCallback() bool {
	callers := make([]uintptr, 1024)
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers)])
	for frame, more := frames.Next(); more; frame, more = frames.Next() {
		if strings.HasSuffix(frame.Function, "promise.(*notices).run") {
			return true
		}
	}
	return false
}
