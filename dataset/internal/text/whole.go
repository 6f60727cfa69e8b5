package text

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
