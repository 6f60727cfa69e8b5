package promise

import (
	"fmt"
	"hash/fnv"
	"reflect"
	"time"

	"github.com/oriel-hpc/oriel/runtime/internal/executor"
	"github.com/oriel-hpc/oriel/runtime/internal/needs"
	"github.com/oriel-hpc/oriel/runtime/wire"
)

// Need is costly executor state, such as a loaded block or a renderer. An executor builds it once for each key,
// shares it among its tasks, and evicts it, least recently used first, when memory runs short.
//
// Memory from [Alloc] counts against the budget by itself. A state that holds other memory should call
// [Context.Reserve] before it takes it, or else have a method Bytes() int64.
// If it has Close() error, eviction calls that.
type Need[K, S any] struct {
	name  string
	build func(*Context, K) (S, error)
}

// NewNeed declares a need. build runs in a goroutine of its own, and goes on if the task that asked is cancelled.
// Its failures are not remembered.
func NewNeed[K, S any](name string, build func(*Context, K) (S, error)) Need[K, S] {
	codecOf[K]()
	declare(&action{name: "need " + name, signature: fmt.Sprintf("need %s %v", name, reflect.TypeOf(build))})
	return Need[K, S]{name, build}
}

func (n Need[K, S]) key(k K) string {
	data, err := marshal(k)
	if err != nil {
		panic(fmt.Sprintf("promise: the key of need %q: %v", n.name, err))
	}
	return n.name + "\x00" + string(data)
}

// Packed is a value that has been encoded. A large value that many keys share then costs each only a copy.
type Packed[T any] struct{ Encoded string }

// Pack encodes a value that could be the key of a need.
func Pack[T any](value T) Packed[T] { return Packed[T]{string(mustMarshal(value))} }

// Unpack returns a copy of the value.
func (p Packed[T]) Unpack() T { return unmarshal[T]([]byte(p.Encoded)) }

func needID(key string) wire.ID {
	hash := fnv.New64a()
	hash.Write([]byte(key))
	return wire.ID(hash.Sum64() | 1)
}

// For says that a task will Get the need, so that it is placed where that is held.
func (n Need[K, S]) For(k K) Option { return Option{need: needID(n.key(k))} }

func (n Need[K, S]) acquire(e *engine, k K) *needs.Entry {
	key := n.key(k)
	return e.needs.Acquire(key, func() needs.Builder {
		b := &needBuilder{build: func(own *Context) (any, error) {
			return n.build(own, unmarshal[K]([]byte(key[len(n.name)+1:]))) // k may point into the task's arrays
		}}
		b.begin(e)
		return b
	})
}

type needBuilder struct {
	activity
	build func(*Context) (any, error)
}

func (b *needBuilder) Build() (any, error)        { return b.build(b.ctx) }
func (b *needBuilder) Guard(f func() error) error { return b.guard(f) }
func (b *needBuilder) Interrupt()                 { b.interrupt() }

func (b *needBuilder) End(passing bool) {
	b.passing = passing
	b.end()
}

// Get returns the state, built if this executor lacks it. It is not evicted before the task is over.
func (n Need[K, S]) Get(ctx *Context, k K) (state S, err error) {
	entry := n.acquire(ctx.engine(), k)
	if !ctx.holdNeed(entry) {
		ctx.engine().needs.Release(entry, false)
		return state, errEnded
	}
	select {
	case <-entry.Built:
	default:
		defer ctx.noteWait(now())
		select {
		case <-entry.Built:
		case <-ctx.Done():
			return state, ctx.Err()
		}
	}
	state, _ = entry.State.(S)
	return state, entry.Err
}

// Prefetch starts building the state, if this executor lacks it, and does not wait.
func (n Need[K, S]) Prefetch(ctx *Context, k K) {
	e := ctx.engine()
	e.needs.Release(n.acquire(e, k), false)
}

// Forget evicts the state from this executor as soon as no task uses it.
func (n Need[K, S]) Forget(ctx *Context, k K) { ctx.engine().needs.Forget(n.key(k)) }

func (c *Context) holdNeed(entry *needs.Entry) bool {
	a := c.lock()
	defer a.mu.Unlock()
	if !a.sealed {
		a.needs = append(a.needs, entry)
	}
	return !a.sealed
}

func (c *Context) noteWait(since time.Duration) {
	a := c.lock()
	defer a.mu.Unlock()
	if !a.sealed {
		a.waited += now() - since
	}
}

// reportNeeds tells the coordinator of the needs that a task has shown to be here. Replays are placed
// once and for all, so theirs would be wasted messages.
func (e *engine) reportNeeds(task *executor.Task, used []*needs.Entry) {
	if task.Recorded() {
		return
	}
	e.reportEvictions()
	for _, entry := range used {
		if e.needs.Announce(entry) {
			e.route(&wire.Message{Kind: wire.NeedBuilt, ID: needID(entry.Key), Nanos: int64(entry.Cost)})
		}
	}
}

func (e *engine) reportEvictions() {
	for _, key := range e.needs.TakeEvicted() {
		e.route(&wire.Message{Kind: wire.NeedEvicted, ID: needID(key)})
	}
}
