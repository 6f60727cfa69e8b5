package main

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/oriel-hpc/oriel/runtime/promise"
	"github.com/oriel-hpc/oriel/trace/compare"
	"github.com/oriel-hpc/oriel/trace/report"
	"github.com/oriel-hpc/oriel/trace/spread"
	"github.com/oriel-hpc/oriel/trace/tables"
)

func newTraceReportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report TRACE [AFTER]",
		Short: "Say where the time went, on which line, and which ranks the others waited for",
		Long: `Say where the time went, on which line, and which ranks the others waited for.

The report names the pattern of each phase, traces each wait back to the rank that caused
it, follows the critical path, and profiles the calls. Under mpirun or srun, each rank
reads only its share of a recording. Given a second trace, it says what changed from the first.`,
		Example: `  oriel trace report run.trace
  oriel trace report run.trace --json
  oriel trace report run.trace -o report.html
  oriel trace report run.trace tuned.trace
  mpirun -np 9 oriel trace report run.trace`,
		Args: arguments("TRACE", "[AFTER]"),
	}
	html := cmd.Flags().StringP("output", "o", "", "also write the report, with pictures, as one HTML file at `PATH`")
	ranks := addRuntimeFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := checkHTMLPath(*html); err != nil {
			return err
		}
		rt, err := ranks.start()
		if err != nil {
			return err
		}
		if ranks.threads > 0 && len(rt.Executors()) == 1 { // this rank then does all the work, outside any task
			runtime.GOMAXPROCS(ranks.threads)
		}
		runs := make([]compare.Run, len(args))
		for i := 0; i < len(args) && err == nil; i++ {
			runs[i] = compare.Run{Path: args[i], Report: new(report.Report)}
			*runs[i].Report, err = analyzeTrace(cmd, rt, args[i])
		}
		if err = cmp.Or(err, rt.Close()); err != nil {
			return err
		}
		if err := writeHTMLReport(cmd, *html, runs); err != nil {
			return err
		}
		if len(runs) == 2 {
			c := compare.Runs(runs[0], runs[1])
			return printResult(c, func(out *printer) { printTraceComparison(out, c) })
		}
		return printResult(runs[0].Report, func(out *printer) { printTraceReport(out, runs[0].Report) })
	}
	return cmd
}

// analyzeTrace reports on the trace at path, and says what is missing from it.
func analyzeTrace(cmd *cobra.Command, rt *promise.Runtime, path string) (report.Report, error) {
	r, err := unlessStopped(cmd.Context(), func() (report.Report, error) { return spread.Analyze(cmd.Context(), rt, path) })
	logTraceProblems(path, r.Problems)
	return r, err
}

// mostRows is how many rows of each list the text has. JSON has the rest.
const mostRows = 10

func printTraceReport(out *printer, r *report.Report) {
	if r.Synthetic {
		out.Printf("synthetic: generated, not measured\n")
	}
	out.Printf("%s, %s, %s\n", counted(r.Ranks, "rank"), seconds(r.Seconds), counted(len(r.Phases), "phase"))
	for _, note := range tables.Notes(r) {
		out.Printf("note: %s\n", note)
	}
	notWorking := "in MPI"
	if len(r.CriticalPath) == 0 { // the spans are the work
		notWorking = "idle"
	}
	for _, p := range r.Phases {
		out.Printf("\n%s to %s: %s, %s %.0f%% of the time\n  %s\n", seconds(p.Start), seconds(p.End), p.Pattern, notWorking, 100*p.MPIShare, p.Reason)
	}
	printVerdict(out, r)
	printUnfinished(out, r)
	printWaits(out, r)
	printCriticalPath(out, r)
	printSiteProfile(out, r)
}

func printVerdict(out *printer, r *report.Report) {
	if len(r.Late) > 0 {
		printLateRanks(out, r)
	}
	if verdict := tables.Verdict(r); verdict != "" {
		out.Printf("\n%s\n", verdict)
	}
	for _, problem := range r.Problems {
		out.Printf("  %s\n", problem)
	}
}

func printLateRanks(out *printer, r *report.Report) {
	lost := 0.0
	for _, late := range r.Late {
		lost += late.Lost
	}
	out.Printf("\nThe others lose %s waiting for:\n", seconds(lost))
	for _, late := range r.Late[:min(len(r.Late), mostRows)] {
		host := ""
		if late.Host != "" {
			host = " on " + printable(late.Host)
		}
		out.Printf("  rank %d%s: %s lost to its %s of extra work\n", late.Rank, host, seconds(late.Lost), seconds(late.ExtraWork))
	}
	printRest(out, len(r.Late)-mostRows)
}

