package data

import (
	"errors"
	"sort"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/bulk"
	"github.com/oriel-hpc/oriel/internal/hugepage"
	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/kernels/surface"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// PointBytes is about what a particle takes: its place, its order, a value, a colour, and its share of a tree.
const PointBytes = 28

// PointPatch is some runs of a part's particles, or of a mesh's points or cells as its files have them.
type PointPatch struct {
	Set       Set
	On        dataset.Association
	Index, Of int // among the part's patches
	// Every thins the patch to one in so many of its particles, for a draft. It is otherwise 1.
	Every int
	Count int // at most
}

// Owner returns the step that the patch belongs to.
func (p PointPatch) Owner() StepID { return p.Set.Step }

// Bytes returns about how much memory the patch takes when it is drawn.
func (p PointPatch) Bytes() int64 { return PointBytes * int64(p.Count) }

// Points cuts a part's share of points or cells into patches, thinned to one in every. A share that fits in the budget
// is one patch, since one tree over many particles hides more of them than several do.
func (s Set) Points(ctx *promise.Context, on dataset.Association, every int) ([]PointPatch, error) {
	d, err := readers.Get(ctx, s)
	if err != nil {
		return nil, err
	}
	const fewest, most = 1 << 6, 1 << 30
	count, each := (lengthOf(s.Part.share(&d.Header, on, s.Provided()))+every-1)/every, most
	if PointBytes*int64(count) > room(ctx) {
		each = min(max(int(room(ctx)/batchesInRoom/PointBytes), fewest), most)
	}
	patches := make([]PointPatch, (count+each-1)/each)
	for i := range patches {
		patches[i] = PointPatch{s, on, i, len(patches), every, count/len(patches) + 1}
	}
	return patches, nil
}

// pointRuns is the runs of a patch, and where each one's points begin in the patch's arrays.
type pointRuns struct {
	set    Set
	reader *dataset.Data
	runs   []run
	starts []int // one more than runs
	every  int
}

func (p *PointPatch) open(ctx *promise.Context) (*pointRuns, error) {
	d, err := readers.Get(ctx, p.Set)
	if err != nil {
		return nil, err
	}
	share := p.Set.Part.share(&d.Header, p.On, p.Set.Provided())
	own := within(share, span{0, lengthOf(share)}.fraction(p.Index, p.Of))
	r := &pointRuns{p.Set, d, runsOf(&d.Header, p.On, own, runLength), []int{0}, p.Every}
	for i, run := range r.runs {
		r.starts = append(r.starts, r.starts[i]+(run.len()-r.skipped(run)+r.every-1)/r.every)
	}
	return r, nil
}

func (r *pointRuns) count() int { return r.starts[len(r.runs)] }

// skipped returns how many of a run's points come before the first that is kept. Ids decide, so the parts do not.
func (r *pointRuns) skipped(run run) int { return (r.every - run.first%r.every) % r.every }

// readRuns fills a patch's array, on the task's threads. read is given room for all of the i-th run.
func readRuns[T any](ctx *promise.Context, r *pointRuns, dst []T, read func(i int, whole []T) error) error {
	return r.set.eachRun(ctx, r.reader, r.runs, func(i int) error {
		kept := dst[r.starts[i]:r.starts[i+1]]
		if r.every == 1 {
			return read(i, kept)
		}
		whole := make([]T, r.runs[i].len())
		err := read(i, whole)
		for n := range kept {
			kept[n] = whole[r.skipped(r.runs[i])+n*r.every]
		}
		return err
	})
}

// hideGhosts replaces the values of a run's ghosts, which are hidden or belong to another piece.
func hideGhosts[T any](d *dataset.Data, on dataset.Association, r run, values []T, none T) error {
	ghosts, err := d.ReadGhosts(on, r.piece, r.from, r.to)
	for i, flags := range ghosts {
		if flags != 0 {
			values[i] = none
		}
	}
	return err
}

// column is a field's values in a patch. Those of ghosts are NaN.
type column struct {
	hugepage.Array[float32]
	rounded dataset.Range
}

func (c *column) Close() error { return c.Free() }

type columnKey struct {
	PointPatch
	Field dataset.Field
	// Measured marks a column that is read only for its statistics. A survey measures many, so only the last is kept.
	Measured bool
}

// forgetMeasured drops the measured columns of a set, except those of one field.
func (s Set) forgetMeasured(ctx *promise.Context, except dataset.Field) {
	columns.Forget(ctx, s.Step, func(k columnKey) bool { return k.Measured && k.Set.Part == s.Part && !sameField(k.Field, except) })
}

var columns = NewCache("data.column", func(ctx *promise.Context, k columnKey) (*column, error) {
	r, err := k.open(ctx)
	if err != nil {
		return nil, err
	}
	c, rounded := new(column), make([]dataset.Range, len(r.runs))
	if c.Array, err = allocate[float32](ctx, r.count()); err != nil {
		return nil, err
	}
	err = readRuns(ctx, r, c.Values, func(i int, values []float32) (err error) {
		if rounded[i], err = r.reader.ReadRange(k.Field, r.runs[i].piece, r.runs[i].from, values); err != nil {
			return err
		}
		return hideGhosts(r.reader, k.On, r.runs[i], values, nan)
	})
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	for _, some := range rounded {
		c.rounded = c.rounded.Union(some)
	}
	return c, nil
})

// Values returns a field's values in the patch, in the order of the files. It returns nil for no field.
func (p PointPatch) Values(ctx *promise.Context, f dataset.Field) ([]float32, error) {
	if f.Name == "" {
		return nil, nil
	}
	c, err := columns.Get(ctx, columnKey{p, f, false})
	if err != nil {
		return nil, err
	}
	return c.Values, nil
}

// Cloud is the places of a patch's particles, sorted in space, and their ids. Ghosts are left out.
type Cloud struct {
	*surface.Cloud
	runs       *pointRuns
	centres    hugepage.Array[mesh.Point]
	order, ids hugepage.Array[uint32]
	numberings []numbering
}

// numbering gives the particles from an index on the ids base + index·every.
type numbering struct{ from, base int }

// numberings joins the runs whose ids follow on, as most do, since an id is looked up for each pixel.
func (r *pointRuns) numberings() (all []numbering) {
	for i, run := range r.runs {
		if base := run.first + r.skipped(run) - r.starts[i]*r.every; i == 0 || base != all[len(all)-1].base {
			all = append(all, numbering{r.starts[i], base})
		}
	}
	return all
}

// ID returns the id of a particle, by its index among the patch's values: that which its file gives it, or else its
// place in the whole data set.
func (c *Cloud) ID(index uint32) uint32 {
	if c.ids.Values != nil {
		return c.ids.Values[index]
	}
	i := sort.Search(len(c.numberings)-1, func(i int) bool { return c.numberings[i+1].from > int(index) })
	return uint32(c.numberings[i].base + int(index)*c.runs.every)
}

// Close frees the cloud's memory.
func (c *Cloud) Close() error { return errors.Join(c.centres.Free(), c.order.Free(), c.ids.Free()) }

// Cloud returns the patch's particles, with their places counted from a centre.
func (p PointPatch) Cloud(ctx *promise.Context, centre geom.Vec) (*Cloud, error) {
	p.Set.forgetMeasured(ctx, dataset.Field{})
	return clouds.Get(ctx, cloudKey{p, centre})
}

type cloudKey struct {
	PointPatch
	Centre geom.Vec
}

var clouds = NewCache("data.cloud", func(ctx *promise.Context, k cloudKey) (c *Cloud, err error) {
	c = new(Cloud)
	if c.runs, err = k.open(ctx); err == nil {
		err = c.read(ctx, k.Centre)
	}
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
})

func (c *Cloud) read(ctx *promise.Context, centre geom.Vec) (err error) {
	r, d := c.runs, c.runs.reader
	c.numberings = r.numberings()
	if c.centres, err = allocate[mesh.Point](ctx, r.count()); err != nil {
		return err
	}
	if c.order, err = allocate[uint32](ctx, r.count()); err != nil {
		return err
	}
	err = readRuns(ctx, r, c.centres.Values, func(i int, centres []mesh.Point) error {
		if err := readPoints(d, r.runs[i], centre, centres); err != nil {
			return err
		}
		return hideGhosts(d, dataset.OnPoints, r.runs[i], centres, mesh.Point{nan})
	})
	if err == nil && d.HasIDs() {
		if c.ids, err = allocate[uint32](ctx, r.count()); err == nil {
			err = readRuns(ctx, r, c.ids.Values, func(i int, ids []uint32) error { return d.ReadIDs(r.runs[i].piece, r.runs[i].from, ids) })
		}
	}
	if err == nil {
		c.Cloud, err = surface.NewCloud(ctx, c.centres.Values, c.order.Values, ctx.Threads())
	}
	return err
}

// readPoints reads the places of a run's points, counted from a centre.
func readPoints(d *dataset.Data, r run, centre geom.Vec, dst []mesh.Point) error {
	return d.ReadPoints(r.piece, r.from, r.to, func(first int, xyz []float64) {
		bulk.Relative(slicex.View[float32](dst[first-r.from:])[:len(xyz)], xyz, centre)
	})
}
