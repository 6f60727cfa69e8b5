package data

import (
	"errors"
	"io"
	"maps"
	"sync"
	"sync/atomic"

	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Key names something that belongs to a step.
type Key interface{ Owner() StepID }

// Cache keeps on each executor what has been read or built for a step, until that closes or the budget evicts it.
// Its values are the states of a [promise.Need], and may have the same methods Bytes and Close.
type Cache[K Key, V any] struct {
	need promise.Need[K, *cached[V]]
}

// NewCache registers a cache, and so belongs in a package variable.
func NewCache[K Key, V any](name string, build func(*promise.Context, K) (V, error)) *Cache[K, V] {
	c := new(Cache[K, V])
	c.need = promise.NewNeed(name, func(ctx *promise.Context, key K) (*cached[V], error) {
		index, err := indexes.Get(ctx, key.Owner())
		if err != nil {
			return nil, err
		}
		entry := &cached[V]{index: index, listing: &listing{key, func(ctx *promise.Context) { c.need.Forget(ctx, key) }}}
		if err = index.add(entry.listing); err == nil {
			entry.value, err = build(ctx, key)
		}
		if err != nil {
			index.remove(entry.listing)
			return nil, err
		}
		return entry, nil
	})
	return c
}

// Get returns a value, which is built if the executor lacks it. It stays until ctx ends.
func (c *Cache[K, V]) Get(ctx *promise.Context, key K) (value V, err error) {
	entry, err := c.need.Get(ctx, key)
	if err != nil {
		return value, err
	}
	return entry.value, nil
}

// Prefetch starts building a value, if the executor lacks it, and does not wait.
func (c *Cache[K, V]) Prefetch(ctx *promise.Context, key K) { c.need.Prefetch(ctx, key) }

// Drop evicts a value as soon as nothing uses it.
func (c *Cache[K, V]) Drop(ctx *promise.Context, key K) { c.need.Forget(ctx, key) }

// Forget evicts those of a step's values whose keys are stale, as soon as nothing uses them.
func (c *Cache[K, V]) Forget(ctx *promise.Context, step StepID, stale func(K) bool) {
	Forget(ctx, step, func(key Key) bool {
		own, ok := key.(K)
		return ok && stale(own)
	})
}

type cached[V any] struct {
	value   V
	index   *index
	listing *listing
}

func (c *cached[V]) Bytes() int64 {
	if sized, ok := any(c.value).(interface{ Bytes() int64 }); ok {
		return sized.Bytes()
	}
	return 0
}

func (c *cached[V]) Close() error {
	c.index.remove(c.listing)
	if closer, ok := any(c.value).(io.Closer); ok {
		return closer.Close()
	}
	return nil
}

// index lists what an executor has cached of one step. Each entry holds it, so it is not evicted before them.
type index struct {
	step     StepID
	mu       sync.Mutex
	listings map[*listing]bool
}

type listing struct {
	key    Key
	forget func(*promise.Context)
}

var indexes = promise.NewNeed("data.index", func(_ *promise.Context, step StepID) (*index, error) {
	if step.closed() {
		return nil, errClosed
	}
	return &index{step: step, listings: map[*listing]bool{}}, nil
})

func (x *index) add(l *listing) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.step.closed() {
		return errClosed
	}
	x.listings[l] = true
	return nil
}

func (x *index) remove(l *listing) {
	x.mu.Lock()
	defer x.mu.Unlock()
	delete(x.listings, l)
}

// Forget is [Cache.Forget] for all caches.
func Forget(ctx *promise.Context, step StepID, stale func(Key) bool) {
	x, err := indexes.Get(ctx, step)
	if err != nil {
		return // the executor holds nothing of the step, or the task has been cancelled
	}
	x.mu.Lock()
	listings := maps.Clone(x.listings)
	x.mu.Unlock()
	for l := range listings {
		if stale(l.key) {
			l.forget(ctx)
		}
	}
}

// StepID is the number of a step, which no other has.
type StepID int64

// lastClosed remembers the steps that closed lately. A read in the background may
// outlive its step for a moment, and must then leave nothing that nobody will free.
var lastClosed [256]atomic.Int64

func (s StepID) slot() *atomic.Int64 { return &lastClosed[int(s)%len(lastClosed)] }

func (s StepID) closed() bool { return s.slot().Load() == int64(s) }

var errClosed = errors.New("the time step has been closed")

var closeStep = NewBroadcast("data.close", func(ctx *promise.Context, _ Part, step StepID) error {
	step.slot().Store(int64(step))
	Forget(ctx, step, func(Key) bool { return true })
	indexes.Forget(ctx, step)
	dropHoldings(func(m Mesh) bool { return m.Set.Step == step })
	freeResults(func(n stageName) bool { return n.Set.Step == step })
	dropGrids(func(k gridKey) bool { return k.step == step })
	dropMailboxes(func(m Mail) bool { return m.Step == step })
	return nil
})
