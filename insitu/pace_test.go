package insitu

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestEverySingleStepIsMade(t *testing.T) {
	t.Parallel()
	s := &steered{address: newAddress()}
	s.start(t, 0)
	s.awaitProgress(t)
	run := attachTo(t, s, Options{Unwatched: time.Hour})
	check(t, run.Pause())
	if status := run.Status(); !status.Pausing && !isPaused(status) {
		t.Error("the pause is neither pending nor in force")
	}
	at := awaitStatus(t, run, "the pause", isPaused).Step
	for range 20 {
		check(t, run.StepOnce())
	}
	if got := awaitStatus(t, run, "the steps", func(s Status) bool { return s.StepsOwed == 0 && s.Step >= at+20 }); got.Step != at+20 || got.Pausing {
		t.Errorf("20 steps from %d gave %+v", at, got)
	}
}

func TestALogThatCannotBeWrittenShowsInTheStatus(t *testing.T) {
	t.Parallel()
	s, file := &steered{address: newAddress()}, filepath.Join(t.TempDir(), "file")
	check(t, os.WriteFile(file, nil, 0o600))
	s.start(t, 0)
	s.awaitProgress(t)
	run := attachTo(t, s, Options{Log: filepath.Join(file, "log")})
	steer(t, run, 0, 7)
	if got := run.Status().LogProblem; !strings.Contains(got, "cannot write the steering log") {
		t.Errorf("the status says %q", got)
	}
}
