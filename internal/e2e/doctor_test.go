package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
)

func TestDoctor(t *testing.T) {
	t.Parallel()
	cluster := testenv.StartSlurm(t)
	// A PATH on which plain mpirun is Open MPI's, whatever the machine's default.
	front := t.TempDir()
	must(t, os.Symlink(testenv.OpenMPI.Tool(t, "mpirun"), filepath.Join(front, "mpirun")))
	full, bare := "PATH="+front+":/usr/bin:/bin", "PATH="+t.TempDir()
	for _, c := range []struct {
		mpi     testenv.MPI
		path    string
		problem bool
		want    []string
	}{
		{testenv.OpenMPI, full, false, []string{"/mpirun (Open MPI", "srun --mpi=pmix matches", "partitions test*"}},
		{testenv.MPICH, full, true, []string{"start oriel with mpirun.mpich, not mpirun", "srun --mpi=pmi2 matches"}},
		{testenv.MPICH, bare, true, []string{"no mpirun of MPICH"}},
		{testenv.NoMPI, full, true, []string{"mpirun cannot start this binary"}},
		{testenv.NoMPI, bare, false, []string{"--ranks N", "no Slurm", "install ffmpeg"}},
	} {
		doctor := user{cluster, c.mpi}.oriel(t, "doctor")
		doctor.Env = append(doctor.Env, c.path)
		report := testenv.Output(t, doctor)
		for _, want := range c.want {
			if !strings.Contains(report, want) || strings.Contains("\n"+report, "\nproblem") != c.problem {
				t.Errorf("%s, %s: want %q, and a problem: %v\n%s", c.mpi, c.path, want, c.problem, report)
			}
		}
	}
}
