package insitu

import (
	"math"
	"slices"
	"sort"
)

const (
	// recentSteps is how many of a scalar's last steps are kept one by one.
	recentSteps = 1000
	// mostIntervals is how many intervals cover the whole run. They double in length when there would be more.
	mostIntervals = 1024
	// keptSamples is how many of a scalar's last values are kept as they were published.
	keptSamples = 1 << 16
)

// Interval sums up the values of a scalar from step First to step Last.
type Interval struct {
	First, Last int64
	// Min and Max are the extremes of the finite values. If there are none, they are +Inf and -Inf.
	Min, Max float64
	// Gap says that some value was NaN or infinite.
	Gap bool
}

// Scalar is some history of a published number. Each list replaces what an earlier one held from its first step on.
type Scalar struct {
	Name string
	// Recent has an interval for each of the last steps, and All has intervals that cover the whole run.
	Recent, All []Interval
}

// Scalars returns what has changed in this simulation's scalars since a cursor, which starts at 0, and the next cursor.
func (r *Run) Scalars(since int64) (scalars []Scalar, next int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, h := range r.histories {
		if recent := h.recent.since(since); len(recent) > 0 {
			scalars = append(scalars, Scalar{h.name, recent, h.all.since(since)})
		}
	}
	return scalars, r.samples
}

// Series is the last 65,536 values of a scalar, as they were published.
type Series struct {
	Name          string
	Steps         []int64
	Times, Values []float64
}

// Samples returns the series of all scalars, in the order in which they were first published.
func (r *Run) Samples() (all []Series) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, h := range r.histories {
		all = append(all, Series{h.name, slices.Clone(h.exact.Steps), slices.Clone(h.exact.Times), slices.Clone(h.exact.Values)})
	}
	return all
}

// LatestScalars returns the newest value of each scalar.
func (r *Run) LatestScalars() map[string]float64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	latest := map[string]float64{}
	for _, h := range r.histories {
		latest[h.name] = h.exact.Values[len(h.exact.Values)-1]
	}
	return latest
}

// sampled takes one value of a scalar.
func (s *session) sampled(name string, step int64, time, value float64) {
	s.scalars[name] = value
	s.update(func() {
		i := slices.IndexFunc(s.histories, func(h *history) bool { return h.name == name })
		if i < 0 {
			i, s.histories = len(s.histories), append(s.histories, &history{name: name})
		}
		s.samples++
		s.histories[i].add(step, value, s.samples)
		s.histories[i].keep(step, time, value)
	})
}

// history is what a run remembers of one scalar. Its size does not grow with the length of the run.
type history struct {
	name        string
	recent, all intervals
	exact       Series
}

func (h *history) keep(step int64, time, value float64) {
	e, from := &h.exact, max(0, len(h.exact.Steps)+1-keptSamples)
	e.Steps, e.Times, e.Values = append(e.Steps[from:], step), append(e.Times[from:], time), append(e.Values[from:], value)
}

func (h *history) add(step int64, value float64, cursor int64) {
	sample := dated{Interval{First: step, Last: step, Min: value, Max: value}, cursor}
	if math.IsNaN(value) || math.IsInf(value, 0) {
		sample.Min, sample.Max, sample.Gap = math.Inf(1), math.Inf(-1), true
	}
	h.recent.add(sample)
	h.recent.list = h.recent.list[max(0, len(h.recent.list)-recentSteps):]
	for h.all.add(sample); len(h.all.list) > mostIntervals; {
		h.all.coarsen(cursor)
	}
}

// dated is an interval with the cursor at which it last changed.
type dated struct {
	Interval
	cursor int64
}

// intervals are in the order of their steps. Steps that are equal after a shift to the right share one.
type intervals struct {
	list  []dated
	shift int
}

// add forgets the intervals after the new one, since a simulation that goes back makes those steps again.
func (v *intervals) add(next dated) {
	n := len(v.list)
	for n > 0 && v.list[n-1].First > next.First {
		n--
	}
	if n > 0 && v.list[n-1].First>>v.shift == next.First>>v.shift {
		n--
		last := v.list[n]
		next.First, next.Min, next.Max, next.Gap = last.First, min(last.Min, next.Min), max(last.Max, next.Max), last.Gap || next.Gap
	}
	v.list = append(v.list[:n], next)
}

func (v *intervals) coarsen(cursor int64) {
	coarser := intervals{shift: v.shift + 1}
	for _, fine := range v.list {
		coarser.add(dated{fine.Interval, cursor})
	}
	*v = coarser
}

func (v *intervals) since(cursor int64) (changed []Interval) {
	for _, d := range v.list[sort.Search(len(v.list), func(i int) bool { return v.list[i].cursor > cursor }):] {
		changed = append(changed, d.Interval)
	}
	return changed
}
