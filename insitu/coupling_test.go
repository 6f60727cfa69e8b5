//go:build cgo && linux

package insitu

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/oriel-hpc/oriel/insitu/oriel"
	"github.com/oriel-hpc/oriel/internal/testenv"
)

const cubeDump = "dump_24x24x24_float32.raw"

func TestSameJob(t *testing.T) {
	t.Parallel()
	testenv.EachMPI(t, func(t *testing.T, m testenv.MPI) {
		f := newFolder(t)
		f.write("job.toml", job("grayscott.oriel", "live-{step}.png", fixedVolume+"[live]\nevery = 20"))
		testenv.Output(t, f.here(m.Mpirun(t, "-np", "3", grayscott(t, m), "24", "45", cubeDump, ":", "-np", "3", m.Oriel(t), "run", "job.toml")))
		f.expectDrawn("live-000040.png")
		f.expectLikeDump("live-000045.png", cubeDump, fixedVolume, 3)
	})
}

func TestSameJobAcrossHosts(t *testing.T) {
	f := newFolder(t)
	m, hosts := testenv.OpenMPI, testenv.StartHosts(t, 2)
	f.write("job.toml", job("elsewhere/grayscott.oriel", "live.png", "first = 10\n"+plainVolume))
	testenv.Output(t, f.here(hosts.Launch(t, m, 2, grayscott(t, m), "24", "10", cubeDump, ":", "-np", "2", m.Oriel(t), "run", "job.toml")))
	f.expectLikeDump("live.png", cubeDump, plainVolume, 1)
}

func TestAnotherMPIOverTCPWithACondition(t *testing.T) {
	f := newFolder(t)
	simulation := testenv.MPICH.Launch(t, 2, grayscott(t, testenv.MPICH), "24", "80", cubeDump)
	when := "[live]\nevery = 20\nwhen = 'step != 40 && max(u + v) > 0.9 && min(v) < mean_v && time > 20'"
	f.beside(job("grayscott.oriel", "{frame}.png", fixedVolume+when), "grayscott", f.here(simulation, "ORIEL_LISTEN=127.0.0.1"))
	f.expectLikeDump("0001.png", cubeDump, fixedVolume, 4)
	if frames := must(filepath.Glob(f.path("000*.png"))); len(frames) != 2 {
		t.Errorf("the frames are %v, but the condition holds at steps 60 and 80", frames)
	}
}

func signalAll(pid int, signal syscall.Signal) {
	for _, child := range testenv.Descendants(pid) {
		_ = syscall.Kill(child, signal)
	}
}

func TestTheSimulationEndsAlikeWhateverBecomesOfOriel(t *testing.T) {
	t.Parallel()
	m := testenv.MPICH
	alone := func(f folder, steps string) string {
		return testenv.Output(f, f.here(m.Launch(f, 1, grayscott(f.T, m), "24", steps)))
	}
	for _, signal := range []syscall.Signal{syscall.SIGSTOP, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			f := newFolder(t)
			want := alone(f, "200")
			// With every step due, the simulation cannot get ahead, and a transfer is always under way or waiting.
			f.write("job.toml", job("grayscott.oriel", "{step}.png", "[live]\npatience = 3"))
			oriel := f.oriel("run", "job.toml")
			waitForOriel := testenv.Start(t, oriel)
			f.await("grayscott.oriel.wanted")
			wait := testenv.Start(t, f.here(m.Launch(t, 2, grayscott(t, m), "24", "200")))
			f.await("000001.png")
			check(t, oriel.Process.Signal(signal))
			if result := wait(); result.Status != 0 || result.Stdout != want || result.Stderr != "" {
				t.Errorf("got %+v, want %s", result, want)
			}
			_ = oriel.Process.Signal(syscall.SIGCONT)
			if result := waitForOriel(); signal == syscall.SIGSTOP && (result.Status != 1 || !strings.Contains(result.Stderr, " to 200)")) {
				t.Errorf("oriel does not name the steps that it missed: %+v", result)
			}
		})
	}
	t.Run("late", func(t *testing.T) {
		f := newFolder(t)
		const steps = "60000"
		want := alone(f, steps)
		f.write("job.toml", job("grayscott.oriel", "late.png", ""))
		simulation := f.here(m.Launch(t, 1, grayscott(t, m), "24", steps))
		wait := testenv.Start(t, simulation)
		f.await("grayscott.oriel")
		signalAll(simulation.Process.Pid, syscall.SIGSTOP) // until oriel has started, however long that takes
		oriel := f.oriel("run", "job.toml")
		waitForOriel := testenv.Start(t, oriel)
		testenv.Await(t, "oriel to connect", func() bool {
			descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", oriel.Process.Pid))
			for _, path := range descriptors {
				if target, _ := os.Readlink(path); strings.HasPrefix(target, "socket:") {
					return true
				}
			}
			return false
		})
		signalAll(simulation.Process.Pid, syscall.SIGCONT)
		if result, drawn := wait(), waitForOriel(); result.Stdout != want || drawn.Status != 0 {
			t.Errorf("got %+v and %+v, want %s", result, drawn, want)
		}
	})
}

