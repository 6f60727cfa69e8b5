// Package needs keeps one executor's costly states: built in the background, shared by its tasks,
// and evicted when memory runs short.
package needs

import (
	"container/list"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/oriel-hpc/oriel/runtime/buffer"
)

// leastBytes is charged for every state, so that even weightless ones cannot pile up for ever.
const leastBytes = 4096

// Cache holds states by key. It is safe for concurrent use.
type Cache struct {
	Pool *buffer.Pool // whose budget the states count against

	background atomic.Int32 // builds and closes under way
	anyEvicted atomic.Bool

	mu      sync.Mutex
	entries map[string]*Entry
	idle    list.List // unused entries, least recently used first
	evicted []string  // announced keys that the coordinator has yet to hear are gone
}

// Builder makes one state, and holds the memory and the other states that it used until End.
type Builder interface {
	Build() (state any, err error)
	Guard(func() error) error // turns a panic into an error
	Interrupt()
	End(passing bool) // passing says that no user wanted the state for long, so what it used is evicted first too
}

// Entry is a state in the cache.
type Entry struct {
	Key   string
	Built chan struct{} // closed once the four fields below are set
	State any
	Err   error
	Cost  time.Duration
	bytes int64

	builder   Builder
	users     int // the builder is one
	idle      *list.Element
	usable    bool
	lasting   bool // since it was last idle, it has had a user that was not just passing through data
	announced bool
}

// Acquire returns the entry for a key, held, and starts its build if it is new.
func (c *Cache) Acquire(key string, newBuilder func() Builder) *Entry {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry := c.entries[key]
	if entry == nil {
		entry = &Entry{Key: key, Built: make(chan struct{}), builder: newBuilder(), users: 1}
		if c.entries == nil {
			c.entries = map[string]*Entry{}
		}
		c.entries[key] = entry
		c.background.Add(1)
		go c.build(entry)
	}
	if entry.users++; entry.idle != nil {
		entry.lasting = false
	}
	c.unlist(entry)
	return entry
}

var errGoexit = errors.New("the builder of a need called runtime.Goexit, as t.Fatal does")

func (c *Cache) build(entry *Entry) {
	defer c.finish(entry, time.Now())
	entry.Err = errGoexit
	entry.Err = entry.builder.Guard(func() error {
		state, err := entry.builder.Build()
		if err != nil {
			return err
		}
		entry.State, entry.bytes = state, leastBytes
		if sized, ok := state.(interface{ Bytes() int64 }); ok {
			entry.bytes = max(sized.Bytes(), leastBytes)
		}
		return c.Pool.Reserve(entry.bytes)
	})
}

func (c *Cache) finish(entry *Entry, began time.Time) {
	entry.Cost = time.Since(began)
	c.mu.Lock()
	if entry.usable = entry.Err == nil; !entry.usable {
		c.remove(entry)
	}
	c.mu.Unlock()
	// The builder lets go first, or a state whose users had finished might seem in use, and another be evicted for it.
	c.release(entry)
	close(entry.Built)
	c.background.Add(-1)
}

// Release undoes Acquire. A state that all its users needed only in passing is the first to be evicted, not the last.
func (c *Cache) Release(entry *Entry, passing bool) {
	c.mu.Lock()
	entry.lasting = entry.lasting || !passing
	c.mu.Unlock()
	c.release(entry)
}

func (c *Cache) release(entry *Entry) {
	c.mu.Lock()
	entry.users--
	unused, wanted := entry.users == 0, c.entries[entry.Key] == entry
	if unused && wanted && !entry.lasting {
		entry.idle = c.idle.PushFront(entry)
	} else if unused && wanted {
		entry.idle = c.idle.PushBack(entry)
	}
	c.mu.Unlock()
	if unused && !wanted {
		c.destroy(entry)
	}
}

func (c *Cache) unlist(entry *Entry) {
	if entry.idle != nil {
		c.idle.Remove(entry.idle)
		entry.idle = nil
	}
}

// remove takes an entry out of the cache. Whoever sees it unused then destroys it.
func (c *Cache) remove(entry *Entry) {
	if c.entries[entry.Key] != entry {
		return
	}
	delete(c.entries, entry.Key)
	c.unlist(entry)
	if entry.announced {
		c.evicted = append(c.evicted, entry.Key)
		c.anyEvicted.Store(true)
	}
}

// destroy does not wait long for a state's Close: the caller may hold the engine's lock, and Close may want it.
func (c *Cache) destroy(entry *Entry) {
	_ = c.Pool.Reserve(-entry.bytes) // giving back cannot fail
	closer, ok := entry.State.(io.Closer)
	if !ok {
		entry.builder.End(!entry.lasting)
		return
	}
	closed := make(chan struct{})
	c.background.Add(1)
	go func() {
		defer c.background.Add(-1)
		defer close(closed)
		defer entry.builder.End(!entry.lasting)
		_ = entry.builder.Guard(closer.Close) // no task is left to fail
	}()
	select {
	case <-closed:
	case <-time.After(time.Second):
	}
}

// evict removes the entry that choose returns under the lock, if any, and reports whether there was one.
func (c *Cache) evict(choose func() *Entry) bool {
	c.mu.Lock()
	entry := choose()
	if entry == nil {
		c.mu.Unlock()
		return false
	}
	c.remove(entry)
	unused := entry.users == 0
	if !entry.usable && entry.users == 1 {
		entry.builder.Interrupt() // only its builder still wants it
	}
	c.mu.Unlock()
	if unused {
		c.destroy(entry)
	}
	return true
}

// Forget evicts a state as soon as nothing holds it.
func (c *Cache) Forget(key string) { c.evict(func() *Entry { return c.entries[key] }) }

// EvictOne evicts the state that has been unused for longest, and reports whether there was one.
func (c *Cache) EvictOne() bool {
	return c.evict(func() *Entry {
		if oldest := c.idle.Front(); oldest != nil {
			return oldest.Value.(*Entry)
		}
		return nil
	})
}

// Clear evicts everything, and reports whether the builders stopped in time.
func (c *Cache) Clear(patience time.Duration) bool {
	anyEntry := func() *Entry {
		for _, entry := range c.entries {
			entry.builder.Interrupt()
			return entry
		}
		return nil
	}
	for began := time.Now(); time.Since(began) < patience; {
		if c.evict(anyEntry) {
			continue
		}
		if c.background.Load() == 0 && c.Len() == 0 {
			return true
		}
		time.Sleep(time.Millisecond)
	}
	return false
}

// Announce reports whether an entry is built and news to the coordinator.
func (c *Cache) Announce(entry *Entry) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	news := entry.usable && !entry.announced && c.entries[entry.Key] == entry
	entry.announced = entry.announced || news
	return news
}

// TakeEvicted returns the announced keys that have been evicted since it was last called.
func (c *Cache) TakeEvicted() (keys []string) {
	if !c.anyEvicted.Load() {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.anyEvicted.Store(false)
	keys, c.evicted = c.evicted, nil
	return keys
}

// Len returns the number of states, built or being built.
func (c *Cache) Len() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.entries)
}
