package netcdf_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/dataset/internal/expected"
	"github.com/oriel-hpc/oriel/internal/testenv"
)

func TestPublicFiles(t *testing.T) { expected.Check(t, "netcdf/") }

func written(t testing.TB) string { return expected.With(t, "netCDF4", "testdata/write.py") }

const wrf = "wrfout_d01_2005-08-28_01:00:00"

func TestConventions(t *testing.T) {
	folder := written(t)
	digests := map[string]string{
		"packed.nc": "volume [3 2 1] [0 0 0] [2 1 0]; scaled point 1 11.5; unsigned point 1 53.2; valid point 1 2; inverted point 1 2; " +
			"unwritten point 1 3; unpacked_range point 1 1.5833",
		"record.nc":                 "volume [3 3 1] [0 0 0] [2 2 0]; 3 steps []; odd point 1 22",
		"chunks.nc":                 "volume [50 40 9] [0 0 0] [49 39 8]; 3 steps [0 1 2]; ramp point 1 0; big_ramp point 1 0; short point 1 NaN",
		"groups.h5 field /later/T":  "volume [3 2 1] [1 0 0] [4 1 0]; T point 1 1; /later/T point 1 2",
		"groups.h5 select member=1": "volume [4 3 2] [0 0 0] [3 2 1]; U point 1 1",
		"transposed.nc":             "volume [3 2 1] [350 1 0] [370 2 0]; 2 steps []; ramp point 1 0",
		"dateline.nc":               "mesh {8 3} [170 0 0] [197 10 0]; 9 [0 1 5 4] 9 [2 3 7 6]; v point 1 1; nav_lon point 1 3.5; nav_lat point 1 5",
		"terrain.nc field ramp":     "mesh {12 2} [0 0 500] [3 1 1000]; 12 [0 1 4 3 6 7 10 9] 12 [1 2 5 4 7 8 11 10]; ramp point 1 0",
		"ugrid.nc":                  "mesh {5 2} [0 0 0] [2 1 0]; 9 [0 1 2 3] 5 [1 4 2]; level cell 1 1.5; nx point 1 0.8; ny point 1 0.4",
		"ugrid.nc select layer=1":   "mesh {5 2} [0 0 0] [2 1 0]; 9 [0 1 2 3] 5 [1 4 2]; salt cell 1 6",
		"icon.nc":                   "mesh {6 2} [-10 0 0] [190 10 0]; 5 [0 1 2] 5 [3 4 5]; v cell 1 4; clon cell 1 1.5708; clat cell 1 0",
		"stations.nc":               "particles {3 0} [1 4 0] [3 6 0]; rain point 1 3; lon point 1 2; lat point 1 5",
		"amber.nc":                  "particles {2 0} [1 2 3] [4 5 6]; 2 steps [0 2]; ramp point 1 0; velocities point 3 1",
		"drifters.nc":               "particles {2 0} [1 2 0] [3 4 0]; 3 steps []; ramp point 1 0; lon point 1 2; lat point 1 3",
		"fvcom.nc":                  "mesh {4 2} [0 0 0] [1 1 0]; 5 [0 1 2] 5 [0 2 3]; ua cell 1 1.5; x point 1 0.5; y point 1 0.5",
		"cubed.nc":                  "mesh {8 2} [0 0 0] [30 5 0]; 9 [0 1 3 2] 9 [4 5 7 6]; v point 1 1; lons point 1 15; lats point 1 2.5",
		"list.nc":                   "refused: nothing to draw",
		"classic.nc select no-such": `refused: select "depth-lat-lon", "lat-lon"`,
		wrf: "mesh {8 1} [50 50 60] [150 150 160]; 12 [0 1 3 2 4 5 7 6] 12 [0 1 3 2 4 5 7 6]; 1 steps [60]; " +
			"ramp point 1 0; height point 1 110; wind point 3 1.1667",
		wrf + " field U": "mesh {12 2} [0 50 60] [200 150 160]; 12 [0 1 4 3 6 7 10 9] 12 [1 2 5 4 7 8 11 10]; 1 steps [60]; U point 1 2.6667",
	}
	for _, kind := range []string{"classic", "offset", "cdf5", "hdf5"} {
		digests[kind+".nc"] = "volume [3 3 3] [0 -5 0] [20 5 1000]; 2 steps [15 45]; ramp point 1 0"
		digests[kind+".nc field odd"] = "volume [3 3 1] [0 -5 0] [20 5 0]; 2 steps [15 45]; odd point 1 13"
		expected.Truncations(t, filepath.Join(folder, kind+".nc"))
	}
	expected.Digests(t, folder, digests)

	t.Run("units", func(t *testing.T) {
		for name, want := range map[string]string{"classic.nc": "100 m", "terrain.nc": "-1000 hPa", wrf: "m"} {
			if got := open(t, folder, name).LengthUnits[2]; got != want {
				t.Errorf("%s has z in %q, not %q", name, got, want)
			}
		}
		if s := open(t, folder, "classic.nc"); s.Arrays[0].Units != "K" || dataset.Date(45, s.TimeUnits, s.Calendar) != "2001-02-16 00:00:00" {
			t.Errorf("the header is %+v", s.Header)
		}
	})
	t.Run("the user's vertical scale", func(t *testing.T) {
		s, err := formats.OpenChoice([]string{filepath.Join(folder, "classic.nc")}, formats.Raw{}, dataset.Choice{Scales: dataset.Scales{Vertical: -0.002}})
		if err != nil || s.Grid.Origin[2] != -2 || s.LengthUnits[2] != "500 m" {
			t.Errorf("got %+v, %v", s, err)
		}
	})
	t.Run("no cell crosses the map", func(t *testing.T) {
		d, err := open(t, folder, "globe.nc").Steps[0].Open()
		if err != nil {
			t.Fatal(err)
		}
		if cells, err := d.ReadCells(0, 0, 7); err != nil || !slices.Equal(cells.Types, []dataset.CellType{9, 9, 0, 9, 9, 9, 9}) {
			t.Errorf("the cells are %v, %v", cells, err)
		}
	})
	t.Run("files that count from different days", func(t *testing.T) {
		s := open(t, folder, "day*.nc")
		if d, err := s.Steps[3].Open(); err != nil || d.Time != 36 || d.TimeUnits != s.TimeUnits {
			t.Errorf("the steps are %v, %v", s.Steps, err)
		}
	})
	t.Run("names that the library would take for more", func(t *testing.T) {
		for _, name := range []string{"a.nc#mode=nczarr,file", `a\b.nc`, "file:a.nc"} {
			if err := os.Link(filepath.Join(folder, "hdf5.nc"), filepath.Join(folder, name)); err != nil {
				t.Fatal(err)
			}
			expected.Digests(t, folder, map[string]string{name: digests["hdf5.nc"]})
		}
	})
}

