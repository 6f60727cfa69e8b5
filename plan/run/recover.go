package run

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/oriel-hpc/oriel/internal/atomicfile"
)

// jobFolderPrefix starts the name of the folder in which a Slurm job writes its log, beside the model.
const jobFolderPrefix = ".oriel-slurm-"

// recover clears up after a run that was killed.
func (w *workspace) recover(ctx context.Context, queue Queue, notify func(string)) error {
	tell := func(name, moved string) {
		notify(fmt.Sprintf("%s was left unfinished by an earlier run; it is now %s", name, moved))
	}
	for _, c := range w.journal.replacing {
		w.dropPrevious(c, notify)
	}
	for _, c := range w.journal.openClaims() {
		if c.Job != "" {
			if err := queue.Cancel(ctx, c.Job); err != nil {
				return fmt.Errorf("cannot end the job %s, which an earlier run left: %w", c.Job, err)
			}
			w.refresh(c.Outputs)
		}
		if err := w.putBack(c, tell); err != nil {
			return err
		}
		if c.Tag != "" {
			_ = os.RemoveAll(c.scratch())
		}
	}
	w.sweep(tell)
	return nil
}

// sweep clears away the working files of runs that were killed. What it cannot clear does no harm.
func (f folder) sweep(tell func(name, moved string)) {
	atomicfile.Sweep(f.statePath(journalName))
	for _, script := range startingWith(f.statePath(), scriptPrefix) {
		_ = os.Remove(script)
	}
	for _, job := range startingWith(f.Folder, jobFolderPrefix) {
		_ = f.setAside(filepath.Join(job, "log"), func(_, moved string) { tell("a job's log", moved) })
		_ = os.Remove(job)
	}
}

func startingWith(dir, prefix string) (paths []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}
