// Package bulk has the simplest passes over long slices of numbers, which every corner, coordinate and sample goes through.
//
// Where the processor has AVX2, vector loops take all the whole blocks of a slice. The plain loops here take the rest,
// and define the result. Wider vectors would gain nothing, since these passes wait for memory.
package bulk

import (
	"math"
	"slices"
)

// block is how many values a vector loop takes at a time. It is a whole number of vectors, and of points.
const block = 24

// blocks returns how many of n values are for a vector loop.
func blocks(n int) int {
	if !vectors {
		return 0
	}
	return n - n%block
}

// Extremes returns the least and the greatest of some values, of which there is at least one.
func Extremes(values []int32) (least, greatest int32) {
	least, greatest = values[0], values[0]
	if n := blocks(len(values)); n > 0 {
		var lanes [2][block]int32
		extremesInt32(&lanes, &values[0], n)
		least, greatest, values = slices.Min(lanes[0][:]), slices.Max(lanes[1][:]), values[n:]
	}
	for _, v := range values {
		least, greatest = min(least, v), max(greatest, v)
	}
	return least, greatest
}

// Subtract takes an amount off each value.
func Subtract(values []int32, amount int32) {
	n := blocks(len(values))
	if n > 0 {
		subtractInt32(&values[0], amount, n)
	}
	for i := n; i < len(values); i++ {
		values[i] -= amount
	}
}

// Narrow fills dst with src less an amount, and reports whether all the results lie from 0 to the greatest int32.
func Narrow(dst []int32, src []int64, amount int64) (fit bool) {
	var all int64
	n, src := blocks(len(dst)), src[:len(dst)]
	if n > 0 {
		var lanes [4]int64
		narrowInt64(&lanes, &dst[0], &src[0], amount, n)
		all = lanes[0] | lanes[1] | lanes[2] | lanes[3]
	}
	for i := n; i < len(dst); i++ {
		dst[i], all = int32(src[i]-amount), all|(src[i]-amount)
	}
	return all>>31 == 0
}

// Halve fills dst with src, whose values all fit in 16 bits. The two may begin at one address.
func Halve(dst []uint16, src []int32) {
	n, dst := blocks(len(src)), dst[:len(src)]
	if n > 0 {
		halveInt32(&dst[0], &src[0], n)
	}
	for i := n; i < len(src); i++ {
		dst[i] = uint16(src[i])
	}
}

// FromHalves fills dst with src plus an amount.
func FromHalves(dst []int32, src []uint16, amount int32) {
	n, src := blocks(len(dst)), src[:len(dst)]
	if n > 0 {
		fromHalvesUint16(&dst[0], &src[0], amount, n)
	}
	for i := n; i < len(dst); i++ {
		dst[i] = int32(src[i]) + amount
	}
}

// Widen fills dst from src.
func Widen(dst []float64, src []float32) {
	n, src := blocks(len(dst)), src[:len(dst)]
	if n > 0 {
		widenFloat32(&dst[0], &src[0], n)
	}
	for i := n; i < len(dst); i++ {
		dst[i] = float64(src[i])
	}
}

// Relative fills dst with the coordinates of some points, counted from an origin.
func Relative(dst []float32, xyz []float64, origin [3]float64) {
	n, xyz := blocks(len(dst)), xyz[:len(dst)]
	if n > 0 {
		var lanes [block]float64
		for i := range lanes {
			lanes[i] = origin[i%3]
		}
		relativeFloat64(&dst[0], &xyz[0], &lanes, n)
	}
	for i := n; i < len(dst); i++ {
		dst[i] = float32(xyz[i] - origin[i%3])
	}
}

// Finite reports whether none of the values is infinite or NaN.
func Finite[T float32 | float64](values []T) bool {
	n := blocks(len(values))
	if n > 0 {
		var spoilt int
		switch first := any(&values[0]).(type) {
		case *float32:
			spoilt = spoiltFloat32(first, n)
		case *float64:
			spoilt = spoiltFloat64(first, n)
		}
		if spoilt != 0 {
			return false
		}
	}
	return !slices.ContainsFunc(values[n:], func(v T) bool { return v*0 != 0 })
}

// Bounds returns the corners of the box round some points. A coordinate that is NaN is left out, and the box round
// no points runs from infinity down to minus infinity.
func Bounds[T float32 | float64](xyz []T) (lo, hi [3]T) {
	far := T(math.Inf(1))
	lo, hi = [3]T{far, far, far}, [3]T{-far, -far, -far}
	include := func(least, greatest []T) {
		for i := range least {
			if least[i] < lo[i%3] {
				lo[i%3] = least[i]
			}
			if greatest[i] > hi[i%3] {
				hi[i%3] = greatest[i]
			}
		}
	}
	n := blocks(len(xyz))
	if n > 0 {
		var lanes [2][block]T
		for i := range block {
			lanes[0][i], lanes[1][i] = far, -far
		}
		switch lanes := any(&lanes).(type) {
		case *[2][block]float32:
			boundsFloat32(lanes, any(&xyz[0]).(*float32), n)
		case *[2][block]float64:
			boundsFloat64(lanes, any(&xyz[0]).(*float64), n)
		}
		include(lanes[0][:], lanes[1][:])
	}
	include(xyz[n:], xyz[n:])
	return lo, hi
}

// RowLength is how many values [MarkRows] takes from each start.
const RowLength = 8

// MarkRows gives each row of values, which lies at one of some starts, a bit for each value from least to greatest.
func MarkRows(marks []uint8, values []float32, starts []int, least, greatest float32) {
	if marks = marks[:len(starts)]; vectors && len(starts) > 0 {
		for _, start := range starts {
			_ = values[start:len(values):len(values)][:RowLength]
		}
		markRowsFloat32(&marks[0], &values[0], &starts[0], least, greatest, len(starts))
		return
	}
	for n, start := range starts {
		marks[n] = 0
		for i, v := range values[start:][:RowLength] {
			if v >= least && v <= greatest {
				marks[n] |= 1 << i
			}
		}
	}
}
