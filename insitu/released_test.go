//go:build cgo && linux

package insitu

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
)

func TestAProgramLinkedWithTheReleasedLibraryIsDrawnAndSteered(t *testing.T) {
	f, released := newFolder(t), testenv.Root("insitu", "testdata", "released")
	testenv.Output(t, f.here(testenv.Command(t, "tar", "xzf", filepath.Join(released, "liboriel-0.1.0.tar.gz"))))
	build := []string{"-std=c11", "-pthread", "-I.", "-o", "steered", filepath.Join(released, "steered.c")}
	testenv.Output(t, f.here(testenv.Command(t, "cc", append(append(build, must(filepath.Glob(f.path("*.c")))...), "-lm")...)))

	f.write("gain.steering", "oriel-steering 1\n3 gain 2\n")
	text := "[data]\npath = 'old.oriel'\n[live]\nevery = 2\nreplay = 'gain.steering'\n[image]\nsize = 16\npath = 'out/{step}.png'\n" +
		"[[table]]\nkind = 'scalars'\npath = 'out/peak.csv'\n"
	sets := []string{"plate", "dust", "solid"}
	for _, set := range sets {
		text += fmt.Sprintf("[source.%[1]s]\npath = 'old.oriel'\nset = %[1]q\n[[table]]\nsource = %[1]q\npath = 'out/%[1]s.csv'\n", set)
	}
	f.write("job.toml", text)
	_, wait := f.startJob(f.path("old.oriel"), "run")
	testenv.Output(t, f.here(testenv.Command(t, f.path("steered"), "old")))
	if got := wait(); got.Status != 0 {
		t.Fatalf("%+v", got)
	}
	f.expectFiles("000002.png 000004.png 000006.png dust.csv peak.csv plate.csv solid.csv")
	f.expectText("peak.csv", "step,time,peak\n2,1,2\n4,2,8\n6,3,12\n")
	for _, set := range sets {
		for _, row := range []string{"\n2,1,u,0,2,", "\n4,2,u,0,8,", "\n6,3,u,0,12,"} {
			if got := string(f.contents()[set+".csv"]); !strings.Contains(got, row) {
				t.Errorf("the table of %s lacks %q:\n%s", set, row, got)
			}
		}
	}
}
