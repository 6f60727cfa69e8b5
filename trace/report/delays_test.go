package report_test

import (
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
	"github.com/oriel-hpc/oriel/trace/report"
)

// A measuredWait is what testdata/delays.c says of one of its lines.
type measuredWait struct {
	kind, function string
	cause          int
	seconds        float64
}

func parseMeasuredWaits(t *testing.T, output string) map[string]measuredWait {
	bySite := map[string]measuredWait{}
	for line := range strings.Lines(output) {
		var w measuredWait
		var number int
		if _, err := fmt.Sscan(line, &w.kind, &w.function, &number, &w.cause, &w.seconds); err == nil {
			site := fmt.Sprint("delays.c:", number)
			w.seconds += bySite[site].seconds
			bySite[site] = w
		}
	}
	if len(bySite) != 22 {
		t.Fatalf("%d lines wait:\n%s", len(bySite), output)
	}
	return bySite
}

// disagreement says how a report differs from what the program measured at a site, or is empty.
func (want measuredWait) disagreement(r report.Report, site string) string {
	i := slices.IndexFunc(r.Waits, func(w report.Wait) bool { return w.Site == site })
	switch {
	case i < 0 && want.kind == "none":
		return ""
	case i < 0:
		return fmt.Sprintf("no wait, want %+v", want)
	}
	if got := r.Waits[i]; got.Kind != want.kind || got.Function != want.function || got.CausedBy[0] != want.cause || math.Abs(got.Lost/want.seconds-1) > 0.1 {
		return fmt.Sprintf("%+v, want %+v", got, want)
	}
	return ""
}

func TestKnownDelaysOnKnownLines(t *testing.T) {
	testenv.EachMPI(t, func(t *testing.T, m testenv.MPI) {
		program := compile(t, m, filepath.Join("testdata", "delays.c"))
		// A rank can lose its core between reading the clock and calling MPI, so each line has a few runs in which to agree.
		var wrong map[string]string
		for run := 0; run == 0 || run < 4 && len(wrong) > 0; run++ {
			dir, output := recordProgram(t, m, 4, program, filepath.Join(t.TempDir(), "times"))
			r, now := analyze(t, dir), map[string]string{}
			for site, want := range parseMeasuredWaits(t, output) {
				if text := want.disagreement(r, site); text != "" && (run == 0 || wrong[site] != "") {
					now[site] = text
					t.Logf("run %d, %s: %s", run, site, text)
				}
			}
			wrong = now
		}
		if len(wrong) > 0 {
			t.Errorf("never right: %v", slices.Sorted(maps.Keys(wrong)))
		}
	})
}
