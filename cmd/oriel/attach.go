package main

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/slurm"
)

func newAttachCommand() *cobra.Command {
	var route slurm.Route
	var wait, script bool
	cmd := &cobra.Command{
		Use:   "attach JOBID",
		Short: "Print the link of a Slurm job's viewer, and the ssh line that reaches it",
		Example: `  oriel submit job.toml --view
  oriel attach 1234 --wait --login me@login.example.org`,
		Args:              arguments("JOBID"),
		ValidArgsFunction: queuedJobs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if filepath.Ext(args[0]) == ".oriel" {
				return fault.Inputf("attach takes a Slurm job's id; to watch a simulation, use 'oriel view %s'", args[0])
			}
			if script {
				entrance, err := slurm.FindEntrance(cmd.Context(), args[0], wait, note)
				if err != nil {
					return err
				}
				return printResult(entrance, func(out *printer) { out.Printf("%s\n", entrance.Session+entrance.Simulation) })
			}
			a, err := slurm.Attach(cmd.Context(), args[0], route)
			if wait && errors.Is(err, slurm.ErrNoViewerYet) {
				logf("waiting for job %s to serve a viewer", args[0])
				a, err = slurm.AwaitViewer(cmd.Context(), args[0], route)
			}
			if err != nil {
				return err
			}
			return printResult(a, func(out *printer) {
				out.Printf("On your own computer, run\n\n  %s\n\nand open\n\n  %s\n", a.SSH, a.URL)
				if here, _ := os.Hostname(); here == a.Host && route.Port == 0 {
					out.Printf("\nIn a browser on this machine, the link needs no ssh.\n")
				}
			})
		},
	}
	cmd.Flags().StringVar(&route.Login, "login", "", "this login node, as `[USER@]HOST`, the way your computer reaches it (default: its host name)")
	cmd.Flags().Uint16Var(&route.Port, "port", 0, "the `PORT` to use on your computer (default: the viewer's)")
	cmd.Flags().BoolVar(&wait, "wait", false, "wait until the job serves a viewer")
	cmd.Flags().BoolVar(&script, "script", false, "print the file by which a Python script joins the job, in the place of the link")
	return cmd
}
