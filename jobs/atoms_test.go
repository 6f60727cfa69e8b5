package jobs_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
)

// A molecule of water lies across a periodic face.
const (
	waterData = "water\n\n3 atoms\n2 bonds\n2 atom types\n1 bond types\n0 4 xlo xhi\n0 4 ylo yhi\n0 4 zlo zhi\n\nMasses\n\n1 15.999\n2 1.008\n" +
		"\nAtoms # bond\n\n1 1 1 3.5 2 2\n2 1 2 0.46 2 2\n3 1 2 3.26 2 2.93\n\nBonds\n\n1 1 1 2\n2 1 1 3\n"
	waterDump = "ITEM: TIMESTEP\n0\nITEM: NUMBER OF ATOMS\n3\nITEM: BOX BOUNDS pp pp pp\n0 4\n0 4\n0 4\nITEM: ATOMS id type element x y z\n" +
		"1 1 O 3.5 2 2\n2 2 H 0.46 2 2\n3 2 H 3.26 2 2.93\n"
)

func withWater(t *testing.T) folder {
	f := newFolder(t)
	f.write("data.water", waterData)
	f.write("water.dump", waterDump)
	return f
}

func TestEveryWayToNameBondsGivesOnePicture(t *testing.T) {
	t.Parallel()
	f := withWater(t)
	draw := func(file, bonds string) []byte {
		f.write("job.toml", "data.path = '"+file+"'\nsource.topology.path = 'data.water'\nimage = {path = 'a.png', size = 96, annotate = false}\n"+
			"[[layer]]\nradius = {O = 0.4, H = 0.25}\nreplicate = [2, 1, 1]\nbonds = "+bonds)
		f.oriel("run", "--fresh", "job.toml")
		return f.read("a.png")
	}
	want := draw("data.water", "'file'")
	for _, bonds := range []string{"true", "'covalent'", "1.1", "{O-H = 2}", "{2-1 = 2}", "'topology'", "false", "{H-H = 2}"} {
		if same := bytes.Equal(draw("water.dump", bonds), want); same != (bonds != "false" && bonds != "{H-H = 2}") {
			t.Errorf("with bonds = %s, the picture is the file's own: %v", bonds, same)
		}
	}
}

func TestFlagsOfAtomsAreSavedInTheJob(t *testing.T) {
	t.Parallel()
	f := withWater(t)
	f.oriel("render", "water.dump", "--radius", "O=0.4,H=0.2", "--bonds=O-H=1.2", "--replicate", "2x1x1", "--size", "128", "-o", "a.png", "--save-job", "job.toml")
	want := f.read("a.png")
	if f.oriel("run", "--fresh", "job.toml"); !bytes.Equal(f.read("a.png"), want) {
		t.Errorf("the picture differs from that of\n%s", f.read("job.toml"))
	}
}

func TestWrongBondsAndRadiiAreRefused(t *testing.T) {
	t.Parallel()
	f := withWater(t)
	for flag, want := range map[string]string{
		"--bonds=file": "lists none", "--bonds=OH=1": "no pair", "--bonds=covalant": "covalent", "--bonds=-1": "bonds", "--bonds=500": "cut-off",
		"--radius=Ox=1": "no element", "--radius=size": "size", "--replicate=0": "replicate", "--edges=sharp": "feature",
	} {
		if got := testenv.Run(t, f.command(testenv.NoMPI, "render", "water.dump", flag)); got.Status != 2 || !strings.Contains(got.Stderr, want) {
			t.Errorf("%s: %+v", flag, got)
		}
	}
}
