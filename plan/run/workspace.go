package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/plan"
)

// lockVariable tells commands which folder their run holds.
const lockVariable = "ORIEL_PLAN_FOLDER"

// workspace is a model's folder together with its history.
type workspace struct {
	folder
	journal      *journal
	fingerprints map[string]bool
	lineage      func() lineage
}

func readWorkspace(f folder) (*workspace, error) {
	j, err := readJournal(f.statePath(journalName))
	if err != nil {
		return nil, err
	}
	w := &workspace{f, j, make(map[string]bool, len(f.Operations)), sync.OnceValue(func() lineage { return newLineage(f.Operations) })}
	for _, op := range f.Operations {
		w.fingerprints[op.Fingerprint()] = true
	}
	return w, nil
}

func (w *workspace) survey() *survey {
	return &survey{w, map[string]standing{}, map[string]string{}, map[int]string{}, reliance{}, map[string]datedFile{}, map[int]datedFile{}}
}

// Survey completes a problem from the model's folder, where it changes nothing but a cache:
// which variables are given, and which operations would write over a user's file.
func Survey(problem plan.Problem) (plan.Problem, []Finding, error) {
	w, err := readWorkspace(newFolder(problem.Model))
	if err != nil {
		return plan.Problem{}, nil, err
	}
	problem, findings := w.survey().pose(problem, problem.Model.Toward(problem.Goals))
	return problem, findings, nil
}

// lock waits until no other run holds the folder. Closing the file, and every copy of it, lets go.
func (f folder) lock(ctx context.Context, notify func(string)) (*os.File, error) {
	if os.Getenv(lockVariable) == f.Folder {
		return nil, fault.Inputf("an operation cannot run a plan in its own folder, %s, since it would wait for itself; use a subtask", f.Folder)
	}
	if err := errors.Join(os.MkdirAll(f.statePath("logs"), 0o777), os.MkdirAll(f.statePath(sumsFolder), 0o777)); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(f.statePath("lock"), os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return nil, err
	}
	for tries := 0; ; tries++ {
		switch err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); {
		case err == nil:
			return file, nil
		case !errors.Is(err, syscall.EWOULDBLOCK):
			return nil, errors.Join(fmt.Errorf("cannot lock %s: %w; keep the model on a file system that has flock", file.Name(), err), file.Close())
		case tries == 0:
			notify("waiting for another run in " + f.Folder + " to end")
		}
		if err := pause(ctx, 50*time.Millisecond); err != nil {
			return nil, errors.Join(err, file.Close())
		}
	}
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
