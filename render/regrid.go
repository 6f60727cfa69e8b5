package render

import (
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// samePlane is the share of a cell within which two grids' planes count as one.
const samePlane = 1e-3

// overlay returns the grid that has the planes of all the grids. Each of its cells lies within
// one cell of each, so it holds their trilinear or constant values without loss.
func overlay(grids []*geom.Grid) (all geom.Grid, err error) {
	const growth, anyway = 8, 1 << 27
	points, largest := 1.0, 0
	for axis := range 3 {
		var planes []float64
		thinnest := math.Inf(1)
		for _, g := range grids {
			largest = max(largest, geom.Extent{Max: g.Dims}.Count())
			planes = append(planes, g.Plane(axis, 0))
			for i := range g.Cells()[axis] {
				planes = append(planes, g.Plane(axis, i+1))
				thinnest = min(thinnest, g.Plane(axis, i+1)-g.Plane(axis, i))
			}
		}
		slices.Sort(planes)
		planes = slices.CompactFunc(planes, func(a, b float64) bool { return math.Abs(a-b) < samePlane*thinnest/float64(len(grids)) })
		all.Coordinates[axis], all.Dims[axis], all.Spacing[axis] = planes, len(planes), 1
		points *= float64(len(planes))
	}
	if points > float64(max(growth*largest, anyway)) {
		return all, fault.Inputf("the volume layers are on different grids, which together need %d x %d x %d points; draw one as isosurfaces or slices, or resample it",
			all.Dims[0], all.Dims[1], all.Dims[2])
	}
	return all, nil
}

type regridKey struct {
	Field    fieldKey
	From, To geom.Grid
}

func (k regridKey) owner() stepID { return k.Field.owner() }

// regridded is a part's block of an overlay, with NaN outside the field's own grid.
var regridded = newStepNeed("render.regridded", func(ctx *promise.Context, k regridKey) (*block, error) {
	d, on, err := k.Field.open(ctx)
	if err != nil {
		return nil, err
	}
	to := recentre(k.To, Vec3{}) // a copy, since the block outlives the key's arrays
	to.CellData, k.From.CellData = on == dataset.OnCells, on == dataset.OnCells
	return newBlock(ctx, k.Field.Input.Part, to, func(stored geom.Extent, dst []float32) (dataset.Range, error) {
		var taps [3][]tap
		var read geom.Extent
		for axis := range taps {
			taps[axis], read.Min[axis], read.Max[axis] = tapsAlong(axis, &k.From, &to, stored)
		}
		values, size := make([]float32, read.Count()), read.Dims()
		if _, err := d.ReadBox(k.Field.Field, dataset.Box(read), values); err != nil {
			return dataset.Range{}, err
		}
		return dataset.Range{}, kernels.Parallel(ctx, ctx.Threads(), len(taps[2]), func(_, slab int) {
			out := dst[slab*len(taps[0])*len(taps[1]):][:0]
			for _, y := range taps[1] {
				for _, x := range taps[0] {
					out = append(out, taps[2][slab].mix(func(k int) float32 {
						return y.mix(func(j int) float32 {
							return x.mix(func(i int) float32 { return values[(k*size[1]+j)*size[0]+i] })
						})
					}))
				}
			}
		})
	})
})

// tap places a sample between two of another grid's, along one axis.
type tap struct {
	inside bool
	index  int
	next   float32 // the weight of the sample after index
}

func (t tap) mix(sample func(index int) float32) float32 {
	switch {
	case !t.inside:
		return nan
	case t.next == 0:
		return sample(t.index)
	}
	return (1-t.next)*sample(t.index) + t.next*sample(t.index+1)
}

// tapsAlong places the stored samples of to among those of from. They need the samples from first up to end, and count from first.
func tapsAlong(axis int, from, to *geom.Grid, stored geom.Extent) (taps []tap, first, end int) {
	for i := stored.Min[axis]; i < stored.Max[axis]; i++ {
		at := from.Locate(axis, to.Plane(axis, i))
		if to.CellData {
			at = from.Locate(axis, (to.Plane(axis, i)+to.Plane(axis, i+1))/2)
		} else if plane := math.Round(at); math.Abs(at-plane) < samePlane {
			at = plane
		}
		t := tap{inside: at >= 0 && at <= float64(from.Cells()[axis])}
		if t.inside {
			last := from.Samples()[axis] - 1
			if t.index = min(int(at), last); !to.CellData && t.index < last {
				t.next = float32(at - float64(t.index))
			}
			if end == 0 {
				first = t.index
			}
			end, t.index = min(t.index+1, last)+1, t.index-first
		}
		taps = append(taps, t)
	}
	return taps, first, end
}
