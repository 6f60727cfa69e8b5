package bench

import (
	"slices"
	"time"

	"github.com/oriel-hpc/oriel/internal/fault"
)

func checkFrames(width, height, frames int) error {
	const maxSide, maxFrames = 16384, 1_000_000
	if min(width, height) < 1 || max(width, height) > maxSide {
		return fault.Inputf("the size is %d by %d; each must be from 1 to %d", width, height, maxSide)
	}
	if frames < 1 || frames > maxFrames {
		return fault.Inputf("the number of frames is %d; it must be from 1 to %d", frames, maxFrames)
	}
	return nil
}

func elapsedMS(do func() error) (float64, error) {
	start := time.Now()
	err := do()
	return float64(time.Since(start).Microseconds()) / 1000, err
}

// medianFrame returns the median milliseconds of some frames after one warm-up, as the peers measure them.
func medianFrame(frames int, frame func() error) (float64, error) {
	times := make([]float64, 1+frames)
	for i := range times {
		var err error
		if times[i], err = elapsedMS(frame); err != nil {
			return 0, err
		}
	}
	times = times[1:]
	slices.Sort(times)
	return (times[(frames-1)/2] + times[frames/2]) / 2, nil
}
