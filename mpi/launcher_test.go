package mpi

import (
	"fmt"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/internal/launcher"
)

// environment stands in for os.Getenv; settings are NAME=VALUE, with white space between them.
func environment(settings string) func(string) string {
	values := map[string]string{}
	for setting := range strings.FieldsSeq(settings) {
		name, value, _ := strings.Cut(setting, "=")
		values[name] = value
	}
	return func(name string) string { return values[name] }
}

func TestTheRemedySuitsTheMPI(t *testing.T) {
	t.Setenv(launcher.IntelPMILibrary, "")
	const step = "SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=4 "
	for _, c := range []struct{ product, env, want string }{
		{"", step, "use 'srun --mpi=pmi2'"},
		{"", step + "PMI_RANK=1", "'srun --mpi=list'"},
		{"", "PMIX_RANK=1", "use MPICH's own mpirun (mpirun.mpich on Debian)"},
		{launcher.MVAPICH, "PMIX_RANK=1", "use MVAPICH's own mpirun"},
		{launcher.IntelMPI, step, "libpmi2.so in I_MPI_PMI_LIBRARY"},
		{launcher.CrayMPICH, step, "use 'srun --mpi=cray_shasta'"},
	} {
		launch, _ := DetectLaunch(environment(c.env))
		if err := launch.mismatch(launcher.MPI{Family: launcher.MPICH, Product: c.product}); !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s, %s: %v", c.product, c.env, err)
		}
	}
}

func TestLaunchersAreToldApart(t *testing.T) {
	const step = "SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=4 "
	for _, c := range []struct{ env, want, fixForOpenMPI string }{
		{"", "", ""},
		{"SLURM_PROCID=0 SLURM_NTASKS=8", "", ""}, // a batch script
		{"SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=1", "", ""},
		{step + "SLURM_PTY_PORT=5", "", ""},
		{step + "OMPI_COMM_WORLD_RANK=2 OMPI_COMM_WORLD_SIZE=3", "Open MPI's mpirun 2/3", ""},
		{"PMI_RANK=2 PMI_SIZE=3", "MPICH's mpirun 2/3", "mpirun.openmpi"},
		{step + "PMI_RANK=6 PMI_SIZE=8 MPI_LOCALNRANKS=2", "MPICH's mpirun 6/8", "mpirun.openmpi"},
		{step + "PMIX_RANK=1", "srun --mpi=pmix 1/4", ""},
		{step + "PMI_RANK=1 PMI_SIZE=4", "srun --mpi=pmi2 1/4", ""},
		{step + "PALS_RANKID=1", "srun --mpi=cray_shasta 1/4", ""},                       // Slurm 22.05
		{step + "PALS_RANKID=1 PMI_RANK=1 PMI_SIZE=4", "srun --mpi=cray_shasta 1/4", ""}, // Slurm 24.11
		{"PMIX_RANK=3", "a PMIx launcher 3/0", ""},
		{"PALS_RANKID=3", "Cray's mpiexec 3/0", "mpirun.openmpi"},
		{"SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=1 PMIX_RANK=0", "", ""},
		{step, "srun 1/4", "--mpi=pmix"},
	} {
		launch, ok := DetectLaunch(environment(c.env))
		if got := fmt.Sprintf("%s %d/%d", launch.Launcher, launch.Rank, launch.Size); ok != (c.want != "") || ok && got != c.want {
			t.Errorf("%s: found %v, %s", c.env, ok, got)
		}
		if err := launch.Check(launcher.MPI{Family: launcher.OpenMPI}); ok && (err == nil) != (c.fixForOpenMPI == "") || err != nil && !strings.Contains(err.Error(), c.fixForOpenMPI) {
			t.Errorf("%s: Open MPI gives %v", c.env, err)
		}
	}
}
