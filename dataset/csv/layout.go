package csv

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
	"github.com/oriel-hpc/oriel/dataset/internal/text"
)

// layout is what the start of a table shows of the whole.
type layout struct {
	delimiter, decimal byte
	// header is the line that names the columns, which recurs where files have been joined. It is nil if there is none.
	header []byte
	// start is the place before the first row.
	start text.Mark
	// columns has an entry for each cell of a row, and fewest counts the cells that a row must have.
	columns []column
	fewest  int
	// position holds the column of each coordinate, or -1.
	position [3]int
	assumed  string
}

type column struct {
	name, units string
	role        role
}

type role uint8

const (
	passedOver role = iota
	numbers
	// unknown is for a column that is empty at the start. Its text is taken for missing values.
	unknown
	labels
	coordinate
)

const (
	// mostTitleLines bounds the search for the header.
	mostTitleLines = 200
	sampleRows     = 1000
	delimiters     = ",;\t| "
)

func findLayout(file stream.Source) (l *layout, err error) {
	err = file.Scan(text.Mark{}, func(s *text.Scanner) error {
		if i := bytes.IndexAny(s.Peek(), "\x00\r\n"); i >= 0 && s.Peek()[i] == 0 {
			return errors.New("it is binary, or UTF-16 without a byte order mark; save the sheet as CSV in UTF-8")
		}
		if l = findHeader(s); l == nil {
			l, err = withoutHeader(file)
		}
		if err = cmp.Or(s.Err(), err); err != nil {
			return err
		}
		s.MoveTo(l.start)
		return cmp.Or(l.study(s), s.Err())
	})
	return l, err
}

// findHeader looks for the first line that names x and y, and is followed by rows that fit. It returns nil if none is.
func findHeader(s *text.Scanner) *layout {
	var unfit *layout
	for range mostTitleLines {
		start := s.Mark()
		for _, delimiter := range []byte(delimiters) {
			p := splitter{delimiter: delimiter}
			s.MoveTo(start)
			record, ok := p.record(s)
			if !ok {
				return unfit
			}
			if l := p.asHeader(record); l != nil {
				if l.start = s.Mark(); l.isFollowedByRows(s) {
					return l
				}
				unfit = cmp.Or(unfit, l)
			}
		}
		s.MoveTo(start)
		s.Line()
	}
	return unfit
}

// asHeader returns the layout that a record gives, or nil if it names no position.
func (p *splitter) asHeader(record []byte) *layout {
	// NumPy's savetxt and CloudCompare write the header as a comment.
	p.split(bytes.TrimLeft(record, "#/%! "))
	if len(p.cells) < 2 || len(p.cells) > dataset.MaxArrays || isNumber(p.cells[0]) && isNumber(p.cells[1]) {
		return nil
	}
	l, names := &layout{delimiter: p.delimiter, header: bytes.Clone(record)}, []string(nil)
	for _, cell := range p.cells {
		name, units := splitUnits(toText(cell))
		if p.delimiter == spaces && names != nil && (strings.HasPrefix(name, "[") || strings.HasPrefix(name, "(")) {
			l.columns[len(names)-1].units = strings.Trim(name, "[]()")
			continue
		}
		names, l.columns = append(names, name), append(l.columns, column{name: name, units: units})
	}
	position, units, found := findPosition(names)
	if l.position = position; !found {
		return nil
	}
	for a, at := range position {
		if at >= 0 {
			l.columns[at].units = cmp.Or(l.columns[at].units, units[a])
		}
	}
	return l
}

// isFollowedByRows tells a header from a title that only mentions x and y.
func (l *layout) isFollowedByRows(s *text.Scanner) bool {
	const mostBetween = 3
	p := splitter{delimiter: l.delimiter}
	for between := 0; between < mostBetween; {
		record, ok := p.record(s)
		if !ok {
			return false
		}
		if p.split(record); l.isRow(&p, record) {
			if l.isPlaced(p.cells) {
				return len(p.cells) <= len(l.columns)+1 || l.delimiter != spaces
			}
			if between++; p.asHeader(record) != nil {
				return false
			}
		}
	}
	return false
}

