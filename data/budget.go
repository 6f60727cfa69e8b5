package data

import (
	"cmp"
	"runtime"
	"runtime/metrics"

	"github.com/oriel-hpc/oriel/internal/parallel"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// roomOf returns how much of a budget is for patches. The rest is for partial pictures.
func roomOf(budget int64) int64 { return budget - budget/8 }

func room(ctx *promise.Context) int64 { return roomOf(ctx.Memory()) }

// Fits reports whether an executor can hold patches of so many bytes, and need not stream them.
func Fits(ctx *promise.Context, bytes int64) bool { return bytes <= room(ctx) }

// batchesInRoom is how many batches of a stream would fill the room. One is in hand at a time, and
// the rest of the room keeps earlier patches for the next pass.
const batchesInRoom = 4

// Load is the reading of one patch, or the building of something from it.
type Load[T any] struct {
	// Bytes is about what it holds in memory.
	Bytes int64
	// OneThread says that it uses only one, so that several may run at once.
	OneThread bool
	Get       func(*promise.Context) (T, error)
}

// Stream gets the loads in order, and passes them to use: all at once if the budget holds them, and otherwise in
// batches, each of which is let go before the next is read. use is called at least once.
func Stream[T any](ctx *promise.Context, loads []Load[T], use func(ctx *promise.Context, batch []T, last bool) error) error {
	pass := func(ctx *promise.Context, some []Load[T], last bool) error {
		batch, err := getAll(ctx, some)
		if err != nil {
			return err
		}
		return use(ctx, batch, last)
	}
	if countWithin(loads, room(ctx)) == len(loads) {
		return pass(ctx, loads, true)
	}
	for len(loads) > 0 {
		n := countWithin(loads, room(ctx)/batchesInRoom)
		if err := ctx.Scoped(func(ctx *promise.Context) error { return pass(ctx, loads[:n], n == len(loads)) }); err != nil {
			return err
		}
		loads = loads[n:]
		CollectGarbage(ctx)
	}
	return nil
}

// Each is Stream for what is used one at a time.
func Each[T any](ctx *promise.Context, loads []Load[T], use func(T) error) error {
	return Stream(ctx, loads, func(_ *promise.Context, batch []T, _ bool) error {
		for _, value := range batch {
			if err := use(value); err != nil {
				return err
			}
		}
		return nil
	})
}

// GetIfFits gets all the loads if the budget holds them, and otherwise none.
func GetIfFits[T any](ctx *promise.Context, loads []Load[T]) ([]T, error) {
	if countWithin(loads, room(ctx)) < len(loads) {
		return nil, nil
	}
	return getAll(ctx, loads)
}

// countWithin returns how many of the first loads fit in some bytes. The very first always does.
func countWithin[T any](loads []Load[T], bytes int64) int {
	for i := range loads {
		if bytes -= loads[i].Bytes; bytes < 0 && i > 0 {
			return i
		}
	}
	return len(loads)
}

func getAll[T any](ctx *promise.Context, loads []Load[T]) (values []T, err error) {
	values = make([]T, len(loads))
	var together []int
	for i := 0; i < len(loads) && err == nil; i++ {
		if loads[i].OneThread {
			together = append(together, i)
		} else {
			values[i], err = loads[i].Get(ctx)
		}
	}
	if err != nil {
		return nil, err
	}
	return values, inParallel(ctx, len(together), func(i int) (err error) {
		values[together[i]], err = loads[together[i]].Get(ctx)
		return err
	})
}

// inParallel calls do for each of n items, on the task's threads, and returns the earliest item's error.
func inParallel(ctx *promise.Context, n int, do func(i int) error) error {
	errs := make([]error, n)
	cancelled := parallel.Do(ctx, ctx.Threads(), n, func(_, i int) { errs[i] = do(i) })
	return cmp.Or(append(errs, cancelled)...)
}

// CollectGarbage runs the collector if there is much for it to do. Left alone, it lets garbage grow as large as all
// that is cached on the heap, which no budget allows for. Arrays of numbers are not scanned, so it is quick.
func CollectGarbage(ctx *promise.Context) {
	tolerated := uint64(min(max(ctx.Memory()/32, 4<<20), 16<<20))
	heap := [2]metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/gc/heap/live:bytes"}}
	metrics.Read(heap[:])
	if all, live := heap[0].Value.Uint64(), heap[1].Value.Uint64(); all > live+live/16+tolerated {
		runtime.GC()
	}
}
