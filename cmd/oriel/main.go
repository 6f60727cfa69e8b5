// Oriel shows and steers a parallel computation while it runs.
//
// This package holds flags and printing only. Each command is a file of its own,
// whose init function adds it to rootCommand or benchCommand.
package main

import (
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// version is set by the linker in a release build.
var version string

var rootCommand = &cobra.Command{
	Use:   "oriel",
	Short: "See and steer a parallel computation while it runs",
	Long: `Oriel renders volumes, meshes and particles, from files or a running simulation, on one
core or on many MPI ranks. It steers the simulation from a browser, submits and follows
Slurm jobs, animates a program's MPI traffic, and plans the steps that build and run it.

Results go to standard output; progress and logs go to standard error.
Exit status: 0 done, 1 failed, 2 bad usage or bad input.`,
	Example: `  oriel render density.vti -o density.png
  oriel view simulation.oriel
  mpirun --bind-to none -np 5 oriel run job.toml
  oriel submit job.toml --wait
  oriel trace record -o run.trace -- mpirun -np 16 ./app
  oriel plan run --cm study.cm -o report.html`,
	SilenceErrors:              true,
	SilenceUsage:               true,
	SuggestionsMinimumDistance: 2,
}

var benchCommand = &cobra.Command{
	Use:     "bench",
	Short:   "Measure the runtime, the renderer and the compositor",
	Example: "  mpirun --bind-to none -np 2 oriel bench latency --json",
}

func init() {
	rootCommand.PersistentFlags().BoolVar(&jsonOutput, "json", false, "print one JSON object, and nothing else, on standard output")
	rootCommand.Flags().Bool("version", false, "print the version")
	rootCommand.RunE = func(cmd *cobra.Command, args []string) error {
		if asked, _ := cmd.Flags().GetBool("version"); asked {
			return printVersion()
		}
		return chooseSubcommand(cmd, args)
	}
	rootCommand.AddCommand(benchCommand)
}

// Under a launcher, only rank 0 gets to execute, so every command is sequential code that prints once.
func main() { promise.Main(execute) }

// execute runs the command line and returns the exit status.
func execute() int {
	ctx, stop := signalContext()
	defer stop()

	started := false
	rootCommand.InitDefaultCompletionCmd()
	watchStart(rootCommand, &started)
	cmd, err := rootCommand.ExecuteContextC(ctx)
	if err != nil && !started {
		jsonOutput = asksForJSON(os.Args[1:])
		err = fault.Inputf("%w\nusage: %s\nsee '%s --help'", err, cmd.UseLine(), cmd.CommandPath())
	}
	return reportError(explainStop(ctx, err))
}

// watchStart makes every command note that it started, because cobra does not tell
// its own errors, which are all bad usage, from those of a command.
func watchStart(cmd *cobra.Command, started *bool) {
	if !cmd.Runnable() {
		cmd.RunE = chooseSubcommand
		cmd.Args = cobra.ArbitraryArgs
	}
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			*started = true
			return run(cmd, args)
		}
	}
	for _, child := range cmd.Commands() {
		watchStart(child, started)
	}
}

// chooseSubcommand answers for a command that only groups others.
func chooseSubcommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		cmd.SetOut(os.Stderr)
		_ = cmd.Help() // the error below matters more
		return fault.Inputf("'%s' needs one of the commands above", cmd.CommandPath())
	}
	cmd.SuggestionsMinimumDistance = rootCommand.SuggestionsMinimumDistance
	if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
		return fault.Inputf("unknown command %q; did you mean '%s %s'?", args[0], cmd.CommandPath(), near[0])
	}
	return fault.Inputf("unknown command %q; see '%s --help'", args[0], cmd.CommandPath())
}

func printVersion() error {
	result := struct {
		Version string `json:"version"`
	}{version}
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		result.Version = info.Main.Version
	}
	return printResult(result, func(out *printer) { out.Printf("oriel %s\n", result.Version) })
}
