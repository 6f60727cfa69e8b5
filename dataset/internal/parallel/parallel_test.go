package parallel

import (
	"errors"
	"runtime"
	"testing"
)

func TestEachReturnsTheEarliestErrorThoughALaterComesFirst(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	early, late, lateFailed := errors.New("early"), errors.New("late"), make(chan struct{})
	err := Each(100, func(i int) error {
		switch i {
		case 3:
			<-lateFailed
			return early
		case 50:
			close(lateFailed)
			return late
		}
		return nil
	})
	if !errors.Is(err, early) || workers.Load() != 0 {
		t.Errorf("got %v, with %d workers left", err, workers.Load())
	}
}
