package main

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/trace"
	"github.com/oriel-hpc/oriel/trace/tracefile"
)

var traceCommand = &cobra.Command{
	Use:   "trace",
	Short: "Record, animate and explain a program's MPI communication",
	Long: `Record, animate and explain a program's MPI communication.

A TRACE is a recording's folder, an OTF2 archive (Score-P, EZTrace) or a Chrome JSON file.`,
	Example: `  oriel trace record -o run.trace -- mpirun -np 16 ./app
  oriel trace report run.trace
  oriel trace view run.trace`,
}

func init() {
	traceCommand.AddCommand(newTraceInfoCommand(), newTraceExportCommand())
	rootCommand.AddCommand(traceCommand)
}

// withTrace opens the trace that a command names, and says what is missing from it.
func withTrace(use func(*cobra.Command, *trace.Trace) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		t, err := tracefile.Open(args[0])
		if err != nil {
			return err
		}
		defer t.Close()
		logTraceProblems(args[0], t.Problems)
		return use(cmd, t)
	}
}

func logTraceProblems(path string, problems []string) {
	for _, problem := range problems {
		logf("%s is incomplete: %s", path, problem)
	}
}

func newTraceInfoCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "info TRACE",
		Short:   "Count a trace's ranks, calls, messages and bytes",
		Example: "  oriel trace info scorep-run/traces.otf2 --json",
		Args:    cobra.ExactArgs(1),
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
	out.Printf("%s, %s in %v\n%s, %s\n", counted(int64(s.Ranks), "rank"), counted(s.Events, "call"), roundSeconds(s.Seconds),
		counted(s.Messages, "message"), humanize.IBytes(s.Bytes))
	for _, note := range s.Notes {
		out.Printf("note: %s\n", note)
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	row := func(cells ...string) { _, _ = table.Write([]byte(cells[0] + "\t" + cells[1] + "\t" + cells[2] + "\n")) }
	row("\nfunction", "calls", "time on all ranks")
	for _, name := range slices.SortedFunc(maps.Keys(s.Calls), func(a, b string) int {
		return cmp.Or(cmp.Compare(s.CallTime[b], s.CallTime[a]), cmp.Compare(a, b))
	}) {
		row(trace.Printable(name), humanize.Comma(s.Calls[name]), roundSeconds(s.CallTime[name]))
	}
	const mostComms = 20
	for i, comm := range s.Comms[:min(len(s.Comms), mostComms)] {
		if i == 0 {
			row("\ncommunicator", "size", "ranks")
		}
		row(trace.Printable(comm.Name), humanize.Comma(int64(comm.Size)), comm.Members)
	}
	if more := len(s.Comms) - mostComms; more > 0 {
		row("and "+humanize.Comma(int64(more))+" more, which --json lists", "", "")
	}
	_ = table.Flush() // out keeps the error
}

func counted(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(n) + " " + noun
}

func roundSeconds(s float64) string { return trace.FormatTime(s * float64(time.Second)) }

// traceOutput is the result of a command that writes a trace.
type traceOutput struct {
	Path string `json:"path"`
	trace.Summary
}

func printTraceOutput(path string, s trace.Summary) error {
	return printResult(traceOutput{path, s}, func(out *printer) { out.Printf("%s\n", path) })
}

func addTraceOutputFlag(cmd *cobra.Command, usage string) *string {
	out := cmd.Flags().StringP("output", "o", "", usage)
	_ = cmd.MarkFlagRequired("output") // the flag exists
	return out
}

func newTraceExportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export TRACE -o OUT",
		Short: "Write a trace as OTF2, or as JSON for Perfetto",
		Example: `  oriel trace export run.trace -o run.otf2
  oriel trace export run.trace -o run.json.gz`,
		Args: cobra.ExactArgs(1),
	}
	out := addTraceOutputFlag(cmd, "`OUT` is NAME.otf2, NAME.json, NAME.json.gz, or a folder for traces.otf2")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		path, err := tracefile.ExportPath(*out)
		if err != nil {
			return err
		}
		return withTrace(func(cmd *cobra.Command, t *trace.Trace) error {
			if isSameFile(t.Path, path) {
				return fault.Inputf("%s is the trace itself: choose another name", path)
			}
			if err := tracefile.Export(cmd.Context(), t, path); err != nil {
				return err
			}
			return printTraceOutput(path, t.Summary())
		})(cmd, args)
	}
	return cmd
}

func isSameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
