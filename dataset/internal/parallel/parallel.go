// Package parallel opens many files side by side.
package parallel

import (
	"cmp"
	"runtime"
	"sync"
	"sync/atomic"
)

// workers counts the goroutines of all calls, so that the pieces of the steps of a series do not multiply them.
var workers atomic.Int64

// Each calls do for the numbers below n on the cores that are free, and returns the error of the least that fails.
// After a failure it starts no more.
func Each(n int, do func(i int) error) error {
	errs := make([]error, n)
	var next atomic.Int64
	work := func() {
		for i := next.Add(1) - 1; i < int64(n); i = next.Add(1) - 1 {
			if errs[i] = do(int(i)); errs[i] != nil {
				next.Store(int64(n))
			}
		}
	}
	var group sync.WaitGroup
	for range n - 1 {
		if workers.Add(1) >= int64(runtime.GOMAXPROCS(0)) {
			workers.Add(-1)
			break
		}
		group.Go(func() {
			defer workers.Add(-1)
			work()
		})
	}
	work()
	group.Wait()
	return cmp.Or(errs...)
}
