package promise_test

import (
	"errors"
	"io/fs"
	"testing"

	"github.com/oriel-hpc/oriel/runtime/promise"
)

var (
	fillFrom = promise.Register("fill from", func(_ ctx, p promise.Promise[filling]) ([]int64, error) {
		if p.Value().N < 0 {
			return nil, fs.ErrNotExist
		}
		values := make([]int64, p.Value().N)
		for i := range values {
			values[i] = p.Value().First + int64(i)
		}
		return values, nil
	})
	sumAll = promise.Register("sum all", func(_ ctx, p promise.Promise[[][]int64]) (sum int, _ error) {
		for _, values := range p.Value() {
			sum += total(values)
		}
		return sum, nil
	})
)

func replaysOverlapAndFailAlone(t *testing.T) {
	rt := start(t, promise.Config{ShareRoot: true})
	base := filling{N: 2000}
	constant := promise.All(rt, []ints{promise.Exec(rt, fill, base, promise.Uses(1)), promise.Put(rt, []int64{1}, promise.Uses(1))}, promise.Uses(1))
	recording, err := promise.Record(rt, func(g *promise.Graph, params promise.Promise[filling]) whole {
		terms := []whole{promise.Exec(g, sumAll, constant), promise.Exec(g, sumGiven, make([]int64, 5000))}
		for i, rank := range g.Executors() {
			halves := promise.Parts(g, split, promise.Move(promise.Exec(g, fillFrom, params, promise.On(rank))), 2)
			other := promise.On(g.Executors()[(i+1)%len(g.Executors())])
			terms = append(terms, promise.Exec(g, sum, halves[0], other), promise.Exec(g, sum, halves[1]))
			terms = append(terms, promise.Exec(g, sum, promise.Exec(g, increment, promise.Move(halves[0]))))
		}
		return promise.Exec(g, add, terms)
	})
	must(t, err)
	var results []whole
	for i := range 50 {
		results = append(results, recording.Replay(filling{1000, int64(i)}, promise.Uses(1)))
	}
	failed, cancelled := recording.Replay(filling{N: -1}, promise.Uses(1)), recording.Replay(base, promise.Uses(1))
	rt.Cancel(cancelled)
	results = append(results, recording.Replay(filling{1000, 50}, promise.Uses(1)))
	recording.Close()
	for i, p := range results {
		each := sumOf(filling{1000, int64(i)}) + sumOf(filling{500, int64(i) + 1})
		equal(t, get(t, rt, p), sumOf(base)+1+3*each)
	}
	_ = getError(t, rt, failed, fs.ErrNotExist)
	if _, err := promise.Get(t.Context(), rt, cancelled); err != nil && !errors.Is(err, promise.ErrCancelled) {
		t.Error(err)
	}
	contains(t, getError(t, rt, recording.Replay(base, promise.Uses(1)), nil), "after Close")
}

func carriedValuesMoveFromReplayToReplay(t *testing.T) {
	rt := start(t, promise.Config{})
	f := filling{N: 3000}
	initial := promise.Exec(rt, fill, f)
	recording, err := promise.Record(rt, func(g *promise.Graph, _ promise.Promise[none]) whole {
		cells := promise.Carry(g, initial)
		before := promise.Exec(g, sum, cells.Previous, promise.On(2))
		next := promise.Exec(g, increment, promise.Move(cells.Previous), promise.On(1))
		cells.Next(next)
		return promise.Exec(g, add, []whole{before, promise.Exec(g, sum, next, promise.On(2))})
	})
	must(t, err)
	var results []whole
	for range 100 {
		results = append(results, recording.Replay(none{}, promise.Uses(1)))
	}
	for step, p := range results {
		equal(t, get(t, rt, p), 2*sumOf(f)+(2*step+1)*f.N)
	}
	recording.Close()
	equal(t, total(get(t, rt, initial)), sumOf(f))
	rt.Release(initial)
}

func cancelledReplayStopsItsTasks(t *testing.T) {
	rt := start(t, promise.Config{})
	heard := hearStarts(t, rt)
	recording, err := promise.Record(rt, func(g *promise.Graph, _ promise.Promise[none]) whole {
		return promise.Exec(g, add, []whole{promise.Exec(g, blocking, "node", promise.On(2))}, promise.On(1))
	})
	must(t, err)
	defer recording.Close()
	frame := recording.Replay(none{}, promise.Uses(1))
	equal(t, <-heard, "node")
	rt.Cancel(frame)
	equal(t, <-heard, "node stopped")
	_ = getError(t, rt, frame, promise.ErrCancelled)
}

func TestBadGraphsAreRefused(t *testing.T) {
	rt := start(t, promise.Config{})
	outside := promise.Put(rt, []int64{1})
	defer rt.Release(outside)
	var leaked ints
	for want, build := range map[string]func(*promise.Graph) whole{
		"after Move": func(g *promise.Graph) whole {
			leaked = promise.Exec(g, fill, filling{})
			promise.Exec(g, increment, promise.Move(leaked))
			return promise.Exec(g, sum, leaked)
		},
		"use Carry":      func(g *promise.Graph) whole { return promise.Exec(g, sum, promise.Move(outside)) },
		"its next value": func(g *promise.Graph) whole { return promise.Exec(g, sum, promise.Carry(g, outside).Previous) },
		"must return":    func(*promise.Graph) whole { return whole{} },
		"rank 7":         func(g *promise.Graph) whole { return promise.Exec(g, rankOf, none{}, promise.On(7)) },
	} {
		_, err := promise.Record(rt, func(g *promise.Graph, _ promise.Promise[none]) whole { return build(g) })
		contains(t, err, want)
	}
	contains(t, getError(t, rt, promise.Exec(rt, sum, leaked, promise.Uses(1)), nil), "outside that graph")
}

func gatheredResultsStandAlone(t *testing.T) {
	rt, f := start(t, promise.Config{}), filling{N: 5000}
	for _, movedLater := range []bool{false, true} {
		recording, err := promise.Record(rt, func(g *promise.Graph, _ promise.Promise[none]) ints {
			made := promise.Exec(g, fill, f, promise.On(1))
			result := promise.Exec(g, same, made, promise.On(2))
			if movedLater {
				promise.Exec(g, increment, promise.Move(made), promise.On(1))
			}
			return result
		})
		must(t, err)
		first, second := recording.Replay(none{}, promise.Uses(1)), recording.Replay(none{})
		recording.Close()
		equal(t, total(get(t, rt, promise.Exec(rt, increment, promise.Move(second), promise.On(2), promise.Uses(1)))), sumOf(f)+f.N)
		equal(t, total(get(t, rt, first)), sumOf(f))
	}
}
