package data

import (
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/data/kd"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// gridSpace is the layout of a grid.
type gridSpace struct {
	*Space
	grid   geom.Grid
	rulers [3]ruler
	flat   int // an axis with one point, or -1
	fields []GridField
	own    *GridPart
	parts  []geom.Extent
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
	s.grid = s.own.layouts[0].grid
	for axis, cells := range s.grid.Cells() {
		// Files give their spacing in few digits, so a grid's far side is seldom just where it was meant to be.
		const rounding = 1e-6
		spacing := s.grid.Spacing[axis]
		if s.rulers[axis] = (ruler{s.grid.Plane(axis, 0), 1 / spacing, spacing, float64(cells), rounding * float64(cells), !s.grid.Uniform(axis)}); s.grid.Dims[axis] == 1 {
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
func (s *gridSpace) locate(at *geom.Vec, cell *[3]int, shares *geom.Vec) (inside bool) {
	for axis := range s.rulers {
		r := &s.rulers[axis]
		x := (at[axis] - r.start) * r.perUnit
		if r.stretched {
			x = s.grid.Locate(axis, at[axis])
		}
		if x >= 0 && x < r.cells {
			cell[axis] = int(x)
			shares[axis] = x - float64(cell[axis])
			continue
		}
		switch {
		case !(x >= -r.leeway && x <= r.cells+r.leeway):
			return false
		case x < 0:
			cell[axis], shares[axis] = 0, 0
		default:
			cell[axis], shares[axis] = int(r.cells)-1, 1
		}
	}
	return true
}

func (s *gridSpace) home(at geom.Vec) (part, patch int) {
	var cell [3]int
	if !s.locate(&at, &cell, new(geom.Vec)) {
		return -1, 0
	}
	if holds(&s.own.Cells, &cell) {
		return s.Set.Part.Index, slices.IndexFunc(s.own.Patches, func(p GridPatch) bool { return holds(&p.Cells, &cell) })
	}
	return slices.IndexFunc(s.parts, func(cells geom.Extent) bool { return holds(&cells, &cell) }), 0
}

func (s *gridSpace) patches() []int { return indices(len(s.own.Patches)) }

func (s *gridSpace) load(index int) Load[region] {
	patch := s.own.Patches[index]
	return Load[region]{Bytes: s.own.Bytes(patch), Get: func(ctx *promise.Context) (region, error) {
		// A block's ghosts let it answer for one more layer of cells, which spares most journeys to and fro.
		r := &gridRegion{gridSpace: s, own: patch.Cells, known: patch.Cells.Grow(1, 1), plain: true}
		for _, f := range s.fields {
			b, err := f.Block(ctx, patch)
			if err != nil {
				return nil, err
			}
			floats, isFloat := b.samples.Values.Float32s()
			r.blocks, r.floats = append(r.blocks, b.samples), append(r.floats, floats)
			if r.plain = r.plain && isFloat && !b.samples.CellData; len(b.samples.Hidden) > 0 {
				r.hidden = b.samples
			}
		}
		r.strides = r.blocks[0].Strides()
		r.base = r.blocks[0].Offset(0, 0, 0)
		return r, nil
	}}
}

type gridRegion struct {
	*gridSpace
	own, known geom.Extent
	blocks     []*kernels.Block
	hidden     *kernels.Block // one that has flags for hidden cells, if any does

	// plain says that all the fields are float32 on points. A cell's first sample is then at base, plus its strides.
	plain   bool
	floats  [][]float32
	base    int
	strides [3]int
}

func (r *gridRegion) sampler() Sampler { return r }

func (r *gridRegion) bounds() geom.Box {
	box := r.grid.Box(r.own)
	return box.Grow(r.grid.Bounds().Size().Scale(1e-5))
}

func (r *gridRegion) Sample(places []Place, first, count int, values []float64) {
	var cell [3]int
	var t geom.Vec
	floats, dx, dy, dz := r.floats[first:first+count], r.strides[0], r.strides[1], r.strides[2]
	for i := range places {
		p, row := &places[i], values[i*count:][:len(floats)]
		if p.Outcome = r.find(p, &cell, &t); p.Outcome != Found {
			continue
		}
		total := math.NaN()
		if r.plain {
			at := r.base + cell[0]*dx + cell[1]*dy + cell[2]*dz
			total = 0
			for k, v := range floats {
				near, far := v[at:], v[at+dz:]
				below := mix(mix32(near[0], near[dx], t[0]), mix32(near[dy], near[dy+dx], t[0]), t[1])
				above := mix(mix32(far[0], far[dx], t[0]), mix32(far[dy], far[dy+dx], t[0]), t[1])
				row[k] = mix(below, above, t[2])
				total += row[k]
			}
		}
		for k := 0; k < count && total != total; k++ {
			row[k] = r.valueAt(r.blocks[first+k], cell, t, p.At)
		}
	}
}

func mix(a, b, t float64) float64 { return a + float64((b-a)*t) }

func mix32(a, b float32, t float64) float64 { return mix(float64(a), float64(b), t) }

// find gives a place all of its answer but the values.
func (r *gridRegion) find(p *Place, cell *[3]int, shares *geom.Vec) Outcome {
	switch {
	case !r.locate(&p.At, cell, shares):
		return Outside
	case !holds(&r.known, cell):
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

// valueAt interpolates a field of any type. Samples that have no weight may lack a value.
func (r *gridRegion) valueAt(b *kernels.Block, cell [3]int, shares, at geom.Vec) float64 {
	if !b.CellData {
		return trilinear(b, cell, shares, math.NaN())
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
	return trilinear(b, cell, shares, own)
}

// trilinear interpolates from a block's sample to those after it. One that is NaN counts as missing.
func trilinear(b *kernels.Block, sample [3]int, shares geom.Vec, missing float64) (value float64) {
	first, strides, values := b.Offset(sample[0], sample[1], sample[2]), b.Strides(), b.Values.Decoder()
	for corner := range 8 {
		weight, offset := 1.0, first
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
		v := float64(values.At(offset))
		if math.IsNaN(v) {
			v = missing
		}
		value += float64(weight * v)
	}
	return value
}
