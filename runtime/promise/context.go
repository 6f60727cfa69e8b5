package promise

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/oriel-hpc/oriel/runtime/buffer"
	"github.com/oriel-hpc/oriel/runtime/wire"
	"github.com/oriel-hpc/oriel/runtime/wire/codec"
)

// Context is what an action, or the builder of a need, knows of its executor. It is a [context.Context]
// that ends when the task is cancelled or over. The action's goroutines may share it.
type Context struct {
	engine *engine

	cancelled atomic.Bool
	mu        sync.Mutex
	inner     context.Context // made on demand, as most tasks never ask
	cancel    context.CancelFunc
	ended     bool
	holdings  []holding
	needs     []*needEntry
	waited    time.Duration // for needs, which says nothing about the action
}

// holding is a pinned range that the action can see, and so can return without a copy.
type holding struct {
	wire.Array
	owned   bool       // the action may write it
	final   bool       // its owner never will
	kept    [][2]int64 // the ranges that outputs have
	keptEnd int64
}

// Rank returns the executor's rank.
func (c *Context) Rank() int { return c.engine.rank }

// Threads returns how many goroutines the task should keep busy.
func (c *Context) Threads() int { return c.engine.share.threads }

// Memory returns the executor's budget in bytes, for arrays and needs together.
func (c *Context) Memory() int64 { return c.engine.pool.Budget() }

// NodeRank returns this executor's place among those on its node, from 0.
func (c *Context) NodeRank() int { return c.engine.share.nodeRank }

// NodeRanks returns the number of executors on this node.
func (c *Context) NodeRanks() int { return c.engine.share.nodeRanks }

// Deadline reports that there is none.
func (c *Context) Deadline() (time.Time, bool) { return time.Time{}, false }

// Done is closed when the task is cancelled or over.
func (c *Context) Done() <-chan struct{} { return c.standard().Done() }

// Value serves package context, and holds nothing else.
func (c *Context) Value(key any) any {
	if key == (sessionKey{}) {
		return c.engine.session
	}
	return c.standard().Value(key)
}

// sessionKey finds the session that a context's task belongs to.
type sessionKey struct{}

// Err returns context.Canceled once the task is cancelled or over. It is cheap enough for an inner loop.
func (c *Context) Err() error {
	if c.cancelled.Load() {
		return c.standard().Err()
	}
	return nil
}

func (c *Context) standard() context.Context {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.inner == nil {
		c.inner, c.cancel = context.WithCancel(context.Background())
		if c.cancelled.Load() {
			c.cancel()
		}
	}
	return c.inner
}

func (c *Context) interrupt() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.interruptLocked()
}

func (c *Context) interruptLocked() {
	c.cancelled.Store(true)
	if c.cancel != nil {
		c.cancel()
	}
}

// seal keeps a goroutine that the action left running from adding to what the task holds.
func (c *Context) seal() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ended = true
}

// end lets go of everything that the task held.
func (c *Context) end() {
	c.mu.Lock()
	c.interruptLocked()
	c.ended = true
	holdings, needs := c.holdings, c.needs
	c.holdings, c.needs = nil, nil
	c.mu.Unlock()
	for _, h := range holdings {
		h.Block.Unpin()
	}
	for _, n := range needs {
		c.engine.needs.release(n)
	}
}

// abort is the panic that carries an error out of a decoder.
type abort struct{ err error }

// guard turns a panic in f into an error.
func (c *Context) guard(f func() error) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case abort:
			err = r.err
		case interface{ Addr() uintptr }:
			err = fmt.Errorf("memory fault on rank %d, as from writing to an argument that was not passed with Move: %v\n\n%s",
				c.Rank(), r, debug.Stack())
		default:
			err = fmt.Errorf("panic on rank %d: %v\n\n%s", c.Rank(), r, debug.Stack())
		}
	}()
	return f()
}

var errGoexit = errors.New("runtime.Goexit was called, as t.Fatal does")

var errEnded = errors.New("the task that this context belongs to is over")

// Alloc returns n elements from the executor's pool, outside the Go heap, aligned to 256 bytes and not zeroed.
// Returning the slice, or parts of it, costs no copy, and what is not returned goes back to the pool.
// In the builder of a need, the slice lasts as long as the need. T must hold no pointers.
func Alloc[T any](ctx *Context, n int) ([]T, error) {
	t := reflect.TypeFor[T]()
	if !codec.PointerFree(t) {
		return nil, fmt.Errorf("cannot allocate %v outside the Go heap, since it holds pointers", t)
	}
	if n < 0 || int64(n) > buffer.MaxSize/max(int64(t.Size()), 1) {
		return nil, fmt.Errorf("cannot allocate %d elements of %v", n, t)
	}
	data, err := ctx.alloc(int64(n) * int64(t.Size()))
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), n), nil
}

func (c *Context) alloc(size int64) ([]byte, error) {
	block, err := c.engine.pool.Alloc(size)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ended {
		block.Unpin()
		return nil, errEnded
	}
	c.holdings = append(c.holdings, holding{Array: wire.Array{Block: block, Size: size}, owned: true})
	return block.Bytes(), nil
}
