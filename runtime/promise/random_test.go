package promise_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/oriel-hpc/oriel/runtime/promise"
)

type mixArgs struct {
	Target ints // moved, if not zero
	Others []ints
	Salt   int64
	Size   int
}

var errSalted = errors.New("salted to fail")

// mixInto is the meaning of the action mix.
func mixInto(target []int64, others [][]int64, salt int64) ([]int64, error) {
	if salt%50 == 0 {
		return nil, errSalted
	}
	for i := range target {
		target[i] = 31*target[i] + salt
		for _, other := range others {
			target[i] += other[i%len(other)]
		}
	}
	return target, nil
}

var mix = promise.Register("mix", func(c ctx, a mixArgs) (target []int64, err error) {
	if !a.Target.IsZero() {
		target = a.Target.Value()
	} else if target, err = promise.Alloc[int64](c, a.Size); err != nil {
		return nil, err
	} else {
		clear(target)
	}
	var others [][]int64
	for _, other := range a.Others {
		others = append(others, other.Value())
	}
	return mixInto(target, others, a.Salt)
})

// modelled is a promise and its sequential value, which is nil if it must fail.
type modelled struct {
	promise   ints
	value     []int64
	cancelled bool // it, or something it depends on
}

// Package sim tries far more schedules. This puts real threads, arrays and spills under the same kind of program.
func concurrentRandomPrograms(t *testing.T) {
	rt := start(t, promise.Config{ShareRoot: true, Memory: 2 << 20, SpillDir: t.TempDir()})
	var programs sync.WaitGroup
	for seed := range uint64(4) {
		programs.Go(func() { randomProgram(t, rt, rand.New(rand.NewPCG(seed, 0))) })
	}
	programs.Wait()
}

func randomProgram(t *testing.T, rt *promise.Runtime, rng *rand.Rand) {
	var live []modelled
	take := func() modelled {
		i := rng.IntN(len(live))
		taken := live[i]
		live = slices.Delete(live, i, i+1)
		return taken
	}
	check := func(m modelled) {
		got, err := promise.Get(patient(t), rt, m.promise)
		if !slices.Equal(got, m.value) && (!m.cancelled || !errors.Is(err, promise.ErrCancelled)) || got == nil && err == nil {
			t.Errorf("got %d values and the error %v, want %d other values", len(got), err, len(m.value))
		}
		rt.Release(m.promise)
	}
	for range 300 {
		args := mixArgs{Salt: rng.Int64(), Size: 1 + rng.IntN(1<<rng.IntN(17))}
		next := modelled{value: make([]int64, args.Size)}
		if len(live) > 0 && rng.IntN(3) == 0 {
			next = take()
			args.Target, next.value = promise.Move(next.promise), slices.Clone(next.value)
		}
		var others [][]int64
		for range min(rng.IntN(3), len(live)) {
			other := live[rng.IntN(len(live))]
			args.Others, others = append(args.Others, other.promise), append(others, other.value)
			if next.cancelled = next.cancelled || other.cancelled; other.value == nil {
				next.value = nil
			}
		}
		next.value, _ = mixInto(next.value, others, args.Salt)
		next.promise = promise.Exec(rt, mix, args, []promise.Option{promise.On(rng.IntN(3))}[:rng.IntN(2)]...)
		if rng.IntN(40) == 0 {
			rt.Cancel(next.promise)
			next.cancelled = true
		}
		if live = append(live, next); len(live) > rng.IntN(40) {
			check(take())
		}
	}
	for _, m := range live {
		check(m)
	}
}
