package h5

import "math"

// Value is the content of an attribute or of a small data set. Of a type that is not read, such as a reference, it has
// only the shape.
type Value struct {
	Shape []int
	// Numbers holds integers, enumerations and floats. Strings holds fixed and variable strings, without their padding.
	Numbers []float64
	Strings []string
	// Members holds each member of a compound, for all the elements.
	Members map[string]Value
}

// Number returns the first number, if there is one.
func (v Value) Number() (number float64, ok bool) {
	if len(v.Numbers) == 0 {
		return 0, false
	}
	return v.Numbers[0], true
}

// Int returns the first number, if there is one and it is whole.
func (v Value) Int() (number int, ok bool) {
	if whole := (Value{Numbers: v.Numbers[:min(1, len(v.Numbers))]}).Ints(); len(whole) == 1 {
		return whole[0], true
	}
	return 0, false
}

// Ints returns the numbers, or nil unless all are whole and exact.
func (v Value) Ints() (whole []int) {
	for _, number := range v.Numbers {
		if number != math.Trunc(number) || math.Abs(number) > 1<<53 {
			return nil
		}
		whole = append(whole, int(number))
	}
	return whole
}

// Text returns the first string, or "".
func (v Value) Text() string {
	if len(v.Strings) == 0 {
		return ""
	}
	return v.Strings[0]
}
