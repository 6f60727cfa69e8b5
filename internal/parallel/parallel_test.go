package parallel

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
)

func TestDoStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	var calls atomic.Int64
	err := Do(ctx, 4, 1000, func(_, _ int) {
		calls.Add(1)
		cancel()
	})
	if !errors.Is(err, context.Canceled) || calls.Load() > 4 {
		t.Errorf("got %v after %d calls", err, calls.Load())
	}
}

func TestDoPassesOnAPanic(t *testing.T) {
	defer func() {
		if got := fmt.Sprint(recover()); !strings.Contains(got, "item 7") || !strings.Contains(got, "parallel_test.go") {
			t.Errorf("recovered %q", got)
		}
	}()
	err := Do(t.Context(), 4, 100, func(_, i int) {
		if i == 7 {
			panic("item 7")
		}
	})
	t.Errorf("returned %v", err)
}
