package exodus_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/expected"
)

func TestPublicFiles(t *testing.T) { expected.Check(t, "exodus/") }

func written(t testing.TB) string { return expected.With(t, "netCDF4", "testdata/write.py") }

func TestLayoutsElementsAndSets(t *testing.T) {
	const (
		steps = "; 2 steps [0.5 1.5]"
		nodal = steps + "; ramp point 1 0; disp point 3 0.33333; disp_x point 1 1; disp_y point 1 0; disp_z point 1 0"
		ranks = "mesh {16 2} [0 0 0] [2 1 1]; 12 [0 1 2 3 4 5 6 7] 12 [0 1 2 3 4 5 6 7]" + steps + "; block cell 1 1.5; block_id cell 1 1.5"
		hex27 = "29 [0 1 2 3 4 5 6 7 8 9 10 11 16 17 18 19 12 13 14 15 23 24 25 26 21 22 20]"
		faced = "42 [0 2 1 0 0 1 3 0 1 2 3 1 2 0 3 2]"
	)
	digests := map[string]string{
		"hex27.e":                 "mesh {27 1} [0 0 0] [1 1 1]; " + hex27 + " " + hex27 + steps,
		"hex27.e select sidesets": "mesh {9 1} [1 0 0] [1 1 1]; 28 [0 1 3 2 4 6 7 5 8] 28 [0 1 3 2 4 6 7 5 8]" + steps,
		"shell.e select sidesets": "mesh {4 2} [0 0 0] [1 1 0]; 9 [0 1 2 3] 3 [1 2]" + steps,
		"faced.e":                 "mesh {4 1} [0 0 0] [1 1 1]; " + faced + " " + faced + steps,
		"sided.e":                 "mesh {8 2} [0 0 0] [1 1 1]; 7 [0 1 2] 7 [4 5 6 7]" + steps,
		"writing.e":               "mesh {8 1} [0 0 0] [1 1 1]; 12 [0 1 2 3 4 5 6 7] 12 [0 1 2 3 4 5 6 7]; 1 steps [0.5]",
		"run.e.2.1":               ranks,
		"run.e.2.*":               ranks,
		"lone.e.10.03":            "refused: lone.e.10.00",
		"super.e":                 `refused: the type "SUPER"`,
		"stray.e":                 "refused: uses point 8",
	}
	folder := written(t)
	for _, name := range []string{"old.g", "new.e", "hdf5.out"} {
		digests[name] = "mesh {9 2} [0 0 0] [1 1 2]; 12 [0 1 2 3 4 5 6 7] 14 [4 5 6 7 8]" + nodal + "; heat cell 1 3; block cell 1 1.5; block_id cell 1 15; roof cell 1 8"
		digests[name+" select block_20"] = "mesh {5 1} [0 0 1] [1 1 2]; 14 [0 1 2 3 4] 14 [0 1 2 3 4]" + nodal + "; roof cell 1 8; heat cell 1 4; block cell 1 2; block_id cell 1 20"
		digests[name+" select sideset_7"] = "mesh {7 2} [0 0 0] [1 1 2]; 9 [0 3 2 1] 5 [4 5 6]" + nodal + "; heat cell 1 3; roof cell 1 8"
		digests[name+" select tip"] = "particles {2 0} [0 0 1] [0.5 0.5 2]" + nodal
		expected.Truncations(t, filepath.Join(folder, name))
	}
	expected.Digests(t, folder, digests)

	// The ramp is in its place at a displacement of 1, so it strays by as much as the factor differs.
	for factor, want := range map[float64]string{0: "ramp point 1 1000;", 3: "ramp point 1 2000;"} {
		choice := dataset.Choice{Scales: dataset.Scales{Displacement: factor, HasDisplacement: true}}
		if got, err := expected.Digest(filepath.Join(folder, "new.e"), choice); !strings.Contains(got, want) {
			t.Errorf("a displacement of %g gives %s, %v", factor, got, err)
		}
	}
}

func FuzzExodus(f *testing.F) {
	expected.Fuzz(f, written(f), "new.e", "old.g", "hex27.e", "faced.e", "sided.e", "shell.e")
}
