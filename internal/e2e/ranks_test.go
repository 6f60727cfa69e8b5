package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
)

// ranks maps ranks to process ids.
type ranks map[int]int

func (r ranks) signal(signal syscall.Signal) {
	for _, pid := range r {
		_ = syscall.Kill(pid, signal) // it may have ended meanwhile
	}
}

// ranks returns the process id of each rank that runs this scene, known by the path of its job file.
func (s scene) ranks() ranks {
	pids := ranks{}
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		cmdline, _ := os.ReadFile(process + "/cmdline")
		args := strings.Split(string(cmdline), "\x00")
		if filepath.Base(args[0]) != "oriel" || !slices.Contains(args, s.job) {
			continue
		}
		environ, _ := os.ReadFile(process + "/environ")
		for variable := range strings.SplitSeq(string(environ), "\x00") {
			if name, value, _ := strings.Cut(variable, "="); name == "PMIX_RANK" || name == "PMI_RANK" {
				rank, _ := strconv.Atoi(value)
				pids[rank], _ = strconv.Atoi(filepath.Base(process))
			}
		}
	}
	return pids
}

func (s scene) awaitRanks(t *testing.T, n int) (pids ranks) {
	t.Helper()
	testenv.Await(t, "the ranks to start", func() bool {
		pids = s.ranks()
		return len(pids) == n || s.finished() == s.frames
	})
	return pids
}

// freeze stops the job's ranks once it has a few frames, so that it takes as long as a test needs,
// and no processor time.
func (s scene) freeze(t *testing.T) ranks {
	t.Helper()
	s.awaitFrames(t, s.finished()+3)
	pids := s.ranks()
	pids.signal(syscall.SIGSTOP)
	if s.finished() == s.frames {
		t.Fatal("the job finished before it could be held")
	}
	return pids
}
