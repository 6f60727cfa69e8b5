package promise

import (
	"context"
	"fmt"
	"reflect"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/oriel-hpc/oriel/runtime/buffer"
	"github.com/oriel-hpc/oriel/runtime/wire/codec"
)

// Context is what an action, or the builder of a need, knows of its executor. It is a [context.Context]
// that ends when the task is cancelled or over. The action's goroutines may share it.
type Context struct {
	// A context may outlive its task, so each task needs a new one. All else about a task is used again.
	activity atomic.Pointer[activity]
}

func (c *Context) engine() *engine { return c.activity.Load().engine }

// lock returns the context's activity, locked.
func (c *Context) lock() *activity {
	for {
		a := c.activity.Load()
		if a.mu.Lock(); c.activity.Load() == a {
			return a
		}
		a.mu.Unlock()
	}
}

// Rank returns the executor's rank.
func (c *Context) Rank() int { return c.engine().rank }

// Threads returns how many goroutines the task should keep busy.
func (c *Context) Threads() int { return c.engine().share.threads }

// Memory returns the executor's budget in bytes, for arrays and needs together.
func (c *Context) Memory() int64 { return c.engine().pool.Budget() }

// NodeRank returns this executor's place among those on its node, from 0.
func (c *Context) NodeRank() int { return c.engine().share.nodeRank }

// NodeRanks returns the number of executors on this node.
func (c *Context) NodeRanks() int { return c.engine().share.nodeRanks }

// Deadline reports that there is none.
func (c *Context) Deadline() (time.Time, bool) { return time.Time{}, false }

// Done is closed when the task is cancelled or over.
func (c *Context) Done() <-chan struct{} { return c.standard().Done() }

// Value serves package context, and holds nothing else.
func (c *Context) Value(key any) any {
	if key == (sessionKey{}) {
		return c.engine().settings.Session
	}
	return c.standard().Value(key)
}

// sessionKey finds the session that a context's task belongs to.
type sessionKey struct{}

// Err returns context.Canceled once the task is cancelled or over. It is cheap enough for an inner loop.
func (c *Context) Err() error {
	if a := c.activity.Load(); !a.cancelled.Load() && c.activity.Load() == a {
		return nil
	}
	return c.standard().Err()
}

func (c *Context) standard() context.Context {
	a := c.lock()
	defer a.mu.Unlock()
	if a.inner == nil {
		a.inner, a.cancel = context.WithCancel(context.Background())
		if a.cancelled.Load() {
			a.cancel()
		}
	}
	return a.inner
}

// Alloc returns n elements from the executor's pool, outside the Go heap, aligned to 256 bytes and not zeroed.
// Returning the slice, or parts of it, costs no copy, and what is not returned goes back to the pool.
// In the builder of a need, the slice lasts as long as the need. T must hold no pointers.
func Alloc[T any](ctx *Context, n int) ([]T, error) { return AllocToFill[T](ctx, n, 0) }

// AllocToFill is [Alloc] for an array whose first elements the task is about to write. If they take megabytes, that is
// several times as quick, since they do not get their memory a small page at a time.
func AllocToFill[T any](ctx *Context, n, first int) ([]T, error) {
	t := reflect.TypeFor[T]()
	if !codec.PointerFree(t) {
		return nil, fmt.Errorf("cannot allocate %v outside the Go heap, since it holds pointers", t)
	}
	if n < 0 || int64(n) > buffer.MaxSize/max(int64(t.Size()), 1) {
		return nil, fmt.Errorf("cannot allocate %d elements of %v", n, t)
	}
	data, err := ctx.alloc(int64(n)*int64(t.Size()), int64(min(first, n))*int64(t.Size()))
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), n), nil
}

func (c *Context) alloc(size, filled int64) ([]byte, error) {
	block, err := c.engine().pool.Alloc(size)
	if err != nil {
		return nil, err
	}
	block.Prepare(filled)
	data := block.Bytes()
	if err := c.hold(holding{block: block, data: data, owned: true}); err != nil {
		return nil, err
	}
	return data, nil
}

// hold has the task unpin a block when it ends.
func (c *Context) hold(h holding) error {
	a := c.lock()
	defer a.mu.Unlock()
	if a.sealed {
		h.block.Unpin()
		return errEnded
	}
	a.holdings = append(a.holdings, h)
	return nil
}
