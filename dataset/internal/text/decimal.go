package text

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// exactPowers holds the powers of ten that float64 holds exactly.
var exactPowers = [...]float64{
	1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
}

var wholePowers = [16]uint64{1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}

// Decimal parses the word that starts at an offset of a line if it is a usual number, such as -1.5 or 2e-05, and
// returns where it ends. For any other word it returns 0 for the end, and [Float] decides.
//
// The digits and their power of ten must both be exact in float64, so the result is correctly rounded.
func Decimal(line []byte, at int) (value float64, end int) {
	const mostDigits = 19 // so many cannot overflow
	if len(line) < 8 {
		padded := [8]byte{' ', ' ', ' ', ' ', ' ', ' ', ' ', ' '}
		copy(padded[:], line)
		line = padded[:]
	}
	var negative uint64
	if line[at] == '-' {
		negative = 1
	}
	start := at + int(negative)
	// The point is looked for in the first eight bytes and taken out, so that all the digits are one run.
	bytes := eightBytes(line, start)
	whole := min(countDigits(bytes), 7)
	hasPoint := byte(bytes>>(8*whole&63)) == '.'
	if hasPoint {
		before := uint64(1)<<(8*whole&63) - 1
		start++
		bytes = bytes&before | eightBytes(line, start)&^before
	}
	count := countDigits(bytes)
	digits := digitsValue(bytes, count)
	for n := count; n == 8; count += n {
		bytes = eightBytes(line, start+count)
		if n = countDigits(bytes); n > 0 {
			digits = digits*wholePowers[n&15] + digitsValue(bytes, n)
		}
	}
	end = start + count
	power := 0
	if hasPoint {
		power = whole - count
	}
	if end < len(line) && !isSpace(line[end]) {
		var exponent int
		exponent, end = exponentAt(line, end)
		power += exponent
	}
	if count == 0 || count > mostDigits || digits > 1<<53 || power <= -len(exactPowers) || power >= len(exactPowers) {
		return 0, 0
	}
	if value = float64(int64(digits)); power < 0 {
		value /= exactPowers[-power]
	} else {
		value *= exactPowers[power]
	}
	return math.Float64frombits(math.Float64bits(value) | negative<<63), end
}

// exponentAt parses the rest of a word as an exponent. The end is 0 if it is none.
func exponentAt(line []byte, at int) (exponent, end int) {
	if line[at]|0x20 != 'e' || at+1 == len(line) {
		return 0, 0
	}
	sign := 1
	switch at++; line[at] {
	case '-':
		sign, at = -1, at+1
	case '+':
		at++
	}
	bytes := eightBytes(line, at)
	n := countDigits(bytes)
	if end = at + n; n == 0 || end < len(line) && !isSpace(line[end]) {
		return 0, 0
	}
	return sign * int(digitsValue(bytes, n)), end
}

// eightBytes returns the bytes from an offset of a line of at least eight, the first lowest. Those past its end are 0.
func eightBytes(line []byte, at int) uint64 {
	from := min(at, len(line)-8)
	return binary.LittleEndian.Uint64(line[from:]) >> (8 * uint(at-from))
}

// eachByte times a byte repeats it eight times.
const eachByte = 0x0101010101010101

// countDigits returns how many digits eight bytes start with. It treats all the bytes at once, because a loop over
// digits mispredicts its end in almost every word.
func countDigits(bytes uint64) int {
	v := bytes ^ '0'*eachByte
	return bits.TrailingZeros64((v+(0x80-10)*eachByte|v)&(0x80*eachByte)) / 8
}

// digitsValue returns the number in the first n of eight bytes, where n is at least 1.
func digitsValue(bytes uint64, n int) uint64 {
	v := bytes & (0x0f * eachByte) << (-8 * n & 63)
	v = v * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	v = v * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return v * (10000<<32 + 1) >> 32
}
