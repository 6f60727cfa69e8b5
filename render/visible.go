package render

import (
	"context"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Visible returns a box round the cells of a grid that a volume layer's extinction shows.
// It finds none if the layer hides no values, or all.
func (s *Step) Visible(ctx context.Context, layer Layer) (box Box, found bool, err error) {
	lo, hi, hides := hidden(layer.Extinction)
	src, err := s.source(layer.Source)
	if err != nil || !hides {
		return box, false, err
	}
	field, err := s.reading(ctx, src, layer.Field, layer.interest(layer.Field))
	if err != nil {
		return box, false, err
	}
	box, err = outside.run(ctx, s.r, newBand(fieldKey{src.input, field}, lo, hi))
	return box, err == nil && !box.Empty(), err
}

// hidden returns the first run of values that have no extinction.
func hidden(curve []ExtinctionPoint) (lo, hi float64, ok bool) {
	first := slices.IndexFunc(curve, func(p ExtinctionPoint) bool { return p.Sigma == 0 })
	if first < 0 {
		return 0, 0, false
	}
	lo, hi = math.Inf(-1), math.Inf(1)
	if first > 0 {
		lo = curve[first].Value
	}
	if length := slices.IndexFunc(curve[first:], func(p ExtinctionPoint) bool { return p.Sigma > 0 }); length > 0 {
		hi = curve[first+length-1].Value
	}
	return lo, hi, true
}

func (b *band) excludes(value float32) bool { return value < b.Min || value > b.Max }

// outside finds the box round the cells with a value outside a band.
var outside = newSurvey("render.outside", func(ctx *promise.Context, part Part, q band) (Box, error) {
	b, err := blocks.Get(ctx, q.Key.at(part))
	if err != nil {
		return nowhere, err
	}
	// Ghost samples count too. They are some other part's own, so the union is the same for any split.
	stored, cells := b.Stored, b.Cells()
	slabs := slices.Repeat([]Box{nowhere}, stored.Dims()[2])
	err = kernels.Parallel(ctx, ctx.Threads(), len(slabs), func(_, slab int) {
		k := stored.Min[2] + slab
		for j := stored.Min[1]; j < stored.Max[1]; j++ {
			row := b.Values.Floats(b.Offset(stored.Min[0], j, k), stored.Dims()[0], nil)
			first, last := slices.IndexFunc(row, q.excludes), len(row)-1
			if first < 0 {
				continue
			}
			for !q.excludes(row[last]) {
				last--
			}
			touched := geom.Extent{Min: [3]int{stored.Min[0] + first, j, k}, Max: [3]int{stored.Min[0] + last + 1, j + 1, k + 1}}
			for axis := 0; axis < 3 && !b.CellData; axis++ {
				touched.Min[axis], touched.Max[axis] = max(touched.Min[axis]-1, 0), min(touched.Max[axis], cells[axis])
			}
			slabs[slab] = slabs[slab].Union(b.Box(touched))
		}
	})
	return union(slabs), err
}, Box.Union)
