//go:build !amd64

package kernels

func stretch(lo, hi, values []float32) { stretchPlain(lo, hi, values) }
