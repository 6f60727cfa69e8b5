package promise

import (
	"context"
	"errors"
	"sync"

	"github.com/oriel-hpc/oriel/runtime/internal/coordinator"
	"github.com/oriel-hpc/oriel/runtime/internal/courier"
	"github.com/oriel-hpc/oriel/runtime/internal/serial"
	"github.com/oriel-hpc/oriel/runtime/wire"
)

// Runtime is the program's side of a set of ranks. It is safe for concurrent use.
type Runtime struct {
	*engine
	config       Config
	closeOnce    sync.Once
	closeErr     error
	closing      bool
	callbacks    map[*coordinator.Entry][]func(State, error)
	fetches      map[wire.ID]*fetch
	lost         map[int]bool
	unstopped    map[int]bool
	leftovers    error
	observations serial.Queue  // the calls of Observe and Warn, which Close waits for
	unobserved   int           // bytes of events in observations
	served       chan struct{} // closed when rank 0's own engine has ended
	wait         func()        // waits for the embedded ranks to end
}

// Ranks returns the number of ranks, rank 0 included.
func (rt *Runtime) Ranks() int { return len(rt.net.Peers()) }

// Transport returns "mpi" or "embedded".
func (rt *Runtime) Transport() string { return rt.net.Name() }

// Executors returns the ranks that take tasks, in order.
func (rt *Runtime) Executors() []int {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	return rt.table.Executors()
}

// maxBacklog is how many unfinished tasks make the program wait.
const maxBacklog = 1 << 15

// admit holds back a program that submits faster than tasks finish or are observed, and reports whether the runtime is open.
// It does not wait for tasks that are themselves waiting for the program.
func (rt *Runtime) admit() bool {
	if tasks, _ := rt.table.Backlog(); tasks >= maxBacklog {
		_ = rt.await(context.Background(), nil, func() bool { // fails only once closed
			tasks, moving := rt.table.Backlog()
			return tasks < maxBacklog*3/4 || !moving
		})
	}
	if rt.unobserved >= mostUnobserved && !serial.Inside() {
		_ = rt.await(context.Background(), nil, func() bool { return rt.unobserved < mostUnobserved/2 })
	}
	rt.burst++
	return !rt.closing
}

func (rt *Runtime) put(value wire.Value, uses int) wire.ID {
	id := rt.table.Open(uses)
	rt.table.Settle(id, value)
	return id
}

// add makes a promise with the lock held. A closed runtime gives the zero promise, whose Get says so.
func add[T any](rt *Runtime, newID func() wire.ID) Promise[T] {
	rt.mu.Lock()
	defer rt.leave()
	if rt.closing {
		return Promise[T]{}
	}
	return Promise[T]{id: newID()}
}

// Put adds a copy of a value, and returns its promise. The arrays stay on rank 0 until a task needs them.
func Put[T any](rt *Runtime, v T, options ...Option) Promise[T] {
	return putWith(rt, v, rt.copyIn, options)
}

func putWith[T any](rt *Runtime, v T, keep func([]byte) (wire.Array, error), options []Option) Promise[T] {
	p := New[T](rt, options...)
	value, err := encodeValue(v, keep)
	if err == nil {
		err = rt.settle(p.id, value)
	}
	if err != nil {
		_ = rt.Reject(p, err) // fails only once closed
	}
	return p
}

// New returns a pending promise for the program to settle, with [Resolve], [Runtime.Reject] or [Runtime.Cancel].
func New[T any](rt *Runtime, options ...Option) Promise[T] {
	return add[T](rt, func() wire.ID { return rt.table.Open(usesOf(options)) })
}

// Resolve gives a promise from [New] a copy of a value.
func Resolve[T any](rt *Runtime, p Promise[T], v T) error {
	value, err := encodeValue(v, rt.copyIn)
	if err != nil {
		return err
	}
	return rt.settle(p.id, value)
}

// Reject fails a promise from [New].
func (rt *Runtime) Reject(p Handle, reason error) error {
	if reason == nil {
		return errors.New("a promise cannot be rejected with a nil error")
	}
	failure := failureOf(reason)
	failure.Local = reason
	return rt.settle(p.handle(), wire.Value{Failure: failure})
}

func (rt *Runtime) settle(id wire.ID, value wire.Value) error {
	rt.mu.Lock()
	defer rt.leave()
	err := ErrClosed
	if !rt.closing {
		err = errorOf(rt.table.Settle(id, value))
	}
	if err != nil {
		courier.Release(value.Arrays)
	}
	return err
}

// group makes an All or an Any.
func group[T, M any](rt *Runtime, members []Promise[M], options []Option, newID func([]wire.ID, int) wire.ID) Promise[T] {
	return add[T](rt, func() wire.ID {
		ids := make([]wire.ID, len(members))
		for i, p := range members {
			if ids[i] = p.id; p.id == 0 || p.id&recordedBit != 0 {
				_, err := rt.lookup(p.id)
				ids[i] = rt.put(wire.Value{Failure: failureOf(err)}, 1)
			}
		}
		return newID(ids, usesOf(options))
	})
}

// All resolves to the list of the promises' values, or fails with the first of them to fail.
// A task that uses it is placed only then; one that takes the slice of promises itself is placed ahead.
func All[T any](rt *Runtime, promises []Promise[T], options ...Option) Promise[[]T] {
	return group[[]T](rt, promises, options, rt.table.All)
}

// Any resolves to the value of the first promise to resolve, or fails when all have failed.
// It then lets go of the others, but does not cancel them.
func Any[T any](rt *Runtime, promises []Promise[T], options ...Option) Promise[T] {
	return group[T](rt, promises, options, rt.table.Any)
}

// Release gives promises up. Tasks that already use them, and their own tasks, still run.
// Releasing a promise that is gone does nothing.
func (rt *Runtime) Release(promises ...Handle) {
	rt.mu.Lock()
	defer rt.leave()
	for _, p := range promises {
		rt.table.Release(p.handle())
	}
}

// Cancel settles a pending promise as cancelled, and with it every promise that depends on it. A task that
// has not started never does; a running one has its context cancelled. The promise must still be released.
func (rt *Runtime) Cancel(p Handle) {
	rt.mu.Lock()
	defer rt.leave()
	rt.table.Cancel(p.handle())
}
