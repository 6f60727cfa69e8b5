//go:build cgo && linux

package insitu

import (
	"bytes"
	"fmt"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
)

// The tests of whole programs share one build of the library, and of each example.
var built struct {
	sync.Mutex
	done map[string]bool
}

func buildOnce(t *testing.T, what string, command func() *exec.Cmd) {
	built.Lock()
	defer built.Unlock()
	if !built.done[what] {
		testenv.Output(t, command())
		if built.done == nil {
			built.done = map[string]bool{}
		}
		built.done[what] = true
	}
}

// builtLibraryVariable tells a second copy of the tests not to build the library again, while the first may be using it.
const builtLibraryVariable = "ORIEL_TEST_LIBRARY"

// library returns a path in the tree that make installs.
func library(t *testing.T, elem ...string) string {
	const tree = "build/insitu-test"
	if built := os.Getenv(builtLibraryVariable); built != "" {
		return filepath.Join(append([]string{built}, elem...)...)
	}
	buildOnce(t, tree, func() *exec.Cmd {
		cmd := testenv.Command(t, "make", "-j2", "insitu", "insitu-catalyst", "INSITU="+tree)
		cmd.Dir, cmd.Env = testenv.Root(), testenv.OpenMPI.BuildEnv(t)
		return cmd
	})
	return testenv.Root(append([]string{tree}, elem...)...)
}

// compile builds a program as the manual says, with pkg-config.
func compile(t *testing.T, m testenv.MPI, compiler, name string, arguments ...string) string {
	flags := testenv.Output(t, testenv.Command(t, testenv.Require(t, "pkg-config"), "--cflags", "--libs", library(t, "lib/pkgconfig/oriel.pc")))
	program := must(filepath.Abs(name + "-" + string(m)))
	buildOnce(t, program, func() *exec.Cmd {
		return testenv.Command(t, m.Tool(t, compiler), append(append([]string{"-o", program}, arguments...), strings.Fields(flags)...)...)
	})
	return program
}

func example(name string) string { return testenv.Root("examples", "insitu", name) }

func fixture(name string) string { return testenv.Root("insitu", "testdata", name) }

func grayscott(t *testing.T, m testenv.MPI) string {
	return compile(t, m, "mpicc", "grayscott", "-O3", "-Wall", "-Wextra", "-Werror", example("grayscott.c"))
}

// folder is where a test runs its programs.
type folder struct {
	*testing.T
	dir string
}

func newFolder(t *testing.T) folder {
	t.Parallel()
	return folder{t, t.TempDir()}
}

func (f folder) path(name string) string { return filepath.Join(f.dir, name) }

func (f folder) write(name, text string) { check(f, os.WriteFile(f.path(name), []byte(text), 0o600)) }

func (f folder) await(name string) {
	testenv.Await(f, name, func() bool {
		_, err := os.Stat(f.path(name))
		return err == nil
	})
}

// here makes a command run in the folder.
func (f folder) here(cmd *exec.Cmd, env ...string) *exec.Cmd {
	cmd.Dir, cmd.Env = f.dir, append(cmd.Env, env...)
	return cmd
}

func (f folder) oriel(arguments ...string) *exec.Cmd {
	return f.here(testenv.Command(f, testenv.OpenMPI.Oriel(f), arguments...))
}

// beside runs a job and, once that waits, its simulation. Both must succeed. It returns the simulation's output.
func (f folder) beside(job, name string, simulation *exec.Cmd) string {
	f.write("job.toml", job)
	wait := testenv.Start(f, f.oriel("run", "job.toml", "--ranks", "4"))
	f.await(name + ".oriel.wanted")
	output := testenv.Output(f, f.here(simulation))
	if result := wait(); result.Status != 0 {
		f.Fatalf("oriel: status %d: %s", result.Status, result.Stderr)
	}
	return output
}

// job leaves every choice but the size to oriel. rest continues the [data] table, and may add others.
func job(data, picture, rest string) string {
	return fmt.Sprintf("[image]\nsize = [96, 80]\ntime_label = ''\npath = %q\n[data]\npath = %q\n%s\n", picture, data, rest)
}

const plainVolume = "[[layer]]\nkind = 'volume'\nlabel = 'field'\n"

// fixedVolume leaves nothing to be chosen from earlier steps, which a dump of the last one lacks.
const fixedVolume = plainVolume + "colormap = 'plasma'\nrange = [0, 0.5]\nextinction = [[0.05, 0], [0.5, 2]]\nshade = true\n"

// expectLikeDump draws a file with as many executors as drew the live picture, so that the two must be equal.
func (f folder) expectLikeDump(picture, dump, rest string, ranks int) {
	f.Helper()
	f.write("dump.toml", job(dump, "dump.png", rest))
	testenv.Output(f, f.oriel("run", "dump.toml", "--ranks", fmt.Sprint(ranks)))
	f.expectSame(picture, "dump.png")
}

func (f folder) expectSame(a, b string) {
	f.Helper()
	if f.expectDrawn(a); !bytes.Equal(must(os.ReadFile(f.path(a))), must(os.ReadFile(f.path(b)))) {
		f.Errorf("%s differs from %s", a, b)
	}
}

func (f folder) expectDrawn(name string) {
	f.Helper()
	content, err := os.ReadFile(f.path(name))
	check(f, err)
	picture, lit := must(png.Decode(bytes.NewReader(content))), 0
	for y := 20; y < 55; y++ {
		for x := 30; x < 66; x++ {
			if r, g, b, _ := picture.At(x, y).RGBA(); r+g+b > 0x2000 {
				lit++
			}
		}
	}
	if lit < 30 {
		f.Errorf("the middle of %s is empty", name)
	}
}
