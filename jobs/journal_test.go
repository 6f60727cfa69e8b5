package jobs

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// The fixture is a version-1 journal of frames that hold "frame 0" and so on, with a torn last line.
func TestJournalVersion1(t *testing.T) {
	fixture, err := os.ReadFile(filepath.Join("testdata", "version1.resume"))
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	still := func(frame int) string { return write(t, dir, "still", fmt.Sprint("frame ", frame)) }
	for text, want := range map[string]struct {
		kept   []int
		reason string
	}{
		string(fixture): {[]int{0, 2}, ""},
		strings.Replace(string(fixture), `"version":1`, `"version":2`, 1): {nil, "later version"},
		strings.Replace(string(fixture), "example", "another", 1):         {nil, "have changed"},
		"\x00\x00": {nil, "damaged"},
	} {
		j := journal{path: write(t, dir, "journal", text), header: journalHeader{1, "example"}}
		reason := j.read(still, false)
		if kept := slices.Sorted(maps.Keys(j.kept)); !slices.Equal(kept, want.kept) || !strings.Contains(reason, want.reason) {
			t.Errorf("kept %v because %q, want %v", kept, reason, want)
		}
	}
}

// Version 1 of a record is found by its name, so the name must stay as it is too.
func TestRecordsOfVersion1AreFound(t *testing.T) {
	dir := t.TempDir()
	stills := output{stills: filepath.Join(dir, "a-{frame}.png")}
	for part, want := range map[Part]string{{}: ".oriel-b1117364.resume", {Index: 1, Count: 3}: ".oriel-7ef6dee4.resume"} {
		if got := (&Plan{output: stills, part: part}).journalPath(); got != filepath.Join(dir, want) {
			t.Errorf("the journal of part %v is %s, want %s", part, got, want)
		}
	}
	write(t, dir, ".oriel-b1117364.live", "oriel-live-frames 1 3fa9c2d41b07e655\n")
	if got := stills.owner(); got != "3fa9c2d41b07e655" {
		t.Errorf("the mark names the run %q", got)
	}
}
