package server_test

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
)

var launched = testenv.Root("python", "tests", "launched.py")

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestStartingUnderMpirun(t *testing.T) {
	t.Parallel()
	testenv.EachMPI(t, func(t *testing.T, m testenv.MPI) {
		script := testenv.Command(t, testenv.Python(t, "numpy"), launched, "start", `{"ranks": 3, "launcher": "mpirun"}`)
		runToEnd(t, withPackage(t, script, m, testenv.Env(t)...))
	})
}

// Each host gets a copy of the arrays, and from a third the script has to send them.
func TestJoiningRanksOnOtherHosts(t *testing.T) {
	t.Parallel()
	hosts, m, session := testenv.StartHosts(t, 3), testenv.OpenMPI, filepath.Join(t.TempDir(), "ranks.session")
	wait := testenv.Start(t, withPackage(t, hosts.Launch(t, m, 2, m.Oriel(t), "serve", "--share-root", "--listen", ":0", "--session", session), m))
	const script = "import sys, launched, oriel\nwith oriel.connect(sys.argv[1], wait=300) as s:\n launched.check(s); assert str(s._lender.in_place) == sys.argv[2]\n"
	const stop = " import os; os.kill(s._channel.about['process'], 2)"
	testenv.Output(t, withPackage(t, hosts.Command(t, "host3", testenv.Python(t, "numpy"), "-c", script, session, "False"), m))
	testenv.Output(t, withPackage(t, hosts.Command(t, "host1", testenv.Python(t, "numpy"), "-c", script+stop, session, "True"), m))
	if result := wait(); result.Status != 0 {
		t.Errorf("the ranks ended with %+v", result)
	}
}

func TestInSlurm(t *testing.T) {
	t.Parallel()
	cluster, m, python := testenv.StartSlurm(t), testenv.OpenMPI, testenv.Python(t, "numpy")
	variables := []string{"XDG_STATE_HOME=" + t.TempDir(), buildLibrary(t)}
	command := func(t *testing.T, program string, args ...string) *exec.Cmd {
		return withPackage(t, cluster.Command(t, program, args...), m, variables...)
	}
	stateOf := func(t *testing.T, name string) string {
		return strings.TrimSpace(testenv.Output(t, cluster.Command(t, "squeue", "-h", "--states=all", "-n", name, "-o", "%T")))
	}
	join := func(t *testing.T, how string, submit *exec.Cmd) {
		id := regexp.MustCompile(`\d+`).FindString(testenv.Output(t, submit))
		defer testenv.Run(t, cluster.Command(t, "scancel", id))
		runToEnd(t, command(t, python, launched, how, id))
	}

	t.Run("start", func(t *testing.T) {
		script := command(t, python, launched, "start", `{"ranks": 3, "slurm": {"name": "started", "time": "10:00"}}`)
		runToEnd(t, script)
		if state := stateOf(t, "started"); state != "COMPLETED" && state != "CANCELLED" { // the latter if the machine is slow
			t.Errorf("after the session, its job is %s", state)
		}
		logs, _ := filepath.Glob(filepath.Join(script.Dir, "*.log"))
		if log, err := os.ReadFile(logs[0]); err != nil || strings.Contains(string(log), "key") {
			t.Errorf("the job's log is %q, %v", log, err)
		}
	})
	t.Run("srun", func(t *testing.T) {
		const arguments = `{"ranks": 3, "launcher": "srun --job-name=%s"}`
		runToEnd(t, command(t, python, launched, "start", fmt.Sprintf(arguments, "alone")))
		testenv.Await(t, "the job's end", func() bool { return !strings.HasSuffix(stateOf(t, "alone"), "ING") })
		// In a job, and with a default that this MPI cannot use.
		inJob := command(t, "salloc", "--quiet", "--ntasks=3", python, launched, "start", fmt.Sprintf(arguments, "step"))
		inJob.Env = append(inJob.Env, "SLURM_MPI_TYPE=pmi2")
		runToEnd(t, inJob)
	})
	t.Run("a killed script leaves the queue", func(t *testing.T) {
		script := command(t, python, "-c", `import oriel; oriel.start(slurm={"name": "held", "options": ["--hold"]})`)
		said, err := script.StderrPipe()
		check(t, err)
		check(t, script.Start())
		for lines := bufio.NewScanner(said); lines.Scan() && !strings.Contains(lines.Text(), "PENDING"); {
		}
		check(t, script.Process.Kill())
		testenv.Await(t, "the job's end", func() bool { return stateOf(t, "held") == "CANCELLED" })
		_ = script.Wait() // it was killed
	})
	t.Run("a viewer's job", func(t *testing.T) {
		submit := command(t, m.Oriel(t), "submit", "job.toml", "--view")
		check(t, os.WriteFile(filepath.Join(submit.Dir, "a.raw"), []byte("abcdefgh"), 0o600))
		check(t, os.WriteFile(filepath.Join(submit.Dir, "job.toml"), []byte("data = {path = 'a.raw', dims = [2, 2, 2], type = 'uint8'}\nslurm.ranks = 2"), 0o600))
		join(t, "join_viewer", submit)
	})
	t.Run("a simulation's job", func(t *testing.T) {
		run := fmt.Sprint("ORIEL_LISTEN=127.0.0.1 ", python, " ", testenv.Root("python", "tests", "heat.py"), " heat 1000000")
		join(t, "join_simulation", command(t, "sbatch", "--parsable", "--wrap", run))
	})
}

func TestPipInstallsWithoutANetwork(t *testing.T) {
	t.Parallel()
	python, target := testenv.Python(t, "numpy", "pip"), t.TempDir()
	install := testenv.Command(t, python, "-B", "-m", "pip", "install", "--no-index", "--no-deps", "--target", target, testenv.Root())
	install.Env = append(install.Env, "ORIEL_BINARY="+testenv.NoMPI.Oriel(t), buildLibrary(t), "PYTHONDONTWRITEBYTECODE=1")
	testenv.Output(t, install)
	const script = "import oriel, numpy; oriel.Simulation('a').stop(); print(oriel.__file__, oriel.start().render(numpy.eye(4), size=32).pixels.shape)"
	use := testenv.Command(t, python, "-c", script)
	use.Dir, use.Env = t.TempDir(), []string{"PYTHONPATH=" + target, "PATH=/usr/bin"}
	if said := testenv.Output(t, use); said != target+"/oriel/__init__.py (32, 32, 3)\n" {
		t.Errorf("it printed %q", said)
	}
}
