package kernels

var hasAVX2 = AVX2.Available()

// widenMost converts narrow samples to fill dst, but for a few at its end, and returns how many it did.
func widenMost(dst []float32, src []byte, e Encoding) int {
	whole := len(dst) &^ 7
	if !hasAVX2 || whole == 0 {
		return 0
	}
	widenAVX2(dst[:whole], src, e)
	return whole
}

// widenAVX2 converts a multiple of 8 samples, and at least 8.
//
//go:noescape
func widenAVX2(dst []float32, src []byte, e Encoding)
