package e2e

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
)

// filtersJob keeps a grid and some cells that filters have made through several frames of each step. The budget has the
// executors write the extract in sections.
const filtersJob = `[data]
path = "t*.vtk"

[source.even]
filter = "resample"
dims = [24, 24, 24]

[source.shell]
filter = "isosurface"
from = "even"
field = "waves"
value = 0.6

[source.half]
filter = "clip"
normal = [1, 1, 1]

[[layer]]
source = "shell"

[[layer]]
source = "half"
field = "laplacian(waves)"

[[extract]]
source = "half"
path = "data/{frame}.vtu"

[image]
size = [64, 64]
annotate = false
antialias = 1
path = "out/{frame}.png"
frames = 5
orbit = 7

[run]
threads = 1
memory = "1MiB"
survey = 1
`

func TestFiltersAreMadeAgainAfterALoss(t *testing.T) {
	t.Parallel()
	const steps, frames = 4, 20
	newJob := func() scene {
		dir := t.TempDir()
		for step := range steps {
			write(t, filepath.Join(dir, fmt.Sprintf("t%d.vtk", step)), mesh(step))
		}
		write(t, filepath.Join(dir, "job.toml"), filtersJob)
		return scene{dir, filepath.Join(dir, "job.toml"), frames, true}
	}
	m, whole, hit := testenv.OpenMPI5, newJob(), newJob()
	testenv.Output(t, testenv.Command(t, m.Oriel(t), "run", whole.job))
	wait := testenv.Start(t, m.Mpirun(t, "--with-ft", "ulfm", "-np", fmt.Sprint(faultRanks), m.Oriel(t), "run", hit.job))
	hit.signalRank(t, 2, syscall.SIGKILL)
	r := wait()
	if !strings.Contains(r.Stderr, "rank 2") || hit.finished() != frames {
		t.Fatalf("the job has not named the lost rank and finished:\n%s", r.Stderr)
	}
	paths, err := filepath.Glob(filepath.Join(whole.dir, "*", "0*"))
	if must(t, err); len(paths) != steps+frames {
		t.Fatalf("the undisturbed job has written %d files", len(paths))
	}
	for _, path := range paths {
		want, err := os.ReadFile(path)
		must(t, err)
		if got, err := os.ReadFile(strings.Replace(path, whole.dir, hit.dir, 1)); !bytes.Equal(got, want) {
			t.Errorf("%s differs after the loss: %v", filepath.Base(path), err)
		}
	}
}