func printUnfinished(out *printer, r *report.Report) {
	if len(r.Unfinished) > 0 {
		out.Printf("\nThe trace ends in calls that have not returned, whose time is not counted below:\n")
	}
	for _, u := range r.Unfinished[:min(len(r.Unfinished), mostRows)] {
		out.Printf("  %s: %s for %s\n", tables.RanksIn(u), printable(u.Brief()), seconds(u.Seconds/float64(u.Count)))
	}
	printRest(out, len(r.Unfinished)-mostRows)
}

func printRest(out *printer, rows int) {
	if rows > 0 {
		out.Printf("  and %d more, which --json lists\n", rows)
	}
}

// notableWaits counts the first rows that are worth a line. A single one that is left takes no more room than saying so.
func notableWaits(waits []report.Wait) (n int) {
	for n < min(len(waits), mostRows) && (waits[n].Lost >= 0.005*waits[0].Lost || n == len(waits)-1) {
		n++
	}
	return n
}

func printWaits(out *printer, r *report.Report) {
	if len(r.Waits) == 0 {
		return
	}
	out.Printf("\nRanks wait %s in all for one another, %s of their time:\n", seconds(r.Lost), shareOfRun(r, r.Lost))
	rows, shown := table{{"", "lost", "kind", "in", "caused by", "arriving late at"}}, notableWaits(r.Waits)
	for _, w := range r.Waits[:shown] {
		lateAt := strings.TrimSuffix(w.Before.Brief(), " in "+w.Caller)
		rows.add("", seconds(w.Lost), tables.KindName(w.Kind), w.Brief(), rankShares(w.Causes, w.Lost, 3), lateAt)
	}
	out.Table(rows)
	printRest(out, len(r.Waits)-shown)
}

func printCriticalPath(out *printer, r *report.Report) {
	if len(r.CriticalPath) == 0 || r.Ranks == 1 {
		return
	}
	length := seconds(r.PathSeconds)
	if r.PathSeconds < 0.95*r.Seconds && !r.Incomplete {
		length += " between MPI_Init and MPI_Finalize"
	}
	out.Printf("\nThe critical path takes %s, on %s.\n", length, rankShares(r.CriticalPath, r.PathSeconds, 6))
	const mostChains = 5
	chains := tables.NotableChains(r)
	for i, c := range chains[:min(len(chains), mostChains)] {
		if i == 0 {
			out.Printf("Along it, ranks wait in turn:\n")
		}
		often := "once"
		if c.Count > 1 {
			often = counted(c.Count, "time")
		}
		out.Printf("  %s: %s lost, %s from %s to %s\n", tables.DescribeChain(c), seconds(c.Lost), often, seconds(c.Start), seconds(c.End))
	}
}

func printSiteProfile(out *printer, r *report.Report) {
	sites := tables.BodySites(r)
	if len(sites) == 0 {
		return
	}
	out.Printf("\nThe calls that take most time, summed over the ranks:\n")
	rows := table{{"", "time", "share", "waiting", "calls", "bytes", "most on", "call", "from"}}
	shown := min(len(sites), mostRows)
	for _, s := range sites[:shown] {
		most := fmt.Sprintf("rank %d: %s", s.ByRank[0].Rank, seconds(s.ByRank[0].Seconds))
		rows.add("", seconds(s.Seconds), shareOfRun(r, s.Seconds), seconds(s.Lost), humanize.Comma(s.Calls), humanize.IBytes(s.Bytes),
			most, callAt(s.Location), s.Caller)
	}
	if !slices.ContainsFunc(sites[:shown], func(s report.SiteProfile) bool { return s.Caller != "" }) {
		for i, row := range rows {
			rows[i] = row[:len(row)-1]
		}
	}
	out.Table(rows)
	printRest(out, len(sites)-shown)
}

// callAt writes "MPI_Recv solve.c:42".
func callAt(l report.Location) string { return strings.TrimSpace(l.Function + " " + l.Site) }

// shareOfRun writes a time as a part of all ranks' between MPI_Init and MPI_Finalize.
func shareOfRun(r *report.Report, time float64) string {
	return percent(time, tables.AllTime(r))
}

func percent(part, whole float64) string { return fmt.Sprintf("%.0f%%", 100*part/max(whole, 1e-9)) }

// rankShares writes "rank 3 (70%), 5 (20%) and others", for the first few.
func rankShares(ranks []report.RankTime, whole float64, most int) string {
	var parts []string
	rest := whole
	if len(ranks) == most+1 {
		most++
	}
	for _, r := range ranks[:min(len(ranks), most)] {
		if parts != nil && r.Seconds < 0.01*whole {
			break
		}
		parts, rest = append(parts, fmt.Sprintf("%d (%s)", r.Rank, percent(r.Seconds, whole))), rest-r.Seconds
	}
	text := english.PluralWord(len(parts), "rank", "") + " " + strings.Join(parts, ", ")
	if rest > 0.1*whole {
		text += " and others"
	}
	return text
}
