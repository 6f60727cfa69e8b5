//go:build mpi

package transport

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// Go's other threads wait on futexes; only the monitor naps in nanosleep.
func TestTheThreadThatIsCalmedIsGosMonitor(t *testing.T) {
	calmMonitor()
	monitor, ok := monitorThread()
	if !ok {
		t.Fatal("no thread was found")
	}
	for thread, want := range map[int]uint32{monitor: unix.SCHED_BATCH, os.Getpid(): unix.SCHED_NORMAL} {
		if attributes, err := unix.SchedGetAttr(thread, 0); err != nil || attributes.Policy != want {
			t.Errorf("thread %d has %+v (%v), want policy %d", thread, attributes, err, want)
		}
	}
	for deadline := time.Now().Add(time.Minute); ; {
		call, err := os.ReadFile(fmt.Sprintf("/proc/self/task/%d/syscall", monitor))
		if strings.HasPrefix(string(call), fmt.Sprint(unix.SYS_NANOSLEEP, " ")) {
			return
		}
		if err != nil || time.Now().After(deadline) {
			t.Fatalf("the thread is in system call %q (%v)", call, err)
		}
	}
}
