package filter

import (
	"context"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Glyphs gives arrows of the vector Field: at Seeds, or else at about Count of the data's points, evenly spread.
// Each is Length long, or else Scale times its vector's length. With neither, long ones about reach their neighbours.
// All the faces of an arrow have its number as their id.
const Glyphs Kind = "glyphs"

var glyphs = definition{
	check: func(f *Filter) error {
		if size := f.Scale + f.Length; f.Count < 1 || f.Count > MostSeeds || f.Scale < 0 || f.Length < 0 || math.IsNaN(size) || math.IsInf(size, 0) {
			return fault.Inputf("the count is %d, the scale %v and the length %v; give from 1 to %d arrows, of a finite size", f.Count, f.Scale, f.Length, MostSeeds)
		}
		return checkSeeds(f)
	},
	vector:         func(*Filter) bool { return true },
	takesParticles: true,
	describe: func(f *Filter, from, output *Description) error {
		if output.toPoints(from); from.Header.ArrayOf(f.Field.Name) >= 0 {
			output.Header.Made.Length = f.Field.Name
		}
		return nil
	},
	gather: func(ctx context.Context, m *maker, step *data.Step, into data.Mesh, fields []dataset.Field) error {
		f, q := m.Chain[0], quiver{Into: into}
		if _, err := f.prepare(ctx, step, m.From, geom.Vec{}); err != nil {
			return err
		}
		late, carried, err := m.planLate(ctx, step, fields)
		if err != nil {
			return err
		}
		q.Late, q.Fields, q.Length = late, data.WithFields(f.vector[:], carried...), f.Length
		spacing, err := q.choose(ctx, m, step, f.onCells)
		if err != nil {
			return err
		}
		if q.Scale = f.Scale; q.Scale == 0 {
			q.Scale = spacing / q.usualLength()
		}
		_, err = keepArrows.Run(ctx, step.Cluster, q)
		return err
	},
}

// quiver is all the arrows of a filter.
type quiver struct {
	Fields []dataset.Field // of which the first three are the vector
	Centre geom.Vec
	Places []geom.Vec // counted from there
	Values []float32  // a row of Fields for each place

	Scale, Length float64
	Late          lateFields
	Into          data.Mesh
}

func (q *quiver) vector(arrow int) (v geom.Vec) {
	for axis := range v {
		v[axis] = q.Fields[axis].Rescale.Undo(float64(q.Values[arrow*len(q.Fields)+axis]))
	}
	return v
}

// usualLength returns a length that few of the vectors pass, so that an outlier does not shrink all the others.
func (q *quiver) usualLength() float64 {
	var lengths []float64
	for arrow := range q.Places {
		if length := q.vector(arrow).Length(); length > 0 && !math.IsInf(length, 0) {
			lengths = append(lengths, length)
		}
	}
	if slices.Sort(lengths); len(lengths) == 0 {
		return 1
	}
	return lengths[len(lengths)*19/20]
}

var keepArrows = data.NewBroadcast("filter.keepArrows", func(ctx *promise.Context, part data.Part, q quiver) error {
	const perPatch = 1024
	for first := perPatch * part.Index; first < len(q.Places); first += perPatch * part.Of {
		c := &data.Cells{Fields: q.Fields, Values: make([]mesh.Field, len(q.Fields))}
		c.Offsets = []int64{0}
		for arrow := first; arrow < min(first+perPatch, len(q.Places)); arrow++ {
			q.addArrow(c, arrow)
		}
		if err := q.Late.keep(ctx, q.Into.At(part), c, q.Centre); err != nil {
			return err
		}
	}
	return nil
})

// arrowRings gives how far along an arrow of length 1 each ring of points lies, and its radius. The tip comes after them.
var arrowRings = [3][2]float64{{0, 0.035}, {0.65, 0.035}, {0.65, 0.12}}

const arrowSides = 6

// addArrow adds a closed surface that faces outwards, unless the vector has no direction.
func (q *quiver) addArrow(c *data.Cells, arrow int) {
	v := q.vector(arrow)
	along, length := v.Unit(), v.Length()*q.Scale
	if q.Length > 0 {
		length = q.Length
	}
	if !(along.Length()*length > 0) || math.IsInf(length, 0) {
		return
	}
	across, up := along.Perpendiculars()
	first := int32(len(c.Points) / 3)
	addPoint := func(way geom.Vec) {
		at := q.Places[arrow].Add(way.Scale(length))
		c.Points = append(c.Points, float32(at[0]), float32(at[1]), float32(at[2]))
		for k := range c.Values {
			c.Values[k].Values = append(c.Values[k].Values, q.Values[arrow*len(q.Fields)+k])
		}
	}
	for _, ring := range arrowRings {
		for side := range arrowSides {
			sin, cos := math.Sincos(2 * math.Pi * float64(side) / arrowSides)
			addPoint(along.Scale(ring[0]).Add(across.Scale(ring[1] * cos)).Add(up.Scale(ring[1] * sin)))
		}
	}
	addPoint(along)
	addFace := func(kind dataset.CellType, corners ...int32) {
		for _, corner := range corners {
			c.Connectivity = append(c.Connectivity, first+corner)
		}
		c.Types, c.Offsets = append(c.Types, kind), append(c.Offsets, int64(len(c.Connectivity)))
		c.IDs, c.Owned = append(c.IDs, int64(arrow)), append(c.Owned, true)
	}
	addFace(dataset.Quad, 3, 2, 1, 0)
	addFace(dataset.Quad, 0, 5, 4, 3)
	for side := range int32(arrowSides) {
		next := (side + 1) % arrowSides
		addFace(dataset.Quad, side, next, arrowSides+next, arrowSides+side)
		addFace(dataset.Quad, arrowSides+side, arrowSides+next, 2*arrowSides+next, 2*arrowSides+side)
		addFace(dataset.Triangle, 2*arrowSides+side, 2*arrowSides+next, 3*arrowSides)
	}
}
