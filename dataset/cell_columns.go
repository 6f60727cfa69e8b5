package dataset

import (
	"fmt"
	"slices"

	"github.com/oriel-hpc/oriel/dataset/internal/scratch"
	"github.com/oriel-hpc/oriel/internal/slicex"
)

// CellColumns describes cells that lie in columns of single numbers. Its Read method is a [Content.Cells].
type CellColumns struct {
	// Count is the number of cells.
	Count int
	// Connectivity holds the points of all cells, one cell after another. Length is the number of its values.
	Connectivity Column
	Length       int
	// Offsets holds where each cell starts in Connectivity, and then where the last one ends. If OnlyEnds, it lacks
	// the first of these. If it is the zero Column, each cell has an equal share of Connectivity.
	Offsets  Column
	OnlyEnds bool
	// Types holds the type of each cell. If it is the zero Column, all cells have the type Shape.
	Types Column
	Shape CellType
	// FirstIndex is the number that Connectivity and Offsets count from, such as 1 in Fortran.
	FirstIndex int64
	// Faces, unless nil, reads the cells [from, to) as polyhedra, as [FaceColumns.Read] does. Those whose type is
	// Polyhedron are taken from there, whatever Connectivity has for them.
	Faces func(from, to int) (Cells, error)
}

// Read returns the cells [from, to).
func (c CellColumns) Read(from, to int) (Cells, error) {
	cells := *spareCells.Get()
	cells.Offsets, cells.Connectivity, cells.Types = slicex.Resized(cells.Offsets, to-from+1), cells.Connectivity[:0], nil
	cells.Offsets[0] = 0
	if from == to {
		return cells, nil
	}
	start, err := c.readOffsets(from, cells.Offsets)
	if err != nil {
		return Cells{}, err
	}
	cells.Connectivity = slicex.Resized(cells.Connectivity, int(cells.Offsets[to-from]))
	if err := ReadIndices(c.Connectivity, int(start), c.FirstIndex, cells.Connectivity); err != nil {
		return Cells{}, err
	}
	if cells.Types, err = c.ReadTypes(from, to); err != nil || c.Faces == nil || !cells.has(Polyhedron) {
		return cells, err
	}
	polyhedra, err := c.Faces(from, to)
	if err != nil {
		return Cells{}, err
	}
	return cells.withFaces(func(all *Cells, i int) error {
		if len(polyhedra.Corners(i)) == 0 && len(cells.Corners(i)) > 0 {
			return lacksFaces(from + i)
		}
		all.Connectivity = append(all.Connectivity, polyhedra.Corners(i)...)
		return nil
	})
}

// ReadTypes returns the types of the cells [from, to).
func (c CellColumns) ReadTypes(from, to int) ([]CellType, error) {
	if c.Types.Open == nil {
		return slices.Repeat([]CellType{c.Shape}, to-from), nil
	}
	types := make([]CellType, to-from)
	return types, ReadIndices(c.Types, from, 0, types)
}

// readOffsets fills offsets, counted from the first of them, and returns where that one lies in the connectivity.
func (c CellColumns) readOffsets(from int, offsets []int64) (start int64, err error) {
	switch {
	case c.Offsets.Open == nil:
		each := int64(c.Length / c.Count)
		for i := range offsets {
			offsets[i] = int64(i) * each
		}
		return int64(from) * each, nil
	case !c.OnlyEnds:
		err = ReadTuples(c.Offsets, from, offsets)
	case from > 0:
		err = ReadTuples(c.Offsets, from-1, offsets)
	default:
		offsets[0], err = c.FirstIndex, ReadTuples(c.Offsets, 0, offsets[1:])
	}
	if err != nil {
		return 0, err
	}
	start, offsets[0] = offsets[0]-c.FirstIndex, 0
	previous := start
	for i, stored := range offsets[1:] {
		end := stored - c.FirstIndex
		if previous < 0 || end < previous || end > int64(c.Length) {
			return 0, offsetsError(from+i, previous, end, c.Length)
		}
		offsets[i+1], previous = end-start, end
	}
	return start, nil
}

// ReadIndices fills dst with the point numbers or cell types of a column of one component, starting at the value
// numbered from. It takes firstIndex off each, and refuses those that are then negative or do not fit dst.
func ReadIndices[T int32 | CellType](c Column, from int, firstIndex int64, dst []T) error {
	w := window{Column: c}
	defer w.close()
	for at := 0; at < len(dst); at += c.chunk() {
		part := dst[at:min(at+c.chunk(), len(dst))]
		if err := w.load(from+at, len(part)); err != nil {
			return err
		}
		if bad := narrowStored(part, w.planes[0].raw, c.Type, firstIndex); bad >= 0 {
			var value [1]float64
			readComponent(value[:], &w, 0, from+at+bad)
			return fmt.Errorf("the cells are corrupt: %g is not a point number or a cell type", value[0])
		}
	}
	return nil
}

// narrowStored is narrow for the bytes of values of a type. The usual types are read where they lie.
func narrowStored[T int32 | CellType](dst []T, raw []byte, t Type, firstIndex int64) int {
	switch t {
	case Uint8:
		return narrow(dst, raw, firstIndex)
	case Int32:
		return narrow(dst, slicex.View[int32](raw), firstIndex)
	case Uint32:
		return narrow(dst, slicex.View[uint32](raw), firstIndex)
	case Int64, Uint64:
		return narrow(dst, slicex.View[int64](raw), firstIndex)
	}
	var wide scratch.Buffer
	defer wide.Release()
	values := scratch.Borrow[float64](&wide, len(dst))
	decode(values, raw, t, 1)
	return narrow(dst, values, firstIndex)
}
