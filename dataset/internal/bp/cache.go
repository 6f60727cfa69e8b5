package bp

import (
	"fmt"
	"slices"
	"sync"
)

// Threads read parts of one compressed block at the same time, and ranges of it are read one after another. The process
// therefore keeps the blocks that it used last: a few however large they are, as a vector's components are read in turn.
const (
	keptBytes  = 32 << 20
	keptAlways = 3
)

type keptValues struct {
	key   string
	bytes int
	get   func() ([]byte, error)
}

var kept struct {
	sync.Mutex
	values []*keptValues // the one that was used last comes last
}

// decompressed returns what a request asks for, in memory that must not be changed.
func decompressed(r readRequest) ([]byte, error) {
	wanted := &keptValues{key: fmt.Sprint(r), bytes: (r.To - r.From) * r.Type.Size()}
	wanted.get = sync.OnceValues(func() ([]byte, error) {
		values := make([]byte, wanted.bytes)
		return values, readValues(r, values)
	})
	found := keep(wanted)
	values, err := found.get()
	if err != nil {
		kept.Lock()
		defer kept.Unlock()
		kept.values = slices.DeleteFunc(kept.values, func(k *keptValues) bool { return k == found })
	}
	return values, err
}

// keep returns the entry with the key of the given one, which it adds if there is none.
func keep(k *keptValues) *keptValues {
	kept.Lock()
	defer kept.Unlock()
	if at := slices.IndexFunc(kept.values, func(other *keptValues) bool { return other.key == k.key }); at >= 0 {
		k = kept.values[at]
		kept.values = slices.Delete(kept.values, at, at+1)
	}
	kept.values = append(kept.values, k)
	for i, bytes := len(kept.values)-1, 0; i >= 0; i-- {
		if bytes += kept.values[i].bytes; bytes > keptBytes && len(kept.values)-i > keptAlways {
			kept.values = slices.Delete(kept.values, 0, i+1)
			break
		}
	}
	return k
}
