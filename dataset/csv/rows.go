package csv

import (
	"fmt"
	"math"
	"regexp"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/parallel"
	"github.com/oriel-hpc/oriel/dataset/internal/table"
	"github.com/oriel-hpc/oriel/dataset/internal/text"
)

// pieceBytes is the text of one of the pieces that a table is cut into, so that cores and ranks can share its parsing.
const pieceBytes = 2 << 20

// piece is the rows that start within some bytes of a table.
type piece struct {
	start, end text.Mark
	rows       int
	// names holds the labels in the order in which they are first met.
	names []string
	// spanned says that a row has several lines, so that a later piece may have been started within one.
	spanned bool
}

// cut counts the rows of each piece, on every core if it can.
func (t *sheet) cut() (err error) {
	if !t.file.Sequential {
		err = t.cutSideBySide()
	}
	if err == nil && (t.file.Sequential || slices.ContainsFunc(t.pieces, func(p piece) bool { return p.spanned })) {
		err = t.cutInTurn()
	}
	if err != nil {
		return err
	}
	t.labels, t.codes = table.NewLabels(nil), map[string]float64{}
	for _, p := range t.pieces {
		for _, name := range p.names {
			label := []byte(toText([]byte(name)))
			if err := t.labels.Add(label); err != nil {
				return err
			}
			t.codes[name], _ = t.labels.Code(label) // it has just been added
		}
	}
	return t.dropFooter()
}

func (t *sheet) cutSideBySide() error {
	t.pieces = make([]piece, 1+(t.file.Size-t.start.Offset)/pieceBytes)
	err := parallel.Each(len(t.pieces), func(i int) error {
		from := t.start.Offset + int64(i)*pieceBytes
		return t.file.Scan(text.Mark{Offset: from - int64(min(i, 1))}, func(s *text.Scanner) error {
			if i > 0 {
				s.Line() // belongs to the piece before
				s.MoveTo(text.Mark{Offset: s.Mark().Offset})
			}
			t.pieces[i] = t.pass(s, from+pieceBytes)
			return s.Err()
		})
	})
	for i, lines := 0, t.start.Line; i < len(t.pieces); i++ {
		t.pieces[i].start.Line, lines = lines, lines+t.pieces[i].end.Line
	}
	return err
}

func (t *sheet) cutInTurn() error {
	return t.file.Scan(t.start, func(s *text.Scanner) error {
		for t.pieces = nil; ; {
			limit := s.Mark().Offset + pieceBytes
			if t.pieces = append(t.pieces, t.pass(s, limit)); s.Mark().Offset < limit {
				return s.Err()
			}
		}
	})
}

// pass goes over the rows that start before an offset.
func (t *sheet) pass(s *text.Scanner, limit int64) (found piece) {
	const mostNames = 1 << 13 // more than a table may have
	p, met := splitter{delimiter: t.delimiter}, map[string]bool{"": true}
	hasLabels := slices.ContainsFunc(t.columns, func(c column) bool { return c.role == labels })
	for found.start = s.Mark(); s.Mark().Offset < limit; {
		record, ok := p.record(s)
		if !ok {
			break
		}
		if !t.isRow(&p, record) {
			continue
		}
		if found.rows++; !hasLabels || len(met) > mostNames {
			continue
		}
		p.split(record)
		for i, cell := range p.cells[:min(len(p.cells), len(t.columns))] {
			if t.columns[i].role == labels && !met[string(cell)] {
				met[string(cell)], found.names = true, append(found.names, string(cell))
			}
		}
	}
	found.end, found.spanned = s.Mark(), p.spanned
	return found
}

// eachRow passes the cells of a piece's rows to use, from the one numbered first.
func (t *sheet) eachRow(of piece, first int, use func(row int, cells [][]byte) error) error {
	return t.file.Scan(of.start, func(s *text.Scanner) error {
		p := splitter{delimiter: t.delimiter}
		for row := 0; row < of.rows; {
			record, ok := p.record(s)
			if !ok {
				return s.Ended("the last particle")
			}
			if !t.isRow(&p, record) {
				continue
			}
			if row++; row > first {
				p.split(record)
				if err := use(row-1, p.cells); err != nil {
					return s.Errorf("%w", err)
				}
			}
		}
		return nil
	})
}

