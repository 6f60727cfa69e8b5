package formats_test

import (
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/internal/testenv"
)

// meltOnRanks leaves the top of its tilted box empty, so that one of three ranks has no atoms.
const meltOnRanks = `
processors 1 1 *
lattice fcc 0.8
region box prism -1 2 1 4 0 9 -0.7 0.4 0.3
create_box 2 box
region slab block INF INF INF INF 0.9 5.1
create_atoms 1 region slab
set atom 1*20 type 2
mass * 1
velocity all create 1 7
pair_style lj/cut 2
pair_coeff * * 1 1
fix 1 all nve
dump whole all custom 5 whole.dump id element x y z
dump ranks all custom 5 ranks.% id element x y z
dump_modify ranks element Small Big
dump_modify whole element Small Big
dump steps all custom 5 steps.*.%.lammpstrj id element x y z
dump_modify steps element Small Big
dump first all custom 5 first%-*.gz id element x y z
dump_modify first element Small Big
dump bare all custom 5 bare.% element x y z
dump_modify bare element Small Big
run 10
`

// atomsOf lists a step's atoms by element and position, in order.
func atomsOf(step formats.Step) (atoms []string) {
	d := must(step.Open())
	labels := must(d.Resolve(dataset.Field{Name: "element"})).Labels
	for piece, size := range d.Sizes {
		codes := make([]float32, size.Points)
		must(d.ReadRange(dataset.Field{Name: "element"}, piece, 0, codes))
		for i, p := range allPoints(d, piece) {
			atoms = append(atoms, fmt.Sprint(labels[int(codes[i])-1], p))
		}
	}
	slices.Sort(atoms)
	return atoms
}

func TestFilesOfRanksOfLAMMPS(t *testing.T) {
	t.Parallel()
	dir := folder(t, map[string]string{"in": meltOnRanks})
	lmp := testenv.OpenMPI.Launch(t, 3, testenv.Require(t, "lmp"), "-in", "in")
	lmp.Dir = dir
	testenv.Output(t, lmp)
	whole, _ := openIn(t, dir, "whole.dump", "")
	for _, pattern := range []string{"ranks.*", "steps.*", "first*", "bare.*"} {
		series, files := openIn(t, dir, pattern, "")
		if len(series.Steps) != 3 || len(series.Steps[0].Paths) != 3 || series.Notes != nil {
			t.Fatalf("%s has the steps %v, and the notes %q", files, names(series), series.Notes)
		}
		for i, step := range series.Steps {
			if got := atomsOf(step); len(got) < 100 || !slices.Equal(got, atomsOf(whole.Steps[i])) || step.Time != float64(5*i) || !step.TimeIsStep {
				t.Errorf("step %d of %s, at %v, differs from the single dump", i, pattern, step.Time)
			}
		}
		side := math.Cbrt(4 / 0.8)
		for corner, want := range map[int][3]float64{0: {-1, 1, 0}, 2: {-1.7, 4, 0}, 7: {1.7, 4.3, 9}} {
			for axis, got := range series.Cell.Corner(corner) {
				if math.Abs(got-side*want[axis]) > 1e-6 {
					t.Errorf("corner %d of the cell of %s is %v", corner, pattern, series.Cell.Corner(corner))
				}
			}
		}
	}
}

// dumpOf writes frames such as "100:1,2", which is step 100 with the atoms 1 and 2.
func dumpOf(frames string) string {
	var out strings.Builder
	for frame := range strings.FieldsSeq(frames) {
		step, list, _ := strings.Cut(frame, ":")
		ids := strings.Split(list, ",")
		fmt.Fprintf(&out, "ITEM: TIMESTEP\n%s\nITEM: NUMBER OF ATOMS\n%d\nITEM: BOX BOUNDS pp pp pp\n0 9\n0 9\n0 9\nITEM: ATOMS id x y z\n", step, len(ids))
		for _, id := range ids {
			fmt.Fprintf(&out, "%s %[1]s 1 1\n", id)
		}
	}
	return out.String()
}

func TestOnlyFilesWithAtomsOfTheirOwnAreJoined(t *testing.T) {
	for name, c := range map[string]struct {
		files map[string]string
		want  string
	}{
		"ranks":       {map[string]string{"d.0": "0:1,2 5:1", "d.1": "0:3 5:2,3"}, "0:3 5:3"},
		"restart":     {map[string]string{"d.0": "0:1,2 5:1,2", "d.1": "5:2,1 9:1,2"}, "0:2 5:2 5:2 9:2"},
		"replicas":    {map[string]string{"d.0": "0:1,2 5:1,2", "d.1": "0:1,2 5:1,2"}, "0:2 5:2 0:2 5:2"},
		"reset":       {map[string]string{"d.0": "0:1 5:1 0:1,2", "d.1": "0:2,3 5:2,3 0:3"}, "0:3 5:3 0:3"},
		"killed":      {map[string]string{"d.0": "0:1 5:1 9:1 12:1", "d.1": "0:2 5:2"}, "0:2 5:2 not all of LAMMPS's ranks have written 2 of the 4"},
		"lost":        {map[string]string{"d.0.0": "0:1", "d.0.1": "0:2", "d.5.1": "5:2", "d.9.0": "9:1", "d.9.1": "9:2"}, "0:2 9:2 not all"},
		"fewer ranks": {map[string]string{"d.0.0": "0:1", "d.0.1": "0:2", "d.5.0": "5:1,2", "d.9.0": "9:1,2"}, "0:2 5:2 9:2"},
		"restarted ranks": {
			map[string]string{"run1.0": "0:1 5:1", "run1.1": "0:2 5:2", "run2.0": "5:1 9:2", "run2.1": "5:2 9:1"}, "0:2 5:2 5:2 9:2",
		},
		"left over": {map[string]string{"d.0": "0:1,2", "d.1": "0:3,4", "d.2": "0:4"}, "both hold atom 4"},
	} {
		contents := maps.Clone(c.files)
		for file, frames := range contents {
			contents[file] = dumpOf(frames)
		}
		series, err := formats.Open([]string{filepath.Join(folder(t, contents), "*")}, formats.Raw{})
		if err != nil {
			if !strings.Contains(err.Error(), c.want) {
				t.Errorf("%s: %v", name, err)
			}
			continue
		}
		var words []string
		for _, step := range series.Steps {
			words = append(words, fmt.Sprintf("%v:%d", step.Time, must(step.Open()).Total().Points))
		}
		got := strings.Join(append(words, series.Notes...), " ")
		if got != c.want && (series.Notes == nil || !strings.Contains(c.want, "not all") || !strings.HasPrefix(got, c.want)) {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
