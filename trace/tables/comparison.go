package tables

import (
	"fmt"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/trace"
	"github.com/oriel-hpc/oriel/trace/compare"
)

// HeadlineOfComparison says how the length of the run and the waiting changed.
func HeadlineOfComparison(c *compare.Comparison) string {
	before, after := bodySeconds(c.Before), bodySeconds(c.After)
	return fmt.Sprintf("Without starting and ending MPI, the run takes %s, against %s before (%s). A rank waits %s for others, against %s.",
		seconds(after), seconds(before), signed(percent)(ratio(after-before, before)), seconds(c.After.PerRank.Lost), seconds(c.Before.PerRank.Lost))
}

func bodySeconds(r compare.Run) float64 { return AllTime(r.Report) / float64(r.Ranks) }

func inBody(all []compare.Difference) []compare.Difference {
	return slices.DeleteFunc(slices.Clone(all), func(d compare.Difference) bool { return trace.StartsOrEndsMPI(d.Function) })
}

// OfComparison returns the tables of what changed, leaving out those without rows.
func OfComparison(c *compare.Comparison) []Table {
	const note = "Times are means over all ranks, and the largest change comes first."
	function := text("function", "", func(d compare.Difference) string { return d.Function })
	kind := text("kind", "", func(d compare.Difference) string { return KindName(d.Kind) })
	site := text("site", "Before, and after if it has moved", describeSites)
	caller := text("caller", "The function that holds the site", func(d compare.Difference) string { return d.Caller })
	change := number("change", "", signed(seconds), func(d compare.Difference) float64 { return d.Change }).withBar()
	time := sideColumns("before", "after", seconds, func(s *compare.Side) float64 { return s.Seconds })
	calls := sideColumns("calls before", "calls after", count, func(s *compare.Side) float64 { return s.Calls })
	causes := text("caused by", "The rank that causes the most of it, before and after", func(d compare.Difference) string {
		cause := func(s *compare.Side) string {
			if s == nil || len(s.CausedBy) == 0 {
				return "none"
			}
			return fmt.Sprint(s.CausedBy[0])
		}
		return beforeAndAfter(cause(d.Before), cause(d.After))
	})
	type columns = []column[compare.Difference]
	return WithRows(
		totals(c),
		build("Waits", note, c.Waits, nil, slices.Concat(columns{change}, time, columns{kind, function, site, caller, causes})...),
		build("Sites", note, inBody(c.Sites), nil, slices.Concat(columns{change}, time, columns{function, site, caller}, calls)...),
		build("Functions", note, inBody(c.Functions), nil, slices.Concat(columns{change}, time, columns{function}, calls)...),
	)
}

func sideColumns(before, after string, format func(float64) string, of func(*compare.Side) float64) []column[compare.Difference] {
	cell := func(s *compare.Side) Cell {
		if s == nil {
			return Cell{Text: "–"}
		}
		return Cell{Text: format(of(s)), Value: of(s)}
	}
	return []column[compare.Difference]{
		{Column: Column{Title: before, Numeric: true}, cell: func(d compare.Difference) Cell { return cell(d.Before) }},
		{Column: Column{Title: after, Numeric: true}, cell: func(d compare.Difference) Cell { return cell(d.After) }},
	}
}

func describeSites(d compare.Difference) string {
	switch d.Match {
	case compare.New:
		return strings.TrimSpace(d.After.Site + " (new)")
	case compare.Gone:
		return strings.TrimSpace(d.Before.Site + " (gone)")
	}
	return beforeAndAfter(d.Before.Site, d.After.Site)
}

func beforeAndAfter(before, after string) string {
	if before == after {
		return before
	}
	return before + " → " + after
}

func totals(c *compare.Comparison) Table {
	t := Table{Title: "Totals", Note: "A rank's amounts are means over all ranks.", Columns: []Column{{Title: "of"}, {Title: "before"}, {Title: "after"}, {Title: "change"}}}
	add := func(name string, format func(float64) string, of func(compare.Run) float64) {
		before, after := of(c.Before), of(c.After)
		change := signed(format)(after - before)
		if before != 0 && after != before {
			change += " (" + signed(percent)((after-before)/before) + ")"
		}
		t.Rows = append(t.Rows, Row{Cells: []Cell{{Text: name}, {Text: format(before)}, {Text: format(after)}, {Text: change}}})
	}
	add("ranks", count, func(r compare.Run) float64 { return float64(r.Ranks) })
	add("the whole run", seconds, func(r compare.Run) float64 { return r.Seconds })
	add("its critical path", seconds, bodySeconds)
	add("a rank's time in calls", seconds, func(r compare.Run) float64 { return r.PerRank.Seconds })
	add("a rank's waiting", seconds, func(r compare.Run) float64 { return r.PerRank.Lost })
	add("a rank's calls", count, func(r compare.Run) float64 { return r.PerRank.Calls })
	add("a rank's bytes", size, func(r compare.Run) float64 { return r.PerRank.Bytes })
	late := func(r compare.Run) Cell {
		if len(r.LateRanks) == 0 {
			return Cell{Text: "none found"}
		}
		return Cell{Text: listRanks(r.LateRanks, 5, ", ")}
	}
	t.Rows = append(t.Rows, Row{Cells: []Cell{{Text: "late ranks"}, late(c.Before), late(c.After), {}}})
	return t
}
