package tables

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/oriel-hpc/oriel/trace"
	"github.com/oriel-hpc/oriel/trace/report"
)

// mostChosen bounds the ranks that a row points out.
const mostChosen = 16

// Of returns the tables of waits and the profile.
// The unfinished calls come last, since in a growing recording they come and go.
func Of(r *report.Report) []Table {
	return slices.Concat(WithRows(Waits(r), Chains(r)), Profile(r), WithRows(Unfinished(r)))
}

// Profile returns the tables of where the time went.
func Profile(r *report.Report) []Table {
	return WithRows(sites(r), functions(r), ranks(r), criticalPath(r))
}

func locationColumns[T any](of func(T) report.Location) []column[T] {
	return []column[T]{
		text("function", "", func(item T) string { return of(item).Function }),
		text("site", "Where the program calls it", func(item T) string { return of(item).Site }),
		text("caller", "The function that holds the site", func(item T) string { return of(item).Caller }),
	}
}

func usageColumns[T any](whole float64, of func(T) report.Usage) []column[T] {
	return []column[T]{
		number("time", "In these calls", seconds, func(item T) float64 { return of(item).Seconds }).withBar(),
		number("share", "Of the run's time", percent, func(item T) float64 { return ratio(of(item).Seconds, whole) }),
		number("waiting", "The part of the time that is spent waiting for another rank", seconds, func(item T) float64 { return of(item).Lost }).withBar(),
		number("calls", "", count, func(item T) float64 { return float64(of(item).Calls) }),
		number("bytes", "Sent, received, given to collectives, or moved to and from files", size, func(item T) float64 { return float64(of(item).Bytes) }),
	}
}

func rankColumn[T any](of func(T) int) column[T] {
	return number("rank", "", plain, func(item T) float64 { return float64(of(item)) })
}

func chooseRank(rank int) *Choice { return &Choice{Marked: []int{rank}, Rank: &rank} }

// worstRanks returns the ranks with the most of something.
func worstRanks(usages []report.RankUsage, amount func(report.RankUsage) float64) (worst []int) {
	for _, u := range slices.SortedStableFunc(slices.Values(usages), func(a, b report.RankUsage) int { return cmp.Compare(amount(b), amount(a)) }) {
		if len(worst) < mostChosen && amount(u) > 0 {
			worst = append(worst, u.Rank)
		}
	}
	return worst
}

// Waits has a row for each kind of wait at each site.
func Waits(r *report.Report) Table {
	usages := map[report.Location][]report.RankUsage{}
	for _, site := range r.Profile.Sites {
		usages[site.Location] = site.ByRank
	}
	choose := func(w report.Wait) *Choice {
		waiting := worstRanks(usages[w.Location], func(u report.RankUsage) float64 { return u.Lost })
		return &Choice{
			Function: w.Function, Sites: []string{w.Site}, Causes: mainCauses(r, w), Marked: append([]int{w.Longest.Rank}, waiting...),
			Moment: around("the longest wait", w.Longest.Start, w.Longest.End, 1),
		}
	}
	return build("Waits", "Times are summed over ranks.", r.Waits, choose, slices.Concat(
		[]column[report.Wait]{
			number("lost", "Spent waiting for another rank to arrive", seconds, func(w report.Wait) float64 { return w.Lost }).withBar(),
			number("share", "Of all ranks' time", percent, func(w report.Wait) float64 { return ratio(w.Lost, AllTime(r)) }),
			text("kind", "", func(w report.Wait) string { return KindName(w.Kind) }),
		},
		locationColumns(func(w report.Wait) report.Location { return w.Location }),
		[]column[report.Wait]{
			text("caused by", "The ranks at which the waiting begins, and their parts of it", describeCauses),
			text("late at", "The call that they reached late, at the greatest cost", func(w report.Wait) string {
				return strings.TrimSpace(w.Before.Function + " " + w.Before.Site)
			}),
			number("waits", "", count, func(w report.Wait) float64 { return float64(w.Count) }),
			number("longest", "", seconds, func(w report.Wait) float64 { return w.Longest.End - w.Longest.Start }),
		})...)
}

// mainCauses returns the ranks to mark as late for a wait. There are none if the waiting is chance, and most ranks have their turn at causing it.
func mainCauses(r *report.Report, w report.Wait) (ranks []int) {
	for _, cause := range w.Causes {
		if cause.Seconds >= w.Causes[0].Seconds/4 {
			ranks = append(ranks, cause.Rank)
		}
	}
	if len(ranks) > 1 && (2*len(ranks) > r.Ranks || r.IsBalanced()) {
		return nil
	}
	return ranks[:min(len(ranks), mostChosen)]
}

