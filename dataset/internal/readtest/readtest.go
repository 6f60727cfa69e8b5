// Package readtest opens small files that a test spells out, and checks what all readers of one file promise.
package readtest

import (
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/internal/fault"
)

// Read returns all that a file holds as one line: its kind, positions, cells and arrays, and then any note for the user.
func Read(path string, selected ...string) (string, error) {
	series, err := formats.OpenChoice([]string{path}, formats.Raw{}, dataset.Choice{Select: selected})
	if err != nil {
		return "", err
	}
	d, err := series.Steps[0].Open()
	if err != nil {
		return "", err
	}
	sizes := d.Sizes
	if d.Kind == dataset.KindVolume {
		sizes = []dataset.Size{{Points: d.Grid.Samples(dataset.OnPoints).Count()}}
	}
	var points []float64
	var cells []string
	arrays := make([][]float64, len(d.Arrays))
	for piece, size := range sizes {
		content, err := d.Pieces[piece].Load()
		if err == nil && d.Kind != dataset.KindVolume {
			err = d.ReadPoints(piece, 0, size.Points, func(_ int, xyz []float64) { points = append(points, xyz...) })
		}
		if err == nil && size.Cells > 0 {
			var some dataset.Cells
			some, err = d.ReadCells(piece, 0, size.Cells)
			for i, shape := range some.Types {
				cells = append(cells, fmt.Sprint(shape, some.Corners(i)))
			}
		}
		for i := 0; i < len(arrays) && err == nil; i++ {
			err = dataset.EachChunk(content.Columns[i], size.Of(d.Arrays[i].Association), func(some []float64) { arrays[i] = append(arrays[i], some...) })
		}
		if err != nil {
			return "", err
		}
	}
	words := append([]string{string(d.Kind), fmt.Sprint(points)}, cells...)
	if d.Kind == dataset.KindVolume {
		lo, hi := d.Grid.Bounds()
		words[1] = fmt.Sprint(d.Grid.Dims, lo, hi)
	}
	for i, a := range d.Arrays {
		words = append(words, strings.TrimSuffix(a.Name+"/"+a.Units, "/")+"="+fmt.Sprint(arrays[i]))
	}
	return strings.TrimSpace(strings.Join(append(words, d.Assumed), " ")), nil
}

// Write puts a file in a folder of the test's, and returns its path.
func Write(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

// Check compares what [Read] gives with want, in which "..." stands for any ending.
func Check(t *testing.T, name, content, want string, selected ...string) {
	t.Helper()
	got, err := Read(Write(t, name, content), selected...)
	if start, open := strings.CutSuffix(want, "..."); err != nil || got != want && (!open || !strings.HasPrefix(got, start)) {
		t.Errorf("%.300q gives\n%.600s, %v; want\n%.600s", content, got, err, want)
	}
}

// CheckText is [Check] for a text as Unix, Windows and old Macs save it.
func CheckText(t *testing.T, name, content, want string, selected ...string) {
	t.Helper()
	for _, spelt := range []string{content, "\ufeff" + strings.ReplaceAll(content, "\n", "\r\n"), strings.ReplaceAll(content, "\n", "\r"), strings.TrimSuffix(content, "\n")} {
		Check(t, name, spelt, want, selected...)
	}
}

// Refuses checks that a file is bad input, with a message that names it and has some words.
func Refuses(t *testing.T, name, content, want string) {
	t.Helper()
	got, err := Read(Write(t, name, content))
	if !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), name) {
		t.Errorf("%.300q gives %.300s, %v; want an error with %q", content, got, err, want)
	}
}

// Truncate checks that a file cut short anywhere is refused, unless what is left still holds all its values.
func Truncate(t *testing.T, name, content string) {
	t.Helper()
	whole, err := Read(Write(t, name, content))
	if err != nil {
		t.Fatal(err)
	}
	for n := 0; n < len(content); n += 1 + len(content)/100 {
		if got, err := Read(Write(t, name, content[:n])); err == nil && got != whole || err != nil && !errors.Is(err, fault.ErrInput) {
			t.Errorf("%s cut to %d of %d bytes gives %.200s, %v", name, n, len(content), got, err)
		}
	}
}

// Fuzz checks that any file of a name gives a result or an error of bad input.
func Fuzz(f *testing.F, name string, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		if _, err := Read(Write(t, name, content)); err != nil && !errors.Is(err, fault.ErrInput) {
			t.Errorf("%v is not marked as bad input", err)
		}
	})
}

// Gzip returns the compressed content.
func Gzip(content string) string {
	var packed strings.Builder
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(content)) // a Builder takes all
	_ = w.Close()
	return packed.String()
}
