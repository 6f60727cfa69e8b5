package dataset

import (
	"errors"
	"io"
	"strings"

	"github.com/oriel-hpc/oriel/dataset/internal/scratch"
	"github.com/oriel-hpc/oriel/internal/bulk"
	"github.com/oriel-hpc/oriel/internal/fault"
)

// window holds a run of a column's tuples in the machine's byte order.
type window struct {
	Column
	first  int
	planes []plane // one per component if they are stored apart, else one
}

type plane struct {
	bytes  Bytes
	buffer scratch.Buffer // holds raw
	raw    []byte
}

func (w *window) open() error {
	count := 1
	if w.Plane > 0 {
		count = w.Components
	}
	for len(w.planes) < count {
		b, err := w.Open()
		if err != nil {
			return fault.Input(err)
		}
		w.planes = append(w.planes, plane{bytes: b})
	}
	return nil
}

func (w *window) close() {
	for _, p := range w.planes {
		_ = p.bytes.Close() // only read from
		p.buffer.Release()
	}
}

// load makes the window hold n tuples from first.
func (w *window) load(first, n int) error {
	if err := w.open(); err != nil {
		return err
	}
	w.first = first
	size := w.tupleBytes() / len(w.planes)
	for k := range w.planes {
		p := &w.planes[k]
		p.raw = scratch.Borrow[byte](&p.buffer, n*size)
		if err := w.fill(p.raw, k, (k*w.Plane+first)*size); err != nil {
			return err
		}
	}
	return nil
}

// loadInto reads the tuples from first on straight into raw. The column's components must not be stored apart.
func (w *window) loadInto(raw []byte, first int) error {
	if err := w.open(); err != nil {
		return err
	}
	return w.fill(raw, 0, first*w.tupleBytes())
}

// fill reads raw from a plane of the open window.
func (w *window) fill(raw []byte, plane, offset int) error {
	n, err := w.planes[plane].bytes.ReadAt(raw, int64(offset))
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF), n < len(raw) && errors.Is(err, io.EOF):
		return fault.Inputf("%s: the file is truncated: its data ends before the last value that the header promises", w.Source)
	case err != nil && !errors.Is(err, io.EOF):
		return Blame(w.Source, err)
	}
	if w.BigEndian {
		bulk.SwapBytes(raw, w.Type.Size())
	}
	return nil
}

// readComponent fills dst with one component of the loaded tuples, from tuple first of the column.
func readComponent[T Number](dst []T, w *window, component, first int) {
	at, size := first-w.first, w.Type.Size()
	if w.Plane > 0 {
		decode(dst, w.planes[component].raw[at*size:], w.Type, 1)
		return
	}
	decode(dst, w.planes[0].raw[(at*w.Components+component)*size:], w.Type, w.Components)
}

// Blame marks an error as bad input, and names its source unless the error does. Blame(source, nil) is nil.
func Blame(source string, err error) error {
	if err == nil || strings.Contains(err.Error(), source) {
		return fault.Input(err)
	}
	return fault.Inputf("%s: %w", source, err)
}
