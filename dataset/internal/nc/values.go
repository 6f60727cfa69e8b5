package nc

import (
	"bytes"
	"fmt"
	"io"
	"path"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/columns"
	"github.com/oriel-hpc/oriel/dataset/internal/h5"
	"github.com/oriel-hpc/oriel/dataset/internal/recent"
)

// Column returns all of a numeric variable's values, as they are stored.
func (v *Variable) Column() dataset.Column {
	if v.Values != nil {
		return *v.Values
	}
	f := v.file
	c := dataset.Column{Type: v.Type, Components: 1, Chunked: v.IsChunked, Source: f.Path, Open: v.openInHDF5}
	if f.layout == nil {
		return c
	}
	c.BigEndian, c.Open = true, f.source.Open
	e, pitch, size := f.layout.variables[v.ID], f.layout.pitch, int64(v.Count()*v.Type.Size())
	return columns.Through(c, func(file io.ReaderAt, p []byte, offset int64) (n int, err error) {
		if offset+int64(len(p)) > size {
			return 0, io.ErrUnexpectedEOF
		}
		for n < len(p) && err == nil {
			record, within := (offset+int64(n))/e.bytes, (offset+int64(n))%e.bytes
			some := p[n:][:min(int64(len(p)-n), e.bytes-within)]
			err = columns.ReadFull(file, some, e.begin+record*pitch+within)
			n += len(some)
		}
		return n, err
	})
}

// All stands for every index of a dimension.
const All = -1

// At returns the values at an index of each of the first dimensions.
func (v *Variable) At(indices ...int) dataset.Column {
	c, shape, outer := v.Column(), v.Shape(), 1
	for a, index := range indices {
		if index == All {
			outer *= shape[a]
			continue
		}
		inner := 1
		for _, n := range shape[a+1:] {
			inner *= n
		}
		c = columns.Crop(c, [3]int{inner, shape[a], outer}, dataset.Box{Min: [3]int{0, index, 0}, Max: [3]int{inner, index + 1, outer}})
	}
	return c
}

// MaxWhole is the most values of a variable that is read whole. A chunked variable may claim any number, and store none.
const MaxWhole = 1 << 26

// Read returns all the values of a variable, as they are stored.
func Read[T dataset.Number](v *Variable) ([]T, error) {
	if v.Type == "" || v.Count() > MaxWhole {
		return nil, fmt.Errorf("%q is not a list of at most %d numbers", v.Name, MaxWhole)
	}
	return dataset.ReadColumn[T](v.Column(), v.Count())
}

// Strings returns the rows of a variable of characters. There are none if it is nil or of another type.
func (v *Variable) Strings() (rows []string, err error) {
	if v == nil || !v.IsText || len(v.Dimensions) == 0 || v.Count() == 0 {
		return nil, nil
	}
	text, err := Read[byte](v)
	for row := range slices.Chunk(text, v.Dimensions[len(v.Dimensions)-1].Length) {
		rows = append(rows, cutText(row))
	}
	return rows, err
}

// smallBytes is the size up to which a variable of NetCDF-4 is read once and kept, as coordinates and names are.
const smallBytes = 32 << 10

type (
	opener    func() (dataset.Bytes, error)
	openerKey *Variable
)

func (v *Variable) openInHDF5() (dataset.Bytes, error) {
	open, err := recent.Once(&v.file.Memo, openerKey(v), v.findOpener)
	if err != nil {
		return nil, err
	}
	return open()
}

func (v *Variable) findOpener() (opener, error) {
	var from io.ReaderAt = throughLibrary{v}
	if size := v.Count() * v.Type.Size(); size <= smallBytes {
		kept := make([]byte, size)
		if err := columns.ReadFull(from, kept, 0); err != nil {
			return nil, err
		}
		from = bytes.NewReader(kept)
	} else if c, ok := v.inChunks(); ok {
		return c.Open, nil
	}
	return func() (dataset.Bytes, error) { return unclosed{from}, nil }, nil
}

// inChunks returns the HDF5 data set of a variable, if it holds exactly the values that the library would give.
// It is shorter if other variables have more records.
func (v *Variable) inChunks() (c dataset.Column, ok bool) {
	root, err := h5.Open(v.file.Path)
	if err != nil {
		return c, false
	}
	// A variable that is named like a dimension, but is not its coordinate, is stored under another name.
	set, err := root.Find(path.Join(v.Group(), "_nc4_non_coord_"+path.Base(v.Name)))
	if set == nil {
		set, err = root.Get(v.Name)
	}
	if err != nil || set.Type != v.Type || len(set.Shape) != len(v.Dimensions) {
		return c, false
	}
	shape := v.Shape()
	if !slices.Equal(set.Shape[1:], shape[1:]) || set.Shape[0] < shape[0] {
		return c, false
	}
	c, err = set.Column(1)
	return c, err == nil && !c.BigEndian
}

type unclosed struct{ io.ReaderAt }

func (unclosed) Close() error { return nil }

type throughLibrary struct{ *Variable }

func (v throughLibrary) ReadAt(p []byte, offset int64) (int, error) {
	size := v.Type.Size()
	if int(offset)+len(p) > v.Count()*size {
		return 0, io.ErrUnexpectedEOF
	}
	if len(p) == 0 {
		return 0, nil
	}
	if err := readRun(run{v.file.version, v.Group(), v.ID, v.Shape(), int(offset) / size, size}, p); err != nil {
		return 0, fmt.Errorf("variable %q: %w", v.Name, err)
	}
	return len(p), nil
}
