// Package f32 is float32 arithmetic as the vector instructions do it, for the plain kernels that must give the same bits.
package f32

import "math"

// AtLeast returns the greater of two numbers, or bound where either is NaN, like VMAXPS.
func AtLeast(x, bound float32) float32 {
	if x > bound {
		return x
	}
	return bound
}

// AtMost returns the lesser of two numbers, or bound where either is NaN, like VMINPS.
func AtMost(x, bound float32) float32 {
	if x < bound {
		return x
	}
	return bound
}

// Clamp returns the nearest number to x from lo to hi, and lo for NaN.
func Clamp(x, lo, hi float32) float32 { return AtMost(AtLeast(x, lo), hi) }

// Abs clears the sign.
func Abs(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ (1 << 31)) }
