package table

import (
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

// load parses count rows into memory.
func (r *rows) load(start text.Mark, count int) (*dataset.Content, error) {
	const trustedValues = 1 << 21 // beyond these, memory grows as rows arrive
	reserve := min(count, trustedValues/r.Width)
	positions, values := make([]float64, 0, 3*reserve), make([][]float64, len(r.Columns))
	parsers := make([]func([]byte) (float64, error), len(r.Columns))
	for i, c := range r.Columns {
		values[i], parsers[i] = make([]float64, 0, reserve*c.Components), r.parser(i)
	}
	err := r.file.Scan(start, func(s *text.Scanner) (err error) {
		var words [][]byte
		for range count {
			row, ok := s.Content()
			if !ok {
				return s.Ended("the last particle")
			}
			words = text.Split(words, row)
			if positions, err = r.appendPosition(positions, words); err == nil {
				err = r.appendValues(values, parsers, words)
			}
			if err != nil {
				return s.Errorf("%w", err)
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

func (r *rows) parser(column int) func([]byte) (float64, error) {
	switch {
	case slices.Contains(r.labelled, column):
		return r.names.code
	case r.Columns[column].Logical:
		return logical
	}
	return text.Float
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

func (r *rows) appendPosition(positions []float64, words [][]byte) (_ []float64, err error) {
	if err := r.checkWidth(words); err != nil {
		return nil, err
	}
	positions = append(positions, 0, 0, 0)
	p := positions[len(positions)-3:]
	for a, at := range r.Position {
		if at < 0 {
			continue
		}
		if p[a], err = text.Float(words[at]); err != nil {
			return nil, err
		}
	}
	if r.Place != nil {
		r.Place(p)
	}
	return positions, nil
}

func (r *rows) appendValues(values [][]float64, parsers []func([]byte) (float64, error), words [][]byte) error {
	for i := range r.Columns {
		c := &r.Columns[i]
		for _, word := range words[c.First:][:c.Components] {
			v, err := parsers[i](word)
			if err != nil {
				return err
			}
			values[i] = append(values[i], v)
		}
	}
	return nil
}
