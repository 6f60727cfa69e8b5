package atomicfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantFolder(t *testing.T, dir string, want ...string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	must(t, err)
	var got []string
	for _, entry := range entries {
		got = append(got, entry.Name())
	}
	if !slices.Equal(got, want) {
		t.Errorf("folder holds %q, want %q", got, want)
	}
}

func TestFailedWriteKeepsTheOldFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "a")
	must(t, WriteBytes(path, []byte("old")))
	broken := errors.New("broken")
	err := Write(path, func(w io.Writer) error {
		_, _ = w.Write(make([]byte, 1<<20))
		return broken
	})
	if got, _ := os.ReadFile(path); !errors.Is(err, broken) || string(got) != "old" {
		t.Errorf("got %v and %d bytes", err, len(got))
	}
	wantFolder(t, filepath.Dir(path), "a")
}

func TestLinksAndModesSurvive(t *testing.T) {
	dir := t.TempDir()
	target, link := filepath.Join(dir, "a"), filepath.Join(dir, "b")
	must(t, os.WriteFile(target, nil, 0o600))
	must(t, os.Symlink(target, link))
	must(t, WriteBytes(link, []byte("new")))
	info, err := os.Stat(target)
	must(t, err)
	if info.Size() != 3 || info.Mode().Perm() != 0o600 {
		t.Errorf("the target has %d bytes and mode %v", info.Size(), info.Mode())
	}
}

func TestCheckNamesThePathAndTheCause(t *testing.T) {
	dir := t.TempDir()
	long := strings.Repeat("é", 127)
	must(t, Check(filepath.Join(dir, long, "new", "a")))
	wantFolder(t, dir)
	must(t, WriteBytes(filepath.Join(dir, "file"), nil))
	for path, cause := range map[string]error{dir: syscall.EISDIR, filepath.Join(dir, "file", "a"): syscall.ENOTDIR} {
		if err := Check(path); !errors.Is(err, cause) || !strings.Contains(err.Error(), path) {
			t.Errorf("Check(%s) = %v, want %v", path, err, cause)
		}
	}
}

func TestSweepRemovesOnlyTheDraftsAskedFor(t *testing.T) {
	dir := t.TempDir()
	mine, err := Create(filepath.Join(dir, "a"))
	must(t, err)
	defer mine.Abort()
	other, err := Create(filepath.Join(dir, "a.b"))
	must(t, err)
	Sweep(filepath.Join(dir, "a"))
	must(t, other.Commit())
	wantFolder(t, dir, "a.b")
}
