package volume

import (
	"math"
	"math/bits"
)

// Bins divides the numbers from Min to Max into bins, equal either in width or
// roughly in ratio, by reading the leading bits of a float.
type Bins struct {
	Min, Max    float32
	Scale, Bias float32
	Shift       uint32
}

// newBins returns at most 2^order + 1 bins.
func newBins(lo, hi float32, order int, log bool) Bins {
	b := Bins{Min: lo, Max: hi, Scale: finite(belowOne / (float64(hi) - float64(lo))), Bias: 1}
	if log && lo > 0 {
		b.Scale, b.Bias = 1, lo
	}
	b.Shift = uint32(max(bits.Len(uint(b.index(hi)))-order, 0))
	return b
}

// index returns the bin of x, which is between Min and Max.
func (b *Bins) index(x float32) int {
	return int((math.Float32bits(fma(x-b.Min, b.Scale, b.Bias)) - math.Float32bits(b.Bias)) >> b.Shift)
}

func (b *Bins) count() int { return b.index(b.Max) + 1 }

// edge returns the number at which bin i begins, up to rounding.
func (b *Bins) edge(i int) float64 {
	mapped := math.Float32frombits(math.Float32bits(b.Bias) + uint32(i)<<b.Shift)
	return float64(b.Min) + (float64(mapped)-float64(b.Bias))/float64(b.Scale)
}

// Ruler finds the last of some sorted knots that is at or below a number,
// exactly, and in about one comparison if the knots are spread evenly.
type Ruler struct {
	Bins  Bins      // from the first knot to the last
	Knots []float32 // padded with +Inf, so that a search cannot leave them
	Start []int32   // for each bin, the knot at which to begin
	Reach int32     // the first stride of a binary search from there
}

func newRuler(knots []float32, log bool) Ruler {
	r := Ruler{Bins: newBins(knots[0], knots[len(knots)-1], bits.Len(uint(len(knots)))+2, log)}
	r.Start = make([]int32, r.Bins.count())
	passed, crowd := 0, 1
	for bin := range r.Start {
		start := max(passed-1, 0)
		for passed < len(knots) && r.Bins.index(knots[passed]) == bin {
			passed++
		}
		r.Start[bin], crowd = int32(start), max(crowd, passed-1-start)
	}
	r.Reach = 1 << (bits.Len(uint(crowd)) - 1)
	r.Knots = append(r.Knots, knots...)
	for range 2 * r.Reach {
		r.Knots = append(r.Knots, infinity)
	}
	return r
}

// find returns the knot for x, which is between the first and the last.
func (r *Ruler) find(x float32) int32 {
	i := r.Start[r.Bins.index(x)]
	for stride := r.Reach; stride > 0; stride >>= 1 {
		if x >= r.Knots[i+stride] {
			i += stride
		}
	}
	return i
}
