package shade

import (
	"math"

	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/internal/f32"
)

// This file finds how much of its sky each pixel sees. It walks away from the pixel in several directions across the
// picture, in steps that grow, and raises a horizon to what it meets. The part of the sky below that horizon is lost,
// weighed by the cosine to the surface's normal.

const (
	// Reach is how far occlusion is looked for, as a share of the picture's shorter side.
	Reach = 0.125

	directions = 8
	// The first steps are on the picture itself, as far as nearReach pixels of the surroundings. The others are on those.
	nearSteps, nearReach = 5, 4
	farSteps             = 7

	// thickness says how far one step can raise the horizon. A depth tells only where something begins, and a wire or an
	// atom hides little of the sky however high it stands. A wall is met by every step, and so counts in full.
	thickness = 1.5
	// flatness is the height in pixels that counts as none, beside the rounding of depths. It passes over the edges
	// of facets, and lines that lie on a surface.
	flatness, rounding = 0.25, 0x1p-21
)

// coarseness returns how many of a view's pixels lie along one pixel of its surroundings.
func coarseness(view *kernels.View) int {
	const longestSide = 2560
	return 4 * int(math.Ceil(math.Sqrt(float64(view.Width*view.Height))/longestSide))
}

// reach returns how far a view looks for occlusion, in its pixels.
func reach(view *kernels.View) float64 {
	return max(Reach*float64(min(view.Width, view.Height)), float64(nearReach*coarseness(view)))
}

// SurroundingsView returns the view of which [Scene.Surroundings] is the depths. It sees past the picture's edges, so
// that what is just outside them darkens what is inside.
func SurroundingsView(view *kernels.View) kernels.View {
	k := coarseness(view)
	border := int(reach(view))/k + 4 // the last lanes of a vector read on into the following rows
	wider := *view
	wider.Width, wider.Height = (view.Width+k-1)/k+2*border, (view.Height+k-1)/k+2*border
	wider.PixelSize, wider.Light, wider.NoLines = view.PixelSize*float64(k), [3]float64{}, true
	return wider
}

// PrepareSurroundings turns the depths of a [SurroundingsView] into those of a [Map], in place.
func PrepareSurroundings(view *kernels.View, depths []float32) {
	for i, z := range depths {
		depths[i] = heightOf(z, view.Orthographic)
	}
}

// horizonPattern is where the pixels of one phase look, in every so many rows.
type horizonPattern [directions]walk

type walk struct {
	x, y  float32 // the direction
	steps [nearSteps + farSteps]step
}

type step struct {
	offset   int32 // among the heights, or the surroundings
	distance float32
	// A step lands on a pixel, a little beside the direction. The way back is taken along the tangent plane.
	backX, backY float32
	thickness    float32
}

// horizonPatterns takes the function that gives the way among the heights from column x to another, some rows down.
func (f *frame) horizonPatterns(way func(x, toX, down int) int) []horizonPattern {
	patterns := make([]horizonPattern, f.phases*f.phases)
	for i := range patterns {
		x, y := i%f.phases, i/f.phases
		turn := turnOf(x, y)
		for d := range directions {
			sin, cos := math.Sincos(2 * math.Pi * (float64(d) + (float64(turn)+0.5)/turns) / directions)
			patterns[i][d] = f.walkOf(x, y, cos, sin, (float64((7*turn+10*d+d/4)%turns)+0.5)/turns, way)
		}
	}
	return patterns
}

// walkOf returns the steps from pixel (x, y) in a direction. They are all lengthened by some share of the way to the next.
func (f *frame) walkOf(x, y int, cos, sin, share float64, way func(x, toX, down int) int) walk {
	k, around := float64(f.phases), &f.Surroundings.View
	first, middle, last := k/4, k*nearReach, reach(&f.View)
	// land returns the pixel of the surroundings that is nearest to a place in the picture, and where its centre is.
	land := func(at float64, size, aroundSize int) (pixel int, centre float64) {
		origin := (float64(size-1) - float64(k*float64(aroundSize-1))) / 2
		whole := math.Round((at - origin) / k)
		return int(whole), origin + float64(whole*k)
	}
	w := walk{x: float32(cos), y: float32(sin)}
	for n := range w.steps {
		s, distance := &w.steps[n], first*math.Pow(middle/first, (float64(n)+share)/nearSteps)
		far := (float64(n-nearSteps) + share) / farSteps
		if s.thickness = thickness; n >= nearSteps {
			distance, s.thickness = middle*math.Pow(last/middle, far), thickness*float32(min(3*(1-far), 1)) // no rim shows at the reach
		}
		toX, toY := float64(x)+float64(distance*cos), float64(y)+float64(distance*sin)
		atX, atY := math.Round(toX), math.Round(toY)
		offset := way(x, int(atX), int(atY)-y)
		if n >= nearSteps {
			var column, row int
			column, atX = land(toX, f.View.Width, around.Width)
			row, atY = land(toY, f.View.Height, around.Height)
			offset = row*around.Width + column
		}
		s.offset, s.distance, s.backX, s.backY = int32(offset), float32(distance), float32(toX-atX), float32(toY-atY)
	}
	return w
}

// elevation is about the angle of a rise over a distance, in right angles.
func elevation(rise, distance float32) float32 { return rise / (f32.Abs(rise) + distance) }

// occlude sets the light to the share of the sky that is seen.
func (r *run) occlude() {
	for i := range r.count {
		h := r.heights.get(i)
		if h != h {
			continue
		}
		scale, slopeX, slopeY := r.scale(h), r.slopeX.get(i), r.slopeY.get(i)
		level := times(f32.Abs(times(h, scale)), rounding) + flatness
		var lost, all float32
		for d := range r.horizons {
			w := &r.horizons[d]
			slope := times(slopeX, w.x) + times(slopeY, w.y)
			ground := elevation(slope, 1)
			horizon, heights := ground, &r.heights
			for n := range w.steps {
				s := &w.steps[n]
				if n == nearSteps {
					heights = &r.surroundings
				}
				rise := times(heights.get(i+int(s.offset))-h, scale) + (times(slopeX, s.backX) + times(slopeY, s.backY) - level)
				seen := elevation(rise, s.distance)
				horizon = f32.AtLeast(f32.AtMost(horizon+times(1-seen, s.thickness), seen), horizon)
			}
			// From the ground up to the eye, the cosine-weighted sky is spread about as a smooth step has it.
			sky := 1 - ground
			share, weight := (horizon-ground)/sky, f32.AtLeast(1-times(times(sky, math.Pi/2), slope), 0)
			lost, all = lost+times(times(share*share, 3-(share+share)), weight), all+weight
		}
		r.light.set(i, 1-lost/all)
	}
}
