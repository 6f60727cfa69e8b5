package ply

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/text"
)

type header struct {
	binary, bigEndian bool
	elements          []*element
}

// element is a table with a record for each vertex, face or other thing.
type element struct {
	name       string
	count      int
	properties []*property
}

// property is a column of an element.
type property struct {
	name string
	kind dataset.Type
	// lengthKind is the type of the length that precedes each list, and is empty for a single value.
	lengthKind dataset.Type

	// column holds the values of all records, one at a time, and length counts them.
	column dataset.Column
	length int
	// offsets holds where each record's list starts, and then where the last ends. It is nil if all are equally long.
	offsets []int64
}

var typeNames = map[string]dataset.Type{
	"char": dataset.Int8, "uchar": dataset.Uint8, "short": dataset.Int16, "ushort": dataset.Uint16, "int": dataset.Int32, "uint": dataset.Uint32,
	"float": dataset.Float32, "double": dataset.Float64,
}

func parseType(name string) (dataset.Type, error) {
	t := cmp.Or(typeNames[name], dataset.Type(name))
	if t.Size() == 0 || t == dataset.Float16 {
		return "", fmt.Errorf("the type %.40q is not supported", name)
	}
	return t, nil
}

// parseHeader leaves the scanner at the first record.
func parseHeader(s *text.Scanner) (*header, error) {
	if line, _ := s.Content(); !strings.EqualFold(string(line), "ply") {
		return nil, cmp.Or(s.Err(), errors.New(`it does not start with "ply"`))
	}
	h, hasFormat := new(header), false
	for {
		line, ok := s.Line()
		if !ok {
			return nil, s.Ended("end_header")
		}
		words := strings.Fields(string(line))
		var err error
		switch {
		case len(words) == 0:
		case words[0] == "end_header" && hasFormat:
			return h, nil
		case words[0] == "format" && len(words) > 1:
			h.binary, h.bigEndian, hasFormat = words[1] != "ascii", words[1] == "binary_big_endian", true
			if h.binary && !h.bigEndian && words[1] != "binary_little_endian" {
				err = fmt.Errorf("the format %.40q is not supported", words[1])
			}
		case words[0] == "element" && len(words) == 3:
			e := &element{name: words[1]}
			e.count, err = text.Count("the count of "+e.name, words[2], dataset.MaxPiece)
			h.elements = append(h.elements, e)
		case words[0] == "property" && h.elements != nil:
			err = h.elements[len(h.elements)-1].addProperty(words[1:])
		case words[0] != "comment" && words[0] != "obj_info":
			err = fmt.Errorf("%.60q has no place in the header", line)
		}
		if err != nil {
			return nil, s.Errorf("%w", err)
		}
	}
}

func (e *element) addProperty(words []string) (err error) {
	p := new(property)
	if len(words) == 4 && words[0] == "list" {
		if p.lengthKind, err = parseType(words[1]); err != nil {
			return err
		}
		words = words[2:]
	}
	if len(words) < 2 || len(e.properties) == dataset.MaxArrays {
		return fmt.Errorf("a property needs a type and a name, and an element may have %d", dataset.MaxArrays)
	}
	p.name, e.properties = strings.Join(words[1:], " "), append(e.properties, p)
	p.kind, err = parseType(words[0])
	return err
}

// element returns that of a name if it has any records, or else nil.
func (h *header) element(name string) *element {
	at := slices.IndexFunc(h.elements, func(e *element) bool { return e.name == name && e.count > 0 })
	if at < 0 {
		return nil
	}
	return h.elements[at]
}

// property returns that of one of some names, or nil.
func (e *element) property(names ...string) *property {
	at := slices.IndexFunc(e.properties, func(p *property) bool { return slices.Contains(names, strings.ToLower(p.name)) })
	if at < 0 {
		return nil
	}
	return e.properties[at]
}

// isSingle reports whether the property is there, and is no list.
func (p *property) isSingle() bool { return p != nil && p.lengthKind == "" }
