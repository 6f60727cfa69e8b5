package launcher

import (
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
)

func TestEachLauncherStartsOnlyItsOwnLibrary(t *testing.T) {
	libraries := map[testenv.MPI]string{
		testenv.OpenMPI:  "Open MPI v4.1.4, package: Debian OpenMPI, ident: 4.1.4",
		testenv.OpenMPI5: "Open MPI v5.0.3, package: Open MPI Distribution",
		testenv.MPICH:    "MPICH Version:\t4.0.2\nMPICH Release date:\tThu Apr  7 12:34:45 CDT 2022",
		testenv.NoMPI:    "",
	}
	for _, m := range []testenv.MPI{testenv.OpenMPI, testenv.MPICH, testenv.OpenMPI5} {
		l, _ := Inspect(t.Context(), m.Tool(t, "mpirun"))
		for other, text := range libraries {
			if got := l.Starts(Identify(text)); got != (m == other) {
				t.Errorf("%+v starts %s: %v", l, other, got)
			}
		}
	}
}
