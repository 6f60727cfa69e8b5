package dataset

import "slices"

// PlainField is a field of a volume that is one component of a column, or the magnitude of all of them. The column's
// tuples lie side by side, with x fastest.
type PlainField struct {
	Column Column
	// Held is the samples that the column has.
	Held Box
	// The field is of so many components, from the first.
	First, Count int
	// Rounds says that float32 may not hold its values exactly.
	Rounds bool
}

// Plain reports whether a field is as plain as that over a box, so that something other than [Data.ReadStored] can
// give the same values. No sample of it is then missing or hidden.
func (d *Data) Plain(f Field, box Box) (plain PlainField, is bool, err error) {
	p, err := d.compile(f)
	if err != nil || d.Kind != KindVolume || d.Oblique != nil || len(d.Pieces) != 1 || p.stage != nil || f.Rescale.Rest != 0 {
		return plain, false, err
	}
	for a, axis := range d.axes() {
		if axis.World != a || axis.Reversed {
			return plain, false, nil
		}
	}
	in, isComponent := p.Plain()
	if plain.First, plain.Count = in.Component, 1; !isComponent {
		in.Array, plain.First, plain.Count = d.ArrayOf(f.Name), 0, p.Width
		if in.Array < 0 || p.Width < 2 || slices.ContainsFunc(f.Derived, func(d Definition) bool { return d.Name == f.Name }) {
			return plain, false, nil
		}
	}
	content, err := d.Pieces[0].Load()
	if err != nil || in.Array == coordinate || content.Extent != nil {
		return plain, false, err
	}
	c := content.Columns[in.Array]
	plain.Column, plain.Held, plain.Rounds = c, p.result.Association.Samples(d.Pieces[0].Extent), p.rounds
	if c.Transposed || c.BigEndian || c.Plane != 0 || c.Type != d.Arrays[in.Array].Type || plain.Held.Intersect(box) != box {
		return plain, false, nil
	}
	return plain, true, nil
}

// FlagsAny reports whether a volume of one piece has a ghost flag that is not 0. Simulations often give flags and leave
// their ghosts out.
func (d *Data) FlagsAny() (found bool, err error) {
	content, err := d.Pieces[0].Load()
	for _, on := range []Association{OnPoints, OnCells} {
		if array := d.ghosts(on); array >= 0 && err == nil {
			err = EachChunk(content.Columns[array], on.Samples(d.Pieces[0].Extent).Count(), func(flags []uint8) {
				found = found || slices.Max(flags) > 0
			})
		}
	}
	return found, err
}
