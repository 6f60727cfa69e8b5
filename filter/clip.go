package filter

import (
	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/mesh"
)

// Clip gives what lies in Box. Cells that it passes through are cut, and solids stay solids.
const Clip Kind = "clip"

var clip = definition{
	apply: func(f *Filter, cells *data.Cells) (mesh.Output, error) { return cells.Data().Within(f.Box) },
	check: func(f *Filter) error {
		if f.Box.Empty() {
			return fault.Inputf("the box from %v to %v holds nothing; give its least corner first", f.Box.Min, f.Box.Max)
		}
		return nil
	},
	takesParticles: true,
	misses: func(f *Filter, bounds geom.Box, _ kernels.Range) bool {
		// The kernel rounds the box as the points were.
		slack := 1e-6 * (bounds.Diagonal() + bounds.Middle().Length())
		return !f.Box.Touches(bounds.Grow(geom.Vec{slack, slack, slack}))
	},
}
