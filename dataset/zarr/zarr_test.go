package zarr_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/dataset/internal/expected"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/testenv"
)

func TestPublicFiles(t *testing.T) { expected.Check(t, "zarr/") }

func write(t testing.TB) (folder string) {
	python := testenv.Command(t, testenv.Python(t, "zarr"), testenv.Root("dataset", "zarr", "testdata", "write.py"))
	python.Dir = t.TempDir()
	testenv.Output(t, python)
	return python.Dir
}

func open(path string, step int) (*dataset.Data, error) {
	s, err := formats.Open([]string{path}, formats.Raw{})
	if err != nil {
		return nil, err
	}
	return s.Steps[min(step, len(s.Steps)-1)].Open()
}

func TestWrittenStores(t *testing.T) {
	folder := write(t)
	check := func(name string, step int, box dataset.Box) *dataset.Data {
		d, err := open(filepath.Join(folder, name), step)
		if err != nil {
			t.Fatal(err)
		}
		values := make([]float32, box.Count())
		for _, a := range d.Arrays {
			if _, err := d.ReadBox(dataset.Field{Name: a.Name}, box, values); err != nil {
				t.Fatal(err)
			}
			for p := range box.All() {
				if got := values[box.Index(p)]; got != float32(p[0]+100*p[1]+10000*p[2]) {
					t.Fatalf("%s of %s is %g at %v", a.Name, name, got, p)
				}
			}
		}
		return d
	}
	if d := check("codecs.zarr", 0, dataset.Box{Min: [3]int{1, 2, 0}, Max: [3]int{70, 40, 9}}); len(d.Arrays) != 18 {
		t.Errorf("got the arrays %v", d.Arrays)
	}
	if d := check("image.zarr", 0, dataset.Box{Max: [3]int{70, 40, 9}}); d.Grid.Spacing != [3]float64{0.5, 2, 4} {
		t.Errorf("got the grid %+v", d.Grid)
	}
	if d := check("climate.zarr", 1, dataset.Box{Max: [3]int{70, 40, 1}}); d.Time != 6 || d.Grid.Spacing[0] != 0.5 || d.LengthUnits[0] != "km" {
		t.Errorf("got %+v", d.Header)
	}
	d, last := check("shards.zarr", 0, dataset.Box{Max: [3]int{70, 40, 6}}), []float32{0}
	if _, err := d.ReadBox(dataset.Field{}, dataset.Box{Min: [3]int{0, 0, 8}, Max: [3]int{1, 1, 9}}, last); err != nil || last[0] != 2 {
		t.Errorf("a chunk that was never written holds %v: %v", last, err)
	}
	summary := func(name string, step int) (s dataset.Summary, err error) {
		d, err := open(filepath.Join(folder, name), step)
		if err != nil {
			return s, err
		}
		return d.Summarize(0)
	}
	if s, err := summary("climate.zarr", 2); err != nil || s.NaN != 40*70 {
		t.Errorf("a step that was never written has %+v, %v", s, err)
	}
	for name, want := range map[string]string{
		"delta.zarr/": `the codec "delta" is not supported`, "shards.zarr/c/0/0/0": "0 is truncated or corrupt",
		"climate.zarr/T/0.1.1": "0.1.1 is truncated or corrupt", "image.zarr/0/.zarray": ".zarray is truncated or corrupt",
	} {
		store, file, _ := strings.Cut(name, "/")
		if file != "" && os.Truncate(filepath.Join(folder, name), 60) != nil {
			t.Fatal("cannot truncate", name)
		}
		if _, err := summary(store, 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", name, err)
		}
	}
}

func FuzzZarr(f *testing.F) {
	folder := write(f)
	read := func(name string) []byte {
		content, err := os.ReadFile(filepath.Join(folder, name))
		if err != nil {
			f.Fatal(err)
		}
		return content
	}
	f.Add(read("shards.zarr/zarr.json"), read("shards.zarr/c/0/0/0")[:100])
	for _, name := range []string{"blosc_blosclz_1", "blosc_lz4_2", "turned"} {
		f.Add(read("codecs.zarr/"+name+"/.zarray"), read("codecs.zarr/"+name+"/0.0.0"))
	}
	f.Fuzz(func(t *testing.T, metadata, chunk []byte) {
		store := filepath.Join(folder, "shards.zarr")
		for name, content := range map[string][]byte{"zarr.json": metadata, "c/0/0/0": chunk, "0.0.0": chunk} {
			if err := os.WriteFile(filepath.Join(store, name), content, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		d, err := open(store, 0)
		if err == nil && d.Kind == dataset.KindVolume {
			_, err = d.ReadBox(dataset.Field{}, dataset.Box{Max: [3]int{1, 1, 1}}, []float32{0})
		}
		if err != nil && !errors.Is(err, fault.ErrInput) {
			t.Errorf("%v is not marked as bad input", err)
		}
	})
}
