// Package columns makes columns out of others, without reading them. Unless a function says otherwise, the columns
// that it takes keep their components interleaved.
package columns

import (
	"io"
	"math"
	"slices"
	"sort"
	"unsafe"

	"github.com/oriel-hpc/oriel/dataset"
)

// Numbers returns the values that some bytes hold, in the same memory.
func Numbers[T dataset.Number](raw []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(raw))), uintptr(len(raw))/unsafe.Sizeof(T(0)))
}

// reader is a function that reads from an open column.
type reader struct {
	io.Closer
	read func(p []byte, offset int64) (int, error)
}

func (r reader) ReadAt(p []byte, offset int64) (int, error) { return r.read(p, offset) }

// Through returns a column whose bytes a function reads, given those of c.
func Through(c dataset.Column, read func(from io.ReaderAt, p []byte, offset int64) (int, error)) dataset.Column {
	open := c.Open
	c.Open = func() (dataset.Bytes, error) {
		from, err := open()
		return reader{from, func(p []byte, offset int64) (int, error) { return read(from, p, offset) }}, err
	}
	return c
}

// From returns a column's tuples from one on.
func From(c dataset.Column, first int) dataset.Column {
	if first == 0 {
		return c
	}
	skipped := int64(first) * tupleBytes(c)
	return Through(c, func(from io.ReaderAt, p []byte, offset int64) (int, error) { return from.ReadAt(p, skipped+offset) })
}

func tupleBytes(c dataset.Column) int64 { return int64(c.Components * c.Type.Size()) }

// Part is the first tuples of a column. The zero Column stands for values that are missing.
type Part struct {
	dataset.Column
	Count int
}

// Concatenate returns the tuples of some parts, one part after another. Missing values are NaN.
// At least one part must have a column, and all that do have the same components.
func Concatenate(parts ...Part) dataset.Column { return concatenate(parts, math.NaN()) }

// Vector joins columns of single values as the components of one, which stores them apart. A zero Column gives zeros.
func Vector(count int, components ...dataset.Column) dataset.Column {
	parts := make([]Part, len(components))
	for i, c := range components {
		parts[i] = Part{c, count}
	}
	joined := concatenate(parts, 0)
	joined.Components, joined.Plane = len(components), count
	return joined
}

func concatenate(parts []Part, missing float64) dataset.Column {
	if len(parts) == 1 {
		return parts[0].Column
	}
	parts = slices.Clone(parts)
	joined := parts[slices.IndexFunc(parts, func(p Part) bool { return p.Open != nil })].Column
	isFloat := joined.Type == dataset.Float32 || joined.Type == dataset.Float64
	widen := slices.ContainsFunc(parts, func(p Part) bool {
		return p.Open == nil && !isFloat || p.Open != nil && (p.Type != joined.Type || p.BigEndian != joined.BigEndian)
	})
	if widen {
		joined.Type, joined.BigEndian = dataset.Float64, false
	}
	starts := make([]int64, len(parts)+1)
	for i, p := range parts {
		if p.Open == nil {
			parts[i].Column = constant(joined, missing)
		} else if widen {
			parts[i].Column = dataset.Computed(p.Source, p.Components, p.Tuples)
		}
		starts[i+1] = starts[i] + int64(p.Count)*tupleBytes(joined)
	}
	joined.Open = func() (dataset.Bytes, error) { return &chain{parts: parts, starts: starts}, nil }
	return joined
}

// constant returns a column of floats, stored like another's, that has one value without end.
func constant(like dataset.Column, value float64) dataset.Column {
	one := make([]byte, like.Type.Size())
	if like.Type == dataset.Float32 {
		Numbers[float32](one)[0] = float32(value)
	} else {
		Numbers[float64](one)[0] = value
	}
	if like.BigEndian {
		slices.Reverse(one)
	}
	like.Open = func() (dataset.Bytes, error) {
		return reader{io.NopCloser(nil), func(p []byte, _ int64) (int, error) {
			for n := copy(p, one); n < len(p); n *= 2 {
				copy(p[n:], p[:n])
			}
			return len(p), nil
		}}, nil
	}
	return like
}

// chain reads parts as one, with one open at a time.
type chain struct {
	parts  []Part
	starts []int64 // in bytes
	index  int
	open   dataset.Bytes
}

func (c *chain) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) && err == nil {
		at := offset + int64(n)
		index := sort.Search(len(c.parts), func(i int) bool { return c.starts[i+1] > at })
		if index == len(c.parts) {
			return n, io.EOF
		}
		if c.open == nil || index != c.index {
			_ = c.Close() // only read from
			open, err := c.parts[index].Open()
			if err != nil {
				return n, err
			}
			c.open, c.index = open, index
		}
		some := p[n:][:min(int64(len(p)-n), c.starts[index+1]-at)]
		if err = ReadFull(c.open, some, at-c.starts[index]); err == nil {
			n += len(some)
		}
	}
	return n, err
}

func (c *chain) Close() (err error) {
	if c.open != nil {
		err, c.open = c.open.Close(), nil
	}
	return err
}

// ReadFull fills p from an offset, or returns the error that a column's reader takes for a truncated file.
func ReadFull(from io.ReaderAt, p []byte, offset int64) error {
	n, err := from.ReadAt(p, offset)
	if err == nil || err == io.EOF {
		if n < len(p) {
			return io.ErrUnexpectedEOF
		}
		return nil
	}
	return err
}
