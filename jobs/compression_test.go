package jobs

import (
	"testing"
	"time"
)

func TestOnlyQuickFramesWaitForABatch(t *testing.T) {
	const quick, slow = time.Millisecond, time.Second
	for batch, want := range map[int][]int{0: {1, 2, 3, 4, 5, 6}, 3: {0, 0, 3, 3, 5, 5}} {
		b, handed := compressionBatch{size: batch}, 0
		for i, took := range []time.Duration{quick, quick, quick, quick, slow, quick} {
			if b.hold(func() { handed++ }, took); handed != want[i] {
				t.Errorf("in batches of %d, the writer has %d after frame %d; want %d", batch, handed, i, want[i])
			}
		}
	}
}
