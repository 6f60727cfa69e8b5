//go:build cgo

package vtkhdf_test

import (
	"testing"

	"github.com/oriel-hpc/oriel/dataset/internal/expected"
)

func TestPublicFiles(t *testing.T) {
	for _, name := range []string{"can", "image", "dolfinx"} {
		expected.Check(t, "vtkhdf/"+name, "cell_types") // Lagrange cells of the first order are read as linear ones
	}
}

func TestWrittenFiles(t *testing.T) {
	const image = "volume [3 2 2] [3 -1 1] [7 0 2]; "
	const faces = "42 [0 2 1 0 0 1 3 0 1 2 3 1 2 0 3 2] 42 [2 0 3 2 1 2 3 1 0 1 3 0 0 2 1 0]"
	expected.Digests(t, expected.WithH5py(t, "testdata/write.py"), map[string]string{
		"image.vtkhdf":               image + "1 steps [7]; ramp point 1 0; v cell 3 1",
		"images.vtkhdf":              image + "2 steps [1 2]; ramp point 1 0",
		"rectilinear.vtkhdf":         "volume [3 2 2] [0 0 0] [4 2 3]; ramp point 1 0",
		"structured.vtkhdf":          "mesh {12 2} [0 0 0] [4 2 3]; 12 [0 1 4 3 6 7 10 9] 12 [1 2 5 4 7 8 11 10]; ramp point 1 0",
		"partitions.vtkhdf":          "mesh {12 3} [0 0 0] [5 1 1]; 10 [0 1 2 3] 10 [2 3 0 1]; ramp point 1 0; part cell 1 1",
		"moving.vtkhdf":              "mesh {8 2} [4 0 0] [7 1 1]; 10 [2 3 0 1] 10 [3 0 1 2]; 2 steps [0 0.5]; ramp point 1 0; part cell 1 2.5",
		"static.vtkhdf":              "mesh {8 2} [0 0 0] [3 1 1]; 10 [0 1 2 3] 10 [1 2 3 0]; 2 steps [0 1]; ramp point 1 0; part cell 1 6",
		"appended.vtkhdf":            "mesh {4 1} [2 0 0] [3 1 1]; 10 [1 2 3 0] 10 [1 2 3 0]; 2 steps [0 0.5]; ramp point 1 0; part cell 1 1",
		"repeated.vtkhdf":            "mesh {4 1} [0 0 0] [1 1 1]; 10 [0 1 2 3] 10 [0 1 2 3]; 2 steps [0 0.5]; ramp point 1 0; part cell 1 7",
		"polyhedra.vtkhdf":           "mesh {8 2} [4 0 0] [7 1 1]; " + faces + "; 2 steps [0 0.5]; ramp point 1 0; part cell 1 2.5",
		"polygons.vtkhdf":            "mesh {8 3} [0 0 0] [3 1 1]; 4 [3 1] 7 [3 2 1 0]; ramp point 1 0; n cell 1 3",
		"cloud.vtkhdf":               "particles {4 0} [0 0 0] [1 1 1]; ramp point 1 0",
		"blocks.vtkhdf":              "mesh {16 3} [0 -1 0] [7 1 2]; 10 [0 1 2 3] 12 [1 2 5 4 7 8 11 10]; ramp point 1 0; part cell 1 0; block cell 1 1.6667",
		"blocks.vtkhdf select air":   image + "ramp point 1 0",
		"blocks.vtkhdf select solid": "mesh {4 1} [0 0 0] [1 1 1]; 10 [0 1 2 3] 10 [0 1 2 3]; ramp point 1 0; part cell 1 0",
		"unfinished.vtkhdf":          "refused: /VTKHDF/CellData/part has the shape [2], which does not hold",
		"misfit.vtkhdf":              "refused: does not fit the grid",
		"trees.vtkhdf":               "refused: HyperTreeGrid",
		"future.vtkhdf":              "refused: version 3",
	})
}

func FuzzVTKHDF(f *testing.F) {
	expected.Fuzz(f, expected.WithH5py(f, "testdata/write.py"), "blocks.vtkhdf", "appended.vtkhdf", "polyhedra.vtkhdf", "polygons.vtkhdf")
}
