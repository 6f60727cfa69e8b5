package mesh

import (
	"math"
	"math/bits"
)

// Places numbers the distinct places of some points, from 0, and counts them. It returns each point's number.
func Places(points []float32) (place []int32, count int) {
	place = make([]int32, len(points)/3)
	shift := 64 - bits.Len(uint(2*len(place)))
	table := make([]int32, 1<<(64-shift)) // one more than the first point at a place, or 0
	for i := range place {
		p := Point(points[3*i:])
		key := placeKey(p)
		slot := (uint64(key[0])*0x9e3779b97f4a7c15 + uint64(key[1])*0xc2b2ae3d27d4eb4f + uint64(key[2])*0x165667b19e3779f9) >> shift
		for table[slot] != 0 && placeKey(Point(points[3*int(table[slot]-1):])) != key {
			slot = (slot + 1) & uint64(len(table)-1)
		}
		if table[slot] != 0 {
			place[i] = place[table[slot]-1]
			continue
		}
		table[slot], place[i] = int32(i+1), int32(count)
		count++
	}
	return place, count
}

func placeKey(p Point) (key [3]uint32) {
	for axis, x := range p {
		if x != 0 { // -0 is at the same place as 0
			key[axis] = math.Float32bits(x)
		}
	}
	return key
}

// Solid reports whether a cell has a volume.
func (m *Mesh) Solid(cell int) bool { return shapes[m.Types[cell]].form == solid }
