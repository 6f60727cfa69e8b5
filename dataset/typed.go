package dataset

import (
	"errors"
	"math"

	"github.com/oriel-hpc/oriel/dataset/internal/scratch"
	"github.com/oriel-hpc/oriel/internal/slicex"
)

// This file reads a field in a type of the caller's choice. In an array's own type, the values keep all their bits.

// ErrGaps refuses to read whole numbers where samples may be missing or hidden, which only NaN can say.
var ErrGaps = errors.New("dataset: some samples have no value")

// ReadBoxAs is [Data.ReadBox64] into values of any type but Float16, in the machine's byte order.
func (d *Data) ReadBoxAs(f Field, box Box, t Type, dst []byte) error {
	d = d.unresampled()
	p, err := d.compile(f)
	if err != nil || box.Empty() {
		return err
	}
	if err := d.checkBox(p.result.Association, box, len(dst)/t.Size()); err != nil {
		return err
	}
	p.rounds = false
	switch t {
	case Float32:
		_, err = readVisible(d, p, box, slicex.View[float32](dst))
	case Float64:
		_, err = readVisible(d, p, box, slicex.View[float64](dst))
	default:
		r := boxRead[float32]{data: d, program: p}
		if r.place(box); d.HasGhosts(OnPoints) || d.HasGhosts(OnCells) || !r.isHeld() {
			return ErrGaps
		}
		err = typedReaders[t].box(d, p, box, dst)
	}
	return err
}

// ReadBoxMarked is [Data.ReadBoxAs] for whole numbers of 64 bits. It writes a mark where a sample is missing or hidden.
func (d *Data) ReadBoxMarked(f Field, box Box, t Type, dst []uint64, mark uint64) error {
	if err := d.ReadBoxAs(f, box, t, slicex.View[byte](dst)); !errors.Is(err, ErrGaps) {
		return err
	}
	var buffer scratch.Buffer
	defer buffer.Release()
	rounded := scratch.Borrow[float64](&buffer, box.Count())
	if err := d.ReadBox64(f, box, rounded); err != nil {
		return err
	}
	d = d.unresampled()
	p, err := d.compile(f)
	if err != nil {
		return err
	}
	p.rounds = false
	err = typedReaders[t].box(d, p, box, slicex.View[byte](dst))
	for i, v := range rounded {
		if math.IsNaN(v) {
			dst[i] = mark
		}
	}
	return err
}

// ReadRangeAs is [Data.ReadRange64] into values of any type but Float16, in the machine's byte order.
func (d *Data) ReadRangeAs(f Field, piece, from int, t Type, dst []byte) error {
	p, err := d.compile(f)
	if err != nil {
		return err
	}
	p.rounds = false
	return typedReaders[t].run(d, p, piece, from, dst)
}

type typedReader interface {
	box(d *Data, p *program, box Box, dst []byte) error
	run(d *Data, p *program, piece, from int, dst []byte) error
}

var typedReaders = map[Type]typedReader{
	Int8: readerOf[int8]{}, Uint8: readerOf[uint8]{}, Int16: readerOf[int16]{}, Uint16: readerOf[uint16]{},
	Int32: readerOf[int32]{}, Uint32: readerOf[uint32]{}, Int64: readerOf[int64]{}, Uint64: readerOf[uint64]{},
	Float32: readerOf[float32]{}, Float64: readerOf[float64]{},
}

type readerOf[T Number] struct{}

func (readerOf[T]) box(d *Data, p *program, box Box, dst []byte) error {
	_, err := readBox(d, p, box, slicex.View[T](dst), keepGhosts)
	return err
}

func (readerOf[T]) run(d *Data, p *program, piece, from int, dst []byte) error {
	_, err := readRange(d, p, piece, from, slicex.View[T](dst))
	return err
}
