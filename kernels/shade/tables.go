package shade

import "github.com/oriel-hpc/oriel/kernels"

// This file gives a back end outside this package the numbers that the stages work from. Names mean what their
// namesakes in the stages do.

// The sizes of the patterns.
const (
	Directions = directions
	NearSteps  = nearSteps
	FarSteps   = farSteps
	Probes     = probes
	Samples    = samples
	BlurReach  = blurReach
)

// HorizonWalk is where a pixel looks for its horizon in one direction.
type HorizonWalk struct {
	X, Y  float32
	Steps [nearSteps + farSteps]HorizonStep
}

// HorizonStep is one of those places.
type HorizonStep step

// Phases returns the side of the square of pixels that have a pattern each.
func Phases(view *kernels.View) int { return coarseness(view) }

// HorizonWalks returns the [Directions] walks of each pixel of that square, row by row. They are for heights that are
// stored row by row too, with [Margin] more columns on each side, and they depend on the view's size alone.
func HorizonWalks(view *kernels.View) (walks []HorizonWalk) {
	f := frame{Scene: &Scene{View: *view, Surroundings: Map{View: SurroundingsView(view)}}, layout: layoutOf(view)}
	row := view.Width + 2*Margin(view)
	for _, pattern := range f.horizonPatterns(func(x, toX, down int) int { return down*row + toX - x }) {
		for _, w := range pattern {
			own := HorizonWalk{X: w.x, Y: w.y}
			for i, s := range w.steps {
				own.Steps[i] = HorizonStep(s)
			}
			walks = append(walks, own)
		}
	}
	return walks
}

// DiscSpot is a place at which a pixel looks in the shadow map.
type DiscSpot spot

// DiscSpots returns the [Probes] and then the [Samples] of each pixel of a square of 4 by 4, row by row.
func DiscSpots() (spots []DiscSpot) {
	for pixel := range turns {
		d := &discs[turnOf(pixel%4, pixel/4)]
		for _, s := range append(d.probes[:], d.samples[:]...) {
			spots = append(spots, DiscSpot(s))
		}
	}
	return spots
}

// Lamp is the place of a shadow map, as a view sees it.
type Lamp struct {
	Turn                   [3][3]float32
	Eye                    [3]float32
	PerPixel, LastX, LastY float32
	Width                  int32
	Widest, Clearance      float32
}

// NewLamp takes a view and its [ShadowView].
func NewLamp(view, shadows *kernels.View) Lamp {
	l := newLamp(view, &Map{View: *shadows})
	return Lamp{l.turn, l.eye, l.perPixel, l.lastX, l.lastY, l.width, l.widest, l.clearance}
}
