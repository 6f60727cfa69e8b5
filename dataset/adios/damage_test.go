package adios_test

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/oriel-hpc/oriel/dataset/formats"
)

// copyOf copies a BP file with all that belongs to it.
func (f files) copyOf(t *testing.T, name string) string {
	to, folder := filepath.Join(t.TempDir(), name), ""
	if single, err := os.ReadFile(f.path(name)); err == nil {
		if folder = ".dir"; os.WriteFile(to, single, 0o600) != nil {
			t.Fatal("cannot write", to)
		}
	}
	if err := os.CopyFS(to+folder, os.DirFS(f.path(name)+folder)); err != nil {
		t.Fatal(err)
	}
	return to
}

func truncate(t *testing.T, path string, share float64) {
	info, err := os.Stat(path)
	if err != nil || os.Truncate(path, int64(share*float64(info.Size()))) != nil {
		t.Fatal("cannot truncate", path)
	}
}

func readAll(path string) error {
	s, err := formats.Open([]string{path}, formats.Raw{})
	if err != nil {
		return err
	}
	for _, step := range s.Steps {
		d, err := step.Open()
		if err != nil {
			return err
		}
		for array := range d.Arrays {
			if _, err := d.Summarize(array); err != nil {
				return err
			}
		}
		if err := d.CheckCells(); err != nil {
			return err
		}
	}
	return nil
}

func (f files) testDamage(t *testing.T, engine string) {
	parts := map[string][]string{"BP3": {"", ".dir/BP3.bp.0"}, "BP4": {"/md.0", "/md.idx", "/data.0"}, "BP5": {"/md.0", "/md.idx", "/data.0", "/mmd.0"}}[engine]
	named := regexp.MustCompile(`^[^\n]*(truncated|corrupt)[^\n]*$`)
	for _, part := range parts {
		for _, share := range []float64{0, 0.3, 0.75} {
			path := f.copyOf(t, engine+".bp")
			truncate(t, path+part, share)
			if err := readAll(path); err == nil || !named.MatchString(err.Error()) && part+engine != "BP3" {
				t.Errorf("%g of %q gave %v", share, part, err)
			}
		}
		path := f.copyOf(t, engine+".bp")
		err := errors.Join(os.Remove(path+part), readAll(path))
		if err == nil || !regexp.MustCompile(`no such file: .*`+filepath.Base(path+part)).MatchString(err.Error()) {
			t.Errorf("the lack of %q gave %v", part, err)
		}
	}
	// Nothing vouches for the bytes of the metadata, so a change may go unnoticed. What must not happen is a crash or a hang.
	random, refused := rand.New(rand.NewPCG(1, 2)), 0
	for range 12 {
		path := f.copyOf(t, engine+".bp")
		metadata, err := os.ReadFile(path + parts[0])
		if err != nil {
			t.Fatal(err)
		}
		for range 4 {
			metadata[random.IntN(len(metadata))] ^= 1 << random.IntN(8)
		}
		if err := os.WriteFile(path+parts[0], metadata, 0o600); err != nil {
			t.Fatal(err)
		}
		if err := readAll(path); err != nil {
			refused++
			t.Log(err)
		}
	}
	if refused == 0 {
		t.Error("no damage was noticed")
	}
}
