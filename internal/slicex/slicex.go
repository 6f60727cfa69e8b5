// Package slicex has the few operations on slices that many packages need, and package slices lacks.
package slicex

import "unsafe"

// View returns the memory of s as another type, which holds no pointers.
func View[To, From any](s []From) []To {
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), uintptr(len(s))*unsafe.Sizeof(*new(From))/unsafe.Sizeof(*new(To)))
}

// Resized returns n elements, in the memory of s if it has room. They are not cleared.
func Resized[T any](s []T, n int) []T {
	if cap(s) < n {
		return make([]T, n, n+n/8) // the next use often needs a little more
	}
	return s[:n]
}

// Cleared is Resized, with elements that are zero.
func Cleared[T any](s []T, n int) []T {
	s = Resized(s, n)
	clear(s)
	return s
}
