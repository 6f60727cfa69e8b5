package mesh

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/parallel"
	"github.com/oriel-hpc/oriel/kernels"
)

// slack is how far outside a tetrahedron a sample still counts as inside, as a
// share of its size. It keeps rounding from losing samples on faces.
const slack = 1e-5

// Resample fills dst, x fastest, with the part's Color at some points of a
// grid. Points in no solid get NaN; those in several take the first's value.
// It uses every kept cell, owned or not, and leaves clipping to the renderer.
func Resample(ctx context.Context, p Part, grid geom.Grid, points geom.Extent, dst []float32, threads int) error {
	if err := p.check(); err != nil {
		return err
	}
	if grid.CellData || len(dst) != points.Count() {
		return fmt.Errorf("resampling needs a grid of point data and room for %d values, not %d", points.Count(), len(dst))
	}
	if len(dst) == 0 {
		return nil
	}
	// Threads take slabs along z. Each looks at every cell's height, so there are few.
	size := points.Dims()
	slabs, layer := min(max(threads, 1), size[2]), size[0]*size[1]
	return parallel.Do(ctx, threads, slabs, func(_, slab int) {
		from, to := slab*size[2]/slabs, (slab+1)*size[2]/slabs
		own := points
		own.Min[2], own.Max[2] = points.Min[2]+from, points.Min[2]+to
		newResampler(&grid, own, dst[from*layer:to*layer]).run(ctx, &p)
	})
}

// tetrahedra splits the solid in hand by joining its least point to its faces.
// Faces are split from their own least points, so neighbours leave no gap.
func (b *builder) tetrahedra(emit func(a, b, c, d *vertex)) {
	v := b.vertices
	if len(v) == 4 {
		emit(&v[0], &v[1], &v[2], &v[3])
		return
	}
	apex := least(v)
	for side, corners := range b.shape.faceSets {
		if corners>>apex&1 == 1 {
			continue
		}
		face := b.shape.faces[side]
		first := 0
		for i := 1; i < len(face); i++ {
			if v[face[i]].at.less(v[face[first]].at) {
				first = i
			}
		}
		for i, from := range face {
			to := face[0]
			if i+1 < len(face) {
				to = face[i+1]
			}
			if i != first && to != face[first] {
				emit(&v[apex], &v[face[first]], &v[from], &v[to])
			}
		}
	}
}

type resampler struct {
	at       [3][]float64 // the coordinates of the wanted points
	rulers   [3]ruler
	dst      []float32
	near     geom.Extent // the part of at that the cell in hand may hold
	backend  kernels.Backend
	passages []passage
}

// ruler finds places among rising coordinates, by a straight line through the first and the last.
type ruler struct {
	first, perUnit float64
	wobble         float64 // the most steps that a coordinate is off the line, and a little more
	count          float64
}

func newRuler(at []float64) ruler {
	r := ruler{first: at[0], perUnit: 1, count: float64(len(at))}
	if length := at[len(at)-1] - at[0]; length > 0 {
		r.perUnit = float64(len(at)-1) / length
	}
	for i, x := range at {
		r.wobble = max(r.wobble, math.Abs((x-r.first)*r.perUnit-float64(i))+1e-6)
	}
	return r
}

// span returns a range of indices that holds every coordinate of a cell that reaches from lo to hi, slack included.
func (r *ruler) span(lo, hi float32) (from, to int) {
	spare := 4*slack*(float64(hi)-float64(lo))*r.perUnit + r.wobble
	return r.upTo((float64(lo)-r.first)*r.perUnit - spare), r.upTo((float64(hi)-r.first)*r.perUnit + spare)
}

// upTo counts the indices that are at most x.
func (r *ruler) upTo(x float64) int {
	switch x++; {
	case x >= r.count:
		return int(r.count)
	case x > 0:
		return int(x)
	}
	return 0
}

func newResampler(grid *geom.Grid, points geom.Extent, dst []float32) *resampler {
	r := &resampler{dst: dst, backend: kernels.Backends()[0]}
	for axis := range 3 {
		for i := points.Min[axis]; i < points.Max[axis]; i++ {
			x := grid.Plane(axis, i)
			if grid.Dims[axis] == 1 {
				x = (x + grid.Plane(axis, 1)) / 2
			}
			// Rounded as the mesh is, the grid's edge can lie on the mesh's.
			r.at[axis] = append(r.at[axis], float64(float32(x)))
		}
		r.rulers[axis] = newRuler(r.at[axis])
	}
	return r
}

func (r *resampler) run(ctx context.Context, p *Part) {
	r.dst[0] = float32(math.NaN())
	for done := 1; done < len(r.dst); done *= 2 {
		copy(r.dst[done:], r.dst[:done])
	}
	if len(p.Types) == 0 {
		return
	}
	b := newBuilder(p)
	defer b.release()
	for cell, kind := range slices.Backward(b.keptTypes()) { // so the first cell is written last
		if cell%4096 == 0 && ctx.Err() != nil {
			return
		}
		if shapes[kind].form == solid && r.approach(&p.Mesh, b.corners(cell)) {
			b.load(cell)
			r.fillSolid(b)
		}
	}
}

// approach finds the points in the box around a cell, and reports whether there are any.
func (r *resampler) approach(m *Mesh, points []int32) bool {
	lo := m.point(points[0])
	hi := xyz{-lo.x, -lo.y, -lo.z} // negated, since min is the quicker instruction
	for _, i := range points[1:] {
		p := m.point(i)
		lo, hi = xyz{min(lo.x, p.x), min(lo.y, p.y), min(lo.z, p.z)}, xyz{min(hi.x, -p.x), min(hi.y, -p.y), min(hi.z, -p.z)}
	}
	from, to := &r.near.Min, &r.near.Max
	from[0], to[0] = r.rulers[0].span(lo.x, -hi.x)
	from[1], to[1] = r.rulers[1].span(lo.y, -hi.y)
	from[2], to[2] = r.rulers[2].span(lo.z, -hi.z)
	return from[0] < to[0] && from[1] < to[1] && from[2] < to[2]
}
