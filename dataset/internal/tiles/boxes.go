package tiles

import "slices"

// Pitches returns how many bytes lie between neighbours along each axis of an array.
func Pitches(shape []int, size int) []int {
	pitch := make([]int, len(shape))
	for axis, count := range slices.Backward(shape) {
		pitch[axis], size = size, size*count
	}
	return pitch
}

// step is an axis of a box that is copied: count places, which lie to bytes apart in the copy and from in the original.
type step struct{ count, to, from int }

func steps(count, to, from []int) (all []step) {
	for axis := range count {
		all = append(all, step{count[axis], to[axis], from[axis]})
	}
	return all
}

// runs is a box as runs of length bytes, one for each place of the outer axes.
type runs struct {
	length int
	outer  []step
}

func (r runs) bytes() int {
	n := r.length
	for _, s := range r.outer {
		n *= s.count
	}
	return n
}

// simplify finds the longest runs in a box of elements of a size.
func simplify(size int, axes []step) runs {
	r := runs{length: size}
	for _, s := range slices.Backward(axes) {
		switch {
		case s.count == 1:
		case r.outer == nil && s.to == r.length && s.from == r.length:
			r.length *= s.count
		default:
			r.outer = append(r.outer, s)
		}
	}
	slices.Reverse(r.outer)
	return r
}

func copyBox(dst, src []byte, box runs) {
	if len(box.outer) == 0 {
		copy(dst[:box.length], src[:box.length])
		return
	}
	s, inner := box.outer[0], runs{box.length, box.outer[1:]}
	switch {
	case len(inner.outer) > 0:
		for i := range s.count {
			copyBox(dst[i*s.to:], src[i*s.from:], inner)
		}
	case box.length == 4:
		for i := range s.count {
			*(*[4]byte)(dst[i*s.to:]) = [4]byte(src[i*s.from:])
		}
	case box.length == 8:
		for i := range s.count {
			*(*[8]byte)(dst[i*s.to:]) = [8]byte(src[i*s.from:])
		}
	default:
		for i := range s.count {
			copy(dst[i*s.to:][:box.length], src[i*s.from:][:box.length])
		}
	}
}

// Copy copies a box of count elements of a size. Along each axis, neighbours lie to bytes apart in dst, and from in src.
func Copy(dst, src []byte, size int, count, to, from []int) {
	copyBox(dst, src, simplify(size, steps(count, to, from)))
}
