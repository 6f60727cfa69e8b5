package ply

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
	"github.com/oriel-hpc/oriel/dataset/internal/text"
)

// parse reads an element's records into memory. Next returns a value of a type.
func (e *element) parse(path string, next func(dataset.Type) (float64, error), endRecord func() error) error {
	// Lists are the numbers of vertices, or are not used.
	singles, lists := make([][]float64, len(e.properties)), make([][]int32, len(e.properties))
	for record := range e.count {
		var err error
		for i := 0; i < len(e.properties) && err == nil; i++ {
			if p := e.properties[i]; p.lengthKind != "" {
				lists[i], err = p.appendList(lists[i], next)
			} else {
				singles[i] = append(singles[i], 0)
				singles[i][record], err = next(p.kind)
			}
		}
		if err == nil {
			err = endRecord()
		}
		if err != nil {
			return fmt.Errorf("%s %d of %d: %w", e.name, record+1, e.count, err)
		}
	}
	for i, p := range e.properties {
		if p.column, p.length = dataset.Memory(singles[i], 1), e.count; p.lengthKind != "" {
			p.column, p.length = dataset.Memory(lists[i], 1), len(lists[i])
		}
		p.column.Source = path
	}
	return nil
}

func (p *property) appendList(all []int32, next func(dataset.Type) (float64, error)) ([]int32, error) {
	length, err := next(p.lengthKind)
	if err == nil && (length < 0 || length != math.Trunc(length)) {
		err = fmt.Errorf("the file is corrupt: %g is not the length of a list", length)
	}
	for ; length > 0 && err == nil; length-- {
		var value float64
		if value, err = next(p.kind); float64(int32(value)) != value {
			value = math.MinInt32 // which no vertex has
		}
		all = append(all, int32(value))
	}
	if p.offsets == nil {
		p.offsets = []int64{0}
	}
	p.offsets = append(p.offsets, int64(len(all)))
	return all, err
}

// parseText takes a record from each line.
func (e *element) parseText(path string, s *text.Scanner) error {
	var line []byte
	at := 0
	return e.parse(path, func(dataset.Type) (value float64, err error) {
		if line == nil {
			var ok bool
			if line, ok = s.Content(); !ok {
				return 0, s.Ended("it")
			}
		}
		if at = text.SkipSpace(line, at); at == len(line) {
			return 0, s.Errorf("the file is truncated or its header is wrong: the line has too few values")
		}
		if value, at, err = text.Number(line, at); err != nil {
			return 0, s.Errorf("%w", err)
		}
		return value, nil
	}, func() error {
		if text.SkipSpace(line, at) < len(line) {
			return s.Errorf("the line has more values than the header lists")
		}
		line, at = nil, 0
		return nil
	})
}

var errTruncated = errors.New("the file is truncated: it ends before it")

// binaryValues reads numbers one after another.
type binaryValues struct {
	*bufio.Reader
	order binary.ByteOrder
	// read counts bytes.
	read int64
}

func (b *binaryValues) next(t dataset.Type) (float64, error) {
	raw, err := b.Peek(t.Size())
	if errors.Is(err, io.EOF) {
		err = errTruncated
	}
	if err != nil {
		return 0, err
	}
	_, _ = b.Discard(len(raw)) // they have been peeked at
	b.read += int64(len(raw))
	var bits uint64
	switch len(raw) {
	case 1:
		bits = uint64(raw[0])
	case 2:
		bits = uint64(b.order.Uint16(raw))
	case 4:
		bits = uint64(b.order.Uint32(raw))
	default:
		bits = b.order.Uint64(raw)
	}
	switch spare := 64 - 8*len(raw); {
	case t == dataset.Float32:
		return float64(math.Float32frombits(uint32(bits))), nil
	case t == dataset.Float64:
		return math.Float64frombits(bits), nil
	case t[0] == 'i':
		return float64(int64(bits) << spare >> spare), nil
	}
	return float64(bits), nil
}

func (h *header) withValues(records stream.Source, use func(*binaryValues) error) error {
	return records.With(func(r io.ReaderAt) error {
		b := &binaryValues{Reader: bufio.NewReaderSize(io.NewSectionReader(r, 0, records.Size), 64<<10), order: binary.LittleEndian}
		if h.bigEndian {
			b.order = binary.BigEndian
		}
		return use(b)
	})
}

// locateBinary finds the values of an element that starts a source, and returns its length in bytes. They stay in the
// file if its records are all alike, as those of vertices and of triangles are.
func (h *header) locateBinary(e *element, records stream.Source) (size int64, err error) {
	lengths, pitch, err := h.evenLengths(e, records)
	if err != nil {
		return 0, err
	}
	if lengths == nil {
		err = h.withValues(records, func(b *binaryValues) error {
			defer func() { size = b.read }()
			return e.parse(records.Path, b.next, func() error { return nil })
		})
		return size, err
	}
	size = pitch * int64(e.count)
	if _, err := records.From(size - 1).Head(1); err != nil || size > records.Size {
		return 0, fmt.Errorf("the file is truncated: it ends before the last %s of %d", e.name, e.count)
	}
	offset := int64(0)
	for i, p := range e.properties {
		offset += int64(p.lengthKind.Size())
		width := int64(lengths[i] * p.kind.Size())
		p.length, p.column = lengths[i]*e.count, dataset.Column{Type: p.kind, Components: 1, BigEndian: h.bigEndian}
		if p.column, err = records.Section(0, size).Strided(offset, width, pitch).Column(p.column, p.length); err != nil {
			return 0, err
		}
		offset += width
	}
	return size, nil
}

// evenLengths returns how many values each property has in every record, and the bytes of a record. The lengths are nil
// if the records differ.
func (h *header) evenLengths(e *element, records stream.Source) (lengths []int, pitch int64, err error) {
	hasLists := slices.ContainsFunc(e.properties, func(p *property) bool { return p.lengthKind != "" })
	lengths = slices.Repeat([]int{1}, len(e.properties))
	err = h.withValues(records, func(b *binaryValues) error {
		for record := 0; record < e.count && hasLists; record++ {
			for i, p := range e.properties {
				if p.lengthKind != "" {
					length, err := b.next(p.lengthKind)
					if err != nil || !(length >= 1 && length <= math.MaxUint8) || record > 0 && int(length) != lengths[i] {
						lengths = nil // parsing will tell of any fault
						return nil
					}
					lengths[i] = int(length)
				}
				_, _ = b.Discard(lengths[i] * p.kind.Size()) // likewise
			}
		}
		return nil
	})
	for i := range lengths {
		pitch += int64(e.properties[i].lengthKind.Size() + lengths[i]*e.properties[i].kind.Size())
	}
	return lengths, pitch, err
}
