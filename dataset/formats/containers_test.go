package formats

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/container"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
	"github.com/oriel-hpc/oriel/internal/fault"
)

// A plot is a folder with a file "Plot", and a row of bytes in the file "values". A case is a folder with a file
// "Case", and a subfolder of values for each time, which is that subfolder's name.
func init() {
	all = append([]*format{
		{name: "plot", container: &container.Format{Claims: holds("Plot"), Open: openValues}},
		{name: "case", container: &container.Format{Claims: holds("Case"), Open: openValues, Steps: timesOfCase}},
	}, all...)
}

func holds(name string) func(string) bool {
	return func(path string) bool {
		_, err := os.Stat(filepath.Join(path, name))
		return err == nil
	}
}

func timesOfCase(path string, _ dataset.Choice) (steps []container.Step, err error) {
	entries, err := os.ReadDir(path)
	for _, e := range entries {
		if time, err := strconv.ParseFloat(e.Name(), 64); err == nil {
			steps = append(steps, container.Step{Name: e.Name(), Time: time, HasTime: true, Files: []string{filepath.Join(path, e.Name(), "values")}})
		}
	}
	return steps, err
}

func openValues(path, step string, _ dataset.Choice) (*dataset.Data, error) {
	file, err := stream.File(filepath.Join(path, step, "values"))
	if err != nil {
		return nil, err
	}
	grid := dataset.Grid{Dims: [3]int{int(file.Size), 1, 1}, Spacing: [3]float64{1, 1, 1}}
	d, err := file.Volume(grid, dataset.Identity, dataset.Column{Type: dataset.Uint8, Components: 1}, "v", dataset.OnPoints)
	if err == nil {
		d.Files = []string{file.Path}
	}
	return d, err
}

func folders(t *testing.T) string {
	dir := t.TempDir()
	for name, content := range map[string]string{
		"plt9/Plot": "", "plt9/values": "ab", "plt10/Plot": "", "plt10/values": "cd",
		"pipe.vti/Case": "", "pipe.vti/0.5/values": "ef", "pipe.vti/2/values": "gh",
		"new/Case": "", "broken/Plot": "", "other/values": "ij",
		"plots.series": `{"files": [{"name": "plt10", "time": 1}, {"name": "plt9", "time": 3}]}`,
		"cases.series": `{"files": [{"name": "pipe.vti", "time": 1}]}`,
	} {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// contentsOf sends a step as to another rank, and reads it there.
func contentsOf(t *testing.T, sent Step) string {
	var wire bytes.Buffer
	var step Step
	if err := errors.Join(gob.NewEncoder(&wire).Encode(sent), gob.NewDecoder(&wire).Decode(&step)); err != nil {
		t.Fatal(err)
	}
	d, err := step.Open()
	if err != nil {
		t.Fatal(err)
	}
	values := make([]byte, d.Grid.Dims[0])
	if _, err := d.ReadStored(dataset.Field{}, d.Grid.Samples(dataset.OnPoints), dataset.Uint8, values); err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("%s %s@%v", d.Format, values, step.Time)
}

func TestFoldersAreDataSets(t *testing.T) {
	dir := folders(t)
	for pattern, want := range map[string]struct{ steps, lastFile string }{
		"plt9/":        {"[plot ab@0]", "plt9/values"},
		"plt*":         {"[plot ab@0 plot cd@1]", "plt10/values"},
		"plots.series": {"[plot cd@1 plot ab@3]", "plt9/values"},
		"pipe.vti":     {"[case ef@0.5 case gh@2]", "pipe.vti/2/values"},
	} {
		series, err := Open([]string{dir + "/" + pattern}, Raw{})
		if err != nil {
			t.Fatal(err)
		}
		var steps []string
		for _, step := range series.Steps {
			steps = append(steps, contentsOf(t, step))
		}
		if fmt.Sprint(steps) != want.steps || !slices.Contains(series.AllFiles, filepath.Join(dir, want.lastFile)) {
			t.Errorf("%s gives %v, from %v", pattern, steps, series.AllFiles)
		}
	}
	if a, b := (Step{Within: "a"}), (Step{Within: "b"}); a.String() == b.String() {
		t.Errorf("two steps of one folder are both %s", a)
	}
}

func TestRefusedFolders(t *testing.T) {
	dir := folders(t)
	for _, c := range []struct {
		name string
		spec Raw
		want string
	}{
		{name: "other", want: "other is a folder; name a file in it"},
		{name: "other", spec: Raw{Dims: [3]int{2, 1, 1}}, want: "other is a folder; name a file in it"},
		{name: "new", want: "new: it holds no time step"},
		{name: "broken", want: "no such file"},
		{name: "plt9", spec: Raw{Dims: [3]int{2, 1, 1}}, want: "it describes itself"},
		{name: "cases.series", want: "name it itself"},
	} {
		if _, err := Open([]string{filepath.Join(dir, c.name)}, c.spec); !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s gives %v, want %q", c.name, err, c.want)
		}
	}
}
