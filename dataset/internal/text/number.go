package text

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

var (
	// Fortran writes 1.5D+03, and drops the letter from an exponent of three digits: 1.5-103.
	fortran = regexp.MustCompile(`^([+-]?[0-9]*\.?[0-9]*)(?:[dDqQ]([+-]?[0-9]+)|([+-][0-9]{3}))$`)
	// C libraries write -nan, nan(ind) and 1.#QNAN.
	otherNaN = regexp.MustCompile(`(?i)^[+-]?(nan(\(\w*\))?|1\.#(qnan|snan|ind)0*)$`)
)

// Float parses a number.
func Float(word []byte) (float64, error) {
	if v, end := Decimal(word, 0); end == len(word) && end > 0 {
		return v, nil
	}
	text := string(word)
	if at := max(strings.IndexByte(text, 'D'), strings.IndexByte(text, 'd')); at >= 0 {
		text = text[:at] + "e" + text[at+1:]
	}
	v, err := strconv.ParseFloat(text, 64)
	if errors.Is(err, strconv.ErrSyntax) {
		if otherNaN.Match(word) {
			return math.NaN(), nil
		}
		v, err = strconv.ParseFloat(string(fortran.ReplaceAll(word, []byte("${1}e$2$3"))), 64)
	}
	// Only Go's own syntax has underscores, and the d of a hexadecimal number is no exponent.
	if errors.Is(err, strconv.ErrSyntax) || strings.Contains(text, "_") || strings.Contains(text, "x") || strings.Contains(text, "X") {
		return 0, fmt.Errorf("%.40q is not a number", word)
	}
	return v, nil
}

// Floats parses the words of a header's value, of which there must be n. What names the value in errors.
func Floats(what, value string, n int) ([]float64, error) {
	words := strings.Fields(value)
	if len(words) != n {
		return nil, fmt.Errorf("%s needs %d numbers, but is %.80q", what, n, value)
	}
	out := make([]float64, n)
	for i, word := range words {
		var err error
		if out[i], err = Float([]byte(word)); err != nil {
			return nil, fmt.Errorf("%s: %w", what, err)
		}
	}
	return out, nil
}

// maxInt keeps sums and small products of a header's integers from overflowing.
const maxInt = 1 << 50

// Ints is Floats for whole numbers.
func Ints(what, value string, n int) ([]int, error) {
	floats, err := Floats(what, value, n)
	out := make([]int, len(floats))
	for i, v := range floats {
		if v != math.Trunc(v) || math.Abs(v) > maxInt {
			return nil, fmt.Errorf("%s needs whole numbers within the limit of 2^50, but is %.80q", what, value)
		}
		out[i] = int(v)
	}
	return out, err
}

// Count parses one whole number from 0 to limit.
func Count(what, value string, limit int) (int, error) {
	v, err := Ints(what, value, 1)
	if err != nil {
		return 0, err
	}
	if v[0] < 0 || v[0] > limit {
		return 0, fmt.Errorf("%s is %d, outside the limits of 0 to %d", what, v[0], limit)
	}
	return v[0], nil
}
