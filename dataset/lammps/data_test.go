package lammps_test

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/dataset/internal/readtest"
	"github.com/oriel-hpc/oriel/internal/testenv"
)

const water = `A title, with 5 atoms in it

2 atoms # a comment
1 bonds
2 atom types
0 10 xlo xhi
-1 9 ylo yhi
0 5 zlo zhi

Atom Type Labels

1 O
2 HW

Masses

O 16
2 1 # light

Atoms # full

7 1 O -0.8 1 2 3 0 0 1
# between
3 1 2 0.4 4 5 6 -1 0 0 # after

Velocities

3 30 31 32
7 70 71 72

Bonds

1 1 7 3
`

func TestDataFileAsPeopleTypeIt(t *testing.T) {
	const want = "particles [1 2 3 4 5 6] typelabel=[8 119] id=[7 3] mol=[1 1] type=[1 2] q=[-0.8 0.4] ix=[0 -1] iy=[0 0] iz=[1 0] " +
		"vx=[70 30] vy=[71 31] vz=[72 32] mass=[16 1]"
	readtest.CheckText(t, "data.water", water, want)
	readtest.CheckText(t, "a.lmp", strings.NewReplacer(" # full", "", "A title, with 5 atoms in it", "").Replace(water), want)
	readtest.Check(t, "a.data.gz", readtest.Gzip(water), want)
}

func TestStylesAreToldFromTheRows(t *testing.T) {
	for row, want := range map[string]string{
		"1 2 4 5 6":         "id=[1] type=[2]",
		"1 2 4 5 6 0 0 1":   "id=[1] type=[2] ix=[0] iy=[0] iz=[1]",
		"1 2 0.5 4 5 6":     "id=[1] type=[2] q=[0.5]",
		"1 9 2 4 5 6":       "id=[1] mol=[9] type=[2]",
		"1 2 1 4 5 6":       "id=[1] mol=[2] type=[1] its atoms are taken to be of the style molecular; for charge...",
		"1 2 0.5 1.5 4 5 6": "id=[1] type=[2] diameter=[0.5] density=[1.5]",
	} {
		readtest.Check(t, "a.data", "title\n1 atoms\n2 atom types\nAtoms\n\n"+row, "particles [4 5 6] "+want)
	}
}

func TestDataRefusals(t *testing.T) {
	for _, c := range [][3]string{
		{"2 atoms", "3 atoms", "has 2 rows, but the header has 3"}, {"2 atoms", "1 atoms", "more rows than"}, {"2 atoms", "", "no line such as"},
		{"# full", "# atomic", "have 5 values, or 8"}, {"7 1 O", "7 1 N", "Atom Type Labels"}, {"3 30", "4 30", "lacks atom 3"},
		{"-1 0 0 # after", "", "needs 10 values"}, {"0 10 xlo", "0 xlo", "needs 2 numbers"}, {"Atoms # full", "Angles", "before the Atoms section"},
		{"Atoms # full\n\n7", "Atoms\n\n7 1", "name the style"},
	} {
		readtest.Refuses(t, "a.data", strings.Replace(water, c[0], c[1], 1), c[2])
	}
}

// columnsByID returns the arrays of a file, and the coordinates as "x", each in the order of the atoms' ids.
func columnsByID(t *testing.T, path string) (map[string][]float64, *dataset.SimulationCell) {
	series, err := formats.Open([]string{path}, formats.Raw{})
	if err != nil {
		t.Fatal(err)
	}
	d, err := series.Steps[0].Open()
	if err != nil {
		t.Fatal(err)
	}
	all := map[string][]float64{}
	for piece, size := range d.Sizes {
		content, err := d.Pieces[piece].Load()
		if err != nil {
			t.Fatal(err)
		}
		ids, _ := dataset.ReadColumn[int64](content.Columns[d.Find("id", dataset.OnPoints)], size.Points)
		for i, column := range append(slices.Clone(content.Columns), content.Points) {
			name := append(slices.Clone(d.Arrays), dataset.Array{Name: "x"})[i].Name
			values, _ := dataset.ReadColumn[float64](column, size.Points)
			if all[name] == nil {
				all[name] = make([]float64, d.Total().Points*column.Components)
			}
			for k, id := range ids {
				copy(all[name][int(id-1)*column.Components:], values[k*column.Components:][:column.Components])
			}
		}
	}
	return all, d.Cell
}

// A data file must hold what a dump of the same step does.
func TestDataFilesFromLAMMPS(t *testing.T) {
	lmp := testenv.Require(t, "lmp")
	for _, c := range []struct {
		style, set, columns string
		side                int
	}{
		{"atomic", "mass * 2", "mass", 42},
		{"full", "mass * 2\nset type 2 charge 0.5\nset type 2 mol 3", "q mol", 3},
		{"sphere", "set type 2 diameter 0.5\nset type 2 omega 1 2 3", "diameter omegay", 3},
		{"dipole", "mass * 2\nset type 2 dipole 1 2 3", "muz", 3},
	} {
		script := fmt.Sprintf(`atom_style %s
lattice sc 1
region box prism -1 %[2]d 0 %[2]d 0 %[2]d 1 0.5 -1
create_box 2 box
create_atoms 1 box
set type 1 type/fraction 2 0.3 1
%s
set type 2 image 1 -2 0
velocity all create 1 1
write_data out.data
write_dump all custom out.dump id type x y z ix iy vx vz %s modify format float %%.15g
`, c.style, c.side, c.set, c.columns)
		input := readtest.Write(t, "in", script)
		run := testenv.Command(t, lmp, "-in", input, "-log", "none")
		run.Dir, run.Env = filepath.Dir(input), append(run.Env, testenv.Env(t)...)
		testenv.Output(t, run)
		got, cell := columnsByID(t, filepath.Join(run.Dir, "out.data"))
		want, wantedCell := columnsByID(t, filepath.Join(run.Dir, "out.dump"))
		if *cell != *wantedCell {
			t.Errorf("%s: the cell is %v, and not %v", c.style, cell, wantedCell)
		}
		for name, values := range want {
			if !slices.EqualFunc(got[name], values, func(a, b float64) bool { return math.Abs(a-b) < 1e-12 }) {
				t.Errorf("%s: %s starts with %v, and not %v", c.style, name, got[name][:min(5, len(got[name]))], values[:5])
			}
		}
	}
}

func FuzzLAMMPSData(f *testing.F) { readtest.Fuzz(f, "a.data", water) }
