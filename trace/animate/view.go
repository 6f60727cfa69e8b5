// Package animate draws a trace as particles, one for each call.
//
// Across is the rank. Up is the call's age on a log scale: a particle rises while its call lasts, stops where
// the call ends, and fades into a layer of history, whose opacity is logarithmic in its density. The idea is
// from Sigovan, Muelder and Ma, EuroVis 2013.
//
// Zoomed to a few ranks, it also draws a [Timeline]. Both show the report's [Findings].
//
// A frame depends on the trace, the view and the time alone, not on which frames were drawn before.
package animate

import (
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/trace"
)

// The limits of a picture's sides, in pixels.
const (
	MinSide = 120
	MaxSide = 8192
)

// A View is what part of a trace is shown, and how large. Zero values show everything. Times are in nanoseconds.
type View struct {
	Width     int   `json:"width"`
	Height    int   `json:"height"`
	FirstRank int   `json:"firstRank"`
	EndRank   int   `json:"endRank"` // one past the last
	From      int64 `json:"from"`    // history starts here
	To        int64 `json:"to"`

	Hidden   []string `json:"hidden"` // functions
	Comms    []int32  `json:"comms"`  // if any, only calls on these
	Shortest int64    `json:"shortest"`
	Longest  int64    `json:"longest"`
	// Split, unless 0, sets calls shorter than it apart from the others. Each kind has its own half of the
	// picture and its own scale of density, so that many short calls do not outshine a few long ones.
	Split int64 `json:"split"`

	Function string   `json:"function"` // unless empty, only calls of this
	Sites    []string `json:"sites"`    // if any, only calls from these, as Site.Place names them

	Marked []int `json:"marked"` // ranks to point out
	Causes []int `json:"causes"` // if any, these are marked as late, in place of the report's late ranks

	NoLegend bool    `json:"noLegend"`
	FontSize float64 `json:"fontSize"` // in pixels; by default it goes with the picture's size
}

// Check reports what is wrong with a view of t.
func (v View) Check(t *trace.Trace) error {
	w := v.Window(t)
	switch {
	case min(v.Width, v.Height) < MinSide || max(v.Width, v.Height) > MaxSide:
		return fault.Inputf("the picture is %dx%d; each side must be from %d to %d", v.Width, v.Height, MinSide, MaxSide)
	case w.FirstRank < 0 || w.FirstRank >= w.EndRank || w.EndRank > t.Ranks:
		return fault.Inputf("ranks %d-%d are asked for, and the trace has 0-%d", w.FirstRank, w.EndRank-1, t.Ranks-1)
	case min(v.From, v.To, v.Shortest, v.Longest, v.Split) < 0:
		return fault.Inputf("times and durations cannot be negative")
	case w.From > w.To || w.From > t.Duration:
		return fault.Inputf("the time from %s to %s is no part of the trace, which lasts %s",
			trace.FormatTime(float64(w.From)), trace.FormatTime(float64(w.To)), trace.FormatTime(float64(t.Duration)))
	case v.Longest != 0 && v.Longest < v.Shortest:
		return fault.Inputf("no call is both longer than %s and shorter than %s", trace.FormatTime(float64(v.Shortest)), trace.FormatTime(float64(v.Longest)))
	}
	return nil
}

// Window is the ranks and times that the view shows of t.
func (v View) Window(t *trace.Trace) trace.Window {
	w := trace.Window{FirstRank: v.FirstRank, EndRank: v.EndRank, From: v.From, To: v.To}
	if w.EndRank == 0 {
		w.EndRank = t.Ranks
	}
	if w.To == 0 || w.To > t.Duration {
		w.To = t.Duration
	}
	return w
}

// Played returns the times that playing the view runs through. A view of all times skips MPI_Init and MPI_Finalize,
// but stays to the end of a trace whose ranks have not all finished, since that is where a deadlock shows.
func (v View) Played(t *trace.Trace) trace.Window {
	w := v.Window(t)
	from, to := t.Body()
	if t.EndsMidway() {
		to = t.Duration
	}
	if v.From == 0 && v.To == 0 && from < to {
		w.From, w.To = from, to
	}
	return w
}

// ranksWithin lists the ranks [first, end), or none if they are more than mostDetailedRanks.
func ranksWithin(first, end int) (ranks []int) {
	for rank := first; rank < end && end-first <= mostDetailedRanks; rank++ {
		ranks = append(ranks, rank)
	}
	return ranks
}

// FewRanks returns, in order, the view's ranks if they are few, and else the first of those that it points out.
func (v View) FewRanks(t *trace.Trace) []int {
	const mostCauses, mostMarked = 4, 12
	w := v.Window(t)
	if ranks := ranksWithin(w.FirstRank, w.EndRank); ranks != nil {
		return ranks
	}
	ranks := slices.Concat(v.Causes[:min(len(v.Causes), mostCauses)], v.Marked[:min(len(v.Marked), mostMarked)])
	slices.Sort(ranks)
	return slices.DeleteFunc(slices.Compact(ranks), func(rank int) bool { return rank < 0 || rank >= t.Ranks })
}

// lateMarks returns the view's causes, or else the late ranks that were found, with those of now first.
func (v View) lateMarks(f *Findings, t *trace.Trace, now int64) (marks []lateMark) {
	if len(v.Causes) == 0 {
		return f.lateMarks(v.Window(t), now)
	}
	for _, rank := range v.Causes {
		marks = append(marks, lateMark{rank, true})
	}
	return marks
}

// A Filter picks the calls that a view shows.
type Filter struct {
	functions         []bool
	sites             []bool
	comms             []bool // shifted by one, for None
	shortest, longest int64
}

// Filter returns the view's filter for the calls of t.
func (v View) Filter(t *trace.Trace) *Filter {
	f := &Filter{shortest: v.Shortest, longest: v.Longest}
	if f.longest == 0 {
		f.longest = math.MaxInt64
	}
	isHidden := map[string]bool{}
	for _, name := range v.Hidden {
		isHidden[name] = true
	}
	for _, name := range t.Functions {
		f.functions = append(f.functions, !isHidden[name] && (v.Function == "" || v.Function == name))
	}
	for _, site := range t.Sites {
		f.sites = append(f.sites, len(v.Sites) == 0 || slices.Contains(v.Sites, site.Place()))
	}
	f.comms = slices.Repeat([]bool{len(v.Comms) == 0}, len(t.Comms)+1)
	for _, comm := range v.Comms {
		if comm >= 0 && int(comm) < len(t.Comms) {
			f.comms[comm+1] = true
		}
	}
	return f
}

// Keeps tells whether a call is shown.
func (f *Filter) Keeps(c *trace.Call) bool {
	return f.functions[c.Function] && f.sites[c.Site] && f.comms[c.Comm+1] && c.Duration() >= f.shortest && c.Duration() <= f.longest
}

// ages returns the ends of the vertical axis: powers of ten around the durations shown.
func (v View) ages(t *trace.Trace) (lowest, highest float64) {
	const finest = 100 // ns; about what a clock can tell
	shortest, longest := t.Extremes()
	if v.Longest != 0 {
		longest = min(longest, v.Longest)
	}
	shortest = max(shortest, v.Shortest, finest)
	if v.Split != 0 {
		shortest, longest = min(shortest, v.Split/2+1), max(longest, v.Split+1)
	}
	lowest = math.Pow10(int(math.Floor(math.Log10(float64(shortest)))))
	if v.Split != 0 && lowest >= float64(v.Split) {
		lowest /= 10
	}
	return lowest, max(math.Pow10(int(math.Ceil(math.Log10(float64(max(longest, 1)))))), 10*lowest)
}
