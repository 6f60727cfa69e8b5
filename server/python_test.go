package server_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
)

// TestPython runs each file of python/tests, in an empty folder. -run Python/session picks test_session.py.
func TestPython(t *testing.T) {
	files, _ := filepath.Glob(testenv.Root("python", "tests", "test_*.py"))
	for _, file := range files {
		module := strings.TrimSuffix(filepath.Base(file), ".py")
		t.Run(strings.TrimPrefix(module, "test_"), func(t *testing.T) {
			t.Parallel()
			cmd := testenv.Command(t, testenv.Python(t, "numpy"), "-B", "-m", "unittest", module)
			cmd.Dir = t.TempDir()
			cmd.Env = append(cmd.Env, "ORIEL_BINARY="+testenv.NoMPI.Oriel(t), "PYTHONPATH="+testenv.Root("python")+":"+filepath.Dir(file))
			testenv.Output(t, cmd)
			if left := testenv.Descendants(cmd.Process.Pid); len(left) > 0 {
				t.Errorf("the processes %v were left behind", left)
			}
		})
	}
}
