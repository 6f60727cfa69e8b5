package bulk

import "math"

// This file has the loops of expressions and stencils. They work on rows that stay in cache and may be short, so
// their vector loops take fewer values at a time.

// group is how many values such a loop takes at a time.
const group = 8

// groups returns how many of n values are for a vector loop.
func groups(n int) int {
	if !vectors {
		return 0
	}
	return n - n%group
}

// Sum fills dst with a + b.
func Sum(dst, a, b []float64) {
	n, a, b := groups(len(dst)), a[:len(dst)], b[:len(dst)]
	if n > 0 {
		sumFloat64(&dst[0], &a[0], &b[0], n)
	}
	for i := n; i < len(dst); i++ {
		dst[i] = a[i] + b[i]
	}
}

// Difference fills dst with a - b.
func Difference(dst, a, b []float64) {
	n, a, b := groups(len(dst)), a[:len(dst)], b[:len(dst)]
	if n > 0 {
		differenceFloat64(&dst[0], &a[0], &b[0], n)
	}
	for i := n; i < len(dst); i++ {
		dst[i] = a[i] - b[i]
	}
}

// Product fills dst with a * b.
func Product(dst, a, b []float64) {
	n, a, b := groups(len(dst)), a[:len(dst)], b[:len(dst)]
	if n > 0 {
		productFloat64(&dst[0], &a[0], &b[0], n)
	}
	for i := n; i < len(dst); i++ {
		dst[i] = a[i] * b[i]
	}
}

// Quotient fills dst with a / b.
func Quotient(dst, a, b []float64) {
	n, a, b := groups(len(dst)), a[:len(dst)], b[:len(dst)]
	if n > 0 {
		quotientFloat64(&dst[0], &a[0], &b[0], n)
	}
	for i := n; i < len(dst); i++ {
		dst[i] = a[i] / b[i]
	}
}

// Root fills dst with the square roots of a.
func Root(dst, a []float64) {
	n, a := groups(len(dst)), a[:len(dst)]
	if n > 0 {
		rootFloat64(&dst[0], &a[0], n)
	}
	for i := n; i < len(dst); i++ {
		dst[i] = math.Sqrt(a[i])
	}
}

// Stencil fills dst with weightA * (a - middle) + weightB * (b - middle).
func Stencil(dst, middle, a, b []float64, weightA, weightB float64) {
	n, middle, a, b := groups(len(dst)), middle[:len(dst)], a[:len(dst)], b[:len(dst)]
	if n > 0 {
		stencilFloat64(&dst[0], &middle[0], &a[0], &b[0], weightA, weightB, n)
	}
	for i := n; i < len(dst); i++ {
		dst[i] = float64(weightA*(a[i]-middle[i])) + float64(weightB*(b[i]-middle[i]))
	}
}

// UnevenStencil is [Stencil] with weights for each value.
func UnevenStencil(dst, middle, a, b, weightsA, weightsB []float64) {
	n, middle, a, b := groups(len(dst)), middle[:len(dst)], a[:len(dst)], b[:len(dst)]
	if weightsA, weightsB = weightsA[:len(dst)], weightsB[:len(dst)]; n > 0 {
		unevenStencilFloat64(&dst[0], &middle[0], &a[0], &b[0], &weightsA[0], &weightsB[0], n)
	}
	for i := n; i < len(dst); i++ {
		dst[i] = float64(weightsA[i]*(a[i]-middle[i])) + float64(weightsB[i]*(b[i]-middle[i]))
	}
}

// WidenThirds fills dst with every third value of src, from the first on.
func WidenThirds(dst []float64, src []float32) {
	n := groups(len(dst))
	if n > 0 {
		_ = src[3*(n-1)]
		widenThirdsFloat32(&dst[0], &src[0], n)
	}
	for i := n; i < len(dst); i++ {
		dst[i] = float64(src[3*i])
	}
}

// Thirds fills dst with every third value of src.
func Thirds(dst, src []float32) {
	n := groups(len(dst))
	if n > 0 {
		_ = src[3*(n-1)]
		thirdsFloat32(&dst[0], &src[0], n)
	}
	for i := n; i < len(dst); i++ {
		dst[i] = src[3*i]
	}
}

// Round fills dst from src.
func Round(dst []float32, src []float64) {
	n, src := groups(len(dst)), src[:len(dst)]
	if n > 0 {
		roundFloat64(&dst[0], &src[0], n)
	}
	for i := n; i < len(dst); i++ {
		dst[i] = float32(src[i])
	}
}

// FiniteRange returns the least and the greatest of the finite values, with 0 for -0. If there are none, least is the greater.
func FiniteRange(values []float64) (least, greatest float64) {
	least, greatest = math.Inf(1), math.Inf(-1)
	n := groups(len(values))
	if n > 0 {
		var lanes [2][group]float64
		for i := range group {
			lanes[0][i], lanes[1][i] = least, greatest
		}
		finiteRangeFloat64(&lanes, &values[0], n)
		for i := range group {
			least, greatest = min(least, lanes[0][i]), max(greatest, lanes[1][i])
		}
	}
	for _, v := range values[n:] {
		if v*0 == 0 {
			least, greatest = min(least, v+0), max(greatest, v+0)
		}
	}
	return least, greatest
}
