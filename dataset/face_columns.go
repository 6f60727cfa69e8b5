package dataset

import (
	"fmt"
	"slices"
)

// FaceColumns describes polyhedra that name their faces in a list of all faces. Its Read method is a [Content.Cells]
// if all cells are polyhedra, and otherwise the Faces of a [CellColumns].
type FaceColumns struct {
	// Faces holds the points of each face, as if it were a cell. Its types are not read.
	Faces CellColumns
	// OfCells holds the faces of each cell, as if they were its points. Its types are not read, and its FirstIndex
	// applies only to its offsets.
	OfCells CellColumns
	// FirstFace is the number that OfCells gives the first face. The numbers' signs are ignored.
	FirstFace int64
}

// Read returns the cells [from, to) as polyhedra.
func (f FaceColumns) Read(from, to int) (Cells, error) {
	cells, ends := Cells{Offsets: make([]int64, 1, to-from+1)}, make([]int64, to-from+1)
	if from == to {
		return cells, nil
	}
	start, err := f.OfCells.readOffsets(from, ends)
	if err != nil {
		return Cells{}, err
	}
	numbers := make([]int64, ends[to-from])
	if err := ReadTuples(f.OfCells.Connectivity, int(start), numbers); err != nil {
		return Cells{}, err
	}
	for i, stored := range numbers {
		if numbers[i] = max(stored, -stored) - f.FirstFace; numbers[i] < 0 || numbers[i] >= int64(f.Faces.Count) {
			return Cells{}, fmt.Errorf("a polyhedron uses face %d, but there are %d faces", stored, f.Faces.Count)
		}
	}
	faces, err := f.readFaces(numbers)
	if err != nil {
		return Cells{}, err
	}
	for cell := range to - from {
		for _, number := range numbers[ends[cell]:ends[cell+1]] {
			cells.AddFace(faces.Corners(int(number)))
		}
		if len(cells.Connectivity) > MaxPiece {
			return Cells{}, fmt.Errorf("the polyhedra from cell %d on have over %d corners", from, MaxPiece)
		}
		cells.End(Polyhedron)
	}
	return cells, nil
}

// readFaces reads the faces with some numbers, and changes each number into an index among those that it returns.
// Faces that lie close together are read at once.
func (f FaceColumns) readFaces(numbers []int64) (faces Cells, err error) {
	const widestGap, longestRead = 1 << 10, 1 << 16
	f.Faces.Types, f.Faces.Faces, f.Faces.Shape = Column{}, nil, Polygon
	distinct := slices.Clone(numbers)
	slices.Sort(distinct)
	distinct = slices.Compact(distinct)
	for rest := distinct; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n]-rest[n-1] <= widestGap && rest[n]-rest[0] < longestRead {
			n++
		}
		run, err := f.Faces.Read(int(rest[0]), int(rest[n-1])+1)
		if err != nil {
			return Cells{}, fmt.Errorf("among the faces of the polyhedra, %w", err)
		}
		for _, number := range rest[:n] {
			faces.Append(Polygon, run.Corners(int(number-rest[0])))
		}
		rest = rest[n:]
	}
	for i, number := range numbers {
		index, _ := slices.BinarySearch(distinct, number)
		numbers[i] = int64(index)
	}
	return faces, nil
}
