package field

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// watchedRun is a simulation in which nothing happens.
type watchedRun struct{ watchers atomic.Int32 }

func (r *watchedRun) Changed() <-chan struct{} { return nil }

func (r *watchedRun) Watch() func() {
	r.watchers.Add(1)
	return func() { r.watchers.Add(-1) }
}

func TestAStalledBrowserDoesNotCountAsWatching(t *testing.T) {
	run := new(watchedRun)
	synctest.Test(t, func(t *testing.T) {
		expect := func(watchers int32, when string) {
			time.Sleep(2 * watchPatience)
			if got := run.watchers.Load(); got != watchers {
				t.Errorf("%s, there are %d watchers", when, got)
			}
		}
		p := newScheduler(nil)
		go follow(t.Context(), run, p)
		expect(1, "at first")
		for range maxInFlight {
			p.slots <- struct{}{}
		}
		expect(0, "with no picture acknowledged")
		p.acknowledge()
		expect(1, "once the browser has caught up")
	})
	if run.watchers.Load() != 0 {
		t.Error("a browser that has left still watches")
	}
}
