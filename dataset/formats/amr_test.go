package formats_test

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/dataset/internal/expected"
	"github.com/oriel-hpc/oriel/dataset/report"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/testenv"
)

func TestPublicAdaptiveGrids(t *testing.T) {
	for _, prefix := range []string{"amrex/", "vthb/", "vtkhdf/amr", "amr-hdf5/enzo/", "amr-hdf5/athena/blast.out1.*", "amr-hdf5/chombo/"} {
		expected.Check(t, prefix)
	}
}

// writeAdaptiveGrids returns the folder that testdata/write_amr.py has filled, and the names of the grids that it lists.
func writeAdaptiveGrids(t testing.TB) (dir string, names []string) {
	dir = t.TempDir()
	return dir, strings.Fields(testenv.Output(t, testenv.Command(t, testenv.Python(t, "vtkmodules", "h5py"), "testdata/write_amr.py", dir)))
}

func describeLast(path string, fields ...string) (*report.Report, error) {
	series, err := formats.OpenChoice([]string{path}, formats.Raw{}, dataset.Choice{Fields: fields})
	if err != nil {
		return nil, err
	}
	return report.Describe(series, len(series.Steps)-1, nil, fields...)
}

func TestAdaptiveGrids(t *testing.T) {
	t.Parallel()
	dir, names := writeAdaptiveGrids(t)
	for _, name := range names {
		t.Run(name, func(t *testing.T) { checkAdaptiveGrid(t, filepath.Join(dir, name), int(name[0]-'0')) })
	}
	t.Run("particles", func(t *testing.T) {
		r, err := describeLast(filepath.Join(dir, "2-packed0000.hierarchy"), "particle_mass")
		if err != nil || r.Count != 4+2*4 || *r.Centroid != [3]float64{0.5, 0.5, 0} || r.Arrays[0].Mean != 0.5 {
			t.Errorf("%+v, %v", r, err)
		}
	})
	t.Run("curved", func(t *testing.T) {
		for _, name := range []string{"spherical.athdf", "cylindrical.athdf", "polar.hdf5", "spherical_hdf5_chk_0000"} {
			checkCurvedGrid(t, filepath.Join(dir, name))
		}
	})
	t.Run("refused", func(t *testing.T) {
		for _, name := range []string{"3-packed0000.cpu0001", "2-ghosts0000.hierarchy", "3-plain/3-plain_5.vti"} {
			must(0, os.Truncate(filepath.Join(dir, name), 700))
		}
		must(0, os.Remove(filepath.Join(dir, "3-ghosts0000.grid0007")))
		for name, want := range map[string]string{
			"tilted.athdf": `"tilted"`, "3-packed0000": "cpu0001",
			"2-ghosts0000": "truncated", "3-ghosts0000": "grid0007", "3-plain.vthb": "3-plain_5.vti",
		} {
			if _, err := describeLast(filepath.Join(dir, name)); !errors.Is(err, fault.ErrInput) || !strings.Contains(strings.ReplaceAll(err.Error(), name+":", ""), want) {
				t.Errorf("%s gives %v, want %q", name, err, want)
			}
		}
	})
}

func checkAdaptiveGrid(t *testing.T, path string, dimensions int) {
	r, err := describeLast(path, "f", "abs(f - 5 - x - 2*y - 4*z)")
	if err != nil {
		t.Fatal(err)
	}
	leaves := (3<<dimensions - 2) << (2 * dimensions)
	if r.Kind != dataset.KindAMR || r.Dimensions != dimensions || r.Levels != 3 || r.LeafCells != leaves || r.Bounds.Min[0] != -1 || r.Bounds.Max[1] != 1 {
		t.Errorf("%+v with %+v in %v", r, r.AMR, r.Bounds)
	}
	if mean, off := r.Arrays[0].LeafVolumeMean, r.Arrays[1].Max; math.Abs(float64(mean-5)) > 1e-12 || off != 0 || r.Time != nil && *r.Time != 0.25 {
		t.Errorf("the mean is %g, values are up to %g from those of their places, and the time is %v", mean, off, r.Time)
	}
}

// checkCurvedGrid is for a grid whose radius and first angle run from 1 to 3.
func checkCurvedGrid(t *testing.T, path string) {
	r, err := describeLast(path, "f")
	if err != nil || r.Kind != dataset.KindAMR || r.CoordinateSystem == "" || r.Arrays[0].Min < -2 {
		t.Fatalf("%s: %+v, %v", path, r, err)
	}
	d := must(must(formats.Open([]string{path}, formats.Raw{})).Steps[0].Open())
	radius, values := must(d.SummarizeField(dataset.Field{Name: "sqrt(x^2 + y^2 + z^2)"})), must(d.SummarizeField(dataset.Field{Name: "f"}))
	if least := map[bool]float64{false: 1, true: math.Sqrt(5)}[strings.Contains(path, "cylindrical")]; math.Abs(radius.Min-least) > 1e-6 || values.Min != float64(r.Arrays[0].Min) {
		t.Errorf("%s: the radius is %+v, and f is %+v", path, radius, values)
	}
	if r.Dimensions == 3 {
		return
	}
	// Without gaps or overlaps, the leaves have the area within their outline: that of 8 coarse sectors, and a little more
	// where the outer edge is finer.
	area := 0.0
	for piece, size := range d.Sizes {
		var xyz []float64
		must(0, d.ReadPoints(piece, 0, size.Points, func(_ int, some []float64) { xyz = append(xyz, some...) }))
		cells := must(d.ReadCells(piece, 0, size.Cells))
		for cell := range cells.Types {
			if c := cells.Corners(cell); len(c) == 4 {
				at := func(corner int) geom.Vec { return geom.Vec(xyz[3*c[corner]:]) }
				area += at(2).Sub(at(0)).Cross(at(3).Sub(at(1))).Length() / 2
			}
		}
	}
	if want := 9*(4*math.Sin(0.25)+8*math.Sin(0.125))/2 - 8*math.Sin(0.25)/2; math.Abs(area-want) > 1e-6 {
		t.Errorf("%s: the leaves have an area of %.8g, not %.8g", path, area, want)
	}
}

// fuzzAdaptiveGrid replaces one of the files of some grids, and opens the grid whose name starts that file's.
func fuzzAdaptiveGrid(f *testing.F, files ...string) {
	dir, _ := writeAdaptiveGrids(f)
	sound := make([]string, len(files))
	for i, name := range files {
		sound[i] = string(must(os.ReadFile(filepath.Join(dir, name))))
		f.Add(uint8(i), sound[i])
	}
	f.Fuzz(func(t *testing.T, which uint8, content string) {
		i := int(which) % len(files)
		defer write(dir, files[i], sound[i])
		series, err := formats.Open([]string{write(dir, files[i], content)}, formats.Raw{})
		if err == nil && series.Grid.Samples(dataset.OnPoints).Count() < 1<<16 {
			_, err = report.Describe(series, 0, nil)
		}
		if err != nil && !errors.Is(err, fault.ErrInput) {
			t.Errorf("%v is not marked as bad input", err)
		}
	})
}

func FuzzVTHB(f *testing.F) { fuzzAdaptiveGrid(f, "2-plain.vthb", "2-ghosts-leaves.vthb") }
func FuzzEnzo(f *testing.F) { fuzzAdaptiveGrid(f, "2-packed0000", "2-packed0000.hierarchy") }
func FuzzAMROnHDF5(f *testing.F) {
	fuzzAdaptiveGrid(f, "2-ghosts.athdf", "2-ghosts.hdf5", "2-hdf5_plt_cnt_0000", "2-steps.vtkhdf")
}
