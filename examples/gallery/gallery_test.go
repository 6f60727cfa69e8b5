// Package gallery makes the data and the pictures of docs/gallery.md.
package gallery

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
)

func TestEveryPictureHasAJobThatRuns(t *testing.T) {
	folder := t.TempDir()
	testenv.Output(t, testenv.Command(t, testenv.Python(t, "numpy"), "make_data.py", folder, "--coarse"))
	drawn := testenv.Run(t, testenv.Command(t, "./draw.sh", testenv.NoMPI.Oriel(t), folder))
	names := func(folder, ending string) []string {
		paths, _ := filepath.Glob(filepath.Join(folder, "*"+ending))
		for i, path := range paths {
			paths[i] = strings.TrimSuffix(filepath.Base(path), ending)
		}
		return paths
	}
	got, want := names(folder, ".png"), names(testenv.Root("docs", "images", "gallery"), ".webp")
	if len(got) == 0 || !slices.Equal(got, want) || strings.Count(drawn.Stderr, "\n") != len(want) {
		t.Errorf("the jobs draw %v, and should draw %v with no notes:\n%s", got, want, drawn.Stderr)
	}
}
