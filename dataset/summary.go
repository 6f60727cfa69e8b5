package dataset

import (
	"cmp"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/oriel-hpc/oriel/internal/slicex"
)

// Summary describes values exactly, in float64. NaN is counted and otherwise left out.
type Summary struct {
	Count, NaN int
	Min, Max   float64
	// mean is kept in place of a sum, which could overflow.
	mean float64
}

// Mean returns the mean of the values.
func (s Summary) Mean() float64 { return s.mean }

func (s *Summary) add(values []float64) {
	// Dividing by a power of two is exact, and keeps the sum of a chunk of the largest values finite.
	const shrink = 1.0 / (1 << 20)
	lo, hi, sum, small, count := math.Inf(1), math.Inf(-1), 0.0, 0.0, 0
	for _, v := range values {
		if math.IsNaN(v) {
			continue
		}
		if v < lo {
			lo = v
		}
		if v > hi {
			hi = v
		}
		sum, small, count = sum+v, small+v*shrink, count+1
	}
	mean := sum / float64(count)
	if !finite(mean) {
		mean = small / float64(count) / shrink
	}
	s.Merge(Summary{Count: count, NaN: len(values) - count, Min: lo, Max: hi, mean: mean})
}

// Merge adds the values that another summary describes.
func (s *Summary) Merge(o Summary) {
	if s.NaN += o.NaN; o.Count == 0 {
		return
	}
	if s.Count == 0 {
		s.Min, s.Max = o.Min, o.Max
	}
	s.Min, s.Max, s.Count = min(s.Min, o.Min), max(s.Max, o.Max), s.Count+o.Count
	share := float64(o.Count) / float64(s.Count)
	if step := o.mean - s.mean; finite(step) {
		s.mean += step * share
	} else {
		s.mean = s.mean*(1-share) + o.mean*share
	}
}

// addColumn decodes runs of a column side by side. Their number does not depend on the threads, so nor does the mean.
func (s *Summary) addColumn(c Column, tuples, threads int) error {
	const maxRuns = 16
	chunks := (tuples + c.chunk() - 1) / c.chunk()
	runs := make([]Summary, min(maxRuns, 1+chunks/8))
	if c.Sequential {
		runs = runs[:1]
	}
	start := func(run int) int { return min(tuples, chunks*run/len(runs)*c.chunk()) }
	errs := make([]error, len(runs))
	var group errgroup.Group
	group.SetLimit(threads)
	for i := range runs {
		group.Go(func() error {
			errs[i] = eachChunkOf(c, start(i), start(i+1), func(_ int, values []float64) error {
				runs[i].add(values)
				return nil
			})
			return nil
		})
	}
	_ = group.Wait() // errs holds the errors, so that the one reported is always the earliest
	for _, run := range runs {
		s.Merge(run)
	}
	return cmp.Or(errs...)
}

// Summarize streams through all components of an array. A sample that several pieces of a volume share
// counts once, and hidden samples count as stored.
func (d *Data) Summarize(array int) (s Summary, err error) {
	d = d.unresampled()
	on := d.Arrays[array].Association
	if d.Kind == KindAMR {
		all, err := d.SummarizeBlocks(array)
		return all.Stored, err
	}
	if d.Kind == KindVolume && len(d.Pieces) > 1 {
		return d.summarizePieces(array)
	}
	for i, piece := range d.Pieces {
		content, err := piece.Load()
		if err != nil {
			return s, err
		}
		if content.Extent != nil && *content.Extent != piece.Extent {
			return d.summarizePieces(array)
		}
		tuples := on.Samples(piece.Extent).Count()
		if d.Kind != KindVolume {
			tuples = d.Sizes[i].Of(on)
		}
		if err := s.addColumn(content.Columns[array], tuples, d.threads()); err != nil {
			return s, err
		}
	}
	return s, nil
}

