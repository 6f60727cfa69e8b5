// Package report splits a trace into phases, names the pattern of each, and finds the ranks that others wait for.
//
// It reasons about work, the time between a rank's MPI calls, more than about time in them. Waiting spreads
// from rank to rank and swells on a busy machine, while work stays with the rank that has too much of it.
package report

import (
	"cmp"
	"slices"

	"github.com/oriel-hpc/oriel/trace"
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
	LateRanks []int   `json:"late_ranks"`
}

// A Late rank is one that others wait for.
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
	Lost      float64 `json:"lost_s"`
	Preempted float64 `json:"preempted_share"` // of the time between calls, spent waiting for a core

	Waits        []Wait          `json:"waits"`
	CriticalPath []RankTime      `json:"critical_path"` // largest first
	Path         []waits.Segment `json:"-"`             // the critical path in the order of time
	Chains       []Chain         `json:"chains"`        // the costliest few, of three ranks or more
	Delays       []Delay         `json:"delays"`        // the costliest MostListed, in the order of time
	Profile      Profile         `json:"profile"`

	// Incomplete says that calls are missing, as Problems tells, so that a rank which is not listed may still be late.
	Incomplete bool     `json:"incomplete"`
	Problems   []string `json:"problems"`
	Notes      []string `json:"notes"`
}

// Analyze reports on t.
func Analyze(t *trace.Trace) Report {
	r := Report{
		Ranks: t.Ranks, Seconds: trace.Seconds(t.Duration), Synthetic: t.Synthetic, Phases: []Phase{}, LateRanks: []int{}, Late: []Late{},
		Problems: append([]string{}, t.Problems...), Notes: append([]string{}, t.Notes...),
	}
	p := newProfile(t)
	if silent := p.silentRanks(); len(r.Problems) == 0 && len(silent) > 0 {
		r.Problems = append(r.Problems, trace.NameRanks(silent)+": all calls are missing")
	}
	r.Incomplete = len(r.Problems) > 0
	if len(p.ranks) == 0 {
		return r
	}
	rounds := p.rounds()
	whole := newSpan(p, rounds)
	r.Preempted = whole.preemptedShare()
	p.whole = whole.total
	byRank := map[int]Late{}
	for _, s := range findPhases(p, rounds) {
		phase := Phase{
			Start: trace.Seconds(s.from), End: trace.Seconds(s.to), Pattern: s.pattern, Reason: s.reason,
			MPIShare: s.waitingShare(), LateRanks: []int{},
		}
		if r.Incomplete && s.pattern == Balanced {
			phase.Reason = "as far as this incomplete trace shows, " + phase.Reason
		}
		for _, late := range s.blame() {
			phase.LateRanks = append(phase.LateRanks, late.Rank)
			late.ExtraWork += byRank[late.Rank].ExtraWork
			late.Lost += byRank[late.Rank].Lost
			byRank[late.Rank] = late
		}
		r.Phases = append(r.Phases, phase)
	}
	// MPI_Init and MPI_Finalize belong to no pattern, and go with their neighbours. A deadlock or a lost stretch does not.
	if r.Phases[0].Start = 0; !p.endsEarly {
		r.Phases[len(r.Phases)-1].End = r.Seconds
	}
	for _, late := range byRank {
		r.Late = append(r.Late, late)
	}
	slices.SortFunc(r.Late, worstFirst)
	for _, late := range r.Late {
		r.LateRanks, r.Lost = append(r.LateRanks, late.Rank), r.Lost+late.Lost
	}
	return r
}

func worstFirst(a, b Late) int {
	return cmp.Or(cmp.Compare(b.Lost, a.Lost), cmp.Compare(a.Rank, b.Rank))
}
