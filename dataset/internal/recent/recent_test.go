package recent

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestFilesAreLoadedAgainOnlyWhenChanged(t *testing.T) {
	var files Files[[]byte]
	path, loads := filepath.Join(t.TempDir(), "a"), 0
	for i, content := range []string{"one", "two"} {
		written := time.Unix(int64(1e9+i), 0)
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil || os.Chtimes(path, written, written) != nil {
			t.Fatal("cannot write", path)
		}
		for range 2 {
			got, err := files.Get(path, func() ([]byte, error) {
				loads++
				return os.ReadFile(path)
			})
			if err != nil || string(got) != content || loads != i+1 {
				t.Errorf("got %q, %v after %d loads; want %q", got, err, loads, content)
			}
		}
	}
}

func TestCacheKeepsWhatFitsAndForgetsFailures(t *testing.T) {
	cache, made := Cache[rune, bool]{Least: 1, Bytes: 10}, ""
	for _, key := range "abacbaHHa!!" {
		_, _ = cache.Get(key, map[bool]int{false: 5, true: 99}[key == 'H'], func() (bool, error) {
			if made += string(key); key == '!' {
				return false, os.ErrInvalid
			}
			return true, nil
		})
	}
	if want := "abcbaHa!!"; made != want {
		t.Errorf("%s were made, want %s", made, want)
	}
}
