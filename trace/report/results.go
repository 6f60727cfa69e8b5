package report

import (
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/trace/waits"
)

// A Pattern is the shape that a phase has in the animation.
type Pattern string

// The patterns.
const (
	Balanced  Pattern = "balanced"  // a horizontal line
	Slanted   Pattern = "slanted"   // delay that grows along the ranks
	Serial    Pattern = "serial"    // ranks that take turns: a logarithmic curve
	Groups    Pattern = "groups"    // sets of ranks that are given different work
	Irregular Pattern = "irregular" // none of these
)

// A Phase is a stretch of the run with one pattern. Times count from the first event.
type Phase struct {
	Start     float64 `json:"start_s"`
	End       float64 `json:"end_s"`
	Pattern   Pattern `json:"pattern"`
	Reason    string  `json:"reason"`
	MPIShare  float64 `json:"mpi_share"` // of all ranks' time; in a trace of tasks, the idle share
	Lost      float64 `json:"lost_s"`    // in the waits that end in it
	LateRanks []int   `json:"late_ranks"`
}

// A Late rank is one that others wait for all through a phase, because it has more work.
type Late struct {
	Rank      int     `json:"rank"`
	Host      string  `json:"host"`
	ExtraWork float64 `json:"extra_work_s"` // beyond a typical rank's
	Lost      float64 `json:"lost_s"`       // the others' waiting that is due to it, summed over them
}

// A Report explains a trace. Its lists of late ranks have the worst first.
type Report struct {
	Ranks     int     `json:"ranks"`
	Seconds   float64 `json:"duration_s"`
	Synthetic bool    `json:"synthetic"`
	Phases    []Phase `json:"phases"`
	LateRanks []int   `json:"late_ranks"`
	Late      []Late  `json:"late"`
	Lost      float64 `json:"lost_s"`          // all waiting for other ranks
	Preempted float64 `json:"preempted_share"` // of the time between calls, spent waiting for a core

	Waits        []Wait          `json:"waits"`
	CriticalPath []RankTime      `json:"critical_path"` // largest first
	PathSeconds  float64         `json:"critical_path_s"`
	Path         []waits.Segment `json:"-"`          // the critical path in the order of time, without the briefest segments
	Chains       []Chain         `json:"chains"`     // the costliest few, of three ranks or more
	Delays       []Delay         `json:"delays"`     // the costliest MostListed, in the order of time
	Unfinished   []Unfinished    `json:"unfinished"` // their time is in neither the waits nor the profile
	Profile      Profile         `json:"profile"`

	// Incomplete says that calls are missing, as Problems tells, so that a rank which is not listed may still be late.
	Incomplete bool     `json:"incomplete"`
	Problems   []string `json:"problems"`
	Notes      []string `json:"notes"`

	arrivals *waits.Arrivals
}

// IsBalanced tells whether every phase is.
func (r *Report) IsBalanced() bool {
	return !slices.ContainsFunc(r.Phases, func(p Phase) bool { return p.Pattern != Balanced })
}

// MostListed bounds every list of ranks that would otherwise grow with the trace.
const MostListed = 1024

// A Location is a function and the place in the program that calls it.
type Location struct {
	Function string      `json:"function"`
	Site     string      `json:"site"`   // "solve.c:42", "libsolve.so+0x1a2b", or ""
	Caller   string      `json:"caller"` // the function that holds the site, or ""
	Place    waits.Place `json:"-"`
}

// Brief writes "MPI_Recv solve.c:42", or "MPI_Recv in solve" where there is only an address in the place of a line.
func (l Location) Brief() string {
	if l.Caller != "" && (l.Site == "" || strings.Contains(l.Site, "+0x")) {
		return l.Function + " in " + l.Caller
	}
	return strings.TrimSpace(l.Function + " " + l.Site)
}

// A RankTime is one rank's part of some time.
type RankTime struct {
	Rank    int     `json:"rank"`
	Seconds float64 `json:"seconds"`
}

// A Wait is all the waiting of one kind at one location.
type Wait struct {
	Kind string `json:"kind"` // of a waits.Kind
	Location
	Count    int64      `json:"count"`
	Lost     float64    `json:"lost_s"`
	CausedBy []int      `json:"caused_by"`  // the ranks at which the chains of waiting begin, worst first
	Causes   []RankTime `json:"causes"`     // the same, with their parts of Lost
	Before   Location   `json:"late_at"`    // the call that the causes reached late, at the greatest cost
	Indirect float64    `json:"indirect_s"` // the part of Lost that was passed on by ranks that had waited themselves
	Longest  Moment     `json:"longest"`
}

// A Moment is a stretch of one rank's time.
type Moment struct {
	Rank  int     `json:"rank"`
	Start float64 `json:"start_s"`
	End   float64 `json:"end_s"`
}

// A Delay is a moment in which a rank worked on, markedly longer than the ranks that waited for it.
type Delay struct {
	Moment
	Lost float64 `json:"lost_s"`
}

// A Chain is ranks that wait in turn: the first holds up the second, that the third, and so on.
type Chain struct {
	Ranks  []int   `json:"ranks"`   // at most MostListed, from the start
	Length int     `json:"length"`  // in ranks
	Count  int     `json:"count"`   // how often the critical path goes this way
	Start  float64 `json:"start_s"` // of the first time
	End    float64 `json:"end_s"`   // of the last
	Lost   float64 `json:"lost_s"`  // by the ranks of the chain, in those waits
}

// Unfinished is the calls at one location that had not returned when the trace ended, as in a deadlock.
type Unfinished struct {
	Location
	Count   int     `json:"count"`
	Ranks   []int   `json:"ranks"`
	Seconds float64 `json:"time_s"`
}

// A Usage is what some calls took.
type Usage struct {
	Calls   int64   `json:"calls"`
	Seconds float64 `json:"time_s"`
	Lost    float64 `json:"lost_s"` // the part of Seconds spent waiting for another rank
	Bytes   uint64  `json:"bytes"`  // sent, received, given to collectives, or moved to and from files
}

// A RankUsage is one rank's calls at one location.
type RankUsage struct {
	Rank int `json:"rank"`
	Usage
}

// A SiteProfile is all calls at one location.
type SiteProfile struct {
	Location
	Usage
	Shortest float64 `json:"shortest_call_s"`
	Longest  float64 `json:"longest_call_s"`
	Callers  int     `json:"calling_ranks"`
	Least    float64 `json:"least_rank_s"` // the time of the calling rank that spent least there
	// ByRank has the most time first. Of a trace with more than MostListed ranks, it has only the first few.
	ByRank []RankUsage `json:"by_rank"`
}

// A FunctionProfile is all calls of one function.
type FunctionProfile struct {
	Function string `json:"function"`
	Usage
}

// A RankProfile is all calls of one rank.
type RankProfile struct {
	Rank int    `json:"rank"`
	Host string `json:"host"`
	Usage
	Work   float64 `json:"work_s"`   // between its calls
	Caused float64 `json:"caused_s"` // the others' waiting that is traced back to it
	OnPath float64 `json:"critical_path_s"`
}

// A Profile says which calls took the time. Sites and Functions have the most time first.
type Profile struct {
	Sites     []SiteProfile     `json:"sites"`
	Functions []FunctionProfile `json:"functions"`
	// Ranks is in the order of the ranks. Of more than MostListed, it has those that cause the most waiting.
	Ranks []RankProfile `json:"ranks"`
}
