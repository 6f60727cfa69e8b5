package data

import (
	"math"
	"math/big"
	"math/bits"

	"github.com/oriel-hpc/oriel/internal/bulk"
)

// Sum adds numbers without rounding, so that the total does not depend on their order. Its zero value is 0, and it is plain data.
type Sum struct {
	// Digits holds the total of the finite terms in base 2³², in units of the least float64. They may be out of range.
	Digits [68]int64
	// Unbounded is the total of the infinities and NaNs.
	Unbounded float64
}

const digitBits, digitMask = 32, 1<<32 - 1

// Add adds a number.
func (s *Sum) Add(x float64) {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		s.Unbounded += x
		return
	}
	word := math.Float64bits(x)
	mantissa, shift, sign := word&(1<<52-1), word>>52&0x7ff, 1-2*int64(word>>63)
	if shift > 0 {
		mantissa, shift = mantissa|1<<52, shift-1
	}
	first, within := int(shift/digitBits), shift%digitBits
	high := mantissa >> (digitBits - within)
	for i, digit := range [3]uint64{mantissa << within & digitMask, high & digitMask, high >> digitBits} {
		s.addDigit(first+i, sign*int64(digit))
	}
}

// AddAll adds some numbers, and spoils them. It is quickest with a few thousand.
//
// Each pass takes the top 40 bits or so off all of them, at places that they share, so that float64 adds those without
// rounding (Rump, Ogita and Oishi, 2008). Two or three passes leave nothing of most data.
func (s *Sum) AddAll(values []float64) {
	const mostPasses, infinite = 6, 2047
	headroom, exponent := bits.Len(uint(len(values)))+3, bulk.Exponent(values)
	for pass := 0; pass < mostPasses && exponent+headroom < infinite; pass++ {
		sum, left := bulk.Peel(values, math.Float64frombits(uint64(exponent+headroom)<<52|1<<51))
		if s.Add(sum); left == 0 {
			return
		}
		exponent = int(math.Float64bits(left) >> 52)
	}
	for _, x := range values {
		s.Add(x)
	}
}

// addDigit carries only when a digit is near to overflowing, which takes millions of terms.
func (s *Sum) addDigit(i int, n int64) {
	const roomy = 1 << 56
	if s.Digits[i] += n; (s.Digits[i] > roomy || s.Digits[i] < -roomy) && i+1 < len(s.Digits) {
		s.addDigit(i+1, s.Digits[i]>>digitBits)
		s.Digits[i] &= digitMask
	}
}

// Plus returns the total of two sums.
func (s Sum) Plus(other Sum) Sum {
	for i, digit := range other.Digits {
		s.addDigit(i, digit)
	}
	s.Unbounded += other.Unbounded
	return s
}

// Value returns the float64 that is nearest to the total.
func (s Sum) Value() float64 {
	if s.Unbounded != 0 {
		return s.Unbounded
	}
	total := new(big.Int)
	for i := len(s.Digits) - 1; i >= 0; i-- {
		total.Add(total.Lsh(total, digitBits), big.NewInt(s.Digits[i]))
	}
	const leastExponent = -1074
	value, _ := new(big.Float).SetMantExp(new(big.Float).SetInt(total), leastExponent).Float64()
	return value
}
