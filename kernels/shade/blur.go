package shade

import "github.com/oriel-hpc/oriel/kernels/internal/f32"

const (
	blurReach = 2
	// blurDepth is how many pixels a neighbour may lie off a pixel's tangent plane before it counts for nothing.
	blurDepth = 3
)

// The outer two neighbours share a part of the pattern, and so each has half the weight.
var (
	blurSteps   = [2 * blurReach]int{-2, -1, 1, 2}
	blurWeights = [2 * blurReach]float32{0.5, 1, 1, 0.5}
)

// toBlur sets a run up to be blurred along one axis. offset gives the way to the neighbour n steps along that.
func (r *run) toBlur(slope, from, to cursor, offset func(n int) int) *run {
	r.slope, r.from, r.to = slope, from, to
	for i, n := range blurSteps {
		r.neighbors[i] = offset(n)
	}
	return r
}

// blur takes the mean over the neighbours on the same surface. It gives the background 1.
func (r *run) blur() {
	for i := range r.count {
		h := r.heights.get(i)
		if h != h {
			r.to.set(i, 1)
			continue
		}
		sum, weights, scale := r.from.get(i), float32(1), r.scale(h)
		for n, offset := range r.neighbors {
			off := times(r.heights.get(i+offset)-h, scale) - times(r.slope.get(i), float32(blurSteps[n]))
			if weight := blurWeights[n] - times(f32.Abs(off), blurWeights[n]/blurDepth); weight > 0 {
				sum, weights = sum+times(weight, r.from.get(i+offset)), weights+weight
			}
		}
		r.to.set(i, f32.AtMost(sum/weights, 1))
	}
}
