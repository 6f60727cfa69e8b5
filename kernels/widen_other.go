//go:build !amd64

package kernels

func widenMost([]float32, []byte, Encoding) int { return 0 }
