package extract

import (
	"cmp"
	"context"
	"io"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/export"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/spare"
	"github.com/oriel-hpc/oriel/internal/strided"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// gridSource is a grid as executors read it. It is plain data.
type gridSource struct {
	Header dataset.Header // with no more than the grid
	Set    data.Set
	Arrays []dataset.Array
	Sweeps []data.ExactSweep // for each array, but for a last one that marks the hidden cells
	export.Moment
}

var hiddenFlags = dataset.Array{Name: "vtkGhostType", Association: dataset.OnCells, Type: dataset.Uint8, Components: 1}

const hiddenCell = 32

func (e *extraction) gridSource(ctx context.Context) (*gridSource, error) {
	g := &gridSource{Header: dataset.Header{Grid: e.header.Grid, Oblique: e.header.Oblique}, Set: e.step.Set(e.Source), Moment: e.Moment}
	for _, a := range e.arrays {
		sweep, err := e.step.ExactSweep(ctx, e.Source, a.Parts...)
		if err != nil {
			return nil, err
		}
		g.Arrays, g.Sweeps = append(g.Arrays, a.Array), append(g.Sweeps, sweep)
	}
	var holes bool
	err := e.step.Retry(func() (err error) {
		holes, err = findHoles.Run(ctx, e.step.Cluster, *g)
		return err
	})
	switch {
	case holes && e.Format.Extension != export.NumPy:
		g.Arrays = append(g.Arrays, hiddenFlags)
	case holes && g.Arrays[0].Type != dataset.Float32: // so that they can be NaN
		g.Arrays[0].Type = dataset.Float64
	}
	for i := range g.Sweeps {
		g.Sweeps[i].KeepsBits = !g.Arrays[i].Type.FitsFloat64()
	}
	if err == nil && e.Format.Extension == export.NumPy && g.Arrays[0].Type == dataset.Float64 { // for holes, or for several types
		err = e.avoidRounding(ctx, dataset.Float64, "write .vti or .vtr")
	}
	return g, err
}

var findHoles = data.NewReduction("extract.holes", func(ctx *promise.Context, part data.Part, g gridSource) (bool, error) {
	for _, box := range slabsOf(part.OwnSamples(&g.Header, dataset.OnCells), 1, ctx.Memory()) {
		if hidden, err := g.Set.At(part).HiddenCells(ctx, box); hidden != nil || err != nil {
			return true, err
		}
	}
	return false, nil
}, func(a, b bool) bool { return a || b })

// slabsOf cuts a box of samples, which have so many components, into parts that follow each other in a file and suit a budget.
func slabsOf(box geom.Extent, components int, budget int64) []geom.Extent {
	most := max(int(min(max(budget/256, 1<<12), 1<<20))/components, 1)
	if box.Empty() {
		return nil
	}
	slabs := []geom.Extent{box}
	for axis := 2; axis >= 0; axis-- {
		var smaller []geom.Extent
		for _, slab := range slabs {
			if slab.Count() <= most || axis < 2 && slab.Dims()[axis+1] > 1 {
				smaller = append(smaller, slab)
			} else {
				smaller = append(smaller, slab.Slabs(axis, 1+slab.Count()/most)...)
			}
		}
		slabs = smaller
	}
	return slabs
}

var spareValues spare.Pool[[]float64]

// read returns an array's values in a box that a part can read. They last as long as ctx.
func (g *gridSource) read(ctx *promise.Context, part data.Part, array int, box geom.Extent) ([]byte, error) {
	if array == len(g.Sweeps) {
		hidden, err := g.Set.At(part).HiddenCells(ctx, box)
		flags := make([]byte, box.Count())
		for i := range hidden {
			if hidden[i] {
				flags[i] = hiddenCell
			}
		}
		return flags, err
	}
	if a := g.Arrays[array]; a.Type == dataset.Float32 {
		values, err := promise.AllocToFill[float32](ctx, box.Count()*a.Components, box.Count()*a.Components)
		if err != nil {
			return nil, err
		}
		return data.Bytes(values), g.Sweeps[array].Box32(ctx, part, box, values)
	}
	a, room := export.Array{Array: g.Arrays[array]}, spareValues.Get()
	defer spareValues.Put(room)
	*room = slices.Grow((*room)[:0], box.Count()*a.Components)
	values := (*room)[:box.Count()*a.Components]
	err := g.Sweeps[array].Box(ctx, part, box, values)
	a.Append(values)
	return a.Bytes, err
}

// file returns the grid's description, as far as some points.
func (g *gridSource) file(points geom.Extent) *export.Grid {
	file := &export.Grid{Grid: data.OwnGrid(&g.Header), Directions: dataset.Identity, Points: points, Arrays: g.Arrays, Moment: g.Moment}
	if o := g.Header.Oblique; o != nil {
		file.Directions = o.Directions
	}
	return file
}

func (g *gridSource) whole() (points geom.Extent, count Written) {
	points = geom.Extent{Max: data.OwnGrid(&g.Header).Dims}
	return points, Written{points.Count(), points.Cells().Count()}
}

type slabQuestion struct {
	Grid  gridSource
	Array int
	Slab  geom.Extent
}

// slabPart is what one executor has of a slab.
type slabPart struct {
	Box   geom.Extent
	Bytes []byte
}

// readOwn returns what a part has of a slab, if anything.
func (g *gridSource) readOwn(ctx *promise.Context, part data.Part, array int, slab geom.Extent) ([]slabPart, error) {
	box := slab.Intersect(part.OwnSamples(&g.Header, g.Arrays[array].Association))
	if box.Empty() {
		return nil, nil
	}
	bytes, err := g.read(ctx, part, array, box)
	return []slabPart{{box, bytes}}, err
}

var readSlab = data.NewReduction("extract.slab", func(ctx *promise.Context, part data.Part, q slabQuestion) ([]slabPart, error) {
	return q.Grid.readOwn(ctx, part, q.Array, q.Slab)
}, func(a, b []slabPart) []slabPart { return slices.Concat(a, b) })

// writeGrid has the executors write a large grid to a file. Otherwise they send a slab at a time, so rank 0 never holds more.
func (e *extraction) writeGrid(ctx context.Context, to destination) (Written, error) {
	g, err := e.gridSource(ctx)
	if err != nil {
		return Written{}, err
	}
	points, count := g.whole()
	pointBytes, cellBytes := e.arrayBytes()
	if to.file != nil && e.step.Cluster.Runtime.Ranks() > 1 && count.Points*pointBytes+count.Cells*cellBytes > e.mostGathered() {
		return count, to.withDraft(ctx, e.step.Cluster, func(d draft) error { return e.writeSlabsApart(ctx, g, d) })
	}
	file := g.file(points)
	file.Write = func(w io.Writer, array int) error {
		a := g.Arrays[array]
		var writing errgroup.Group // one slab, while the next is read
		for _, slab := range slabsOf(a.Association.Samples(points), a.Components, e.step.Cluster.Budget) {
			var parts []slabPart
			err := e.step.Retry(func() (err error) {
				parts, err = readSlab.Run(ctx, e.step.Cluster, slabQuestion{*g, array, slab})
				return err
			})
			if err = cmp.Or(writing.Wait(), err); err != nil {
				return err
			}
			writing.Go(func() error {
				_, err := w.Write(assemble(slab, parts, a.Components*a.Type.Size()))
				return err
			})
		}
		return writing.Wait()
	}
	return count, e.Format.WriteGrid(to.stream, file)
}

// assemble returns the bytes of a slab whose samples have some size.
func assemble(slab geom.Extent, parts []slabPart, size int) []byte {
	if len(parts) == 1 {
		return parts[0].Bytes
	}
	all := make([]byte, slab.Count()*size)
	for _, p := range parts {
		strided.Place(all, slab, p.Bytes, p.Box, size)
	}
	return all
}
