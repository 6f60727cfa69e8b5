package render

import (
	"math"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
)

// held estimates the memory that an executor needs to hold all its patches of a drawing.
func (s *Step) held(d *drawing) (bytes int64) {
	type field struct {
		source int
		name   string
		dims   [3]int
	}
	counted := map[field]bool{}
	for p := range d.plans {
		switch {
		case p.Crop != nil, p.Section != nil: // a few layers of cells
		case p.adaptive():
			for _, f := range p.namedFields() {
				if key := (field{source: p.Source, name: f.Name}); !counted[key] {
					counted[key], bytes = true, bytes+4*s.Count(p.Source)
				}
			}
		case p.onGrid():
			for _, f := range p.fields() {
				if key := (field{p.Source, f.Name, p.Grid.Dims}); f.Name != "" && !counted[key] {
					counted[key] = true
					bytes += int64(geom.Extent{Max: p.Grid.Dims}.Count()) * s.sampleBytes(p, f)
				}
			}
		case p.Kind == Particles:
			bytes += s.Count(p.Source) * data.PointBytes / int64(p.Every)
		case p.needsCells() && p.Grain == 0:
			bytes += int64(p.Cells) * data.WorkingCellBytes / 2
		}
	}
	return bytes / int64(s.Cluster.Parts())
}

func (s *Step) sampleBytes(p *plan, f dataset.Field) int64 {
	array, err := s.Header(p.Source).Resolve(f)
	if err != nil || p.CarriedOver {
		return 4
	}
	return int64(min(array.Type.Size(), 4))
}

// coarsen turns a drawing that does not fit in the budget into one of coarser copies, which leave room for streaming
// the real thing in between.
func (s *Step) coarsen(d *drawing) {
	const shareOfRoom, most = 4, 128 << 20 // more would be slow to draw, which is not what a draft is for
	each := float64(min(s.Cluster.Room/shareOfRoom, most)) * float64(s.Cluster.Parts()) / float64(len(d.Surfaces)+len(d.Volumes))
	for p := range d.plans {
		p.Thinnest = 0 // a draft may lose thin features
		switch {
		case p.Crop != nil:
		case p.onGrid() && s.Movable(&p.Grid): // a provider's part cannot read the wider ghosts of a coarser grid
			grid, stride := coarserGrid(&p.Grid, each/4)
			// A step that is longer than the coarse cells already, as a small draft's is, must not grow further.
			p.Step = max(p.Step, min(p.Step, smallestSpacing(&p.Grid))*stride)
			p.Grid, p.CarriedOver = grid, p.CarriedOver || stride > 1
		case p.Kind == Particles && p.Made, p.Kind == Tubes:
		case p.Kind == Particles:
			p.Every = 1 + int(float64(s.Count(p.Source)*data.PointBytes)/each)
			p.Radii.Scale *= math.Cbrt(float64(p.Every))
			p.Radius = p.Radii.Largest(0)
		case p.needsCells() && !p.onGrid():
			// A surface that fills its box's six sides leaves about this many triangles for each square of the lattice.
			const trianglesPerSquare = 12
			p.Grain = p.Bounds.Diagonal() / math.Sqrt(3*each/(trianglesPerSquare*data.WorkingCellBytes/2))
		}
	}
}

// leaveRoomForDraft has the loads of a drawing that is beside a draft count double, so that they take half of the room at
// most. Otherwise the patches of one band, or of a close view, might just fit, and would evict the coarser copies.
func leaveRoomForDraft[T any](d *drawing, loads []data.Load[T]) {
	for i := 0; i < len(loads) && d.BesideDraft; i++ {
		loads[i].Bytes *= 2
	}
}

// coarserGrid returns a grid over the same box with about so many points at most, and how much wider its cells are.
func coarserGrid(grid *geom.Grid, points float64) (coarse geom.Grid, stride float64) {
	coarse = *grid
	for stride = 1; float64(geom.Extent{Max: coarse.Dims}.Count()) > max(points, 8); {
		stride *= 1.1
		for axis, n := range grid.Dims {
			if n > 1 {
				cells := math.Ceil(float64(n-1) / stride)
				from, to := grid.Plane(axis, 0), grid.Plane(axis, n-1)
				coarse.Dims[axis], coarse.Origin[axis], coarse.Spacing[axis], coarse.Coordinates[axis] = int(cells)+1, from, (to-from)/cells, nil
			}
		}
	}
	return coarse, stride
}
