package dataset

import (
	"errors"
	"fmt"
	"iter"
	"slices"
)

// Polyhedron is a solid given by its faces, which may be concave and need not all turn the same way. Its part of the
// connectivity lists one face after another, each closed by its first point again: 0 1 2 0, 0 3 1 0, and so on.
// So the connectivity holds nothing but points, and code that only moves or renumbers cells need not know of faces.
//
// A reader makes one with [Cells.AddFace] and [Cells.End], with [Cells.ParseFaceStreams], or with [FaceColumns].
const Polyhedron CellType = 42

// AddFace adds a face to the polyhedron that the next call of [Cells.End] completes. A face that comes back to its
// first point counts as two, and one without an area as none.
func (c *Cells) AddFace(points []int32) {
	for len(points) > 2 {
		n := 1 + slices.Index(points[1:], points[0])
		if n == 0 {
			n = len(points)
		}
		if n > 2 {
			c.Connectivity = append(append(c.Connectivity, points[:n]...), points[0])
		}
		points = points[n:]
	}
}

// End completes a cell, whose points or faces have been added to the connectivity. The zero Cells is ready for use.
func (c *Cells) End(t CellType) {
	if len(c.Offsets) == 0 {
		c.Offsets = append(c.Offsets, 0)
	}
	c.Types, c.Offsets = append(c.Types, t), append(c.Offsets, int64(len(c.Connectivity)))
}

// Append adds a cell.
func (c *Cells) Append(t CellType, points []int32) {
	c.Connectivity = append(c.Connectivity, points...)
	c.End(t)
}

// Faces yields the faces among a polyhedron's corners: where each starts, and its points without the closing one.
// It stops at a face that is not closed.
func Faces(corners []int32) iter.Seq2[int, []int32] {
	return func(yield func(int, []int32) bool) {
		for start, end := 0, 1; end < len(corners); end++ {
			if corners[end] == corners[start] {
				if !yield(start, corners[start:end]) {
					return
				}
				start, end = end+1, end+1
			}
		}
	}
}

// closedFaces reports whether some corners are a list of faces.
func closedFaces(corners []int32) bool {
	end := 0
	for start, face := range Faces(corners) {
		if end = start + len(face) + 1; len(face) < 3 {
			return false
		}
	}
	return end == len(corners)
}

var errFaceStream = errors.New("its faces do not fit the numbers that are stored for it")

// AddFaceStream is [Cells.AddFace] for each face in VTK's stream: the number of faces, and then for each the number of
// its points and the points. It returns what follows those.
func (c *Cells) AddFaceStream(stream []int32) (rest []int32, err error) {
	if len(stream) == 0 {
		return nil, errFaceStream
	}
	rest = stream[1:]
	for range stream[0] {
		if len(rest) == 0 || rest[0] < 0 || int(rest[0]) >= len(rest) {
			return nil, errFaceStream
		}
		c.AddFace(rest[1 : 1+rest[0]])
		rest = rest[1+rest[0]:]
	}
	return rest, nil
}

// ParseFaceStreams returns the cells with proper polyhedra, where each has a stream for [Cells.AddFaceStream] in place
// of its points. The first cell has the number first in its piece.
func (c Cells) ParseFaceStreams(first int) (Cells, error) {
	return c.withFaces(func(to *Cells, i int) error {
		rest, err := to.AddFaceStream(c.Corners(i))
		if err != nil || len(rest) > 0 {
			return fmt.Errorf("cell %d is a corrupt polyhedron: %w", first+i, errFaceStream)
		}
		return nil
	})
}

// AsFaceStreams undoes [Cells.ParseFaceStreams].
func (c Cells) AsFaceStreams() Cells {
	streams, _ := c.withFaces(func(to *Cells, i int) error { // it fails only if this does
		count := len(to.Connectivity)
		to.Connectivity = append(to.Connectivity, 0)
		for _, face := range Faces(c.Corners(i)) {
			to.Connectivity = append(append(to.Connectivity, int32(len(face))), face...)
			to.Connectivity[count]++
		}
		return nil
	})
	return streams
}

// withFaces returns the cells with the faces that add gives each polyhedron.
func (c Cells) withFaces(add func(to *Cells, cell int) error) (Cells, error) {
	if !c.has(Polyhedron) {
		return c, nil
	}
	all := Cells{Types: c.Types[:0], Offsets: make([]int64, 1, len(c.Offsets)), Connectivity: make([]int32, 0, len(c.Connectivity))}
	for i, t := range c.Types {
		if t != Polyhedron {
			all.Append(t, c.Corners(i))
		} else if err := add(&all, i); err != nil {
			return Cells{}, err
		} else {
			all.End(t)
		}
	}
	return all, nil
}
