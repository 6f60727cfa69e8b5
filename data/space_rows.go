package data

import (
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/bulk"
	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/internal/spare"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// RowSampler interpolates a file's grid to the points of another, with the same bits as a [Sampler] gives. It reads a
// few rows at a time and keeps none, and it mixes along one axis after another, so neighbours share most of the work.
type RowSampler struct {
	reader *dataset.Data
	ruled  ruledGrid
}

// RowSampler returns nil unless the fields are on the points of a solid grid, which any part can read cheaply and in
// which nothing is hidden. All parts come to the same answer.
func (s Set) RowSampler(ctx *promise.Context, fields []dataset.Field) (*RowSampler, error) {
	if s.Provided() {
		return nil, nil
	}
	d, err := readers.Get(ctx, s)
	if err != nil || d.Kind != dataset.KindVolume || slices.Min(d.Grid.Dims[:]) < 2 || d.HasGhosts(dataset.OnPoints) || d.HasGhosts(dataset.OnCells) {
		return nil, err
	}
	for _, f := range fields {
		array, err := d.Resolve(f)
		if stage, _ := d.Stages(f); err != nil || stage != nil || array.Association != dataset.OnPoints {
			return nil, err
		}
	}
	if plain, err := liesPlainly(d); !plain {
		return nil, err
	}
	return &RowSampler{d, newRuledGrid(GridOf(d.Grid, dataset.OnPoints))}, nil
}

// footing says where a point of the new grid lies along one axis of the old: so far across a cell.
type footing struct {
	cell  int
	share float64
}

// rowSampling is one call of [RowSampler.Fill].
type rowSampling struct {
	*RowSampler
	fields []dataset.Field
	packed bool // the fields are a vector that is stored as one
	dst    []float32
	box    geom.Extent
	// inside is the part of the box that the old grid reaches, and footings has those of its points along each axis.
	inside   geom.Extent
	footings [3][]footing
}

// Fill gives dst some fields at a box of a grid's points, with each point's together, and NaN where the data does not reach.
func (r *RowSampler) Fill(ctx *promise.Context, fields []dataset.Field, grid *dataset.Grid, box geom.Extent, dst []float32) error {
	g := rowSampling{RowSampler: r, fields: fields, dst: dst, box: box}
	g.packed = len(fields) == 3 && r.reader.StoresVectors([3]dataset.Field(fields))
	for axis := range g.footings {
		for i := box.Min[axis]; i < box.Max[axis]; i++ {
			if cell, share, inside := r.ruled.locateAlong(axis, grid.Position(axis, i)); inside {
				g.footings[axis], g.inside.Max[axis] = append(g.footings[axis], footing{cell, share}), i+1
			}
		}
		g.inside.Min[axis] = g.inside.Max[axis] - len(g.footings[axis])
	}
	for i := 0; i < len(dst) && g.inside != box; i++ {
		dst[i] = nan
	}
	if g.inside.Empty() {
		return nil
	}
	// A band's rows of one plane stay in the cache, whichever grid is the finer.
	const bandValues = 1 << 16
	old, fresh := g.corners(g.inside).Dims(), g.inside.Dims()
	bands := g.inside.Slabs(1, max(ctx.Threads(), 1+len(fields)*max(old[0], fresh[0])*max(old[1], fresh[1])/bandValues))
	return inParallel(ctx, len(bands), func(i int) error { return g.fillBand(bands[i]) })
}

func (g *rowSampling) along(axis int, points geom.Extent) []footing {
	return g.footings[axis][points.Min[axis]-g.inside.Min[axis] : points.Max[axis]-g.inside.Min[axis]]
}

// corners returns the old points from which some new ones are mixed.
func (g *rowSampling) corners(points geom.Extent) (old geom.Extent) {
	for axis := range 3 {
		footings := g.along(axis, points)
		old.Min[axis], old.Max[axis] = footings[0].cell, footings[len(footings)-1].cell+2
	}
	return old
}

// oldPlane is a band's part of one plane of the old grid.
type oldPlane struct {
	box geom.Extent
	// The k-th field of the i-th point is at i·step + k·apart in read.
	read        []float32
	step, apart int
	mixed       []float64 // along x and y, to the band's points
	rows        [2][]float64
}

var oldPlanes spare.Pool[[2]oldPlane]

func (g *rowSampling) fillBand(band geom.Extent) error {
	planes := oldPlanes.Get()
	defer oldPlanes.Put(planes)
	planes[0].box, planes[1].box = geom.Extent{}, geom.Extent{}
	width := len(g.fields) * band.Dims()[0]
	for k, z := range g.along(2, band) {
		below, above := &planes[z.cell&1], &planes[(z.cell+1)&1]
		if err := g.load(below, band, z.cell); err != nil {
			return err
		}
		if err := g.load(above, band, z.cell+1); err != nil {
			return err
		}
		for j, y := range g.along(1, band) {
			row := g.dst[len(g.fields)*g.box.Index([3]int{band.Min[0], band.Min[1] + j, band.Min[2] + k}):][:width]
			if !mixAndRound(row, below.mixed[j*width:], above.mixed[j*width:], z.share) {
				g.mend(row, below, above, y, z)
			}
		}
	}
	return nil
}

// load reads a plane and mixes it along x and y, unless p has it already.
func (g *rowSampling) load(p *oldPlane, band geom.Extent, plane int) (err error) {
	box, count := g.corners(band), len(g.fields)
	if box.Min[2], box.Max[2] = plane, plane+1; p.box == box {
		return nil
	}
	p.box, p.read, p.step, p.apart = box, slicex.Resized(p.read, count*box.Count()), 1, box.Count()
	if g.packed {
		p.step, p.apart = count, 1
		err = g.reader.ReadVectors([3]dataset.Field(g.fields), box, p.read)
	}
	for k := 0; k < count && !g.packed && err == nil; k++ {
		_, err = g.reader.ReadBox(g.fields[k], box, p.read[k*p.apart:][:p.apart])
	}
	width, held := count*band.Dims()[0], [2]int{-1, -1}
	p.mixed = slicex.Resized(p.mixed, width*band.Dims()[1])
	row := func(j int) []float64 {
		if held[j&1] != j {
			held[j&1], p.rows[j&1] = j, slicex.Resized(p.rows[j&1], width)
			p.mixRow(p.rows[j&1], j, g.footings[0], count)
		}
		return p.rows[j&1]
	}
	for j, y := range g.along(1, band) {
		mixRows(p.mixed[j*width:][:width], row(y.cell), row(y.cell+1), y.share)
	}
	return err
}

// mixRow mixes so many fields along one row.
func (p *oldPlane) mixRow(dst []float64, row int, footings []footing, count int) {
	first := p.step * p.box.Index([3]int{0, row, p.box.Min[2]})
	if p.step == 3 {
		for i, x := range footings {
			v, to := p.read[first+3*x.cell:][:6], dst[3*i:][:3]
			to[0], to[1], to[2] = mix32(v[0], v[3], x.share), mix32(v[1], v[4], x.share), mix32(v[2], v[5], x.share)
		}
		return
	}
	for k := range count {
		for i, x := range footings {
			v := p.read[first+k*p.apart+x.cell:][:2]
			dst[i*count+k] = mix32(v[0], v[1], x.share)
		}
	}
}

func mixRows(dst, a, b []float64, share float64) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := range dst {
		dst[i] = mix(a[i], b[i], share)
	}
}

// mixAndRound reports whether all the results are finite.
func mixAndRound(dst []float32, a, b []float64, share float64) bool {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := range dst {
		dst[i] = float32(mix(a[i], b[i], share))
	}
	return bulk.Finite(dst)
}

// mend works out a row's NaNs again, since a corner that has no weight must not count.
func (g *rowSampling) mend(row []float32, below, above *oldPlane, y, z footing) {
	for i, v := range row {
		if v == v {
			continue
		}
		x, far := g.footings[0][i/len(g.fields)], len(below.read)
		first := below.step*below.box.Index([3]int{x.cell, y.cell, z.cell}) + i%len(g.fields)*below.apart
		sample := func(offset int) float32 {
			if offset >= far {
				return above.read[first+offset-far]
			}
			return below.read[first+offset]
		}
		row[i] = float32(trilinear(sample, [3]int{below.step, below.step * below.box.Dims()[0], far}, geom.Vec{x.share, y.share, z.share}, math.NaN()))
	}
}
