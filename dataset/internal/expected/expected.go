// Package expected tests readers against what other programs read from the public files of simulation codes.
// It imports every reader, so call it from a test package whose name ends in _test.
package expected

import (
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/dataset/report"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/testenv"
)

// facts is an object of JSON, either from expected.json or from a report.
type facts map[string]any

func (f facts) text(key string) string { text, _ := f[key].(string); return text }

func (f facts) object(key string) facts { object, _ := f[key].(map[string]any); return object }

func (f facts) objects(key string) (objects []facts) {
	list, _ := f[key].([]any)
	for _, item := range list {
		objects = append(objects, item.(map[string]any))
	}
	return objects
}

// Check has a subtest for each entry of expected.json whose name starts with the prefix, such as "netcdf/". It compares
// the entry with what 'oriel info --step -1 --json' reports, alone and with --field for each array, and with --select for
// each species of particles. The keys to ignore, such as "type" or "cell_types", are those in which oriel rightly differs
// from the other reader. The test is skipped where the files are absent.
func Check(t *testing.T, prefix string, ignore ...string) {
	t.Helper()
	content, err := os.ReadFile(testenv.Formats(t, "expected.json"))
	var all struct{ Files map[string]facts }
	if err = errors.Join(err, json.Unmarshal(content, &all)); err != nil {
		t.Fatal(err)
	}
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(all.Files)), func(name string) bool { return !strings.HasPrefix(name, prefix) })
	if len(names) == 0 {
		t.Fatalf("no entry starts with %q", prefix)
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			checker{T: t, path: testenv.Formats(t, filepath.FromSlash(name)), ignore: ignore}.entry(all.Files[name])
		})
	}
}

// checker compares one entry.
type checker struct {
	*testing.T
	path   string
	choice dataset.Choice
	ignore []string
}

func (c checker) entry(want facts) {
	_, _, err := c.info(nil)
	switch refused := errors.Is(err, fault.ErrInput); {
	case refused && (want["optional"] == true || want["kind"] == "none"):
		c.Logf("refused, as it may be: %v", err)
		return
	case want["kind"] == "none":
		c.Fatalf("it has nothing to draw, and should be refused as bad input; the error is %v", err)
	}
	c.dataSet(want)
	species := want.object("particles")
	for name := range species {
		c.Run(name, func(t *testing.T) {
			particles := species.object(name)
			particles["kind"] = "particles"
			checker{t, c.path, dataset.Choice{Select: []string{name}}, c.ignore}.dataSet(particles)
		})
	}
}

func (c checker) dataSet(want facts) {
	got, d, err := c.info(nil)
	if err != nil {
		c.Fatal(err)
	}
	c.geometry(want, got, d)
	for _, array := range want.objects("arrays") {
		c.array(want, array)
	}
}

// info returns the last step, and its report.
func (c checker) info(probes [][3]int, fields ...string) (got facts, d *dataset.Data, err error) {
	c.choice.Fields = dataset.ArrayNames(fields...)
	series, err := formats.OpenChoice([]string{c.path}, formats.Raw{}, c.choice)
	if err != nil {
		return nil, nil, err
	}
	last := len(series.Steps) - 1
	r, err := report.Describe(series, last, probes, fields...)
	if err != nil {
		return nil, nil, err
	}
	text, err := json.Marshal(r)
	d, openErr := series.Steps[last].Open()
	err = errors.Join(err, openErr, json.Unmarshal(text, &got))
	return got, d, err
}
