package text

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

func TestFloat(t *testing.T) {
	for word, want := range map[string]float64{
		"1.5D+03": 1500, "1.5d3": 1500, "-.5Q-1": -0.05, "1.5-103": 1.5e-103, "0.1+100": 1e99, "+7": 7, "7.": 7, "1E2": 100,
		"Infinity": math.Inf(1), "-inf": math.Inf(-1), "1e999": math.Inf(1),
	} {
		if got, err := Float([]byte(word)); got != want || err != nil {
			t.Errorf("%s gives %v, %v", word, got, err)
		}
	}
	for _, word := range []string{"NaN", "-nan", "-nan(ind)", "1.#QNAN0"} {
		if got, err := Float([]byte(word)); !math.IsNaN(got) || err != nil {
			t.Errorf("%s gives %v, %v", word, got, err)
		}
	}
	// 1.5-2.5 and 3-4 are two columns that have run together, and ***** is one that overflowed.
	for _, word := range []string{"", ".", "-", "1,5", "1.5-2.5", "3-4", "*****", "3*0.0", "1_000", "0x1p3", "d3", "H"} {
		if got, err := Float([]byte(word)); err == nil {
			t.Errorf("%q gives %v", word, got)
		}
	}
}

func TestDecimalAgreesWithStrconv(t *testing.T) {
	random, taken := rand.New(rand.NewPCG(1, 2)), 0
	const trials = 200000
	for range trials {
		v := random.NormFloat64() * math.Pow10(random.IntN(30)-15)
		word := []byte(strconv.FormatFloat(v, "efgE"[random.IntN(4)], random.IntN(18), 64))
		if random.IntN(4) == 0 {
			const others = "0.-+eE/:x\x00\xb0\xff"
			word[random.IntN(len(word))] = others[random.IntN(len(others))]
		}
		before := strings.Repeat("7 ", random.IntN(5))
		got, end := Decimal([]byte(before+string(word)+strings.Repeat("\t7", random.IntN(5))), len(before))
		if end == 0 {
			continue
		}
		taken++
		want, err := strconv.ParseFloat(string(word), 64)
		if err != nil || end != len(before)+len(word) || math.Float64bits(got) != math.Float64bits(want) {
			t.Fatalf("%q gives %v up to %d; want %v, %v", word, got, end, want, err)
		}
	}
	if taken < trials/2 {
		t.Errorf("only %d of %d words were taken", taken, trials)
	}
}

// FuzzFloat holds the fast path to strconv's answer, bit for bit.
func FuzzFloat(f *testing.F) {
	for _, seed := range []string{"0.1", "-0", "123456789.12345", ".000000000000001", "1.5D+03", "1.5-103"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, word string) {
		got, err := Float([]byte(word))
		want, wantErr := strconv.ParseFloat(word, 64)
		if wantErr == nil && !strings.ContainsAny(word, "_xX") && (err != nil || math.Float64bits(got) != math.Float64bits(want)) {
			t.Errorf("%q gives %v, %v; want %v", word, got, err, want)
		}
	})
}
