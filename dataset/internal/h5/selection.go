package h5

import "github.com/oriel-hpc/oriel/dataset"

// selection is a hyperslab of a data set's elements.
type selection struct {
	object *Object
	Slab
}

func (s *selection) open() (dataset.Bytes, error) {
	if product(s.Count)*s.object.Count() == 0 {
		return dataset.Memory([]byte{}, 1).Open()
	}
	t, err := s.object.tiles()
	if err != nil {
		return nil, dataset.Blame(s.object.file.path, s.object.blame(err))
	}
	if t.source == nil {
		return t.array.Reader(s.Slab, nil), nil
	}
	if offset, size, ok := t.array.Run(s.Slab); ok && t.chunks == nil {
		return t.source.Section(t.about.Storage.Offset+offset, size).Open()
	}
	file, err := t.source.Open()
	return t.array.Reader(s.Slab, file), err
}
