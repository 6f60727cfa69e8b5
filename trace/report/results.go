package report

import "github.com/oriel-hpc/oriel/trace/waits"

// MostListed bounds every list of ranks that would otherwise grow with the trace.
const MostListed = 1024

// A Location is a function and the place in the program that calls it.
type Location struct {
	Function string      `json:"function"`
	Site     string      `json:"site"`   // "solve.c:42", "libsolve.so+0x1a2b", or ""
	Caller   string      `json:"caller"` // the function that holds the site, or ""
	Place    waits.Place `json:"-"`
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
	Before   Location   `json:"late_at"`    // the call that the causes most often reached late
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
	Ranks  []int   `json:"ranks"`  // at most MostListed, from the start
	Length int     `json:"length"` // in ranks
	Start  float64 `json:"start_s"`
	End    float64 `json:"end_s"`
	Lost   float64 `json:"lost_s"` // by the ranks of the chain, in those waits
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
