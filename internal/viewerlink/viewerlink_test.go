package viewerlink

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"testing"
)

func TestALinkIsPrivateAndBelongsToOneRun(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	t.Setenv("SLURM_CLUSTER_NAME", "a/b")
	t.Setenv("SLURM_JOB_ID", "42")
	t.Setenv("SLURM_RESTART_COUNT", "1")
	want := Link{Address: "127.0.0.1", Port: 8123, Token: "abc", Path: "/?token=abc"}
	withdraw, err := Publish(want)
	if err != nil {
		t.Fatal(err)
	}
	want.Host, _ = os.Hostname()
	job := Job{"a/b", "42", 1}
	if got, err := Find(job); got != want {
		t.Errorf("found %+v, %v; want %+v", got, err, want)
	}
	path, _ := job.path(".json")
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the file is %v, %v; want mode 600", info, err)
	}
	if _, err := Find(Job{"a/b", "42", 2}); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the next run finds the link: %v", err)
	}
	withdraw()
	if _, err := Find(job); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a withdrawn link is found: %v", err)
	}
}

func TestVersions(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", "testdata")
	if got, err := Find(Job{"summit", "42", 0}); got != (Link{"node7", "127.0.0.1", 8123, "abc", "/?token=abc"}) {
		t.Errorf("version 1 reads as %+v, %v", got, err)
	}
	if _, err := Find(Job{"summit", "43", 0}); err == nil || !strings.Contains(err.Error(), "version is 2") {
		t.Errorf("version 2 gives %v", err)
	}
}
