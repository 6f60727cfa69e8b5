package promise

import (
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/oriel-hpc/oriel/runtime/internal/coordinator"
	"github.com/oriel-hpc/oriel/runtime/internal/executor"
	"github.com/oriel-hpc/oriel/runtime/transport"
	"github.com/oriel-hpc/oriel/runtime/wire"
)

// scheduling is the part of an engine that decides which goroutine turns it, and when to sleep.
type scheduling struct {
	current      *run // while a task runs
	began        time.Duration
	started      int64 // tasks so far
	transferring bool
	guests       atomic.Int32 // see Host

	worker        workerState
	resumeWorker  chan struct{}
	attendantIdle bool
	needAttendant chan struct{}

	waiters  map[*coordinator.Entry][]*waiter
	spinning int  // goroutines of the program that are polling
	heldBack int  // publishers that wait, perhaps for messages that only polling moves on
	attended bool // the program has been turning the engine itself
	woke     bool // a goroutine has been made ready, and may need this one's processor
}

type workerState uint8

const (
	working  workerState = iota
	sleeping             // in the transport
	standing             // by, while the program turns the engine
)

const (
	shortTask    = 5 * time.Microsecond
	guestSpin    = 150 * time.Microsecond
	standByTime  = time.Millisecond
	longestSleep = 100 * time.Millisecond
)

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// work runs this rank's tasks until the session ends.
func (e *engine) work() {
	standBy := time.NewTimer(standByTime)
	defer standBy.Stop()
	debug.SetPanicOnFault(true) // arguments are mapped read-only
	lastActive, lastYield := now(), now()
	e.mu.Lock()
	for at := now(); !e.closed; {
		if !e.executor.Runnable() || at-e.lastPoll > batchTime/2 {
			if e.lastPoll = at; e.pump() {
				at = now()
				lastActive = at
			}
		}
		if task := e.executor.Next(); task != nil && !e.closed {
			at = e.runTask(task, at)
			lastActive = at
		} else {
			e.drain()
			e.flush()
			if e.share.polls { // what the program has just sent will be answered soon, however long the rank was idle before
				lastActive = max(lastActive, min(e.lastFlush, at))
			}
			e.idle(at-lastActive, standBy)
			at = now()
		}
		if e.woke || at-lastYield > 100*time.Microsecond { // the rank may have one processor for all its goroutines
			e.woke, lastYield = false, at
			e.flush()
			e.unlocked(runtime.Gosched)
			at = now()
		}
	}
	e.mu.Unlock()
}

func (e *engine) unlocked(f func()) {
	e.mu.Unlock()
	f()
	e.mu.Lock()
}

// idle passes a moment with nothing to do: at first by spinning, then by sleeping for longer and longer.
func (e *engine) idle(idleFor time.Duration, standBy *time.Timer) {
	switch {
	case e.closed || e.executor.Runnable():
	case (e.attended || e.spinning > 0) && len(e.waiters) == 0 && !e.transferring:
		e.attended, e.worker = false, standing
		standBy.Reset(standByTime)
		e.unlocked(func() {
			select {
			case <-e.resumeWorker:
			case <-standBy.C:
			}
		})
	case idleFor < e.spinFor(e.share.spin) || e.transferring && idleFor < time.Second:
		e.unlocked(e.pause)
	default:
		limit := min(idleFor/8, longestSleep)
		if e.transferring {
			limit = 50 * time.Microsecond
		}
		if len(e.events) > 0 && idleFor > eventBatchAge {
			e.sendEvents()
			e.flush()
		}
		e.worker = sleeping
		e.unlocked(func() {
			runtime.Gosched()
			e.net.Sleep(limit)
		})
	}
	e.worker = working
}

// pause is one turn of a spin.
func (e *engine) pause() {
	guests := e.guests.Load() > 0
	if e.share.embedded || guests {
		runtime.Gosched()
	}
	if e.share.crowded && !e.share.embedded || guests {
		transport.YieldProcessor()
	}
}

// spinFor returns how long to poll before sleeping, given how long would do without guests.
func (e *engine) spinFor(usual time.Duration) time.Duration {
	if e.guests.Load() > 0 {
		return guestSpin
	}
	return usual
}

// Host says that a rank works closely with a process that shares its processors, until leave is called. The rank then
// gives way to that process while it waits, and stays awake for as long as a short answer takes.
func Host(at Place) (leave func()) {
	e := at.place()
	e.guests.Add(1)
	return sync.OnceFunc(func() { e.guests.Add(-1) })
}

// runTask runs a task, with the lock released meanwhile, and returns the time at which it ended.
// The clock costs a tenth of an empty task, so began is the caller's last reading.
func (e *engine) runTask(task *executor.Task, began time.Duration) time.Duration {
	a := declared()[task.Action]
	if len(e.executor.Out) > 0 {
		e.drain()
	}
	if len(e.unsent) > 0 && (e.urgent || began-e.lastFlush > batchTime || !a.short()) {
		e.flush()
		began = e.lastFlush
	}
	e.run.start(e, task)
	e.current, e.began = &e.run, began
	e.started++
	if e.attendantIdle {
		e.attendantIdle = false
		signal(e.needAttendant)
	}
	e.mu.Unlock()
	var outputs []wire.Value
	defer func() {
		if outputs == nil { // execute recovers every panic, so this goroutine is exiting, and another takes over
			e.endTask(a, e.run.conclude(failureOf(errGoexit)))
			e.mu.Unlock()
			go e.work()
		}
	}()
	outputs = e.run.execute(a)
	return e.endTask(a, outputs)
}

// endTask takes the lock again, and returns the time.
func (e *engine) endTask(a *action, outputs []wire.Value) time.Duration {
	task, waited, ended := e.run.task, e.run.waited, now()
	e.mu.Lock()
	began := e.began
	e.current = nil
	if short := ended-began < shortTask; a != nil && short != a.short() {
		a.wasShort.Store(short)
	}
	e.observeTask(task, began, ended)
	if len(e.run.needs) > 0 {
		e.reportNeeds(task, e.run.needs)
		e.unlocked(e.run.end) // closing a need may be slow
	} else {
		e.run.end()
	}
	e.executor.Finish(task, outputs, max(int64(ended-began-waited), 1))
	e.drain()
	if e.urgent {
		e.flush()
	}
	return ended
}

func (a *action) short() bool { return a != nil && a.wasShort.Load() }

// attend turns the engine while the worker is inside a long task, so that the rank still answers.
func (e *engine) attend() {
	var seen int64
	report := time.Minute
	e.mu.Lock()
	defer e.mu.Unlock()
	for !e.closed {
		nap := time.Millisecond
		switch age := now() - e.began; {
		case e.started != seen:
			seen, report = e.started, time.Minute
		case e.current == nil:
			e.attendantIdle = true
			e.unlocked(func() { <-e.needAttendant })
			continue
		case age > report:
			report *= 2
			e.route(&wire.Message{Kind: wire.Busy, Action: e.current.task.Action, Nanos: int64(age)})
		case e.heldBack > 0:
			nap = 50 * time.Microsecond
		case !e.transferring:
			nap = min(max(age/32, nap), 10*time.Millisecond)
		}
		if e.current != nil {
			e.pump()
			e.flush()
		}
		e.unlocked(func() { time.Sleep(nap) })
	}
}
