package main

import (
	"cmp"
	"maps"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/oriel-hpc/oriel/trace"
)

func newTraceInfoCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "info TRACE",
		Short:   "Count a trace's ranks, calls, call sites, messages and bytes",
		Example: "  oriel trace info run.trace --json",
		Args:    arguments("TRACE"),
		RunE: withTrace(func(_ *cobra.Command, t *trace.Trace) error {
			summary := t.Summary()
			return printResult(summary, func(out *printer) { printTraceSummary(out, summary) })
		}),
	}
}

func printTraceSummary(out *printer, s trace.Summary) {
	if s.Synthetic {
		out.Printf("synthetic: generated, not measured\n")
	}
	out.Printf("%s, %s in %v\n%s, %s\n", counted(s.Ranks, "rank"), counted(s.Events, "call"), seconds(s.Seconds),
		counted(s.Messages, "message"), humanize.IBytes(s.Bytes))
	for _, note := range s.Notes {
		out.Printf("note: %s\n", note)
	}
	functions := table{{"function", "calls", "time on all ranks"}}
	for _, name := range slices.SortedFunc(maps.Keys(s.Calls), func(a, b string) int {
		return cmp.Or(cmp.Compare(s.CallTime[b], s.CallTime[a]), cmp.Compare(a, b))
	}) {
		functions.add(name, humanize.Comma(s.Calls[name]), seconds(s.CallTime[name]))
	}
	out.Printf("\n")
	out.Table(functions)
	printFirstRows(out, table{{"call site", "calls", "time on all ranks"}}, s.Sites, func(rows *table, site trace.SiteSummary) {
		rows.add(site.String(), humanize.Comma(site.Calls), seconds(site.Seconds))
	})
	printFirstRows(out, table{{"communicator", "size", "ranks"}}, s.Comms, func(rows *table, comm trace.CommSummary) {
		rows.add(comm.Name, humanize.Comma(int64(comm.Size)), comm.Members)
	})
}

func printFirstRows[T any](out *printer, rows table, items []T, add func(*table, T)) {
	const shown = 20
	if len(items) == 0 {
		return
	}
	for _, item := range items[:min(len(items), shown)] {
		add(&rows, item)
	}
	out.Printf("\n")
	out.Table(rows)
	if more := len(items) - shown; more > 0 {
		out.Printf("and %s more, which --json lists\n", humanize.Comma(int64(more)))
	}
}
