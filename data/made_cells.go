package data

import (
	"cmp"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/parallel"
	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// This file holds the cells that a filter has made, as the patches of a mesh that has been dealt out are held.

type holdingOrder struct {
	Mesh   Mesh
	Fields []dataset.Field
}

var beginHolding = NewBroadcast("data.beginHolding", func(_ *promise.Context, part Part, o holdingOrder) error {
	h := &holding{mesh: o.Mesh.name(), fields: o.Fields, kept: map[int][]*keptParcel{}, survey: survey{Bounds: geom.Nowhere}}
	if earlier, again := holdings.Swap(holdingKey{o.Mesh.Deal, part}, h); again {
		earlier.(*holding).free()
	}
	return nil
})

// survey describes the owned cells of some patches.
type survey struct {
	Cells int
	// Points is about how many they have. It does not depend on the patches.
	Points int
	Bounds geom.Box
	Sample []geom.Vec
}

func (a survey) union(b survey) survey {
	return survey{a.Cells + b.Cells, a.Points + b.Points, a.Bounds.Union(b.Bounds), slices.Concat(a.Sample, b.Sample)}
}

var surveyHolding = NewReduction("data.surveyHolding", func(_ *promise.Context, part Part, m Mesh) (survey, error) {
	h, err := m.At(part).holding()
	if err != nil {
		return survey{}, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.survey, nil
}, survey.union)

// survey describes the owned cells, whose places count from a centre.
func (c *Cells) survey(centre geom.Vec) survey {
	const sampleEvery = 512
	found, used := survey{Bounds: geom.Nowhere}, make([]bool, len(c.Points)/3)
	for cell, owned := range c.Owned {
		if !owned {
			continue
		}
		corners := c.Corners(cell)
		if found.Cells%sampleEvery == 0 {
			found.Sample = append(found.Sample, c.point(corners[0]).Vec().Add(centre))
		}
		if found.Cells, found.Points = found.Cells+1, found.Points+1; c.Types[cell] == dataset.PolyLine {
			found.Points += max(len(corners)-2, 0)
		}
		for _, point := range corners {
			used[point] = true
		}
	}
	places := slicex.View[mesh.Point](c.Points)
	if slices.Contains(used, false) {
		places = nil
		for point, isUsed := range used {
			if isUsed {
				places = append(places, c.point(int32(point)))
			}
		}
	}
	if len(places) > 0 {
		lo, hi := boundsOf(places)
		found.Bounds = geom.Box{Min: lo.Vec().Add(centre), Max: hi.Vec().Add(centre)}
	}
	return found
}

// Keep adds a patch to the part's, with a copy of some cells. Their places count from a centre, and they have the
// fields that the [Maker] was asked for. It is safe for concurrent use.
func (m Mesh) Keep(ctx *promise.Context, cells *Cells, centre geom.Vec) error {
	h, err := m.holding()
	if err != nil || !slices.Contains(cells.Owned, true) {
		return err
	}
	c := cells.Only(h.fields)
	found := c.survey(centre)
	h.mu.Lock()
	patch := h.made*m.Set.Part.Of + m.Set.Part.Index
	sample := append(h.survey.Sample, found.Sample...)
	h.survey.Sample, found.Sample = nil, nil
	h.made, h.onCells, h.survey = h.made+1, c.onCells(), h.survey.union(found)
	h.survey.Sample = sample
	h.mu.Unlock()
	packer := newPacker(c)
	defer packer.release()
	return h.keep(ctx, packer.pack(int32(patch), stars, countTo(len(c.Types)), nil))
}

// Only returns the cells with just some of their fields, in that order.
func (c *Cells) Only(fields []dataset.Field) *Cells {
	only := &Cells{Mesh: c.Mesh, IDs: c.IDs, Owned: c.Owned, Fields: fields}
	for _, f := range fields {
		only.Values = append(only.Values, c.Field(f))
	}
	return only
}

func (c *Cells) onCells() (flags []bool) {
	for _, f := range c.Values {
		flags = append(flags, f.OnCells)
	}
	return flags
}

func countTo(n int) []int32 {
	all := make([]int32, n)
	for i := range all {
		all[i] = int32(i)
	}
	return all
}

// eachRowMade is [fieldQuery.eachRow] for a source that is made. Patches share points, so a value on a point counts
// once for each cell that has it.
func (q *fieldQuery) eachRowMade(ctx *promise.Context, part Part, use func(worker int, row []float32)) error {
	m := q.Mesh.At(part)
	patches, err := m.Patches()
	if err != nil {
		return err
	}
	errs, rows := make([]error, len(patches)), make([][]float32, ctx.Threads())
	cancelled := parallel.Do(ctx, ctx.Threads(), len(patches), func(worker, i int) {
		var c *Cells
		if c, errs[i] = m.Cells(patches[i].Index); errs[i] != nil {
			return
		}
		defer c.Release()
		f, row := c.Field(q.Field), rows[worker][:0]
		for cell, owned := range c.Owned {
			if owned && f.OnCells {
				row = append(row, f.Values[cell])
			} else if owned {
				for _, point := range c.Corners(cell) {
					row = append(row, f.Values[point])
				}
			}
		}
		rows[worker] = row
		use(worker, row)
	})
	return cmp.Or(append(errs, cancelled)...)
}
