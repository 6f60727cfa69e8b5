package mesh

import (
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/slicex"
)

// Verdicts says whether a cell passes, for each union of the bits that its points are marked with.
type Verdicts [256]bool

// NewVerdicts tabulates a test.
func NewVerdicts(passes func(union uint8) bool) *Verdicts {
	v := new(Verdicts)
	for union := range v {
		v[union] = passes(uint8(union))
	}
	return v
}

var anyCell = NewVerdicts(func(uint8) bool { return true })

// KeepMarked drops the cells that do not pass by their points' marks. It returns the indices that those which are left had.
func KeepMarked(c *dataset.Cells, marks []uint8, passes *Verdicts) []int32 {
	b := builders.Get()
	defer b.release()
	b.cells = slicex.Resized(b.cells, len(c.Types))[:0]
	for from := 0; from < len(c.Types); {
		to := endOfRun(c.Types, from)
		b.cells, from = appendMarked(b.cells, c, from, to, marks, passes), to
	}
	// A cell's new place is never after its old one, so each is read before it is overwritten.
	var end int64
	for i, cell := range b.cells {
		corners := c.Corners(int(cell))
		c.Types[i], c.Offsets[i] = c.Types[cell], end
		end += int64(copy(c.Connectivity[end:], corners))
	}
	count := len(b.cells)
	c.Types, c.Offsets, c.Connectivity = c.Types[:count], append(c.Offsets[:count], end), c.Connectivity[:end]
	return append([]int32{}, b.cells...)
}

// appendMarked appends those that pass of some cells of one type. list has room for them all.
func appendMarked(list []int32, c *dataset.Cells, cell, to int, marks []uint8, passes *Verdicts) []int32 {
	n, list := len(list), list[:cap(list)]
	offer := func(union uint8) { // a branch would often be mispredicted
		list[n] = int32(cell)
		n += bit(passes[union])
		cell++
	}
	each := 0
	if kind := c.Types[cell]; kind != dataset.EmptyCell { // a cell that has been emptied keeps its corners
		each = kind.Points()
	}
	switch p := c.Connectivity[c.Offsets[cell]:c.Offsets[to]]; each {
	case 4:
		for i := 0; i < len(p)-3; i += 4 {
			offer(marks[p[i]] | marks[p[i+1]] | marks[p[i+2]] | marks[p[i+3]])
		}
	case 8:
		for i := 0; i < len(p)-7; i += 8 {
			p := (*[8]int32)(p[i : i+8])
			offer(marks[p[0]] | marks[p[1]] | marks[p[2]] | marks[p[3]] | marks[p[4]] | marks[p[5]] | marks[p[6]] | marks[p[7]])
		}
	default:
		for cell < to {
			offer(marksOf(c.Corners(cell), marks))
		}
	}
	return list[:n]
}

// marksOf returns the bits that are set in the mark of any of some points.
func marksOf(points []int32, marks []uint8) (union uint8) {
	for _, p := range points {
		union |= marks[p]
	}
	return union
}
