package promise

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/oriel-hpc/oriel/runtime/buffer"
	"github.com/oriel-hpc/oriel/runtime/internal/needs"
)

// activity is what a task, a need or a Get holds on its rank, from begin to end.
type activity struct {
	engine *engine
	ctx    *Context

	cancelled atomic.Bool
	mu        sync.Mutex
	inner     context.Context // made on demand, as most tasks never ask
	cancel    context.CancelFunc
	sealed    bool
	holdings  []holding
	needs     []*needs.Entry
	reserved  int64
	passing   bool          // the needs that it lets go of are the first to be evicted
	waited    time.Duration // for needs, which says nothing about the action
}

// holding is a pinned range that the action can see, and so can return without a copy.
type holding struct {
	block   *buffer.Block
	offset  int64
	data    []byte // as the action sees it; nil on a device
	owned   bool   // the action may write it
	final   bool   // its owner never will
	keptEnd int64  // of the ranges that outputs have
}

var errEnded = errors.New("the task that this context belongs to is over")

func (a *activity) begin(e *engine) {
	ctx := new(Context)
	if a.ctx = ctx; a.engine == nil { // a goroutine that an earlier task left running may be reading it
		a.engine = e
	}
	ctx.activity.Store(a)
}

func (a *activity) interrupt() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.cancelled.Store(true); a.cancel != nil {
		a.cancel()
	}
}

// seal keeps a goroutine that the action left running from adding to what the task holds.
func (a *activity) seal() {
	if a.sealed { // only the activity's own goroutine writes it
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.sealed = true
}

// end cuts the context loose, and lets go of everything that was held. The activity may then begin again.
func (a *activity) end() {
	a.mu.Lock()
	if a.ctx.activity.Store(&a.engine.over); a.cancel != nil {
		a.cancel()
	}
	if a.cancelled.Load() { // a store costs far more
		a.cancelled.Store(false)
	}
	a.inner, a.cancel, a.sealed, a.waited = nil, nil, false, 0
	a.mu.Unlock()
	for i := range a.holdings {
		a.holdings[i].block.Unpin()
	}
	for _, entry := range a.needs {
		a.engine.needs.Release(entry, a.passing)
	}
	if a.reserved > 0 {
		_ = a.engine.pool.Reserve(-a.reserved) // giving back cannot fail
		a.reserved = 0
	}
	clear(a.needs)
	a.holdings, a.needs = a.holdings[:0], a.needs[:0]
}

// abort is the panic that carries an error out of a decoder.
type abort struct{ err error }

// guard turns a panic in f into an error.
func (a *activity) guard(f func() error) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case abort:
			err = r.err
		case interface{ Addr() uintptr }:
			err = fmt.Errorf("memory fault on rank %d, as from writing to an argument that was not passed with Move\n\n%s",
				a.engine.rank, debug.Stack())
		default:
			err = fmt.Errorf("panic on rank %d: %v\n\n%s", a.engine.rank, r, debug.Stack())
		}
	}()
	return f()
}
