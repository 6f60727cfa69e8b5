package kernels

func stretch(lo, hi, values []float32) {
	whole := len(values) &^ 7
	stretchSSE(lo, hi, values[:whole])
	stretchPlain(lo[whole:], hi[whole:], values[whole:])
}

// stretchSSE is stretchPlain for a multiple of 8 values. SSE, which every amd64
// processor has, is enough to keep up with memory.
//
//go:noescape
func stretchSSE(lo, hi, values []float32)
