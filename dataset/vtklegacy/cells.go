package vtklegacy

import (
	"cmp"
	"errors"
	"fmt"
	"sync"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/topology"
)

// cellList parses a section such as CELLS or POLYGONS. Before version 5 it has no offsets.
func (p *parser) cellList(keyword string) dataset.CellColumns {
	l := dataset.CellColumns{Count: p.count(keyword, dataset.MaxPiece), Length: p.count(keyword, dataset.MaxSamples)}
	if !p.accept("OFFSETS") {
		l.Connectivity = p.numbers(keyword, "int", l.Length, 1)
		if l.Count > l.Length {
			p.fail(fmt.Errorf("%s claims %d cells in only %d numbers", keyword, l.Count, l.Length))
		}
		return l
	}
	l.Offsets = p.numbers("OFFSETS", p.word("OFFSETS"), l.Count, 1)
	if !p.accept("CONNECTIVITY") {
		p.fail(errors.New("the file is truncated or corrupt: CONNECTIVITY does not follow OFFSETS"))
	}
	l.Connectivity, l.Count = p.numbers("CONNECTIVITY", p.word("CONNECTIVITY"), l.Length, 1), max(l.Count-1, 0)
	return l
}

// checkSpan refuses offsets that leave out a part of the connectivity. Polygons of any size are valid, so no later
// check would notice.
func checkSpan(l dataset.CellColumns) error {
	if l.Count == 0 || l.Offsets.Open == nil {
		return nil
	}
	var ends [2]int64
	err := cmp.Or(dataset.ReadTuples(l.Offsets, 0, ends[:1]), dataset.ReadTuples(l.Offsets, l.Count, ends[1:]))
	if err == nil && ends != [2]int64{0, int64(l.Length)} {
		err = errors.New("the cells are corrupt: their offsets do not span their connectivity")
	}
	return err
}

func cellsOf(l dataset.CellColumns) topology.List {
	if l.Offsets.Open != nil {
		return topology.List{Count: l.Count, Read: l.Read}
	}
	counted := &countedList{CellColumns: l}
	counted.starts = sync.OnceValues(counted.index)
	return topology.List{Count: l.Count, Read: counted.read}
}

// markCells is the number of cells from one entry of a counted list's index to the next.
const markCells = 1024

// countedList is a list in which each cell's points follow their number, so that finding a cell takes an index.
type countedList struct {
	dataset.CellColumns
	// starts gives the place in the list of every markCells-th cell, and then that of the end of the last cell.
	starts func() ([]int, error)
}

func (l *countedList) index() (starts []int, err error) {
	buffer := make([]int32, min(l.Length, 1<<16))
	var loaded []int32 // the numbers from first on
	first, at := 0, 0
	for cell := range l.Count {
		if cell%markCells == 0 {
			starts = append(starts, at)
		}
		if at < l.Length && at >= first+len(loaded) {
			first, loaded = at, buffer[:min(len(buffer), l.Length-at)]
			if err := dataset.ReadIndices(l.Connectivity, first, 0, loaded); err != nil {
				return nil, err
			}
		}
		if at == l.Length || int(loaded[at-first]) >= l.Length-at {
			return nil, pastTheEnd(cell)
		}
		at += 1 + int(loaded[at-first])
	}
	return append(starts, at), nil
}

func pastTheEnd(cell int) error { return fmt.Errorf("cell %d runs past the end of its list", cell) }

func (l *countedList) read(from, to int) (cells dataset.Cells, err error) {
	starts, err := l.starts()
	if err != nil {
		return cells, err
	}
	start := starts[from/markCells]
	numbers := make([]int32, starts[(to+markCells-1)/markCells]-start)
	if err := dataset.ReadIndices(l.Connectivity, start, 0, numbers); err != nil {
		return cells, err
	}
	// The points move down over the counts, within the same memory.
	cells.Offsets, cells.Connectivity = make([]int64, 1, to-from+1), numbers[:0]
	for cell := from / markCells * markCells; cell < to; cell++ {
		if len(numbers) == 0 || int(numbers[0]) >= len(numbers) { // the file has changed since it was indexed
			return cells, pastTheEnd(cell)
		}
		end := 1 + int(numbers[0])
		if cell >= from {
			cells.Connectivity = append(cells.Connectivity, numbers[1:end]...)
			cells.Offsets = append(cells.Offsets, int64(len(cells.Connectivity)))
		}
		numbers = numbers[end:]
	}
	cells.Types, err = l.ReadTypes(from, to)
	return cells, err
}
