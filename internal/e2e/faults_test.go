package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/oriel-hpc/oriel/internal/testenv"
)

var trials = flag.Int("trials", 4, "how many jobs lose a random rank")

const faultFrames, faultRanks = 50, 4

// way is one way to start ranks.
type way struct {
	name     string
	survives bool // the launcher lets the other ranks live
	command  func(t *testing.T, args ...string) *exec.Cmd
}

func plainWay(m testenv.MPI) way {
	return way{string(m), false, func(t *testing.T, args ...string) *exec.Cmd {
		return m.Launch(t, faultRanks, m.Oriel(t), args...)
	}}
}

func allWays(cluster *testenv.Slurm) []way {
	return []way{
		plainWay(testenv.OpenMPI),
		plainWay(testenv.MPICH),
		{"ulfm", true, func(t *testing.T, args ...string) *exec.Cmd {
			m := testenv.OpenMPI5
			return m.Mpirun(t, append([]string{"--with-ft", "ulfm", "-np", fmt.Sprint(faultRanks), m.Oriel(t)}, args...)...)
		}},
		{"no-kill", true, func(t *testing.T, args ...string) *exec.Cmd {
			launch := []string{"--mpi=pmi2", "--no-kill", "-K0", "-n", fmt.Sprint(faultRanks), testenv.MPICH.Oriel(t)}
			return cluster.Command(t, "srun", append(launch, args...)...)
		}},
	}
}

// finishByRerun checks what a disturbed run left, and that one rerun keeps it and completes it.
func (s scene) finishByRerun(t *testing.T, w way, first testenv.Result) {
	t.Helper()
	present := s.checkPresent(t)
	if present == s.frames {
		return
	}
	if first.Status == 0 {
		t.Errorf("status 0 with %d frames of %d\n%s", present, s.frames, first.Stderr)
	}
	rerun := decode[runResult](t, testenv.Output(t, w.command(t, "run", s.job, "--json")))
	// Frames that were being written when the fault came may be made again.
	if kept := rerun.resumed(); kept > present || kept < present-4 {
		t.Errorf("the rerun kept %d frames of the %d on disk", kept, present)
	}
	s.checkComplete(t)
}

func TestARandomRankIsKilled(t *testing.T) {
	t.Parallel()
	ways := allWays(testenv.StartSlurm(t))
	for seed := range *trials {
		w := ways[seed%len(ways)]
		t.Run(fmt.Sprintf("%d-%s", seed, w.name), func(t *testing.T) {
			t.Parallel()
			// The first four trials kill rank 0 and executors, mid-run and while MPI starts.
			random := rand.New(rand.NewPCG(uint64(seed), 3))
			rank, after := random.IntN(faultRanks), max(random.IntN(faultFrames+5)-5, 0)
			s := newSceneOf(t, faultFrames, seed/len(ways)%2 == 1) // each way takes a grid and a mesh in turn
			cmd := w.command(t, "run", s.job)
			cmd.Env = append(cmd.Env, "ORIEL_LOST_AFTER=15s") // a death while MPI starts shows only as silence
			wait := testenv.Start(t, cmd)
			pid, running := s.awaitRanks(t, faultRanks)[rank]
			s.awaitFrames(t, after)
			time.Sleep(time.Duration(random.IntN(20_000)) * time.Microsecond)
			hit := running && syscall.Kill(pid, syscall.SIGKILL) == nil
			first := wait()
			t.Logf("rank %d after frame %d: hit %v, status %d, %d frames", rank, after, hit, first.Status, s.finished())
			s.finishByRerun(t, w, first)
		})
	}
}

// signalRank signals one rank while the job is sure to have frames left to make.
func (s scene) signalRank(t *testing.T, rank int, signal syscall.Signal) {
	t.Helper()
	others := s.freeze(t)
	pid, running := others[rank]
	if !running {
		t.Fatalf("rank %d is not running", rank)
	}
	must(t, syscall.Kill(pid, signal))
	delete(others, rank)
	others.signal(syscall.SIGCONT)
}

