package vtklegacy

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
	"github.com/oriel-hpc/oriel/dataset/internal/text"
)

// types follows 64-bit Linux, where long has 8 bytes. VTK writes ids as 4 bytes everywhere.
var types = map[string]dataset.Type{
	"bit": dataset.Uint8, "char": dataset.Int8, "signed_char": dataset.Int8, "unsigned_char": dataset.Uint8,
	"short": dataset.Int16, "unsigned_short": dataset.Uint16, "int": dataset.Int32, "unsigned_int": dataset.Uint32,
	"long": dataset.Int64, "unsigned_long": dataset.Uint64, "vtkidtype": dataset.Int32,
	"float": dataset.Float32, "double": dataset.Float64,
}

// word returns the next word, or "" after an error.
func (p *parser) word(what string) string {
	if p.err != nil {
		return ""
	}
	word, ok := p.Word()
	if !ok {
		p.fail(p.Ended(what))
	}
	return string(word)
}

func (p *parser) fail(err error) { p.err = cmp.Or(p.err, err) }

// accept takes the next word if it is the keyword.
func (p *parser) accept(keyword string) bool {
	next := p.Peek()
	if !strings.EqualFold(string(text.Nth(next[:min(len(next), len(keyword)+1)], 0)), keyword) {
		return false
	}
	p.Word()
	return true
}

func (p *parser) count(what string, limit int) int {
	n, err := text.Count(what, p.word(what), limit)
	p.fail(err)
	return n
}

func (p *parser) triple(what string) string {
	return p.word(what) + " " + p.word(what) + " " + p.word(what)
}

func (p *parser) vector(what string) (v [3]float64) {
	parsed, err := text.Floats(what, p.triple(what), 3)
	p.fail(err)
	copy(v[:], parsed)
	return v
}

// column notes where the values that come next lie, and passes over them. For text it returns no column.
func (p *parser) column(what, typeName string, tuples, components int) (c dataset.Column) {
	typeName = strings.ToLower(typeName)
	c = dataset.Column{Type: cmp.Or(types[typeName], dataset.Type(strings.TrimPrefix(typeName, "vtktype"))), Components: components, BigEndian: p.binary}
	isText := typeName == "string" || typeName == "utf8_string"
	if !isText && (c.Type.Size() == 0 || c.Type == dataset.Float16) {
		p.fail(fmt.Errorf("%s has the type %.40q, which is not supported", what, typeName))
	}
	if p.err != nil {
		return dataset.Column{}
	}
	if p.binary || isText {
		p.Line()
	}
	defer p.skipMetadata(components)
	if isText {
		p.skipStrings(tuples * components)
		return dataset.Column{}
	}
	c, err := p.values(c.Type, typeName == "bit", tuples*components).Column(c, tuples)
	if err != nil {
		p.fail(fmt.Errorf("%s: %w", what, err))
	}
	return c
}

func (p *parser) values(t dataset.Type, bits bool, count int) stream.Source {
	if !p.binary {
		return p.file.Numbers(p.Scanner, t, count)
	}
	start, size := p.Mark().Offset, int64(count*t.Size())
	if bits {
		size = (size + 7) / 8
	}
	values := p.file.Section(start, size)
	p.MoveTo(text.Mark{Offset: start + values.Size})
	if bits {
		return values.Bits(count)
	}
	return values
}

// skipStrings passes over text values: lines, or in a binary file a length and then that many bytes.
func (p *parser) skipStrings(count int) {
	if !p.binary {
		for range count {
			if _, ok := p.Line(); !ok {
				p.fail(p.Ended("its last string"))
				return
			}
		}
		return
	}
	at := p.Mark().Offset
	p.fail(p.file.With(func(r io.ReaderAt) error {
		for range count {
			var word [8]byte
			if err := stream.ReadFull(r, word[:1], at); err != nil {
				return err
			}
			size := 8 >> (word[0] >> 6) // the top two bits give the size of the length
			if err := stream.ReadFull(r, word[:size], at); err != nil {
				return err
			}
			at += int64(size) + min(int64(binary.BigEndian.Uint64(word[:])<<2>>(66-8*size)), p.file.Size)
		}
		return nil
	}))
	p.MoveTo(text.Mark{Offset: at})
}

// skipMetadata passes over the names of components and the keys that may follow an array.
func (p *parser) skipMetadata(components int) {
	if p.err != nil || !p.accept("METADATA") {
		return
	}
	if p.accept("COMPONENT_NAMES") {
		for range 1 + components {
			p.Line()
		}
	}
	if !p.accept("INFORMATION") {
		return
	}
	for keys := p.count("INFORMATION", math.MaxInt); keys > 0 && p.accept("NAME"); keys-- {
		p.Line()
		p.Content() // DATA
		p.skipLoneWords()
	}
}

// skipLoneWords passes over a key's list of strings, which has one on each line.
func (p *parser) skipLoneWords() {
	for {
		before := p.Mark()
		if line, _ := p.Line(); len(text.Split(nil, line)) != 1 {
			p.MoveTo(before)
			return
		}
	}
}

// colors reads COLOR_SCALARS, which are bytes, but are written from 0 to 1 in a text file.
func (p *parser) colors(tuples, components int) dataset.Column {
	if p.binary {
		return p.column("COLOR_SCALARS", "unsigned_char", tuples, components)
	}
	c := p.column("COLOR_SCALARS", "float", tuples, components)
	c.Type, c.Open = dataset.Uint8, stream.Convert(stream.Source{Open: c.Open}, func(v float32) uint8 { return uint8(255*min(max(v, 0), 1) + 0.5) }).Open
	return c
}
