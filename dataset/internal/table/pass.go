package table

import (
	"bytes"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync"

	"github.com/oriel-hpc/oriel/dataset/internal/stream"
	"github.com/oriel-hpc/oriel/dataset/internal/text"
)

const (
	// A large frame is passed over in stretches of between these many bytes, one for each core at a time.
	leastStretch, mostStretch = 256 << 10, 16 << 20
	// markRows is the rows from one mark of a stretch to the next.
	markRows = 256
)

// rowPass passes over a frame's rows, noting its labels and where it is cut into pieces.
type rowPass struct {
	*Layout
	file    stream.Source
	scanner *text.Scanner
	names   *Labels

	labelled []int
	passed   int // rows
	cuts     []text.Mark
}

func (p *rowPass) run() error {
	const sampleRows = 64
	p.labelled = p.Layout.labelled(p.scanner)
	start := p.scanner.Mark().Offset
	if err := p.passTo(min(sampleRows, p.Rows)); err != nil {
		return err
	}
	for cores := int64(runtime.GOMAXPROCS(0)); cores > 1 && !p.file.Sequential && p.passed < p.Rows; {
		// The rows so far tell how long the rest is, and the stretches aim short of its end.
		at := p.scanner.Mark().Offset
		rest := min((at-start)/int64(p.passed)*int64(p.Rows-p.passed), p.file.Size-at)
		count := min(cores, rest/leastStretch)
		if count < 2 || !p.leap(int(count), min(rest*7/8/count, mostStretch)) {
			break
		}
	}
	return p.passTo(p.Rows)
}

// passTo goes on row by row until so many are passed. Every fault is reported from here.
func (p *rowPass) passTo(rows int) error {
	for s := p.scanner; p.passed < rows; p.passed++ {
		if p.passed > 0 && p.passed%pieceRows == 0 {
			p.cuts = append(p.cuts, s.Mark())
		}
		row, ok := s.Content()
		if !ok {
			return s.Ended(fmt.Sprintf("particle %d of %d", p.passed+1, p.Rows))
		}
		if p.passed == 0 || p.passed == p.Rows-1 { // where a wrong count or a cut-off file shows
			if err := p.checkWidth(len(text.Split(nil, row))); err != nil {
				return s.Errorf("%w", err)
			}
		}
		for _, c := range p.labelled {
			if err := p.names.Add(text.Nth(row, p.Columns[c].First)); err != nil {
				return s.Errorf("%w", err)
			}
		}
	}
	return nil
}

// stretch is the rows that start within some bytes of a file. Its marks count lines from its own start.
type stretch struct {
	rows int
	// marks holds the place before every markRows-th row, starting with the first.
	marks []text.Mark
	end   text.Mark
	// names holds the labels in the order in which they are first met.
	names []string
	whole bool
}

// leap passes over consecutive stretches side by side. It reports whether all of them were rows of the frame.
func (p *rowPass) leap(count int, size int64) bool {
	stretches, start := make([]stretch, count), p.scanner.Mark().Offset
	var group sync.WaitGroup
	for i := range stretches {
		group.Go(func() {
			_ = p.file.With(func(r io.ReaderAt) error { // a stretch that is not whole is read again by passTo
				stretches[i] = p.readStretch(r, start+int64(i)*size, start+int64(i+1)*size)
				return nil
			})
		})
	}
	group.Wait()
	return !slices.ContainsFunc(stretches, func(s stretch) bool { return !p.accept(s) })
}

func (p *rowPass) readStretch(r io.ReaderAt, from, to int64) (found stretch) {
	s := text.NewScanner(r, text.Mark{Offset: from - 1})
	s.Line() // belongs to the stretch before
	s.MoveTo(text.Mark{Offset: s.Mark().Offset})
	met := map[string]bool{}
	var last []byte
	for ; s.Mark().Offset < to; found.rows++ {
		if found.rows%markRows == 0 {
			found.marks = append(found.marks, s.Mark())
		}
		row, ok := s.Content()
		if !ok || len(met) > maxLabels {
			return found
		}
		for _, c := range p.labelled {
			if name := text.Nth(row, p.Columns[c].First); last == nil || !bytes.Equal(name, last) {
				if last = append(last[:0], name...); !met[string(name)] {
					met[string(name)], found.names = true, append(found.names, string(name))
				}
			}
		}
	}
	found.end, found.whole = s.Mark(), found.rows > 0
	return found
}

// accept moves the pass over a stretch, if that starts where the pass is and ends before the frame's last row.
func (p *rowPass) accept(s stretch) bool {
	at := p.scanner.Mark()
	if !s.whole || s.marks[0].Offset != at.Offset || p.passed+s.rows >= p.Rows {
		return false
	}
	for _, name := range s.names {
		if p.names.Add([]byte(name)) != nil {
			return false
		}
	}
	moveTo := func(m text.Mark) { p.scanner.MoveTo(text.Mark{Offset: m.Offset, Line: at.Line + m.Line}) }
	for row := (pieceRows - p.passed%pieceRows) % pieceRows; row < s.rows; row += pieceRows {
		moveTo(s.marks[row/markRows])
		for range row % markRows {
			p.scanner.Content()
		}
		p.cuts = append(p.cuts, p.scanner.Mark())
	}
	moveTo(s.end)
	p.passed += s.rows
	return true
}