func open(t *testing.T, folder, name string) *formats.Series {
	t.Helper()
	series, err := formats.Open([]string{filepath.Join(folder, name)}, formats.Raw{})
	if err != nil {
		t.Fatal(err)
	}
	return series
}

// The writer keeps its file open while it is read, and then reopens it, which HDF5 refuses if a reader holds a lock.
func TestAFileIsReadWhileItIsWritten(t *testing.T) {
	const script = `import netCDF4, sys
def add(f):
    f["v"][len(f["v"])] = 1
    f.sync()
    print(flush=True)
    input()
with netCDF4.Dataset(sys.argv[1], "w", format=sys.argv[2]) as f:
    for name, length in ("time", None), ("y", 100), ("x", 100):
        f.createDimension(name, length)
    f.createVariable("v", "f4", ("time", "y", "x"))
    add(f)
    add(f)
with netCDF4.Dataset(sys.argv[1], "a") as f:
    add(f)`
	for _, kind := range []string{"NETCDF3_64BIT_OFFSET", "NETCDF4"} {
		path := filepath.Join(t.TempDir(), "run.nc")
		writer := testenv.Command(t, testenv.Python(t, "netCDF4"), "-c", script, path, kind)
		in, inErr := writer.StdinPipe()
		out, outErr := writer.StdoutPipe()
		if err := errors.Join(inErr, outErr, writer.Start()); err != nil {
			t.Fatal(err)
		}
		for _, want := range []string{"0]; v point 1 1", "2 steps []; v point 1 1", "3 steps []; v point 1 1"} {
			if _, err := out.Read(make([]byte, 1)); err != nil {
				t.Fatalf("the writer of %s has ended: %v", kind, err)
			}
			if got, err := expected.Digest(path, dataset.Choice{}); !strings.HasSuffix(got, want) {
				t.Errorf("%s gives %s, %v; want %s", kind, got, err, want)
			}
			_, _ = in.Write([]byte("\n")) // a writer that has gone shows above and below
		}
		if err := writer.Wait(); err != nil {
			t.Error(err)
		}
	}
}

func FuzzNetCDF(f *testing.F) {
	expected.Fuzz(f, written(f), "classic.nc", "cdf5.nc", "packed.nc", wrf, "ugrid.nc", "icon.nc", "terrain.nc", "stations.nc", "amber.nc", "fvcom.nc", "cubed.nc")
}
