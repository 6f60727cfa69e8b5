package jobs

import (
	"runtime"
	"time"

	"github.com/oriel-hpc/oriel/render/device"
)

// quickFrame is the time below which compressing one picture beside a frame would slow it markedly.
const quickFrame = 100 * time.Millisecond

// turns keeps compression out of the time of quick frames on a machine of few cores. There the two would only take
// cores from each other, so a picture for each core is rendered and then all are compressed at once.
// Reading, writing and a movie's encoder still overlap the frames.
type turns struct {
	batch int      // 0 where compression overlaps every frame
	held  []func() // each hands a picture to the writer
	quick bool     // the last frame was
}

// newTurns takes a writer that has been started. A rank that is bound to one core has that core to itself.
func newTurns(w *writer, backend string) turns {
	if cores := runtime.GOMAXPROCS(0); runtime.NumCPU() > 1 && cores < maxPictures && backend != device.CUDA {
		return turns{batch: min(cores, cap(w.free)-1)}
	}
	return turns{}
}

// hold takes a rendered frame, and hands over those held unless the next one is to be rendered first.
func (t *turns) hold(put func(), took time.Duration) {
	t.held, t.quick = append(t.held, put), t.batch > 0 && took < quickFrame
	if !t.quick || len(t.held) >= t.batch {
		t.handOver()
	}
}

func (t *turns) handOver() {
	for _, put := range t.held {
		put()
	}
	t.held = nil
}
