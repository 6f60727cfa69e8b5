package mesh

import (
	"maps"
	"math/bits"
	"slices"
	"sync"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/slicex"
)

// Rim takes cells a run at a time, in any order and from any goroutine, and finds the points whose faces do not all pair
// up. It goes by the points' numbers, so it needs no places, and has every point of the surface and those of any seam.
type Rim struct {
	mu    sync.Mutex
	pages map[int64]*[pagePoints]Balance
}

const pagePoints = 1 << 12

// RimPoint is a point of a [Rim].
type RimPoint struct {
	Number  int64
	Balance Balance
}

// Balance tells whether the faces round a point pair up. That of two sets of cells is the exclusive or of theirs.
type Balance uint64

// inUse marks, within a Rim, the points that some cell has. One whose solids all come twice has no other bit.
const inUse Balance = 1 << 63

// Open reports whether a point that some cell has may lie on the surface.
func (b Balance) Open() bool { return b&faceBits != 0 || b == 0 }

// Add takes in some cells, and returns the bytes that the rim then holds. Their corners index numbers, which count from
// the point firstPoint. firstCell counts the cells that came before.
func (r *Rim) Add(cells *dataset.Cells, numbers []int32, firstPoint, firstCell int) (bytes int64) {
	b := builders.Get()
	defer b.release()
	b.hashes, b.balances = slicex.Resized(b.hashes, len(numbers)), slicex.Cleared(b.balances, len(numbers))
	for i, number := range numbers {
		b.hashes[i] = scramble(uint64(firstPoint)+uint64(number), 1)
	}
	for from := 0; from < len(cells.Types); {
		to := endOfRun(cells.Types, from)
		balanceRun(b.balances, b.hashes, cells, from, to, firstCell)
		from = to
	}
	b.marks = b.marks[:0] // those that are used, which matters only where there is no balance
	if slices.Contains(b.balances, 0) {
		b.marks = slicex.Cleared(b.marks, len(numbers))
		for _, point := range cells.Connectivity {
			b.marks[point] = 1
		}
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	var page *[pagePoints]Balance
	index := int64(-1)
	for i, balance := range b.balances {
		if balance == 0 && b.marks[i] == 0 {
			continue
		}
		number := uint64(firstPoint) + uint64(numbers[i])
		if int64(number/pagePoints) != index {
			index = int64(number / pagePoints)
			page = r.page(index)
		}
		page[number%pagePoints] = page[number%pagePoints] ^ Balance(balance) | inUse
	}
	return int64(len(r.pages)) * pagePoints * 8
}

func (r *Rim) page(index int64) *[pagePoints]Balance {
	if r.pages == nil {
		r.pages = map[int64]*[pagePoints]Balance{}
	}
	if r.pages[index] == nil {
		page := new([pagePoints]Balance)
		clear(page[:]) // fresh memory that is read before it is written faults twice
		r.pages[index] = page
	}
	return r.pages[index]
}

// Take returns the points in order, unless there are more than most, and leaves the rim empty.
func (r *Rim) Take(most int) (points []RimPoint, all bool) {
	pages := r.pages
	r.pages = nil
	for _, index := range slices.Sorted(maps.Keys(pages)) {
		for i, b := range pages[index] {
			if b != 0 && (b &^ inUse).Open() {
				points = append(points, RimPoint{index*pagePoints + int64(i), b &^ inUse})
			}
		}
		if len(points) > most {
			return nil, false
		}
	}
	return points, true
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

// Mark sets some bits in the marks of the points that may be in the set, and returns them if it has set any.
func (s PlaceSet) Mark(points []Point, marks []uint8, bits uint8) (set uint8) {
	// The set is seldom in the cache. A loop that only fetches its words has many of them on their way at once.
	var hashes, words [128]uint64
	for first := 0; first < len(points); first += len(hashes) {
		some := points[first:min(first+len(hashes), len(points))]
		for i := range some {
			hashes[i] = some[i].get().hash()
		}
		for i, hash := range hashes[:len(some)] {
			word, _ := s.find(hash)
			words[i] = *word
		}
		for i, hash := range hashes[:len(some)] {
			if _, mask := s.find(hash); words[i]&mask == mask {
				marks[first+i] |= bits
				set = bits
			}
		}
	}
	return set
}

func (s PlaceSet) find(hash uint64) (word *uint64, mask uint64) {
	return &s[hash>>32&uint64(len(s)-1)], 1<<(hash&63) | 1<<(hash>>6&63) | 1<<(hash>>12&63) | 1<<(hash>>18&63)
}
