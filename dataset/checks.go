package dataset

import (
	"slices"
	"unsafe"

	"github.com/oriel-hpc/oriel/internal/bulk"
)

// These checks see every coordinate and corner of a mesh. They judge many values at once, and look at them one by one
// only to name a bad one.

// firstNotFinite returns the place of the first value that is not finite, or -1.
func firstNotFinite(values []float64) int {
	if bulk.Finite(values) {
		return -1
	}
	return slices.IndexFunc(values, func(v float64) bool { return !finite(v) })
}

// firstOutside returns the place of the first index that is negative or not below count, or -1.
func firstOutside(indices []int32, count int) int {
	if len(indices) == 0 {
		return -1
	}
	if least, greatest := bulk.Extremes(indices); least >= 0 && int(greatest) < count {
		return -1
	}
	return slices.IndexFunc(indices, func(i int32) bool { return i < 0 || int(i) >= count })
}

// narrow fills dst with src less firstIndex. It returns the place of the first value that is no index, or -1.
func narrow[To int32 | CellType, From Number](dst []To, src []From, firstIndex int64) int {
	if narrowUsual(dst, src[:len(dst)], firstIndex) {
		return -1
	}
	for i, v := range src[:len(dst)] {
		index := int64(v) - firstIndex
		if index < 0 || int64(To(index)) != index || From(int64(v)) != v {
			return i
		}
		dst[i] = To(index)
	}
	return -1
}

// narrowUsual is a quicker narrow for the usual types. It reports whether it has done the work, and found only indices.
func narrowUsual[To int32 | CellType, From Number](dst []To, src []From, firstIndex int64) bool {
	points, toPoints := any(dst).([]int32)
	switch src := any(src).(type) {
	case []int64:
		return toPoints && bulk.Narrow(points, src, firstIndex)
	case []int32:
		if !toPoints || len(src) == 0 {
			return false
		}
		least, _ := bulk.Extremes(src)
		bulk.Subtract(points[:copy(points, src)], int32(firstIndex))
		return firstIndex >= 0 && int64(least) >= firstIndex
	case []uint8:
		if types, ok := any(dst).([]CellType); ok && firstIndex == 0 {
			copy(unsafe.Slice((*uint8)(unsafe.SliceData(types)), len(types)), src)
			return true
		}
	}
	return false
}
