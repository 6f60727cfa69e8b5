package text

import "encoding/binary"

// Whole parses the digits that start at an offset of a line, and returns where they end. That is the offset itself if
// there are none, or more than fifteen.
func Whole(line []byte, at int) (value, end int) {
	if len(line) < 8 {
		var padded [8]byte
		copy(padded[:], line)
		line = padded[:]
	}
	bytes := eightBytes(line, at)
	n := countDigits(bytes)
	if n == 0 {
		return 0, at
	}
	digits := digitsValue(bytes, n)
	if n == 8 {
		bytes = eightBytes(line, at+8)
		more := countDigits(bytes)
		if more == 8 {
			return 0, at
		}
		if more > 0 {
			digits, n = digits*wholePowers[more]+digitsValue(bytes, more), n+more
		}
	}
	return int(digits), at + n
}

// Wholes is a quick [Whole] for the usual list: numbers of up to eight digits, each followed by one separator or by the
// byte that closes the list. It fills dst from an offset on until something else comes, or the text nearly ends, and
// returns how many it took and where the last ends.
func Wholes(dst []int32, raw []byte, at int, separator, closing byte) (count, end int) {
	for end = at; count < len(dst) && at+8 < len(raw); at = end + 1 {
		next := (*[9]byte)(raw[at:])
		bytes := binary.LittleEndian.Uint64(next[:])
		n := min(countDigits(bytes), 8)
		after := next[n]
		if n == 0 || after != separator && after != closing {
			break
		}
		dst[count] = int32(digitsValue(bytes, n))
		if count, end = count+1, at+n; after != separator {
			break
		}
	}
	return count, end
}

// Number parses the word that starts at an offset of a line, in any of the forms of [Float], and returns where it ends.
func Number(line []byte, at int) (value float64, end int, err error) {
	if at < len(line) {
		if value, end = Decimal(line, at); end > 0 {
			return value, end, nil
		}
	}
	end = WordEnd(line, at)
	value, err = Float(line[at:end])
	return value, end, err
}