func TestSurvivorsFinishTheJob(t *testing.T) {
	t.Parallel()
	for _, w := range allWays(testenv.StartSlurm(t)) {
		if !w.survives {
			continue
		}
		for data, mesh := range map[string]bool{"grid": false, "mesh": true} {
			t.Run(w.name+"-"+data, func(t *testing.T) {
				s := newSceneOf(t, faultFrames, mesh)
				wait := testenv.Start(t, w.command(t, "run", s.job))
				s.signalRank(t, 2, syscall.SIGKILL)
				if r := wait(); !strings.Contains(r.Stderr, "rank 2") {
					t.Errorf("the lost rank is not named:\n%s", r.Stderr)
				}
				s.checkComplete(t)
			})
		}
	}
}

// onOwnDisk runs cmd with dir on a file system of so many kilobytes, which only cmd sees.
// What cmd left there is in dir afterwards.
func onOwnDisk(t *testing.T, cmd *exec.Cmd, dir string, kilobytes int) testenv.Result {
	const script = `mount -t tmpfs -o size=$2k tmpfs "$1" || exit 99
		dir=$1; shift 2; "$@"; status=$?
		cp -a "$dir" "$dir.kept" && exit $status`
	testenv.RequireNamespaces(t)
	must(t, os.MkdirAll(dir, 0o755))
	cmd.Path = testenv.Require(t, "unshare")
	cmd.Args = append([]string{"unshare", "--mount", "sh", "-c", script, "sh", dir, fmt.Sprint(kilobytes)}, cmd.Args...)
	result := testenv.Run(t, cmd)
	must(t, os.Remove(dir))
	must(t, os.Rename(dir+".kept", dir))
	return result
}

func TestTheDiskFills(t *testing.T) {
	t.Parallel()
	ways := []way{plainWay(testenv.OpenMPI), plainWay(testenv.MPICH)}
	for seed := range max(*trials/5, len(ways)) {
		w := ways[seed%len(ways)]
		t.Run(fmt.Sprintf("%d-%s", seed, w.name), func(t *testing.T) {
			s := newScene(t, faultFrames, "")
			kilobytes := 4 * (1 + rand.New(rand.NewPCG(uint64(seed), 2)).IntN(faultFrames-1)) // a frame takes a page or more
			first := onOwnDisk(t, w.command(t, "run", s.job), filepath.Join(s.dir, "out"), kilobytes)
			t.Logf("%d kB: status %d, %d frames", kilobytes, first.Status, s.finished())
			if n := strings.Count(first.Stderr, "no space left"); n != 1 {
				t.Errorf("the cause is named %d times:\n%s", n, first.Stderr)
			}
			s.finishByRerun(t, w, first)
		})
	}
}

func TestASignalToTheLauncherStopsEveryRank(t *testing.T) {
	t.Parallel()
	testenv.EachMPI(t, func(t *testing.T, m testenv.MPI) {
		for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGUSR1} {
			// Open MPI waits a second before it passes a signal on, so this job must be long.
			s, scratch := newScene(t, 100*faultFrames, ""), t.TempDir()
			cmd := plainWay(m).command(t, "run", s.job)
			cmd.Env = append(cmd.Env, "TMPDIR="+scratch)
			wait := testenv.Start(t, cmd)
			s.awaitFrames(t, 1)
			must(t, cmd.Process.Signal(signal))
			r := wait()
			if r.Status == 0 || s.finished() == s.frames {
				t.Errorf("%v: status %d with %d frames\n%s", signal, r.Status, s.finished(), r.Stderr)
			}
			testenv.Await(t, "the ranks to end", func() bool { return len(s.ranks()) == 0 })
			if left, _ := os.ReadDir(scratch); len(left) > 0 {
				t.Errorf("%v: left %v", signal, left)
			}
		}
	})
}

func TestAStalledRankIsNamed(t *testing.T) {
	t.Parallel()
	s := newScene(t, faultFrames, "")
	cmd := plainWay(testenv.OpenMPI).command(t, "run", s.job)
	cmd.Env = append(cmd.Env, "ORIEL_LOST_AFTER=10s")
	wait := testenv.Start(t, cmd)
	s.signalRank(t, 2, syscall.SIGSTOP)
	host, _ := os.Hostname()
	if r := wait(); !strings.Contains(r.Stderr, "rank 2 on "+host+" has been silent") {
		t.Errorf("the rank is not named:\n%s", r.Stderr)
	}
	s.checkComplete(t)
}
