//go:build !amd64

package kernels

func widen(lo, hi, values []float32) { widenPlain(lo, hi, values) }
