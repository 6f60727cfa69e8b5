//go:build !amd64

package mesh

// Without vectors, the loops are not called.
var (
	hasAVX2 bool

	addHexahedraAVX2   func(sums, points *float64, places, connectivity *int32, fields *[]float64, fieldCount, cells int, flattest float64, byVolume bool) int
	reachesAVX2        func(boxes, points *float32, connectivity *int32, offsets *int64, cells int, slack, rounding float32)
	holdersAVX2        func(entries *uint64, n int, lo, hi uint64) uint64
	weighRowsAVX2      func(sum *[4]float64, rows *float32, width int, points *int32, weights *float64, n int)
	weighHexahedraAVX2 func(trials *float64, points *float32, n, rounds int, settled, astray, inner float64)
)
