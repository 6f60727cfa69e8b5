//go:build cgo && linux

package insitu

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/oriel-hpc/oriel/insitu/oriel"
	"github.com/oriel-hpc/oriel/internal/testenv"
)

// ramp publishes some steps of a plate whose values rise along x, and fall tenfold from step to step.
func ramp(r rank, first, last int64) {
	for step, scale := first, 1.0; step <= last; step, scale = step+1, scale/10 {
		if r.BeginStep(step, 0) {
			size := [3]int{2, 2, 1}
			_ = r.PublishBlock("plate", oriel.Grid{Points: size}, oriel.Block{Size: size}, oriel.Values("u", []float64{0, scale, 0, scale}))
		}
		r.EndStep()
	}
}

// startJob starts an oriel on job.toml, and returns once a simulation would wait for it.
func (f folder) startJob(address string, arguments ...string) (*os.Process, func() testenv.Result) {
	cmd := f.oriel(append(arguments, "job.toml")...)
	wait := testenv.Start(f, cmd)
	f.awaitWaiting(address)
	return cmd.Process, wait
}

func (f folder) awaitWaiting(address string) {
	testenv.Await(f, "oriel to wait", func() bool {
		_, err := os.Stat(address + ".wanted")
		return err == nil
	})
}

// record runs job.toml beside a simulation of some steps.
func (f folder) record(address string, first, last int64) testenv.Result {
	f.Helper()
	_, wait := f.startJob(address, "run")
	simulate(address, 1, func(r rank) { ramp(r, first, last) })()
	result := wait()
	if result.Status != 0 {
		f.Fatalf("oriel: %+v", result)
	}
	return result
}

// contents returns every file below out, hidden ones too, by name.
func (f folder) contents() map[string][]byte {
	files := map[string][]byte{}
	check(f, fs.WalkDir(os.DirFS(f.path("out")), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path], err = os.ReadFile(f.path("out/" + path))
		}
		return err
	}))
	return files
}

func (f folder) expectFiles(want string) {
	f.Helper()
	var names []string
	for name := range f.contents() {
		if !strings.HasPrefix(name, ".oriel-") { // a single picture's run may still be going on
			names = append(names, name)
		}
	}
	if slices.Sort(names); strings.Join(names, " ") != want {
		f.Errorf("out holds %v, want %s", names, want)
	}
}

func (f folder) expectFrames(movie string, want int) {
	f.Helper()
	probe := testenv.Command(f, testenv.Require(f, "ffprobe"), "-v", "error", "-show_entries", "stream=nb_frames", "-of", "csv=p=0", movie)
	if got := testenv.Output(f, f.here(probe)); got != fmt.Sprintln(want) {
		f.Errorf("%s has %q frames, want %d", movie, got, want)
	}
}

func TestARestartReplacesNothing(t *testing.T) {
	t.Parallel()
	for output, want := range map[string]string{
		"m.mp4":        "m-2.mp4 m-3.mp4 m.mp4",
		"now.png":      "now-2.png now-3.png now.png",
		"{frame}.png":  "0000.png 0001.png 0002.png 0003.png 0004.png",
		"{step}.png":   "000001.png 000002-2.png 000002.png 000003-2.png 000004.png",
		"{step}/u.png": "000001/u.png 000002/u-2.png 000002/u.png 000003/u-2.png 000004/u.png",
	} {
		t.Run(strings.NewReplacer("{", "", "}", "").Replace(output), func(t *testing.T) { // the name is part of the folder's
			f, address := newFolder(t), newAddress()
			testenv.Require(t, "ffmpeg")
			f.write("job.toml", job(address, "out/"+output, ""))
			f.record(address, 1, 2)
			first := f.contents()
			listed := f.record(address, 2, 3).Stdout + f.record(address, 4, 4).Stdout
			f.expectFiles(want)
			for name, content := range f.contents() {
				if old, existed := first[name]; name[0] != '.' && (existed && !bytes.Equal(old, content) || existed == strings.Contains(listed, "/out/"+name)) {
					t.Errorf("%s was replaced, or is wrongly listed or left out in %s", name, listed)
				}
			}
		})
	}
}

func TestTheViewerDrawsARestartToo(t *testing.T) {
	f, address := newFolder(t), newAddress()
	testenv.Require(t, "ffmpeg")
	f.write("job.toml", job(address, "out/m.mp4", "[live]\nevery = 1"))
	viewer, wait := f.startJob(address, "view")
	simulate(address, 1, func(r rank) { ramp(r, 1, 3) })()
	f.awaitWaiting(address)
	simulate(address, 1, func(r rank) { ramp(r, 3, 4) })()
	f.awaitWaiting(address)
	f.await("out/m-2.mp4")
	check(t, viewer.Signal(syscall.SIGINT))
	wait()
	f.expectFrames("out/m.mp4", 3)
	f.expectFrames("out/m-2.mp4", 2)
}

func TestTheFramesOfAKilledOrielBecomeAMovie(t *testing.T) {
	f, address := newFolder(t), newAddress()
	testenv.Require(t, "ffmpeg")
	f.write("job.toml", job(address, "out/m.mp4", ""))
	killed, wait := f.startJob(address, "run")
	dead := make(chan struct{})
	stop := simulate(address, 1, func(r rank) {
		ramp(r, 1, 3)
		<-dead
	})
	for frame := range 3 {
		f.await(fmt.Sprintf("out/.m.mp4.frames/%04d.png", frame))
	}
	check(t, killed.Kill())
	wait()
	close(dead)
	stop()
	f.record(address, 3, 4)
	f.expectFiles("m-2.mp4 m.mp4")
	f.expectFrames("out/m.mp4", 3)
	f.expectFrames("out/m-2.mp4", 2)
}

func TestALiveJobHoldsItsRange(t *testing.T) {
	f, address := newFolder(t), newAddress()
	f.write("job.toml", job(address, "open-{step}.png", "[[layer]]"))
	f.record(address, 1, 3)
	f.write("job.toml", job(address, "set-{step}.png", "[[layer]]\nrange = [0, 1]"))
	f.record(address, 1, 3)
	f.expectSame("open-000001.png", "set-000001.png")
	f.expectSame("open-000003.png", "set-000003.png")
}

func TestAKilledSimulationsSocketIsRemovedByTheNext(t *testing.T) {
	f := newFolder(t)
	temporary := must(os.MkdirTemp("/tmp", "sockets")) // a test's own folder is too long for a socket's name
	defer os.RemoveAll(temporary)
	sockets := func() []string { return must(filepath.Glob(temporary + "/*/s")) }
	start := func(name string) (*os.Process, func() testenv.Result) {
		cmd := f.here(testenv.Command(t, testenv.Python(t, "numpy"), "-B", "-c", "import oriel; oriel.Simulation('"+name+"')"),
			"PYTHONPATH="+library(t, "share/oriel/python"), "TMPDIR="+temporary, "ORIEL_WAIT=300")
		wait := testenv.Start(t, cmd)
		f.await(name + ".oriel")
		return cmd.Process, wait
	}
	start("alive")
	alive := sockets()
	killed, wait := start("killed")
	check(t, killed.Kill())
	wait()
	dead := slices.DeleteFunc(sockets(), func(path string) bool { return path == alive[0] })
	start("next")
	if left := sockets(); len(must(os.ReadDir(temporary))) != 2 || !slices.Contains(left, alive[0]) || slices.Contains(left, dead[0]) {
		t.Errorf("%v are left, of which %v is alive and %v is not", left, alive, dead)
	}
}