// isPlaced reports whether some cells have numbers for x and y.
func (l *layout) isPlaced(cells [][]byte) bool {
	return max(l.position[0], l.position[1]) < len(cells) && isNumber(cells[l.position[0]]) && isNumber(cells[l.position[1]])
}

// withoutHeader takes the first columns of a table of numbers for the position, or those after its count of rows.
func withoutHeader(file stream.Source) (l *layout, err error) {
	err = file.Scan(text.Mark{}, func(s *text.Scanner) error {
		l = new(layout)
		var before, line []byte
		for range mostTitleLines {
			l.start = s.Mark()
			var ok bool
			if line, ok = s.Content(); !ok {
				break
			}
			if cells := l.splitNumbers(line); cells != nil {
				return l.nameByPlace(cells, before, s)
			}
			if before == nil || bytes.Count(line, []byte{','})+bytes.Count(line, []byte{';'}) > 0 {
				before = bytes.Clone(line)
			}
		}
		return noPosition(before)
	})
	return l, err
}

func noPosition(header []byte) error {
	if header == nil {
		return errors.New("it holds no table")
	}
	return fmt.Errorf("no columns are named as a position is, in %.120q; name them x, y and z", toText(header))
}

// splitNumbers finds the delimiter of a line of numbers, and returns its cells, or nil if it is no such line.
func (l *layout) splitNumbers(line []byte) [][]byte {
	for _, delimiter := range []byte(";\t|, ") { // a comma may also be within the numbers
		p := splitter{delimiter: delimiter}
		p.split(bytes.Clone(line))
		if len(p.cells) >= 2 && isNumber(p.cells[0]) && isNumber(p.cells[1]) && len(p.cells) <= dataset.MaxArrays {
			l.delimiter = delimiter
			return p.cells
		}
	}
	return nil
}

func (l *layout) nameByPlace(first [][]byte, before []byte, s *text.Scanner) error {
	p := splitter{delimiter: l.delimiter}
	if p.split(bytes.TrimLeft(before, "#/%! ")); before != nil && len(p.cells) == len(first) {
		return noPosition(before)
	}
	from, count := min(max(len(first)-3, 0), 1), 0
	for i := 0; i < 8 && from > 0; i++ {
		if i == 0 {
			p.cells = first
		} else if line, ok := s.Content(); ok {
			p.split(line)
		} else {
			break
		}
		number, err := strconv.Atoi(string(p.cells[0]))
		if err != nil || i == 0 && number > 1 || i > 0 && number != count+1 {
			from = 0
		}
		count = number
	}
	if l.position = [3]int{from, from + 1, from + 2}; len(first) == 2 {
		l.position[2] = -1
	}
	l.columns = make([]column, len(first))
	for i := range l.columns {
		l.columns[i].name = fmt.Sprint("column", i+1)
	}
	if from > 0 {
		l.columns[0].name = "id"
	}
	l.assumed = fmt.Sprintf("it has no header, so the position is taken to start in column %d; name the columns x, y and z in a first line to change that", from+1)
	return nil
}

var spreadsheetError = regexp.MustCompile(`^#([A-Z/0]+[!?]|N/A)$`)

// isRow reports whether a record is more than a comment, empty cells or the header again.
func (l *layout) isRow(p *splitter, record []byte) bool {
	if len(record) > 0 && (record[0] >= '0' && record[0] <= '9' || record[0] == '-' && len(record) > 1 && record[1] >= '0') {
		return l.header == nil || !bytes.Equal(record, l.header)
	}
	rest := bytes.TrimLeft(record, " \t,;|\"-=\x1a\ufeff")
	if len(rest) == 0 || bytes.Equal(bytes.TrimPrefix(record, []byte("\ufeff")), l.header) {
		return false
	}
	if first := bytes.TrimLeft(record, " \t"); first[0] == '#' || bytes.HasPrefix(first, []byte("//")) {
		// A spreadsheet's #N/A, or a name such as #12, starts no comment.
		if p.split(record); spreadsheetError.Match(p.cells[0]) {
			return true
		}
		return len(p.cells) == len(l.columns) && min(l.position[0], l.position[1]) > 0 && !bytes.HasPrefix(first, []byte("# ")) && l.isPlaced(p.cells)
	}
	return true
}

