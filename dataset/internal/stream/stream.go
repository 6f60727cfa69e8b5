// Package stream describes where bytes lie and how they are encoded, without holding a file open.
// Readers stack its sources (a section of a file, inflated, then parsed as text) and end with a column.
package stream

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/topology"
)

// Source is a run of bytes that can be opened any number of times.
type Source struct {
	Path string
	// Size is exact for a plain source, and may be an upper bound for a decoded one.
	Size int64
	// Sequential says that reaching an offset for the first time means decoding all that precedes it.
	Sequential bool
	Open       func() (dataset.Bytes, error)

	packing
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
	return Source{Path: path, Size: info.Size(), Open: func() (dataset.Bytes, error) { return openRegular(path) }}, f.Close()
}

// openRegular is [os.Open] without its four more system calls, which only find that a regular file cannot be polled.
// A file of many blocks is opened again for each.
func openRegular(path string) (*os.File, error) {
	descriptor, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return os.Open(path) // which tries again after a signal, and words the error
	}
	return os.NewFile(uintptr(descriptor), path), nil
}

// wrapped is a decoder and the bytes that it reads.
type wrapped struct {
	io.ReaderAt
	inner io.Closer
}

func (w wrapped) Close() (err error) {
	if decoder, ok := w.ReaderAt.(io.Closer); ok {
		err = decoder.Close()
	}
	return errors.Join(err, w.inner.Close())
}

// Wrap returns a source of the given size that reads s through a decoder. A decoder that has a Close method is closed.
func (s Source) Wrap(size int64, decoder func(io.ReaderAt) io.ReaderAt) Source {
	inner := s.Open
	s.Size = size
	s.Open = func() (dataset.Bytes, error) {
		b, err := inner()
		if err != nil {
			return nil, err
		}
		return wrapped{decoder(b), b}, nil
	}
	return s
}

// Section returns up to size bytes from an offset, neither of which is negative.
func (s Source) Section(offset, size int64) Source {
	offset = min(offset, s.Size)
	size = min(size, s.Size-offset)
	s.trailer -= uint32(offset)
	return s.Wrap(size, func(r io.ReaderAt) io.ReaderAt { return io.NewSectionReader(r, offset, size) })
}

// From returns the bytes from an offset on.
func (s Source) From(offset int64) Source { return s.Section(offset, s.Size) }

// Tail returns the last bytes of a source whose size is exact, or all if it is shorter.
func (s Source) Tail(size int64) Source { return s.From(max(0, s.Size-size)) }

// With opens the source for the length of a call.
func (s Source) With(use func(io.ReaderAt) error) error {
	b, err := s.Open()
	if err != nil {
		return err
	}
	return errors.Join(use(b), b.Close())
}

var errTruncated = errors.New("the file is truncated: its data ends before what the header promises")

// ReadFull fills p from an offset.
func ReadFull(r io.ReaderAt, p []byte, offset int64) error {
	n, err := r.ReadAt(p, offset)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case n < len(p):
		return errTruncated
	}
	return nil
}

// Head returns the first n bytes. It allocates only if the source can hold them.
func (s Source) Head(n int64) ([]byte, error) {
	if n > s.Size {
		return nil, errTruncated
	}
	p := make([]byte, n)
	return p, s.With(func(r io.ReaderAt) error { return ReadFull(r, p, 0) })
}

// Column places c, whose type and layout are set, at the start of the source. It refuses a source too
// small for that many tuples.
func (s Source) Column(c dataset.Column, tuples int) (dataset.Column, error) {
	if c.Components < 1 || c.Components > dataset.MaxComponents {
		return c, fmt.Errorf("%d components are outside the limits of 1 to %d", c.Components, dataset.MaxComponents)
	}
	need := float64(tuples) * float64(c.Components*c.Type.Size())
	if tuples < 0 || need > float64(s.Size) {
		return c, fmt.Errorf("the file is truncated or its header is wrong: the header claims %.0f values of %s, but the data can hold only %d",
			float64(tuples)*float64(c.Components), c.Type, s.Size/int64(c.Type.Size()))
	}
	c.Source, c.Sequential, c.Open = s.Path, s.Sequential, s.Open
	c.Doubtful = s.doubts(int64(need))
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
	return topology.Orient(d, directions)
}

// Beside returns the path of a file that a header names. Headers written on Windows use backslashes.
func Beside(header, name string) string {
	if name = strings.ReplaceAll(name, `\`, "/"); filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(filepath.Dir(header), name)
}

// Blame marks an error as bad input, and names the file unless the error does. Blame(path, nil) is nil.
func Blame(path string, err error) error { return dataset.Blame(path, err) }

// Exists reports whether the parts of a path lead to a file or a folder.
func Exists(path ...string) bool {
	_, err := os.Stat(filepath.Join(path...))
	return err == nil
}

// IsFolder reports whether a path leads to a folder.
func IsFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
