package formats_test

import (
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/internal/testenv"
)

// written is what testdata/write_vtk.py says that some files hold.
type written struct {
	Files  []string
	Time   *float64
	Points [][3]float64
	Cells  [][]int32 // the type, and then the points
	Arrays []struct {
		dataset.Array
		Values []float64
	}
}

func TestFilesOfVTKAndNumPy(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	var cases []written
	must(0, json.Unmarshal([]byte(testenv.Output(t, testenv.Command(t, testenv.Python(t, "vtkmodules", "numpy"), "testdata/write_vtk.py", dir))), &cases))
	files := 0
	for _, want := range cases {
		for _, name := range want.Files {
			files++
			t.Run(name, func(t *testing.T) { want.check(t, open(t, filepath.Join(dir, name))) })
		}
	}
	if files < 300 {
		t.Errorf("only %d files were written", files)
	}
}

func (w written) check(t *testing.T, d *dataset.Data) {
	if len(slices.DeleteFunc(slices.Clone(d.Arrays), dataset.Array.IsGhosts)) != len(w.Arrays) || w.Time != nil && d.Time != *w.Time {
		t.Fatalf("the time is %v and the arrays are %v", d.Time, d.Arrays)
	}
	// order holds where each of the writer's points is among ours.
	var order []int
	if d.Kind == dataset.KindVolume {
		order = w.locate(t, d.Grid)
	} else {
		w.checkMesh(t, d)
	}
	for _, want := range w.Arrays {
		index := d.Find(want.Name, want.Association)
		if index < 0 || d.Arrays[index].Type != want.Type {
			t.Fatalf("%v is not among %v", want.Array, d.Arrays)
		}
		components := d.Arrays[index].Components
		for k := range components {
			got := must(values(d, dataset.Component(want.Name, k)))
			if len(got)*components != len(want.Values) {
				t.Fatalf("%s has %d tuples of %d, want %d values", want.Name, len(got), components, len(want.Values))
			}
			for i := range got {
				at := i
				if order != nil && want.Association == dataset.OnPoints {
					at = order[i]
				}
				if got[at] != float32(want.Values[i*components+k]) {
					t.Fatalf("%s[%d] of tuple %d is %v, want %v", want.Name, k, i, got[at], want.Values[i*components+k])
				}
			}
			checkInnerBox(t, d, dataset.Component(want.Name, k), got)
		}
		if s := must(d.Summarize(index)); s.Count != len(want.Values) || s.Min != slices.Min(want.Values) || s.Max != slices.Max(want.Values) {
			t.Errorf("the summary of %s is %v", want.Name, s)
		}
	}
}

// locate finds each point in the grid.
func (w written) locate(t *testing.T, g dataset.Grid) (order []int) {
	for _, p := range w.Points {
		index := 0
		for a := 2; a >= 0; a-- {
			i := 0
			for ; g.Position(a, i) != p[a]; i++ {
				if i == g.Dims[a]-1 {
					t.Fatalf("%v is not a point of %v", p, g)
				}
			}
			index = index*g.Dims[a] + i
		}
		order = append(order, index)
	}
	return order
}

func checkInnerBox(t *testing.T, d *dataset.Data, name string, all []float32) {
	if d.Kind != dataset.KindVolume {
		return
	}
	field := dataset.Field{Name: name}
	n := d.Grid.Samples(must(d.Resolve(field)).Association).Max
	box := dataset.Box{Min: [3]int{1, 2, 1}, Max: [3]int{n[0] - 1, n[1], n[2] - 1}}
	got, size := make([]float32, box.Count()), box.Dims()
	must(d.ReadBox(field, box, got))
	for i, v := range got {
		x, y, z := 1+i%size[0], 2+i/size[0]%size[1], 1+i/size[0]/size[1]
		if want := all[(z*n[1]+y)*n[0]+x]; v != want {
			t.Fatalf("%s at %d,%d,%d of a box is %v, want %v", name, x, y, z, v, want)
		}
	}
}

func (w written) checkMesh(t *testing.T, d *dataset.Data) {
	var points [][3]float64
	var cells [][]int32
	for piece := range d.Sizes {
		m := allCells(d, piece)
		for i, shape := range m.Types {
			cell := []int32{int32(shape)}
			for _, p := range m.Corners(i) {
				cell = append(cell, p+int32(len(points)))
			}
			cells = append(cells, cell)
		}
		points = append(points, allPoints(d, piece)...)
	}
	checkRanges(t, d)
	if !slices.Equal(points, w.Points) || !slices.EqualFunc(cells, w.Cells, slices.Equal) {
		t.Errorf("the mesh differs: its cells are %v, want %v", cells, w.Cells)
	}
}

