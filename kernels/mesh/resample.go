package mesh

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/kernels"
)

var nan = math.NaN()

// slack is how far outside a tetrahedron a sample still counts as inside, as a
// share of its size. It keeps rounding from losing samples on faces.
const slack = 1e-5

// Resample fills dst, x fastest, with the part's Color at some points of a
// grid. Points in no solid get NaN; those in several take the first's value.
// It uses every kept cell, owned or not, and leaves clipping to the renderer.
func Resample(ctx context.Context, p Part, grid kernels.Grid, points kernels.Extent, dst []float32) error {
	if err := p.check(); err != nil {
		return err
	}
	if grid.CellData || len(dst) != points.Count() {
		return fmt.Errorf("resampling needs a grid of point data and room for %d values, not %d", points.Count(), len(dst))
	}
	for i := range dst {
		dst[i] = float32(nan)
	}
	r := resampler{grid: &grid, points: points, dst: dst}
	b := builder{Part: &p}
	solids := p.pick(func(cell int) bool { return shapes[p.Types[cell]].form == solid })
	return b.each(ctx, solids, func() {
		if r.reach(b.vertices).Count() > 0 {
			b.tetrahedra(r.fill)
		}
	})
}

// tetrahedra splits the solid in hand by joining its least point to its faces.
// Faces are split from their own least points, so neighbours leave no gap.
func (b *builder) tetrahedra(emit func([4]vertex)) {
	apex := slices.MinFunc(b.vertices, func(p, q vertex) int { return p.at.compare(q.at) })
	for _, corners := range b.shape.faces {
		face := canonical(b.face(corners))
		for i := 2; i < len(face) && face[0].at != apex.at; i++ {
			emit([4]vertex{apex, face[0], face[i-1], face[i]})
		}
	}
}

type resampler struct {
	grid   *kernels.Grid
	points kernels.Extent
	dst    []float32
}

// at returns a grid point's coordinate along an axis.
func (r *resampler) at(axis, i int) float64 {
	if r.grid.Points[axis] == 1 {
		return (r.grid.Plane(axis, 0) + r.grid.Plane(axis, 1)) / 2
	}
	return r.grid.Plane(axis, i)
}

// between returns the wanted grid points from lo to hi along an axis.
func (r *resampler) between(axis int, lo, hi float64) (from, to int) {
	first, last := float64(r.points.Min[axis]), float64(r.points.Max[axis])
	if r.grid.Points[axis] == 1 {
		return int(first), int(last)
	}
	const spare = 0.01
	return int(min(max(math.Ceil(r.grid.Locate(axis, lo)-spare), first), last)),
		int(min(max(math.Floor(r.grid.Locate(axis, hi)+spare)+1, first), last))
}

// reach returns the wanted grid points in the box around some vertices.
func (r *resampler) reach(vertices []vertex) (e kernels.Extent) {
	for axis := range 3 {
		lo, hi := vertices[0].at[axis], vertices[0].at[axis]
		for _, v := range vertices[1:] {
			lo, hi = min(lo, v.at[axis]), max(hi, v.at[axis])
		}
		e.Min[axis], e.Max[axis] = r.between(axis, float64(lo), float64(hi))
	}
	return e
}

// fill samples one tetrahedron.
func (r *resampler) fill(corners [4]vertex) {
	box := r.reach(corners[:])
	if box.Count() == 0 {
		return
	}
	origin := corners[0].at.Vec()
	a, b, c := corners[1].at.Vec().Sub(origin), corners[2].at.Vec().Sub(origin), corners[3].at.Vec().Sub(origin)
	scale := 1 / a.Dot(b.Cross(c))
	if !finite(scale) {
		return
	}
	// The gradients of the corners' barycentric weights.
	slopes := [4]kernels.Vec{1: b.Cross(c).Scale(scale), 2: c.Cross(a).Scale(scale), 3: a.Cross(b).Scale(scale)}
	slopes[0] = slopes[1].Add(slopes[2]).Add(slopes[3]).Scale(-1)
	size := r.points.Size()
	for k := box.Min[2]; k < box.Max[2]; k++ {
		for j := box.Min[1]; j < box.Max[1]; j++ {
			across := kernels.Vec{0, r.at(1, j) - origin[1], r.at(2, k) - origin[2]}
			row := r.dst[((k-r.points.Min[2])*size[1]+j-r.points.Min[1])*size[0]:]
			r.fillRow(row, box, &corners, &slopes, across)
		}
	}
}

// fillRow samples a tetrahedron along a row that passes its first corner at
// the offset across.
func (r *resampler) fillRow(row []float32, box kernels.Extent, corners *[4]vertex, slopes *[4]kernels.Vec, across kernels.Vec) {
	weights := [4]float64{1}
	lo, hi := math.Inf(-1), math.Inf(1)
	for i, slope := range slopes {
		weights[i] += slope.Dot(across)
		switch zero := -(weights[i] + slack) / slope[0]; {
		case slope[0] > 0:
			lo = max(lo, zero)
		case slope[0] < 0:
			hi = min(hi, zero)
		case weights[i] < -slack:
			return
		}
	}
	for i := box.Min[0]; i < box.Max[0] && lo <= hi; i++ {
		x, sample := r.at(0, i)-float64(corners[0].at[0]), &row[i-r.points.Min[0]]
		if x < lo || x > hi || !math.IsNaN(float64(*sample)) {
			continue
		}
		var sum, total float64
		for c, corner := range corners {
			if weight := weights[c] + slopes[c][0]*x; weight > 0 {
				sum, total = sum+weight*float64(corner.value), total+weight
			}
		}
		*sample = float32(sum / total)
	}
}
