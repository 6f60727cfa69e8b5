package trace

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/oriel-hpc/oriel/internal/fault"
)

// earlierFolder holds a folder's recording while a new one may yet fail to start.
const earlierFolder = ".earlier-recording"

// PrepareFolder makes dir ready for a new recording. It removes an earlier one, and no other file.
func PrepareFolder(dir string) error {
	if err := makeFolder(dir); err != nil {
		return err
	}
	return eachRecordingFile(dir, os.Remove)
}

// SetAside makes dir ready for a new recording that may never start. Call settle when that has ended: it removes
// the earlier recording, or puts it back and returns ErrNotStarted if there is no new one.
func SetAside(dir string) (settle func() error, err error) {
	if err := makeFolder(dir); err != nil {
		return nil, err
	}
	aside := filepath.Join(dir, earlierFolder)
	// Where dir has none, what is aside is from a run that was killed before it could settle, and stays.
	if hasRecording(dir) {
		if err := errors.Join(PrepareFolder(aside), moveRecording(dir, aside)); err != nil {
			return nil, err
		}
	}
	return func() error {
		if hasRecording(dir) {
			return os.RemoveAll(aside)
		}
		if hasRecording(aside) {
			if err := errors.Join(moveRecording(aside, dir), os.Remove(aside)); err != nil {
				return err
			}
		}
		return ErrNotStarted
	}, nil
}

func makeFolder(dir string) error {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return fault.Inputf("%s is a file, and a recording is a folder; choose another name", dir)
	}
	return fault.Input(os.MkdirAll(dir, 0o777))
}

func eachRecordingFile(dir string, do func(path string) error) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if err == nil && IsRecordingFile(entry.Name()) {
			err = do(filepath.Join(dir, entry.Name()))
		}
	}
	return err
}

func hasRecording(dir string) (found bool) {
	// A folder that cannot be read has none.
	_ = eachRecordingFile(dir, func(path string) error { found = found || filepath.Base(path) != siteNamesFile; return nil })
	return found
}

func moveRecording(from, to string) error {
	return eachRecordingFile(from, func(path string) error { return os.Rename(path, filepath.Join(to, filepath.Base(path))) })
}
