// Package testenv gives tests the real things that oriel works with: its own binary, MPI launchers,
// a private Slurm, separate hosts and the public data files.
//
// A test that needs something missing is skipped, or fails where ORIEL_TEST_STRICT is set, as in CI.
// Everything started here ends with the test, and many test processes may use the package at once.
package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

// Root returns the path of elem in the checkout.
func Root(elem ...string) string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(append([]string{filepath.Dir(file), "..", ".."}, elem...)...)
}

// Data returns the path of elem among the public data files, which lie beside the checkout.
// It skips the test where they are absent, even in CI.
func Data(t testing.TB, elem ...string) string {
	t.Helper()
	return public(t, "data", elem)
}

// Formats is [Data] for the public files that simulation codes wrote.
func Formats(t testing.TB, elem ...string) string {
	t.Helper()
	return public(t, "formats", elem)
}

func public(t testing.TB, folder string, elem []string) string {
	t.Helper()
	dir := Root("..", "shared", folder)
	if _, err := os.Stat(dir); err != nil {
		skip(t, "the public data files, in ../shared/"+folder)
	}
	return filepath.Join(append([]string{dir}, elem...)...)
}

// Missing ends a test that lacks what it needs: a skip, or a failure in CI. The text names what is lacking.
func Missing(t testing.TB, format string, args ...any) {
	t.Helper()
	if os.Getenv("ORIEL_TEST_STRICT") != "" {
		t.Fatalf("missing: "+format, args...)
	}
	skip(t, fmt.Sprintf(format, args...))
}

// skip also leaves a line for the summary that scripts/test.sh prints.
func skip(t testing.TB, lacking string) {
	t.Helper()
	if log, err := os.OpenFile(os.Getenv("ORIEL_TEST_SKIPPED"), os.O_WRONLY|os.O_APPEND, 0); err == nil {
		fmt.Fprintln(log, strings.Join(strings.Fields(lacking), " "))
		log.Close()
	}
	t.Skip("missing: " + lacking)
}

// Require returns the path of a program on PATH or in /usr/sbin, or calls Missing.
func Require(t testing.TB, program string) string {
	t.Helper()
	for _, name := range []string{program, filepath.Join("/usr/sbin", program)} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	Missing(t, "the program %s", program)
	return ""
}

// Python returns an interpreter that has the modules, or calls Missing.
func Python(t testing.TB, modules ...string) string {
	t.Helper()
	const hasAll = "import importlib.util, sys; sys.exit(not all(map(importlib.util.find_spec, sys.argv[1:])))"
	for _, python := range []string{"/usr/bin/python3", "python3"} {
		if exec.Command(python, append([]string{"-c", hasAll}, modules...)...).Run() == nil {
			return python
		}
	}
	Missing(t, "Python with %s", strings.Join(modules, ", "))
	return ""
}

// Conda returns the prefix of an environment that scripts/setup.sh installs, or calls Missing.
func Conda(t testing.TB, name string) string {
	t.Helper()
	cache := os.Getenv("XDG_CACHE_HOME")
	if cache == "" {
		cache = filepath.Join(os.Getenv("HOME"), ".cache")
	}
	prefix := filepath.Join(cache, "oriel", name)
	if _, err := os.Stat(filepath.Join(prefix, ".complete")); err != nil {
		Missing(t, "%s from conda-forge, which 'make test' installs if micromamba is on PATH", name)
	}
	return prefix
}

// Await polls until done reports true, and fails the test after Timeout.
func Await(t testing.TB, what string, done func() bool) {
	t.Helper()
	deadline := time.Now().Add(Timeout)
	for pause := time.Millisecond; !done(); pause = min(2*pause, 200*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited %v for %s", Timeout, what)
		}
		time.Sleep(pause)
	}
}

// shortTempDir is t.TempDir with a name that is short and plain enough to hold Unix sockets.
func shortTempDir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("/tmp", "oriel-test-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}
