package volume

import (
	"math"
	"runtime"

	"github.com/oriel-hpc/oriel/kernels/internal/f32"
)

const (
	// hugeValue bounds the samples, so that infinities interpolate as very
	// large numbers and differences of differences stay finite.
	hugeValue = 0x1p125
	// belowOne is the largest fraction with which lerp stays between its ends.
	belowOne = 1 - 0x1p-23
)

var infinity = float32(math.Inf(1))

// fma returns a·b + c rounded once, as the vector back ends do. The last bit
// decides on which side of a jump in the transfer function a sample falls.
func fma(a, b, c float32) float32 {
	if runtime.GOARCH == "arm64" {
		return float32(a*b + float32(c)) //nolint:unconvert // the conversions say which product the compiler fuses
	}
	return float32(float64(a)*float64(b) + float64(c))
}

// lerp is exact where a equals b, so that a threshold keeps a plateau whole.
func lerp(a, b, t float32) float32 { return fma(b-a, t, a) }

// tame bounds x by hugeValue, and keeps NaN.
func tame(x float32) float32 { return f32.AtMost(hugeValue, f32.AtLeast(-hugeValue, x)) }

func floor(x float32) float32 { return float32(math.Floor(float64(x))) }
func ceil(x float32) float32  { return float32(math.Ceil(float64(x))) }
func sqrt(x float32) float32  { return float32(math.Sqrt(float64(x))) }
func above(x float32) float32 { return math.Nextafter32(x, infinity) }
func below(x float32) float32 { return math.Nextafter32(x, -infinity) }

// finite rounds x to the nearest float32 that is not infinite.
func finite(x float64) float32 { return float32(min(max(x, -math.MaxFloat32), math.MaxFloat32)) }

// exp2 returns 2^x for -126 < x <= 0, within 0.011%, and exactly at whole x.
func exp2(x float32) float32 {
	whole := floor(x)
	t := x - whole
	p := fma(fma(fma(0.07826, t, 0.22632), t, 0.69542), t, 1)
	return math.Float32frombits(math.Float32bits(p) + uint32(int32(whole))<<23)
}

// log2 returns the logarithm of x >= 1, within 0.007%, and exactly at 1. Of
// any other x it returns something finite, which a level segment ignores.
func log2(x float32) float32 {
	const one, mantissa = 0x3f800000, 1<<23 - 1
	bits := math.Float32bits(x)
	t := math.Float32frombits(bits&mantissa|one) - 1
	p := fma(fma(fma(fma(0.0577634, t, -0.22375176), t, 0.440055), t, -0.71667152), t, 1.4426049)
	return fma(p, t, float32((bits-one)>>23))
}