func TestASecondOrielContinuesTheMovie(t *testing.T) {
	f := newFolder(t)
	testenv.Require(t, "ffprobe")
	testenv.Start(t, f.here(testenv.MPICH.Launch(t, 1, grayscott(t, testenv.MPICH), "16"), "ORIEL_WAIT=200", "TMPDIR="+f.dir))
	f.write("job.toml", job("grayscott.oriel", "run.mp4", ""))
	frames := func() []string { return must(filepath.Glob(f.path(".run.mp4.frames/0*.png"))) }
	for range 2 {
		before := len(frames())
		oriel := f.oriel("run", "job.toml")
		wait := testenv.Start(t, oriel)
		f.await(fmt.Sprintf(".run.mp4.frames/%04d.png", before+2))
		check(t, oriel.Process.Signal(syscall.SIGINT))
		wait()
		count := testenv.Output(t, f.here(testenv.Command(t, "ffprobe", "-v", "error", "-show_entries", "stream=nb_frames", "-of", "csv=p=0", "run.mp4")))
		if want := fmt.Sprintln(len(frames())); count != want {
			t.Errorf("the movie has %q frames of %q", count, want)
		}
	}
}

func TestBadLiveJobsAreRefusedAtOnce(t *testing.T) {
	f := newFolder(t)
	f.write("junk.oriel", "hello")
	for want, text := range map[string]string{
		"line 9: live.every":           job("a.oriel", "{step}.png", "\n[live]\nevery = 0"),
		"live.when":                    job("a.oriel", "{step}.png", "[live]\nwhen = 'max(v) >'"),
		"cannot read the steering log": job("a.oriel", "{step}.png", "[live]\nreplay = 'none'"),
		"every step would be written":  job("a.oriel", "a.png", "[live]\nevery = 5"),
		"use every":                    job("a.oriel", "{step}.png", "stride = 2"),
		"[live] needs":                 job("a.vti", "a.png", "[live]\nevery = 5"),
		"not a simulation's address":   job("junk.oriel", "a.png", ""),
	} {
		f.write("job.toml", text)
		if result := testenv.Run(t, f.oriel("run", "job.toml")); result.Status != 2 || !strings.Contains(result.Stderr, want) {
			t.Errorf("got %+v, want %q", result, want)
		}
	}
}

// hooked is a rank that calls before ahead of each collective call.
type hooked struct {
	member
	before func()
}

func (h hooked) Combine(bytes []byte) error {
	h.before()
	return h.member.Combine(bytes)
}

// oriel takes its notice away as soon as it sees the address, which may be before the simulation's next instruction.
func TestASimulationWaitsForAnOrielThatCameFirst(t *testing.T) {
	t.Parallel()
	address, group := newAddress(), &meeting{size: 2, over: make(chan struct{})}
	check(t, os.WriteFile(address+".wanted", nil, 0o600))
	var meetings, started atomic.Int64
	var running sync.WaitGroup
	defer running.Wait()
	for i := range group.size {
		running.Go(func() {
			sim := oriel.Start(strings.TrimSuffix(filepath.Base(address), ".oriel"), hooked{member{group, i}, func() {
				if _, err := os.Stat(address); err == nil && i == 0 {
					_ = os.Remove(address + ".wanted")
					meetings.Add(1)
				}
			}})
			started.Add(1)
			sim.Stop()
		})
	}
	testenv.Await(t, "the simulation to wait, or go on", func() bool { return meetings.Load() > 10 || started.Load() > 0 })
	if started.Load() > 0 {
		t.Fatal("the simulation did not wait")
	}
	run := Attach(startRuntime(t, 1), Options{Address: address})
	awaitStatus(t, run, "the end", func(s Status) bool { return s.State == Ended })
	check(t, run.Close())
}
