package main

import (
	"github.com/spf13/cobra"

	"github.com/oriel-hpc/oriel/runtime/promise"
	"github.com/oriel-hpc/oriel/slurm"
)

// newTryLaunchCommand is for the scripts of 'oriel submit'.
func newTryLaunchCommand() *cobra.Command {
	return &cobra.Command{
		Use:    slurm.TrialCommand,
		Short:  "Fail unless the launcher's ranks find each other",
		Hidden: true,
		Args:   arguments(),
		RunE: func(*cobra.Command, []string) error {
			rt, err := promise.Start(promise.Config{})
			if err != nil {
				return err
			}
			return rt.Close()
		},
	}
}
