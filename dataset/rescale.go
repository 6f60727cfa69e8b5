package dataset

import (
	"math"

	"github.com/oriel-hpc/oriel/internal/bulk"
)

// Range is the least and greatest of some finite values. Its zero value is empty.
type Range struct {
	Min, Max float64
	Valid    bool
}

// Union returns the range that covers both.
func (r Range) Union(o Range) Range {
	if !r.Valid {
		return o
	}
	if !o.Valid {
		return r
	}
	return Range{min(r.Min, o.Min), max(r.Max, o.Max), true}
}

func rangeOf(values []float64) Range {
	lo, hi := bulk.FiniteRange(values)
	if lo > hi {
		return Range{}
	}
	return Range{lo, hi, true}
}

// Rescale maps values to (v - Offset) * 2^Exponent before they are rounded to float32.
// Its zero value changes nothing.
type Rescale struct {
	Offset   float64
	Exponent int
	// Rest, unless 0, leaves of each value only what so many roundings to float32 have not taken. The float32 values
	// of Rest 0, 1 and 2 add up to the float64 one, and Rest 3 is [LowBits].
	Rest int
}

// Apply takes a value in the data's units to the units of what was read.
func (s Rescale) Apply(v float64) float64 { return s.restOf(math.Ldexp(v-s.Offset, s.Exponent)) }

// restOf gives 0 of a value that is not finite, so that the sum is the value still.
func (s Rescale) restOf(v float64) float64 {
	for range s.Rest {
		if v -= float64(float32(v)); !finite(v) {
			return 0
		}
	}
	return v
}

// Undo takes a value that was read back to the data's units.
// A finite value stays finite, though float32 may have rounded it up past the greatest float64.
func (s Rescale) Undo(v float64) float64 {
	if s == (Rescale{}) || !finite(v) {
		return v
	}
	return min(max(math.Ldexp(v, -s.Exponent)+s.Offset, -math.MaxFloat64), math.MaxFloat64)
}

// LeastUnscaled is the size below which values are scaled up, since gradients square them and float32 has no room for that.
const LeastUnscaled = 1e-15

// RescaleFor returns the Rescale under which float32 tells the values of r apart. It is the zero
// Rescale if they need none. Pass it the union of what the reads of all ranks returned; if the answer
// is not zero, read again with it.
func RescaleFor(r Range) (s Rescale) {
	size := max(math.Abs(r.Min), math.Abs(r.Max))
	if size == 0 {
		return s
	}
	// Below this share of the magnitude, float32 would leave the range fewer than 2^14 levels.
	const narrow = 1.0 / (1 << 10)
	if span := r.Max - r.Min; span > 0 && span < size*narrow {
		s.Offset, size = r.Min, span
	}
	// Large values are scaled only when they must be, since the greatest may be a fill value such as 1e37, beside
	// which the real data would vanish.
	if size > math.MaxFloat32 || size < LeastUnscaled {
		_, exponent := math.Frexp(size)
		s.Exponent = -exponent
	}
	return s
}

// Factors returns two numbers whose product is 2^Exponent. That of a subnormal range is past what one float64 holds.
func (s Rescale) Factors() [2]float64 {
	return [2]float64{math.Ldexp(1, s.Exponent/2), math.Ldexp(1, s.Exponent-s.Exponent/2)}
}

func (s Rescale) applyAll(values []float64) {
	if s == (Rescale{}) {
		return
	}
	factors := s.Factors()
	a, b := factors[0], factors[1]
	for i, v := range values {
		values[i] = s.restOf((v - s.Offset) * a * b)
	}
}
