package doctor

import (
	"fmt"
	"slices"

	"github.com/oriel-hpc/oriel/internal/launcher"
)

func checkMPI(library launcher.MPI, launchers []launcher.Launcher) []Finding {
	if library.Family == launcher.None {
		none := Finding{"mpi", Note, "not built in; ranks are embedded in one process (--ranks N)",
			"for more than one node, install Open MPI or MPICH, or load its module, and run 'make build'"}
		if len(launchers) > 0 {
			none.Level = Problem
			none.Fix = fmt.Sprintf("%s cannot start this binary; with MPI's compiler mpicc on PATH, run 'make build'", launchers[0].Name)
		}
		return []Finding{none}
	}
	findings := []Finding{{Topic: "mpi", Level: OK, Found: library.String()}}
	right := slices.IndexFunc(launchers, func(l launcher.Launcher) bool { return l.Starts(library) })
	if library.Product == launcher.CrayMPICH {
		return findings // it comes with no mpirun
	}
	if right < 0 {
		findings = append(findings, Finding{"launcher", Problem, "no mpirun of " + library.String() + " on PATH",
			"load the module that oriel was built with, or rebuild with 'make build'; in a Slurm job, srun may do"})
	}
	for i, l := range launchers {
		f := Finding{Topic: "launcher", Level: OK, Found: fmt.Sprintf("%s (%s) matches", l.Path, l.MPI)}
		if !l.Starts(library) {
			f.Level, f.Found = Note, fmt.Sprintf("%s (%s) does not match", l.Path, l.MPI)
		}
		if i == 0 && right > 0 {
			f.Level, f.Fix = Problem, fmt.Sprintf("start oriel with %s, not %s", launchers[right].Name, l.Name)
		}
		findings = append(findings, f)
	}
	return findings
}
