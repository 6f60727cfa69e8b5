package rpc

import (
	"context"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/oriel-hpc/oriel/internal/fault"
)

// Handle is a client's name for something that the server keeps for it. It is never 0.
type Handle int64

type kept struct {
	value any
	users *atomic.Int32 // the client, and the calls that have borrowed it
	free  func()
}

func (k kept) release() {
	if k.users.Add(-1) == 0 {
		k.free()
	}
}

// Keep holds a value until the client releases it or goes. free is called once nothing has borrowed it either.
func (c *Conn) Keep(value any, free func()) Handle {
	c.mu.Lock()
	defer c.mu.Unlock()
	k := kept{value, new(atomic.Int32), free}
	k.users.Store(1)
	c.lastKept++
	c.kept[c.lastKept] = k
	return c.lastKept
}

// KeepFor is [Conn.Keep] in a call whose context is ctx. If that has been cancelled, nobody would hear of the
// handle, so the value is freed at once.
func (c *Conn) KeepFor(ctx context.Context, value any, free func()) Handle {
	handle := c.Keep(value, free)
	if ctx.Err() != nil {
		c.Release(handle)
	}
	return handle
}

// Borrow returns a kept value, which is not freed before done is called.
func Borrow[T any](c *Conn, handle Handle) (value T, done func(), err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	k := c.kept[handle]
	value, ok := k.value.(T)
	if !ok {
		return value, nil, fault.Inputf("it has been closed, or cannot be used for this")
	}
	k.users.Add(1)
	return value, k.release, nil
}

// Release ends the client's hold on a value. A handle that has been released already is ignored.
func (c *Conn) Release(handle Handle) {
	c.mu.Lock()
	k, found := c.kept[handle]
	delete(c.kept, handle)
	c.mu.Unlock()
	if found {
		k.release()
	}
}

// releaseAll begins with the newest, which may have been made from older ones.
func (c *Conn) releaseAll() {
	c.mu.Lock()
	handles := slices.Sorted(maps.Keys(c.kept))
	c.mu.Unlock()
	for _, handle := range slices.Backward(handles) {
		c.Release(handle)
	}
}
