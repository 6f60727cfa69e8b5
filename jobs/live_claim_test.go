package jobs

import (
	"path/filepath"
	"testing"
)

func TestRunsAtTheSameTimeGetOutputsOfTheirOwn(t *testing.T) {
	o := output{stills: filepath.Join(t.TempDir(), "{frame}.png")}
	claim := func(run, want string) *claim {
		c, err := o.claimFor(run, 0, func(output) bool { return true })
		if err != nil || filepath.Base(c.stills) != want {
			t.Fatalf("run %s got %v, %v; want %s", run, c, err, want)
		}
		return c
	}
	first := claim("a", "{frame}.png")
	claim("b", "{frame}-2.png").close()
	first.close()
	claim("b", "{frame}-2.png").close()
}

func TestAListedFileIsLiveUntilItChanges(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "heat.png")
	write(t, dir, "heat.png", "a step")
	listAsLive(path)
	if name := NameAfter("heat.vti", dir).Path; name != withNumber(path, 2) || checkNotLive([]plannedFile{{path: path}}) == nil {
		t.Errorf("the file can be replaced, and the default name is %s", name)
	}
	if write(t, dir, "heat.png", "something else"); checkNotLive([]plannedFile{{path: path}}) != nil {
		t.Error("another file of that name is taken for the live one")
	}
}
