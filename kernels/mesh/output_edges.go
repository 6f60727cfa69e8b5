package mesh

import (
	"math/bits"

	"github.com/oriel-hpc/oriel/internal/slicex"
)

// edgePoints remembers the point that has been added on each of some edges. It is several times quicker than a map, and
// keeps its memory from one mesh to the next.
type edgePoints struct {
	slots []edgePoint // a power of two, of which at most half are used
	used  int
}

// edgePoint is unused while its point is 0. That is one of the mesh's own points, and so never an added one.
type edgePoint struct{ lesser, greater, point int32 }

// reset forgets all, and makes room for about so many.
func (e *edgePoints) reset(expected int) {
	e.slots, e.used = slicex.Cleared(e.slots, 2<<bits.Len(uint(expected))), 0
}

// slot returns the one that has an edge, or else the one that is to.
func (e *edgePoints) slot(p, q int32) *edgePoint {
	lesser, greater := min(p, q), max(p, q)
	for at := uint32((uint64(lesser)<<32 | uint64(greater)) * 0x9e3779b97f4a7c15 >> 36); ; at++ {
		s := &e.slots[at&uint32(len(e.slots)-1)]
		if s.point == 0 {
			s.lesser, s.greater = lesser, greater
		}
		if s.lesser == lesser && s.greater == greater {
			return s
		}
	}
}

// fill gives an unused slot its point. No slot is valid afterwards.
func (e *edgePoints) fill(s *edgePoint, point int32) {
	if s.point, e.used = point, e.used+1; 2*e.used <= len(e.slots) {
		return
	}
	old := e.slots
	e.slots = make([]edgePoint, 4*len(old))
	for _, s := range old {
		if s.point != 0 {
			*e.slot(s.lesser, s.greater) = s
		}
	}
}
