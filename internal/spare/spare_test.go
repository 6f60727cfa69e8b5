package spare

import (
	"runtime"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyIdleValuesAreForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var pool Pool[int]
		pool.Put(new(1))
		pool.Put(new(2))
		for range 5 {
			runtime.GC()
			time.Sleep(sweepEvery * 9 / 10)
			busy := pool.Get()
			if pool.Put(busy); *busy != 2 {
				t.Fatalf("the value in use became %d", *busy)
			}
		}
		if busy, idle := pool.Get(), pool.Get(); *idle != 0 {
			t.Errorf("the idle value %d was kept beside %d", *idle, *busy)
		}
		pool.Put(new(3))
		time.Sleep(3 * sweepEvery)
		if pool.sweeping || *pool.Get() != 0 {
			t.Error("an idle pool keeps a value or a timer")
		}
	})
}
