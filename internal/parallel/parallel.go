// Package parallel spreads the items of a loop over goroutines.
package parallel

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync/atomic"
)

// Do calls do(worker, i) for each i in [0, n), handing the items out in
// order to at most max(threads, 1) goroutines, of which the caller's is worker
// 0. Calls with the same worker number never overlap, so it can index scratch
// space. Once ctx ends no further item starts, and its error is returned. No
// call outlives Do, and a panic in one is raised in the caller.
func Do(ctx context.Context, threads, n int, do func(worker, i int)) error {
	if n <= 0 {
		return ctx.Err()
	}
	l := &loop{cancelled: ctx.Done(), n: int64(n), do: do, finished: make(chan struct{})}
	for worker := 1; worker < min(threads, n); worker++ {
		go l.work(worker)
	}
	l.work(0)
	// Waiting for items, not goroutines, means that a helper which has not yet
	// been given a processor delays nobody.
	<-l.finished
	if failure := l.failure.Load(); failure != nil {
		panic(*failure)
	}
	return ctx.Err()
}

// Each is [Do] on all cores, for work that is not cancelled.
func Each(n int, do func(i int)) {
	_ = Do(context.Background(), runtime.GOMAXPROCS(0), n, func(_, i int) { do(i) }) // only the context can fail
}

// Ranges is [Each] for many cheap items: it calls do with ranges that together are [0, n).
func Ranges(n int, do func(lo, hi int)) {
	const rangesPerCore = 16
	ranges := min(n, rangesPerCore*runtime.GOMAXPROCS(0))
	Each(ranges, func(i int) { do(i*n/ranges, (i+1)*n/ranges) })
}

// loop is the state that the workers of one Do call share.
type loop struct {
	cancelled   <-chan struct{}
	n           int64
	do          func(worker, i int)
	taken, done atomic.Int64
	failure     atomic.Pointer[string]
	finished    chan struct{} // closed when all n items are done or passed over
}

func (l *loop) work(worker int) {
	var count int64
	for i := l.taken.Add(1) - 1; i < l.n; i = l.taken.Add(1) - 1 {
		count++
		if !l.stopped() {
			l.call(worker, int(i))
		}
	}
	if count > 0 && l.done.Add(count) == l.n {
		close(l.finished)
	}
}

func (l *loop) stopped() bool {
	select {
	case <-l.cancelled:
		return true
	default:
		return l.failure.Load() != nil
	}
}

func (l *loop) call(worker, i int) {
	defer func() {
		if cause := recover(); cause != nil {
			failure := fmt.Sprintf("%v\n%s", cause, debug.Stack())
			l.failure.CompareAndSwap(nil, &failure)
		}
	}()
	l.do(worker, i)
}