// SummarizeField is [Data.Summarize] of a field, which has one number for each point or cell.
func (d *Data) SummarizeField(f Field) (s Summary, err error) {
	d = d.unresampled()
	p, err := d.compile(f)
	if err != nil {
		return s, err
	}
	if d.Kind == KindVolume {
		return d.summarizeSlabs(p)
	}
	if d.Kind == KindAMR {
		all, err := d.summarizeBlocks(p)
		return all.Stored, err
	}
	var values []float64
	for piece, size := range d.Sizes {
		count := size.Of(p.result.Association)
		for from := 0; from < count; from += chunkBytes {
			values = slicex.Resized(values, min(chunkBytes, count-from))
			if _, err := readRange(d, p, piece, from, values); err != nil {
				return s, err
			}
			s.add(values)
		}
	}
	return s, nil
}

func (s *Summary) addInChunks(values []float64) {
	for chunk := range slices.Chunk(values, chunkBytes) {
		s.add(chunk)
	}
}

func (d *Data) summarizePieces(array int) (Summary, error) {
	return d.summarizeSlabs(d.storedComponents(array)...)
}

func (d *Data) storedComponents(array int) []*program {
	components := make([]*program, d.Arrays[array].Components)
	for k := range components {
		components[k] = d.stored(array, k)
	}
	return components
}

// summarizeSlabs reads a volume in slabs, of which there are few enough that restarting a piece's stream
// for each costs little.
func (d *Data) summarizeSlabs(programs ...*program) (s Summary, err error) {
	const slabSamples, maxSlabs = 1 << 22, 256
	whole := d.Grid.Samples(programs[0].result.Association)
	var values []float64
	for _, slab := range whole.Slabs(2, min(maxSlabs, 1+whole.Count()/slabSamples)) {
		values = slicex.Resized(values, slab.Count())
		for _, p := range programs {
			if _, err := readBox(d, p, slab, values, keepGhosts); err != nil {
				return s, err
			}
			s.addInChunks(values)
		}
	}
	return s, nil
}

// Probe returns the first component of an array at a sample of a volume or a curvilinear grid, counted along the file's own axes.
// It reports false if the array has no such sample.
func (d *Data) Probe(array int, ijk [3]int) (value float64, ok bool, err error) {
	return d.unresampled().probe(d.stored(array, 0), ijk)
}

// ProbeField is [Data.Probe] of a field.
func (d *Data) ProbeField(f Field, ijk [3]int) (value float64, ok bool, err error) {
	p, err := d.compile(f)
	if err != nil {
		return 0, false, err
	}
	return d.unresampled().probe(p, ijk)
}

func (d *Data) probe(p *program, ijk [3]int) (value float64, ok bool, err error) {
	if d.Lattice != [3]int{} {
		return d.probeLattice(p, ijk)
	}
	whole := d.Grid.Samples(p.result.Association).Max
	var at [3]int
	for a, axis := range d.axes() {
		if ijk[a] < 0 || ijk[a] >= whole[axis.World] {
			return 0, false, nil
		}
		if at[axis.World] = ijk[a]; axis.Reversed {
			at[axis.World] = whole[axis.World] - 1 - ijk[a]
		}
	}
	var values [1]float64
	_, err = readBox(d, p, unitBox(at), values[:], keepGhosts)
	return values[0], true, err
}

func (d *Data) probeLattice(p *program, ijk [3]int) (value float64, ok bool, err error) {
	on := p.result.Association
	whole := on.Samples(Box{Max: d.Lattice})
	if whole.Intersect(unitBox(ijk)).Count() != 1 {
		return 0, false, nil
	}
	index := whole.Index(ijk)
	for piece, size := range d.Sizes {
		if index < size.Of(on) {
			var values [1]float64
			_, err = readRange(d, p, piece, index, values[:])
			return values[0], true, err
		}
		index -= size.Of(on)
	}
	return 0, false, nil
}

// SummarizePoints streams through the positions of a mesh or of particles, and describes each coordinate.
func (d *Data) SummarizePoints() (s [3]Summary, err error) {
	var coordinates []float64
	for piece, size := range d.Sizes {
		err := d.ReadPoints(piece, 0, size.Points, func(_ int, xyz []float64) {
			for a := range s {
				coordinates = slicex.Resized(coordinates, len(xyz)/3)
				convert(coordinates, xyz[a:], 3)
				s[a].add(coordinates)
			}
		})
		if err != nil {
			return s, err
		}
	}
	return s, nil
}
