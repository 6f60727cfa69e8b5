package formats_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/dataset/formats"
)

// openIn opens patterns in a folder, and returns the names of the series' files without their extension.
func openIn(t *testing.T, dir, patterns, extension string) (series *formats.Series, files string) {
	var paths, names []string
	for name := range strings.FieldsSeq(patterns) {
		paths = append(paths, filepath.Join(dir, name+extension))
	}
	series, err := formats.Open(paths, formats.Raw{})
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range series.AllFiles {
		names = append(names, strings.TrimSuffix(filepath.Base(path), extension))
	}
	return series, strings.Join(names, " ")
}

func TestNamesAreInTheOrderOfTheirNumbers(t *testing.T) {
	for _, want := range []string{
		"p0 p100 p200 p1000", "step-1 step-2 step-10", "heat2d-1 heat2d-2 heat2d-10", "2026-01-09 2026-01-10 2026-02-01",
		"t0 t0.25 t0.5 t2.5 t10", "t0.25 t0.5", "t1.25 t1.5 t1.75 t2.0", "t1.25 t1.5", "t_.25 t_.50 t_1.00",
		"r0.9 r0.10", "r1.8 r1.16", "a1_x a1_y a2_x a10_x",
		"u_5.0e-01 u_1.0e+00 u_2.0e+00 u_1.0e+01", "u_0 u_1e-05 u_0.0001 u_0.5 u_1e+06", "u0.5D+00 u0.1D+01", "Re5e2 Re1e3",
		"u_-10 u_-2 u_0 u_3", "u_-2 u_-1", "t-2.5 t-1.0 t0.0 t1.5", "t-2 t-1 t+0 t+1", "u--2 u--1 u-0 u-1", "-1e+01 -5e-01 2e-01",
	} {
		dir := filepath.Join(t.TempDir(), "0.10")
		must(0, os.Mkdir(dir, 0o700))
		for name := range strings.FieldsSeq(want) {
			write(dir, name+".vti", volumes["text.vti"])
		}
		series, got := openIn(t, dir, "*", ".vti")
		if got != want || !slices.EqualFunc(series.Steps, series.AllFiles, func(s formats.Step, file string) bool { return s.Paths[0] == file }) {
			t.Errorf("got %s with the steps %v, want %s", got, names(series), want)
		}
	}
}

func TestListedNamesKeepTheirOrderExceptForNumbers(t *testing.T) {
	const want = "start p0 p100 p200 p1000 end"
	dir := t.TempDir()
	for name := range strings.FieldsSeq(want) {
		write(dir, name+".vti", volumes["text.vti"])
	}
	if _, got := openIn(t, dir, "start p0 p100 p1000 p200 end", ".vti"); got != want {
		t.Errorf("got %s", got)
	}
}

func TestStatedTimesDecideTheOrder(t *testing.T) {
	dir := t.TempDir()
	for name, times := range map[string][]float64{
		"s1": {3}, "s2": {-1}, "s3": {2}, "final": {9}, "first": {0}, "fmid": {4},
		"equil_0": {0}, "equil_1": {1}, "eprod_0": {0}, "eprod_1": {1}, "run1": {2, 3, 4}, "run2": {0, 1, 2}, "reset": {5, 6, 0, 1},
	} {
		var frames strings.Builder
		for _, time := range times {
			fmt.Fprintf(&frames, "1\nTime=%g\nH 0 0 0\n", time)
		}
		write(dir, name+".xyz", frames.String())
	}
	for patterns, want := range map[string]string{
		"s?":               "s2 s3 s1 [-1 2 3]",
		"s1 s2 s3":         "s2 s3 s1 [-1 2 3]",
		"f*":               "first fmid final [0 4 9]",
		"final first fmid": "first fmid final [0 4 9]", // as a shell expands f*
		"fmid final first": "fmid final first [4 9 0]",
		"e*":               "eprod_0 eprod_1 equil_0 equil_1 [0 1 0 1]",
		"equil* eprod*":    "equil_0 equil_1 eprod_0 eprod_1 [0 1 0 1]",
		"run?":             "run2 run1 [0 1 2 2 3 4]",
		"reset":            "reset [5 6 0 1]",
	} {
		series, files := openIn(t, dir, patterns, ".xyz")
		var times []float64
		for _, step := range series.Steps {
			times = append(times, step.Time)
		}
		if got := fmt.Sprintf("%s %v", files, times); got != want || series.Time != times[0] {
			t.Errorf("%s gives %s and starts at %v, want %s", patterns, got, series.Time, want)
		}
	}
}
