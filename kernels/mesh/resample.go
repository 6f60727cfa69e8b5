package mesh

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/oriel-hpc/oriel/geom"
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
	return kernels.Parallel(ctx, threads, slabs, func(_, slab int) {
		from, to := slab*size[2]/slabs, (slab+1)*size[2]/slabs
		own := points
		own.Min[2], own.Max[2] = points.Min[2]+from, points.Min[2]+to
		newResampler(&grid, own, dst[from*layer:to*layer]).run(ctx, &p)
	})
}

// tetrahedra splits the solid in hand by joining its least point to its faces.
// Faces are split from their own least points, so neighbours leave no gap.
func (b *builder) tetrahedra(emit func(a, b, c, d *vertex)) {
	b.apex = slices.MinFunc(b.vertices, func(p, q vertex) int { return p.at.compare(q.at) })
	for _, corners := range b.shape.faces {
		face := canonical(b.face(corners))
		for i := 2; i < len(face) && face[0].at != b.apex.at; i++ {
			emit(&b.apex, &face[0], &face[i-1], &face[i])
		}
	}
}

type resampler struct {
	at   [3][]float64 // the coordinates of the wanted points
	dst  []float32
	near geom.Extent // the part of at that the cell in hand may hold
}

func newResampler(grid *geom.Grid, points geom.Extent, dst []float32) *resampler {
	r := &resampler{dst: dst}
	for axis := range 3 {
		for i := points.Min[axis]; i < points.Max[axis]; i++ {
			x := grid.Plane(axis, i)
			if grid.Dims[axis] == 1 {
				x = (x + grid.Plane(axis, 1)) / 2
			}
			// Rounded as the mesh is, the grid's edge can lie on the mesh's.
			r.at[axis] = append(r.at[axis], float64(float32(x)))
		}
	}
	return r
}

func (r *resampler) run(ctx context.Context, p *Part) {
	for i := range r.dst {
		r.dst[i] = float32(math.NaN())
	}
	b, fill := builder{Part: p}, r.fill
	for cell, kind := range p.Types {
		if cell%4096 == 0 && ctx.Err() != nil {
			return
		}
		if shapes[kind].form == solid && r.approach(&p.Mesh, cell) && p.keeps(cell) {
			b.load(cell)
			b.tetrahedra(fill)
		}
	}
}

// approach finds the points in the box around a cell, and reports whether there are any.
func (r *resampler) approach(m *Mesh, cell int) bool {
	for axis := 2; axis >= 0; axis-- {
		lo, hi := m.span(cell, func(point int32) float64 { return float64(m.Points[3*int(point)+axis]) })
		at, spare := r.at[axis], slack*(hi-lo)
		if !(hi+spare >= at[0] && lo-spare <= at[len(at)-1]) {
			return false
		}
		from := sort.SearchFloat64s(at, lo-spare)
		to := from
		for to < len(at) && at[to] <= hi+spare {
			to++
		}
		if r.near.Min[axis], r.near.Max[axis] = from, to; from == to {
			return false
		}
	}
	return true
}

// slope is an edge, or the gradient of a barycentric weight. It is a struct, not
// a geom.Vec, because the compiler keeps only structs in registers.
type slope struct{ x, y, z float64 }

func between(a, b *vertex) slope {
	return slope{float64(b.at[0]) - float64(a.at[0]), float64(b.at[1]) - float64(a.at[1]), float64(b.at[2]) - float64(a.at[2])}
}

func (a slope) cross(b slope, scale float64) slope {
	return slope{(a.y*b.z - a.z*b.y) * scale, (a.z*b.x - a.x*b.z) * scale, (a.x*b.y - a.y*b.x) * scale}
}

func (a slope) over(x, y, z float64) float64 { return a.x*x + (a.y*y + a.z*z) }

// tetrahedron interpolates between its corners. Places are measured from the first.
type tetrahedron struct {
	weights         [4]slope // at the first corner, its own is 1 and the others are 0
	values          [4]float64
	least, greatest float32
}

// fill samples one tetrahedron.
func (r *resampler) fill(a, b, c, d *vertex) {
	ab, ac, ad := between(a, b), between(a, c), between(a, d)
	scale := 1 / ac.cross(ad, 1).over(ab.x, ab.y, ab.z)
	if !finite(scale) {
		return
	}
	var t tetrahedron
	t.weights[0] = between(b, d).cross(between(b, c), scale)
	t.weights[1], t.weights[2], t.weights[3] = ac.cross(ad, scale), ad.cross(ab, scale), ab.cross(ac, scale)
	t.values[0], t.values[1], t.values[2], t.values[3] = float64(a.value), float64(b.value), float64(c.value), float64(d.value)
	t.least, t.greatest = min(a.value, b.value, c.value, d.value), max(a.value, b.value, c.value, d.value)
	from, to := r.near.Min[0], r.near.Max[0]
	for k := r.near.Min[2]; k < r.near.Max[2]; k++ {
		for j := r.near.Min[1]; j < r.near.Max[1]; j++ {
			row := r.dst[(k*len(r.at[1])+j)*len(r.at[0]):]
			t.fillRow(row[from:to], r.at[0][from:to], float64(a.at[0]), r.at[1][j]-float64(a.at[1]), r.at[2][k]-float64(a.at[2]))
		}
	}
}

// fillRow sets the samples of a row that are still NaN and are inside. They are
// at xs, less x0, and at y and z.
func (t *tetrahedron) fillRow(row []float32, xs []float64, x0, y, z float64) {
	if len(xs) > 8 { // a long slanted cell fills little of its box
		from, to := t.reach(y, z)
		first, last := sort.SearchFloat64s(xs, x0+from), sort.SearchFloat64s(xs, x0+to)
		row, xs = row[first:], xs[first:max(first, min(last+1, len(xs)))]
	}
	for i, x := range xs {
		if x -= x0; !math.IsNaN(float64(row[i])) {
			continue
		}
		a, b, c, d := 1+t.weights[0].over(x, y, z), t.weights[1].over(x, y, z), t.weights[2].over(x, y, z), t.weights[3].over(x, y, z)
		if min(a, b, c, d) >= -slack {
			row[i] = min(max(float32(a*t.values[0]+b*t.values[1]+c*t.values[2]+d*t.values[3]), t.least), t.greatest)
		}
	}
}

// reach returns a range of x that holds all of a row that is inside.
func (t *tetrahedron) reach(y, z float64) (from, to float64) {
	from, to = math.Inf(-1), math.Inf(1)
	for i, w := range t.weights {
		weight := w.over(0, y, z) + 2*slack
		if i == 0 {
			weight++
		}
		switch {
		case w.x > 0:
			from = max(from, -weight/w.x)
		case w.x < 0:
			to = min(to, -weight/w.x)
		case weight < 0:
			return math.Inf(1), math.Inf(-1)
		}
	}
	return from, to
}
