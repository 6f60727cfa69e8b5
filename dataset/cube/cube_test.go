package cube_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/dataset/internal/expected"
	"github.com/oriel-hpc/oriel/dataset/report"
	"github.com/oriel-hpc/oriel/internal/fault"
)

func TestPublicFiles(t *testing.T) { expected.Check(t, "cube/") }

const orbitals = `

   -1  1.0 2.0 3.0 1
   -2  0.5 0.0 0.0
    1  0.0 1.0 0.0
    3  0.0 0.0 2.0
    8  8.0 0.0 0.0 0.0
    2  5
    6
  0 -0 1 -1 2 -2
  1.0E+01 -10 11 -11 12 -1.2D+01
`

func open(t *testing.T, content string) (*formats.Series, error) {
	path := filepath.Join(t.TempDir(), "a.cube")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return formats.Open([]string{path}, formats.Raw{})
}

func TestOrbitals(t *testing.T) {
	for _, content := range []string{orbitals, strings.ReplaceAll(orbitals, "\n", "\r\n"), strings.ReplaceAll(orbitals, "\n", "\r")} {
		s, err := open(t, content)
		if err != nil {
			t.Fatal(err)
		}
		d, err := s.Steps[0].Open()
		if err != nil {
			t.Fatal(err)
		}
		values := make([]float32, 6)
		_, err = d.ReadBox(dataset.Field{Name: "2*orbital5 + orbital6"}, d.Grid.Samples(dataset.OnPoints), values)
		if got := fmt.Sprint(values, d.Grid.Origin, d.Grid.Spacing, d.LengthUnits[0], err); got != "[0 10 1 11 2 12] [1 2 3] [0.5 1 2]Å<nil>" {
			t.Errorf("got %s", got)
		}
	}
	for cut := 1; cut < strings.LastIndex(orbitals, " "); cut += 7 {
		if _, err := open(t, orbitals[:cut]); !errors.Is(err, fault.ErrInput) {
			t.Errorf("the first %d bytes gave %v", cut, err)
		}
	}
}

func FuzzCube(f *testing.F) {
	f.Add(orbitals)
	f.Add("a\nb\n0 0 0 0\n2 1 1 0\n2 0 1 0\n2 0 0 1\n1 2 3 4 5 6 7 8\n")
	f.Fuzz(func(t *testing.T, content string) {
		s, err := open(t, content)
		if err == nil {
			_, err = report.Describe(s, 0, nil)
		}
		if err != nil && !errors.Is(err, fault.ErrInput) {
			t.Errorf("%v is not marked as bad input", err)
		}
	})
}