func describeCauses(w report.Wait) string {
	const most = 3
	var parts []string
	for _, cause := range w.Causes[:min(len(w.Causes), most)] {
		parts = append(parts, fmt.Sprintf("%d (%s)", cause.Rank, percent(ratio(cause.Seconds, w.Lost))))
	}
	if len(w.Causes) > most {
		parts = append(parts, "…")
	}
	return strings.Join(parts, ", ")
}

// NotableChains leaves out the chains that are chance: those that cost little, and all of a balanced run.
func NotableChains(r *report.Report) []report.Chain {
	return slices.DeleteFunc(slices.Clone(r.Chains), func(c report.Chain) bool {
		return r.IsBalanced() || c.Lost < max(0.02*r.PathSeconds, 0.1*r.Chains[0].Lost)
	})
}

// DescribeChain writes "0 → 1 → 5", and counts the ranks of a long chain's end.
func DescribeChain(c report.Chain) string {
	const most = 16
	named := listRanks(c.Ranks[:min(len(c.Ranks), most)], most, " → ")
	if c.Length > most {
		named += " → " + count(float64(c.Length-most)) + english.PluralWord(c.Length-most, " more rank", "")
	}
	return named
}

// Chains has a row for each notable chain of ranks that wait in turn.
func Chains(r *report.Report) Table {
	choose := func(c report.Chain) *Choice {
		// A timeline has room for a few turns of a short chain, or for the start of a long one.
		turns := min(float64(c.Count), 3)
		if c.Length > mostChosen {
			turns = mostChosen / float64(c.Length)
		}
		end := c.Start + (c.End-c.Start)*turns/float64(max(c.Count, 1))
		return &Choice{Marked: c.Ranks[:min(len(c.Ranks), mostChosen)], Moment: around("the chain's start", c.Start, end, 0.05)}
	}
	return build("Chains", "Each rank holds up the next.", NotableChains(r), choose,
		number("lost", "By the chain's ranks, in these waits", seconds, func(c report.Chain) float64 { return c.Lost }).withBar(),
		number("from", "", seconds, func(c report.Chain) float64 { return c.Start }),
		number("to", "", seconds, func(c report.Chain) float64 { return c.End }),
		number("times", "How often the critical path goes this way", count, func(c report.Chain) float64 { return float64(c.Count) }),
		number("length", "", count, func(c report.Chain) float64 { return float64(c.Length) }),
		text("ranks", "", DescribeChain))
}

// Unfinished has a row for each site at which the trace ends in calls that have not returned.
func Unfinished(r *report.Report) Table {
	choose := func(u report.Unfinished) *Choice {
		return &Choice{Function: u.Function, Sites: []string{u.Site}, Marked: u.Ranks[:min(len(u.Ranks), mostChosen)]}
	}
	return build("Unfinished calls", "They have not returned, and no other table counts their time.", r.Unfinished, choose, append(
		locationColumns(func(u report.Unfinished) report.Location { return u.Location }),
		number("so far", "The mean of the calls", seconds, func(u report.Unfinished) float64 { return u.Seconds / float64(u.Count) }).withBar(),
		text("on", "", RanksIn))...)
}

// RanksIn names the ranks that are in some unfinished calls, or counts them if the report lists only some.
func RanksIn(u report.Unfinished) string {
	if u.Count > len(u.Ranks) {
		return count(float64(u.Count)) + " ranks"
	}
	return trace.NameRanks(u.Ranks)
}

const bodyNote = "Times are summed over ranks. MPI_Init and MPI_Finalize are left out."

// BodySites returns the profile's sites without those of MPI_Init and MPI_Finalize.
func BodySites(r *report.Report) []report.SiteProfile {
	return slices.DeleteFunc(slices.Clone(r.Profile.Sites), func(s report.SiteProfile) bool { return trace.StartsOrEndsMPI(s.Function) })
}

func sites(r *report.Report) Table {
	choose := func(s report.SiteProfile) *Choice {
		return &Choice{Function: s.Function, Sites: []string{s.Site}, Marked: worstRanks(s.ByRank, func(u report.RankUsage) float64 { return u.Seconds })}
	}
	return build("Sites", bodyNote, BodySites(r), choose, slices.Concat(
		locationColumns(func(s report.SiteProfile) report.Location { return s.Location }),
		usageColumns(AllTime(r), func(s report.SiteProfile) report.Usage { return s.Usage }),
		[]column[report.SiteProfile]{
			number("longest", "Of the calls", seconds, func(s report.SiteProfile) float64 { return s.Longest }),
			number("ranks", "That call from here", count, func(s report.SiteProfile) float64 { return float64(s.Callers) }),
		})...)
}