// study finds from the first rows what each column holds, and how numbers are written.
func (l *layout) study(s *text.Scanner) (err error) {
	rows := l.sample(s)
	l.fitWidth(rows)
	var all [][]byte
	for i := range l.columns {
		var cells [][]byte
		for _, row := range rows {
			if i < len(row) && l.isPlaced(row) {
				cells = append(cells, row[i])
			}
		}
		c := &l.columns[i]
		if c.role = roleOf(c.name, cells, len(rows) < sampleRows); slices.Contains(l.position[:], i) {
			c.role = coordinate
		}
		if c.role == numbers || c.role == coordinate {
			all = append(all, cells...)
		}
	}
	l.nameUniquely()
	l.decimal, err = findDecimal(all)
	return err
}

// sample returns the cells of the first rows. It moves the start past a row of units, which it gives the columns.
func (l *layout) sample(s *text.Scanner) (rows [][][]byte) {
	p := splitter{delimiter: l.delimiter}
	for len(rows) < sampleRows {
		record, ok := p.record(s)
		if !ok {
			break
		}
		if !l.isRow(&p, record) {
			continue
		}
		p.split(bytes.Clone(record))
		if rows == nil && len(p.cells) <= len(l.columns) && !slices.ContainsFunc(p.cells, func(cell []byte) bool { return isNumber(cell) && string(cell) != "1" }) && !l.isPlaced(p.cells) {
			for i, cell := range p.cells {
				l.columns[i].units = cmp.Or(l.columns[i].units, strings.Trim(toText(cell), "[]()-"))
			}
			l.start = s.Mark()
			continue
		}
		rows = append(rows, slices.Clone(p.cells))
	}
	return rows
}

// fitWidth allows for the names that R gives its rows without a heading, and finds how many cells a row must have.
func (l *layout) fitWidth(rows [][][]byte) {
	widths := map[int]int{}
	for _, row := range rows {
		widths[len(row)]++
	}
	if wider := len(l.columns) + 1; len(rows) > 0 && widths[wider] == len(rows) && isRowNames(rows) {
		l.columns = slices.Insert(l.columns, 0, column{})
		for a, at := range l.position {
			if at >= 0 {
				l.position[a]++
			}
		}
	}
	// Some programs leave out the empty cells at the end of a row. Without a sign of that, a short row is damage.
	l.fewest = len(l.columns)
	for _, row := range rows[:max(len(rows)-1, 0)] {
		if l.isPlaced(row) && l.delimiter != spaces {
			l.fewest = max(min(l.fewest, len(row)), slices.Max(l.position[:])+1)
		}
	}
	for l.fewest > 0 && l.columns[l.fewest-1].name == "" {
		l.fewest--
	}
}

// isRowNames reports whether the first column counts the rows, and the last is not merely what follows a final delimiter.
func isRowNames(rows [][][]byte) bool {
	for i, row := range rows {
		if string(row[0]) != strconv.Itoa(i+1) {
			return false
		}
	}
	return slices.ContainsFunc(rows, func(row [][]byte) bool { return len(row[len(row)-1]) > 0 })
}

// unnamed matches what pandas calls a column that had no heading.
var unnamed = regexp.MustCompile(`^(Unnamed: \d+)?$`)

func roleOf(name string, cells [][]byte, isWhole bool) role {
	var numeric, textual int
	for _, cell := range cells {
		value, err := (&notation{decimal: '.'}).parse(cell)
		if err != nil && !isNumber(cell) {
			textual++
		} else if err != nil || !math.IsNaN(value) || bytes.EqualFold(cell, []byte("nan")) {
			numeric++
		}
	}
	switch {
	case unnamed.MatchString(name):
	case textual > 0 && kindName.MatchString(name) && textual*4 >= numeric:
		return labels
	case numeric > textual:
		return numbers
	case textual == 0 && !isWhole:
		return unknown
	}
	return passedOver
}

// nameUniquely tells apart the columns that have one name, by their units or else by a number.
func (l *layout) nameUniquely() {
	taken := map[string]bool{}
	for i := range l.columns {
		c := &l.columns[i]
		if taken[c.name] && c.units != "" {
			c.name += " [" + c.units + "]"
		}
		if taken[c.name] && c.name != "" {
			c.name += fmt.Sprint("_", i+1)
		}
		taken[c.name] = true
	}
}
