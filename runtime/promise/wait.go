package promise

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/oriel-hpc/oriel/runtime/internal/coordinator"
)

// This file is the program's side of the engine: what its calls do before they return, and how they wait.

type waiter struct {
	ready func() bool
	wake  chan struct{}
}

// The first few tasks after a wait leave at once, since each may be the last.
const unbatched = 4

// leave ends one of the program's calls, and releases the lock.
func (e *engine) leave() {
	e.drain()
	if e.urgent && (e.burst <= unbatched || e.burst%8 == 0 && now()-e.lastFlush > batchTime) {
		e.flush()
	}
	if e.burst > 0 && e.burst%64 == 0 { // a long burst would otherwise never learn that its tasks have ended
		e.burst++
		e.attended = true
		e.pump()
	}
	e.rouse(e.executor.Runnable())
	e.mu.Unlock()
}

// rouse wakes a sleeping worker if there is anything to send or run, and one that stands by only if it is needed.
func (e *engine) rouse(needed bool) {
	switch {
	case e.worker == sleeping && (needed || len(e.unsent) > 0 || e.transferring):
		e.worker = working
		e.net.Wake()
	case e.worker == standing && needed:
		e.worker = working
		signal(e.resumeWorker)
	}
}

// await returns, with the lock held again, once ready does. It polls for a moment, then leaves that to the worker.
// If the wait is for an entry to settle, naming it spares the engine asking ready after every event.
func (e *engine) await(ctx context.Context, entry *coordinator.Entry, ready func() bool) error {
	e.burst = 0
	e.drain()
	e.flush()
	if e.spin(ready) {
		return nil
	}
	if ctx.Value(sessionKey{}) == e.settings.Session {
		return errors.New("an action may not wait for a promise; give it the promise as an argument")
	}
	w := &waiter{ready, make(chan struct{})}
	if entry != nil {
		entry.Watch()
	}
	e.waiters[entry] = append(e.waiters[entry], w)
	e.rouse(true)
	var err error
	e.unlocked(func() {
		select {
		case <-w.wake:
		case <-e.ended:
			err = ErrClosed
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
	})
	if err != nil {
		e.dropWaiters(entry, func(other *waiter) bool { return other == w })
	}
	return err
}

func (e *engine) spin(ready func() bool) bool {
	spinTime := e.spinFor(50 * time.Microsecond)
	e.spinning++
	defer func() { e.spinning-- }()
	for start := now(); !ready(); {
		if e.closed || e.executor.Runnable() || len(e.waiters) > 0 || now()-start > spinTime {
			return false
		}
		e.attended = true
		if !e.pump() {
			e.unlocked(e.pause)
		} else if e.urgent {
			e.flush()
		}
	}
	return true
}

func (e *engine) dropWaiters(entry *coordinator.Entry, drop func(*waiter) bool) {
	if waiters := slices.DeleteFunc(e.waiters[entry], drop); len(waiters) > 0 {
		e.waiters[entry] = waiters
	} else {
		delete(e.waiters, entry)
	}
}

// wakeWaiters wakes those that wait for an entry, or with nil for anything else, if they are ready.
func (e *engine) wakeWaiters(entry *coordinator.Entry) {
	if len(e.waiters) == 0 || e.waiters[entry] == nil {
		return
	}
	e.dropWaiters(entry, func(w *waiter) bool {
		if !w.ready() {
			return false
		}
		close(w.wake)
		e.woke, e.attended = true, true
		return true
	})
}
