package promise_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"testing"
	"time"

	"github.com/oriel-hpc/oriel/runtime/promise"
)

type heavyKey struct {
	Name  string
	Bytes int64
}

type heavy struct {
	heavyKey
	serial int64
	closed atomic.Bool
}

func (h *heavy) Bytes() int64 { return h.heavyKey.Bytes }
func (h *heavy) Close() error {
	h.closed.Store(true)
	return nil
}

// instance tells one build of a need from another.
type instance struct {
	Rank   int
	Serial int64
}

var (
	builds    atomic.Int64
	heavyNeed = promise.NewNeed("heavy", func(_ ctx, key heavyKey) (*heavy, error) {
		if key.Name == "broken" {
			return nil, errors.New("cannot build")
		}
		time.Sleep(5 * time.Millisecond)
		return &heavy{heavyKey: key, serial: builds.Add(1)}, nil
	})
	useHeavy = promise.Register("use heavy", func(c ctx, key heavyKey) (instance, error) {
		state, err := heavyNeed.Get(c, key)
		if err != nil {
			return instance{}, err
		}
		if state.closed.Load() {
			return instance{}, errors.New("got a closed need")
		}
		return instance{c.Rank(), state.serial}, nil
	})
	renewHeavy = promise.RegisterImpure("renew heavy", func(c ctx, key heavyKey) (none, error) {
		heavyNeed.Forget(c, key)
		heavyNeed.Prefetch(c, key)
		return none{}, nil
	})
)

func needsAreSharedAndEvicted(t *testing.T) {
	rt := start(t, promise.Config{Memory: 100 << 20})
	use := func(key heavyKey, options ...promise.Option) instance {
		return get(t, rt, promise.Exec(rt, useHeavy, key, append(options, heavyNeed.For(key), promise.Uses(1))...))
	}
	a, b, c := heavyKey{"a", 40 << 20}, heavyKey{"b", 40 << 20}, heavyKey{"c", 40 << 20}
	firstA, firstB := use(a, promise.On(2)), use(b, promise.On(2))
	equal(t, use(b), firstB) // placed where it is held
	equal(t, use(a), firstA)
	use(c, promise.On(2)) // evicts b, used longest ago
	equal(t, use(a), firstA)
	equal(t, use(b, promise.On(2)) != firstB, true)
	equal(t, usage(t, rt)[2].Needs, 2)

	get(t, rt, promise.Exec(rt, renewHeavy, a, promise.On(2), promise.Uses(1)))
	equal(t, use(a, promise.On(2)) != firstA, true)
	contains(t, getError(t, rt, promise.Exec(rt, useHeavy, heavyKey{Name: "broken"}, promise.Uses(1)), nil), "cannot build")
}

var passOver = promise.Register("pass over", func(c ctx, keys []heavyKey) (serials []int64, err error) {
	for i := 0; i < len(keys) && err == nil; i++ {
		err = c.Scoped(func(c ctx) error {
			state, err := heavyNeed.Get(c, keys[i])
			serials = append(serials, state.serial)
			return err
		})
	}
	return serials, err
})

func TestAPassThatDoesNotFitKeepsItsBeginningAndOtherNeeds(t *testing.T) {
	rt := start(t, promise.Config{Memory: 100 << 20})
	use := func() instance {
		return get(t, rt, promise.Exec(rt, useHeavy, heavyKey{"other", 20 << 20}, promise.On(1), promise.Uses(1)))
	}
	var keys []heavyKey
	for name := range 10 {
		keys = append(keys, heavyKey{fmt.Sprint(name), 19 << 20})
	}
	other := use()
	first, second := get(t, rt, promise.Exec(rt, passOver, keys, promise.On(1), promise.Uses(1))), get(t, rt, promise.Exec(rt, passOver, keys, promise.On(1), promise.Uses(1)))
	equal(t, [2]int64(second), [2]int64(first))
	equal(t, second[5] != first[5], true)
	equal(t, use(), other)
	equal(t, usage(t, rt)[1].Needs, 5)
}

var (
	reserve = promise.Register("reserve", func(c ctx, bytes int64) (none, error) { return none{}, c.Reserve(bytes) })
	stash   = promise.Register("stash", func(c ctx, count int) (sum int, err error) {
		var stashes []*promise.Stash
		for i := range count {
			s, err := promise.NewStash(c, bytes.Repeat([]byte{byte(i)}, 1<<20))
			if err != nil {
				return 0, err
			}
			defer s.Free()
			stashes = append(stashes, s)
		}
		for _, s := range stashes {
			last := make([]byte, 2)
			if n, err := s.ReadAt(last, s.Size()-1); n != 1 || !errors.Is(err, io.EOF) {
				return 0, fmt.Errorf("reading past the end gave %d bytes and %w", n, err)
			}
			sum += int(last[0])
		}
		return sum, nil
	})
)

func TestReservingEvictsAndStashingDoesNot(t *testing.T) {
	rt := start(t, promise.Config{Memory: 10 << 20, SpillDir: t.TempDir()})
	use := func() instance {
		return get(t, rt, promise.Exec(rt, useHeavy, heavyKey{"a", 4 << 20}, promise.On(1), promise.Uses(1)))
	}
	first := use()
	equal(t, get(t, rt, promise.Exec(rt, stash, 30, promise.On(1), promise.Uses(1))), 29*30/2)
	equal(t, use(), first)
	get(t, rt, promise.Exec(rt, reserve, 8<<20, promise.On(1), promise.Uses(1)))
	second := use()
	equal(t, second != first, true)
	get(t, rt, promise.Exec(rt, reserve, 5<<20, promise.On(1), promise.Uses(1))) // the earlier reservation has ended
	equal(t, use(), second)
}
