package kernels

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync/atomic"
)

// Parallel calls do(worker, i) for each i in [0, n), handing the items out in
// order to at most max(threads, 1) goroutines, of which the caller's is worker
// 0. Calls with the same worker number never overlap, so it can index scratch
// space. Once ctx ends no further item starts, and its error is returned. No
// call outlives Parallel, and a panic in one is raised in the caller.
func Parallel(ctx context.Context, threads, n int, do func(worker, i int)) error {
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

// Tiles is Parallel over the tiles of r, each at most width by height pixels.
// Tile edges lie on multiples of those sizes, wherever r begins; r has no
// negative coordinates.
func Tiles(ctx context.Context, threads int, r Rect, width, height int, do func(worker int, tile Rect)) error {
	if r.Empty() {
		return ctx.Err()
	}
	left, top := r.X0-r.X0%width, r.Y0-r.Y0%height
	columns, rows := (r.X1-left+width-1)/width, (r.Y1-top+height-1)/height
	return Parallel(ctx, threads, columns*rows, func(worker, i int) {
		x, y := left+i%columns*width, top+i/columns*height
		do(worker, Rect{x, y, x + width, y + height}.Intersect(r))
	})
}

// loop is the state that the workers of one Parallel call share.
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
