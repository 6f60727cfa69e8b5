package cgns_test

import (
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/dataset/internal/expected"
	"github.com/oriel-hpc/oriel/internal/testenv"
)

func TestPublicFiles(t *testing.T) { expected.Check(t, "cgns/") }

// written returns a folder of files in HDF5, and the CGNS library's copies of some in ADF.
func written(t testing.TB) string {
	folder := expected.WithH5py(t, "testdata/write.py")
	for _, name := range []string{"structured", "mixed_old", "polyhedra"} {
		path := filepath.Join(folder, name)
		testenv.Output(t, testenv.Command(t, testenv.Require(t, "cgnsconvert"), "-a", path+".cgns", path+".adf"))
	}
	return folder
}

func TestZonesAndBoundaries(t *testing.T) {
	const (
		house  = "mesh {9 2} [0 0 0] [1 1 2]; "
		fields = "; 1 steps [0]; ramp point 1 0; heat cell 1 "
		mixed  = house + "12 [0 1 2 3 4 5 6 7] 14 [4 5 6 7 8]" + fields + "3"
		faced  = house + "42 [0 3 2 1 0 0 1 5 4 0 1 2 6 5 1 2 3 7 6 2 3 0 4 7 3 4 5 6 7 4] 42 [4 5 6 7 4 4 5 8 4 5 6 8 5 6 7 8 6 7 4 8 7]" + fields + "3"
		steps  = "; 2 steps [0.5 1.5]; ramp point 1 0; "
	)
	digests := map[string]string{
		"structured.cgns": "mesh {24 6} [0 0 0] [3 2 1]; 12 [0 1 5 4 12 13 17 16] 12 [6 7 11 10 18 19 23 22]" + steps +
			"Velocity cell 3 1.6667; VelocityX cell 1 2.5; VelocityY cell 1 2.5",
		"structured.cgns select walls": "mesh {6 2} [3 0 0] [3 2 1]; 9 [0 1 4 3] 9 [1 2 5 4]" + steps +
			"Velocity cell 3 2.3333; VelocityX cell 1 3.5; VelocityY cell 1 3.5",
		"structured.cgns select front": "mesh {8 3} [0 0 0] [3 0 1]; 9 [0 1 5 4] 9 [2 3 7 6]" + steps +
			"Velocity cell 3 0.66667; VelocityX cell 1 1; VelocityY cell 1 1",
		"mixed.cgns": mixed, "mixed_old.cgns": mixed, "linked.cgns": mixed,
		"polyhedra.cgns": faced, "polyhedra_old.cgns": faced, "parents.cgns": faced,
		"mixed_old.cgns select roof":  "mesh {5 4} [0 0 1] [1 1 2]; 5 [0 1 4] 5 [3 0 4]" + fields + "4",
		"polyhedra.cgns select roof":  "mesh {5 4} [0 0 1] [1 1 2]; 7 [0 1 4] 7 [3 0 4]" + fields + "4",
		"mixed_old.cgns select floor": "mesh {4 1} [0 0 0] [1 1 0]; 9 [0 3 2 1] 9 [0 3 2 1]" + fields + "2",
		"short.cgns":                  "refused: /Base/flow/Cells/heat has the size [1]",
		"unlinked.cgns":               "refused: absent.cgns",
	}
	for key, digest := range maps.Clone(digests) {
		if name, _, _ := strings.Cut(key, "."); name == "structured" || name == "mixed_old" || name == "polyhedra" {
			digests[strings.Replace(key, ".cgns", ".adf", 1)] = digest
		}
	}
	folder := written(t)
	expected.Digests(t, folder, digests)
	expected.Truncations(t, filepath.Join(folder, "mixed.cgns"))
	expected.Truncations(t, filepath.Join(folder, "structured.adf"))
}

func FuzzCGNS(f *testing.F) {
	expected.Fuzz(f, written(f), "structured.adf", "mixed_old.adf", "polyhedra.adf")
}
