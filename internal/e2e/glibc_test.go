package e2e

import (
	"debug/elf"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
)

// oldGlibc returns the folder of the C library that the tarball is built for.
func oldGlibc(t *testing.T) string {
	found, _ := filepath.Glob(testenv.Conda(t, "glibc") + "/*/sysroot/lib64")
	return found[0]
}

// needsNoNewerGlibc checks the symbols of every program and library under prefix, and returns their paths.
func needsNoNewerGlibc(t *testing.T, prefix string) (paths []string) {
	must(t, filepath.WalkDir(prefix, func(path string, entry fs.DirEntry, err error) error {
		file, notELF := elf.Open(path)
		if notELF != nil {
			return err
		}
		defer file.Close()
		paths = append(paths, path)
		symbols, err := file.ImportedSymbols()
		for _, symbol := range symbols {
			version, isGlibcs := strings.CutPrefix(symbol.Version, "GLIBC_2.")
			version, _, _ = strings.Cut(version, ".")
			if minor, _ := strconv.Atoi(version); isGlibcs && minor > 28 {
				t.Errorf("%s needs %s of %s", entry.Name(), symbol.Name, symbol.Version)
			}
		}
		return err
	}))
	return paths
}

// runsOnOldGlibc has glibc 2.28's own loader start the installation. This machine's MPI and libgcc need a newer one,
// so conda-forge's take their place; Open MPI 5 has the binary interface of 4.
func runsOnOldGlibc(t *testing.T, prefix string) {
	glibc, m := oldGlibc(t), testenv.OpenMPI5
	loader := filepath.Join(glibc, "ld-2.28.so")
	search := []string{"--inhibit-cache", "--library-path", glibc + ":" + testenv.Conda(t, string(m)) + "/lib"}

	paths := needsNoNewerGlibc(t, prefix)
	for _, name := range []string{"oriel", "liboriel.so.1", "liboriel-record.so", "liboriel-lammps.so", "libcatalyst-oriel.so"} {
		i := slices.IndexFunc(paths, func(path string) bool { return filepath.Base(path) == name })
		if i < 0 {
			t.Fatalf("there is no %s among %v", name, paths)
		}
		// As ldd -r does, this binds every symbol and runs nothing.
		bind := with(testenv.Command(t, loader, append(search, paths[i])...), "LD_TRACE_LOADED_OBJECTS=1", "LD_BIND_NOW=1", "LD_WARN=1")
		r := testenv.Run(t, bind)
		r.Stderr = regexp.MustCompile(`undefined symbol: nvml.*\n`).ReplaceAllString(r.Stderr, "") // NVIDIA's library is loaded later
		if r.Status != 0 || r.Stderr != "" || strings.Contains(r.Stdout, "not found") || !strings.Contains(r.Stdout, glibc+"/libc.so.6") {
			t.Errorf("loading %s gave %+v", name, r)
		}
	}

	s := newScene(t, 5, "")
	run := m.Launch(t, 3, loader, append(search, filepath.Join(prefix, "bin", "oriel"), "run", s.job, "--json")...)
	if result := decode[runResult](t, testenv.Output(t, run)); result.Transport != "mpi" || result.Ranks != 3 {
		t.Errorf("ran as %+v", result)
	}
	s.checkComplete(t)
}
