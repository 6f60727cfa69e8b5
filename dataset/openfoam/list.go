package openfoam

import (
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
	"github.com/oriel-hpc/oriel/dataset/internal/text"
)

// element is what a list holds.
type element struct {
	number     number
	components int
	// tuple says that, in text, the components stand in parentheses.
	tuple bool
}

type number uint8

const (
	scalarNumber number = iota
	labelNumber
	boolNumber
)

var (
	scalar     = element{components: 1}
	label      = element{number: labelNumber, components: 1}
	vector     = element{components: 3, tuple: true}
	symmTensor = element{components: 6, tuple: true}

	elements = map[string]element{
		"scalar": scalar, "label": label, "vector": vector, "symmTensor": symmTensor,
		"bool":            {number: boolNumber, components: 1},
		"sphericalTensor": {components: 1, tuple: true},
		"vector2D":        {components: 2, tuple: true},
		"tensor":          {components: 9, tuple: true},
	}
)

// list says where the values of a list lie.
type list struct {
	count  int
	column dataset.Column
}

// count reads the length that precedes a list, or returns -1 if there is none.
func (l *lexer) count() (int, error) {
	c := l.skipSpace()
	if c < '0' || c > '9' {
		return -1, nil
	}
	word := l.word()
	count, err := strconv.Atoi(word)
	switch {
	case err != nil:
		return 0, fmt.Errorf("the file is corrupt: %.40q is not the length of a list", word)
	case count > dataset.MaxPiece && l.skipSpace() == '{':
		return 0, fmt.Errorf("a list of %d passes the limit of %d", count, dataset.MaxPiece)
	case int64(count) > l.source.Size && l.skipSpace() != '{':
		return 0, fmt.Errorf("%w or corrupt: it is too short for a list of %d", errTruncated, count)
	}
	return count, nil
}

// list passes over a list, and notes where its values lie.
func (l *lexer) list(of element) (*list, error) {
	count, err := l.count()
	switch next := l.skipSpace(); {
	case err != nil:
		return nil, err
	case count == 0 && next != '(' && next != '{': // as binary files have it
		return &list{column: inMemory(l.source.Path, []float64{}, of.components)}, nil
	case count >= 0 && next == '{':
		l.at++
		value, err := appendElement(nil, of, l.next(), l.next)
		return &list{count, repeated(l.source.Path, value)}, errors.Join(err, l.expect('}', "that ends a list of equal values"))
	}
	if err := l.expect('(', "that starts a list"); err != nil {
		return nil, err
	}
	if l.binary && count >= 0 {
		return l.binaryList(of, count)
	}
	index, err := l.indexText(of.tuple, count)
	if err != nil {
		return nil, err
	}
	if index != nil {
		return &list{count, index.column(of)}, nil
	}
	return parseList(l.source.Path, of, count, l.next)
}

// widths returns the bytes that a binary number may have, the likeliest first.
func (e encoding) widths(n number) []int {
	switch {
	case n == boolNumber:
		return []int{1}
	case n == labelNumber && e.labelBytes > 0:
		return []int{e.labelBytes}
	case n == labelNumber:
		return []int{4, 8}
	case e.scalarBytes > 0:
		return []int{e.scalarBytes}
	}
	return []int{8, 4}
}

func (e encoding) column(n number, width, components int) dataset.Column {
	kind := "int"
	if n == scalarNumber {
		kind = "float"
	}
	return dataset.Column{Type: dataset.Type(kind + strconv.Itoa(8*width)), Components: components, BigEndian: e.bigEndian}
}

// binaryList takes the width of the numbers from where the list ends, if the header does not state it.
func (l *lexer) binaryList(of element, count int) (*list, error) {
	start := l.offset()
	for _, width := range l.widths(of.number) {
		size := int64(count) * int64(of.components*width)
		if l.closesAt(start + size) {
			column, err := l.source.Section(start, size).Column(l.column(of.number, width, of.components), count)
			return &list{count, column}, err
		}
	}
	return nil, fmt.Errorf("%w or corrupt: its binary list does not end after %d values", errTruncated, count)
}

// closesAt reports whether binary data ends at an offset, and if so moves past its parenthesis.
func (l *lexer) closesAt(offset int64) bool {
	l.moveTo(offset)
	if after := l.peek(1); l.peek(0) != ')' || after >= 0 && after != ';' && after != ')' && !isSpace(after) {
		return false
	}
	l.at++
	return true
}

