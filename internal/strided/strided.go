// Package strided copies boxes of elements between arrays of any number of axes.
package strided

import (
	"slices"

	"github.com/oriel-hpc/oriel/geom"
)

// Pitches returns how many bytes lie between neighbours along each axis of an array.
func Pitches(shape []int, size int) []int {
	pitch := make([]int, len(shape))
	for axis, count := range slices.Backward(shape) {
		pitch[axis], size = size, size*count
	}
	return pitch
}

// Step is an axis of a box that is copied: Count places, which lie To bytes apart in the copy and From in the original.
type Step struct{ Count, To, From int }

// Steps returns one for each axis, slowest first.
func Steps(count, to, from []int) (all []Step) {
	for axis := range count {
		all = append(all, Step{count[axis], to[axis], from[axis]})
	}
	return all
}

// Runs is a box as runs of Length bytes, one for each place of the outer axes.
type Runs struct {
	Length int
	Outer  []Step
}

// Bytes returns the size of the box.
func (r Runs) Bytes() int {
	n := r.Length
	for _, s := range r.Outer {
		n *= s.Count
	}
	return n
}

// Simplify finds the longest runs in a box of elements of a size.
func Simplify(size int, axes []Step) Runs {
	r := Runs{Length: size}
	for _, s := range slices.Backward(axes) {
		switch {
		case s.Count == 1:
		case r.Outer == nil && s.To == r.Length && s.From == r.Length:
			r.Length *= s.Count
		default:
			r.Outer = append(r.Outer, s)
		}
	}
	slices.Reverse(r.Outer)
	return r
}

// Copy copies the box, which begins both arrays.
func (r Runs) Copy(dst, src []byte) {
	if len(r.Outer) == 0 {
		copy(dst[:r.Length], src[:r.Length])
		return
	}
	s, inner := r.Outer[0], Runs{r.Length, r.Outer[1:]}
	switch {
	case len(inner.Outer) > 0:
		for i := range s.Count {
			inner.Copy(dst[i*s.To:], src[i*s.From:])
		}
	case r.Length == 4:
		for i := range s.Count {
			*(*[4]byte)(dst[i*s.To:]) = [4]byte(src[i*s.From:])
		}
	case r.Length == 8:
		for i := range s.Count {
			*(*[8]byte)(dst[i*s.To:]) = [8]byte(src[i*s.From:])
		}
	default:
		for i := range s.Count {
			copy(dst[i*s.To:][:r.Length], src[i*s.From:][:r.Length])
		}
	}
}

// Copy copies a box of count elements of a size. Along each axis, neighbours lie to bytes apart in dst, and from in src.
func Copy(dst, src []byte, size int, count, to, from []int) {
	Simplify(size, Steps(count, to, from)).Copy(dst, src)
}

// Place copies the samples of a box into those of an extent around it. Each has x fastest, and its components one after another.
func Place(dst []byte, whole geom.Extent, src []byte, box geom.Extent, size int) {
	if box.Empty() {
		return
	}
	shape := func(e geom.Extent) []int {
		dims := e.Dims()
		return []int{len(src) / size / box.Count(), dims[2], dims[1], dims[0]}
	}
	Copy(dst[size*whole.Index(box.Min):], src, size, shape(box), Pitches(shape(whole), size), Pitches(shape(box), size))
}
