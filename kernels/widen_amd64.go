package kernels

func widen(lo, hi, values []float32) {
	whole := len(values) &^ 7
	widenSSE(lo, hi, values[:whole])
	widenPlain(lo[whole:], hi[whole:], values[whole:])
}

// widenSSE is widenPlain for a multiple of 8 values. SSE, which every amd64
// processor has, is enough to keep up with memory.
//
//go:noescape
func widenSSE(lo, hi, values []float32)
