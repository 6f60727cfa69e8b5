//go:build !amd64

package mesh

// Without vectors, the loop is not called.
var (
	hasAVX2 bool

	addHexahedraAVX2 func(sums, points *float64, places, connectivity *int32, fields *[]float64, fieldCount, cells int, flattest float64, byVolume bool) int
)
