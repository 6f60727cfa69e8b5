package vtkxml

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
)

// anyLength, as a number of tuples, takes as many as are stored.
const anyLength = -1

// describe returns the type and components of a DataArray or PDataArray.
func describe(e *element) (c dataset.Column, err error) {
	if c.Type = dataset.Type(strings.ToLower(e.word("type"))); c.Type == "bit" {
		c.Type = dataset.Uint8
	}
	if c.Type.Size() == 0 || c.Type == dataset.Float16 {
		return c, fmt.Errorf("the type %.40q is not supported", e.word("type"))
	}
	if e.word("TimeStep") != "" {
		return c, errors.New("several time steps in one file are not supported; write a file for each, and list them in a .pvd")
	}
	c.Components, err = e.count("NumberOfComponents", "1", dataset.MaxComponents)
	c.Components = max(c.Components, 1) // some writers give scalars 0
	return c, err
}

// column finds the values of a DataArray, checks that they are that many tuples, and returns their number.
func (d *document) column(e *element, tuples int) (c dataset.Column, n int, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("array %.80q: %w", e.get("Name"), err)
		}
	}()
	if c, err = describe(e); err != nil {
		return c, 0, err
	}
	if tuples == 0 { // writers differ in what they store for nothing
		c, err = d.file.Section(0, 0).Column(c, 0)
		return c, 0, err
	}
	values, err := d.values(e, &c, tuples)
	if err != nil {
		return c, 0, err
	}
	stored := int(values.Size) / c.Type.Size()
	if tuples == anyLength {
		tuples = stored / c.Components
	}
	if c, err = values.Column(c, tuples); err != nil {
		return c, 0, err
	}
	// Some writers count the length's own bytes in the length.
	if surplus := (stored - tuples*c.Components) * c.Type.Size(); surplus > 0 && (surplus != d.headerSize() || d.isText(e)) {
		return c, 0, fmt.Errorf("it holds %d values, but the piece's size calls for %d", stored, tuples*c.Components)
	}
	return c, tuples, nil
}

// values returns the decoded bytes of a DataArray, and sets their byte order in c.
func (d *document) values(e *element, c *dataset.Column, tuples int) (stream.Source, error) {
	switch format := cmp.Or(e.word("format"), "ascii"); {
	case format != "ascii" && format != "binary" && format != "appended":
		return stream.Source{}, fmt.Errorf("the format %.40q is not ascii, binary or appended", format)
	case d.isText(e):
		return d.inline(e).AllNumbers(c.Type)
	}
	stored, err := d.payload(e)
	if err != nil {
		return stream.Source{}, err
	}
	values, err := d.unpack(stored)
	c.BigEndian = d.order() == binary.BigEndian
	if e.word("type") == "Bit" {
		values = values.Bits(max(tuples, 0) * c.Components)
	}
	return values, err
}

func (d *document) isText(e *element) bool {
	return cmp.Or(e.word("format"), "ascii") == "ascii" && !d.isAppended(e)
}

// isAppended goes by the offset, as VTK does, whatever the format says.
func (d *document) isAppended(e *element) bool {
	return e.word("format") == "appended" || e.word("offset") != "" && d.appended > 0
}

func (d *document) inline(e *element) stream.Source {
	return d.file.Section(e.text.start, e.text.end-e.text.start)
}

// payload is a binary array as stored: a header, and then its data.
type payload struct {
	stream.Source
	base64 bool
}

func (d *document) payload(e *element) (payload, error) {
	if !d.isAppended(e) {
		chars := d.inline(e)
		if e.text.spaces > 0 { // some writers break base64 into lines
			chars = chars.WithoutSpace(chars.Size - e.text.spaces)
		}
		return payload{chars, true}, nil
	}
	if d.appended == 0 {
		return payload{}, errors.New("it is appended, but the file has no AppendedData that starts with _")
	}
	encoding := d.root.child("AppendedData").word("encoding")
	if encoding != "raw" && encoding != "base64" && encoding != "" {
		return payload{}, fmt.Errorf("the encoding %.40q is not raw or base64", encoding)
	}
	offset, err := e.count("offset", "", math.MaxInt)
	return payload{d.file.From(d.appended + int64(offset)), encoding != "raw"}, err
}

// split returns the first n bytes of the payload, and the data after them.
func (p payload) split(n int64) (header []byte, data stream.Source, err error) {
	if !p.base64 {
		header, err = p.Head(n)
		return header, p.From(n), err
	}
	chars := (n + 2) / 3 * 4
	if header, err = p.Base64().Head(n); err != nil {
		return nil, data, err
	}
	// Padding shows that the header was encoded apart from the data.
	last, err := p.From(chars - 1).Head(1)
	if err == nil && last[0] == '=' {
		return header, p.From(chars).Base64(), nil
	}
	return header, p.Base64().From(n), err
}

func (d *document) order() binary.ByteOrder {
	if d.root.word("byte_order") == "BigEndian" {
		return binary.BigEndian
	}
	return binary.LittleEndian
}

func (d *document) headerSize() int {
	if strings.HasSuffix(d.root.word("header_type"), "64") {
		return 8
	}
	return 4
}

func (d *document) checkEncoding() error {
	if order := d.root.word("byte_order"); order != "" && order != "BigEndian" && order != "LittleEndian" {
		return fmt.Errorf("the byte_order %.40q is not LittleEndian or BigEndian", order)
	}
	if kind := cmp.Or(d.root.word("header_type"), "UInt32"); kind != "UInt32" && kind != "UInt64" {
		return fmt.Errorf("the header_type %.40q is not UInt32 or UInt64", kind)
	}
	return nil
}

// header returns the first n integers of the payload, and the data after them.
func (d *document) header(p payload, n int64) ([]int64, stream.Source, error) {
	size := d.headerSize()
	raw, data, err := p.split(n * int64(size))
	if err != nil {
		return nil, data, err
	}
	words := make([]int64, n)
	for i := range words {
		v := uint64(d.order().Uint32(raw[i*size:]))
		if size == 8 {
			v = d.order().Uint64(raw[i*size:])
		}
		if v > 1<<50 {
			return nil, data, fmt.Errorf("the data is corrupt, or header_type or byte_order is wrong: it claims a length of %d", v)
		}
		words[i] = int64(v)
	}
	return words, data, nil
}

// unpack returns the values that a payload holds.
func (d *document) unpack(p payload) (stream.Source, error) {
	first, data, err := d.header(p, 1)
	if err != nil {
		return data, err
	}
	name := d.root.word("compressor")
	if name == "" {
		if first[0] > data.Size+int64(d.headerSize()) {
			return data, fmt.Errorf("the file is truncated: %d bytes are promised, but %d follow", first[0], data.Size)
		}
		return data.Section(0, first[0]), nil
	}
	method, ok := compressors[name]
	if !ok {
		return data, fmt.Errorf("the compressor %.40q is not supported; zlib, LZ4 and LZMA are", name)
	}
	if first[0] == 0 {
		return data.Section(0, 0), nil
	}
	table, data, err := d.header(p, 3+first[0])
	if err != nil {
		return data, err
	}
	return method.blocks(data, table[1], table[2], table[3:])
}
