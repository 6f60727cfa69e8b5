package data

import (
	"errors"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/data/kd"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/bulk"
	"github.com/oriel-hpc/oriel/internal/hugepage"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// gridSpace is the layout of a grid.
type gridSpace struct {
	*Space
	ruledGrid
	flat   int // an axis with one point, or -1
	fields []GridField
	own    *GridPart
	parts  []geom.Extent
	packed bool // the first three fields are read together
	picks  bool // there is one field, and so few places that a block on a GPU can stay there
}

// ruledGrid is a grid in which places are looked up.
type ruledGrid struct {
	grid   geom.Grid
	rulers [3]ruler
}

func newRuledGrid(grid geom.Grid) ruledGrid {
	g := ruledGrid{grid: grid}
	for axis, cells := range grid.Cells() {
		// Files give their spacing in few digits, so a grid's far side is seldom just where it was meant to be.
		const rounding = 1e-6
		spacing := grid.Spacing[axis]
		g.rulers[axis] = ruler{grid.Plane(axis, 0), 1 / spacing, spacing, float64(cells), rounding * float64(cells), !grid.Uniform(axis)}
	}
	return g
}

// ruler tells where a coordinate lies among the cells along one axis.
type ruler struct {
	start, perUnit, spacing float64
	cells, leeway           float64 // leeway is how far outside, in cells, still counts as inside
	stretched               bool
}

func newGridSpace(ctx *promise.Context, sp *Space) (s *gridSpace, err error) {
	s = &gridSpace{Space: sp, flat: -1}
	for _, f := range sp.Fields {
		s.fields = append(s.fields, GridField{Set: sp.Set, Field: f}.At(sp.Set.Part))
	}
	if s.own, err = Divide(ctx, sp.Cuts, s.fields...); err != nil {
		return nil, err
	}
	d, err := readers.Get(ctx, sp.Set)
	if err != nil {
		return nil, err
	}
	s.ruledGrid, s.packed = newRuledGrid(s.own.layouts[0].grid), len(sp.Fields) >= 3 && d.StoresVectors([3]dataset.Field(sp.Fields))
	for axis, points := range s.grid.Dims {
		if points == 1 {
			s.flat = axis
		}
	}
	split := kd.NewSplit(s.grid.Cells(), sp.Set.Part.Of, sp.Cuts)
	for part := range sp.Set.Part.Of {
		s.parts = append(s.parts, split.Extent(part))
	}
	return s, nil
}

// locate finds the cell that holds a place, and how far across that it is.
func (g *ruledGrid) locate(at *geom.Vec, cell *[3]int, shares *geom.Vec) (inside bool) {
	for axis := range g.rulers {
		if cell[axis], shares[axis], inside = g.locateAlong(axis, at[axis]); !inside {
			break
		}
	}
	return inside
}

func (g *ruledGrid) locateAlong(axis int, coordinate float64) (cell int, share float64, inside bool) {
	r := &g.rulers[axis]
	x := (coordinate - r.start) * r.perUnit
	if r.stretched {
		x = g.grid.Locate(axis, coordinate)
	}
	switch {
	case x >= 0 && x < r.cells:
		return int(x), x - float64(int(x)), true
	case !(x >= -r.leeway && x <= r.cells+r.leeway):
		return 0, 0, false
	case x < 0:
		return 0, 0, true
	}
	return int(r.cells) - 1, 1, true
}

func (s *gridSpace) home(at geom.Vec) (part, patch int) {
	var cell [3]int
	if !s.locate(&at, &cell, new(geom.Vec)) {
		return -1, 0
	}
	if s.own.Cells.Holds(&cell) {
		return s.Set.Part.Index, slices.IndexFunc(s.own.Patches, func(p GridPatch) bool { return p.Cells.Holds(&cell) })
	}
	return slices.IndexFunc(s.parts, func(cells geom.Extent) bool { return cells.Holds(&cell) }), 0
}

func (s *gridSpace) patches() []int { return indices(len(s.own.Patches)) }

func (s *gridSpace) load(index int) Load[region] {
	patch := s.own.Patches[index]
	return Load[region]{Bytes: s.own.Bytes(patch), Get: func(ctx *promise.Context) (region, error) {
		// A block's ghosts let it answer for one more layer of cells, which spares most journeys to and fro.
		r := &gridRegion{gridSpace: s, own: patch.Cells, known: patch.Cells.Grow(1, 1), samples: make([]gridSamples, len(s.fields))}
		onPoints := s.grid
		onPoints.CellData = false
		lattice := kernels.Block{Stored: onPoints.Stored(patch.Cells)}
		r.strides, r.base = lattice.Strides(), lattice.Offset(0, 0, 0)
		for i, f := range s.fields {
			if err := r.read(ctx, i, f, patch, lattice.Stored); err != nil {
				return nil, err
			}
		}
		if r.prepareVector(); r.remote != nil {
			return pickedRegion{r, ctx, r.remote}, nil
		}
		return r, nil
	}}
}

type gridRegion struct {
	*gridSpace
	own, known geom.Extent
	samples    []gridSamples  // for each field
	hidden     *kernels.Block // one that has flags for hidden cells, if any does
	remote     *Block         // that of the one field, if it is left on a GPU

	// A cell's first corner is the point at base, plus its strides, among those that are stored.
	base    int
	strides [3]int
	// vector, unless nil, gives the first three fields at most places.
	vector *bulk.Lattice
}

// gridSamples is a field in a patch: a block, or float32 values on its points, or both.
type gridSamples struct {
	block  *kernels.Block
	floats []float32
	step   int // in floats, from one point to the next
}

// read gets the i-th field's samples.
func (r *gridRegion) read(ctx *promise.Context, i int, f GridField, patch GridPatch, points geom.Extent) error {
	if i < 3 && r.packed {
		v, err := vectors.Get(ctx, vectorKey{r.Set, [3]dataset.Field(r.Fields), patch, points})
		if err == nil {
			r.samples[i] = gridSamples{floats: v.Values[i:], step: 3}
		}
		return err
	}
	b, err := f.BlockAnywhere(ctx, patch)
	if err != nil {
		return err
	}
	if r.picks && b.remote != nil {
		r.remote = b
	} else if err := b.samples.Fetch(); err != nil {
		return err
	}
	if r.samples[i] = (gridSamples{block: b.samples, step: 1}); !b.samples.CellData {
		r.samples[i].floats, _ = b.samples.Values.Float32s()
	}
	if len(b.samples.Hidden) > 0 {
		r.hidden = b.samples
	}
	return nil
}

type vectorKey struct {
	Set
	Components [3]dataset.Field
	GridPatch
	Points geom.Extent
}

// packedVectors has each point's components together, as its file does. It takes one pass to read, and a third of the
// lines of the cache to interpolate.
type packedVectors struct{ hugepage.Array[float32] }

func (v packedVectors) Close() error { return v.Free() }

var vectors = NewCache("data.vectors", func(ctx *promise.Context, k vectorKey) (v packedVectors, err error) {
	d, err := readers.Get(ctx, k.Set)
	if err != nil {
		return v, err
	}
	if v.Array, err = allocate[float32](ctx, 3*k.Points.Count()); err != nil {
		return v, err
	}
	if err := d.ReadVectors(k.Components, k.Points, v.Values); err != nil {
		return packedVectors{}, errors.Join(err, v.Free())
	}
	return v, nil
})

func (r *gridRegion) sample(use func(Sampler) error) error { return use(r) }

func (r *gridRegion) bounds() geom.Box {
	box := r.grid.Box(r.own)
	return box.Grow(r.grid.Bounds().Size().Scale(1e-5))
}

// prepareVector sets the region's vector, if its grid and its fields are as plain as that needs.
func (r *gridRegion) prepareVector() {
	if len(r.samples) < 3 || r.hidden != nil || r.flat >= 0 {
		return
	}
	l := &bulk.Lattice{Step: r.samples[0].step, Base: r.base, Strides: r.strides}
	for axis, ruler := range r.rulers {
		if l.Values[axis] = r.samples[axis].floats; l.Values[axis] == nil || ruler.stretched {
			return
		}
		l.Start[axis], l.PerUnit[axis] = ruler.start, ruler.perUnit
		l.From[axis], l.To[axis] = float64(max(r.known.Min[axis], 0)), min(float64(r.known.Max[axis]), ruler.cells)
	}
	r.vector = l
}

func (r *gridRegion) Sample(places []Place, first, count int, values []float64) {
	for some := range slices.Chunk(places, Abreast) {
		rest := mesh.Lanes(1<<len(some) - 1)
		if r.vector != nil && first == 0 && count == 3 {
			rest &^= r.sampleVector(some, values)
		}
		if rest != 0 {
			r.sampleAny(some, rest, r.samples[first:first+count], values)
		}
		values = values[len(some)*count:]
	}
}

// sampleVector returns the places that it has answered.
func (r *gridRegion) sampleVector(places []Place, values []float64) mesh.Lanes {
	var at [Abreast][4]float64
	for i := range places {
		p := &places[i]
		at[i][0], at[i][1], at[i][2] = p.At[0], p.At[1], p.At[2]
		p.Outcome, p.Normal, p.Size[0], p.Size[1], p.Size[2] = Found, geom.Vec{}, r.rulers[0].spacing, r.rulers[1].spacing, r.rulers[2].spacing
	}
	return mesh.Lanes(r.vector.Interpolate(values, at[:len(places)]))
}

// sampleAny is Sample for some of the places.
func (r *gridRegion) sampleAny(places []Place, lanes mesh.Lanes, fields []gridSamples, values []float64) {
	var cells [Abreast][3]int
	var shares [Abreast]geom.Vec
	points := make([]int32, 0, Abreast) // only for prefetching, which comes to no harm if one overflows
	for i := range lanes.All {
		places[i].Outcome = r.find(&places[i], &cells[i], &shares[i])
		points = append(points, int32(r.pointOf(&cells[i])))
	}
	for k := 0; k < len(fields) && fields[k].floats != nil; k += fields[k].step {
		r.prefetch(&fields[k], points)
	}
	for i := range lanes.All {
		if places[i].Outcome == Found {
			r.interpolate(fields, &cells[i], &shares[i], &places[i].At, values[i*len(fields):][:len(fields)])
		}
	}
}

// prefetch asks for both ends of the four rows of some cells, which are seldom in the cache.
func (r *gridRegion) prefetch(f *gridSamples, points []int32) {
	dy, dz, end := f.step*r.strides[1], f.step*r.strides[2], f.step*(r.strides[0]+1)-1
	for _, offset := range [...]int{0, dy, dz, dy + dz, end, end + dy, end + dz, end + dy + dz} {
		bulk.Prefetch(f.floats[min(offset, len(f.floats)):], f.step, points)
	}
}

// pointOf returns the place of a cell's first corner among the stored points.
func (r *gridRegion) pointOf(cell *[3]int) int {
	return r.base + cell[0]*r.strides[0] + cell[1]*r.strides[1] + cell[2]*r.strides[2]
}

// interpolate gives a row the values of some fields in a cell.
func (r *gridRegion) interpolate(fields []gridSamples, cell *[3]int, t, at *geom.Vec, row []float64) {
	point := r.pointOf(cell)
	for k := range fields {
		f := &fields[k]
		if f.floats == nil {
			row[k] = r.valueAt(f.block, *cell, *t, *at)
			continue
		}
		row[k] = mixCorners(f.floats[f.step*point:], f.step*r.strides[0], f.step*r.strides[1], f.step*r.strides[2], t)
	}
}

// mixCorners interpolates among eight values, which are so far apart along each axis.
func mixCorners(near []float32, dx, dy, dz int, t *geom.Vec) float64 {
	far := near[dz:]
	below := mix(mix32(near[0], near[dx], t[0]), mix32(near[dy], near[dy+dx], t[0]), t[1])
	above := mix(mix32(far[0], far[dx], t[0]), mix32(far[dy], far[dy+dx], t[0]), t[1])
	if value := mix(below, above, t[2]); !math.IsNaN(value) {
		return value
	}
	return trilinear(func(offset int) float32 { return near[offset] }, [3]int{dx, dy, dz}, *t, math.NaN())
}

func mix(a, b, t float64) float64 { return a + float64((b-a)*t) }

func mix32(a, b float32, t float64) float64 { return mix(float64(a), float64(b), t) }

// find gives a place all of its answer but the values.
func (r *gridRegion) find(p *Place, cell *[3]int, shares *geom.Vec) Outcome {
	switch {
	case !r.locate(&p.At, cell, shares):
		return Outside
	case !r.known.Holds(cell):
		return Elsewhere
	case r.hidden != nil && r.hidden.Hidden[r.hidden.Offset(cell[0], cell[1], cell[2])] != 0:
		return Outside
	}
	for axis := range r.rulers {
		if p.Size[axis] = r.rulers[axis].spacing; r.rulers[axis].stretched {
			p.Size[axis] = r.grid.Plane(axis, cell[axis]+1) - r.grid.Plane(axis, cell[axis])
		}
	}
	if p.Normal = (geom.Vec{}); r.flat >= 0 {
		p.Normal[r.flat], p.At[r.flat] = 1, pointOf(&r.grid, r.flat, 0)
	}
	return Found
}

// pointOf returns a coordinate of some of a grid's points. Along a flat axis that is not a plane, since the cell is thick there.
func pointOf(g *geom.Grid, axis, i int) float64 {
	switch {
	case len(g.Coordinates[axis]) > 0:
		return g.Coordinates[axis][i]
	case g.Dims[axis] == 1:
		return g.Origin[axis]
	}
	return g.Plane(axis, i)
}

// valueAt interpolates a field of any type.
func (r *gridRegion) valueAt(b *kernels.Block, cell [3]int, shares, at geom.Vec) float64 {
	if !b.CellData {
		return trilinearIn(b, cell, shares, math.NaN())
	}
	own := float64(b.Values.At(b.Offset(cell[0], cell[1], cell[2])))
	if !r.Flowing || math.IsNaN(own) {
		return own
	}
	// Between the centres of the cells, and on from the outermost ones.
	middle := func(axis, i int) float64 { return (r.grid.Plane(axis, i) + r.grid.Plane(axis, i+1)) / 2 }
	for axis, cells := range r.grid.Cells() {
		if shares[axis] < 0.5 {
			cell[axis]--
		}
		if cell[axis], shares[axis] = max(min(cell[axis], cells-2), 0), 0; cells > 1 {
			from := middle(axis, cell[axis])
			shares[axis] = (at[axis] - from) / (middle(axis, cell[axis]+1) - from)
		}
	}
	return trilinearIn(b, cell, shares, own)
}

// trilinearIn is trilinear from one of a block's samples to those after it.
func trilinearIn(b *kernels.Block, sample [3]int, shares geom.Vec, missing float64) float64 {
	first, values := b.Offset(sample[0], sample[1], sample[2]), b.Values.Decoder()
	return trilinear(func(offset int) float32 { return values.At(first + offset) }, b.Strides(), shares, missing)
}

// trilinear interpolates among eight samples. One that is NaN counts as missing, unless it has no weight.
func trilinear(sample func(offset int) float32, strides [3]int, shares geom.Vec, missing float64) (value float64) {
	for corner := range 8 {
		weight, offset := 1.0, 0
		for axis, t := range shares {
			if corner>>axis&1 == 1 {
				weight, offset = weight*t, offset+strides[axis]
			} else {
				weight *= 1 - t
			}
		}
		if weight == 0 {
			continue
		}
		v := float64(sample(offset))
		if math.IsNaN(v) {
			v = missing
		}
		value += float64(weight * v)
	}
	return value
}
