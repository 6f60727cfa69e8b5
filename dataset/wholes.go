package dataset

import (
	"math"

	"github.com/oriel-hpc/oriel/dataset/internal/scratch"
)

// This file keeps the bits that float64 lacks of a large whole number, such as a particle's id.

// LeastRounded is the size from which a float64 may stand for more than one whole number.
const LeastRounded = 1 << 53

// Hole stands for a missing sample among whole numbers of 64 bits. It is the bits of [math.NaN].
const Hole = 0x7ff8000000000001

// LowBits reads what rounding to float64 leaves of each stored value. That is at most 1024 in size, so float32 holds it.
var LowBits = Rescale{Rest: 3}

// WholeBits returns a signed or unsigned whole number, given it as a float64 and its [LowBits]. NaN gives 0.
func WholeBits(rounded, low float64) uint64 {
	switch rounded, low = math.Round(rounded), math.Round(low); {
	case math.IsNaN(rounded + low):
		return 0
	case rounded < 0:
		return uint64(int64(max(rounded, math.MinInt64)) + int64(low))
	case rounded < 1<<64:
		return uint64(rounded) + uint64(int64(low))
	}
	return uint64(int64(min(low, -1))) // it has been rounded up to 2^64
}

// sampleLowBits replaces what [sample] has computed in float64, which has no such bits.
func sampleLowBits[T Number](s *sampler, dst []T, first int) {
	in, plain := s.Plain()
	w := s.windows[in.Array]
	if !plain || w == nil || w.Type.FitsFloat64() {
		return
	}
	var buffer scratch.Buffer
	defer buffer.Release()
	wholes := scratch.Borrow[uint64](&buffer, len(dst))
	readComponent(wholes, w, in.Component, first)
	for i, bits := range wholes {
		rounded := float64(bits)
		if w.Type == Int64 {
			rounded = float64(int64(bits))
		}
		if rounded < 1<<64 {
			bits -= WholeBits(rounded, 0)
		}
		dst[i] = T(int64(bits))
	}
}
