package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/oriel-hpc/oriel/doctor"
	"github.com/oriel-hpc/oriel/mpi"
)

func newDoctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Say what MPI, launcher, GPU and Slurm are found, and what to fix",
		Long: `Say what MPI, launcher, GPU and Slurm are found, and what to fix.

The exit status is 0 whatever is found; with --json, "ok" is false if there is a problem.`,
		Example: "  oriel doctor\n  srun --ntasks=1 oriel doctor    # on a compute node",
		Args:    arguments(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return printFindings(doctor.Examine(cmd.Context(), mpi.Library()))
		},
	}
}

func printFindings(findings []doctor.Finding) error {
	ok := !slices.ContainsFunc(findings, func(f doctor.Finding) bool { return f.Level == doctor.Problem })
	return printResult(map[string]any{"ok": ok, "findings": findings}, func(out *printer) {
		indent := "\n" + strings.Repeat(" ", 19)
		for _, f := range findings {
			out.Printf("%-8s %-9s %s", f.Level, f.Topic, strings.ReplaceAll(f.Found, "\n", indent))
			if f.Fix != "" {
				out.Printf("%s%s", indent, f.Fix)
			}
			out.Printf("\n")
		}
	})
}
