package shade

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
)

// Verify shades a tiny picture of a rough surface, and reports any difference from the plain back end's.
func Verify(backend kernels.Backend) error {
	view, err := kernels.NewView(kernels.Camera{Eye: geom.Vec{0, -9, 0}, Up: geom.Vec{0, 0, 1}, FOV: 20}, 12, 4)
	if err != nil {
		return err
	}
	view.Light = geom.Vec{1, 2, -1}.Unit()
	rough := func(v *kernels.View, around float64) kernels.Depths {
		depths := kernels.Depths{Rect: v.Rect(), Z: make([]float32, v.Rect().Area())}
		for i := range depths.Z {
			if depths.Z[i] = float32(around + 4*math.Mod(float64(i*i)*math.Phi, 1)); i%7 == 3 {
				depths.Z[i] = float32(math.Inf(1))
			}
		}
		return depths
	}
	s := Scene{View: view, Surroundings: Map{View: SurroundingsView(&view)}}
	wide := view // which has all the box in sight, so that no time goes on finding the part that is
	wide.Width, wide.Height = 100, 100
	s.Shadows.View, _ = ShadowView(&wide, geom.Box{Min: geom.Vec{-4, -2, -2}, Max: geom.Vec{4, 2, 2}}, 24)
	s.Surroundings.Z, s.Shadows.Z = rough(&s.Surroundings.View, 7).Z, rough(&s.Shadows.View, 5).Z
	PrepareSurroundings(&s.Surroundings.View, s.Surroundings.Z)
	work := make([]float32, WorkSize(&view, view.Height, 1))
	var pictures [2]kernels.Image
	for i, b := range []kernels.Backend{kernels.Go, backend} {
		pictures[i] = kernels.Image{Rect: view.Rect(), Pix: make([]kernels.Pixel, view.Rect().Area())}
		if err := s.Darken(context.Background(), b, 1, rough(&view, 7), work, pictures[i]); err != nil {
			return err
		}
	}
	if !slices.Equal(pictures[0].Pix, pictures[1].Pix) {
		return fmt.Errorf("the %s back end shades its trial wrongly on this processor", backend)
	}
	return nil
}
