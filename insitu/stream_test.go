//go:build cgo && linux

package insitu

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/oriel-hpc/oriel/dataset/sst"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/testenv"
)

// streamWriter returns the example's command, with ADIOS2's own MPI if it has more than one rank.
func (f folder) streamWriter(ranks int, arguments ...string) *exec.Cmd {
	name, libraries := "adios2", []string{"-ladios2_c", "-lm"}
	if ranks > 1 {
		name, libraries = "adios2-mpi", append(libraries, "-DADIOS2_USE_MPI", "-ladios2_c_mpi", "-lmpi")
	}
	testenv.Conda(f, "adios2") // which oriel finds by itself
	prefix, program := testenv.Conda(f, name), must(filepath.Abs("stream-"+name))
	buildOnce(f.T, program, func() *exec.Cmd {
		return testenv.Command(f, "cc", append([]string{"-O2", "-o", program, example("stream.c"), "-I" + prefix + "/include", "-L" + prefix + "/lib",
			"-Wl,-rpath," + prefix + "/lib", "-Wl,--allow-shlib-undefined"}, libraries...)...)
	})
	if ranks == 1 {
		return f.here(testenv.Command(f, program, arguments...))
	}
	launch := []string{"--allow-run-as-root", "--oversubscribe", "-np", fmt.Sprint(ranks), program}
	return f.here(testenv.Command(f, prefix+"/bin/mpirun", append(launch, arguments...)...))
}

func TestAStreamLooksLikeItsFile(t *testing.T) {
	const look = "[[layer]]\nkind = 'volume'\nlabel = 'u'\nrange = [-2, 2]\ncolormap = 'plasma'\nextinction = [[0, 0], [2, 10]]\n"
	for _, ranks := range []int{1, 3} {
		t.Run(fmt.Sprint(ranks), func(t *testing.T) {
			f := newFolder(t)
			testenv.Output(t, f.streamWriter(ranks, "20", "7", "BP5"))
			f.write("job.toml", job("waves.sst", "{step}.png", look+"[live]\nevery = 3"))
			first, second := f.oriel("run", "job.toml", "--ranks", "3"), f.streamWriter(ranks, "20", "7", "SST", "DataTransport=WAN")
			if ranks > 1 {
				first, second = second, first
			}
			wait := testenv.Start(t, first)
			if ranks > 1 {
				f.await("waves.sst")
			}
			testenv.Output(t, second)
			if result := wait(); result.Status != 0 {
				t.Errorf("got %+v", result)
			}
			if pictures := must(filepath.Glob(f.path("0*.png"))); len(pictures) != 3 {
				t.Errorf("the pictures are %v", pictures)
			}
			f.expectLikeDump("000006.png", "waves.bp", "first = 6\n"+look, 3)
		})
	}
}

func TestASetThatAStreamHasSpoiledIsNotPassedOver(t *testing.T) {
	step := Step{Sets: []Set{{Name: "ions"}}, unreadable: []sst.Named{{Name: "rho", Problem: errors.New("no labels")}}}
	expectError(t, step.CheckSet(""), `no labels, or choose the set "ions"`)
	expectError(t, step.CheckSet("rho"), "no labels")
	check(t, step.CheckSet("ions"))
}

func TestATransportThatTheLibraryLacksIsNamed(t *testing.T) {
	f := newFolder(t)
	testenv.Start(t, f.streamWriter(2, "8", "1", "SST", "DataTransport=UCX"))
	run := Attach(startRuntime(t, 1), Options{Address: f.path("waves.sst")})
	defer run.Close()
	expectError(t, run.Ready(t.Context()), "sends by ucx, which this ADIOS2 lacks")
}

