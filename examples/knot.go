package examples

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"
)

// The example is the vorticity of a vortex tied in a trefoil knot: a strong core, and weaker
// filaments wound round it. Lengths are in voxels.

var dims = [3]int{208, 208, 104}

const (
	knotScale = 28.0
	filaments = 4
	windings  = 4    // of each filament round the core
	blobs     = 2400 // along each line; close enough to make it smooth
)

func knot() []float32 {
	field := make([]float32, dims[0]*dims[1]*dims[2])
	for i := range blobs {
		t := 2 * math.Pi * float64(i) / blobs
		centre := trefoil(t)
		along := r3.Unit(r3.Sub(trefoil(t+1e-4), centre))
		side := r3.Unit(r3.Cross(along, r3.Vec{Z: 1}))
		// Where a vortex is stretched, it is thinner and stronger.
		stretch := 0.5 + 0.5*math.Cos(3*t)
		addBlob(field, centre, 6.5-1.5*stretch, 0.85+0.15*stretch)
		for filament := range filaments {
			turn := windings*t + 2*math.Pi*float64(filament)/filaments
			offset := r3.Scale(13-2*stretch, r3.Rotate(side, turn, along))
			addBlob(field, r3.Add(centre, offset), 2.6, 0.5+0.12*math.Sin(3*t+2.5*float64(filament)))
		}
	}
	return field
}

func trefoil(t float64) r3.Vec {
	return r3.Vec{
		X: float64(dims[0])/2 + knotScale*(math.Sin(t)+2*math.Sin(2*t)),
		Y: float64(dims[1])/2 + knotScale*(math.Cos(t)-2*math.Cos(2*t)+0.45),
		Z: float64(dims[2])/2 - 0.8*knotScale*math.Sin(3*t),
	}
}

// addBlob raises the field to a smooth bump that is half as high at radius, and ends at twice that.
func addBlob(field []float32, centre r3.Vec, radius, height float64) {
	reach := 2 * radius
	span := func(axis int, middle float64) (first, last int) {
		return max(0, int(middle-reach)), min(dims[axis]-1, int(middle+reach))
	}
	x0, x1 := span(0, centre.X)
	y0, y1 := span(1, centre.Y)
	z0, z1 := span(2, centre.Z)
	for z := z0; z <= z1; z++ {
		for y := y0; y <= y1; y++ {
			row := field[(z*dims[1]+y)*dims[0]:]
			for x := x0; x <= x1; x++ {
				inside := 1 - r3.Norm2(r3.Sub(r3.Vec{X: float64(x), Y: float64(y), Z: float64(z)}, centre))/(reach*reach)
				if value := float32(height * inside * inside); inside > 0 && value > row[x] {
					row[x] = value
				}
			}
		}
	}
}
