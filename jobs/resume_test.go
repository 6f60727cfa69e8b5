package jobs_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
	"github.com/oriel-hpc/oriel/jobs"
)

const sixFrames = "frames = 6\norbit = 40\npath = 'out/{frame}.png'"

// fillDiskAt runs job.toml with no room for one of its files.
func (f folder) fillDiskAt(name string) {
	f.Helper()
	if _, err := os.Stat("/dev/full"); err != nil {
		testenv.Missing(f.T, "%v", err)
	}
	f.must(os.MkdirAll(filepath.Dir(f.path(name)), 0o700))
	f.must(os.Symlink("/dev/full", f.path(name)))
	f.wantFailure(testenv.Run(f.T, f.command(testenv.NoMPI, "run", "job.toml")), 1, name+": no space left on device")
	f.must(os.Remove(f.path(name)))
}

// resumed has an r for each frame that was kept, and a dot for each that was rendered.
func resumed(result jobs.Result) (marks string) {
	for _, frame := range result.Frames {
		marks += map[bool]string{true: "r", false: "."}[frame.Resumed]
	}
	return marks
}

func TestResumeKeepsOnlyFramesThatAreStillRight(t *testing.T) {
	for name, c := range map[string]struct {
		change func(folder)
		flags  string
		want   string
	}{
		"nothing":     {func(folder) {}, "", "rrrrr."},
		"other ranks": {func(f folder) { f.writeJob(sixFrames + "\n# a comment\n[run]\nthreads = 1") }, "--ranks 3", "rrrrr."},
		"fresh":       {func(folder) {}, "--fresh", "......"},
		"settings":    {func(f folder) { f.writeJob(sixFrames + "\nbackground = [0, 0, 1]") }, "", "......"},
		"data under its old date": {func(f folder) {
			old, err := os.Stat(f.path(rampName))
			f.must(err)
			f.write(rampName, ramp(1)[8:]+"12345678")
			f.must(os.Chtimes(f.path(rampName), old.ModTime(), old.ModTime()))
		}, "", "......"},
		"damaged and missing frames": {func(f folder) {
			damaged := f.read("out/0001.png")
			damaged[len(damaged)/2]++
			f.write("out/0001.png", string(damaged))
			f.must(os.Remove(f.path("out/0003.png")))
			f.write("out/.0003.png.0123abcd.draft", "half a picture")
		}, "", "r.r.r."},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFolder(t)
			f.writeJob(sixFrames)
			f.fillDiskAt("out/0005.png")
			c.change(f)
			run := strings.Fields("run job.toml " + c.flags)
			if got := resumed(f.oriel(run...)); got != c.want {
				t.Errorf("resumed %s, want %s", got, c.want)
			}
			f.must(os.Rename(f.path("out"), f.path("resumed")))
			f.oriel("run", "job.toml")
			f.wantSameFiles("resumed", "out")
		})
	}
}

func (f folder) wantSameFiles(got, want string) {
	f.Helper()
	if f.list(got) != f.list(want) {
		f.Fatalf("%s holds %s, want %s", got, f.list(got), f.list(want))
	}
	for name := range strings.FieldsSeq(f.list(want)) {
		if bytes.Equal(f.read(got+"/"+name), f.read(want+"/"+name)) {
			continue
		} else if !strings.HasSuffix(name, ".png") {
			f.Fatalf("%s differs between %s and %s", name, got, want)
		}
		a, b := f.picture(got+"/"+name), f.picture(want+"/"+name)
		for i := range a.Bounds().Dx() * a.Bounds().Dy() {
			x, y := i%a.Bounds().Dx(), i/a.Bounds().Dx()
			if !within(pixel(a, x, y), pixel(b, x, y), 1) {
				f.Fatalf("%s differs between %s and %s at %d,%d", name, got, want, x, y)
			}
		}
	}
}

func TestFinishedRunIsRenderedAgain(t *testing.T) {
	f := newFolder(t)
	f.writeJob(sixFrames)
	f.oriel("run", "job.toml")
	if got := resumed(f.oriel("run", "job.toml")); got != "......" {
		t.Errorf("resumed %s", got)
	}
}

func TestMovieResumes(t *testing.T) {
	t.Parallel()
	ffmpeg := testenv.Require(t, "ffmpeg")
	f := newFolder(t)
	f.writeJob("frames = 6\norbit = 40\npath = 'out/a.mp4'")
	decode := func() string {
		return testenv.Output(t, testenv.Command(t, ffmpeg, "-i", f.path("out/a.mp4"), "-f", "rawvideo", "-pix_fmt", "gray", "-"))
	}
	f.fillDiskAt("out/.a.mp4.frames/0005.png")
	if left := f.list("out"); left != ".a.mp4.frames" {
		t.Errorf("the failed run left %s", left)
	}
	if got := resumed(f.oriel("run", "job.toml")); got != "rrrrr." || f.list("out") != "a.mp4" {
		t.Errorf("resumed %s, and left %s", got, f.list("out"))
	}
	got := decode()
	f.oriel("run", "job.toml")
	if len(got) != 6*48*32 || got != decode() {
		t.Errorf("the resumed movie, of %d bytes, is not that of an unbroken run", len(got))
	}
}

func TestSignalsStopCleanlyAndTheNextRunGoesOn(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.writeJob("frames = 9999\norbit = 1\npath = 'out/{frame}.png'")
	var first os.FileInfo
	finished := 0
	for _, c := range []struct {
		m      testenv.MPI
		signal syscall.Signal
		name   string
	}{
		{testenv.NoMPI, syscall.SIGKILL, ""}, {testenv.NoMPI, syscall.SIGINT, "SIGINT"},
		{testenv.NoMPI, syscall.SIGTERM, "SIGTERM"}, {testenv.OpenMPI, syscall.SIGUSR1, "SIGUSR1"},
	} {
		cmd := f.command(c.m, "run", "job.toml", "--report", "report")
		wait := testenv.Start(t, cmd)
		testenv.Await(t, "more frames", func() bool { return strings.Contains(f.list("out")+" ", fmt.Sprintf(" %04d.png ", finished+20)) })
		f.must(cmd.Process.Signal(c.signal))
		got, before := wait(), finished
		stills, _ := filepath.Glob(f.path("out/*.png"))
		for _, still := range stills {
			f.picture(still)
		}
		finished = len(stills)
		now, err := os.Stat(stills[0])
		f.must(err)
		if first == nil {
			first = now
			continue
		}
		f.wantFailure(got, 1, fmt.Sprintf("stopped by %s; %d of 9999 frames are finished", c.name, finished))
		if report := f.read("report"); !bytes.Equal(report, fmt.Appendln(nil, "stopped", finished-before)) {
			t.Errorf("%s: %d frames are new, but the report is %s", c.name, finished-before, report)
		}
		if !os.SameFile(first, now) || strings.Contains(f.list("out"), "draft") {
			t.Errorf("%s: the first frame was made again, or a draft is left", c.name)
		}
	}
}
