//go:build cgo && linux

package dynlib

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

var libc = Declare(Library{Name: "C", Files: []string{"libnone.so.1", "libc.so.6"}, Needs: []string{"strlen"}, Memory: 32 << 20})

var absent = Declare(Library{Name: "None", Files: []string{"libnone.so.1"}, Variable: "NONE_LIBRARY", Homes: []string{"NONE_ROOT"}, Install: "install none"})

var misbehave = Guard(libc, func(c *Handle, how string) (int, error) {
	switch how {
	case "fault":
		c.Call("strlen", 8)
	case "abort":
		c.Call("abort")
	case "loop":
		for {
			c.Call("rand")
		}
	case "wait":
		c.Call("sleep", 60)
	case "grow":
		for range 200 {
			c.Call("memset", c.Call("malloc", 1<<20), 1, 1<<20)
			time.Sleep(20 * time.Millisecond)
		}
	case "refuse":
		return 0, errors.New("refused")
	}
	return c.Int("atoi", how), nil
})

var fill = GuardRead(libc, func(c *Handle, value byte, dst []byte) error {
	c.Call("memset", dst, value, len(dst))
	return nil
})

var unreachable = Guard(absent, func(*Handle, int) (int, error) { return 1, nil })

func init() {
	timeLimit = 300 * time.Millisecond
	libc.Serve()
	absent.Serve()
}

func TestFailuresBecomeErrors(t *testing.T) {
	for how, want := range map[string]string{"fault": "crashes", "abort": "crashes", "loop": "circles", "grow": "memory", "wait": "waits", "refuse": "refused"} {
		if _, err := misbehave(how); err == nil || !strings.Contains(err.Error(), want) || errors.Is(err, ErrCrashed) == (how == "refuse") {
			t.Errorf("%s: got %v, want %q", how, err, want)
		}
		if n, err := misbehave("-42"); n != -42 || err != nil {
			t.Errorf("after %s: got %d, %v", how, n, err)
		}
	}
}

func TestBuffersReachTheirCallers(t *testing.T) {
	var group sync.WaitGroup
	for value := range byte(8) {
		group.Go(func() {
			dst := make([]byte, int(value)<<19)
			if err := fill(value, dst); err != nil || bytes.Count(dst, []byte{value}) != len(dst) {
				t.Errorf("buffer %d is wrong: %v", value, err)
			}
		})
	}
	group.Wait()
}

func TestFind(t *testing.T) {
	if found, err := libc.Find(); err != nil || !filepath.IsAbs(found.Path) {
		t.Errorf("got %v, %v", found, err)
	}
	const want = "the None library is needed, but it is not installed; install none, or set NONE_LIBRARY to its path"
	for range 2 {
		if _, err := unreachable(1); !errors.Is(err, ErrMissing) || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestModulesComeFirst(t *testing.T) {
	home := t.TempDir()
	path := filepath.Join(home, "lib64", "libnone.so.1")
	if err := errors.Join(os.Mkdir(filepath.Dir(path), 0o700), os.WriteFile(path, nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	t.Setenv("NONE_ROOT", home)
	if got := absent.candidates(); !slices.Equal(got, []string{path, "libnone.so.1"}) {
		t.Errorf("got %v", got)
	}
	if _, err := absent.search(); err == nil || !strings.Contains(err.Error(), "cannot be loaded ("+path) {
		t.Errorf("got %v, which does not name the broken file", err)
	}
	t.Setenv("NONE_LIBRARY", "/other.so")
	if got := absent.candidates(); !slices.Equal(got, []string{"/other.so"}) {
		t.Errorf("got %v", got)
	}
}
