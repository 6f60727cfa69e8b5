package promise

import (
	"context"

	"github.com/oriel-hpc/oriel/runtime/buffer"
)

// Scoped calls do with a context of its own, so that the arrays and needs that do takes are held only until it
// returns. A task can thus pass through more data than its budget holds. What do took is then the first to be
// evicted, so a pass that does not fit keeps its beginning for the next, and leaves other needs alone.
func (c *Context) Scoped(do func(*Context) error) error {
	if err := c.Err(); err != nil {
		return err
	}
	inner := new(activity)
	inner.begin(c.engine())
	inner.passing = true
	defer inner.end()
	defer context.AfterFunc(c, inner.interrupt)()
	return do(inner.ctx)
}

// Reserve counts memory that is about to be taken outside the pool against the budget, and makes room for it first.
// It stays counted as long as an array from [Alloc] would.
func (c *Context) Reserve(bytes int64) error {
	pool := c.engine().pool
	err := pool.Reserve(bytes)
	a := c.lock()
	defer a.mu.Unlock()
	if a.sealed {
		_ = pool.Reserve(-bytes) // giving back cannot fail
		return errEnded
	}
	a.reserved += bytes
	return err
}

// Stash is read-only bytes on an executor that outlive the task which made them, until they are freed. They count
// against the budget, and go to disk past half of it. Unlike a need's state, they are never evicted.
type Stash = buffer.Stash

// NewStash returns a stash with a copy of data.
func NewStash(ctx *Context, data []byte) (*Stash, error) { return ctx.engine().pool.Stash(data) }
