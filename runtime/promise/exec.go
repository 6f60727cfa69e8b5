package promise

import (
	"errors"
	"fmt"
	"sync"
	"unsafe"

	"github.com/oriel-hpc/oriel/runtime/internal/coordinator"
	"github.com/oriel-hpc/oriel/runtime/internal/courier"
	"github.com/oriel-hpc/oriel/runtime/wire"
	"github.com/oriel-hpc/oriel/runtime/wire/codec"
)

// Scope is where a task goes: a [*Runtime] runs it, and a [*Graph] records it.
type Scope interface {
	// submit returns the id of the call's first output.
	submit(*call) wire.ID
}

// Option adjusts a task or a promise. Calls that add no task, such as [Put], heed only [Uses].
type Option struct {
	pinned  bool
	variant uint16
	rank    int
	uses    int
	need    wire.ID
}

// On runs a task on a rank. If that rank is lost, the task runs elsewhere.
func On(rank int) Option { return Option{pinned: true, rank: rank} }

// Variant is for an action whose tasks are of many kinds, as an interpreter's are. Placement learns how long each
// variant takes, so that slow tasks are not dealt out in batches because quick ones came before.
func Variant(kind uint16) Option { return Option{variant: kind} }

// Uses releases a promise after n uses. Each task, All, Any or recording that names it is one, and so is each
// Get or View that returns its outcome. With Parts it applies to each part. It panics unless n is positive.
func Uses(n int) Option {
	if n <= 0 {
		panic("promise: Uses needs a positive count; to keep nothing, Release the promise at once")
	}
	return Option{uses: n}
}

func usesOf(options []Option) (uses int) {
	for _, option := range options {
		uses = max(uses, option.uses)
	}
	return uses
}

// call is a task on its way to a scope.
type call struct {
	task    coordinator.Task
	action  *action
	encoder codec.Encoder
	edges   []coordinator.Edge
	err     error
}

var calls = sync.Pool{New: func() any { return &call{} }}

// Arguments stay in the task's descriptor unless they hold a slice larger than this, or are several times as large.
// They are then put in the pool, where they count against the budget.
const largestInlineArgument = 4096

// Exec adds a task and returns the promise of its result. The task runs once every promise in args,
// at any depth, has resolved; if one fails, so does the task. args is copied before Exec returns.
// A program that is far ahead of the executors waits here for them to catch up.
func Exec[A, R any](s Scope, a Action[A, R], args A, options ...Option) Promise[R] {
	return Promise[R]{id: a.submit(s, args, 0, options)}
}

// Parts is Exec for an action that returns a slice of n elements, each of which gets a promise of its own.
// A task that uses one part gets only that part's arrays. It panics unless n is positive.
func Parts[A, T any](s Scope, a Action[A, []T], args A, n int, options ...Option) []Promise[T] {
	if n <= 0 {
		panic("promise: Parts needs a positive count")
	}
	first := a.submit(s, args, n, options)
	parts := make([]Promise[T], n)
	for i := 0; i < n && first != 0; i++ {
		parts[i].id = first + wire.ID(i)
	}
	return parts
}

var errUnregistered = errors.New("unknown action: it was not made by Register")

func (a Action[A, R]) submit(s Scope, args A, parts int, options []Option) wire.ID {
	if a.action == nil {
		return submit(s, nil, nil, parts, options)
	}
	b := takeBox[A, R](a.action)
	b.args = args
	id := submit(s, a.action, unsafe.Pointer(&b.args), parts, options)
	b.giveBack(a.action)
	return id
}

// submit sends a task to its scope. Its arguments start with the number of parts, or 0 for a whole result.
func submit(s Scope, a *action, args unsafe.Pointer, parts int, options []Option) wire.ID {
	c := calls.Get().(*call)
	defer calls.Put(c)
	c.action, c.edges, c.err = a, c.edges[:0], nil
	c.task = coordinator.Task{} // a literal with fields would be built aside and copied, which is slower
	c.task.Outputs, c.task.Rank, c.task.Uses = max(parts, 1), coordinator.Anywhere, usesOf(options)
	for _, option := range options {
		if c.task.Variant |= option.variant; option.need != 0 {
			c.task.Needs = append(c.task.Needs, option.need)
		} else if option.pinned {
			c.task.Rank = option.rank
			if option.rank < 0 {
				c.err = fmt.Errorf("a task was sent to rank %d", option.rank)
			}
		}
	}
	c.encoder.Reset(largestInlineArgument, c)
	if a == nil {
		c.err = errUnregistered
	} else {
		c.task.Action, c.task.Impure = a.id, a.impure
		c.encoder.Uint(uint64(parts))
		a.args.Encode(&c.encoder, args)
		if c.encoder.Err != nil {
			c.err = errors.Join(c.err, c.encoder.Err)
		}
	}
	id := s.submit(c)
	c.encoder.Arrays = nil
	return id
}

func (rt *Runtime) submit(c *call) wire.ID {
	if c.err == nil {
		c.err = rt.check(c)
	}
	var arguments wire.Value
	if c.err == nil && (len(c.encoder.Arrays) > 0 || len(c.encoder.Head) > 4*largestInlineArgument) {
		arguments, c.err = pack(c.encoder.Head, c.encoder.Arrays, rt.copyIn)
	} else {
		c.task.Args = c.encoder.Head
	}

	rt.mu.Lock()
	defer rt.leave()
	if !rt.admit() {
		courier.Release(arguments.Arrays)
		return 0
	}
	c.task.Inputs = c.edges
	if c.err != nil { // an input that has failed, so that the task's other inputs are still used up
		arguments = wire.Value{Failure: failureOf(c.err)}
		c.task.Rank = coordinator.Anywhere
	}
	if arguments.Failure != nil || len(arguments.Arrays) > 0 {
		c.task.Inputs = append([]coordinator.Edge{{ID: rt.put(arguments, 1), Role: wire.Arguments}}, c.edges...)
	}
	return rt.table.Submit(&c.task)
}

func (rt *Runtime) check(c *call) error {
	for _, edge := range c.edges {
		if edge.ID&recordedBit != 0 {
			return fmt.Errorf("task %q uses a promise of a recorded graph outside that graph", c.action.name)
		}
	}
	return rt.checkAction(c)
}

func (rt *Runtime) checkAction(c *call) error {
	if c.task.Rank >= rt.Ranks() {
		return fmt.Errorf("task %q was sent to rank %d, but the ranks are 0 to %d", c.action.name, c.task.Rank, rt.Ranks()-1)
	}
	if c.action.born >= rt.settings.Session {
		return fmt.Errorf("unknown action %q: it was registered after Start, so the other ranks lack it; "+
			"declare it as a package variable", c.action.name)
	}
	return nil
}
