package h5

import (
	"fmt"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
	"github.com/oriel-hpc/oriel/dataset/internal/tiles"
)

// Slab is a hyperslab: along each axis, Count values from Start on, Stride apart. A nil Stride is all ones.
type Slab = tiles.Slab

// Column returns all of a data set's values in the order of storage, as tuples of so many components.
func (o *Object) Column(components int) (dataset.Column, error) {
	return o.Slab(Slab{Start: make([]int, len(o.Shape)), Count: o.Shape}, components)
}

// Rows returns count entries of the first axis, from one on. Each is a tuple of all that the other axes hold.
func (o *Object) Rows(from, count int) (dataset.Column, error) {
	if len(o.Shape) == 0 {
		return dataset.Column{}, fmt.Errorf("%s is not an array", o.Path)
	}
	s := Slab{Start: make([]int, len(o.Shape)), Count: slices.Clone(o.Shape)}
	s.Start[0], s.Count[0] = from, count
	return o.Slab(s, product(o.Shape[1:]))
}

// Slab returns a hyperslab's values, the last axis fastest, as tuples of so many components. Nothing is read yet, so a
// missing filter shows only when the column is.
func (o *Object) Slab(s Slab, components int) (dataset.Column, error) {
	if s.Stride == nil {
		s.Stride = slices.Repeat([]int{1}, len(s.Count))
	}
	if err := o.checkSlab(s); err != nil {
		return dataset.Column{}, err
	}
	if components < 1 || components > dataset.MaxComponents {
		return dataset.Column{}, fmt.Errorf("%s has %d components, which is outside the limits of 1 to %d", o.Path, components, dataset.MaxComponents)
	}
	rank := len(o.about.Shape)
	v := selection{o, Slab{Start: slices.Clone(s.Start[:rank]), Count: slices.Clone(s.Count[:rank]), Stride: slices.Clone(s.Stride[:rank])}}
	return dataset.Column{
		Type: o.Type, BigEndian: o.about.Element.BigEndian, Components: components,
		Chunked: o.about.Storage.Offset == 0, Source: o.file.path, Open: v.open,
	}, nil
}

func (o *Object) checkSlab(s Slab) error {
	if o.Type == "" {
		return fmt.Errorf("%s is not a data set of real numbers", o.Path)
	}
	if !s.Fits(o.Shape) {
		return fmt.Errorf("%s has the shape %v, which does not hold %v values from %v", o.Path, o.Shape, s.Count, s.Start)
	}
	if !slices.Equal(s.Count[len(o.about.Shape):], o.about.Element.Inner) {
		return fmt.Errorf("the elements of %s are arrays, and reading a part of each is not supported", o.Path)
	}
	// Chunks that were never written take no room, so a damaged shape can claim anything. Deflate packs 1,032 to one.
	const harmless, sparsest = 256 << 20, 1 << 12
	if claimed := product(s.Count) * o.Type.Size(); claimed > harmless && !o.about.Storage.Elsewhere {
		if holder, err := stream.File(o.about.File); err != nil || int64(claimed/sparsest) > holder.Size {
			return fmt.Errorf("%s has the shape %v, but the file holds next to none of it; it is corrupt, or was never written", o.Path, o.Shape)
		}
	}
	return nil
}

// Read returns all of a data set's values.
func Read[T dataset.Number](o *Object) ([]T, error) {
	const limit = 1 << 28
	column, err := o.Column(1)
	if err != nil {
		return nil, err
	}
	if o.Count() > limit {
		return nil, fmt.Errorf("%s has %d values, which are too many to read at once", o.Path, o.Count())
	}
	return dataset.ReadColumn[T](column, o.Count())
}

// ReadAt is [Read] for the data set at a path.
func ReadAt[T dataset.Number](group *Object, path string) ([]T, error) {
	o, err := group.Get(path)
	if err != nil {
		return nil, err
	}
	return Read[T](o)
}
