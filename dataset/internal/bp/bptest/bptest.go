// Package bptest has ADIOS2 itself write the files that tests read.
package bptest

import (
	_ "embed" // for the writer
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
)

const variable = "ORIEL_ADIOS2_LIBRARY"

//go:embed bp_writer.py
var writer []byte

// Require has this process and its children use the library that scripts/setup.sh installs, unless another is named.
func Require(t testing.TB) {
	t.Helper()
	if os.Getenv(variable) == "" {
		// Helpers outlive a test, so the variable does too.
		if err := os.Setenv(variable, filepath.Join(testenv.Conda(t, "adios2"), "lib", "libadios2_c.so")); err != nil {
			t.Fatal(err)
		}
	}
}

// Write runs a Python script in a new folder, which it returns. The script may import bp_writer, NumPy and the modules named.
func Write(t testing.TB, script string, modules ...string) string {
	t.Helper()
	python := Command(t, script, modules...)
	testenv.Output(t, python)
	return python.Dir
}

// Command is the command that Write runs.
func Command(t testing.TB, script string, modules ...string) *exec.Cmd {
	t.Helper()
	Require(t)
	folder, imports := t.TempDir(), t.TempDir()
	if err := os.WriteFile(filepath.Join(imports, "bp_writer.py"), writer, 0o600); err != nil {
		t.Fatal(err)
	}
	script, err := filepath.Abs(script)
	if err != nil {
		t.Fatal(err)
	}
	// The library comes first, or NumPy would load the system's OpenSSL, which is too old for it.
	const run = "import ctypes, runpy, sys; ctypes.CDLL(sys.argv[1]); runpy.run_path(sys.argv[2])"
	python := testenv.Command(t, testenv.Python(t, append(modules, "numpy")...), "-c", run, os.Getenv(variable), script)
	python.Dir, python.Env = folder, append(python.Environ(), "PYTHONPATH="+imports)
	return python
}