// parseList reads the rest of a list token by token, which suits those that people have typed.
func parseList(path string, of element, count int, next func() token) (*list, error) {
	var values []float64
	for t := next(); !t.is(")"); t = next() {
		var err error
		if values, err = appendElement(values, of, t, next); err != nil {
			return nil, err
		}
	}
	found := len(values) / of.components
	if count >= 0 && found != count {
		return nil, fmt.Errorf("the file is corrupt: a list of %d holds %d values", count, found)
	}
	return &list{found, inMemory(path, values, of.components)}, nil
}

// appendElement parses the element that starts with a token.
func appendElement(values []float64, of element, t token, next func() token) ([]float64, error) {
	if of.tuple && !t.is("(") {
		return nil, unexpected(t, of.String())
	}
	for range of.components {
		if of.tuple {
			t = next()
		}
		value, err := text.Float([]byte(t.text))
		if err != nil && of.number != boolNumber {
			return nil, unexpected(t, "a number")
		}
		values = append(values, value)
	}
	if of.tuple {
		if t = next(); !t.is(")") {
			return nil, unexpected(t, fmt.Sprintf("the ) after %d components", of.components))
		}
	}
	return values, nil
}

func unexpected(t token, wanted string) error {
	switch {
	case t.text == "":
		return fmt.Errorf("%w or incomplete: it lacks %s", errTruncated, wanted)
	case t.text[0] == '#':
		return fmt.Errorf("%.40s is not supported; write the file out with 'foamDictionary -expand'", t.text)
	case t.text[0] == '$':
		return fmt.Errorf("%.40s is not defined in the file, nor in one that it includes", t.text)
	}
	return fmt.Errorf("the file is corrupt: %.40q stands in place of %s", t.text, wanted)
}

// each returns a function that gives some tokens in turn, and then the end.
func each(tokens []token) func() token {
	return func() (t token) {
		if len(tokens) > 0 {
			t, tokens = tokens[0], tokens[1:]
		}
		return t
	}
}

// listOf returns the list that some tokens of a dictionary spell.
func listOf(path string, of element, tokens []token) (*list, error) {
	next, count := each(tokens), -1
	t := next()
	if t.list != nil {
		if t.list.column.Components != of.components && t.list.count > 0 {
			return nil, fmt.Errorf("the file is corrupt: it has a %s where values of %d components belong", t.text, of.components)
		}
		return t.list, nil
	}
	if n, err := strconv.Atoi(t.text); err == nil && n >= 0 {
		count, t = n, next()
	}
	switch {
	case t.is("{") && count >= 0:
		value, err := appendElement(nil, of, next(), next)
		return &list{count, repeated(path, value)}, err
	case t.is("(") || count == 0:
		if t.isEnd() {
			next = each([]token{{text: ")"}})
		}
		return parseList(path, of, count, next)
	}
	return nil, unexpected(t, "a list")
}

// readLabels fills dst with the labels from one on, less the least that is allowed.
func (v *list) readLabels(from int, least int64, dst []int32) error {
	return stream.Blame(v.column.Source, dataset.ReadIndices(v.column, from, least, dst))
}

// exactly returns the column of a list that must have a value for each of so many things.
func (v *list) exactly(count int, things string) (dataset.Column, error) {
	if v.count != count {
		return dataset.Column{}, v.errorf("it has %d values for %d %s; it is from another mesh or decomposition", v.count, count, things)
	}
	return v.column, nil
}

func (v *list) errorf(format string, args ...any) error {
	return stream.Blame(v.column.Source, fmt.Errorf(format, args...))
}

// binaryNumber reads one number.
func (l *lexer) binaryNumber(n number) float64 {
	width, bits := l.widths(n)[0], uint64(0)
	if l.peek(width-1) < 0 {
		l.fail(errTruncated)
		return 0
	}
	for i, b := range l.buffer[l.at:][:width] {
		if l.bigEndian {
			i = width - 1 - i
		}
		bits |= uint64(b) << (8 * i)
	}
	switch l.at += width; {
	case n != scalarNumber:
		return float64(int64(bits) << (64 - 8*width) >> (64 - 8*width))
	case width == 4:
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(bits)
}
