package formats

import (
	"cmp"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	// number matches a number in a name as %d, %f, %e, %g or Fortran writes it, after any signs and padding.
	// A D starts an exponent only after a fraction, since heat2d-10 has none.
	number = regexp.MustCompile(`([-+ ]*)(\d+)(?:\.(\d+)(?:[eEdD]([-+]\d+)|[eE](\d+))?|\.?[eE]([-+]?\d+))?`)
	// bareFraction matches the start of a number such as .25, which Fortran writes without its zero.
	bareFraction = regexp.MustCompile(`([-+_= ])\.(\d)`)
)

// numeral is a number in a name, with the text between it and the number before.
type numeral struct {
	text, signs, whole, fraction, exponent string
	// value is the number. Where a dot parts two counters, as in run1.16, it holds them both.
	value [2]float64
}

// numerals splits a name at its numbers. The last entry holds only the text that follows them.
func numerals(name string) (all []numeral) {
	name = bareFraction.ReplaceAllString(name, "${1}0.$2")
	for _, m := range number.FindAllStringSubmatch(name, -1) {
		text, rest, _ := strings.Cut(name, m[0])
		all, name = append(all, numeral{text: text, signs: strings.ReplaceAll(m[1], " ", ""), whole: m[2], fraction: m[3], exponent: m[4] + m[5] + m[6]}), rest
	}
	return append(all, numeral{text: name})
}

// likeNames reports whether two names differ only in their numbers.
func likeNames(a, b string) bool {
	return slices.EqualFunc(numerals(a), numerals(b), func(a, b numeral) bool { return a.text == b.text })
}

// runsOf yields the longest runs of neighbours that belong together.
func runsOf[T any](items []T, together func(a, b T) bool) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		for start, end := 0, 1; end <= len(items); end++ {
			if end < len(items) && together(items[end-1], items[end]) {
				continue
			}
			if !yield(items[start:end]) {
				return
			}
			start = end
		}
	}
}

// sortByNumbers orders names by the values of their numbers: step9 before step10, t-1 before t0.25, 5e-01 before 1e+00.
func sortByNumbers(names []string) {
	split := make(map[string][]numeral, len(names))
	places := map[string][]*numeral{} // the numbers that follow the same texts
	for _, name := range names {
		split[name] = numerals(name)
		place := ""
		for i := range len(split[name]) - 1 {
			place += split[name][i].text + "\x00"
			places[place] = append(places[place], &split[name][i])
		}
	}
	for _, place := range places {
		evaluate(place)
	}
	slices.SortStableFunc(names, func(a, b string) int {
		return cmp.Or(slices.CompareFunc(split[a], split[b], func(a, b numeral) int {
			return cmp.Or(strings.Compare(a.text, b.text), slices.Compare(a.value[:], b.value[:]))
		}), strings.Compare(a, b))
	})
}

// evaluate gives their values to the numbers at one place in a series of names. Only all of them together tell
// a minus from a hyphen, and a decimal point from a dot.
func evaluate(place []*numeral) {
	// A dash that every name has after a word or a number, as in step-10 or 2024-01-05, is a hyphen.
	text := place[0].text
	afterSeparator := text != "" && strings.ContainsAny(text[len(text)-1:], "_=/.,([")
	hyphen := !afterSeparator && !slices.ContainsFunc(place, func(n *numeral) bool { return !strings.HasPrefix(n.signs, "-") })
	counters := areCounters(place)
	for _, n := range place {
		if counters {
			n.value = [2]float64{valueOf(n.whole), valueOf(n.fraction)}
		} else {
			n.value[0] = valueOf(n.whole + "." + n.fraction + "e" + cmp.Or(n.exponent, "0"))
		}
		if strings.HasSuffix(n.signs, "-") && (!hyphen || len(n.signs) > 1) {
			n.value = [2]float64{-n.value[0], -n.value[1]}
		}
	}
}

func valueOf(digits string) float64 {
	value, _ := strconv.ParseFloat(digits, 64) // too large a number gives infinity, which sorts last
	return value
}

// areCounters reports whether numbers such as 1.8 and 1.16 are two counters each. They are if one has a trailing zero,
// which a format of varying width would have dropped, or if only the second part changes, by a steady step.
// Numbers of a fixed width sort the same either way.
func areCounters(place []*numeral) bool {
	var seconds []float64
	trailingZero, oneWhole := false, true
	for _, n := range place {
		padded := len(n.fraction) > 1 && n.fraction[0] == '0'
		if n.fraction == "" || n.exponent != "" || padded {
			return false
		}
		trailingZero = trailingZero || len(n.fraction) > 1 && strings.HasSuffix(n.fraction, "0")
		seconds, oneWhole = append(seconds, valueOf(n.fraction)), oneWhole && n.whole == place[0].whole
	}
	slices.Sort(seconds)
	if seconds = slices.Compact(seconds); trailingZero || !oneWhole || len(seconds) < 2 {
		return trailingZero
	}
	stride := seconds[1] - seconds[0]
	for i, second := range seconds {
		if second != seconds[0]+float64(i)*stride {
			return false
		}
	}
	return seconds[0] == 0 || seconds[0] == stride
}
