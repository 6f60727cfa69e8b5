package dataset

import (
	"encoding/binary"
	"slices"
)

// These checks see every coordinate and corner of a mesh. They judge many values at once, and look at them one by one
// only if that leaves a doubt.

// firstNotFinite returns the place of the first value that is not finite, or -1.
func firstNotFinite(values []float64) int {
	sum, v := 0.0, values
	for ; len(v) >= 8; v = v[8:] {
		sum += (v[0] + v[1] + v[2] + v[3]) + (v[4] + v[5] + v[6] + v[7])
	}
	for _, last := range v {
		sum += last
	}
	if finite(sum) {
		return -1
	}
	return slices.IndexFunc(values, func(v float64) bool { return !finite(v) })
}

// firstOutside returns the place of the first index that is negative or not below count, or -1.
func firstOutside(indices []int32, count int) int {
	// A word holds two indices, and adding the bias sets the sign of one that is too large.
	const signs = 1<<63 | 1<<31
	bias, all, raw := uint64(1<<31-min(count, 1<<31))*(1<<32+1), uint64(0), view[byte](indices)
	for ; len(raw) >= 32; raw = raw[32:] {
		a, b := binary.NativeEndian.Uint64(raw), binary.NativeEndian.Uint64(raw[8:])
		c, d := binary.NativeEndian.Uint64(raw[16:]), binary.NativeEndian.Uint64(raw[24:])
		all |= a | b | c | d | (a + bias) | (b + bias) | (c + bias) | (d + bias)
	}
	isOutside := func(i int32) bool { return i < 0 || int(i) >= count }
	if all&signs == 0 && !slices.ContainsFunc(indices[len(indices)-len(raw)/4:], isOutside) {
		return -1
	}
	return slices.IndexFunc(indices, isOutside)
}

// narrow fills dst with src less firstIndex. It returns the place of the first value that is no index, or -1.
func narrow[To int32 | CellType, From Number](dst []To, src []From, firstIndex int64) int {
	done := 0
	if t := typeOf[From](); t != Float32 && t != Float64 {
		done = narrowWhole(dst, src, firstIndex)
	}
	for i := done; i < len(dst); i++ {
		index := int64(src[i]) - firstIndex
		if index < 0 || int64(To(index)) != index || From(int64(src[i])) != src[i] {
			return i
		}
		dst[i] = To(index)
	}
	return -1
}

// narrowWhole narrows whole numbers four at a time. It returns how many it has done, which is 0 if any is no index.
func narrowWhole[To int32 | CellType, From Number](dst []To, src []From, firstIndex int64) (done int) {
	var all int64
	for src = src[:len(dst)]; done+4 <= len(dst); done += 4 {
		from, to := src[done:done+4:done+4], dst[done:done+4:done+4]
		a, b, c, d := int64(from[0])-firstIndex, int64(from[1])-firstIndex, int64(from[2])-firstIndex, int64(from[3])-firstIndex
		to[0], to[1], to[2], to[3] = To(a), To(b), To(c), To(d)
		all |= a | b | c | d
	}
	if all < 0 || int64(To(all)) != all {
		return 0
	}
	return done
}
