package promise_test

import (
	"os"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
)

// rerun runs the current test under a launcher, with more variables, and reports false inside that run.
func rerun(t *testing.T, m testenv.MPI, ranks int, env ...string) bool {
	t.Helper()
	if testenv.Rerunning() {
		return false
	}
	cmd := m.RerunCommand(t, ranks)
	cmd.Env = append(cmd.Env, env...)
	if out := testenv.Output(t, cmd); !strings.Contains(out, "--- PASS: "+t.Name()) {
		t.Fatalf("rank 0 did not pass:\n%s", out)
	}
	return true
}

func TestOverMPI(t *testing.T) {
	testenv.EachMPI(t, func(t *testing.T, m testenv.MPI) {
		for _, way := range []string{"shared", "one-sided", "two-sided"} {
			t.Run(way, func(t *testing.T) {
				if !rerun(t, m, 3, "ORIEL_TRANSFER="+way, "EXPECTED_WAY="+way) {
					runScenarios(t)
				}
			})
		}
	})
}

var _ = os.Getenv
