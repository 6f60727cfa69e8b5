// Package compare sets the reports of two runs side by side.
//
// Amounts are means over a run's ranks, so that runs of different sizes can be compared.
package compare

import (
	"cmp"
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/trace"
	"github.com/oriel-hpc/oriel/trace/report"
)

// A Comparison is what changed from one run to another. Its lists have the largest change first.
type Comparison struct {
	Before    Run          `json:"before"`
	After     Run          `json:"after"`
	Change    Change       `json:"change"`
	Waits     []Difference `json:"waits"`
	Sites     []Difference `json:"sites"` // none unless both runs have sites
	Functions []Difference `json:"functions"`
	Notes     []string     `json:"notes"`
}

// A Run is the whole report of one run.
type Run struct {
	Path string `json:"path"`
	*report.Report
	PerRank Amounts `json:"per_rank"` // without the calls that start and end MPI
}

// A Change is after less before.
type Change struct {
	Seconds float64 `json:"duration_s"`
	Lost    float64 `json:"lost_per_rank_s"`
}

// Amounts are those of calls, or of waits, divided by the run's ranks.
type Amounts struct {
	Calls   float64 `json:"calls"`
	Seconds float64 `json:"time_s"`
	Lost    float64 `json:"lost_s"`
	Bytes   float64 `json:"bytes"`
}

func (a *Amounts) add(u report.Usage, ranks int) {
	n := float64(ranks)
	*a = Amounts{a.Calls + float64(u.Calls)/n, a.Seconds + u.Seconds/n, a.Lost + u.Lost/n, a.Bytes + float64(u.Bytes)/n}
}

// A Match says how a site of one run was found in the other.
type Match string

// The matches.
const (
	Same  Match = "same"
	Moved Match = "moved"
	New   Match = "new"
	Gone  Match = "gone"
)

// A Difference is one kind of wait, one site or one function in both runs.
type Difference struct {
	Kind     string  `json:"kind,omitempty"` // of a wait
	Function string  `json:"function"`
	Caller   string  `json:"caller"`
	Match    Match   `json:"match"`
	Before   *Side   `json:"before"` // nil if it is not in that run
	After    *Side   `json:"after"`
	Change   float64 `json:"change_s"`
}

// A Side is a difference's part in one run.
type Side struct {
	Site string `json:"site"`
	Amounts
	CausedBy []int `json:"caused_by,omitempty"` // of a wait
}

// Runs compares two runs, of which only Path and Report need be set.
func Runs(before, after Run) *Comparison {
	c := &Comparison{Before: before, After: after, Notes: []string{}}
	bySite := hasSites(before.Report) && hasSites(after.Report)
	if !bySite && (hasSites(before.Report) || hasSites(after.Report)) {
		c.Notes = append(c.Notes, "only one of the runs has call sites, so waits are compared by function")
	}
	if before.Ranks != after.Ranks {
		c.Notes = append(c.Notes, "the runs differ in their numbers of ranks, so a rank's number may stand for another part of the work")
	}
	var places [2]map[report.Location]*place
	if bySite {
		places = matchSites(before.Profile.Sites, after.Profile.Sites)
	}
	var waits, sites, functions ledger
	for side, run := range []*Run{&c.Before, &c.After} {
		if run.Incomplete {
			c.Notes = append(c.Notes, run.Path+" is incomplete, so some of the change may be calls that are missing")
		}
		for _, f := range run.Profile.Functions {
			if !trace.StartsOrEndsMPI(f.Function) {
				run.PerRank.add(f.Usage, run.Ranks)
			}
			functions.entry(key{function: f.Function}, side).add(f.Usage, run.Ranks)
		}
		run.PerRank.Lost = run.Lost / float64(run.Ranks)
		for _, s := range run.Profile.Sites {
			if bySite {
				sites.entry(key{function: s.Function, place: places[side][s.Location]}, side).add(s.Usage, run.Ranks)
			}
		}
		for _, w := range run.Waits {
			entry := waits.entry(key{w.Kind, w.Function, places[side][w.Location]}, side)
			entry.add(report.Usage{Calls: w.Count, Seconds: w.Lost, Lost: w.Lost}, run.Ranks)
			if entry.CausedBy == nil { // where sites are merged, the first is the worst
				entry.CausedBy = w.CausedBy
			}
		}
	}
	c.Change = Change{after.Seconds - before.Seconds, c.After.PerRank.Lost - c.Before.PerRank.Lost}
	c.Waits, c.Sites, c.Functions = waits.differences(), sites.differences(), functions.differences()
	return c
}

func hasSites(r *report.Report) bool {
	return slices.ContainsFunc(r.Profile.Sites, func(s report.SiteProfile) bool { return s.Site != "" })
}

// A ledger gathers both runs' amounts under keys that they share.
type ledger struct {
	keys  []key
	sides map[key]*[2]*Side
}

type key struct {
	kind, function string
	place          *place // nil where sites do not count
}

func (l *ledger) entry(k key, side int) *Side {
	if l.sides == nil {
		l.sides = map[key]*[2]*Side{}
	}
	if l.sides[k] == nil {
		l.keys, l.sides[k] = append(l.keys, k), new([2]*Side)
	}
	if l.sides[k][side] == nil {
		l.sides[k][side] = &Side{}
	}
	return l.sides[k][side]
}

func (l *ledger) differences() []Difference {
	all := []Difference{}
	for _, k := range l.keys {
		sides := *l.sides[k]
		d := Difference{Kind: k.kind, Function: k.function, Match: Same}
		for side := 0; side < 2 && k.place != nil; side++ {
			if site := k.place[side]; site != nil {
				// A site that is still there, and no longer waits, is not gone.
				sides[side] = cmp.Or(sides[side], &Side{})
				sides[side].Site, d.Caller = site.Site, site.Caller
			}
		}
		switch d.Before, d.After = sides[0], sides[1]; {
		case d.Before == nil:
			d.Match, d.Change = New, d.After.Seconds
		case d.After == nil:
			d.Match, d.Change = Gone, -d.Before.Seconds
		default:
			if d.Change = d.After.Seconds - d.Before.Seconds; d.Before.Site != d.After.Site {
				d.Match = Moved
			}
		}
		all = append(all, d)
	}
	slices.SortStableFunc(all, func(a, b Difference) int { return cmp.Compare(math.Abs(b.Change), math.Abs(a.Change)) })
	return all
}
