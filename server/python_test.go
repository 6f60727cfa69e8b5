package server_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
)

// buildLibrary returns the variable that shows Python's Simulation its library.
func buildLibrary(t *testing.T) string {
	prefix := t.TempDir()
	testenv.Output(t, testenv.Command(t, testenv.Require(t, "make"), "-s", "-C", testenv.Root(), prefix+"/lib/liboriel.so", "INSITU="+prefix, "CFLAGS=-O0"))
	return "ORIEL_LIBRARY=" + prefix + "/lib/liboriel.so.1"
}

// withPackage has a command run in an empty folder, where Python finds the package, the tests' modules and the binary for an MPI.
func withPackage(t *testing.T, cmd *exec.Cmd, m testenv.MPI, variables ...string) *exec.Cmd {
	cmd.Dir = t.TempDir()
	path := testenv.Root("python") + ":" + testenv.Root("python", "tests")
	cmd.Env = append(append(cmd.Env, "ORIEL_BINARY="+m.Oriel(t), "PYTHONPATH="+path, "PYTHONDONTWRITEBYTECODE=1"), variables...)
	return cmd
}

// runToEnd also fails the test if the command leaves a process behind.
func runToEnd(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	testenv.Output(t, cmd)
	if left := testenv.Descendants(cmd.Process.Pid); len(left) > 0 {
		t.Errorf("the processes %v were left behind", left)
	}
}

// TestPython runs each test_*.py of python/tests. -run Python/session picks test_session.py.
func TestPython(t *testing.T) {
	t.Parallel()
	library := buildLibrary(t)
	files, _ := filepath.Glob(testenv.Root("python", "tests", "test_*.py"))
	for _, file := range files {
		module := strings.TrimSuffix(filepath.Base(file), ".py")
		t.Run(strings.TrimPrefix(module, "test_"), func(t *testing.T) {
			t.Parallel()
			runToEnd(t, withPackage(t, testenv.Command(t, testenv.Python(t, "numpy"), "-m", "unittest", module), testenv.NoMPI, library))
		})
	}
}
