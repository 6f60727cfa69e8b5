package mesh

import (
	"math"
	"math/bits"

	"github.com/oriel-hpc/oriel/internal/slicex"
)

// Places, faces and cells are told apart by hashes of 64 bits. That of a face or a cell is the sum of its places'.
// In a part of a million cells, the chance that any two are taken for one is about 10⁻⁷.

// hash depends on the place alone. Adding 0 turns -0 into 0.
func (p xyz) hash() uint64 {
	return scramble(uint64(math.Float32bits(p.x+0))<<32|uint64(math.Float32bits(p.y+0)), uint64(math.Float32bits(p.z+0)))
}

// scramble hashes two numbers as wyhash does. Its factors are 0 only for numbers that no finite place gives.
func scramble(a, b uint64) uint64 {
	hi, lo := bits.Mul64(a^0x7ff1d6478bd642f1, b^0xe7037ed1a0b428db)
	hi, lo = bits.Mul64(hi^0xa0761d6478bd642f, lo^0x8ebc6af09c88c6e3)
	return hi ^ lo
}

// placeHashes returns the hash of each point.
func (b *builder) placeHashes() []uint64 {
	if len(b.hashes) == 0 {
		b.hashes = slicex.Resized(b.hashes, len(b.Points)/3)
		hashes, points := b.hashes, b.Points
		for i := range hashes {
			hashes[i] = (*Point)(points[3*i : 3*i+3]).get().hash()
		}
	}
	return b.hashes
}

// table numbers distinct hashes from 0, in the order that they come. It is small, to stay in the cache.
type table struct {
	distinct []uint64
	// There are a power of two slots, at most half of them used. A used one holds a number plus 1, below as many bits
	// of the hash as there is room for.
	slots   []uint32
	fetched uint32 // only keeps the compiler from dropping the loads that fetch slots early
}

// number returns the number of each of some hashes, in the memory of numbers if that has room, and counts the distinct
// ones. It is quickest if there are no more than expected.
func (t *table) number(numbers []int32, hashes []uint64, expected int) (_ []int32, count int) {
	numbers = slicex.Resized(numbers, len(hashes))
	for {
		t.slots = slicex.Cleared(t.slots, 2<<bits.Len(uint(expected)))
		t.distinct = slicex.Resized(t.distinct, len(t.slots)/2)
		if count = t.fill(numbers, hashes); count >= 0 {
			return numbers, count
		}
		expected = len(hashes)
	}
}

// fill is number for an empty table, but returns -1 if that is too small.
func (t *table) fill(numbers []int32, hashes []uint64) (count int) {
	const ahead = 16
	slots, distinct, mask, fetched := t.slots, t.distinct, uint32(len(t.slots)-1), uint32(0)
	for i, hash := range hashes {
		if i+ahead < len(hashes) {
			fetched |= slots[uint32(hashes[i+ahead]>>32)&mask]
		}
		tag := uint32(hash) &^ mask
		for slot := uint32(hash>>32) & mask; ; slot = (slot + 1) & mask {
			if slots[slot] == 0 {
				if count == len(distinct) {
					return -1
				}
				distinct[count], numbers[i] = hash, int32(count)
				count++
				slots[slot] = tag | uint32(count)
				break
			}
			if n := slots[slot] ^ tag; n <= mask && distinct[n-1] == hash {
				numbers[i] = int32(n - 1)
				break
			}
		}
	}
	t.fetched = fetched
	return count
}
