package table_test

import (
	"math"
	"path/filepath"
	"testing"

	"github.com/oriel-hpc/oriel/dataset/formats"
	. "github.com/oriel-hpc/oriel/extract/extracttest" //nolint:staticcheck // it is these tests' vocabulary
	"github.com/oriel-hpc/oriel/internal/testenv"
	"github.com/oriel-hpc/oriel/table"
)

// Both meshes fill a box of 2 by 1 by 1.5, and were written by two ranks that repeat the cells between them.
func TestDOLFINxGhostCellsCountOnce(t *testing.T) {
	shared := filepath.Dir(filepath.Dir(filepath.Dir(testenv.Data(t, "meshes", "can.vtu"))))
	for _, name := range []string{"dolfinx_p1_tets_bp4.bp", "dolfinx_p2_hexes_bp5.bp"} {
		path := filepath.Join(shared, "formats", "adios2", name)
		if _, err := formats.Open([]string{path}, formats.Raw{}); err != nil {
			testenv.Missing(t, "%v", err)
		}
		got := Must(table.Summary(t.Context(), table.Source{Step: Open(t, 3, 0, File(path))}, []string{"1", "x"})).Column("integral").Numbers
		if math.Abs(got[0]-3) > 1e-9 || math.Abs(got[1]-3) > 1e-9 {
			t.Errorf("%s has the volume %v, and x the integral %v", name, got[0], got[1])
		}
	}
}
