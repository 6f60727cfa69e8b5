package amrex_test

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/dataset/report"
	"github.com/oriel-hpc/oriel/internal/fault"
)

var styles = []style{
	{dimensions: 3, version: 1},
	{dimensions: 2, version: 1, single: true, ghosts: 1},
	{dimensions: 3, version: 1, bigEndian: true, ghosts: 2, first: -2, packed: true},
	{dimensions: 3, version: 2, single: true, bigEndian: true, ghosts: 1},
	{dimensions: 2, version: 3, ghosts: 2, nodal: true, first: 1},
	{dimensions: 3, version: 4, nodal: true},
}

func describe(path string, fields ...string) (*report.Report, error) {
	series, err := formats.Open([]string{path}, formats.Raw{})
	if err != nil {
		return nil, err
	}
	return report.Describe(series, 0, nil, fields...)
}

func TestEveryStyleReadsTheSame(t *testing.T) {
	for _, s := range styles {
		t.Run(fmt.Sprintf("%+v", s), func(t *testing.T) {
			folder := write(t, t.TempDir(), s.files())
			r, err := describe(filepath.Join(folder, "Header"), "twice", `abs("linear f" - 5 - x - 2*y - 4*z)`)
			if err != nil {
				t.Fatal(err)
			}
			leaves := map[int]int{2: 16 - 6 + 24 - 2 + 32, 3: 64 - 12 + 96 - 2 + 128}[s.dimensions]
			if r.Kind != dataset.KindAMR || r.Dimensions != s.dimensions || r.Levels != 3 || r.LeafCells != leaves || *r.Time != 0.25 || r.Bounds.Max[1] != 1 {
				t.Errorf("%+v with %+v", r, r.AMR)
			}
			if mean, off := r.Arrays[0].LeafVolumeMean, r.Arrays[1].Max; math.Abs(float64(mean-10)) > 1e-12 || off != 0 {
				t.Errorf("the mean is %g, and values are up to %g from those of their places", mean, off)
			}
			if r, err = describe(filepath.Join(folder, "ions")); err != nil {
				t.Fatal(err)
			}
			var means []report.Number
			for _, a := range r.Arrays {
				means = append(means, a.Mean)
			}
			if r.Count != 3 || *r.Centroid != [3]float64{0.5, 0.5, 0.5 * float64(s.dimensions-2)} || !slices.Equal(means, []report.Number{20, 2, 7, -2}) {
				t.Errorf("%+v with the means %v", r.PointSet, means)
			}
		})
	}
}

func TestChoosingASpecies(t *testing.T) {
	step := formats.Step{Paths: []string{write(t, t.TempDir(), styles[0].files())}}
	for _, choice := range []dataset.Choice{{Select: []string{"ions"}}, {Fields: []string{"charge"}}} {
		step.Options = &formats.Options{Choice: choice}
		if d, err := step.Open(); err != nil || d.Total().Points != 3 || len(d.Contents) != 2 || !d.Contents[1].Chosen || d.Time != 0.25 {
			t.Errorf("%v gives %+v, %v", choice, d, err)
		}
	}
}

func TestOtherLineEnds(t *testing.T) {
	files := styles[0].files()
	for name, text := range files {
		if strings.HasSuffix(name, "Header") || strings.HasSuffix(name, "_H") {
			files[name] = strings.ReplaceAll(text, "\n", " \r\n\r\n")
		}
	}
	if r, err := describe(write(t, t.TempDir(), files)); err != nil || r.Arrays[1].Name != "linear f" {
		t.Errorf("%+v, %v", r, err)
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct{ file, from, to, want string }{
		{"Header", "HyperCLaw-V1.1", "CheckPointVersion_1.0", "checkpoint"},
		{"Header", " \n0\n0\n", " \n3\n0\n", "the coordinate system"},
		{"Header", "(31,31,31)", "(31,31,29)", "level 2"},
		{"Header", "Level_1/Cell", "Level_9/Cell", "no such file"},
		{"Level_1/Cell_H", "(0,0,0))", "(1,0,0))", "faces or edges"},
		{"Level_1/Cell_H", "Cell_D_00000 0", "Cell_D_00007 0", "Cell_D_00007"},
		{"Level_1/Cell_H", "Cell_D_00000 0", "Cell_D_00000 9", "no FAB at byte 9"},
		{"Level_2/Cell_H", "(19,15,15)", "(23,15,15)", "does not hold the box"},
		{"Level_2/Cell_D_00000", "8 7 6 5", "7 8 5 6", "byte order"},
		{"Level_2/Cell_D_00000", "FAB ", "FAB:", "fab.format"},
	} {
		files := styles[0].files()
		files[c.file] = strings.Replace(files[c.file], c.from, c.to, 1)
		if _, err := describe(write(t, t.TempDir(), files)); !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s with %q gives %v, want %q", c.file, c.to, err, c.want)
		}
	}
	if _, err := describe(write(t, t.TempDir(), style{dimensions: 1, version: 1}.files())); err == nil || !strings.Contains(err.Error(), "one dimension") {
		t.Errorf("one dimension gives %v", err)
	}
}

// A file that is cut short is found when the plotfile is opened, before any value is read.
func TestTruncation(t *testing.T) {
	whole := styles[3].files()
	for name, content := range whole {
		folder := write(t, write(t, t.TempDir(), whole), map[string]string{name: content[:len(content)*2/3]})
		if strings.HasPrefix(name, "ions") {
			folder = filepath.Join(folder, "ions")
		}
		if _, err := formats.Open([]string{folder}, formats.Raw{}); !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), name) {
			t.Errorf("a short %s gives %v", name, err)
		}
	}
}

func FuzzAMReX(f *testing.F) {
	samples := []map[string]string{styles[1].files(), styles[4].files()}
	names := slices.Sorted(maps.Keys(samples[0]))
	for k, files := range samples {
		for i, name := range names {
			f.Add(uint8(k), uint8(i), files[name])
		}
	}
	folders := []string{write(f, f.TempDir(), samples[0]), write(f, f.TempDir(), samples[1])}
	f.Fuzz(func(t *testing.T, sample, file uint8, content string) {
		name, folder := names[int(file)%len(names)], folders[sample%2]
		defer write(t, folder, map[string]string{name: samples[sample%2][name]})
		write(t, folder, map[string]string{name: content})
		for _, path := range []string{folder, filepath.Join(folder, "ions")} {
			if _, err := describe(path); err != nil && !errors.Is(err, fault.ErrInput) {
				t.Errorf("%v is not marked as bad input", err)
			}
		}
	})
}