var summaryName = regexp.MustCompile(`^(?i:(grand )?totals?|sum|mean|average|min|max|count|summe|gesamt)\b`)

// dropFooter leaves out the notes and totals that end a sheet.
func (t *sheet) dropFooter() error {
	const mostLines = 10
	for len(t.pieces) > 1 && t.pieces[len(t.pieces)-1].rows == 0 {
		t.pieces = t.pieces[:len(t.pieces)-1]
	}
	last := &t.pieces[len(t.pieces)-1]
	end, note := max(last.rows-mostLines, 0), ""
	err := t.eachRow(*last, end, func(row int, cells [][]byte) error {
		first := cells[max(0, slices.IndexFunc(cells, func(cell []byte) bool { return len(cell) > 0 }))]
		// A row that was cut short starts as the others do, and must be refused.
		isNote := !t.isPlaced(cells) && !slices.ContainsFunc(cells, isNumber) && len(first) > 1
		if !isNote && !summaryName.Match(first) {
			end, note = row+1, ""
		} else if note == "" {
			note = fmt.Sprintf("its last lines, from %.40q on, are left out as notes or totals", toText(first))
		}
		return nil
	})
	if end > 0 || len(t.pieces) > 1 {
		last.rows, t.note = end, note
	}
	return err
}

// load parses a piece into memory.
func (t *sheet) load(of piece) (*dataset.Content, error) {
	positions, values := make([]float64, 3*of.rows), make([][]float64, len(t.columns))
	content := &dataset.Content{Points: dataset.Memory(positions, 3)}
	content.Points.Source = t.file.Path
	n := notation{decimal: t.decimal}
	err := t.eachRow(of, 0, func(row int, cells [][]byte) error {
		if err := t.checkWidth(cells); err != nil {
			return err
		}
		for i := range t.columns {
			if c := &t.columns[i]; c.isArray() {
				value, err := t.value(c, &n, cells, i)
				if err != nil {
					return fmt.Errorf("column %q: %w", c.name, err)
				}
				if row == 0 {
					values[i] = make([]float64, 0, min(of.rows, pieceBytes/len(t.columns)))
				}
				values[i] = append(values[i], value)
			}
		}
		return t.place(positions[3*row:][:3], &n, cells)
	})
	for i, c := range t.columns {
		if c.isArray() {
			content.Columns = append(content.Columns, dataset.Memory(values[i], 1))
		}
	}
	return content, err
}

func (t *sheet) checkWidth(cells [][]byte) error {
	width := len(cells)
	for width > len(t.columns) && len(cells[width-1]) == 0 {
		width--
	}
	switch {
	case width > len(t.columns) && t.delimiter == ',':
		return fmt.Errorf("the row has %d cells, but there are %d columns; a number or text that has a comma must be quoted", width, len(t.columns))
	case width > len(t.columns) || width < t.fewest:
		return fmt.Errorf("the row has %d cells, but there are %d columns; the file is truncated or corrupt", width, len(t.columns))
	}
	return nil
}

func (t *sheet) value(c *column, n *notation, cells [][]byte, i int) (float64, error) {
	switch {
	case i >= len(cells) || len(cells[i]) == 0:
		return math.NaN(), nil
	case c.role == labels:
		return t.codes[string(cells[i])], nil
	}
	value, err := n.parse(cells[i])
	if err != nil && c.role == unknown && !isNumber(cells[i]) {
		return math.NaN(), nil
	}
	return value, err
}

func (t *sheet) place(position []float64, n *notation, cells [][]byte) (err error) {
	for a, at := range t.position {
		if at < 0 {
			continue
		}
		if position[a], err = t.value(&t.columns[at], n, cells, at); err != nil {
			return fmt.Errorf("column %q: %w", t.columns[at].name, err)
		}
		if math.IsNaN(position[a]) {
			return fmt.Errorf("the row has no value for %q; fill it in, or remove the row", t.columns[at].name)
		}
	}
	return nil
}
