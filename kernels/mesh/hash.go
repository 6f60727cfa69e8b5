package mesh

import (
	"math"
	"math/bits"
)

// Places, faces and cells are told apart by hashes of 64 bits. That of a face or a cell is the sum of its places'.
// In a part of a million cells, the chance that any two are taken for one is about 10⁻⁷.

// hash depends on the place alone. Adding 0 turns -0 into 0. The mixing is wyhash's.
func (p xyz) hash() uint64 {
	hi, lo := bits.Mul64(uint64(math.Float32bits(p.x+0))<<32^uint64(math.Float32bits(p.y+0))^0x7ff1d6478bd642f1, uint64(math.Float32bits(p.z+0))^0xe7037ed1a0b428db)
	hi, lo = bits.Mul64(hi^0xa0761d6478bd642f, lo^0x8ebc6af09c88c6e3)
	return hi ^ lo
}

// placeHashes returns the hash of each point.
func (b *builder) placeHashes() []uint64 {
	if len(b.hashes) == 0 {
		b.hashes = resized(b.hashes, len(b.Points)/3)
		hashes, points := b.hashes, b.Points
		for i := range hashes {
			hashes[i] = (*Point)(points[3*i : 3*i+3]).get().hash()
		}
	}
	return b.hashes
}

// table numbers distinct hashes from 0, in the order that they come. It is small, to stay in the cache.
type table struct {
	hashes []uint64
	// There are a power of two slots, at most half of them used. A used one holds a number plus 1, below as many bits
	// of the hash as there is room for.
	slots []uint32
}

// reset empties the table, and makes room for some hashes.
func (t *table) reset(expected int) {
	t.hashes, t.slots = resized(t.hashes, expected)[:0], cleared(t.slots, 2<<bits.Len(uint(expected)))
}

// find returns the number of a hash, or else -1 and the slot where it belongs.
func (t *table) find(hash uint64) (number int32, slot uint32) {
	mask := uint32(len(t.slots) - 1)
	for slot = uint32(hash>>32) & mask; t.slots[slot] != 0; slot = (slot + 1) & mask {
		if n := t.slots[slot] ^ uint32(hash)&^mask; n <= mask && t.hashes[n-1] == hash {
			return int32(n - 1), slot
		}
	}
	return -1, slot
}

func (t *table) has(hash uint64) bool {
	number, _ := t.find(hash)
	return number >= 0
}

// add returns the number of a hash, and whether it is new.
func (t *table) add(hash uint64) (number int32, added bool) {
	number, slot := t.find(hash)
	if number >= 0 {
		return number, false
	}
	t.hashes = append(t.hashes, hash)
	count := len(t.hashes)
	t.slots[slot] = uint32(hash)&^uint32(len(t.slots)-1) | uint32(count)
	if 2*count > len(t.slots) {
		all := t.hashes
		t.reset(count)
		for _, hash := range all {
			t.add(hash)
		}
	}
	return int32(count - 1), true
}
