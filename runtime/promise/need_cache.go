package promise

import (
	"container/list"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/oriel-hpc/oriel/runtime/buffer"
)

// leastNeedBytes is charged for every need, so that even weightless ones cannot pile up for ever.
const leastNeedBytes = 4096

// needCache is one executor's needs. It has a lock of its own, since needs are built in the background.
type needCache struct {
	pool       *buffer.Pool
	background atomic.Int32 // builds and closes under way
	anyEvicted atomic.Bool

	mu      sync.Mutex
	entries map[string]*needEntry
	idle    list.List // unused entries, least recently used first
	evicted []string  // announced keys that the coordinator has yet to hear are gone
}

type needEntry struct {
	key   string
	ctx   *Context      // holds what the builder allocated, and the needs that it used
	built chan struct{} // closed once the four fields below are set
	state any
	err   error
	bytes int64
	cost  time.Duration

	users     int // the builder is one
	idle      *list.Element
	usable    bool
	announced bool
}

// acquire returns the entry for a key, held, and starts its build if it is new.
func (c *needCache) acquire(e *engine, key string, build func(*Context) (any, error)) *needEntry {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry := c.entries[key]
	if entry == nil {
		entry = &needEntry{key: key, ctx: &Context{engine: e}, built: make(chan struct{}), users: 1}
		if c.entries == nil {
			c.entries = map[string]*needEntry{}
		}
		c.entries[key] = entry
		c.background.Add(1)
		go c.build(entry, build)
	}
	entry.users++
	c.unlist(entry)
	return entry
}

func (c *needCache) build(entry *needEntry, build func(*Context) (any, error)) {
	defer c.finish(entry, now())
	entry.err = errGoexit
	entry.err = entry.ctx.guard(func() error {
		state, err := build(entry.ctx)
		if err != nil {
			return err
		}
		entry.state, entry.bytes = state, leastNeedBytes
		if sized, ok := state.(interface{ Bytes() int64 }); ok {
			entry.bytes = max(sized.Bytes(), leastNeedBytes)
		}
		return c.pool.Reserve(entry.bytes)
	})
}

func (c *needCache) finish(entry *needEntry, began time.Duration) {
	entry.cost = now() - began
	c.mu.Lock()
	if entry.usable = entry.err == nil; !entry.usable {
		c.remove(entry)
	}
	c.mu.Unlock()
	close(entry.built)
	c.release(entry)
	c.background.Add(-1)
}

func (c *needCache) release(entry *needEntry) {
	c.mu.Lock()
	entry.users--
	unused, wanted := entry.users == 0, c.entries[entry.key] == entry
	if unused && wanted {
		entry.idle = c.idle.PushBack(entry)
	}
	c.mu.Unlock()
	if unused && !wanted {
		c.destroy(entry)
	}
}

func (c *needCache) unlist(entry *needEntry) {
	if entry.idle != nil {
		c.idle.Remove(entry.idle)
		entry.idle = nil
	}
}

// remove takes an entry out of the cache. Whoever sees it unused then destroys it.
func (c *needCache) remove(entry *needEntry) {
	if c.entries[entry.key] != entry {
		return
	}
	delete(c.entries, entry.key)
	c.unlist(entry)
	if entry.announced {
		c.evicted = append(c.evicted, entry.key)
		c.anyEvicted.Store(true)
	}
}

// destroy does not wait long for a state's Close: the caller may hold the engine's lock, and Close may want it.
func (c *needCache) destroy(entry *needEntry) {
	_ = c.pool.Reserve(-entry.bytes) // giving back cannot fail
	closer, ok := entry.state.(io.Closer)
	if !ok {
		entry.ctx.end()
		return
	}
	closed := make(chan struct{})
	c.background.Add(1)
	go func() {
		defer c.background.Add(-1)
		defer close(closed)
		defer entry.ctx.end()
		_ = entry.ctx.guard(closer.Close) // no task is left to fail
	}()
	select {
	case <-closed:
	case <-time.After(time.Second):
	}
}

// evict removes the entry that choose returns under the lock, if any, and reports whether there was one.
func (c *needCache) evict(choose func() *needEntry) bool {
	c.mu.Lock()
	entry := choose()
	if entry == nil {
		c.mu.Unlock()
		return false
	}
	c.remove(entry)
	unused := entry.users == 0
	if !entry.usable && entry.users == 1 {
		entry.ctx.interrupt() // only its builder still wants it
	}
	c.mu.Unlock()
	if unused {
		c.destroy(entry)
	}
	return true
}

func (c *needCache) forget(key string) { c.evict(func() *needEntry { return c.entries[key] }) }

func (c *needCache) evictOne() bool {
	return c.evict(func() *needEntry {
		if oldest := c.idle.Front(); oldest != nil {
			return oldest.Value.(*needEntry)
		}
		return nil
	})
}

// clear evicts everything, and reports whether the builders stopped in time.
func (c *needCache) clear(patience time.Duration) bool {
	anyEntry := func() *needEntry {
		for _, entry := range c.entries {
			entry.ctx.interrupt()
			return entry
		}
		return nil
	}
	for deadline := now() + patience; now() < deadline; {
		if c.evict(anyEntry) {
			continue
		}
		if c.background.Load() == 0 && c.count() == 0 {
			return true
		}
		time.Sleep(time.Millisecond)
	}
	return false
}

// announce reports whether an entry is built and news to the coordinator.
func (c *needCache) announce(entry *needEntry) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	news := entry.usable && !entry.announced && c.entries[entry.key] == entry
	entry.announced = entry.announced || news
	return news
}

func (c *needCache) takeEvicted() (keys []string) {
	if !c.anyEvicted.Load() {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.anyEvicted.Store(false)
	keys, c.evicted = c.evicted, nil
	return keys
}

func (c *needCache) count() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.entries)
}
