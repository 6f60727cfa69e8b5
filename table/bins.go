package table

import (
	"context"
	"math"

	"github.com/oriel-hpc/oriel/data"
)

// Bins divides a range of values. A bin holds its lower end, and the last one holds its upper end too.
type Bins struct {
	Count int
	// Range is nil for that of the field's finite values, or with Log of those above 0.
	Range *[2]float64
	Log   bool
}

// edges is the ends of some bins, rising.
type edges struct {
	Ends []float64
	Log  bool
	// Start and PerUnit place a value, or its logarithm, among the bins, but for rounding.
	Start, PerUnit float64
}

// over returns the bins' edges, given the field's values. One value alone gets a range around it.
func (b Bins) over(values extremes) edges {
	lo, hi := values.Min, values.Max
	switch {
	case b.Range != nil:
		lo, hi = b.Range[0], b.Range[1]
	case b.Log && !values.Valid:
		lo, hi = 1, 10
	case b.Log && lo == hi:
		lo, hi = lo/2, hi*2
	case lo == hi:
		reach := max(0.5, math.Abs(lo)/(1<<20))
		lo, hi = lo-reach, hi+reach
	}
	e, from, to := edges{Log: b.Log}, lo, hi
	if b.Log {
		from, to = math.Log10(lo), math.Log10(hi)
	}
	step := to/float64(b.Count) - from/float64(b.Count) // the whole difference may be past float64
	if !math.IsInf(to-from, 0) {
		step = (to - from) / float64(b.Count)
	}
	e.Start, e.PerUnit, e.Ends = from, 1/step, []float64{lo}
	for i := 1; i < b.Count; i++ {
		end := from + float64(float64(i)*step)
		if b.Log {
			end = math.Pow(10, end)
		}
		e.Ends = append(e.Ends, min(max(end, lo), hi))
	}
	e.Ends = append(e.Ends, hi)
	return e
}

// find returns the bin that holds a value, or -1.
func (e *edges) find(v float64) int {
	last := len(e.Ends) - 2
	if !(v >= e.Ends[0] && v <= e.Ends[last+1]) {
		return -1
	}
	place := v
	if e.Log {
		place = math.Log10(v)
	}
	bin := min(max(int((place-e.Start)*e.PerUnit), 0), last)
	for bin > 0 && v < e.Ends[bin] {
		bin--
	}
	for bin < last && v >= e.Ends[bin+1] {
		bin++
	}
	return bin
}

// edgesFor returns the edges for each of some fields that are sampled together.
func (b Bins) edgesFor(ctx context.Context, s Source, fields []string) (all []edges, err error) {
	var found list[extremes]
	if b.Range == nil {
		above := math.Inf(-1)
		if b.Log {
			above = 0
		}
		found, err = findRanges.run(ctx, s, fields, true, above)
	}
	for _, values := range found.ready(len(fields)) {
		all = append(all, b.over(values))
	}
	return all, err
}

var findRanges = newFold("table.range", func(ranges *list[extremes], above *float64, s *data.Samples) {
	for i, values := range s.Values {
		least, greatest, floor := math.Inf(1), math.Inf(-1), *above
		for _, v := range values {
			if v < least && v > floor {
				least = v
			}
			if v > greatest && v > floor && v <= math.MaxFloat64 {
				greatest = v
			}
		}
		r := &ranges.ready(len(s.Values))[i]
		*r = r.plus(extremes{least, greatest, least <= greatest})
	}
})

// content is how many samples a bin holds, and their measure.
type content struct {
	Count   int64
	Measure data.Sum
}

func (c content) plus(other content) content {
	return content{c.Count + other.Count, c.Measure.Plus(other.Measure)}
}

func (c *content) add(s *data.Samples, i int) {
	if c.Measure.Add(s.Measures[i]); !s.Corners {
		c.Count++
	}
}
