package data

import (
	"context"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Samples is a few thousand values of some fields, in double precision, with the space that each stands for.
// What a sample is, and its measure, depend on the data alone. How samples are grouped depends on the executors.
type Samples struct {
	// Values has a row for each field. NaN is no value.
	Values [][]float64
	// Measures holds each sample's volume, area or length. That of a point is its share of the cells around it, and
	// that of a particle is 1.
	Measures []float64
	// Dimensions is that of the cells, from 0 to 3, or [OnlyCounted].
	Dimensions int
	// Corners says that a mesh's point is a sample once for each of its cells, with its share of that cell alone.
	Corners bool
}

// OnlyCounted marks the samples that give each of a mesh's points once, with a measure of 0.
const OnlyCounted = 4

// samplesAtOnce keeps the rows of some fields in the processor's first cache. Vector loops take all of so many.
const samplesAtOnce = 48 * 24

// ExactSweep passes through a data set as it is stored, in double precision. It reads as it goes, keeps nothing, and deals
// no mesh out. It is plain data.
type ExactSweep struct {
	Set    Set
	Fields []dataset.Field
	// KeepsBits has [ExactCells] and [ExactSweep.Box] hold whole numbers of 64 bits as they are, in the memory of a float64, which would round them.
	KeepsBits bool
}

// ExactSweep prepares a source that has a reader. Call it, and use what it returns, within [Step.Retry].
func (s *Step) ExactSweep(ctx context.Context, source int, names ...string) (w ExactSweep, err error) {
	w.Set = s.Set(source)
	for _, name := range names {
		w.Fields = append(w.Fields, s.Field(source, name))
	}
	return w, s.Prepare(ctx, source, w.Fields...)
}

// open returns the sweep as one part sees it, its reader, and which of its fields are on cells.
func (w ExactSweep) open(ctx *promise.Context, part Part) (r *exactReader, err error) {
	w.Set = w.Set.At(part)
	r = &exactReader{ExactSweep: w, ctx: ctx}
	if r.reader, err = readers.Get(ctx, r.Set); err != nil {
		return nil, err
	}
	for _, f := range w.Fields {
		array, err := r.reader.Resolve(f)
		if err != nil {
			return nil, err
		}
		r.onCells = append(r.onCells, array.Association == dataset.OnCells)
	}
	return r, nil
}

// exactReader is one part's work in an [ExactSweep].
type exactReader struct {
	ExactSweep
	ctx     *promise.Context
	reader  *dataset.Data
	onCells []bool // for each field
	only    []span // unless nil, what is read in the place of the part's share
}

// mostInHand returns how many things of some bytes each thread may hold, within bounds.
func (r *exactReader) mostInHand(bytes, fewest, most int) int {
	return min(max(int(room(r.ctx))/batchesInRoom/r.ctx.Threads()/bytes, fewest), most)
}

// Samples passes a part's samples to use, on the task's threads and in any order. They are valid only during the call.
// Ghosts, hidden cells and covered cells give none. They are a mesh's cells if any field is on those, and a grid's
// fields must all be on its points or all on its cells. With counted, a mesh's points also come as [OnlyCounted].
func (w ExactSweep) Samples(ctx *promise.Context, part Part, counted bool, use func(*Samples)) error {
	r, err := w.open(ctx, part)
	if err != nil {
		return err
	}
	switch {
	case r.reader.Kind == dataset.KindAMR:
		return r.samplesOfLeaves(use)
	case r.reader.Kind == dataset.KindVolume:
		return r.samplesOfGrid(use)
	case !HasCells(&r.reader.Header):
		return r.samplesOfPoints(0, 1, use)
	case counted && !slices.Contains(r.onCells, true):
		if err := r.samplesOfPoints(OnlyCounted, 0, use); err != nil {
			return err
		}
	}
	return r.eachRunOfCells(func(c *ExactCells) error {
		linear, err := r.refine(c)
		if err == nil {
			linear.Samples(false, use)
		}
		return err
	})
}

// samplesOfPoints gives each point that is no ghost, with one measure for all.
func (r *exactReader) samplesOfPoints(dimensions int, measure float64, use func(*Samples)) error {
	measures := slices.Repeat([]float64{measure}, samplesAtOnce)
	return r.eachRunOfPoints(false, func(c *ExactCells) error {
		for i, ghost := range c.ghosts {
			for n := 0; n < len(c.Values) && ghost != 0; n++ {
				c.Values[n][i] = math.NaN()
			}
		}
		s := Samples{Values: make([][]float64, len(c.Values)), Dimensions: dimensions}
		for from := 0; from < c.run.len(); from += samplesAtOnce {
			s.Measures = measures[:min(samplesAtOnce, c.run.len()-from)]
			s.take(c.Values, from)
			use(&s)
		}
		return nil
	})
}

// take gives the samples a value for each of their measures, from some place on in rows of values.
func (s *Samples) take(values [][]float64, from int) {
	for i := range values {
		s.Values[i] = values[i][from:][:len(s.Measures)]
	}
}
