package filter

import (
	"cmp"
	"context"
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/parallel"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Deposit gives a grid of Dims cells that fills Box, among which it shares out the particles there: each among the
// cells that a cube of one cell's size round it overlaps, or with Nearest to its own. Its array "density" integrates to
// their total of Field, or to their number if there is none. "count" adds up to their number, and Fields are means
// weighted by Field.
const Deposit Kind = "deposit"

// DepositArrays are those that a deposit adds.
var DepositArrays = []string{"density", "count"}

var deposit = definition{
	check:          checkGrid,
	takesParticles: true,
	describe: func(f *Filter, from, output *Description) error {
		if !onlyPoints(from.Header) && data.HasCells(from.Header) || from.Header.HasGrid() {
			return fault.Inputf("it takes particles, and the data has cells; resample those")
		}
		if _, err := from.Header.Resolve(from.field(cmp.Or(f.Field.Name, "1"))); err != nil {
			return err
		}
		return output.toGrid(from, f.Box, [3]int{f.Dims[0] + 1, f.Dims[1] + 1, f.Dims[2] + 1}, dataset.OnCells, DepositArrays, f.Fields)
	},
	gather: func(ctx context.Context, m *maker, step *data.Step, into data.Mesh, _ []dataset.Field) error {
		f := &m.Chain[0]
		_, carried, err := carry(ctx, step, m.From, f.Fields)
		if err != nil {
			return err
		}
		d := depositing{Grid: gridOrder{Header: *m.output.Header, Fields: carried, Into: into.Set}, Box: f.Box, Nearest: f.Nearest}
		if f.Field.Name != "" {
			d.Weight, err = step.Reading(ctx, m.From, f.Field.Name, dataset.Range{})
		}
		if err == nil {
			d.Sweep, err = step.Sweep(ctx, m.From, append([]dataset.Field{d.Weight}, carried...), 0)
		}
		if err != nil {
			return err
		}
		return step.WithMail(ctx, func(mail data.Mail) (err error) {
			d.Grid.Mail = mail
			if d.Largest, err = sendParticles.Run(ctx, step.Cluster, d); err == nil {
				err = particlePost.Deliver(ctx, step.Cluster, mail)
			}
			if err == nil {
				_, err = keepDeposit.Run(ctx, step.Cluster, d)
			}
			return err
		})
	},
}

type depositing struct {
	Grid    gridOrder
	Box     geom.Box
	Nearest bool
	Weight  dataset.Field // or none
	Sweep   data.Sweep
	// Largest bounds the size of the weights, and then of each field's values.
	Largest []float64
}

// particlePost carries rows of float32: a place counted from the centre, a weight, and each field's value.
var particlePost = data.NewPost[data.None]("filter.particles")

const rowWeight, rowValues = 3, 4

func largerOfEach(a, b []float64) []float64 {
	larger := slices.Clone(a)
	for i := range larger {
		larger[i] = max(a[i], b[i])
	}
	return larger
}

// undo returns the k-th of a row's weight and values, in the data's units.
func (d *depositing) undo(row []float32, k int) float64 {
	rescale := d.Weight.Rescale
	if k > 0 {
		rescale = d.Grid.Fields[k-1].Rescale
	}
	if rescale == (dataset.Rescale{}) {
		return float64(row[rowWeight+k])
	}
	return rescale.Undo(float64(row[rowWeight+k]))
}

// cloud is the cells that a particle goes to, along each axis: a first, and the share of the one after it.
type cloud struct {
	first [3]int
	share [3]float64
}

// cloudOf places a row's particle. What would go beyond the grid stays in its outermost cells, so that nothing is lost.
func (d *depositing) cloudOf(row []float32) (c cloud) {
	grid := &d.Grid.Header.Grid
	for axis, points := range grid.Dims {
		x := (float64(row[axis]) + (d.Sweep.Centre[axis] - grid.Origin[axis])) / grid.Spacing[axis]
		if !d.Nearest {
			x -= 0.5
		}
		switch {
		case x >= float64(points-2):
			c.first[axis] = max(points-2, 0)
		case x > 0:
			if c.first[axis] = int(x); !d.Nearest {
				c.share[axis] = x - float64(c.first[axis])
			}
		}
	}
	return c
}

func (c *cloud) touches(cells *geom.Extent) bool {
	for axis, first := range c.first {
		if first+1 < cells.Min[axis] || first >= cells.Max[axis] {
			return false
		}
	}
	return true
}

var sendParticles = data.NewReduction("filter.sendParticles", func(ctx *promise.Context, part data.Part, d depositing) ([]float64, error) {
	var mu sync.Mutex
	all, shares := make([]float64, 1+len(d.Grid.Fields)), d.Grid.shares(part.Of, dataset.OnCells)
	err := d.Sweep.Each(ctx, part, data.Everything, func(c *data.Cells) error {
		letters, largest := d.sort(c, shares)
		mu.Lock()
		all = largerOfEach(all, largest)
		mu.Unlock()
		for to, rows := range letters {
			if len(rows) == 0 {
				continue
			}
			if err := particlePost.Send(ctx, d.Grid.Mail, part, to, data.None{}, data.Bytes(rows)); err != nil {
				return err
			}
		}
		return nil
	})
	return all, err
}, largerOfEach)

// sort returns the rows that each part needs of some particles. Those outside the box or without a finite weight are left out.
func (d *depositing) sort(c *data.Cells, shares []geom.Extent) (letters [][]float32, largest []float64) {
	letters, largest = make([][]float32, len(shares)), make([]float64, 1+len(d.Grid.Fields))
	var lo, hi [3]float32 // rounded as the particles are
	for axis := range lo {
		lo[axis], hi[axis] = float32(d.Box.Min[axis]-d.Sweep.Centre[axis]), float32(d.Box.Max[axis]-d.Sweep.Centre[axis])
	}
	weights, fields, row := c.Field(d.Weight).Values, c.Only(d.Grid.Fields).Values, make([]float32, rowValues+len(d.Grid.Fields))
	for _, point := range c.Connectivity {
		if row[rowWeight] = 1; weights != nil {
			row[rowWeight] = weights[point]
		}
		wanted := row[rowWeight]*0 == 0
		for axis, x := range c.Points[3*int(point):][:3] {
			row[axis], wanted = x, wanted && x >= lo[axis] && x <= hi[axis]
		}
		if !wanted {
			continue
		}
		for k, f := range fields {
			row[rowValues+k] = f.Values[point]
		}
		for k := range largest {
			if size := math.Abs(d.undo(row, k)); size > largest[k] && !math.IsInf(size, 0) {
				largest[k] = size
			}
		}
		cloud := d.cloudOf(row)
		for to := range shares {
			if cloud.touches(&shares[to]) {
				letters[to] = append(letters[to], row...)
			}
		}
	}
	return letters, largest
}

var keepDeposit = data.NewBroadcast("filter.keepDeposit", func(ctx *promise.Context, part data.Part, d depositing) error {
	letters := particlePost.Take(d.Grid.Mail, part, nil)
	defer data.Free(letters)
	grid, volume := &d.Grid.Header.Grid, 1.0
	for axis, points := range grid.Dims {
		if points > 1 {
			volume *= grid.Spacing[axis]
		}
	}
	var weights []float64 // of the box in hand, whose first array is the density
	return d.Grid.Into.At(part).KeepGrid(ctx, d.Grid.Header, func(index int, box geom.Extent) (_ []byte, err error) {
		array := d.Grid.Header.Arrays[index]
		values := make([]float64, array.Components*box.Count())
		switch index {
		case 0:
			weights, err = d.total(ctx, letters, box, d.Largest[0], func(row []float32) float64 { return d.undo(row, 0) })
			for i, weight := range weights {
				values[i] = weight / volume
			}
		case 1:
			if values = weights; d.Weight.Name != "" {
				values, err = d.total(ctx, letters, box, 1, func([]float32) float64 { return 1 })
			}
		default:
			for k := 0; k < array.Components && err == nil; k++ {
				field := 1 + d.Grid.firstField(index) + k
				var sums []float64
				sums, err = d.total(ctx, letters, box, d.Largest[0]*d.Largest[field], func(row []float32) float64 { return d.undo(row, 0) * d.undo(row, field) })
				for i, sum := range sums {
					values[i*array.Components+k] = sum / weights[i]
				}
			}
		}
		return asType(values, array.Type), err
	})
})

// fixed is a sum in 128 bits, which does not depend on the order of its terms. It has room for 2⁴⁰ of them.
type fixed struct {
	high int64
	low  uint64
}

// fixedBits is how many bits of a term count towards the high word.
const fixedBits = 22

func (s *fixed) add(x float64) {
	whole := math.Floor(x)
	var carry uint64
	s.low, carry = bits.Add64(s.low, uint64(int64((x-whole)*0x1p62))<<2, 0)
	s.high += int64(whole) + int64(carry)
	if x-whole == 1 { // a tiny negative term, whose fraction has rounded up
		s.high++
	}
}

func (s fixed) value() float64 {
	if s.high < 0 && s.low != 0 {
		return -(float64(-s.high-1) + float64(-s.low)*0x1p-64)
	}
	return float64(s.high) + float64(s.low)*0x1p-64
}

// total shares a quantity, whose size is at most largest, out among some cells. One that gets any that is not finite is NaN.
func (d *depositing) total(ctx *promise.Context, letters []data.Letter[data.None], box geom.Extent, largest float64, quantity func(row []float32) float64) ([]float64, error) {
	_, exponent := math.Frexp(largest)
	scale, length, dims := math.Ldexp(1, min(fixedBits-exponent, 1000)), rowValues+len(d.Grid.Fields), box.Dims()
	sums, totals := make([]fixed, box.Count()), make([]float64, box.Count())
	slabs := box.Slabs(max(slices.Index(dims[:], slices.Max(dims[:])), 2*min(dims[2]/ctx.Threads(), 1)), ctx.Threads())
	errs := make([]error, len(slabs))
	cancelled := parallel.Do(ctx, ctx.Threads(), len(slabs), func(_, n int) {
		slab := &slabs[n]
		for _, letter := range letters {
			errs[n] = cmp.Or(errs[n], data.Read(letter, func(rows []float32) error {
				for row := range slices.Chunk(rows, length) {
					if c := d.cloudOf(row); c.touches(slab) {
						c.shareOut(quantity(row)*scale, slab, &box, sums, totals)
					}
				}
				return nil
			}))
		}
	})
	for i, sum := range sums {
		totals[i] += sum.value() / scale
	}
	return totals, cmp.Or(append(errs, cancelled)...)
}

// shareOut adds an amount to the sums of those cells of a box that are in a slab, or makes their totals NaN.
func (c *cloud) shareOut(amount float64, slab, box *geom.Extent, sums []fixed, totals []float64) {
	var shares [3][2]float64
	for axis, first := range c.first {
		for side, share := range [2]float64{1 - c.share[axis], c.share[axis]} {
			if first+side >= slab.Min[axis] && first+side < slab.Max[axis] {
				shares[axis][side] = share
			}
		}
	}
	first, dims := box.Index(c.first), box.Dims()
	for corner := range 8 {
		i, j, k := corner&1, corner>>1&1, corner>>2
		switch share, at := shares[0][i]*shares[1][j]*shares[2][k], first+(k*dims[1]+j)*dims[0]+i; {
		case share == 0:
		case amount*0 == 0:
			sums[at].add(amount * share)
		default:
			totals[at] = math.NaN()
		}
	}
}
