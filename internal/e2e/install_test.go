package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
)

// inDir runs a shell command as a user who builds for Open MPI; args are its $1 and on.
func inDir(t *testing.T, dir, script string, args ...string) string {
	t.Helper()
	cmd := testenv.Command(t, "bash", append([]string{"-ec", script, "bash"}, args...)...)
	cmd.Dir, cmd.Env = dir, append(testenv.OpenMPI.BuildEnv(t), testenv.Env(t)...)
	return testenv.Output(t, cmd)
}

// buildSimulation builds an example that is under docs against the library under prefix, through pkg-config.
func buildSimulation(t *testing.T, dir, prefix, docs string) string {
	testenv.Require(t, "pkg-config")
	inDir(t, dir, `"$MPICC" -O1 "$2"/examples/insitu/grayscott.c $(PKG_CONFIG_PATH=$1/lib/pkgconfig pkg-config --cflags --libs oriel) -o grayscott`, prefix, docs)
	return filepath.Join(dir, "grayscott")
}

func runsTheMainJob(t *testing.T, oriel string) {
	t.Helper()
	s := newScene(t, 5, "")
	run := testenv.OpenMPI.Launch(t, 3, oriel, "run", "job.toml", "--json")
	run.Dir = s.dir
	if result := decode[runResult](t, testenv.Output(t, run)); result.Transport != "mpi" {
		t.Errorf("ran as %+v", result)
	}
	s.checkComplete(t)
}

// namedPicture returns the path that a demo gives for its picture.
func namedPicture(said string) string {
	_, rest, _ := strings.Cut(said, "The picture is ")
	path, _, _ := strings.Cut(rest, "\n")
	return path
}

func linksResolve(t *testing.T, docs string) {
	link := regexp.MustCompile(`\]\(([^)#:\s]+)[)#]`)
	top, _ := filepath.Glob(filepath.Join(docs, "*.md"))
	pages, _ := filepath.Glob(filepath.Join(docs, "docs", "*.md"))
	if len(top) == 0 || len(pages) == 0 {
		t.Fatal("the manual is not installed")
	}
	for _, page := range append(top, pages...) {
		text, err := os.ReadFile(page)
		must(t, err)
		for _, found := range link.FindAllSubmatch(text, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), string(found[1]))); err != nil {
				t.Errorf("%s has a dead link: %v", filepath.Base(page), err)
			}
		}
	}
}

// The clone holds what is committed, which is what a stranger gets.
func TestFromCloneToInstallation(t *testing.T) {
	t.Parallel()
	testenv.Require(t, "git")
	testenv.Require(t, "make")
	if _, err := os.Stat(testenv.Root(".git")); err != nil {
		t.Skip("this is no git checkout")
	}
	clone, prefix := t.TempDir(), t.TempDir()
	inDir(t, clone, `git -c safe.directory='*' clone -q "file://$1" .`, testenv.Root())

	t.Run("demo", func(t *testing.T) {
		said := inDir(t, clone, "make demo 2>&1")
		if !strings.Contains(said, "3 ranks (mpi") {
			t.Errorf("the demo did not run under MPI:\n%s", said)
		}
		readPNG(t, namedPicture(said))
		runsTheMainJob(t, filepath.Join(clone, "bin", "oriel"))
	})
	t.Run("demo on Slurm", func(t *testing.T) {
		testenv.Require(t, "slurmctld")
		readPNG(t, namedPicture(inDir(t, clone, "scripts/demo-slurm.sh")))
	})
	t.Run("own actions", func(t *testing.T) {
		module := t.TempDir()
		const build = `cp "$1"/internal/e2e/testdata/squares.go "$1"/go.sum .
			sed 's|^module .*|module example.org/squares|' "$1"/go.mod >go.mod
			go mod edit -require=github.com/oriel-hpc/oriel@v0.0.0 -replace=github.com/oriel-hpc/oriel="$1"
			"$1"/scripts/with-mpi.sh go build`
		inDir(t, module, build, clone)
		if out := testenv.Output(t, testenv.OpenMPI.Launch(t, 3, filepath.Join(module, "squares"))); out != "mpi [0 1 4 9]\n" {
			t.Errorf("printed %q", out)
		}
	})

	// From here on, nothing may depend on the clone.
	inDir(t, clone, `tar -xzf "$(make -s dist | tail -n 1)" --strip-components=1 -C "$1"`, prefix)
	must(t, os.RemoveAll(clone))
	t.Run("tarball", func(t *testing.T) { runsTheMainJob(t, filepath.Join(prefix, "bin", "oriel")) })
	t.Run("glibc 2.28", func(t *testing.T) { runsOnOldGlibc(t, prefix) })
	t.Run("C program", func(t *testing.T) {
		dir := t.TempDir()
		run := testenv.OpenMPI.Launch(t, 2, buildSimulation(t, dir, prefix, prefix+"/share/doc/oriel"), "16", "3")
		run.Dir = dir
		testenv.Output(t, run)
	})
	t.Run("manual", func(t *testing.T) { linksResolve(t, prefix+"/share/doc/oriel") })
	t.Run("env.sh", func(t *testing.T) {
		const use = `. "$1"/share/oriel/env.sh; command -v oriel; pkg-config --exists oriel; "$2" -c 'import oriel'`
		if found := inDir(t, "/", use, prefix, testenv.Python(t, "numpy")); found != prefix+"/bin/oriel\n" {
			t.Errorf("env.sh puts %q on PATH", found)
		}
	})
	t.Run("module", func(t *testing.T) {
		// As a site offers it, through links.
		const load = `mkdir oriel; ln -s "$2"/share/modulefiles/oriel oriel/1.0; ln -s 1.0 oriel/new
			eval "$(MODULEPATH=$PWD "$1" bash load oriel/new)"; command -v oriel`
		if found := inDir(t, t.TempDir(), load, testenv.Require(t, "modulecmd"), prefix); found != prefix+"/bin/oriel\n" {
			t.Errorf("the module puts %q on PATH", found)
		}
	})
}
