package jobs_test

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/oriel-hpc/oriel/internal/testenv"
)

const watchedLook = "[camera]\neye = [20, -30, 20]\nlook_at = [4, 4, 4]\n[[layer]]\nrange = [0, 210]\n"

func (f folder) awaitFile(name string) {
	f.Helper()
	testenv.Await(f.T, name, func() bool { _, err := os.Stat(f.path(name)); return err == nil })
}

// wantFramesOf checks that job.toml, which watched, has drawn what it draws of the finished series.
func (f folder) wantFramesOf(job string, frames int) {
	f.Helper()
	f.write("whole.toml", strings.Replace(job, "watch", "# watch", 1))
	if result := f.oriel("run", "whole.toml"); len(result.Frames) != frames {
		f.Fatalf("the finished series has %d frames, want %d", len(result.Frames), frames)
	}
	for frame := range frames {
		if !bytes.Equal(f.read(fmt.Sprintf("job-%04d.png", frame)), f.read(fmt.Sprintf("whole-%04d.png", frame))) {
			f.Errorf("frame %d differs from that of the finished series", frame)
		}
	}
}

func TestWatchingAGlobFromBeforeItsFirstFileToTheLastStep(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	const job = "[data]\npath = 's*.raw'\nlast = 2\nwatch = 600\n[image]\nsize = [128, 128]\n" + watchedLook + "kind = 'surface'\n"
	f.write("job.toml", job)
	wait := testenv.Start(t, f.command(testenv.NoMPI, "run", "job.toml"))
	f.write("s0_8x8x8_uint8.raw", ramp(1))
	f.write("s1_8x8x8_uint8.raw", ramp(2)[:100])
	f.awaitFile("job-0000.png")
	f.write("s1_8x8x8_uint8.raw", ramp(2))
	f.awaitFile("job-0001.png")
	f.write("s2_8x8x8_uint8.raw", ramp(1))
	if got := wait(); got.Status != 0 || strings.Count(got.Stdout, ".png") != 3 {
		t.Fatalf("the run ended with %+v", got)
	}
	f.wantFramesOf(job, 3)
}

func dumpFrame(step int) string {
	return fmt.Sprintf("ITEM: TIMESTEP\n%d\nITEM: NUMBER OF ATOMS\n2\nITEM: BOX BOUNDS pp pp pp\n0 9\n0 9\n0 9\nITEM: ATOMS id x y z q\n1 1 1 %[1]d 0\n2 5 5 5 200\n", step)
}

func TestWatchingADumpThatStopsWithinANumber(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	const job = "[data]\npath = 'a.dump'\nwatch = 600\n[image]\nsize = [128, 128]\n" + watchedLook + "field = 'q'\nradius = 1\n"
	f.write("job.toml", job)
	whole := dumpFrame(0) + dumpFrame(1) + dumpFrame(2)
	f.write("a.dump", whole[:len(whole)-2])
	long := time.Now().Add(-time.Hour)
	f.must(os.Chtimes(f.path("a.dump"), long, long))
	cmd := f.command(testenv.NoMPI, "run", "job.toml")
	wait := testenv.Start(t, cmd)
	f.awaitFile("job-0001.png")
	f.write("a.dump", whole+dumpFrame(3)[:40])
	f.awaitFile("job-0002.png")
	f.must(cmd.Process.Signal(syscall.SIGINT))
	if got := wait(); got.Status != 1 || !strings.Contains(got.Stderr, "stopped by SIGINT (3 frames are finished)") {
		t.Fatalf("the run ended with %+v", got)
	}
	f.write("a.dump", whole)
	f.wantFramesOf(job, 3)
}

func TestAWatchEndsWhenNothingMoreComes(t *testing.T) {
	t.Parallel()
	testenv.Require(t, "ffmpeg")
	f := newFolder(t)
	f.write("a.dump", dumpFrame(0)+dumpFrame(1)+dumpFrame(2)[:90])
	got := testenv.Run(t, f.command(testenv.NoMPI, "render", "a.dump", "--watch", "0.1", "--size", "64", "-o", "out/a.mp4"))
	if got.Status != 0 || !strings.Contains(got.Stderr, "the last step is not whole") || !strings.Contains(got.Stderr, "rendered 2 frames") || f.list("out") != "a.mp4" {
		t.Errorf("a killed run's dump gives %+v, and leaves %s", got, f.list("out"))
	}
	for arguments, cause := range map[string]string{
		"none*.vti -o a{frame}.png": "no file matches", "a.dump -o a.png": "every step would be written", "a.dump -o a.mp4 --field w": `no array is named "w"`,
	} {
		got := testenv.Run(t, f.command(testenv.NoMPI, append([]string{"render", "--watch", "0.1"}, strings.Fields(arguments)...)...))
		if got.Status != 2 || !strings.Contains(got.Stderr, cause) {
			t.Errorf("%s gives %+v, want %q", arguments, got, cause)
		}
	}
}
