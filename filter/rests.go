package filter

import (
	"context"
	"slices"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
)

// rests lists, by their places among a patch's fields, those that hold the further digits of others. See [data.Step.Rests].
type rests struct {
	OfFields [][]int
	OfPoints [3][]int
	// LowBits has the place of a field's [data.Step.LowBits], if its array keeps its type of 64 bits.
	LowBits []int
}

// addRests appends the rests of some arrays' components, and of the points, to the fields that are carried. The arrays
// that get any become float64, unless they have whole numbers that even that would round.
func addRests(ctx context.Context, step *data.Step, source int, arrays []dataset.Array, carried []dataset.Field) (_ []dataset.Field, r rests, err error) {
	add := func(fields []dataset.Field) (places []int) {
		for _, f := range fields {
			places, carried = append(places, len(carried)), append(carried, f)
		}
		return places
	}
	r.OfFields, r.LowBits = make([][]int, len(carried)), make([]int, len(carried))
	field := 0
	for i := range arrays {
		first := field
		for range arrays[i].Components {
			if places := add(step.Rests(source, carried[field])); places != nil {
				r.OfFields[field], arrays[i].Type = places, dataset.Float64
			}
			field++
		}
		lows, err := step.LowBits(ctx, source, carried[first:field]...)
		if err != nil {
			return nil, r, err
		}
		if copy(r.LowBits[first:], add(lows)); lows != nil {
			stored, _ := step.Header(source).Resolve(carried[first]) // it has been read
			arrays[i].Type = stored.Type
		}
	}
	coordinates, err := step.Coordinates(ctx, source)
	for axis, fields := range coordinates {
		r.OfPoints[axis] = add(fields[1:])
	}
	return carried, r, err
}

// Wholes is [Patch.Interleaved] for the bits of an array of whole numbers. Where a cell has been cut, they are rounded.
func (p *Patch) Wholes(first, components int) []uint64 {
	wholes := make([]uint64, components*len(p.Fields[first].Values))
	for n := range wholes {
		field, i := first+n%components, n/components
		wholes[n] = dataset.WholeBits(p.Value(field, i), float64(p.Fields[p.rests.LowBits[field]].Values[i]))
	}
	return wholes
}

// withRests adds its rests to the value of a point or a cell.
func (p *Patch) withRests(value float32, rests []int, i int) float64 {
	if rests == nil {
		return float64(value)
	}
	sum := 0.0
	for _, rest := range slices.Backward(rests) {
		sum += float64(p.Fields[rest].Values[i])
	}
	return sum + float64(value)
}
