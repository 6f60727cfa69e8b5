package promise_test

import (
	"errors"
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
