// Package trial makes blocks of every type of sample, for the back ends' start-up checks.
package trial

import (
	"math"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/kernels"
)

// WithHidden returns a block's values with every seventh cell hidden.
func WithHidden(b *kernels.Block) *kernels.Block {
	holed := *b
	holed.Hidden = make([]uint8, b.Values.Len())
	for i := 0; i < len(holed.Hidden); i += 7 {
		holed.Hidden[i] = 1
	}
	return &holed
}

// Scale returns the sample that Samples makes of 1.
func Scale(t dataset.Type) float64 {
	return map[dataset.Type]float64{
		dataset.Float32: 1, dataset.Float16: 1,
		dataset.Uint8: math.MaxUint8, dataset.Int8: math.MaxInt8, dataset.Uint16: math.MaxUint16, dataset.Int16: math.MaxInt16,
	}[t]
}

// Samples stretches values from 0 to 1 over a type. An integer's top bit gets used,
// so that a wrong sign shows: NaN becomes the type's least value.
func Samples(t dataset.Type, values []float32) kernels.Samples {
	top, scaled := float32(Scale(t)), make([]float32, len(values))
	for i, v := range values {
		if scaled[i] = min(v, 1) * top; v != v && top > 1 {
			scaled[i] = map[dataset.Type]float32{dataset.Int8: math.MinInt8, dataset.Int16: math.MinInt16}[t]
		}
	}
	return kernels.SamplesAs(t, scaled)
}
