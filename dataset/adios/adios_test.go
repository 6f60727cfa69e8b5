package adios_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/dataset/internal/bp/bptest"
	"github.com/oriel-hpc/oriel/dataset/internal/expected"
)

func TestPublicFiles(t *testing.T) {
	bptest.Require(t)
	expected.Check(t, "adios2/")
}

// files is the folder of what testdata/write.py writes.
type files string

func TestWrittenFiles(t *testing.T) {
	f := files(bptest.Write(t, "testdata/write.py"))
	for _, engine := range []string{"BP3", "BP4", "BP5"} {
		t.Run(engine, func(t *testing.T) {
			f.testSteps(t, engine+".bp")
			f.testSteps(t, engine+"_bzip2.bp")
			f.testShapes(t, engine)
			if engine != "BP3" {
				f.testRunning(t, engine)
				f.testMesh(t, engine)
			}
		})
		t.Run("damaged "+engine, func(t *testing.T) { f.testDamage(t, engine) })
	}
	t.Run("image", f.testImage)
	t.Run("atoms", f.testAtoms)
	if _, err := formats.Open([]string{f.path("complex.bp")}, formats.Raw{}); err == nil || !strings.Contains(err.Error(), `"psi" is of the type float complex`) {
		t.Errorf("complex numbers gave %v", err)
	}
}

func (f files) path(name string) string { return filepath.Join(string(f), name) }

func (f files) series(t *testing.T, name string, fields ...string) *formats.Series {
	t.Helper()
	s, err := formats.OpenChoice([]string{f.path(name)}, formats.Raw{}, dataset.Choice{Fields: fields})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func open(t *testing.T, step formats.Step) *dataset.Data {
	t.Helper()
	d, err := step.Open()
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func checkRamp(t *testing.T, d *dataset.Data, field string, box dataset.Box, plus float32) {
	t.Helper()
	values := make([]float32, box.Count())
	if _, err := d.ReadBox(dataset.Field{Name: field}, box, values); err != nil {
		t.Fatal(err)
	}
	for p := range box.All() {
		if got, want := values[box.Index(p)], float32(p[0]+100*p[1]+10000*p[2])+plus; got != want {
			t.Fatalf("%s: %s is %g at %v, not %g", d.Files[0], field, got, p, want)
		}
	}
}

var whole = dataset.Box{Max: [3]int{70, 30, 9}}

func (f files) testSteps(t *testing.T, name string) {
	s := f.series(t, name)
	if len(s.Steps) != 3 || s.Grid.Dims != whole.Max || len(s.Arrays) != 2 || s.Arrays[0].Units != "K" || len(s.Contents) != 2 {
		t.Fatalf("%s has %d steps, and the header %+v", name, len(s.Steps), s.Header)
	}
	for _, step := range []int{2, 0, 1} {
		d := open(t, s.Steps[step])
		if d.Time != float64(step)/4 {
			t.Errorf("step %d of %s has the time %g", step, name, d.Time)
		}
		checkRamp(t, d, "T", whole, float32(step)/2)
		checkRamp(t, d, "U", whole, float32(step)/2)
		checkRamp(t, d, "U", dataset.Box{Min: [3]int{20, 24, 3}, Max: [3]int{51, 27, 5}}, float32(step)/2)
	}
	if s = f.series(t, name, "rare"); len(s.Steps) != 2 || s.Steps[1].Time != 0.5 {
		t.Fatalf("a variable of some steps has those %v", s.Steps)
	}
	checkRamp(t, open(t, s.Steps[1]), "rare", dataset.Box{Max: [3]int{70, 30, 1}}, 1)
}

func (f files) testShapes(t *testing.T, engine string) {
	d := open(t, f.series(t, engine+"_shapes.bp").Steps[0])
	for _, field := range []string{"last[0]", "-last[1]", "first[0]", "-first[1]", "local"} {
		checkRamp(t, d, field, whole, 0)
	}
	checkRamp(t, open(t, f.series(t, engine+"_fortran.bp").Steps[0]), "T", whole, 0)
	d = open(t, f.series(t, engine+"_shapes.bp", "gap").Steps[0])
	if sum, err := d.Summarize(0); err != nil || sum.NaN != 20*70 || sum.Max != 969 {
		t.Errorf("an array with a gap has %+v, %v", sum, err)
	}
}

// testRunning reads a folder as it was before its writer had closed it, and then when the writer has gone on.
func (f files) testRunning(t *testing.T, engine string) {
	running := "running_" + engine + ".bp"
	for steps := 2; steps <= 3; steps++ {
		s := f.series(t, running)
		if len(s.Steps) != steps {
			t.Fatalf("got %d steps, want %d", len(s.Steps), steps)
		}
		checkRamp(t, open(t, s.Steps[steps-1]), "T", whole, float32(steps-1)/2)
		if steps == 2 {
			cut := f.copyOf(t, running)
			truncate(t, filepath.Join(cut, "data.0"), 0.6)
			if err := readAll(cut); err == nil || !strings.Contains(err.Error(), "truncated") {
				t.Errorf("a step whose values are not all there gave %v", err)
			}
		}
		if err := os.RemoveAll(f.path(running)); err != nil || os.CopyFS(f.path(running), os.DirFS(f.path(engine+".bp"))) != nil {
			t.Fatal("cannot replace", running)
		}
	}
}

func (f files) testImage(t *testing.T) {
	d := open(t, f.series(t, "image.bp").Steps[0])
	if _, hi := d.Grid.Bounds(); hi != [3]float64{36, 32, 21} || d.Time != 7.5 || d.Arrays[1].Association != dataset.OnCells {
		t.Errorf("got %+v", d.Header)
	}
	checkRamp(t, d, "T", whole, 0)
	checkRamp(t, d, "-v[1]", whole, 0)
}

func (f files) testAtoms(t *testing.T) {
	d, values := open(t, f.series(t, "atoms.bp").Steps[1]), make([]float32, 3)
	_, err := d.ReadRange(dataset.Field{Name: "x + 100 * id"}, 0, 0, values)
	if got := fmt.Sprintf("%v %v %v %v", d.Kind, d.Time, values, err); got != "particles 50 [99 200 301] <nil>" {
		t.Errorf("got %s", got)
	}
}

func (f files) testMesh(t *testing.T, engine string) {
	d := open(t, f.series(t, engine+"_mesh.bp").Steps[2])
	if !slices.Equal(d.Sizes, []dataset.Size{{Points: 4, Cells: 2}, {Points: 4, Cells: 2}}) || d.Time != 0.5 {
		t.Fatalf("got %+v", d.Header)
	}
	var points []float64
	p, c := make([]float32, 4), make([]float32, 2)
	cells, err := d.ReadCells(1, 1, 2)
	ghosts, ghostsErr := d.ReadGhosts(dataset.OnPoints, 1, 0, 4)
	_, pErr := d.ReadRange(dataset.Field{}, 1, 0, p)
	_, cErr := d.ReadRange(dataset.Field{Name: "c[2]"}, 1, 0, c)
	pointsErr := d.ReadPoints(1, 1, 3, func(_ int, xyz []float64) { points = slices.Clone(xyz) })
	got := fmt.Sprintf("%v %d %v %d %v %v %v %v %v %v %v", points, cells.Types, cells.Connectivity, ghosts, p, c, err, ghostsErr, pErr, cErr, pointsErr)
	if want := "[2 0 0 2 1 0] [5] [0 2 3] [1 0 0 1] [3 4 4 3] [4 4] <nil> <nil> <nil> <nil> <nil>"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
