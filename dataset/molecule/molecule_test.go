package molecule_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/dataset/internal/expected"
)

var names = []string{"water.pdb", "water.mol", "water.sdf", "water.mol2"}

func TestEachFormatGivesTheAtomsAndTheirBonds(t *testing.T) {
	const water = "particles {3 0} [-0.24 0 0] [0.96 0.93 0]; element point 1 3.3333; id point 1 2"
	expected.Digests(t, "testdata", map[string]string{
		"water.mol": water, "water.sdf": water, "water.mol2": water + "; charge point 1 0.2",
		"water.pdb": "particles {4 0} [-0.24 0 0] [0.96 0.93 3]; 2 steps []; element point 1 7.5; id point 1 2.5; chain point 1 1.25; residue point 1 1.25; occupancy point 1 1; b_factor point 1 20",
	})
	for _, name := range names {
		path := filepath.Join("testdata", name)
		series, err := formats.Open([]string{path}, formats.Raw{})
		if err != nil {
			t.Fatal(err)
		}
		d, err := series.Steps[len(series.Steps)-1].Open()
		if err != nil {
			t.Fatal(err)
		}
		if bonds, err := d.BondPieces[0](); !slices.Equal(bonds, []dataset.Bond{{1, 2}, {1, 3}}) {
			t.Errorf("%s has the bonds %v, %v", name, bonds, err)
		}
		if name == "water.pdb" && (d.Cell == nil || float32(d.Cell.Edges[1][0]) != 5 || d.Cell.Edges[2] != [3]float64{0, 0, 10}) {
			t.Errorf("the cell is %v", d.Cell)
		}
	}
}

func FuzzMolecules(f *testing.F) { expected.Fuzz(f, "testdata", names...) }
