// Package e2e tests the built binary as users run it: on Slurm, across hosts, through faults, and installed.
package e2e

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"image"
	"image/draw"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/oriel-hpc/oriel/internal/testenv"
)

const (
	timeSteps = 5
	side      = 32
)

// scene is a job in a folder of its own: a time series seen by a turning camera, so no two frames are alike.
type scene struct {
	dir, job string
	frames   int
	mesh     bool
}

// newScene writes a job of a multiple of timeSteps frames. extra is appended to the job file.
func newScene(t *testing.T, frames int, extra string) scene {
	return newSceneAt(t, filepath.Join(t.TempDir(), "job.toml"), frames, extra)
}

func newSceneAt(t *testing.T, job string, frames int, extra string) scene {
	s := scene{dir: filepath.Dir(job), job: job, frames: frames}
	for step := range timeSteps {
		write(t, filepath.Join(s.dir, fmt.Sprintf("t%d_%dx%[2]dx%[2]d_float32.raw", step, side)), volume(step))
	}
	write(t, job, fmt.Sprintf(`[data]
path = "t*_float32.raw"

[[layer]]
kind = "volume"
colors = [[0, 0, 0.3, 1], [1, 1, 0.8, 0]]
extinction = [[0.1, 0], [1, 0.1]]
step = 0.25

[image]
size = [128, 128]
annotate = false
antialias = 1
path = "out/{frame}.png"
frames = %d
orbit = 7

[run]
backend = "go"
threads = 1

%s
`, frames/timeSteps, extra))
	return s
}

func newSceneOf(t *testing.T, frames int, mesh bool) scene {
	if mesh {
		return newMeshScene(t, frames)
	}
	return newScene(t, frames, "")
}

// newMeshScene writes a job with a mesh for each frame, so that the ranks spend most of their time dealing out cells.
// An isosurface of cell data takes every stage of that.
func newMeshScene(t *testing.T, frames int) scene {
	dir := t.TempDir()
	s := scene{dir, filepath.Join(dir, "job.toml"), frames, true}
	for step := range frames {
		write(t, filepath.Join(dir, fmt.Sprintf("t%d.vtk", step)), mesh(step))
	}
	write(t, s.job, `[data]
path = "t*.vtk"

[[layer]]
kind = "isosurface"
value = 0.5

[image]
size = [128, 128]
annotate = false
antialias = 1
path = "out/{frame}.png"

[run]
backend = "go"
threads = 1
`)
	return s
}

func mesh(step int) string {
	const n, cells, points = 12, 12 * 12 * 12, 13 * 13 * 13
	var places, corners, values strings.Builder
	for i := range points {
		x, y, z := i%(n+1), i/(n+1)%(n+1), i/(n+1)/(n+1)
		if fmt.Fprintln(&places, x, y, z); max(x, y, z) < n {
			above := i + (n+1)*(n+1)
			fmt.Fprintln(&corners, 8, i, i+1, i+n+1, i+n+2, above, above+1, above+n+1, above+n+2)
			fmt.Fprintf(&values, "%.3f\n", waves(3*x, 3*y, 3*z, step))
		}
	}
	return fmt.Sprintf("# vtk DataFile Version 3.0\n\nASCII\nDATASET UNSTRUCTURED_GRID\nPOINTS %d float\n%sCELLS %d %d\n%sCELL_TYPES %[3]d\n%[6]s"+
		"CELL_DATA %[3]d\nSCALARS waves float\nLOOKUP_TABLE default\n%[7]s", points, &places, cells, 9*cells, &corners, strings.Repeat("11\n", cells), &values)
}

func waves(x, y, z, step int) float64 {
	return 0.5 + 0.5*math.Sin(float64(x)/5+float64(step))*math.Cos(float64(y)/7)*math.Sin(float64(z)/3)
}

func volume(step int) string {
	var data []byte
	for i := range side * side * side {
		value := waves(i%side, i/side%side, i/side/side, step)
		data = binary.LittleEndian.AppendUint32(data, math.Float32bits(float32(value)))
	}
	return string(data)
}