// Teem, the home of NRRD, saves one volume in each of its encodings and layouts.
func TestFilesOfTeem(t *testing.T) {
	t.Parallel()
	unu, dir := testenv.Require(t, "teem-unu"), folder(t, volumes)
	run := func(arguments string) {
		cmd := testenv.Command(t, unu, strings.Fields(arguments)...)
		cmd.Dir = dir
		testenv.Output(t, cmd)
	}
	check := func(name string) {
		d := open(t, filepath.Join(dir, name))
		if got, err := values(d, ""); !slices.Equal(got, ramp) || d.Grid.Origin != [3]float64{1, 2, 3} || d.Grid.Spacing != [3]float64{0.5, 1, 2} {
			t.Errorf("%s gives %v on %v, %v", name, got, d.Grid, err)
		}
	}
	for _, encoding := range []string{"raw", "ascii", "hex", "gzip", "bzip2"} {
		for name, endian := range map[string]string{encoding + "-little.nrrd": "little", encoding + "-big.nhdr": "big"} {
			if encoding == "ascii" {
				endian = "little" // Teem would print the swapped bytes
			}
			run(fmt.Sprintf("save -i text.nrrd -f nrrd -e %s -en %s -o %s", encoding, endian, name))
			check(name)
		}
	}
	run("2op x text.nrrd 0 -o zero.nrrd")
	for _, axis := range []string{"0", "3"} {
		run("join -i zero.nrrd text.nrrd -incr -a " + axis + " -o joined.nrrd")
		run("axinfo -i joined.nrrd -k 2-vector -a " + axis + " -o vectors.nrrd")
		if got, err := values(open(t, filepath.Join(dir, "vectors.nrrd")), "value[1]"); !slices.Equal(got, ramp) {
			t.Errorf("with components on axis %s: %v, %v", axis, got, err)
		}
	}
	run("flip -i text.nrrd -a 0 -o flipped.nrrd")
	run("permute -i flipped.nrrd -p 2 0 1 -o permuted.nrrd")
	check("permuted.nrrd")
}

const shearedMelt = `
atom_modify sort 0 0
lattice fcc 0.8
region box prism -1 2 1 4 -2 1 -0.7 0.4 0.3
create_box 2 box
create_atoms 1 box
set atom 1*20 type 2
mass * 1
velocity all create 1 7
pair_style lj/cut 2
pair_coeff * * 1 1
fix 1 all nve
fix 2 all deform 1 xy erate 0.5
compute stress all stress/atom NULL virial
dump plain all custom 5 plain.dump id type element x y z c_stress[2]
dump_modify plain element Ar Big time yes units yes format float %.17g
dump scaled all custom 5 dump.scaled id xs ys zs
dump_modify scaled format float %.17g
dump atom all atom 5 atom.*.lammpstrj
dump zipped all custom 5 unwrapped.gz id xsu ysu zsu
dump xyz all xyz 5 melt.xyz
dump_modify xyz element Ar Big
neigh_modify every 1000 delay 0 check no # so that no atom is wrapped
run 10
`

// Every style of dump of one run in a changing triclinic box gives the same positions.
func TestFilesOfLAMMPS(t *testing.T) {
	t.Parallel()
	dir := folder(t, map[string]string{"in": shearedMelt})
	lmp := testenv.Command(t, testenv.Require(t, "lmp"), "-in", "in")
	lmp.Dir, lmp.Env = dir, append(lmp.Env, testenv.Env(t)...)
	testenv.Output(t, lmp)
	plain := must(formats.Open([]string{filepath.Join(dir, "plain.dump")}, formats.Raw{}))
	for pattern, tolerance := range map[string]float64{"dump.scaled": 1e-13, "atom.*.lammpstrj": 1e-4, "unwrapped.gz": 1e-4, "melt.xyz": 1e-4} {
		series := must(formats.Open([]string{filepath.Join(dir, pattern)}, formats.Raw{}))
		if len(series.Steps) != 3 {
			t.Fatalf("%s has %d steps", pattern, len(series.Steps))
		}
		for i, step := range series.Steps {
			got, want := allPoints(must(step.Open()), 0), allPoints(must(plain.Steps[i].Open()), 0)
			near := func(p, q [3]float64) bool { return math.Hypot(p[0]-q[0], math.Hypot(p[1]-q[1], p[2]-q[2])) < tolerance }
			if len(got) < 100 || !slices.EqualFunc(got, want, near) || step.Time != float64(5*i) {
				t.Errorf("step %d of %s, at time %v, differs", i, pattern, step.Time)
			}
		}
	}
	last := must(plain.Steps[2].Open())
	labels, codes := must(last.Resolve(dataset.Field{Name: "element"})).Labels, must(values(last, "element"))
	if last.Time != 0.05 || labels[int(codes[0])-1] != "Big" || codes[50] != 18 {
		t.Errorf("at time %v the elements are %v", last.Time, codes)
	}
	if twice, stress := must(values(last, "2*c_stress[2]")), must(values(last, "c_stress[2]")); stress[0] == 0 || twice[0] != 2*stress[0] {
		t.Errorf("twice %v is %v", stress[0], twice[0])
	}
}
