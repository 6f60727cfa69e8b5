package main

import (
	"context"
	"os"
	"os/exec"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/oriel-hpc/oriel/insitu"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/mpi"
)

func newLAMMPSCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lammps -- COMMAND...",
		Short: "Run a LAMMPS script so that it can be watched and steered",
		Long: `Run an unmodified LAMMPS on an unmodified script, so that viewers, jobs and scripts can attach
to it. They get its atoms, its box and its thermo output, and can steer the variables that its fixes
read, and the targets of its thermostats and barostats.

COMMAND starts with the launcher, if there is one. It takes oriel's place, so its output, its
signals and its exit status are as usual.`,
		Example: `  oriel lammps -- lmp -in in.melt
  oriel lammps --steer T=0.1:3 -- mpirun -np 16 lmp -in in.melt`,
		Args: arguments("COMMAND..."),
	}
	var coupling insitu.LAMMPS
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.StringVar(&coupling.Name, "name", "", "write `NAME`.oriel (default: after the script, as melt for in.melt)")
	flags.StringArrayVar(&coupling.Ranges, "steer", nil, "the range of a variable, as `NAME=LOW:HIGH` (default: 0 to ten times its value); may be repeated")
	flags.StringSliceVar(&coupling.Elements, "elements", nil, "the `SYMBOLS` of the atom types, as Si,C (default: from the script's names or masses)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		coupling.Command = args
		return becomeLAMMPS(cmd.Context(), coupling)
	}
	return cmd
}

// becomeLAMMPS returns only if it fails.
func becomeLAMMPS(ctx context.Context, coupling insitu.LAMMPS) error {
	if launch, launched := mpi.DetectLaunch(os.Getenv); launched {
		return fault.Inputf("the launcher goes after --, as in 'oriel lammps -- mpirun -np %d lmp -in in.melt'", launch.Size)
	}
	if jsonOutput {
		return fault.Inputf("standard output is LAMMPS's, so there is no --json")
	}
	program, err := exec.LookPath(coupling.Command[0])
	if err != nil {
		return fault.Inputf("%w; COMMAND starts with LAMMPS's program, such as lmp, or with a launcher", err)
	}
	env, err := coupling.Env(ctx)
	if err != nil {
		return err
	}
	logf("watch it with 'oriel view %s'", coupling.Address())
	return syscall.Exec(program, coupling.Command, (&exec.Cmd{Env: append(os.Environ(), env...)}).Environ())
}
