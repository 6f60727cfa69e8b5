package server_test

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
)

// runTaskTests has Python's tests of tasks join three ranks, and then stops those.
func runTaskTests(t *testing.T, m testenv.MPI, launch, script func(program string, args ...string) *exec.Cmd) {
	session, python := filepath.Join(t.TempDir(), "ranks.session"), testenv.Python(t, "numpy", "cloudpickle")
	ranks := withPackage(t, launch(m.Oriel(t), "serve", "--listen", ":0", "--session", session), m)
	wait := testenv.Start(t, ranks)
	tests := script(python, "-m", "unittest", "test_tasks.TasksTest", "test_workers.WorkersTest", "test_maps.MapsTest")
	testenv.Output(t, withPackage(t, tests, m, "ORIEL_TEST_SESSION="+session))
	const stop = "import os, sys, oriel; s = oriel.connect(sys.argv[1]); s.get(s.exec(int)); os.kill(s._channel.about['process'], 2)"
	testenv.Output(t, withPackage(t, script(python, "-c", stop, session), m))
	if result := wait(); result.Status != 0 {
		t.Errorf("the ranks ended with %+v", result)
	}
}

func TestTasksUnderMPI(t *testing.T) {
	t.Parallel()
	m := testenv.MPICH
	runTaskTests(t, m,
		func(program string, args ...string) *exec.Cmd { return m.Launch(t, 3, program, args...) },
		func(program string, args ...string) *exec.Cmd { return testenv.Command(t, program, args...) })
}

// Each rank has a host of its own, and so has the script.
func TestTasksOnOtherHosts(t *testing.T) {
	t.Parallel()
	hosts, m := testenv.StartHosts(t, 4), testenv.OpenMPI
	runTaskTests(t, m,
		func(program string, args ...string) *exec.Cmd { return hosts.Launch(t, m, 3, program, args...) },
		func(program string, args ...string) *exec.Cmd { return hosts.Command(t, "host4", program, args...) })
}
