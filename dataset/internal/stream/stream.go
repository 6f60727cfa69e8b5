// Package stream describes where bytes lie and how they are encoded, without holding a file open.
// Readers stack its sources (a section of a file, inflated, then parsed as text) and end with a column.
package stream

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/oriel-hpc/oriel/dataset"
)

// Source is a run of bytes that can be opened any number of times.
type Source struct {
	Path string
	// Size is exact for a plain source, and an upper bound for a sequential one.
	Size int64
	// Sequential says that reaching an offset means decoding all that precedes it.
	Sequential bool
	Open       func() (dataset.Bytes, error)
}

// File returns the bytes of a regular file.
func File(path string) (Source, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Source{}, fmt.Errorf("no such file: %s", path)
	}
	if err != nil {
		return Source{}, err
	}
	if !info.Mode().IsRegular() {
		return Source{}, fmt.Errorf("%s is a folder, pipe or device, not a file", path)
	}
	f, err := os.Open(path)
	if err != nil {
		return Source{}, err
	}
	return Source{Path: path, Size: info.Size(), Open: func() (dataset.Bytes, error) { return os.Open(path) }}, f.Close()
}

type readerAt struct {
	io.ReaderAt
	io.Closer
}

// Wrap returns a source of the given size that reads s through a decoder.
func (s Source) Wrap(size int64, decoder func(io.ReaderAt) io.ReaderAt) Source {
	inner := s.Open
	s.Size = size
	s.Open = func() (dataset.Bytes, error) {
		b, err := inner()
		if err != nil {
			return nil, err
		}
		return readerAt{decoder(b), b}, nil
	}
	return s
}

// Section returns up to size bytes from an offset, neither of which is negative.
func (s Source) Section(offset, size int64) Source {
	offset = min(offset, s.Size)
	size = min(size, s.Size-offset)
	return s.Wrap(size, func(r io.ReaderAt) io.ReaderAt { return io.NewSectionReader(r, offset, size) })
}

// From returns the bytes from an offset on.
func (s Source) From(offset int64) Source { return s.Section(offset, s.Size) }

// Read calls use with a reader of the whole source.
func (s Source) Read(use func(io.Reader) error) error {
	b, err := s.Open()
	if err != nil {
		return err
	}
	return errors.Join(use(io.NewSectionReader(b, 0, s.Size)), b.Close())
}

// Column places c, whose type and layout are set, at the start of the source. It refuses a source too
// small for that many tuples.
func (s Source) Column(c dataset.Column, tuples int) (dataset.Column, error) {
	if c.Components < 1 || c.Components > dataset.MaxComponents {
		return c, fmt.Errorf("%d components are outside the limits of 1 to %d", c.Components, dataset.MaxComponents)
	}
	if need := float64(tuples) * float64(c.Components*c.Type.Size()); tuples < 0 || need > float64(s.Size) {
		return c, fmt.Errorf("the file is truncated or its header is wrong: the header claims %.0f values of %s, but the data can hold only %d",
			float64(tuples)*float64(c.Components), c.Type, s.Size/int64(c.Type.Size()))
	}
	c.Source, c.Sequential, c.Open = s.Path, s.Sequential, s.Open
	return c, nil
}

// Volume returns the volume whose one array is the source. The grid and directions are as for Header.Orient.
func (s Source) Volume(grid dataset.Grid, directions [3][3]float64, c dataset.Column, name string, on dataset.Association) (*dataset.Data, error) {
	if err := dataset.CheckDims(grid.Dims); err != nil {
		return nil, err
	}
	c, err := s.Column(c, grid.Samples(on).Count())
	if err != nil {
		return nil, err
	}
	d := dataset.NewVolume(grid, []dataset.Array{c.Describe(name, on)}, []dataset.Column{c})
	return d, d.Orient(directions)
}
