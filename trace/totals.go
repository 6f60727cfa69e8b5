package trace

import (
	"math/bits"
	"slices"
)

// totals is what scanning counts, so that a summary costs nothing more.
type totals struct {
	functions []functionTotal // by index
	sites     []functionTotal
	ops       opTotals
	extremes  extremes
}

type functionTotal struct {
	calls             int64
	timeHigh, timeLow uint64 // a million ranks spend more than 2^63 ns in three hours
}

func (t *functionTotal) add(other functionTotal) {
	var carry uint64
	t.timeLow, carry = bits.Add64(t.timeLow, other.timeLow, 0)
	t.calls, t.timeHigh = t.calls+other.calls, t.timeHigh+other.timeHigh+carry
}

func (t functionTotal) seconds() float64 {
	return (float64(t.timeHigh)*0x1p64 + float64(t.timeLow)) / 1e9
}

type opTotals [opKindMask + 1]struct {
	count int64
	bytes uint64
}

// extremes are of the durations of calls.
type extremes struct {
	shortest, longest int64
	any               bool
}

func (e *extremes) add(other extremes) {
	if !e.any {
		*e = other
	} else if other.any {
		e.shortest, e.longest = min(e.shortest, other.shortest), max(e.longest, other.longest)
	}
}

// add takes in the scanners' counts, and leaves earlier copies of t alone. Their definitions must be numbered.
func (t *totals) add(names *Names, scanners []*scanner) {
	grown := func(old []functionTotal, n int) []functionTotal {
		return append(slices.Clone(old), make([]functionTotal, n-len(old))...)
	}
	t.functions, t.sites = grown(t.functions, len(names.Functions)), grown(t.sites, len(names.Sites))
	for _, s := range scanners {
		for definition, total := range s.totals {
			t.functions[definition.index.id].add(*total)
			t.sites[definition.index.site].add(*total)
		}
		for kind, total := range s.ops {
			t.ops[kind].count += total.count
			t.ops[kind].bytes += total.bytes
		}
		t.extremes.add(s.extremes)
	}
}
