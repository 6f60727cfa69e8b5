package render

import (
	"context"
	"math"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Probe returns a field's value at a point: interpolated in a grid or in a mesh's
// solid cells, and otherwise that of the nearest particle. Outside the data, inside is false.
func (s *Step) Probe(ctx context.Context, source int, field Field, at Vec3) (value float64, inside bool, err error) {
	if length := at.Length(); math.IsNaN(length) || math.IsInf(length, 0) {
		return 0, false, fault.Inputf("cannot probe at %v; the point must be finite", at)
	}
	query := probing{At: at}
	if query.Key, err = s.fieldKey(ctx, source, field); err != nil {
		return 0, false, err
	}
	if query.Centre, err = s.centre(ctx); err != nil {
		return 0, false, err
	}
	best, err := probe.run(ctx, s.r, query)
	if err != nil || !best.Found {
		return 0, false, err
	}
	return query.Key.Field.Rescale.Undo(best.Value), true, nil
}

type probing struct {
	Key        fieldKey
	At, Centre Vec3
}

// finding is a part's offer. The nearest wins, then the lowest id, then the earliest part.
type finding struct {
	Found           bool
	Distance, Value float64
	ID              uint32
}

func better(a, b finding) finding {
	if b.Found && (!a.Found || b.Distance < a.Distance || (b.Distance == a.Distance && b.ID < a.ID)) {
		return b
	}
	return a
}

var probe = newSurvey("render.probe", func(ctx *promise.Context, part Part, q probing) (finding, error) {
	q.Key = q.Key.at(part)
	d, err := opened.Get(ctx, q.Key.Input)
	switch {
	case err != nil:
		return finding{}, err
	case d.Kind == dataset.KindVolume:
		b, err := blocks.Get(ctx, q.Key)
		if err != nil {
			return finding{}, err
		}
		return b.probe(q.At), nil
	case d.Kind == dataset.KindMesh:
		return q.inMesh(ctx, &d.Header)
	}
	return q.inCloud(ctx, func(uint32) bool { return true })
}, better)

func (b *block) probe(at Vec3) finding {
	if !b.Bounds().Touches(Box{Min: at, Max: at}) {
		return finding{}
	}
	return b.probeCell(b.CellAt(at), at)
}

// probeCell returns the value at the place in a cell that is nearest to a point, if the block owns the cell.
func (b *block) probeCell(cell [3]int, at Vec3) finding {
	var within Vec3
	for axis, i := range cell {
		if i < b.Owned.Min[axis] || i >= b.Owned.Max[axis] {
			return finding{}
		}
		if !b.CellData {
			within[axis] = min(max(b.Locate(axis, at[axis])-float64(i), 0), 1)
		}
	}
	found, strides := finding{Found: true}, b.Strides()
	for corner := range 8 {
		weight, offset := 1.0, b.Offset(cell[0], cell[1], cell[2])
		for axis, t := range within {
			if corner>>axis&1 == 1 {
				weight, offset = weight*t, offset+strides[axis]
			} else {
				weight *= 1 - t
			}
		}
		if weight > 0 {
			found.Value += weight * float64(b.Values.At(offset))
		}
	}
	return found
}

func (q *probing) inMesh(ctx *promise.Context, h *dataset.Header) (finding, error) {
	part, err := q.Key.Input.ownPieces(h, q.Centre).part(ctx, q.Key.Field, filter{})
	if err != nil {
		return finding{}, err
	}
	one, value := [3]int{1, 1, 1}, []float32{0}
	point := geom.Grid{Dims: one, Origin: q.At.Sub(q.Centre), Spacing: Vec3{1, 1, 1}}
	err = mesh.Resample(ctx, part, point, geom.Extent{Max: one}, value, ctx.Threads())
	return finding{Found: !math.IsNaN(float64(value[0])), Value: float64(value[0])}, err
}

func (q *probing) inCloud(ctx *promise.Context, among func(id uint32) bool) (best finding, err error) {
	key := cloudKey{q.Key.Input, q.Centre}
	c, err := clouds.Get(ctx, key)
	if err != nil {
		return best, err
	}
	values, err := key.column(ctx, q.Key.Field)
	at := q.At.Sub(q.Centre)
	for i, value := range values {
		distance := mesh.Point(c.xyz[3*i:]).Vec().Sub(at).Length()
		best = better(best, finding{!math.IsNaN(distance) && among(c.ids[i]), distance, float64(value), c.ids[i]})
	}
	return best, err
}

// ProbeHit returns a field's value in the cell or particle that [Step.Pick] found on a source. At another time step,
// a particle is followed by its id, and a cell that has moved away gives way to whatever is at the hit's place.
func (s *Step) ProbeHit(ctx context.Context, source int, field Field, hit Hit) (value float64, inside bool, err error) {
	query := hitProbing{probing{At: hit.At}, hit.ID, hit.OnPoint}
	if query.Key, err = s.fieldKey(ctx, source, field); err != nil {
		return 0, false, err
	}
	if query.Centre, err = s.centre(ctx); err != nil {
		return 0, false, err
	}
	best, err := probeHit.run(ctx, s.r, query)
	if err == nil && !best.Found && !hit.OnPoint && s.Header(source).Kind != dataset.KindParticles {
		return s.Probe(ctx, source, field, hit.At)
	}
	return query.Key.Field.Rescale.Undo(best.Value), best.Found, err
}

type hitProbing struct {
	probing
	ID      uint32
	OnPoint bool
}

var probeHit = newSurvey("render.probeHit", func(ctx *promise.Context, part Part, q hitProbing) (finding, error) {
	q.Key = q.Key.at(part)
	d, err := opened.Get(ctx, q.Key.Input)
	switch {
	case err != nil:
		return finding{}, err
	case d.Kind == dataset.KindVolume:
		b, err := blocks.Get(ctx, q.Key)
		if err != nil {
			return finding{}, err
		}
		if cell, found := b.CellNear(q.At, q.ID); found {
			return b.probeCell(cell, q.At), nil
		}
		return finding{}, nil
	case hasCells(&d.Header) && !q.OnPoint:
		return q.inCell(ctx, &d.Header)
	}
	return q.inCloud(ctx, func(id uint32) bool { return id == q.ID })
}, better)

func (q *hitProbing) inCell(ctx *promise.Context, h *dataset.Header) (finding, error) {
	part, err := q.Key.Input.ownPieces(h, q.Centre).part(ctx, q.Key.Field, filter{})
	for cell := range part.Types {
		if !part.Owns(cell) || part.ID(cell) != q.ID {
			continue
		}
		around := nowhere
		for _, corner := range part.Corners(cell) {
			around.Include(mesh.Point(part.Points[3*corner:]).Vec())
		}
		// Lines and dots are drawn some pixels wide, so their hits lie off them by any amount.
		value, distance := part.ValueAt(cell, q.At.Sub(q.Centre))
		return finding{Found: distance <= around.Diagonal()/10 || part.Types[cell] <= dataset.PolyLine, Value: value}, err
	}
	return finding{}, err
}
