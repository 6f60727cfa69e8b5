package kernels

import (
	"slices"

	"golang.org/x/sys/cpu"
)

// Backend names the instruction set that a kernel runs on.
type Backend string

// The CPU back ends. Go defines the right answer, and runs everywhere.
const (
	Go     Backend = "go"
	AVX2   Backend = "avx2"   // with FMA, F16C, BMI1 and BMI2
	AVX512 Backend = "avx512" // F, BW, DQ and VL, and all that AVX2 needs
)

// Backends lists the back ends that this processor has, fastest first. The
// last is always Go.
func Backends() []Backend {
	x86 := &cpu.X86
	switch {
	case !x86.HasAVX2 || !x86.HasFMA || !x86.HasF16C || !x86.HasBMI1 || !x86.HasBMI2:
		return []Backend{Go}
	case !x86.HasAVX512F || !x86.HasAVX512BW || !x86.HasAVX512DQ || !x86.HasAVX512VL:
		return []Backend{AVX2, Go}
	default:
		return []Backend{AVX512, AVX2, Go}
	}
}

// Available reports whether this processor can run b.
func (b Backend) Available() bool { return slices.Contains(Backends(), b) }
