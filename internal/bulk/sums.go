package bulk

import (
	"math"
	"slices"
	"unsafe"
)

// Weigh fills products with each value times its weight, and kept with the weights. Both are 0 where a value is NaN.
// It returns the least and the greatest of the other values, or +Inf and -Inf if there are none.
func Weigh(products, kept, values, weights []float64) (least, greatest float64) {
	least, greatest = math.Inf(1), math.Inf(-1)
	n, products, kept, weights := blocks(len(values)), products[:len(values)], kept[:len(values)], weights[:len(values)]
	if n > 0 {
		lanes := [2][4]float64{{least, least, least, least}, {greatest, greatest, greatest, greatest}}
		weighFloat64(&lanes, &products[0], &kept[0], &values[0], &weights[0], n)
		least, greatest = slices.Min(lanes[0][:]), slices.Max(lanes[1][:])
	}
	for i := n; i < len(values); i++ {
		if v := values[i]; math.IsNaN(v) {
			products[i], kept[i] = 0, 0
		} else {
			products[i], kept[i], least, greatest = v*weights[i], weights[i], min(least, v), max(greatest, v)
		}
	}
	return least, greatest
}

// Exponent returns the greatest of the values' biased exponents, which is 2047 if any is infinite or NaN.
func Exponent(values []float64) int {
	var high uint32
	n := blocks(len(values))
	if n > 0 {
		var lanes [8]uint32
		sizesFloat64(&lanes, &values[0], n)
		high = max(lanes[1], lanes[3], lanes[5], lanes[7])
	}
	for _, v := range values[n:] {
		high = max(high, uint32(math.Float64bits(v)>>32)&math.MaxInt32)
	}
	return int(high >> 20)
}

// Peel rounds each value to a multiple of the last bit of rounder, and leaves in its place what that has lost. It returns
// the sum of the rounded values, and the greatest size of those that are left. Nothing is rounded in that sum if rounder
// is one and a half times a power of two, and the sizes of the values add up to less than a quarter of it.
func Peel(values []float64, rounder float64) (sum, left float64) {
	n := blocks(len(values))
	if n > 0 {
		var lanes [2][4]float64
		peelFloat64(&lanes, &values[0], rounder, n)
		sum, left = lanes[0][0]+lanes[0][1]+lanes[0][2]+lanes[0][3], slices.Max(lanes[1][:])
	}
	for i := n; i < len(values); i++ {
		rounded := values[i] + rounder - rounder
		values[i] -= rounded
		sum, left = sum+rounded, max(left, math.Abs(values[i]))
	}
	return sum, left
}

// AtLeast sets bit i of words if value i is at least a level, and clears all the others. It reports whether all the values are finite.
func AtLeast(words []uint64, values []float32, level float32) (finite bool) {
	clear(words)
	n, words := blocks(len(values)), words[:(len(values)+63)/64]
	finite = n == 0 || atLeastFloat32((*byte)(unsafe.Pointer(&words[0])), &values[0], level, n) == 0
	for i := n; i < len(values); i++ {
		if finite = finite && values[i]*0 == 0; values[i] >= level {
			words[i/64] |= 1 << (i % 64)
		}
	}
	return finite
}
