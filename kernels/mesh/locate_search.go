package mesh

import (
	"math/bits"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/slicex"
)

// This file looks for several places abreast, so that they share their waits for memory and their vector loops.

// Abreast is the most places that a [Search] has.
const Abreast = 32

// Search is some places that are looked for together. It has scratch space too, so each goroutine needs its own.
type Search struct {
	// Spots has each place once it is found.
	Spots [Abreast]Spot

	places  [Abreast]vec
	rounded [Abreast]Point

	trials     [Abreast]trial
	tried      [Abreast]int // the place of each of those
	waiting    int          // how many trials there are
	within     Lanes
	candidates candidates
}

// Lanes has a bit for each of a search's places.
type Lanes uint32

// All passes each of the lanes to yield.
func (l Lanes) All(yield func(lane int) bool) {
	for ; l != 0 && yield(bits.TrailingZeros32(uint32(l))); l &= l - 1 {
	}
}

// trial asks the vector loop whether a place is well inside a hexahedron. The generator in gen/cells knows its layout.
type trial struct {
	at      [4]float64
	_       [4]float64
	weights [8]float64
	_       [5][4]float64
	corners *int32
	verdict int
}

// A trial with any other verdict has not been solved.
const notWithin, within = 1, 2

// Set gives a lane a place, which is counted from a centre, and returns it as the mesh's points are rounded.
func (s *Search) Set(lane int, at, centre *geom.Vec) *Point {
	s.places[lane] = at.XYZ().Sub(centre.XYZ())
	s.rounded[lane].set(xyzOf(s.places[lane]))
	return &s.rounded[lane]
}

// Try asks whether a lane's place is well inside a cell. [Locator.Within] has the answer.
func (l *Locator) Try(s *Search, lane, cell int) {
	m, spot := l.mesh, &s.Spots[lane]
	if !m.Solid(cell) {
		s.within |= Lanes(bit(l.fit(cell, s.places[lane], spot) > inner)) << lane
		return
	} else if m.Types[cell] != dataset.Hexahedron || !hasAVX2 {
		s.within |= Lanes(bit(spot.weighSolid(m, cell, s.places[lane]) > inner)) << lane
		return
	}
	t, at := &s.trials[s.waiting], s.places[lane]
	spot.Cell, spot.InSheet, spot.Points = cell, false, m.Connectivity[m.Offsets[cell]:][:8]
	t.at[0], t.at[1], t.at[2], t.at[3], t.corners = at.X, at.Y, at.Z, 0, &spot.Points[0]
	s.tried[s.waiting], s.waiting = lane, s.waiting+1
}

// Within returns the lanes that are well inside the cells which were tried since its last call, and sets their spots.
func (l *Locator) Within(s *Search) (lanes Lanes) {
	if s.waiting > 0 {
		weighHexahedraAVX2(&s.trials[0].at[0], &l.mesh.Points[0], s.waiting, newtonRounds, settled, astray, inner)
	}
	lanes = s.within
	for i, lane := range s.tried[:s.waiting] {
		switch t, spot := &s.trials[i], &s.Spots[lane]; t.verdict {
		case within:
			spot.Weights = slicex.Resized(spot.Weights, len(t.weights))
			*(*[8]float64)(spot.Weights), lanes = t.weights, lanes|1<<lane
		case notWithin:
		default:
			lanes |= Lanes(bit(spot.weighSolid(l.mesh, spot.Cell, s.places[lane]) > inner)) << lane
		}
	}
	s.waiting, s.within = 0, 0
	return lanes
}

// Find looks for some lanes' places among the cells of at least some dimension, returns those that it finds, and sets
// their spots. It takes the cells of the highest dimension that hold a place, and of these the first that it is well
// inside, or else the one that it fits best. So the answer is the same in any part of a mesh that has all the cells which
// reach the place, in the same order.
//
// prefetch is told the cells that may be needed, and their points, before any is.
func (l *Locator) Find(s *Search, lanes Lanes, leastDimension int, prefetch func(cells, points []int32)) (found Lanes) {
	c := &s.candidates
	l.list(c, &s.rounded, lanes)
	prefetch(c.cells, c.corners)
	for turn, open := 0, lanes; open != 0; turn++ {
		for lane := range open.All {
			if cells := c.of(lane); turn >= len(cells) {
				open &^= 1 << lane
			} else if cell := int(cells[turn]); l.mesh.Solid(cell) {
				l.Try(s, lane, cell)
			}
		}
		found |= l.Within(s)
		open &^= found
	}
	for lane := range (lanes &^ found).All {
		found |= Lanes(bit(l.findBest(s.places[lane], c.of(lane), leastDimension, &s.Spots[lane]))) << lane
	}
	return found
}
