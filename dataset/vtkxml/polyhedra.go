package vtkxml

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
)

// faces returns the way to read a piece's polyhedra, or nil if it has no arrays for them.
func (d *document) faces(piece *element, cells int) (read func(from, to int) (dataset.Cells, error)) {
	has := func(name string) bool {
		return slices.ContainsFunc(piece.child("Cells").children, func(e *element) bool { return e.word("Name") == name })
	}
	var failed error
	find := func(name string, least int) (dataset.Column, int) {
		column, count, err := d.named(piece, "Cells", name, least)
		failed = cmp.Or(failed, err)
		return column, count
	}
	switch {
	case has("polyhedron_to_faces"): // since VTK 9.4
		f := dataset.FaceColumns{Faces: dataset.CellColumns{OnlyEnds: true}, OfCells: dataset.CellColumns{Count: cells, OnlyEnds: true}}
		f.Faces.Connectivity, f.Faces.Length = find("face_connectivity", 0)
		f.Faces.Offsets, f.Faces.Count = find("face_offsets", 0)
		f.OfCells.Connectivity, f.OfCells.Length = find("polyhedron_to_faces", 0)
		f.OfCells.Offsets, _ = find("polyhedron_offsets", cells)
		read = f.Read
	case has("faces"):
		var s faceStreams
		s.streams, s.length = find("faces", 0)
		s.ends, _ = find("faceoffsets", cells)
		read = s.read
	}
	// Writers leave these arrays empty, or half of them out, where no cell is a polyhedron.
	if failed != nil {
		read = func(int, int) (dataset.Cells, error) { return dataset.Cells{}, failed }
	}
	return read
}

// faceStreams is the older layout: each polyhedron's faces with their counts, and where they end. Other cells have -1.
type faceStreams struct {
	streams, ends dataset.Column
	length        int
}

func (s faceStreams) read(from, to int) (cells dataset.Cells, err error) {
	ends := make([]int64, to-from)
	start, err := s.start(from)
	if err = cmp.Or(err, dataset.ReadTuples(s.ends, from, ends)); err != nil {
		return cells, err
	}
	cells.Offsets = make([]int64, 1, len(ends)+1)
	last := start
	for i, end := range ends {
		kind := dataset.EmptyCell
		if end > 0 && end != last {
			if end < last || end > int64(s.length) {
				return cells, fmt.Errorf("the faces of cell %d, %d to %d, do not fit the %d numbers of all faces", from+i, last, end, s.length)
			}
			kind, last = dataset.Polyhedron, end
		}
		cells.Types, cells.Offsets = append(cells.Types, kind), append(cells.Offsets, last-start)
	}
	cells.Connectivity = make([]int32, last-start)
	if err := dataset.ReadIndices(s.streams, int(start), 0, cells.Connectivity); err != nil {
		return cells, err
	}
	return cells.ParseFaceStreams(from)
}

// start returns where the last polyhedron before a cell ends.
func (s faceStreams) start(cell int) (int64, error) {
	for step := 1 << 8; cell > 0; step = min(4*step, 1<<16) {
		ends := make([]int64, min(step, cell))
		cell -= len(ends)
		if err := dataset.ReadTuples(s.ends, cell, ends); err != nil {
			return 0, err
		}
		if end := slices.Max(ends); end > 0 {
			return end, nil
		}
	}
	return 0, nil
}
