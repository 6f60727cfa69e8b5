package data

import (
	"sync"
	"testing"

	"github.com/oriel-hpc/oriel/runtime/promise"
)

type letter struct{ From, To int }

var delivered sync.Map

var post = newExchange("test.post", func(_ *promise.Context, part Part, busy int) (items []addressed[letter], more bool, err error) {
	for to := range part.Of {
		items = append(items, addressed[letter]{to, letter{part.Index, to}})
	}
	return items, part.Index == busy, nil
}, func(_ *promise.Context, part Part, _ int, l letter) error {
	if _, again := delivered.LoadOrStore(l, part.Index); again {
		delivered.Store(l, -1)
	}
	return nil
})

func TestEveryPayloadArrivesOnce(t *testing.T) {
	for _, parts := range []int{1, 3, radix, radix + 1, 41} {
		c := newCluster(t, parts, 0)
		for _, busy := range []int{-1, 0, parts - 1} {
			delivered.Clear()
			if more := must(post.run(t.Context(), c, busy)); more != (busy >= 0) {
				t.Errorf("with part %d of %d busy, more is %v", busy, parts, more)
			}
			for i := range parts * parts {
				if at, _ := delivered.Load(letter{i / parts, i % parts}); at != i%parts {
					t.Fatalf("the letter from %d to %d of %d reached %v", i/parts, i%parts, parts, at)
				}
			}
		}
	}
}
