package stream

import "encoding/binary"

// adlerSum returns the checksum of hash/adler32, adding four bytes at a time in the 16-bit lanes of a word.
func adlerSum(data []byte) uint32 {
	const (
		modulus = 65521
		// The lanes cannot overflow in so many bytes, nor the sums in so many groups.
		group, groups = 128, 1 << 10
		evenBytes     = 0x00ff00ff00ff00ff
	)
	low, high := uint64(1), uint64(0)
	for n := 1; len(data) >= group; data, n = data[group:], n+1 {
		// A lane sums the bytes at one place of each word, and a lane of earlier sums those of the words before.
		var even, odd, earlierEven, earlierOdd uint64
		bytes := (*[group]byte)(data)
		for i := 0; i <= group-16; i += 16 {
			a, b := binary.LittleEndian.Uint64(bytes[i:]), binary.LittleEndian.Uint64(bytes[i+8:])
			midEven, midOdd := even+a&evenBytes, odd+a>>8&evenBytes
			earlierEven, earlierOdd = earlierEven+even+midEven, earlierOdd+odd+midOdd
			even, odd = midEven+b&evenBytes, midOdd+b>>8&evenBytes
		}
		high += group*low + 8*sumLanes(earlierEven+earlierOdd, 1, 1, 1, 1) + sumLanes(even, 8, 6, 4, 2) + sumLanes(odd, 7, 5, 3, 1)
		if low += sumLanes(even+odd, 1, 1, 1, 1); n%groups == 0 {
			low, high = low%modulus, high%modulus
		}
	}
	for _, b := range data {
		low += uint64(b)
		high += low
	}
	return uint32(high%modulus<<16 | low%modulus)
}

// sumLanes returns a weighted sum of the 16-bit lanes of a word, the lowest first.
func sumLanes(lanes, w0, w1, w2, w3 uint64) uint64 {
	const alternate = 0x0000ffff0000ffff
	return (lanes&alternate*(w0<<32|w2) + lanes>>16&alternate*(w1<<32|w3)) >> 32
}
