package surface

import (
	"math"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels/mesh"
)

type vec = geom.XYZ

func vecOf(v geom.Vec) vec    { return v.XYZ() }
func widen(p *mesh.Point) vec { return vec{X: float64(p[0]), Y: float64(p[1]), Z: float64(p[2])} }

// times returns a product that is rounded before it is added to anything.
func times[T float32 | float64](a, b T) T { return T(a * b) } //nolint:unconvert // the conversion is what rounds it

func finite(x float64) bool { return x >= -math.MaxFloat64 && x <= math.MaxFloat64 }
