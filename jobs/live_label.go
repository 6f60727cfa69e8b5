package jobs

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// What a live run has written cannot be made again, so each of its files is labelled, and no job of files replaces it.
// The label is an extended attribute, which goes with the file. Where a file system has none, it is a line in a hidden
// list in the file's folder, which holds for as long as the file is unchanged.
const (
	liveAttribute = "user.oriel.live"
	liveList      = ".oriel-live-files"
	labelVersion  = "1"
)

// labelAsLive labels a file that has just been written. It reports no failure, since that must not end a recording.
func labelAsLive(path string) {
	if holdsData(path) && unix.Setxattr(path, liveAttribute, []byte(labelVersion), 0) != nil {
		listAsLive(path)
	}
}

func listAsLive(path string) {
	if list, err := os.OpenFile(filepath.Join(filepath.Dir(path), liveList), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666); err == nil {
		_, _ = list.WriteString(listLine(path))
		_ = list.Close()
	}
}

// listLine is empty if there is no such file.
func listLine(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%s %d %d %q\n", labelVersion, info.Size(), info.ModTime().UnixNano(), filepath.Base(path))
}

// liveLabels has the lines of the lists that have been read, by their folders.
type liveLabels map[string]map[string]bool

// has reports whether a live run wrote a file.
func (l liveLabels) has(path string) bool {
	if !holdsData(path) {
		return false
	}
	if _, err := unix.Getxattr(path, liveAttribute, nil); err == nil {
		return true
	}
	dir := filepath.Dir(path)
	if l[dir] == nil {
		text, _ := os.ReadFile(filepath.Join(dir, liveList)) // there is mostly none
		l[dir] = map[string]bool{}
		for line := range strings.Lines(string(text)) {
			l[dir][line] = true
		}
	}
	return len(l[dir]) > 0 && l[dir][listLine(path)]
}

// checkNotLive refuses files that would replace those of a live run.
func checkNotLive(files []plannedFile) error {
	labels := liveLabels{}
	for _, f := range files {
		if labels.has(f.path) {
			return f.fail(fmt.Errorf("%s is from a running simulation, and cannot be made again; choose another name, or move or remove it", f.path))
		}
	}
	return nil
}
