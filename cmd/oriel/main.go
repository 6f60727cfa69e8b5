// Oriel shows and steers a parallel computation while it runs.
//
// This package holds flags and printing only. newRootCommand lists the commands, each of which has a file of its own.
package main

import (
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/oriel-hpc/oriel/runtime/promise"
)

// version is set by the linker in a release build.
var version string

// Under a launcher, only rank 0 gets to execute, so every command is sequential code that prints once.
func main() { promise.Main(execute) }

// execute runs the command line and returns the exit status.
func execute() int {
	postponeFirstCollection()
	ctx, stop := signalContext()
	defer stop()

	root := newRootCommand()
	started := watchStart(root)
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !*started {
		jsonOutput = asksForJSON(os.Args[1:])
		err = badUsage(cmd, err)
	}
	return reportError(explainStop(ctx, err))
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "oriel",
		Short: "See and steer a parallel computation while it runs",
		Long: `Oriel renders volumes, meshes and particles, from files or a running simulation, on one
core or on many MPI ranks. It steers the simulation from a browser, submits and follows
Slurm jobs, animates a program's MPI traffic, and plans the steps that build and run it.

Results go to standard output; progress and logs go to standard error.
Exit status: 0 done, 1 failed, 2 bad usage or bad input.`,
		Example: `  oriel render density.vti -o density.png
  oriel view heat.oriel
  mpirun --bind-to none -np 5 oriel run job.toml
  oriel submit job.toml --wait
  oriel trace record -o run.trace -- mpirun -np 16 ./app
  oriel plan run --cm study.cm -o build/report.txt`,
		Args:          cobra.ArbitraryArgs,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentFlags().BoolVar(&jsonOutput, "json", false, "print one JSON object, and nothing else, on standard output")
	showVersion := root.Flags().Bool("version", false, "print the version")
	root.RunE = func(cmd *cobra.Command, args []string) error {
		if *showVersion {
			return printVersion()
		}
		return chooseSubcommand(cmd, args)
	}

	cobra.EnableCommandSorting = false
	addGroup(root, "Pictures", newRenderCommand(), newViewCommand(), newRunCommand(), newServeCommand(), newInfoCommand(), newExampleCommand())
	addGroup(root, "Slurm", newSubmitCommand(), newStatusCommand(), newAttachCommand(), newCancelCommand())
	addGroup(root, "Tools", newLAMMPSCommand(), newTraceCommand(), newPlanCommand(), newBenchCommand(), newDoctorCommand(), newCompletionCommand())
	root.AddCommand(newTryLaunchCommand())
	root.SetHelpCommandGroupID("Tools")
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title + " commands:"})
	for _, cmd := range commands {
		cmd.GroupID = title
		root.AddCommand(cmd)
	}
}

func printVersion() error {
	shown := version
	if info, ok := debug.ReadBuildInfo(); ok && shown == "" {
		shown = info.Main.Version
	}
	return printResult(map[string]string{"version": shown}, func(out *printer) { out.Printf("oriel %s\n", shown) })
}
