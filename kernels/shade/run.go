package shade

import "github.com/oriel-hpc/oriel/kernels/internal/f32"

// run is one phase of one row, and all that the stages need to know of it. Lengths are in pixels.
type run struct {
	count int
	// A stage leaves alone the entries of pixels with no surface, or writes anything there, but for blur.
	heights, slopeX, slopeY, light cursor
	left, right, down              int // from a height to its neighbours'

	// One of these is 1, and the other 0.
	perspective, orthographic float32
	perPixel                  float32 // 1 over View.PixelSize

	horizons     *horizonPattern
	surroundings cursor

	lamp        *lamp
	disc        *disc
	u, v, uStep float32 // the offsets of the first pixel, as View.Offsets gives them, and from one to the next

	slope, from, to cursor // for the blur
	neighbors       [2 * blurReach]int
}

// cursor is a place in a plane, from which the stages also look back.
type cursor struct {
	all []float32
	at  int
}

func (c *cursor) get(i int) float32    { return c.all[c.at+i] }
func (c *cursor) set(i int, x float32) { c.all[c.at+i] = x }

func newRun(f *frame) *run {
	r := &run{count: f.count, down: f.row, perspective: 1, perPixel: float32(1 / f.View.PixelSize), lamp: &f.lamp}
	if r.uStep = float32(f.View.PixelSize * float64(f.phases)); f.View.Orthographic {
		r.perspective, r.orthographic = 0, 1
	}
	return r
}

// stages is the loops of one back end.
type stages struct{ findSlopes, occlude, shadow, blur func(*run) }

var plainStages = stages{(*run).findSlopes, (*run).occlude, (*run).shadow, (*run).blur}

// scale returns what turns differences from a height into pixels.
func (r *run) scale(height float32) float32 {
	return r.perPixel / (times(height, r.perspective) + r.orthographic)
}

// findSlopes finds how the surface is tilted at each pixel, and gives it all its light.
func (r *run) findSlopes() {
	for i := range r.count {
		if h := r.heights.get(i); h == h {
			slope := func(before, after int) float32 {
				return slopeOf(times(h-r.heights.get(i+before), r.scale(h)), times(r.heights.get(i+after)-h, r.scale(h)))
			}
			r.slopeX.set(i, slope(r.left, r.right))
			r.slopeY.set(i, slope(-r.down, r.down))
			r.light.set(i, 1)
		}
	}
}

// These are in pixels of height for each pixel across.
const steepest, cliff = 32, 3

// slopeOf takes the gentler of the slopes on a pixel's two sides, since the other may be a jump to another surface.
// A pixel that stands out on both sides, or alone, is taken to face the eye.
func slopeOf(before, after float32) float32 {
	slope := after
	if f32.Abs(before) < f32.Abs(after) || after != after {
		slope = before
	}
	if slope != slope || before > cliff && after < -cliff {
		return 0
	}
	return f32.AtMost(f32.AtLeast(slope, -steepest), steepest)
}

// turns is the size of the pattern: a square of 4 by 4 pixels.
const turns = 16

// turnOf returns a pixel's part of the pattern. Neighbours get parts that are far apart.
func turnOf(x, y int) int {
	return [turns]int{0, 8, 2, 10, 12, 4, 14, 6, 3, 11, 1, 9, 15, 7, 13, 5}[y%4*4+x%4]
}

// times returns a product that is rounded before it is added to anything, as the vector stages' are.
func times(a, b float32) float32 { return float32(a * b) } //nolint:unconvert // the conversion is what rounds it
