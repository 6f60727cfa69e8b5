package main

import (
	"github.com/spf13/cobra"

	"github.com/oriel-hpc/oriel/trace"
	"github.com/oriel-hpc/oriel/trace/report"
)

func newTraceReportCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "report TRACE",
		Short:   "Name the pattern of each phase, and the ranks that others wait for",
		Example: "  oriel trace report run.trace",
		Args:    arguments("TRACE"),
		RunE: withTrace(func(cmd *cobra.Command, t *trace.Trace) error {
			r, err := unlessStopped(cmd.Context(), func() (report.Report, error) { return report.Analyze(t), nil })
			if err != nil {
				return err
			}
			return printResult(r, func(out *printer) { printTraceReport(out, r) })
		}),
	}
}

func printTraceReport(out *printer, r report.Report) {
	if r.Synthetic {
		out.Printf("synthetic: generated, not measured\n")
	}
	out.Printf("%s, %s, %s\n", counted(r.Ranks, "rank"), seconds(r.Seconds), counted(len(r.Phases), "phase"))
	for _, note := range r.Notes {
		out.Printf("note: %s\n", note)
	}
	if r.Preempted > 0.1 {
		out.Printf("note: the ranks shared cores, and waited for one during %.0f%% of their work; the report allows for that\n", 100*r.Preempted)
	}
	for _, p := range r.Phases {
		out.Printf("\n%s to %s: %s, waiting %.0f%% of the time\n  %s\n", seconds(p.Start), seconds(p.End), p.Pattern, 100*p.MPIShare, p.Reason)
	}
	if len(r.Late) > 0 {
		printLateRanks(out, r)
	}
	switch {
	case r.Incomplete:
		out.Printf("\nThe trace is incomplete, so any rank may be late without being named here:\n")
		for _, problem := range r.Problems {
			out.Printf("  %s\n", problem)
		}
	case len(r.Phases) == 0:
		out.Printf("\nThe trace has no calls to judge.\n")
	case len(r.Late) == 0:
		out.Printf("\nNo rank is late.\n")
	}
}

func printLateRanks(out *printer, r report.Report) {
	const shown = 10
	out.Printf("\nThe others lose %s in all, waiting for:\n", seconds(r.Lost))
	for _, late := range r.Late[:min(len(r.Late), shown)] {
		host := ""
		if late.Host != "" {
			host = " on " + printable(late.Host)
		}
		out.Printf("  rank %d%s: %s lost to its %s of extra work\n", late.Rank, host, seconds(late.Lost), seconds(late.ExtraWork))
	}
	if more := len(r.Late) - shown; more > 0 {
		out.Printf("  and %d more, which --json lists\n", more)
	}
}
