package slurm

import (
	"os"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/internal/launcher"
	"github.com/oriel-hpc/oriel/internal/testenv"
	"github.com/oriel-hpc/oriel/jobs"
)

// These are the settings that the private cluster cannot run; internal/e2e runs the rest.
func TestScript(t *testing.T) {
	bash := testenv.Require(t, "bash")
	t.Setenv("PATH", t.TempDir()) // as on a laptop
	for _, c := range []struct {
		settings jobs.Slurm
		mpi      launcher.MPI
		want     []string
	}{
		{
			jobs.Slurm{Nodes: 2, GPUsPerNode: 4, CPUsPerRank: 8, Memory: "200 GiB", Time: "1-00:00:00", Account: "a b", QOS: "low", Constraint: "a100|h100"},
			launcher.MPI{Family: launcher.OpenMPI, Version: "4.1"},
			[]string{
				"--ntasks=8\n", "--ntasks-per-node=4\n", "--gpus-per-node=4\n", "--mem=200G\n", `--account="a b"`, "--qos=low", `--constraint="a100|h100"`,
				"--signal=B:USR1@60\n", "srun --mpi=pmix --cpus-per-task=8 --cpu-bind=cores", "--export=ALL", "--share-root",
			},
		},
		{
			jobs.Slurm{Nodes: 2, Ranks: 5, PMI: "cray_shasta", Time: "1m30s", Requeue: new(false), Log: "logs/%j"},
			launcher.MPI{Family: launcher.MPICH},
			[]string{"--ntasks=5\n#SBATCH --time=2\n", "srun --mpi=cray_shasta --cpu-bind=none", "USR1@20\n", "--no-requeue", "--output=/a/logs/%j", "/a/logs/.oriel-job-"},
		},
		{
			jobs.Slurm{GPUsPerNode: 4, Memory: "1.5gb", Time: "UNLIMITED", Modules: []string{"gcc mpich"}},
			launcher.MPI{Family: launcher.MPICH},
			[]string{"--nodes=1\n#SBATCH --ntasks=4\n", "--mem=1536M\n", "USR1@60\n", "module load gcc mpich "},
		},
		{
			jobs.Slurm{Ranks: 3, Survive: true, Modules: []string{"gcc", "$(x)"}, Array: 4},
			launcher.MPI{Family: launcher.OpenMPI, Version: "5.0.3"},
			[]string{"module load gcc '$(x)'", "mpirun -np 3 --bind-to none --with-ft ulfm", "--no-kill", "--array=0-3", `"$SLURM_ARRAY_TASK_ID/4/9"`},
		},
	} {
		sub := Submission{job: &jobs.Job{Path: "/a/job.toml", Slurm: c.settings}, program: Program{"/bin/oriel", c.mpi}, frames: 9}
		script, err := sub.Script(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		for _, want := range c.want {
			if !strings.Contains(script.String(), want) {
				t.Errorf("no %q in\n%s", want, script)
			}
		}
		check := testenv.Command(t, bash, "-n")
		check.Stdin = strings.NewReader(script.String())
		testenv.Output(t, check)
	}
}

func TestVariablesInTheLogsPath(t *testing.T) {
	t.Setenv("PROJECT", "5%j")
	script := func(log string) (*Script, error) {
		job := &jobs.Job{Path: "/a/job.toml", Slurm: jobs.Slurm{Log: log}}
		return Submission{job: job, program: Program{"/bin/oriel", launcher.MPI{Family: launcher.None}}}.Script(t.Context())
	}
	got, err := script("${PROJECT}/${SLURM_JOB_ID}.log")
	if err != nil || !strings.Contains(got.String(), "--output=/a/5%%j/%j.log") || !strings.Contains(got.String(), "/a/5%j/.oriel-job-") {
		t.Errorf("got %v: %v", got, err)
	}
	if _, err := script("$SLURM_JOB_ID.log"); err == nil || !strings.Contains(err.Error(), "write ${SLURM_JOB_ID}") {
		t.Errorf("got %v", err)
	}
}

func TestTheLogsFolderIsMade(t *testing.T) {
	dir := t.TempDir()
	err := Submission{job: &jobs.Job{Path: dir + "/job.toml", Slurm: jobs.Slurm{Log: "logs/today/%j.log"}}}.Prepare()
	if _, missing := os.Stat(dir + "/logs/today"); err != nil || missing != nil {
		t.Error(err, missing)
	}
}
