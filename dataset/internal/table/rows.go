package table

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
	"github.com/oriel-hpc/oriel/dataset/internal/text"
)

// rows parses the rows of one frame.
type rows struct {
	*Layout
	file     stream.Source
	names    *Labels
	labelled []int
}

func (r *rows) arrays() []dataset.Array {
	arrays := make([]dataset.Array, len(r.Columns))
	for i, c := range r.Columns {
		arrays[i] = dataset.Array{Name: c.Name, Association: dataset.OnPoints, Type: c.Type, Components: c.Components}
	}
	for _, i := range r.labelled {
		arrays[i].Type, arrays[i].Labels = dataset.Uint16, r.names.all
	}
	return arrays
}

// rowBytes returns the memory that a parsed row takes.
func (r *rows) rowBytes() int {
	values := len(r.Position)
	for _, c := range r.Columns {
		values += c.Components
	}
	return values * dataset.Float64.Size()
}

// target says where one word of each row goes.
type target struct {
	word int
	// The word of row i goes to (*values)[i*stride+component].
	values            *[]float64
	stride, component int
	// parse is nil for a number.
	parse func([]byte) (float64, error)
}

// targets returns the targets of the words that are kept, in the order of the words.
func (r *rows) targets(positions *[]float64, values [][]float64) (targets []target) {
	for axis, word := range r.Position {
		if word >= 0 {
			targets = append(targets, target{word, positions, 3, axis, nil})
		}
	}
	for i, c := range r.Columns {
		for k := range c.Components {
			targets = append(targets, target{c.First + k, &values[i], c.Components, k, r.parser(i)})
		}
	}
	slices.SortFunc(targets, func(a, b target) int { return a.word - b.word })
	return targets
}

// load parses count rows into memory.
func (r *rows) load(start text.Mark, count int) (*dataset.Content, error) {
	const trustedValues = 1 << 21 // beyond these, memory grows as rows arrive
	var positions []float64
	values := make([][]float64, len(r.Columns))
	targets := r.targets(&positions, values)
	err := r.file.Scan(start, func(s *text.Scanner) error {
		for i := range count {
			if 3*i == len(positions) {
				more := min(count-i, max(1, trustedValues/r.Width))
				positions = append(positions, make([]float64, 3*more)...)
				for k, c := range r.Columns {
					values[k] = append(values[k], make([]float64, c.Components*more)...)
				}
			}
			row, ok := s.Content()
			if !ok {
				return s.Ended("the last particle")
			}
			if err := r.parseRow(row, i, targets); err != nil {
				return s.Errorf("%w", err)
			}
			if r.Place != nil {
				r.Place(positions[3*i:][:3])
			}
		}
		return nil
	})
	if err != nil {
		return nil, stream.Blame(r.file.Path, err)
	}
	content := &dataset.Content{Points: dataset.Memory(positions, 3)}
	content.Points.Source = r.file.Path
	for i, c := range r.Columns {
		content.Columns = append(content.Columns, dataset.Memory(values[i], c.Components))
	}
	return content, nil
}

// parseRow stores the words of row i. It looks at each byte once, unless a word or the row's width is unusual.
func (r *rows) parseRow(row []byte, i int, targets []target) error {
	at, word := text.SkipSpace(row, 0), 0
	for k := range targets {
		t := &targets[k]
		for ; word < t.word && at < len(row); word++ {
			at = text.SkipSpace(row, text.WordEnd(row, at))
		}
		if at == len(row) {
			break
		}
		value, end := 0.0, 0
		if t.parse == nil {
			value, end = text.Decimal(row, at)
		}
		if end == 0 {
			end = text.WordEnd(row, at)
			var err error
			if value, err = t.parseWord(row[at:end]); err != nil {
				return cmp.Or(r.checkWidth(len(text.Split(nil, row))), err)
			}
		}
		(*t.values)[i*t.stride+t.component] = value
		at, word = text.SkipSpace(row, min(end+1, len(row))), word+1
	}
	for ; at < len(row); word++ {
		at = text.SkipSpace(row, text.WordEnd(row, at))
	}
	return r.checkWidth(word)
}

func (t *target) parseWord(word []byte) (float64, error) {
	if t.parse == nil {
		return text.Float(word)
	}
	return t.parse(word)
}

// parser returns the parser of a column's words, or nil if they are numbers.
func (r *rows) parser(column int) func([]byte) (float64, error) {
	switch {
	case slices.Contains(r.labelled, column):
		return r.names.Code
	case r.Columns[column].Logical:
		return logical
	}
	return nil
}

func logical(word []byte) (float64, error) {
	truth, err := strconv.ParseBool(strings.ToLower(string(word)))
	if err != nil {
		return 0, fmt.Errorf("%.40q is not T or F", word)
	}
	if truth {
		return 1, nil
	}
	return 0, nil
}
