package jobs_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
)

func TestDefaultPicturesOfDifferentFilesDiffer(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	const dump = "ITEM: TIMESTEP\n0\nITEM: NUMBER OF ATOMS\n1\nITEM: BOX BOUNDS pp pp pp\n0 4\n0 2\n0 2\nITEM: ATOMS id type x y z\n1 1 1 1 1\n"
	for _, name := range []string{"dump.melt", "dump.crack", "a.dump", "a.lammpstrj", "run2/a.dump"} {
		f.write(name, dump)
	}
	f.write("a-2.png", "the user's own")
	for _, c := range [][2]string{
		{"dump.melt", "dump.melt.png"}, {"dump.crack", "dump.crack.png"},
		{"a.dump", "a.png"}, {"a.lammpstrj", "a-3.png"}, {"run2/a.dump", "a-4.png"},
		{"a.lammpstrj", "a-3.png"}, {f.path("a.dump"), "a.png"},
	} {
		if got := filepath.Base(f.oriel("render", c[0], "--size", "32").Frames[0].Path); got != c[1] {
			t.Errorf("%s went to %s, want %s", c[0], got, c[1])
		}
	}
	f.write("job.melt", "data.path = 'a.dump'\nimage.size = 32")
	if got := filepath.Base(f.oriel("run", "job.melt").Frames[0].Path); got != "job.melt-0000.png" {
		t.Errorf("job.melt went to %s", got)
	}
}

func TestAShorterRunTellsOfOlderFrames(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	said := func(frames string) string {
		f.writeJob("frames = " + frames + "\norbit = 9\npath = 'out[1]/a{frame}.png'")
		return testenv.Run(t, f.command(testenv.NoMPI, "run", "job.toml")).Stderr
	}
	f.write("out[1]/a00007.png", "not a name that oriel gives")
	if got := said("5") + said("5"); strings.Contains(got, "earlier run") {
		t.Errorf("a run of the same length says %s", got)
	}
	want := "an earlier run has left 3 frames after this run's last: " + f.path("out[1]/a0002.png") + " to " + f.path("out[1]/a0004.png")
	if got := said("2"); !strings.Contains(got, want) {
		t.Errorf("got %s, want %s", got, want)
	}
}
