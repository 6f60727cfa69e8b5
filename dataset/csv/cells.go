package csv

import (
	"bytes"

	"github.com/oriel-hpc/oriel/dataset/internal/text"
)

// spaces is the delimiter of a table whose cells are set apart by any run of space.
const spaces = ' '

// splitter cuts records into cells. Unlike encoding/csv, it can start anywhere in a file and allocates nothing for a row.
type splitter struct {
	delimiter byte
	cells     [][]byte
	joined    []byte
	// spanned says that some record has taken several lines.
	spanned bool
}

// split fills cells with those of a record, trimmed and without their quotes. It reports whether all quotes are closed.
func (p *splitter) split(record []byte) (closed bool) {
	p.cells = p.cells[:0]
	for at := 0; ; at++ {
		for at < len(record) && (record[at] == ' ' || record[at] == '\t' && p.delimiter != '\t') {
			at++
		}
		if at == len(record) && p.delimiter == spaces {
			return true
		}
		start, quoteEnd := at, -1
		if at < len(record) && record[at] == '"' {
			if quoteEnd = closingQuote(record, at+1); quoteEnd < 0 {
				p.cells = append(p.cells, record[at+1:])
				return false
			}
			at = quoteEnd
		}
		if p.delimiter == spaces {
			at = text.WordEnd(record, at)
		} else if n := bytes.IndexByte(record[at:], p.delimiter); n >= 0 {
			at += n
		} else {
			at = len(record)
		}
		cell := record[start:at]
		if quoteEnd >= 0 && len(bytes.TrimSpace(record[quoteEnd+1:at])) == 0 {
			cell = record[start+1 : quoteEnd]
		}
		if n := len(cell); n > 0 && (isOuter(cell[0]) || isOuter(cell[n-1])) {
			cell = bytes.TrimSpace(cell)
		}
		if p.cells = append(p.cells, cell); at == len(record) {
			return true
		}
	}
}

// isOuter reports whether a byte may be part of some kind of space.
func isOuter(c byte) bool { return c <= ' ' || c >= 0x80 }

// closingQuote passes over doubled quotes, and returns the place of a single one, or -1.
func closingQuote(record []byte, at int) int {
	for {
		n := bytes.IndexByte(record[at:], '"')
		if n < 0 {
			return -1
		}
		if at += n + 1; at == len(record) || record[at] != '"' {
			return at - 1
		}
		at++
	}
}

// record returns the next line, or several if a quoted cell has line breaks.
func (p *splitter) record(s *text.Scanner) ([]byte, bool) {
	const mostLines = 64
	line, ok := s.Line()
	if !ok || bytes.Count(line, []byte{'"'})%2 == 0 || p.split(line) {
		return line, ok
	}
	p.joined, p.spanned = append(p.joined[:0], line...), true
	first, after := len(line), s.Mark()
	for range mostLines {
		if line, ok = s.Line(); !ok {
			break
		}
		if p.joined = append(append(p.joined, ' '), line...); p.split(p.joined) {
			return p.joined, true
		}
	}
	s.MoveTo(after) // the quote is a stray one
	return p.joined[:first], true
}
