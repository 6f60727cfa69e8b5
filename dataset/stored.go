package dataset

import (
	"fmt"
	"slices"

	"github.com/oriel-hpc/oriel/internal/slicex"
)

// StoredType returns the narrowest type in which [Data.ReadStored] can give a field over a box of a volume's samples.
// That is the array's own type if it has one or two bytes, the field is one of its components without a rescale, and
// no sample of the box can be missing, hidden or resampled. Otherwise it is Float32. No values are read.
func (d *Data) StoredType(f Field, box Box) (Type, error) {
	p, err := d.compile(f)
	if err != nil {
		return "", err
	}
	return d.storedType(p, box)
}

func (d *Data) storedType(p *program, box Box) (Type, error) {
	if d.Kind != KindVolume || d.Oblique != nil || d.HasGhosts(OnPoints) || d.HasGhosts(OnCells) ||
		p.field.Rescale != (Rescale{}) || p.result.Type.Size() > 2 {
		return Float32, nil
	}
	in, _ := p.Plain() // any other field is float64
	r := boxRead[float32]{data: d, program: p}
	r.place(box)
	for _, piece := range d.PiecesIn(r.box) {
		if r.held(piece).Intersect(r.box).Count() == 0 {
			continue
		}
		// A piece may store another type than the file that lists it declares.
		content, err := piece.Load()
		if err != nil || content.Columns[in.Array].Type != p.result.Type {
			return Float32, err
		}
	}
	if !r.isHeld() {
		return Float32, nil
	}
	return p.result.Type, nil
}

// ReadStored is [Data.ReadBox] into values of type t, in the machine's byte order. The type is Float32, or what
// [Data.StoredType] gave for this box or for one that contains it.
func (d *Data) ReadStored(f Field, box Box, t Type, dst []byte) (rounded Range, err error) {
	if t == Float32 {
		return d.ReadBox(f, box, slicex.View[float32](dst))
	}
	p, err := d.compile(f)
	if err != nil || box.Count() == 0 {
		return Range{}, err
	}
	if err := d.checkBox(p.result.Association, box, len(dst)/max(1, t.Size())); err != nil {
		return Range{}, err
	}
	stored, err := d.storedType(p, box)
	if err != nil {
		return Range{}, err
	}
	if stored != t {
		return Range{}, fmt.Errorf("dataset: field %q of box %v can be read as %s, but not as %s", f.Name, box, stored, t)
	}
	if p.asBits = true; t.Size() == 1 {
		return readBox(d, p, box, dst, keepGhosts)
	}
	return readBox(d, p, box, slicex.View[uint16](dst), keepGhosts)
}

// coveredBy reports whether every sample of a box is in one of the parts.
func coveredBy(b Box, parts []Box) bool {
	if b.Count() == 0 || slices.ContainsFunc(parts, func(part Box) bool { return part.Intersect(b) == b }) {
		return true
	}
	// Cutting at the face that lies nearest to the middle of the box about halves the parts on each side.
	axis, plane, balance := -1, 0, 0
	var touching []Box
	for _, part := range parts {
		if part.Intersect(b).Count() == 0 {
			continue
		}
		touching = append(touching, part)
		for a := range 3 {
			for _, face := range [2]int{part.Min[a], part.Max[a]} {
				if depth := min(face-b.Min[a], b.Max[a]-face); depth > balance {
					axis, plane, balance = a, face, depth
				}
			}
		}
	}
	if axis < 0 {
		return false
	}
	below, above := b, b
	below.Max[axis], above.Min[axis] = plane, plane
	return coveredBy(below, touching) && coveredBy(above, touching)
}
