package run

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/oriel-hpc/oriel/plan"
)

// outermostFirst yields the variables that are there when their turn comes. A link thus goes
// before the names that lead through it, to files that are not oriel's.
func (f folder) outermostFirst(names []string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, name := range slices.Sorted(slices.Values(names)) {
			if f.occupied(name) && !yield(name) {
				return
			}
		}
	}
}

// setAside takes what an unfinished command wrote out of the way, and tells where it went. It is not deleted unless it
// is empty, since it may be the command's log, or hold a file that the user saved or the command moved there.
func (f folder) setAside(name string, tell func(name, moved string)) error {
	path := f.Path(name)
	info, err := os.Lstat(path)
	if err != nil {
		return err
	}
	// Only a folder that is empty can be removed.
	if (info.IsDir() || info.Mode().IsRegular() && info.Size() == 0) && os.Remove(path) == nil {
		return nil
	}
	aside, base := "unfinished-"+newTag(), filepath.Base(path)
	// The second place serves when the file is on another file system.
	moved, err := moveToNewFolder(path, []string{f.statePath(aside, base), filepath.Join(filepath.Dir(path), plan.StateFolder+"-"+aside, base)})
	if err == nil {
		tell(name, moved)
	}
	return err
}

// newTag makes a word for a name that must be new.
func newTag() string { return strings.ToLower(rand.Text()[:10]) }

// moveToNewFolder moves a file to the first of the places that it can, making the folder that holds the place.
func moveToNewFolder(path string, places []string) (moved string, err error) {
	for _, place := range places {
		if err = os.Mkdir(filepath.Dir(place), 0o777); err != nil {
			continue
		}
		if err = move(path, place); err == nil {
			return place, nil
		}
		err = errors.Join(err, os.Remove(filepath.Dir(place)))
	}
	return "", fmt.Errorf("cannot move %s out of the way: %w", path, err)
}

// move also copes with a read-only folder, which cannot be renamed as it is.
func move(from, to string) error {
	info, err := os.Lstat(from)
	if err != nil || !info.IsDir() || info.Mode()&0o200 != 0 {
		return os.Rename(from, to)
	}
	_ = os.Chmod(from, info.Mode()|0o200) // The renaming reports a failure.
	if err := os.Rename(from, to); err != nil {
		return errors.Join(err, os.Chmod(from, info.Mode()))
	}
	return os.Chmod(to, info.Mode())
}

// tookUsersData reports whether a command may have left its outputs as the only copy of something that oriel
// did not make, as mv and gunzip do: such an input is gone, or an output holds a file from before the run.
func (s *session) tookUsersData(op *plan.Operation, inputs []reading) bool {
	taken := func(input reading) bool {
		return s.isUsers(input) && (!s.occupied(input.Name) || slices.Contains(op.Outputs, input.Name))
	}
	holdsOld := func(output string) bool {
		return !slices.Contains(op.Inputs, output) && holdsFileFrom(s.Path(output), s.began)
	}
	return slices.ContainsFunc(inputs, taken) || slices.ContainsFunc(op.Outputs, holdsOld)
}

// isUsers reports whether an input could not be made again.
func (s *session) isUsers(input reading) bool {
	maker := s.journal.record(input.From)
	asMade := func(p product) bool { return p.Name == input.Name && p.Sum == input.Sum }
	return maker == nil || maker.Keep || !slices.ContainsFunc(maker.Outputs, asMade)
}

func holdsFileFrom(path string, before time.Time) (found bool) {
	_ = filepath.WalkDir(path, func(inner string, entry fs.DirEntry, err error) error {
		if found = err == nil && entry.Type().IsRegular() && isSoleNameFrom(inner, before); found {
			return fs.SkipAll
		}
		return nil
	})
	return found
}
