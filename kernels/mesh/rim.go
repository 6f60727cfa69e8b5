package mesh

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
)

// Rim follows cells that come a run at a time, and keeps the points whose faces have not all paired up. It goes by the
// points' numbers, so it needs no places, and has every point of the surface and those of any seam.
type Rim struct {
	points, spare    []RimPoint // in order
	hashes, balances []uint64
	used             []bool
}

// RimPoint is a point of a [Rim].
type RimPoint struct {
	Number  int32
	Balance Balance
}

// Balance tells whether the faces round a point pair up. That of two sets of cells is the exclusive or of theirs.
type Balance uint64

// Open reports whether a point that some cell has may lie on the surface.
func (b Balance) Open() bool { return b&faceBits != 0 || b == 0 }

// Add takes in some cells. Their corners index numbers, which ascend, and first counts the cells that came before.
func (r *Rim) Add(cells *dataset.Cells, numbers []int32, first int) {
	r.hashes, r.balances = resized(r.hashes, len(numbers)), cleared(r.balances, len(numbers))
	for i, number := range numbers {
		r.hashes[i] = scramble(uint64(number), 1)
	}
	for from := 0; from < len(cells.Types); {
		to := endOfRun(cells.Types, from)
		balanceRun(r.balances, r.hashes, cells, from, to, first)
		from = to
	}
	r.used = r.used[:0]

	start, _ := slices.BinarySearchFunc(r.points, numbers[0], func(p RimPoint, number int32) int { return cmp.Compare(p.Number, number) })
	r.spare = append(r.spare[:0], r.points[start:]...)
	earlier, points := r.spare, r.points[:start]
	for i, number := range numbers {
		for ; len(earlier) > 0 && earlier[0].Number < number; earlier = earlier[1:] {
			points = append(points, earlier[0])
		}
		balance, known := Balance(r.balances[i]), len(earlier) > 0 && earlier[0].Number == number
		if known {
			balance, earlier = balance^earlier[0].Balance, earlier[1:]
		}
		if balance.Open() && (balance != 0 || known || r.uses(cells, i)) {
			points = append(points, RimPoint{number, balance})
		}
	}
	r.points = append(points, earlier...)
}

// uses tells a point whose solids all come twice from one that no cell has. Both have no balance.
func (r *Rim) uses(cells *dataset.Cells, point int) bool {
	if len(r.used) == 0 {
		r.used = cleared(r.used, len(r.balances))
		for _, p := range cells.Connectivity {
			r.used[p] = true
		}
	}
	return r.used[point]
}

// Len returns the number of points.
func (r *Rim) Len() int { return len(r.points) }

// Take returns the points, in order, and leaves the rim empty. They last until it is added to.
func (r *Rim) Take() []RimPoint {
	points := r.points
	r.points = r.points[:0]
	return points
}

// PlaceSet is a Bloom filter of places. It has all that were put in, and a few in a thousand others.
type PlaceSet []uint64

// Hash returns what a [PlaceSet] knows the place by.
func (p *Point) Hash() uint64 { return p.get().hash() }

// NewPlaceSet returns the set of the places with some hashes.
func NewPlaceSet(hashes []uint64) PlaceSet {
	const perWord = 3
	s := make(PlaceSet, 1<<bits.Len(uint(len(hashes)/perWord)))
	for _, hash := range hashes {
		word, mask := s.find(hash)
		*word |= mask
	}
	return s
}

// Has reports whether the place with a hash may be in the set.
func (s PlaceSet) Has(hash uint64) bool {
	word, mask := s.find(hash)
	return *word&mask == mask
}

func (s PlaceSet) find(hash uint64) (word *uint64, mask uint64) {
	return &s[hash>>32&uint64(len(s)-1)], 1<<(hash&63) | 1<<(hash>>6&63) | 1<<(hash>>12&63) | 1<<(hash>>18&63)
}
