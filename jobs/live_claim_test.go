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