func TestClientsOfAStreamComeAndGo(t *testing.T) {
	f, s := newFolder(t), newStage(t, 2)
	writer := f.streamWriter(1, "12", "2000000")
	wait := testenv.Start(t, writer)
	options := Options{Address: f.path("waves.sst")}
	script, viewer := Attach(s.rt, options), Attach(s.rt, options)
	defer viewer.Watch()()
	check(t, script.Ready(t.Context()))
	awaitLatest(t, viewer, 0)
	if err := script.Pause(); !errors.Is(err, fault.ErrInput) {
		t.Errorf("a pause gives %v", err)
	}

	sub, before := must(script.Subscribe(Subscription{Every: 2})), int64(-1)
	for i := range 10 {
		if i == 5 {
			check(t, viewer.Close())
		}
		step := must(sub.Next(t.Context()))
		if step.Number%2 != 0 || before >= 0 && step.Number != before+2 || step.Time != float64(step.Number)/8 || step.Scalars["phase"] != math.Mod(step.Time, 2*math.Pi) ||
			step.Sets[0].Header.Grid.Dims != [3]int{12, 12, 12} {
			t.Errorf("after step %d comes %+v", before, step)
		}
		before = step.Number
		step.Release()
	}
	sub.Close()
	must(script.Fetch(t.Context())).Release()

	check(t, writer.Process.Signal(syscall.SIGKILL))
	wait()
	awaitStatus(t, script, "the loss", func(s Status) bool { return s.State == Lost })
	expectError(t, script.Close(), "the stream waves broke off after step")

	// The killed writer has left its contact file.
	notes := make(chan string, 100)
	options.Every, options.Note = 1, func(note string) { notes <- note }
	job := Attach(s.rt, options)
	if note := <-notes; !strings.Contains(note, "left from a run that has ended") {
		t.Errorf("oriel says %q", note)
	}
	wait = testenv.Start(t, f.streamWriter(1, "12", "4"))
	if taken := takeDue(t, job); !slices.Equal(taken, []int64{0, 1, 2, 3}) || wait().Status != 0 {
		t.Errorf("of the next run, the steps %v were drawn", taken)
	}
	check(t, job.Close())
}

func TestStepsThatAWriterDropsAreNamed(t *testing.T) {
	f := newFolder(t)
	testenv.Start(t, f.streamWriter(1, "96", "20000", "SST", "QueueLimit=1,QueueFullPolicy=Discard"))
	run := Attach(startRuntime(t, 1), Options{Address: f.path("waves.sst"), Every: 1})
	for want := int64(0); ; want++ {
		step := must(run.Next(t.Context()))
		if step.Release(); step.Number != want {
			break
		}
		time.Sleep(20 * time.Millisecond) // the work of a job that is slower than the writer
	}
	expectError(t, run.Close(), "the writer dropped it")
}

func TestAWriterOutlivesAKilledOriel(t *testing.T) {
	f := newFolder(t)
	wait := testenv.Start(t, f.streamWriter(1, "16", "400"))
	f.write("job.toml", job("waves.sst", "{step}.png", ""))
	oriel := f.oriel("run", "job.toml")
	testenv.Start(t, oriel)
	f.await("000001.png")
	helpers := testenv.Descendants(oriel.Process.Pid)
	check(t, oriel.Process.Kill())
	if result := wait(); result.Status != 0 || len(helpers) == 0 {
		t.Errorf("the writer ends with %+v, and oriel had the processes %v", result, helpers)
	}
}

func TestFramesInAFolderAreRemovedUnlessTheyAreHeld(t *testing.T) {
	folder := t.TempDir()
	held := must((&frames{folder: folder}).take())
	must(io.WriteString(held, "data"))
	check(t, os.WriteFile(filepath.Join(folder, ".oriel-frame-dead"), []byte("data"), 0o600))
	removeDeadFrames(folder)
	if left := must(os.ReadDir(folder)); len(left) != 1 || filepath.Join(folder, left[0].Name()) != held.Name() {
		t.Errorf("%v is left", left)
	}
	if held.release(); len(must(os.ReadDir(folder))) > 0 {
		t.Error("a released frame is left")
	}
}

func TestBadStreamsAreRefusedAtOnce(t *testing.T) {
	f := newFolder(t)
	f.write("junk.sst", "a table of another program")
	f.write("log", "oriel-steering 1\n")
	for want, text := range map[string]string{
		"not the contact file": job("junk.sst", "a.png", ""),
		"cannot be steered":    job("waves.sst", "a.png", "[live]\nreplay = 'log'"),
	} {
		f.write("job.toml", text)
		if result := testenv.Run(t, f.oriel("run", "job.toml")); result.Status != 2 || !strings.Contains(result.Stderr, want) {
			t.Errorf("got %+v, want %q", result, want)
		}
	}
}
