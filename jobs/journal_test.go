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
		reason := j.read(still)
		if kept := slices.Sorted(maps.Keys(j.kept)); !slices.Equal(kept, want.kept) || !strings.Contains(reason, want.reason) {
			t.Errorf("kept %v because %q, want %v", kept, reason, want)
		}
	}
}
