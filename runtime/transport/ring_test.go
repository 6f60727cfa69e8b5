//go:build mpi

package transport

import (
	"bytes"
	"math/rand/v2"
	"runtime"
	"testing"
)

func TestRingKeepsFragmentsWholeAndInOrder(t *testing.T) {
	shared := node{make([]byte, nodeSize(2)), 2}
	fragments := func(yield func([]byte) bool) {
		rng := rand.New(rand.NewPCG(1, 2))
		for i := 0; i < 20_000 && yield(bytes.Repeat([]byte{byte(i)}, 1+rng.IntN(slotSize>>rng.IntN(12)))); i++ {
			continue
		}
	}
	go func() {
		writer := shared.ring(0, 1)
		for fragment := range fragments {
			for !writer.write(fragment[0], fragment[1:]) {
				runtime.Gosched()
			}
		}
	}()
	reader := shared.ring(0, 1)
	for want := range fragments {
		got := reader.peek()
		for ; got == nil; got = reader.peek() {
			runtime.Gosched()
		}
		if !bytes.Equal(got, want) {
			t.Fatalf("got %d bytes of %d, want %d of %d", len(got), got[0], len(want), want[0])
		}
		reader.consume(got)
	}
	if shared.ring(1, 0).peek() != nil {
		t.Error("the ring back is not empty")
	}
}
