package tasks

import (
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/oriel-hpc/oriel/runtime/promise"
)

// watch stops a worker's task when it is cancelled or passes a limit. It looks now and then, so a short task costs it nothing.
type watch struct {
	worker *worker
	wake   chan struct{}

	mu      sync.Mutex
	asleep  bool
	ready   bool             // Python has started, and handles interrupts
	task    *promise.Context // nil between tasks
	limits  limits
	began   time.Time
	lent    int64 // bytes of the pool that the task has asked for
	verdict error // why the task has been interrupted
	since   time.Time
	killed  bool
}

const (
	watchInterval = 10 * time.Millisecond
	// leastMemory leaves room for Python and its libraries under a small budget.
	leastMemory = 1 << 30
)

func (w *watch) start(of *worker) {
	w.worker, w.wake, w.asleep = of, make(chan struct{}, 1), true
	go func() {
		for {
			select {
			case <-of.exited:
				return
			case <-w.wake:
			}
			for time.Sleep(watchInterval); w.look(); {
				time.Sleep(watchInterval)
			}
		}
	}()
}

func (w *watch) begin(task *promise.Context, l limits) {
	if l.Memory == 0 {
		l.Memory = max(task.Memory(), leastMemory)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.task, w.limits, w.began, w.lent, w.verdict = task, l, time.Now(), 0, nil
	if w.asleep {
		w.asleep = false
		w.wake <- struct{}{}
	}
}

// noteReady leaves the time that Python took to start out of its first task's.
func (w *watch) noteReady() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.ready, w.began = true, time.Now()
}

// end returns whether the worker has been killed, and why the task was stopped, if it was.
func (w *watch) end() (killed bool, verdict error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.task = nil
	return w.killed, w.verdict
}

// charge refuses a task more memory of the pool than its limit.
func (w *watch) charge(bytes int64) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if bytes > w.limits.Memory-w.lent {
		return fmt.Errorf("the task's arrays would take %s", w.overLimit(w.lent+bytes))
	}
	w.lent += bytes
	return nil
}

func (w *watch) overLimit(bytes int64) string {
	return fmt.Sprintf("%s, which is over its limit of %s; raise memory_limit, or make the task smaller",
		humanize.IBytes(uint64(bytes)), humanize.IBytes(uint64(w.limits.Memory)))
}

// look reports whether there is a task to look at again.
func (w *watch) look() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.asleep = w.task == nil; w.asleep {
		return false
	}
	switch used, rank := privateMemory(w.worker.python.Process.Pid), w.worker.key.rank; {
	case w.killed:
	case used > w.limits.Memory:
		w.verdict = outOfMemory.errorf("the Python worker of rank %d ran out of memory: it took %s", rank, w.overLimit(used))
		w.kill()
	case w.verdict != nil:
		if time.Since(w.since) > grace {
			w.kill()
		}
	case w.task.Err() != nil:
		w.interrupt(promise.ErrCancelled)
	case w.limits.Time > 0 && time.Since(w.began) > w.limits.Time && w.ready:
		w.interrupt(outOfTime.errorf("the task on rank %d was stopped at its time limit of %v", rank, w.limits.Time))
	}
	return true
}

// interrupt raises KeyboardInterrupt in the task, so that it can clean up and the worker can stay.
func (w *watch) interrupt(why error) {
	if w.verdict, w.since = why, time.Now(); w.ready {
		_ = w.worker.python.Process.Signal(os.Interrupt) // it may have ended
	} else {
		w.kill()
	}
}

func (w *watch) kill() {
	w.killed = true
	w.worker.kill()
}

// privateMemory returns the bytes that a process has in memory beside its files and shared memory, or 0 if the system does not tell.
func privateMemory(process int) int64 {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", process))
	var size, resident, shared int64
	if _, err := fmt.Sscan(string(text), &size, &resident, &shared); err != nil {
		return 0
	}
	return (resident - shared) * int64(os.Getpagesize())
}