func write(t *testing.T, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(content), 0o644))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %q", err, text)
	}
	return value
}

func (s scene) frame(i int) string { return filepath.Join(s.dir, "out", fmt.Sprintf("%04d.png", i)) }

// finished counts the frames on disk.
func (s scene) finished() int {
	entries, _ := os.ReadDir(filepath.Join(s.dir, "out"))
	return len(slices.DeleteFunc(entries, func(e os.DirEntry) bool { return e.Name()[0] == '.' }))
}

// awaitFrames polls far more often than testenv.Await, to catch the job while it runs.
func (s scene) awaitFrames(t *testing.T, n int) {
	t.Helper()
	for deadline := time.Now().Add(testenv.Timeout); s.finished() < n; time.Sleep(4 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%d frames of the %d awaited\n%s", s.finished(), n, s.logs())
		}
	}
}

// logs returns the text of the scene's Slurm logs.
func (s scene) logs() (text string) {
	entries, _ := os.ReadDir(s.dir)
	for _, e := range entries {
		if ext := filepath.Ext(e.Name()); ext == ".log" || ext == ".out" {
			log, _ := os.ReadFile(filepath.Join(s.dir, e.Name()))
			text += string(log)
		}
	}
	return text
}

var references struct {
	sync.Mutex
	byKind map[scene][]*image.RGBA // by a scene without its paths
}

// reference returns the scene's frames as one undisturbed rank renders them.
func (s scene) reference(t *testing.T) []*image.RGBA {
	references.Lock()
	defer references.Unlock()
	kind := scene{frames: s.frames, mesh: s.mesh}
	if references.byKind[kind] == nil {
		plain := newSceneOf(t, s.frames, s.mesh)
		testenv.Output(t, testenv.Command(t, testenv.OpenMPI.Oriel(t), "run", plain.job))
		var frames []*image.RGBA
		for i := range s.frames {
			frames = append(frames, readPNG(t, plain.frame(i)))
			if i > 0 && difference(frames[i-1], frames[i]) < 8 {
				t.Fatalf("frames %d and %d are too alike to tell a mix-up", i-1, i)
			}
		}
		if references.byKind == nil {
			references.byKind = map[scene][]*image.RGBA{}
		}
		references.byKind[kind] = frames
	}
	return references.byKind[kind]
}

func readPNG(t *testing.T, path string) *image.RGBA {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	picture, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		t.Fatalf("%s is damaged: %v", path, err)
	}
	rgba := image.NewRGBA(picture.Bounds())
	draw.Draw(rgba, rgba.Rect, picture, image.Point{}, draw.Src)
	return rgba
}

func difference(a, b *image.RGBA) (largest int) {
	if a.Rect != b.Rect {
		return 255
	}
	for i := range a.Pix {
		largest = max(largest, int(max(a.Pix[i], b.Pix[i])-min(a.Pix[i], b.Pix[i])))
	}
	return largest
}

// checkPresent holds every frame on disk to the reference, and returns how many there are.
func (s scene) checkPresent(t *testing.T) (present int) {
	t.Helper()
	for i, want := range s.reference(t) {
		if _, err := os.Stat(s.frame(i)); err == nil {
			present++
			if d := difference(readPNG(t, s.frame(i)), want); d > 1 {
				t.Errorf("frame %d is off by %d/255", i, d)
			}
		}
	}
	if present != s.finished() {
		t.Errorf("the output folder holds %d files, but %d frames", s.finished(), present)
	}
	return present
}

func (s scene) checkComplete(t *testing.T) {
	t.Helper()
	if present := s.checkPresent(t); present != s.frames {
		t.Errorf("%d frames of %d\n%s", present, s.frames, s.logs())
	}
}

// runResult is the JSON of `oriel run`.
type runResult struct {
	Ranks     int
	Transport string
	Frames    []struct{ Resumed bool }
}

func (r runResult) resumed() (n int) {
	for _, frame := range r.Frames {
		if frame.Resumed {
			n++
		}
	}
	return n
}
