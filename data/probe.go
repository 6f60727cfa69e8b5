package data

import (
	"context"
	"math"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Target says where to probe: at a point, and perhaps in one cell or particle there.
type Target struct {
	At geom.Vec
	// Of says what ID is the id of: a cell, or a particle or a mesh's point. It is empty if there is no id.
	Of dataset.Association
	ID uint32
}

// Probe returns a field's value at a point: interpolated in a grid or in a mesh's
// solid cells, and otherwise that of the nearest particle. Outside the data, inside is false.
func (s *Step) Probe(ctx context.Context, source int, field string, at geom.Vec) (value float64, inside bool, err error) {
	return s.ProbeTarget(ctx, source, field, Target{At: at})
}

// ProbeTarget is Probe, but reads the cell or particle that the target names, if it names one.
// A cell must be at the target's point, or all but.
func (s *Step) ProbeTarget(ctx context.Context, source int, field string, target Target) (value float64, inside bool, err error) {
	if length := target.At.Length(); math.IsNaN(length) || math.IsInf(length, 0) {
		return 0, false, fault.Inputf("cannot probe at %v; the point must be finite", target.At)
	}
	q := probing{Target: target}
	if q.Query, err = s.namedQuery(ctx, source, field); err != nil {
		return 0, false, err
	}
	if q.Centre, err = s.Centre(ctx); err != nil {
		return 0, false, err
	}
	bounds, err := s.Bounds(ctx, source)
	if err != nil {
		return 0, false, err
	}
	q.Slack = slackOf(bounds)
	made := s.Header(source).Made != nil
	if made && target.Of == dataset.OnPoints { // they go by the ids of their cells
		q.Of = dataset.OnCells
	}
	var best probed
	err = s.Retry(func() (err error) {
		if made || HasCells(s.Header(source)) && target.Of != dataset.OnPoints {
			if q.Mesh, err = s.Mesh(ctx, source, MeshRequest{Fields: []dataset.Field{q.Query.Field}}); err != nil {
				return err
			}
		}
		best, err = probe.Run(ctx, s.Cluster, q)
		return err
	})
	if err != nil || !best.Found {
		return 0, false, err
	}
	return q.Query.Field.Rescale.Undo(best.Value), true, nil
}

type probing struct {
	Target
	Query  fieldQuery
	Centre geom.Vec
	Mesh   Mesh
	// Slack is how far a hit may lie off a line or a dot, which is drawn some pixels wide. It comes from the size of
	// the whole mesh, since that of a patch depends on the executors.
	Slack float64
}

func slackOf(box geom.Box) float64 { return box.Diagonal() / 10 }

// probed is the best value that some patches have. The nearest wins, and then the lowest id.
type probed struct {
	Found           bool
	Distance, Value float64
	ID              int64
}

func (a probed) orBetter(b probed) probed {
	if b.Found && (!a.Found || b.Distance < a.Distance || b.Distance == a.Distance && b.ID < a.ID) {
		return b
	}
	return a
}

var probe = NewReduction("data.probe", func(ctx *promise.Context, part Part, q probing) (probed, error) {
	if q.Mesh.Deal != 0 {
		return q.inMesh(part)
	}
	d, on, err := q.Query.Set.At(part).openField(ctx, q.Query.Field)
	switch {
	case err != nil:
		return probed{}, err
	case d.Kind == dataset.KindAMR:
		return q.inLeaves(ctx, part)
	case d.Kind == dataset.KindVolume:
		return q.inGrid(ctx, part, GridOf(d.Grid, on))
	case d.Kind == dataset.KindMesh && (q.Of == "" || on == dataset.OnCells):
		return probed{}, nil
	}
	return q.inCloud(ctx, part)
}, probed.orBetter)

func (q *probing) inGrid(ctx *promise.Context, part Part, grid geom.Grid) (probed, error) {
	cell, inside := grid.CellAt(q.At), grid.Bounds().Touches(geom.Box{Min: q.At, Max: q.At})
	if q.Of != "" {
		cell, inside = grid.CellNear(q.At, q.ID)
	}
	field := q.Query.onGrid(part)
	own, err := Divide(ctx, q.Query.Cuts, field)
	for i := 0; err == nil && inside && i < len(own.Patches); i++ {
		if patch := own.Patches[i]; patch.Cells.Intersect(geom.Extent{Min: cell, Max: cell}.Grow(0, 1)).Count() > 0 {
			b, err := field.Block(ctx, patch)
			if err != nil {
				return probed{}, err
			}
			return probed{Found: true, Value: b.valueAt(cell, q.At)}, nil
		}
	}
	return probed{}, err
}

// valueAt returns the value at the place in a cell that is nearest to a point.
func (b *Block) valueAt(cell [3]int, at geom.Vec) float64 {
	var within geom.Vec
	for axis := 0; axis < 3 && !b.samples.CellData; axis++ {
		within[axis] = min(max(b.samples.Locate(axis, at[axis])-float64(cell[axis]), 0), 1)
	}
	if len(b.samples.Hidden) > 0 && b.samples.Hidden[b.samples.Offset(cell[0], cell[1], cell[2])] != 0 {
		return math.NaN()
	}
	return trilinearIn(b.samples, cell, within, math.NaN())
}

func (q *probing) inMesh(part Part) (best probed, err error) {
	m, at := q.Mesh.At(part), q.At.Sub(q.Centre)
	near := func(box geom.Box, slack float64) bool {
		return box.Grow(geom.Vec{slack, slack, slack}).Touches(geom.Box{Min: at, Max: at})
	}
	patches, err := m.Patches()
	for _, patch := range patches {
		if !near(patch.Bounds, slackOf(patch.Bounds)) && (q.Of == "" || !near(patch.Bounds, q.Slack)) {
			continue
		}
		c, err := m.Cells(patch.Index)
		if err != nil {
			return best, err
		}
		cells := c.Part(q.Query.Field, Threshold{})
		for cell, id := range c.IDs {
			if !c.Owned[cell] || q.Of == "" && !c.Solid(cell) || q.Of != "" && uint32(SourceID(id)) != q.ID {
				continue
			}
			lo, hi := c.box(cell)
			box, slack := geom.Box{Min: lo.Vec(), Max: hi.Vec()}, q.Slack
			if c.Types[cell] > dataset.PolyLine {
				slack = slackOf(box)
			}
			if near(box, slack) {
				value, distance := cells.ValueAt(cell, at)
				best = best.orBetter(probed{distance == 0 || q.Of != "", distance, value, id})
			}
		}
		c.Release()
	}
	return best, err
}

func (q *probing) inCloud(ctx *promise.Context, part Part) (best probed, err error) {
	patches, err := q.Query.Set.At(part).Points(ctx, dataset.OnPoints, 1)
	if err != nil {
		return best, err
	}
	loads := make([]Load[probed], len(patches))
	for i, patch := range patches {
		loads[i] = Load[probed]{Bytes: patch.Bytes(), Get: func(ctx *promise.Context) (probed, error) { return q.inPatch(ctx, patch) }}
	}
	err = Each(ctx, loads, func(found probed) error {
		best = best.orBetter(found)
		return nil
	})
	return best, err
}

func (q *probing) inPatch(ctx *promise.Context, patch PointPatch) (best probed, err error) {
	cloud, err := patch.Cloud(ctx, q.Centre)
	if err != nil {
		return best, err
	}
	values, err := patch.Values(ctx, q.Query.Field)
	if err != nil {
		return best, err
	}
	at := q.At.Sub(q.Centre)
	for i, index := range cloud.Order {
		if distance := cloud.Centres[i].Vec().Sub(at).Length(); !best.Found || distance <= best.Distance {
			id := cloud.ID(index)
			best = best.orBetter(probed{q.Of == "" || id == q.ID, distance, float64(values[index]), int64(id)})
		}
	}
	return best, nil
}
