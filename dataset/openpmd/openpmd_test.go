package openpmd_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/dataset/internal/bp/bptest"
	"github.com/oriel-hpc/oriel/dataset/internal/expected"
)

func TestPublicFiles(t *testing.T) {
	bptest.Require(t)
	expected.Check(t, "openpmd/")
}

func TestEncodings(t *testing.T) {
	folder := bptest.Write(t, "testdata/write.py", "h5py")
	for _, name := range []string{"groups.h5", "groups.bp", "variables.bp5", "file_%T.h5", "file_%06T.bp", "paraview.pmd", "."} {
		t.Run(name, func(t *testing.T) {
			testMeshes(t, filepath.Join(folder, name))
			testSpecies(t, filepath.Join(folder, name))
		})
	}
}

// last opens the last step, and lists the times of all.
func last(t *testing.T, path string, choice dataset.Choice) (d *dataset.Data, times []float64) {
	t.Helper()
	s, err := formats.OpenChoice([]string{path}, formats.Raw{}, choice)
	if err == nil {
		d, err = s.Steps[len(s.Steps)-1].Open()
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, step := range s.Steps {
		times = append(times, step.Time)
	}
	return d, times
}

func testMeshes(t *testing.T, path string) {
	d, times := last(t, path, dataset.Choice{})
	if got := fmt.Sprintf("%v %v %s %s", times, d.Grid.Origin, d.Arrays[0].Name, d.Arrays[0].Units); got != "[1.25 5 25] [8.5 -3 4] a_rho C/m³" || d.LengthUnits[1] != "m" {
		t.Errorf("got %s", got)
	}
	for field, dims := range map[string][3]int{
		"a_rho": {6, 5, 4}, "turned": {4, 5, 6}, "fortran": {6, 1, 4}, "modes": {3, 1, 4}, "B.z + B.y + B.x - 6": {6, 5, 4},
		`"E/x"`: {6, 6, 5}, `"E/z"`: {7, 6, 4}, "E.x": {6, 5, 4}, "E.y": {6, 5, 4}, "E.z - a_rho + B.z": {6, 5, 4},
	} {
		d, _ := last(t, path, dataset.Choice{Fields: dataset.ArrayNames(field)})
		if d.Grid.Dims != dims {
			t.Fatalf("%s has the grid %+v", field, d.Grid)
		}
		box := dataset.Box{Min: [3]int{1, 0, 1}, Max: dims}
		errs := make([]float32, box.Count())
		_, err := d.ReadBox(dataset.Field{Name: field + " - (x + 100*y + 10000*z)"}, box, errs)
		if err != nil || fmt.Sprint(errs) != fmt.Sprint(make([]float32, len(errs))) {
			t.Errorf("%s is off by %v: %v", field, errs, err)
		}
	}
	_, err := formats.OpenChoice([]string{path}, formats.Raw{}, dataset.Choice{Select: []string{"ball"}})
	if err == nil || !strings.Contains(err.Error(), `the geometry "spherical"`) {
		t.Errorf("a spherical grid gave %v", err)
	}
}

func testSpecies(t *testing.T, path string) {
	d, times := last(t, path, dataset.Choice{Select: []string{"ions"}})
	if fmt.Sprint(times) != "[1.25 25]" || d.Total().Points != 11 {
		t.Fatalf("got the times %v, and %+v", times, d.Header)
	}
	for field, want := range map[string]string{"": "[100 100]", "x": "[21 31.5]", "y + z": "[7 7]", "charge": "[-2 -2]"} {
		values := make([]float32, 2)
		if _, err := d.ReadRange(dataset.Field{Name: field}, 0, 2, values); err != nil || fmt.Sprint(values) != want {
			t.Errorf("%q is %v, not %s: %v", field, values, want, err)
		}
	}
}

func FuzzOpenPMD(f *testing.F) {
	expected.Fuzz(f, bptest.Write(f, "testdata/write.py", "h5py"), "groups.h5")
}
