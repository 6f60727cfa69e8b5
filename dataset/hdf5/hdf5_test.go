//go:build cgo

package hdf5_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/hdf5"
	"github.com/oriel-hpc/oriel/dataset/internal/expected"
	"github.com/oriel-hpc/oriel/internal/testenv"
)

// One public file has a virtual data set that HDF5 1.10 cannot open, for which the newer library of the tests is found.
func TestPublicFiles(t *testing.T) {
	testenv.Conda(t, "adios2")
	expected.Check(t, "hdf5/")
}

// The system has HDF5 1.10, Conduit brings 1.14, and ADIOS2 brings 2.
func TestEveryVersionOfTheLibrary(t *testing.T) {
	for _, environment := range []string{"conduit", "adios2"} {
		again := testenv.Command(t, os.Args[0], "-test.run=TestWrittenFiles|TestPublicFiles")
		again.Env = append(os.Environ(), "ORIEL_HDF5_LIBRARY="+filepath.Join(testenv.Conda(t, environment), "lib", "libhdf5.so"))
		testenv.Output(t, again)
	}
}

func TestWrittenFiles(t *testing.T) {
	folder := expected.WithH5py(t, "testdata/write.py")
	const flat = "volume [12 3 1] [0 0 0] [11 2 0]; 1 steps [1.5]; /flat/ramp point 1 0; /flat/wind_ramp point 2 0"
	expected.Digests(t, folder, map[string]string{
		"grids.h5":                   "volume [12 3 2] [0 0 0] [11 2 1]; 1 steps [1.5]; /a/ramp point 1 0; /a/vector_ramp point 2 0; /b/planes_ramp point 3 0",
		"grids.h5 select 12x3":       flat,
		"grids.h5 field flat/ramp":   flat,
		"grids.h5 field wind_ramp":   flat,
		"axes.h5":                    "volume [4 3 2] [0 1 1] [7 4 2]; /fields/ramp point 1 0",
		"indexed.h5":                 "volume [4 3 2] [0 1 1] [7 4 2]; /ramp point 1 0",
		"cube.h5":                    "volume [2 2 2] [1 1 1] [2 2 2]; /ramp point 1 0",
		"series.h5":                  "volume [12 3 2] [0 0 0] [11 2 1]; 2 steps [0.5 2]; /ramp point 1 0",
		"columns.h5":                 "particles {12 0} [0 0 0] [6 6 6]; /p/ramp point 1 0; /p/v point 3 2.9167; /p/id point 1 5.5",
		"rows.h5":                    "particles {12 0} [0 0 0] [6 6 6]; /gas/ramp point 1 0; /gas/velocity point 3 3.9167",
		"rows.h5 select stars":       "particles {5 0} [0 0 0] [6 6 5]; /stars/ramp point 1 0",
		"nested.h5":                  "particles {12 0} [0 0 0] [6 6 0]; /e/ramp point 1 0",
		"table.h5":                   "particles {12 0} [0 0 0] [6 6 6]; /t/ramp point 1 0",
		"linked.h5":                  "volume [12 3 2] [0 0 0] [11 2 1]; /ramp point 1 0",
		"linked.h5 field lost":       "refused: gone.h5, which is missing",
		"mesh.h5":                    "particles {12 0} [0 0 0] [6 6 6]; /mesh/ramp point 1 0",
		"groups.h5":                  "volume [4 3 2] [0 1 1] [7 4 2]; 2 steps [0.5 2]; ramp point 1 0",
		"steps.h5part":               "particles {12 0} [0 0 0] [6 6 6]; 3 steps [0 1 2]; ramp point 1 0",
		"steps.h5part select Step#0": "particles {10 0} [0 0 0] [6 6 6]; /Step#0/ramp point 1 0",
		"dedalus.h5":                 "volume [2 1 2] [1 0 1] [2 0 2]; 3 steps [0 1 2.5]; /tasks/ramp point 1 0",
		"pluto.*.h5":                 "volume [12 3 2] [0 0 0] [11 2 1]; 2 steps [0 1]; vars/ramp point 1 0",
		"parthenon.phdf":             "refused: name the .xdmf",
		"lists.h5":                   "refused: nothing to draw",
		"flash.h5":                   "refused: FLASH",
		"short.h5":                   "refused: truncated",
		"text.h5":                    "refused: not an HDF5 file",
	})
	d, err := hdf5.Format.Open(filepath.Join(folder, "axes.h5"), "", dataset.Choice{})
	if err != nil || d.Arrays[0].Units != "K" || d.LengthUnits[1] != "km" || d.ArrayOf("ramp") != 0 {
		t.Errorf("the units or the short name are lost: %+v, %v", d, err)
	}
}

func FuzzPlainHDF5(f *testing.F) {
	expected.Fuzz(f, expected.WithH5py(f, "testdata/write.py"), "grids.h5", "rows.h5", "groups.h5", "dedalus.h5")
}
