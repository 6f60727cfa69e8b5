package recent

import (
	"slices"
	"sync"
)

// Cache keeps the few values that were used last. Its limits must not change once it is in use.
type Cache[K comparable, V any] struct {
	// It keeps Least values whatever their size, and more for as long as they fit in Bytes.
	Least, Bytes int

	mutex sync.Mutex
	kept  []*cached[K, V] // the one that was used last comes last
}

type cached[K comparable, V any] struct {
	key   K
	bytes int
	get   func() (V, error)
}

// Get returns what is kept under a key, or else makes it once, however many ask. Failures are not kept, since a file
// that is still being written may be whole the next time.
func (c *Cache[K, V]) Get(key K, bytes int, create func() (V, error)) (V, error) {
	entry := c.keep(&cached[K, V]{key, max(1, bytes), sync.OnceValues(create)})
	value, err := entry.get()
	if err != nil {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		c.kept = slices.DeleteFunc(c.kept, func(other *cached[K, V]) bool { return other == entry })
	}
	return value, err
}

// keep returns the entry that has the key of the given one, which it adds if there is none.
func (c *Cache[K, V]) keep(entry *cached[K, V]) *cached[K, V] {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if at := slices.IndexFunc(c.kept, func(other *cached[K, V]) bool { return other.key == entry.key }); at >= 0 {
		entry = c.kept[at]
		c.kept = slices.Delete(c.kept, at, at+1)
	}
	c.kept = append(c.kept, entry)
	bytes := 0
	for i, other := range slices.Backward(c.kept) {
		if bytes += other.bytes; bytes > c.Bytes && len(c.kept)-i > c.Least {
			c.kept = slices.Delete(c.kept, 0, i+1)
			break
		}
	}
	return entry
}
