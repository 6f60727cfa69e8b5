package run

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/plan"
)

// shelves lists where a claim may hold the previous version of an output while its command runs.
// The second place serves when the output is on another file system.
func (f folder) shelves(c *claim, name string) []string {
	path, shelf := f.Path(name), "previous-"+c.Tag+shortSum([]byte(name))[:8]
	return []string{
		f.statePath(shelf, filepath.Base(path)),
		filepath.Join(filepath.Dir(path), plan.StateFolder+"-"+shelf, filepath.Base(path)),
	}
}

// shelved gives the path of an output's previous version, or "" if it is on no shelf.
func (f folder) shelved(c *claim, name string) string {
	for _, path := range f.shelves(c, name) {
		if f.occupied(path) {
			return path
		}
		_ = os.Remove(filepath.Dir(path)) // A run that was killed may have left the shelf empty.
	}
	return ""
}

// shelve takes the previous outputs out of the way, since commands may append. Those that the command reads stay.
func (f folder) shelve(c *claim, inputs []string) error {
	for name := range f.outermostFirst(c.Previous) {
		if slices.Contains(inputs, name) {
			continue
		}
		if _, err := moveToNewFolder(f.Path(name), f.shelves(c, name)); err != nil {
			return err
		}
	}
	return nil
}

// putBack ends a claim whose command did not succeed. It sets aside what the command wrote, and restores the previous outputs.
// A run may be killed at any point of this, and the next one does it again.
func (w *workspace) putBack(c *claim, tell func(name, moved string)) error {
	for name := range w.outermostFirst(c.Outputs) {
		if w.isPreviousInPlace(c, name) {
			continue
		}
		if err := w.setAside(name, tell); err != nil {
			return err
		}
	}
	end := entry{Abandoned: c.ID, Restored: map[string]string{}}
	for _, name := range c.Previous {
		if path := w.shelved(c, name); path != "" {
			if err := errors.Join(os.MkdirAll(filepath.Dir(w.Path(name)), 0o777), move(path, w.Path(name))); err != nil {
				return fmt.Errorf("cannot put the previous %s back: %w", name, err)
			}
			_ = os.Remove(filepath.Dir(path)) // An empty folder does no harm.
		}
		if made := w.journal.lastMade(name); isStamp(made.Sum) {
			if sum, same := w.isAsMade(made); same {
				end.Restored[name] = sum
			}
		}
	}
	return w.journal.append(end)
}

// isPreviousInPlace reports whether the file at an output's name is the previous version, which never left or is back already.
func (w *workspace) isPreviousInPlace(c *claim, name string) bool {
	made := w.journal.lastMade(name)
	if made.Name == "" || w.shelved(c, name) != "" {
		return false
	}
	_, same := w.isAsMade(made)
	return same || made.Via != ""
}

// isAsMade gives a product's present sum, and reports whether nothing but a move has changed it.
func (f folder) isAsMade(made product) (sum string, same bool) {
	now, _, err := f.identify(f.Path(made.Name), false)
	return now.Sum, err == nil && withoutChangeTime(now.Sum) == withoutChangeTime(made.Sum)
}

// dropPrevious deletes the versions that a command's success has replaced, apart from what may be a user's.
func (f folder) dropPrevious(c *claim, notify func(string)) {
	for _, name := range c.Previous {
		old := f.shelved(c, name)
		if old == "" {
			continue
		}
		why := "may hold the only copy of data that a command moved there"
		if !c.Keep {
			f.removeReplaced(old, f.Path(name))
			why = "had files that the new one lacks, which may be yours"
		}
		shelf := filepath.Dir(old)
		if os.Remove(shelf) == nil {
			continue
		}
		kept := filepath.Join(filepath.Dir(shelf), strings.Replace(filepath.Base(shelf), "previous-", "replaced-", 1))
		if os.Rename(shelf, kept) != nil {
			kept = shelf
		}
		notify(fmt.Sprintf("the previous %s %s; see %s", name, why, filepath.Join(kept, filepath.Base(old))))
	}
}

// removeReplaced deletes an old output, but of a folder only the files that have a successor or are outputs themselves.
// Any other may be one that a user saved there while the folder was being made. What cannot be deleted stays too.
func (f folder) removeReplaced(old, successor string) {
	var folders []string
	_ = filepath.WalkDir(old, func(inner string, entry fs.DirEntry, err error) error {
		counterpart := successor + strings.TrimPrefix(inner, old)
		_, isOutput := f.outputs[counterpart]
		switch {
		case err == nil && entry.IsDir():
			_ = os.Chmod(inner, 0o700) // Go's module cache and Spack's packages are read-only.
			folders = append(folders, inner)
		case err == nil && (isOutput || f.occupied(counterpart)):
			_ = os.Remove(inner)
		}
		return nil
	})
	for _, emptied := range slices.Backward(folders) {
		_ = os.Remove(emptied)
	}
}
