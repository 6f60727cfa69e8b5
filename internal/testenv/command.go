package testenv

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

// Timeout is how long a command or a condition may take before it counts as a hang. It allows for a build
// from nothing, which takes two minutes of a core and may get a tenth of one while other tests' ranks spin.
const Timeout = 20 * time.Minute

// Command is exec.Command for tests. The command and all that it started are killed when the test
// ends, or after Timeout, which fails the test. Env is filled in, ready to be appended to.
func Command(t testing.TB, program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), Timeout)
	cmd := exec.CommandContext(ctx, program, args...)
	// VTK 9.1, which many tests compare with, now and then crashes in its threaded filters on a busy machine.
	cmd.Env = append(os.Environ(), "VTK_SMP_BACKEND_IN_USE=Sequential")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.WaitDelay = 10 * time.Second
	var timedOut atomic.Bool
	cmd.Cancel = func() error {
		timedOut.Store(errors.Is(ctx.Err(), context.DeadlineExceeded))
		killAll(cmd)
		return nil
	}
	t.Cleanup(func() {
		killAll(cmd)
		cancel()
		if timedOut.Load() {
			t.Errorf("killed after %v: %v", Timeout, cmd)
		}
	})
	return cmd
}

// Result is what a finished command left.
type Result struct {
	Stdout, Stderr string
	Status         int // -1 after a signal
}

// Run runs cmd to its end. A non-zero status is no failure.
func Run(t testing.TB, cmd *exec.Cmd) Result {
	t.Helper()
	return Start(t, cmd)()
}

// Start starts cmd, and returns the function that waits for it.
func Start(t testing.TB, cmd *exec.Cmd) (wait func() Result) {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	var waited atomic.Bool
	wait = func() Result {
		waited.Store(true)
		if err := cmd.Wait(); errors.Is(err, exec.ErrWaitDelay) {
			t.Errorf("%v ended, but left a process that holds its output", cmd)
		}
		return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
	}
	t.Cleanup(func() {
		if t.Failed() && !waited.Load() {
			killAll(cmd)
			t.Logf("%v: %+v", cmd, wait())
		}
	})
	return wait
}

// Output runs cmd and returns its standard output. It fails the test unless the status is 0.
func Output(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	r := Run(t, cmd)
	if r.Status != 0 {
		t.Fatalf("%v: status %d\n%s%s", cmd, r.Status, r.Stdout, r.Stderr)
	}
	return r.Stdout
}

func killAll(cmd *exec.Cmd) {
	if cmd.Process == nil || idIsReused(cmd.Process) {
		return
	}
	for _, pid := range Descendants(cmd.Process.Pid) {
		_ = syscall.Kill(pid, syscall.SIGKILL) // it may have ended meanwhile
	}
	_ = cmd.Process.Kill() // likewise
}

// idIsReused reports whether p has ended and another process has its id, whose children are none of
// ours. Ids wrap round within minutes under load, but none is reused while its session has members.
func idIsReused(p *os.Process) bool {
	return errors.Is(p.Signal(syscall.Signal(0)), os.ErrProcessDone) && !errors.Is(syscall.Kill(p.Pid, 0), syscall.ESRCH)
}

// Descendants lists the live processes below pid or in its session, on Linux. A process group would
// miss MPI ranks, since launchers give each a group of its own.
func Descendants(pid int) []int {
	children := map[int][]int{}
	paths, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range paths {
		stat, _ := os.ReadFile(path)
		fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:])) // state, parent, group, session
		if len(fields) < 4 || fields[0] == "Z" {
			continue
		}
		id, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
		parent, _ := strconv.Atoi(fields[1])
		if id != pid && fields[3] == strconv.Itoa(pid) {
			parent = pid
		}
		children[parent] = append(children[parent], id)
	}
	found := slices.Clone(children[pid])
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i]]...)
	}
	return found
}
