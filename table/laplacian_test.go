package table_test

import (
	"bytes"
	"testing"

	"github.com/oriel-hpc/oriel/data/amr/amrtest"
	. "github.com/oriel-hpc/oriel/extract/extracttest" //nolint:staticcheck // it is these tests' vocabulary
	"github.com/oriel-hpc/oriel/table"
)

func TestLaplaciansAcrossLevels(t *testing.T) {
	fields := []string{"laplacian(0*r + 3*x*x - y*y + 2*z*z + 5*x*y - y*z + x) - 8", "laplacian(0*r + sin(x + 2*y - z)) + 6*sin(x + 2*y - z)"}
	for _, name := range []string{amrtest.Nested, amrtest.Leaves} {
		summary := func(executors int, budget int64) table.Table {
			return Must(table.Summary(t.Context(), table.Source{Step: Open(t, executors, budget, amrtest.Source(name))}, fields))
		}
		got := summary(1, 0)
		for i, most := range []float64{1e-6, 1.2} {
			if e := max(-got.Column("min").Numbers[i], got.Column("max").Numbers[i]); !(e < most) {
				t.Errorf("%s: %s reaches %g", name, fields[i], e)
			}
		}
		if !bytes.Equal(got.CSV(), summary(3, 1<<20).CSV()) {
			t.Errorf("%s: it depends on the executors", name)
		}
	}
}
