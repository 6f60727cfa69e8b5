package composite

import (
	"math"

	"github.com/oriel-hpc/oriel/kernels"
)

// nothing is the depth of a blank pixel.
var nothing = float32(math.Inf(1))

// probeGap is how many pixels apart Pack looks for the end of a run. A shorter
// gap may stay inside a run: its blank pixels change no result, and merging them
// costs less than reading every pixel to find them.
const probeGap = 128

// MaxRuns returns the most runs that [Pack] finds in r.
func MaxRuns(r kernels.Rect) int { return r.Height() * (r.Width()/probeGap + 1) }

// Pack turns the pixels of r, row by row in dense, into an Image. It moves the
// active ones to the front of dense, and writes nothing there if all are active.
// With a capacity of [MaxRuns] in runs, it allocates nothing.
func Pack(r kernels.Rect, dense Planes, runs []Run) Image {
	runs = runs[:0]
	width, packed := r.Width(), 0
	for y := r.Y0; y < r.Y1; y++ {
		start := r.Offset(r.X0, y)
		row := dense.Slice(start, start+width)
		for x0, x1 := row.nextRun(0); x0 < width; x0, x1 = row.nextRun(x1) {
			if packed != start+x0 {
				dense.copyFrom(packed, &row, x0, x1-x0)
			}
			runs = append(runs, Run{int32(y), int32(r.X0 + x0), int32(r.X0 + x1), int32(packed)})
			packed += x1 - x0
		}
	}
	if packed == 0 {
		return Image{}
	}
	return Image{runs, dense.Slice(0, packed)}
}

// nextRun returns the first run that starts at or after x; x0 is p.Len() if there is none.
func (p *Planes) nextRun(x int) (x0, x1 int) {
	if len(p.Depth) > 0 {
		return nextRun(p.Depth, nothing, x)
	}
	return nextRun(words(p.Blended), 0, x)
}

func nextRun[T float32 | uint64](row []T, blank T, x int) (x0, x1 int) {
	for x < len(row) && row[x] == blank {
		x++
	}
	if x == len(row) {
		return x, x
	}
	probe := x + probeGap
	for probe < len(row) && row[probe] != blank {
		probe += probeGap
	}
	x1 = min(probe, len(row))
	for row[x1-1] == blank {
		x1--
	}
	return x, x1
}
