package scene_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/filter"
	"github.com/oriel-hpc/oriel/jobs"
	"github.com/oriel-hpc/oriel/runtime/promise"
	"github.com/oriel-hpc/oriel/scene"
)

// shell is a kind that only this test declares. Nothing outside the table of kinds knows of it.
var shell = scene.Definition{
	Kind: "shell", Data: []dataset.Kind{dataset.KindVolume, dataset.KindMesh}, Filter: filter.Isosurface, Field: scene.FieldShapes,
	Keys: []string{"value"}, Colormap: "viridis", Color: &[3]float64{1, 0, 0},
}

func TestMain(m *testing.M) {
	scene.AddKind(shell)
	promise.Main(m.Run)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// draw runs a job that has one layer with some keys, on a grid that holds a ball, and returns the picture's file.
func draw(t *testing.T, rt *promise.Runtime, keys string) ([]byte, error) {
	dir, ball := t.TempDir(), make([]byte, 12*12*12)
	for i := range ball {
		x, y, z := i%12-6, i/12%12-6, i/144-6
		ball[i] = byte(max(0, 200-8*(x*x+y*y+z*z)))
	}
	check(t, os.WriteFile(filepath.Join(dir, "ball_12x12x12_uint8.raw"), ball, 0o600))
	text := "data.path = 'ball_12x12x12_uint8.raw'\nimage = {path = 'out.png', size = 64, annotate = false, antialias = 1}\n[[layer]]\n" + keys
	check(t, os.WriteFile(filepath.Join(dir, "job.toml"), []byte(text), 0o600))
	job, err := jobs.Load(filepath.Join(dir, "job.toml"))
	if err != nil {
		return nil, err
	}
	plan, err := job.Plan(jobs.Part{})
	if err != nil {
		return nil, err
	}
	_, err = plan.Run(t.Context(), rt, jobs.Options{Note: func(note string) { t.Error(note) }})
	check(t, err)
	return os.ReadFile(filepath.Join(dir, "out.png"))
}

func TestANewKindIsOneDefinition(t *testing.T) {
	rt, err := promise.Start(promise.Config{Ranks: 2, Embedded: true})
	check(t, err)
	defer func() { check(t, rt.Close()) }()
	for keys, same := range map[string]string{"": "color = 'red'", "colormap = 'magma'": "colormap = 'magma'", "range = [0, 255]": "range = [0, 255]\ncolormap = 'viridis'"} {
		got, err := draw(t, rt, "kind = 'shell'\n"+keys)
		check(t, err)
		want, err := draw(t, rt, "kind = 'isosurface'\n"+same)
		check(t, err)
		if !bytes.Equal(got, want) {
			t.Errorf("a shell with %q differs from an isosurface with %q", keys, same)
		}
	}
	for keys, want := range map[string]string{
		"kind = 'shell'\ncolor_by = 'x'": `layer.color_by: it is for kind = "isosurface"`,
		"kind = 'slice'\nvalue = 1":      `"shell", and this layer's kind is "slice"`,
		"kind = 'shel'":                  "shell",
	} {
		if _, err := draw(t, rt, keys); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives the error %v, want %q", keys, err, want)
		}
	}
}

func TestKindsAndKeysAgreeWithEachOtherAndTheManual(t *testing.T) {
	manual, err := os.ReadFile("../docs/jobs.md")
	check(t, err)
	_, section, _ := strings.Cut(string(manual), "\n## [[layer]]\n")
	section, _, _ = strings.Cut(section, "\n## ")
	documented := func(name string) {
		if !strings.Contains(section, fmt.Sprintf("`%s`", name)) {
			t.Errorf("docs/jobs.md does not explain %q under [[layer]]", name)
		}
	}
	var keys []string
	for field := range reflect.TypeFor[scene.LayerSettings]().Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("toml"), ",")
		if keys = append(keys, key); field.Tag.Get("json") != field.Tag.Get("toml") {
			t.Errorf("%s has one name in job files and another in the viewer", field.Name)
		}
		documented(key)
	}
	for _, kind := range scene.Kinds("") {
		if kind != shell.Kind {
			documented(string(kind))
		}
		for _, key := range slices.Concat(kind.Definition().Keys, kind.Definition().ImpliedBy) {
			if !slices.Contains(keys, key) || !kind.Takes(key) {
				t.Errorf("%s lists %q, which is not one of its keys", kind, key)
			}
		}
	}
}
