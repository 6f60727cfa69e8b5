package annotate

import (
	"math"
	"strconv"
	"strings"

	"github.com/oriel-hpc/oriel/render/typeset"
)

// Tick is a mark on an axis. A minor one has no label.
type Tick struct {
	Value float64
	Label string
}

// LinearTicks returns at most most round values from lo to hi, evenly spaced and with labels of equal precision.
func LinearTicks(lo, hi float64, most int) []Tick {
	span, largest := hi-lo, max(math.Abs(lo), math.Abs(hi))
	if !(span > max(largest*1e-14, 1e-300)) || math.IsInf(span, 0) {
		return []Tick{{lo, Number(lo)}}
	}
	const slack = 1e-6 // an end that float32 has rounded keeps its tick
	for exponent := int(math.Floor(math.Log10(span/float64(max(most, 1))))) - 1; ; exponent++ {
		for _, multiple := range []float64{1, 2, 5} {
			step := multiple * math.Pow10(exponent)
			first, last := math.Ceil(lo/step-slack), math.Floor(hi/step+slack)
			if last-first >= float64(max(most, 1)) {
				continue
			}
			var ticks []Tick
			for i := first; i <= last; i++ {
				ticks = append(ticks, Tick{i * step, label(i*step, largest, exponent)})
			}
			return ticks
		}
	}
}

// logTicks is LinearTicks for a logarithmic axis, with lo above 0. It adds minor ticks where they have room.
func logTicks(lo, hi float64, most int) []Tick {
	if hi < 10*lo {
		return LinearTicks(lo, hi, most)
	}
	first, last := int(math.Floor(math.Log10(lo))), int(math.Ceil(math.Log10(hi)))
	decades := math.Log10(hi) - math.Log10(lo)
	stride := int(decades)/max(most, 1) + 1
	labelMinor := int(3*decades)+2 <= most || decades < 2 && most >= 4
	var ticks []Tick
	for exponent := first; exponent <= last; exponent++ {
		for digit := 1; digit < 10 && (digit == 1 || stride == 1); digit++ {
			tick := Tick{Value: float64(digit) * math.Pow10(exponent)}
			if tick.Value < lo*(1-1e-6) || tick.Value > hi*(1+1e-6) {
				continue
			}
			if digit == 1 && exponent%stride == 0 || labelMinor && (digit == 3 || decades < 1.3 && digit == 6) {
				tick.Label = logLabel(digit, exponent, first >= -3 && last <= 4)
			}
			ticks = append(ticks, tick)
		}
	}
	return ticks
}

func logLabel(digit, exponent int, plain bool) string {
	if plain {
		return strconv.FormatFloat(float64(digit)*math.Pow10(exponent), 'f', max(0, -exponent), 64)
	}
	return strings.TrimPrefix(strconv.Itoa(digit)+timesTenTo(exponent), "1×")
}

// label writes value down to the digit for 10^precision. All labels of an axis share its largest value,
// and so their power of ten.
func label(value, largest float64, precision int) string {
	exponent := int(math.Floor(math.Log10(largest) + 1e-9))
	if value == 0 {
		return "0"
	}
	if exponent >= -3 && (exponent < 5 || precision < 3) {
		return minus(strconv.FormatFloat(value, 'f', max(0, -precision), 64))
	}
	return minus(strconv.FormatFloat(value/math.Pow10(exponent), 'f', max(0, exponent-precision), 64)) + timesTenTo(exponent)
}

// Number writes a value for people, to seven digits at most, which is what a float32 holds.
func Number(value float64) string {
	if value == math.Trunc(value) && math.Abs(value) < 1e10 {
		return minus(strconv.Itoa(int(value)))
	}
	digits, exponent, scientific := strings.Cut(strconv.FormatFloat(value, 'g', 7, 64), "e")
	if power, err := strconv.Atoi(exponent); scientific && err == nil {
		return minus(digits) + timesTenTo(power)
	}
	return minus(digits)
}

func minus(number string) string { return strings.Replace(number, "-", "−", 1) }

func timesTenTo(exponent int) string {
	return "×10" + strings.Map(func(r rune) rune {
		return []rune(typeset.Superscripts)[strings.IndexRune("0123456789-", r)]
	}, strconv.Itoa(exponent))
}
