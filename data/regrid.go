package data

import (
	"math"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// SamePlane is the share of a cell within which two grids' planes count as one.
const SamePlane = 1e-3

var nan = float32(math.NaN())

// regrid carries a grid's field over to some samples of another grid, and returns their flags for hidden cells.
// It reads a box at a time, so a coarse copy of a grid takes little more memory than itself.
func (f *GridField) regrid(ctx *promise.Context, d *dataset.Data, onto *geom.Grid, stored geom.Extent, dst []float32) (hidden []uint8, err error) {
	own := GridOf(d.Grid, dataset.OnPoints)
	from := own.From(f.Centre)
	from.CellData = onto.CellData
	slowest, err := d.SlowestAxis()
	if err != nil {
		return nil, err
	}
	const mostRead = 1 << 21
	finer := max(1, float64(geom.Extent{Max: from.Dims}.Count())/float64(geom.Extent{Max: onto.Dims}.Count()))
	var values []float32
	for _, box := range tile(stored, 1+int(mostRead/finer), slowest) {
		var taps [3][]tap
		var read geom.Extent
		for axis := range taps {
			taps[axis], read.Min[axis], read.Max[axis] = tapsAlong(axis, &from, onto, box)
		}
		values = append(values[:0], make([]float32, read.Count())...)
		if _, err := d.ReadBox(f.Field, read, values); err != nil {
			return nil, err
		}
		flags, err := readHidden(d, &from, read)
		if err != nil {
			return nil, err
		}
		if flags != nil && hidden == nil {
			hidden = make([]uint8, len(dst))
		}
		dims, rows := read.Dims(), len(taps[1])
		err = inParallel(ctx, rows*len(taps[2]), func(row int) error {
			y, z := taps[1][row%rows], taps[2][row/rows]
			first := stored.Index([3]int{box.Min[0], box.Min[1] + row%rows, box.Min[2] + row/rows})
			for n, x := range taps[0] {
				dst[first+n] = z.mix(func(k int) float32 {
					return y.mix(func(j int) float32 {
						return x.mix(func(i int) float32 { return values[(k*dims[1]+j)*dims[0]+i] })
					})
				})
				if flags != nil && x.inside && y.inside && z.inside {
					hidden[first+n] = flags[(z.index*dims[1]+y.index)*dims[0]+x.index]
				}
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return hidden, nil
}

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
		} else if plane := math.Round(at); math.Abs(at-plane) < SamePlane {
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
