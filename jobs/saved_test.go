package jobs

import (
	"strings"
	"testing"
)

func TestAJobSavedByVersion1KeepsItsRaysAndAxes(t *testing.T) {
	const saved = `[data]
path = ['a.vti']

[camera]
eye = [1.0, 2.0, 3.0]
look_at = [0.0, 0.0, 0.0]
up = [0.0, 0.0, 1.0]
fov = 30.0

[[layer]]
kind = 'slice'

[image]
size = [300, 200]
`
	dir := t.TempDir()
	for _, text := range []string{saved, strings.ReplaceAll(saved, "\n", "\r\n")} {
		if im := load(t, write(t, dir, "old.toml", text)).Image; im.AntiAlias == nil || *im.AntiAlias != 1 || im.Axes != "corner" {
			t.Errorf("a saved job has %+v", im)
		}
	}
	if im := load(t, write(t, dir, "stated.toml", saved+"antialias = 2\naxes = 'box'\n")).Image; *im.AntiAlias != 2 || im.Axes != "box" {
		t.Errorf("a saved job's own keys became %+v", im)
	}
	typed := load(t, write(t, dir, "typed.toml", strings.ReplaceAll(saved, "'", `"`)))
	if err := typed.Save(dir + "/new.toml"); err != nil {
		t.Fatal(err)
	}
	for _, job := range []*Job{typed, load(t, dir+"/new.toml")} {
		if job.Image.AntiAlias != nil || job.Image.Axes != "" {
			t.Errorf("%s leaves its finish open, but has %+v", job.Name, job.Image)
		}
	}
}
