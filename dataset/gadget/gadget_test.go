package gadget_test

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
	"github.com/oriel-hpc/oriel/internal/testenv"
)

func TestPublicFiles(t *testing.T) { expected.Check(t, "gadget/") }

func write(t testing.TB) (folder string) {
	python := testenv.Command(t, testenv.Python(t, "h5py"), testenv.Root("dataset", "gadget", "testdata", "write.py"))
	python.Dir = t.TempDir()
	testenv.Output(t, python)
	return python.Dir
}

// read returns a field of all the chosen particles.
func read(path, field string, names ...string) (d *dataset.Data, values []float32, err error) {
	s, err := formats.OpenChoice([]string{path}, formats.Raw{}, dataset.Choice{Select: names})
	if err != nil {
		return nil, nil, err
	}
	if len(s.Steps) != 1 {
		return nil, nil, fmt.Errorf("it has %d steps", len(s.Steps))
	}
	if d, err = s.Steps[0].Open(); err != nil {
		return nil, nil, err
	}
	for piece, size := range d.Sizes {
		more := make([]float32, size.Points)
		if _, err := d.ReadRange(dataset.Field{Name: field}, piece, 0, more); err != nil {
			return nil, nil, err
		}
		values = append(values, more...)
	}
	return d, values, nil
}

func TestSnapshotsInSeveralFiles(t *testing.T) {
	folder := write(t)
	for _, name := range []string{"snapdir_007", "snapdir_007/snap_007.1.hdf5", "snapdir_007/*", "format1.0", "format2.1"} {
		for _, c := range []struct{ names, field, want string }{
			{"", "", "[2 4 6]"},
			{"gas", "InternalEnergy - Velocities.y", "[3 5 7]"},
			{"PartType1", "x + Masses", "[4.5 5.5 6.5]"},
			{"stars", "Masses", "[1.75 2]"},
			{"*", "10 * ParticleIDs + PartType", "[10 20 30 41 51 61 74 84]"},
		} {
			d, got, err := read(filepath.Join(folder, name), c.field, strings.Fields(c.names)...)
			if err != nil || fmt.Sprint(got) != c.want {
				t.Fatalf("%s: %+v gave %v, %v", name, c, got, err)
			}
			if d.Time != 0.25 || d.Cell.Edges[2][2] != 10 || len(d.Contents) != 3 || (d.LengthUnits[0] == "kpc/h") != (name[0] == 's') {
				t.Errorf("%s has the header %+v", name, d.Header)
			}
		}
	}
	for _, names := range [][2]string{{"snapdir_007/snap_007.0.hdf5", "snapdir_007/snap_007.1.hdf5"}, {"format1.0", "format1.1"}} {
		named, other := filepath.Join(folder, names[0]), filepath.Join(folder, names[1])
		if _, _, err := read(named, "", "stars"); err != nil || os.Truncate(other, 300) != nil {
			t.Fatal(err)
		}
		if _, _, err := read(named, ""); err == nil || !strings.Contains(err.Error(), "truncated") || !strings.Contains(err.Error(), other) {
			t.Errorf("a short file gave %v", err)
		}
		if err := os.Remove(other); err != nil {
			t.Fatal(err)
		}
		if _, _, err := read(named, ""); err == nil || !strings.Contains(err.Error(), other+" is missing") {
			t.Errorf("a missing file gave %v", err)
		}
	}
}

func FuzzGadget(f *testing.F) {
	folder := write(f)
	for _, name := range []string{"format1.0", "format2.0"} {
		seed, err := os.ReadFile(filepath.Join(folder, name))
		if err != nil {
			f.Fatal(err)
		}
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		path := filepath.Join(folder, "format1.0")
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		s, err := formats.Open([]string{path}, formats.Raw{})
		if err == nil {
			_, err = report.Describe(s, 0, nil)
		}
		if err != nil && !errors.Is(err, fault.ErrInput) {
			t.Errorf("%v is not marked as bad input", err)
		}
	})
}
