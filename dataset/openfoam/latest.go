package openfoam

import (
	"slices"
	"sync"
)

// latest remembers the few things that were made last.
type latest[K comparable, V any] struct {
	mutex sync.Mutex
	kept  []made[K, V] // the one that was used last comes last
}

type made[K comparable, V any] struct {
	key K
	get func() (V, error)
}

// get returns what is remembered under a key, or else makes it once, however many ask. At most so many things are kept.
func (r *latest[K, V]) get(key K, most int, create func() (V, error)) (V, error) {
	r.mutex.Lock()
	m := made[K, V]{key, sync.OnceValues(create)}
	if at := slices.IndexFunc(r.kept, func(m made[K, V]) bool { return m.key == key }); at >= 0 {
		m = r.kept[at]
		r.kept = slices.Delete(r.kept, at, at+1)
	}
	r.kept = append(slices.Delete(r.kept, 0, max(0, len(r.kept)+1-most)), m)
	r.mutex.Unlock()
	value, err := m.get()
	if err != nil { // a file that is still being written may be whole the next time
		r.mutex.Lock()
		defer r.mutex.Unlock()
		r.kept = slices.DeleteFunc(r.kept, func(m made[K, V]) bool { return m.key == key })
	}
	return value, err
}
