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
	return q.inCloud(ctx)
}, better)

func (b *block) probe(at Vec3) finding {
	var cell [3]int
	var within Vec3
	for axis, cells := range b.Cells() {
		x := b.Locate(axis, at[axis])
		if at[axis] < b.Plane(axis, 0) || at[axis] > b.Plane(axis, cells) {
			return finding{}
		}
		cell[axis] = min(int(x), cells-1)
		if cell[axis] < b.Owned.Min[axis] || cell[axis] >= b.Owned.Max[axis] {
			return finding{}
		}
		if !b.CellData {
			within[axis] = min(x-float64(cell[axis]), 1)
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
			found.Value += weight * float64(b.Values[offset])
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

func (q *probing) inCloud(ctx *promise.Context) (best finding, err error) {
	key := cloudKey{q.Key.Input, q.Centre}
	c, err := clouds.Get(ctx, key)
	if err != nil {
		return best, err
	}
	values, err := key.column(ctx, q.Key.Field)
	at := q.At.Sub(q.Centre)
	for i, value := range values {
		distance := mesh.Point(c.xyz[3*i:]).Vec().Sub(at).Length()
		best = better(best, finding{!math.IsNaN(distance), distance, float64(value), c.ids[i]})
	}
	return best, err
}

// ProbeHit is [Step.Probe] for a point that was picked on a source. Such a point may lie on the data's very
// edge, or on a mesh's polygon or line, which gives the value of the cell, or of its nearest corner.
func (s *Step) ProbeHit(ctx context.Context, source int, field Field, hit Hit) (value float64, inside bool, err error) {
	key, err := s.fieldKey(ctx, source, field)
	if err != nil {
		return 0, false, err
	}
	header := s.Header(source)
	if header.Kind == dataset.KindVolume {
		lo, hi := header.Grid.Bounds()
		for axis, x := range hit.At {
			hit.At[axis] = min(max(x, lo[axis]), hi[axis])
		}
	}
	if value, inside, err = s.Probe(ctx, source, field, hit.At); err != nil || inside || !hasCells(header) {
		return value, inside, err
	}
	centre, err := s.centre(ctx)
	if err != nil {
		return 0, false, err
	}
	best, err := probeCell.run(ctx, s.r, cellProbing{probing{key, hit.At, centre}, hit.ID})
	return key.Field.Rescale.Undo(best.Value), best.Found, err
}

type cellProbing struct {
	probing
	Cell uint32
}

var probeCell = newSurvey("render.probeCell", func(ctx *promise.Context, part Part, q cellProbing) (best finding, err error) {
	in := q.Key.Input.at(part)
	d, err := opened.Get(ctx, in)
	if err != nil {
		return best, err
	}
	key := in.ownPieces(&d.Header, q.Centre)
	m, err := meshes.Get(ctx, key)
	if err != nil {
		return best, err
	}
	field, err := key.field(ctx, q.Key.Field)
	if err != nil {
		return best, err
	}
	for cell, owned := range m.owned {
		if !owned || m.id(cell) != q.Cell {
			continue
		}
		around := nowhere
		for _, corner := range m.Corners(cell) {
			p, value := mesh.Point(m.Points[3*corner:]).Vec().Add(q.Centre), cell
			if include(&around, p); !field.OnCells {
				value = int(corner)
			}
			best = better(best, finding{Found: true, Distance: p.Sub(q.At).Length(), Value: float64(field.Values[value])})
		}
		if !touch(around, Box{Min: q.At, Max: q.At}, around.Diagonal()/10) {
			return finding{}, nil // the hit is from another time step, and the cell has moved away
		}
	}
	return best, nil
}, better)
