package shade

import (
	"testing"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
)

// Package render tests what the pictures look like, and compares the back ends on real scenes.

func TestEachBackEndPassesItsTrial(t *testing.T) {
	for _, backend := range kernels.Backends() {
		if err := Verify(backend); err != nil {
			t.Error(err)
		}
	}
}

// The vector stages check no bounds.
func TestEveryStepLandsInItsPlane(t *testing.T) {
	for _, size := range [][2]int{{1, 1}, {1, 900}, {900, 1}, {65, 63}, {1921, 1079}, {2561, 2560}, {32768, 3}, {16384, 16384}} {
		view := kernels.View{Width: size[0], Height: size[1], PixelSize: 1}
		around := SurroundingsView(&view)
		f := &frame{Scene: &Scene{View: view, Surroundings: Map{View: around}}, layout: layoutOf(&view)}
		rows := Margin(&view) - blurReach
		for i, pattern := range f.horizonPatterns(f.way) {
			phase, y := i%f.phases, i/f.phases
			for _, w := range pattern {
				for n, s := range w.steps {
					first := f.place(phase) + int(s.offset) + rows*f.row
					last, length := first+f.count, (2*rows+1)*f.row
					if n >= nearSteps {
						first, length = int(s.offset), around.Width*around.Height
						last = first + f.count + (view.Height-1-y)/f.phases*around.Width
					}
					if y < view.Height && (first < 0 || last > length) {
						t.Fatalf("at the size %v, step %d reads from %d to %d of %d", size, n, first, last, length)
					}
				}
			}
		}
	}
}

func TestTheShadowMapNarrowsToWhatIsInView(t *testing.T) {
	floor, pixelSizes := geom.Box{Min: geom.Vec{-50, -50, 0}, Max: geom.Vec{50, 50, 1}}, map[float64]float64{}
	for _, height := range []float64{400, 10, -10} {
		view, err := kernels.NewView(kernels.Camera{Eye: geom.Vec{7, 3, height}, LookAt: geom.Vec{7, 3, height - 1}, Up: geom.Vec{0, 1, 0}, FOV: 30}, 100, 100)
		if err != nil {
			t.Fatal(err)
		}
		view.Light = geom.Vec{1, 0, -2}.Unit()
		shadow, found := ShadowView(&view, floor, 100)
		if found != (height > 0) {
			t.Fatalf("from the height %v, something is found to be in view: %v", height, found)
		}
		if x, y, depth := shadow.Project(geom.Vec{9, 5, 0}); found && (!shadow.Rect().Contains(int(x), int(y)) || depth <= 0) {
			t.Errorf("from the height %v, a place in view is at (%.0f, %.0f) in a map of %v", height, x, y, shadow.Rect())
		}
		pixelSizes[height] = shadow.PixelSize
	}
	if pixelSizes[10] > pixelSizes[400]/8 {
		t.Errorf("the map's pixels have the sizes %v, by the camera's height", pixelSizes)
	}
}
