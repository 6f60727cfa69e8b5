// Package spare keeps large scratch space from one piece of work to the next.
package spare

import (
	"slices"
	"sync"
	"time"
)

// Pool is like [sync.Pool], but forgets values when they have been idle for a moment, and not when garbage is collected.
// A data set is worked through patch by patch, on new goroutines and with frequent collections, which would lose a
// sync.Pool's values again and again. The zero Pool is ready for use.
type Pool[T any] struct {
	mu       sync.Mutex
	values   []*T
	idle     int // so many of the first values have not been taken since the last sweep
	sweeping bool
}

// sweepEvery is longer than the pause between two patches, and short beside a stage that takes much memory.
const sweepEvery = 25 * time.Millisecond

// Get returns the value that was put last, or else a new zero one.
func (p *Pool[T]) Get() *T {
	p.mu.Lock()
	defer p.mu.Unlock()
	last := len(p.values) - 1
	if last < 0 {
		return new(T)
	}
	value := p.values[last]
	p.values[last] = nil
	p.values, p.idle = p.values[:last], min(p.idle, last)
	return value
}

// Put offers a value to a later Get.
func (p *Pool[T]) Put(value *T) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.values = append(p.values, value); !p.sweeping {
		p.sweeping = true
		time.AfterFunc(sweepEvery, p.sweep)
	}
}

func (p *Pool[T]) sweep() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.values = slices.Delete(p.values, 0, p.idle)
	if p.idle, p.sweeping = len(p.values), len(p.values) > 0; p.sweeping {
		time.AfterFunc(sweepEvery, p.sweep)
	}
}
