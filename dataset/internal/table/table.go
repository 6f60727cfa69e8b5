// Package table reads text files of frames, each a header and then a row per particle.
// The formats supply only the parser of their headers.
package table

import (
	"errors"
	"fmt"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
	"github.com/oriel-hpc/oriel/dataset/internal/text"
)

// pieceRows is the size of the pieces that a frame is cut into, so that ranks can share its parsing.
const pieceRows = 1 << 16

// Column is an array whose components are consecutive words of a row.
type Column struct {
	Name              string
	Type              dataset.Type
	First, Components int
	// MayBeLabel says that the words may be names, such as those of elements.
	MayBeLabel bool
	// Logical says that the words are T or F.
	Logical bool
}

// Layout is what a frame's header says.
type Layout struct {
	Rows int
	// Width is the number of words in a row. If Ragged, a row may have more.
	Width   int
	Ragged  bool
	Columns []Column
	// Position holds the word of each coordinate, or -1 for 0.
	Position [3]int
	// Place, if set, turns a row's coordinates into the world's.
	Place func(p []float64)
	// Cell and the time are as in [dataset.Header].
	Cell                *dataset.SimulationCell
	Time                float64
	HasTime, TimeIsStep bool
}

// Format parses a frame's header and leaves the scanner before its first row. At the end of the text it returns nil.
type Format func(*text.Scanner) (*Layout, error)

// Frame says where a frame lies in its file. It is small, since a file may hold millions.
type Frame struct {
	Start text.Mark
	// Rows is the offset of the first row, by which a file that has changed is noticed.
	Rows int64
	// Cuts, unless nil, holds where the pieces after the first start.
	Cuts *[]text.Mark
}

func (f Frame) cuts() []text.Mark {
	if f.Cuts == nil {
		return nil
	}
	return *f.Cuts
}

func (f Frame) String() string { return fmt.Sprint(f.Start, f.Rows, f.cuts()) }

// Index visits all the frames of a file in one pass, and checks that each has its rows. It adds their labels to names.
func (f Format) Index(path string, names *Labels, visit func(Frame, *Layout)) error {
	file, err := stream.Text(path)
	if err != nil {
		return err
	}
	frames := 0
	err = file.Scan(text.Mark{}, func(s *text.Scanner) error {
		for ; ; frames++ {
			frame := Frame{Start: s.Mark()}
			layout, err := f(s)
			if layout == nil || err != nil {
				return errors.Join(err, s.Err())
			}
			frame.Rows = s.Mark().Offset
			pass := rowPass{Layout: layout, file: file, scanner: s, names: names}
			if err := pass.run(); err != nil {
				return fmt.Errorf("frame %d: %w", frames, err)
			}
			if pass.cuts != nil {
				frame.Cuts = new(pass.cuts)
			}
			visit(frame, layout)
		}
	})
	if err == nil && frames == 0 {
		err = errors.New("the file is empty")
	}
	return err
}

// labelled returns the columns that hold names, judging by the row that comes next.
func (l *Layout) labelled(s *text.Scanner) (columns []int) {
	defer s.MoveTo(s.Mark())
	row, _ := s.Content()
	for i, c := range l.Columns {
		if _, err := text.Float(text.Nth(row, c.First)); c.MayBeLabel && err != nil && l.Rows > 0 {
			columns = append(columns, i)
		}
	}
	return columns
}

func (l *Layout) checkWidth(words int) error {
	if words < l.Width || words > l.Width && !l.Ragged {
		return fmt.Errorf("a particle needs %d values, but the line has %d; the file is truncated, or its count of particles is wrong", l.Width, words)
	}
	return nil
}

// Open describes a frame that Index found, given the [Labels.Others] that it met.
func (f Format) Open(path string, frame Frame, labels []string) (*dataset.Data, error) {
	file, err := stream.Text(path)
	if err != nil {
		return nil, err
	}
	r := &rows{file: file, names: NewLabels(labels)}
	var starts []text.Mark
	err = file.Scan(frame.Start, func(s *text.Scanner) (err error) {
		if r.Layout, err = f(s); err == nil && (r.Layout == nil || s.Mark().Offset != frame.Rows || int64(r.Rows) > file.Size) {
			err = errors.New("the file has changed since it was opened")
		}
		if err == nil {
			starts, r.labelled = append([]text.Mark{s.Mark()}, frame.cuts()...), r.Layout.labelled(s)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	d := &dataset.Data{Header: dataset.Header{Kind: dataset.KindParticles, Arrays: r.arrays(), Time: r.Time, HasTime: r.HasTime, TimeIsStep: r.TimeIsStep}}
	if r.Cell != nil && !r.Cell.IsPlaceholder() {
		d.Cell = r.Cell
	}
	for i, start := range starts {
		count := pieceRows
		if i == len(starts)-1 {
			count = max(0, r.Rows-i*pieceRows)
		}
		d.Sizes = append(d.Sizes, dataset.Size{Points: count})
		d.Pieces = append(d.Pieces, dataset.Piece{Load: Cached(count*r.rowBytes(), func() (*dataset.Content, error) { return r.load(start, count) })})
	}
	return d, nil
}