func functions(r *report.Report) Table {
	choose := func(f report.FunctionProfile) *Choice { return &Choice{Function: f.Function} }
	body := slices.DeleteFunc(slices.Clone(r.Profile.Functions), func(f report.FunctionProfile) bool { return trace.StartsOrEndsMPI(f.Function) })
	return build("Functions", bodyNote, body, choose, slices.Insert(
		usageColumns(AllTime(r), func(f report.FunctionProfile) report.Usage { return f.Usage }),
		0, text("function", "", func(f report.FunctionProfile) string { return f.Function }))...)
}

func ranks(r *report.Report) Table {
	note := "Time in calls and its share include MPI_Init and MPI_Finalize."
	if r.Ranks > report.MostListed {
		note += fmt.Sprintf(" Of %s ranks, these cause the most waiting.", count(float64(r.Ranks)))
	}
	return build("Ranks", note, r.Profile.Ranks, func(p report.RankProfile) *Choice { return chooseRank(p.Rank) }, slices.Concat(
		[]column[report.RankProfile]{
			rankColumn(func(p report.RankProfile) int { return p.Rank }),
			text("host", "", func(p report.RankProfile) string { return p.Host }),
			number("work", "Between its calls", seconds, func(p report.RankProfile) float64 { return p.Work }).withBar(),
			number("caused", "The others' waiting that is traced back to it", seconds, func(p report.RankProfile) float64 { return p.Caused }).withBar(),
		},
		usageColumns(r.Seconds, func(p report.RankProfile) report.Usage { return p.Usage }))...)
}

// RanksAt has a row for each rank that calls from a site.
func RanksAt(r *report.Report, site report.SiteProfile) Table {
	note := ""
	if len(site.ByRank) < site.Callers {
		note = fmt.Sprintf("Of %s ranks, these spend the most time here.", count(float64(site.Callers)))
	}
	choose := func(u report.RankUsage) *Choice {
		choice := chooseRank(u.Rank)
		choice.Function, choice.Sites = site.Function, []string{site.Site}
		return choice
	}
	title := strings.TrimSpace(site.Function+" "+site.Site) + " by rank"
	return build(title, note, site.ByRank, choose, slices.Insert(
		usageColumns(AllTime(r)/float64(r.Ranks), func(u report.RankUsage) report.Usage { return u.Usage }),
		0, rankColumn(func(u report.RankUsage) int { return u.Rank }))...)
}

func criticalPath(r *report.Report) Table {
	const most = 100
	return build("Critical path", "The path that sets the run's length.", r.CriticalPath, func(p report.RankTime) *Choice { return chooseRank(p.Rank) },
		rankColumn(func(p report.RankTime) int { return p.Rank }),
		number("time", "For which the path lies on this rank", seconds, func(p report.RankTime) float64 { return p.Seconds }).withBar(),
		number("share", "Of the path", percent, func(p report.RankTime) float64 { return ratio(p.Seconds, r.PathSeconds) })).First(most)
}

// Phases has a row for each phase.
func Phases(r *report.Report) Table {
	return build("Phases", "", r.Phases, nil,
		number("from", "", seconds, func(p report.Phase) float64 { return p.Start }),
		number("to", "", seconds, func(p report.Phase) float64 { return p.End }),
		text("pattern", "", func(p report.Phase) string { return string(p.Pattern) }),
		number("in calls", "Of all ranks' time", percent, func(p report.Phase) float64 { return p.MPIShare }),
		number("lost", "Spent waiting for another rank to arrive", seconds, func(p report.Phase) float64 { return p.Lost }).withBar(),
		text("reason", "", func(p report.Phase) string { return p.Reason }))
}

// Late has a row for each late rank.
func Late(r *report.Report) Table {
	const most = 20
	return build("Late ranks", "", r.Late, nil,
		rankColumn(func(l report.Late) int { return l.Rank }),
		text("host", "", func(l report.Late) string { return l.Host }),
		number("lost", "By the others, in waiting for it", seconds, func(l report.Late) float64 { return l.Lost }).withBar(),
		number("extra work", "Beyond a typical rank's", seconds, func(l report.Late) float64 { return l.ExtraWork })).First(most)
}
