//go:build !amd64

package bulk

// Without vectors, none of these loops is called.
var (
	vectors bool

	extremesInt32      func(lanes *[2][block]int32, values *int32, n int)
	boundsFloat32      func(lanes *[2][block]float32, values *float32, n int)
	boundsFloat64      func(lanes *[2][block]float64, values *float64, n int)
	spoiltFloat32      func(values *float32, n int) int
	spoiltFloat64      func(values *float64, n int) int
	markRowsFloat32    func(marks *uint8, values *float32, starts *int, least, greatest float32, n int)
	subtractInt32      func(values *int32, amount int32, n int)
	narrowInt64        func(lanes *[4]int64, dst *int32, src *int64, amount int64, n int)
	widenFloat32       func(dst *float64, src *float32, n int)
	relativeFloat64    func(dst *float32, src *float64, origin *[block]float64, n int)
	weighFloat64       func(lanes *[2][4]float64, products, kept, values, weights *float64, n int)
	peelFloat64        func(lanes *[2][4]float64, values *float64, rounder float64, n int)
	sizesFloat64       func(lanes *[8]uint32, values *float64, n int)
	atLeastFloat32     func(bits *byte, values *float32, level float32, n int) int
	prefetchRows       func(values *byte, rowBytes int, rows *int32, n int)
	transposeFloat32   func(dst *float32, dstPitch int, src *float32, srcPitch int, n int)
	halveInt32         func(dst *uint16, src *int32, n int)
	fromHalvesUint16   func(dst *int32, src *uint16, amount int32, n int)
	interpolateLattice func(dst *float64, places *[4]float64, n int, rulers *[5][4]float64, base int, offsets *[8]int, x, y, z *float32) uint64
	shuffleBytes       func(raw *byte, order *[16]byte, n int)
	blankFloat32       func(values *float32, a, b float32, n int)
	blankFloat64       func(values *float64, a, b float64, n int)

	sumFloat64, differenceFloat64, productFloat64, quotientFloat64 func(dst, a, b *float64, n int)

	rootFloat64          func(dst, a *float64, n int)
	stencilFloat64       func(dst, middle, a, b *float64, weightA, weightB float64, n int)
	unevenStencilFloat64 func(dst, middle, a, b, weightA, weightB *float64, n int)
	widenThirdsFloat32   func(dst *float64, src *float32, n int)
	thirdsFloat32        func(dst, src *float32, n int)
	roundFloat64         func(dst *float32, src *float64, n int)
	finiteRangeFloat64   func(lanes *[2][group]float64, values *float64, n int)
)
