package kernels

import (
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
