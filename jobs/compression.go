package jobs

import (
	"runtime"
	"time"

	"github.com/oriel-hpc/oriel/render/device"
)

// quickFrame is the time below which compressing one picture beside a frame would slow it markedly.
const quickFrame = 100 * time.Millisecond

// compressionBatch keeps compression out of the time of quick frames on a machine of few cores. There the two would only take
// cores from each other, so a picture for each core is rendered and then all are compressed at once.
// Reading, writing and a movie's encoder still overlap the frames.
type compressionBatch struct {
	size         int      // how many pictures are compressed at once, or 0 where compression overlaps every frame
	held         []func() // each hands a picture to the writer
	lastWasQuick bool     // whether the last frame took less than quickFrame
}

// newCompressionBatch takes a writer that has been started. A rank that is bound to one core has that core to itself.
func newCompressionBatch(w *writer, backend string) compressionBatch {
	if cores := runtime.GOMAXPROCS(0); runtime.NumCPU() > 1 && cores < maxPictures && backend != device.CUDA {
		return compressionBatch{size: min(cores, cap(w.free)-1)}
	}
	return compressionBatch{}
}

// hold takes a rendered frame, and hands over those held unless the next one is to be rendered first.
func (b *compressionBatch) hold(put func(), took time.Duration) {
	b.held, b.lastWasQuick = append(b.held, put), b.size > 0 && took < quickFrame
	if !b.lastWasQuick || len(b.held) >= b.size {
		b.flush()
	}
}

func (b *compressionBatch) flush() {
	for _, put := range b.held {
		put()
	}
	b.held = nil
}
