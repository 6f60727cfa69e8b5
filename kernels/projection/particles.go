package projection

import (
	"context"
	"math"

	"github.com/oriel-hpc/oriel/internal/parallel"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/mesh"
)

// Spread says how particles are smoothed. Each is spread over a tent of pixels, and weighs 1 over the area that it covers.
// Their weighted sum is then a density for each unit of area, as the integral of a density for each unit of volume is.
type Spread struct {
	// Radius is that of a tent in the world, and Nearest the least depth at which perspective is taken.
	Radius, Nearest float64
}

// mostRadius bounds a tent's radius, in pixels.
const mostRadius = 64

// pixelSize returns the width of a pixel at a depth.
func (s Spread) pixelSize(view *kernels.View, depth float64) float64 {
	if view.Orthographic {
		return view.PixelSize
	}
	return view.PixelSize * max(depth, s.Nearest)
}

// MostWeight bounds the weight of one particle.
func (s Spread) MostWeight(view *kernels.View) float64 {
	size := s.pixelSize(view, 0)
	return 1 / (size * size)
}

// AddParticles adds some particles. Order gives the place of each one's value.
func (s *Setup) AddParticles(ctx context.Context, dst Rays, centres []mesh.Point, order []uint32, values []float32, spread Spread, threads int) error {
	a, bands := s.adder(), min(max(threads, 1), dst.Rect.Height())
	return parallel.Do(ctx, threads, bands, func(_, band int) {
		own := dst.Rect
		own.Y0, own.Y1 = own.Y0+own.Height()*band/bands, own.Y0+own.Height()*(band+1)/bands
		for i, index := range order {
			at := centres[i].Vec()
			x, y, depth := s.View.Project(at)
			near := x > float64(own.X0-mostRadius) && x < float64(own.X1+mostRadius) && y > float64(own.Y0-mostRadius) && y < float64(own.Y1+mostRadius)
			if !near || depth <= 0 || !s.keeps(at) {
				continue
			}
			// With a whole radius, the tent's heights at the pixels always add up to its square.
			size := spread.pixelSize(&s.View, depth)
			radius := min(max(math.Round(spread.Radius/size), 1), mostRadius)
			covered := kernels.Rect{X0: int(math.Ceil(x - radius - 0.5)), Y0: int(math.Ceil(y - radius - 0.5)), X1: int(math.Ceil(x + radius - 0.5)), Y1: int(math.Ceil(y + radius - 0.5))}.Intersect(own)
			value, share := float64(values[index]), 1/(size*size*radius*radius*radius*radius)
			for row := covered.Y0; row < covered.Y1; row++ {
				height, rays := share*(radius-math.Abs(float64(row)+0.5-y)), dst.Rays[dst.Rect.Offset(covered.X0, row):][:covered.Width()]
				for n := range rays {
					if weight := height * (radius - math.Abs(float64(covered.X0+n)+0.5-x)); weight > 0 {
						a.add(&rays[n], value, weight)
					}
				}
			}
		}
	})
}

func (s *Setup) keeps(at [3]float64) bool {
	lo, hi := &s.Clip.Min, &s.Clip.Max
	return at[0] >= lo[0] && at[0] <= hi[0] && at[1] >= lo[1] && at[1] <= hi[1] && at[2] >= lo[2] && at[2] <= hi[2]
}
