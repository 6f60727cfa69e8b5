package composite

import (
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/kernels"
)

// cursor walks the runs of a stack in reading order.
type cursor struct {
	rest Stack // the current piece and those below it
	next int   // the index of the next run in the current piece
}

// end is the row of a cursor that has no runs left.
const end = math.MaxInt32

// seek returns a cursor at the first run in row y or below it.
func (s Stack) seek(y int) cursor {
	for i := range s {
		if next := s[i].search(y); next < len(s[i].Runs) {
			return cursor{s[i:], next}
		}
	}
	return cursor{}
}

// row returns the row of the next run.
func (c *cursor) row() int32 {
	for len(c.rest) > 0 && c.next == len(c.rest[0].Runs) {
		c.rest, c.next = c.rest[1:], 0
	}
	if len(c.rest) == 0 {
		return end
	}
	return c.rest[0].Runs[c.next].Y
}

// take passes the next run, whose row has been asked for.
func (c *cursor) take() stretch {
	piece := &c.rest[0]
	run := piece.Runs[c.next]
	c.next++
	return stretch{int(run.X0), int(run.X1), &piece.Planes, piece.offset(run)}
}

// stretch is the pixels of a row from x0 up to x1, which are in planes from at on.
type stretch struct {
	x0, x1 int
	planes *Planes
	at     int
}

func (s *stretch) blended() []kernels.Pixel { return s.planes.Blended[s.at:][:s.x1-s.x0] }

func (s *stretch) hits() hits { return s.planes.hits(s.at, s.x1-s.x0) }

// sweep walks several stacks together, a row at a time.
type sweep struct {
	cursors []cursor // from back to front
	found   []stretch
}

func (s *sweep) start(frontToBack []Stack, y int) {
	s.cursors = s.cursors[:0]
	for _, stack := range slices.Backward(frontToBack) {
		s.cursors = append(s.cursors, stack.seek(y))
	}
}

// nextRow returns the first row that has runs left.
func (s *sweep) nextRow() int32 {
	y := int32(end)
	for i := range s.cursors {
		y = min(y, s.cursors[i].row())
	}
	return y
}

// take passes row y, which is not below nextRow, and returns its runs from back to front.
func (s *sweep) take(y int32) []stretch {
	s.found = s.found[:0]
	for i := range s.cursors {
		for c := &s.cursors[i]; c.row() == y; {
			s.found = append(s.found, c.take())
		}
	}
	return s.found
}
