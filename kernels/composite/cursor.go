package composite

import "math"

// cursor walks the runs of a stack in reading order.
type cursor struct {
	run    Run     // what is left of the current run; At is its place in planes
	planes *Planes // of the current piece
	rest   Stack   // the current piece and those below it
	next   int     // the index of the following run in the current piece
}

// end is the row of a cursor that has no runs left.
const end = math.MaxInt32

// seek returns a cursor at the first run in row y or below it.
func (s Stack) seek(y int) cursor {
	c := cursor{rest: s}
	for len(c.rest) > 0 {
		if c.next = c.rest[0].search(y); c.next < len(c.rest[0].Runs) {
			break
		}
		c.rest, c.next = c.rest[1:], 0
	}
	c.load()
	return c
}

func (c *cursor) load() {
	for len(c.rest) > 0 && c.next == len(c.rest[0].Runs) {
		c.rest, c.next = c.rest[1:], 0
	}
	if len(c.rest) == 0 {
		c.run = Run{Y: end}
		return
	}
	piece := &c.rest[0]
	c.run, c.planes = piece.Runs[c.next], &piece.Planes
	c.run.At = int32(piece.offset(c.run))
	c.next++
}

func (c *cursor) more() bool { return c.run.Y != end }

// skip passes the pixels of the current run that are left of column x.
func (c *cursor) skip(x int32) {
	if x == c.run.X1 {
		c.load()
		return
	}
	c.run.At += x - c.run.X0
	c.run.X0 = x
}

// before reports whether c's next pixel comes before d's.
func (c *cursor) before(d *cursor) bool {
	return c.run.Y < d.run.Y || (c.run.Y == d.run.Y && c.run.X0 < d.run.X0)
}

// pair walks two stacks together, in stretches where one or both are active.
type pair struct{ front, back cursor }

// stretch is part of a row. Its pixels are in a, and also in b unless that is nil; a is then the front.
type stretch struct {
	y, x0, x1 int32
	a, b      *Planes
	aAt, bAt  int
}

func (s *stretch) len() int { return int(s.x1 - s.x0) }

// next sets s to the following stretch, and reports whether there is one above row limit.
func (p *pair) next(s *stretch, limit int32) bool {
	a, b := &p.front, &p.back
	if b.before(a) {
		a, b = b, a
	}
	if a.run.Y >= limit {
		return false
	}
	*s = stretch{y: a.run.Y, x0: a.run.X0, x1: a.run.X1, a: a.planes, aAt: int(a.run.At)}
	switch {
	case b.run.Y != s.y:
	case b.run.X0 > s.x0:
		s.x1 = min(s.x1, b.run.X0)
	default:
		s.x1, s.b, s.bAt = min(s.x1, b.run.X1), b.planes, int(b.run.At)
		b.skip(s.x1)
	}
	a.skip(s.x1)
	return true
}
