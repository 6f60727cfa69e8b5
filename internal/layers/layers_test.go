// Package layers holds the import graph to the layers of docs/architecture.md.
package layers

import (
	"path"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
)

const module = "github.com/oriel-hpc/oriel/"

// A package imports from its own row or earlier ones. It is in the row of its nearest listed folder.
var rows = [][]string{
	{"internal", "geom"},
	{"mpi", "cuda", "dataset", "trace", "plan"},
	{"kernels", "runtime/wire", "runtime/buffer", "runtime/transport"},
	{"runtime/internal"},
	{"runtime/promise", "runtime/sim"},
	{"data"},
	{"filter", "table", "extract", "insitu"},
	{"scene"},
	{"render"},
	{"session"},
	{"viewer", "trace/animate", "trace/tasks", "trace/spread", "plan/run", "tasks"},
	{"jobs"},
	{"server", "slurm", "bench", "doctor"},
	{"cmd", "examples"},
}

func rowOf(pkg string) (row int, found bool) {
	for folder := pkg; folder != "."; folder = path.Dir(folder) {
		for row, folders := range rows {
			for _, listed := range folders {
				if listed == folder {
					return row, true
				}
			}
		}
	}
	return 0, false
}

func TestImportsPointDownwards(t *testing.T) {
	for _, tags := range []string{"", "mpi"} {
		list := testenv.Command(t, "go", "list", "-tags="+tags, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...")
		list.Dir = testenv.Root()
		for line := range strings.Lines(testenv.Output(t, list)) {
			words := strings.Fields(line)
			checkImports(t, strings.TrimPrefix(words[0], module), words[1:])
		}
	}
}

func checkImports(t *testing.T, pkg string, imports []string) {
	row, found := rowOf(pkg)
	if !found {
		t.Errorf("%s is in no row; add it here and to docs/architecture.md", pkg)
	}
	for _, imported := range imports {
		name, ours := strings.CutPrefix(imported, module)
		if above, _ := rowOf(name); ours && above > row {
			t.Errorf("%s, in row %d, imports %s, in row %d", pkg, row, name, above)
		}
		if strings.HasSuffix(imported, "/gompi") && pkg != "mpi" {
			t.Errorf("%s imports gompi; use package mpi", pkg)
		}
	}
}
