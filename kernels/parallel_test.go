package kernels

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
)

func TestTilesVisitEachPixelOnce(t *testing.T) {
	r := Rect{5, 3, 70, 41}
	for _, threads := range []int{0, 1, 3, 100} {
		visits, busy := make([]int, r.Area()), make([]atomic.Bool, max(threads, 1))
		err := Tiles(t.Context(), threads, r, 16, 8, func(worker int, tile Rect) {
			if busy[worker].Swap(true) {
				t.Errorf("worker %d has two tiles at once", worker)
			}
			defer busy[worker].Store(false)
			for i := range tile.Area() {
				visits[r.Offset(tile.X0+i%tile.Width(), tile.Y0+i/tile.Width())]++
			}
		})
		for i, n := range visits {
			if n != 1 || err != nil {
				t.Fatalf("%d threads: pixel %d had %d visits; error %v", threads, i, n, err)
			}
		}
	}
}

func TestParallelStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	var calls atomic.Int64
	err := Parallel(ctx, 4, 1000, func(_, _ int) {
		calls.Add(1)
		cancel()
	})
	if !errors.Is(err, context.Canceled) || calls.Load() > 4 {
		t.Errorf("got %v after %d calls", err, calls.Load())
	}
}

func TestParallelPassesOnAPanic(t *testing.T) {
	defer func() {
		if got := fmt.Sprint(recover()); !strings.Contains(got, "item 7") || !strings.Contains(got, "parallel_test.go") {
			t.Errorf("recovered %q", got)
		}
	}()
	err := Parallel(t.Context(), 4, 100, func(_, i int) {
		if i == 7 {
			panic("item 7")
		}
	})
	t.Errorf("returned %v", err)
}
