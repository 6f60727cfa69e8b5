package projection

import (
	"context"
	"math"

	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/kernels/volume"
)

// AddSolids adds some cells of a mesh. Values on points are linear from where a ray enters a cell to where it leaves.
func (s *Setup) AddSolids(ctx context.Context, dst Rays, solids []*mesh.Solids, backend kernels.Backend, threads int) error {
	a := s.adder()
	return volume.EachChord(ctx, solids, &volume.Frame{View: s.View, Backend: backend, Threads: threads}, dst.Rect, func(x, y int, chords []volume.Chord) {
		l, r := s.line(x, y), &dst.Rays[dst.Rect.Offset(x, y)]
		near, far := l.within(&s.Clip, 0, math.Inf(1))
		for _, c := range chords {
			from, to := max(c.From, near), min(c.To, far)
			at := func(depth float64) float64 { return mix(c.In, c.Out, (depth-c.From)/(c.To-c.From)) }
			switch weight := (to - from) * l.length; {
			case !(weight > 0):
			case s.Greatest:
				a.add(r, max(at(from), at(to)), weight)
			default:
				a.add(r, at((from+to)/2), weight)
			}
		}
	})
}
