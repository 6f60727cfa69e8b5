package jobs_test

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"image"
	"image/color"
	"math"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
	"github.com/oriel-hpc/oriel/jobs"
	"github.com/oriel-hpc/oriel/render"
)

func within(a, b color.NRGBA, levels int) bool {
	apart := func(x, y uint8) int { return int(max(x, y) - min(x, y)) }
	return max(apart(a.R, b.R), apart(a.G, b.G), apart(a.B, b.B), apart(a.A, b.A)) <= levels
}

const slabJob = `
[data]
path = "ramp_8x8x8_uint8.raw"
[camera]
eye = [3.5, 3.5, 50]
look_at = [3.5, 3.5, 3.5]
[[layer]]
kind = "volume"
colors = [[0, 1, 0.5, 0]]
extinction = [[0, 0.1]]
step = 0.05
[image]
size = [33, 33]
annotate = false
antialias = 1
`

func TestJobReachesThePixels(t *testing.T) {
	opacity := 1 - math.Exp(-0.7)
	level := func(x float64) uint8 { return uint8(math.Round(255 * x)) }
	for _, c := range []struct {
		m            testenv.MPI
		more         string
		slab, corner color.NRGBA
		ranks        int
		transport    string
	}{
		{testenv.NoMPI, "transparent = true", color.NRGBA{255, 128, 0, level(opacity)}, color.NRGBA{}, 1, "embedded"},
		{testenv.OpenMPI, "background = [0, 0, 1]", color.NRGBA{level(opacity), level(opacity / 2), level(1 - opacity), 255}, color.NRGBA{0, 0, 255, 255}, 3, "mpi"},
	} {
		t.Run(string(c.m), func(t *testing.T) {
			t.Parallel()
			f := newFolder(t)
			f.write("slab.toml", slabJob+c.more)
			got := f.succeed(c.m, "run", "slab.toml", "--backend", "go")
			if got.Ranks != c.ranks || got.Transport != c.transport || got.Backend != "go" || got.SetupMS <= 0 ||
				len(got.Frames) != 1 || got.Frames[0].Path != f.path("slab-0000.png") || got.Frames[0].MS <= 0 {
				t.Fatalf("got %+v", got)
			}
			picture := f.picture("slab-0000.png")
			slab, corner := pixel(picture, 16, 16), pixel(picture, 0, 0)
			if !within(slab, c.slab, 2) || corner.A != c.corner.A || corner.A > 0 && corner != c.corner {
				t.Errorf("got %v and %v, want %v and %v", slab, corner, c.slab, c.corner)
			}
		})
	}
}

func TestOrbitTurnsAnticlockwise(t *testing.T) {
	f := newFolder(t)
	const layer = "\n[[layer]]\nkind = 'surface'\n[camera]\nlook_at = [3.5, 3.5, 3.5]\n"
	f.writeJob("frames = 2\norbit = 90\npath = 'orbit/{frame}.png'" + layer + "eye = [33.5, 3.5, 10]")
	f.oriel("run", "job.toml")
	f.must(os.Remove(f.path("orbit/0000.png")))
	f.writeJob("path = 'still/0001.png'" + layer + "eye = [3.5, 33.5, 10]")
	f.oriel("run", "job.toml")
	f.wantSameFiles("orbit", "still")
}

func TestSeriesHasOneRangeInAllItsParts(t *testing.T) {
	f := newFolder(t)
	for step, value := range map[int]string{1: "\x0a", 2: "\x6e", 10: "\x3c"} {
		f.write(fmt.Sprintf("s%d_2x2x2_uint8.raw", step), strings.Repeat(value, 8))
	}
	f.write("job.toml", "data.path = 's*.raw'\n[[layer]]\nkind = 'slice'\ncolormap = 'gray'\n[image]\nsize = [9, 9]\nframes = 2\npath = 'out/{frame}.png'")
	for i, frame := range f.oriel("run", "job.toml").Frames {
		want := []uint8{0, 255, 128}[i/2]
		if got := pixel(f.picture(frame.Path), 4, 4); !within(got, color.NRGBA{want, want, want, 255}, 1) || frame.Step != i/2 {
			t.Errorf("frame %d shows step %d as %v, want grey %d", i, frame.Step, got, want)
		}
	}
	f.must(os.Rename(f.path("out"), f.path("whole")))
	f.write("s11_2x2x2_uint8.raw", strings.Repeat("\xff", 8)) // after the job was divided
	for part := range 4 {
		f.oriel("run", "job.toml", "--part", fmt.Sprintf("%d/4/6", part))
	}
	f.wantSameFiles("out", "whole")
}

func TestCinemaDatabase(t *testing.T) {
	f := newFolder(t)
	f.writeJob("path = 'a.cdb'\n[cinema]\nphi = 2\ntheta = [0, 22.5]")
	f.oriel("run", "job.toml")
	const want = "time,phi,theta,FILE\n0.0,0.0,0.0,images/0000.png\n0.0,180.0,0.0,images/0001.png\n0.0,0.0,22.5,images/0002.png\n0.0,180.0,22.5,images/0003.png\n"
	if got := string(f.read("a.cdb/data.csv")); got != want {
		t.Errorf("got\n%s", got)
	}
	views := map[string]bool{}
	for name := range strings.FieldsSeq(f.list("a.cdb/images")) {
		views[string(f.read("a.cdb/images/"+name))] = true
	}
	if len(views) != 4 {
		t.Errorf("%d views differ, want 4", len(views))
	}
}

func TestSavedJobMakesTheSamePicture(t *testing.T) {
	f := newFolder(t)
	f.oriel("render", rampName, "--size", "160x120", "-o", "a.jpg", "--save-job", "saved/job.toml")
	want := f.read("a.jpg")
	f.must(os.Remove(f.path("a.jpg")))
	f.oriel("run", "saved/job.toml")
	if f.picture("a.jpg").Bounds().Dx() != 160 || !bytes.Equal(f.read("a.jpg"), want) || !bytes.Contains(f.read("saved/job.toml"), []byte("extinction")) {
		t.Errorf("the picture differs, or choices are missing from\n%s", f.read("saved/job.toml"))
	}
}

func TestProgressShowsOnlyOnATerminal(t *testing.T) {
	f := newFolder(t)
	f.writeJob(sixFrames)
	onTerminal := testenv.Command(t, testenv.Require(t, "script"), "-qec", `"$ORIEL" run job.toml`, os.DevNull)
	onTerminal.Dir, onTerminal.Env = f.dir, append(onTerminal.Env, "ORIEL="+testenv.NoMPI.Oriel(t))
	if shown := testenv.Output(t, onTerminal); !strings.Contains(shown, " of 6 frames") {
		t.Errorf("the terminal shows %q", shown)
	}
	if piped := testenv.Run(t, f.command(testenv.NoMPI, "run", "job.toml")); strings.Contains(piped.Stderr, "\r") || strings.Count(piped.Stdout, ".png\n") != 6 {
		t.Errorf("got %+v", piped)
	}
}

// wantSensible checks that the data fills a fair part of the picture, in many shades, above a colour bar.
func (f folder) wantSensible(picture image.Image) {
	f.Helper()
	side, lit, bar, shades := picture.Bounds().Dx(), 0, 0, map[color.NRGBA]bool{}
	bright := func(x, y int) bool {
		p := pixel(picture, x, y)
		return max(p.R, p.G, p.B) > 60 && max(p.R, p.G, p.B)-min(p.R, p.G, p.B) > 20 // the box and its labels are grey
	}
	for x := range side {
		for y := range side * 4 / 5 {
			if bright(x, y) {
				lit++
				shades[pixel(picture, x, y)] = true
			}
		}
		if bright(x, side-23) {
			bar++
		}
	}
	if share := float64(lit) / float64(side*side); share < 0.005 || share > 0.7 || len(shades) < 30 || bar < 8 {
		f.Errorf("the data lights %.3f of the picture in %d shades, and the colour bar %d pixels", share, len(shades), bar)
	}
}

func TestEveryPublicFileGetsASensiblePicture(t *testing.T) {
	var expected map[string]json.RawMessage
	f := newFolder(t)
	f.must(json.Unmarshal(f.read(testenv.Data(t, "expected.json")), &expected))
	for _, group := range []string{"volumes", "meshes", "particles"} {
		var files map[string]any
		f.must(json.Unmarshal(expected[group], &files))
		for name := range files {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				f := newFolder(t)
				f.oriel("render", testenv.Data(t, name), "-o", "a.png", "--size", "256x256")
				f.wantSensible(f.picture("a.png"))
			})
		}
	}
}

func TestExamples(t *testing.T) {
	t.Parallel()
	testenv.Require(t, "ffmpeg")
	f := newFolder(t)
	f.write("movie.toml", "mine")
	testenv.Output(t, f.command(testenv.NoMPI, "example", "."))
	if string(f.read("movie.toml")) != "mine" {
		t.Error("an edited job file was replaced")
	}
	for _, name := range []string{"demo.toml", "paper.toml", "cinema.toml", "movie.toml"} {
		job, err := jobs.LoadAs(testenv.Root("examples", name), f.path(name))
		f.must(err)
		_, err = job.Plan(jobs.Part{})
		f.must(err)
		job.Image.Size, job.Image.Frames, job.Cinema = &[2]int{256, 256}, nil, jobs.Cinema{}
		job.Image.Path, job.Image.Background = f.path("a.png"), nil
		f.must(job.Save(f.path("small.toml")))
		f.oriel("run", "small.toml")
		if name != "cinema.toml" { // one colour, so no bar
			f.wantSensible(f.picture("a.png"))
		}
	}
}

func TestRangeCoversEveryStepOfALongSeries(t *testing.T) {
	f := newFolder(t)
	for step := range 70 {
		value := map[int]string{1: "\xc8", 68: "\x00"}[step]
		f.write(fmt.Sprintf("s%d_2x2x2_uint8.raw", step), strings.Repeat(cmp.Or(value, "\x32"), 8))
	}
	f.write("job.toml", "data.path = 's*.raw'\n[[layer]]\nkind = 'slice'\ncolormap = 'gray'\n[image]\nsize = [9, 9]")
	frames := f.oriel("run", "job.toml", "--part", "0/20").Frames
	for i, want := range []uint8{64, 255, 64} {
		if got := pixel(f.picture(frames[i].Path), 4, 4); !within(got, color.NRGBA{want, want, want, 255}, 1) {
			t.Errorf("frame %d is %v, want grey %d", i, got, want)
		}
	}
}

func TestAPictureOfNothingIsRemarkedOn(t *testing.T) {
	f := newFolder(t)
	for flags, want := range map[string]int{"--value 50": 0, "--value 500": 1, "--value 500 --transparent": 1, "--value 500 --background 1,0.5,0": 1} {
		got := testenv.Run(t, f.command(testenv.NoMPI, strings.Fields("render --size 99x99 "+rampName+" "+flags)...))
		if got.Status != 0 || strings.Count(got.Stderr, "nothing of the data shows") != want || strings.Count(got.Stderr, "from 0 to 105") != want {
			t.Errorf("%s: status %d and\n%s", flags, got.Status, got.Stderr)
		}
	}
}

// saved renders a volume of 40³ floats, and returns the job with the choices made.
func (f folder) saved(value func(x, y, z int) float32, flags ...string) *jobs.Job {
	f.Helper()
	var content []byte
	for i := range 40 * 40 * 40 {
		content = binary.LittleEndian.AppendUint32(content, math.Float32bits(value(i%40, i/40%40, i/1600)))
	}
	f.write("v_40x40x40_float32.raw", string(content))
	_ = os.Remove(f.path("saved.toml"))
	f.oriel(append([]string{"render", "v_40x40x40_float32.raw", "--size", "40x40", "--save-job", "saved.toml"}, flags...)...)
	job, err := jobs.Load(f.path("saved.toml"))
	f.must(err)
	return job
}

func TestFillValuesStayOutOfTheRange(t *testing.T) {
	f := newFolder(t)
	for _, c := range []struct {
		fill, slope float32
		want        [2]float64
		label       string
	}{
		{-9999, 1, [2]float64{280, 319}, "value (without -9999)"},
		{9.96921e36, 1, [2]float64{280, 319}, "value (without 9.96921e+36)"},
		{1e20, 1, [2]float64{280, 319}, "value (without 1e+20)"},
		{1e20, 0, [2]float64{280, float64(float32(1e20))}, ""},
		{-9000, 1, [2]float64{-9000, 319}, ""},
	} {
		layer := f.saved(func(x, y, _ int) float32 {
			if y < 10 {
				return c.fill
			}
			return 280 + c.slope*float32(x)
		}, "--kind", "slice", "--colormap", "gray").Layers[0]
		if *layer.Range != c.want || layer.Label != c.label {
			t.Errorf("with %v, got %v and %q; want %v and %q", c.fill, *layer.Range, layer.Label, c.want, c.label)
		}
	}
}

func TestFillValuesOfFloat64StayOutOfTheRange(t *testing.T) {
	f := newFolder(t)
	const most = math.MaxFloat64
	for _, c := range []struct {
		values []float64
		shape  string
		want   [2]float64
		label  string
	}{
		{[]float64{-most, 1, 2, 3}, "1, 2, 2", [2]float64{1, 3}, "value (without -1.79769e+308)"},
		{[]float64{most, 2, 2, 2}, "1, 2, 2", [2]float64{0, 2}, "value (without 1.79769e+308)"},
		{[]float64{-most, 1, 2, most}, "1, 2, 2", [2]float64{1, 2}, "value (without -1.79769e+308 and 1.79769e+308)"},
		{[]float64{-9999, 1, 2, 1e20}, "1, 2, 2", [2]float64{1, 2}, "value (without -9999 and 1e+20)"},
		{[]float64{1.5e305, 1, 2, 3}, "1, 2, 2", [2]float64{1, 3}, "value (without 1.5e+305)"},
		{[]float64{-most, -most, 3, 4, 6, 8, 6, 8}, "1, 2, 2, 2", [2]float64{5, 10}, "value magnitude (without -1.79769e+308)"},
		{[]float64{-999, -999, 3, 4, 6, 8, 6, 8}, "1, 2, 2, 2", [2]float64{5, 10}, "value magnitude (without ±999)"},
	} {
		f.writeNumPy("a.npy", c.shape, c.values)
		f.must(os.RemoveAll(f.path("saved.toml")))
		f.oriel("render", "a.npy", "--size", "9", "--save-job", "saved.toml")
		job, err := jobs.Load(f.path("saved.toml"))
		f.must(err)
		if got := job.Layers[0]; *got.Range != c.want || got.Label != c.label {
			t.Errorf("%v gives %v and %q", c.values, *got.Range, got.Label)
		}
	}
}

func TestOutlineIsTheTiltedCell(t *testing.T) {
	f := newFolder(t)
	f.write("a.xyz", "1\nLattice=\"40 0 0 40 40 0 0 0 1\"\nH 40 20 0\n")
	f.write("job.toml", `data.path = "a.xyz"
camera = { eye = [40, 20, 50], look_at = [40, 20, 0], fov = 90, orthographic = true }
layer = [{ kind = "outline", color = "white", line_width = 3 }]
image = { size = 100, annotate = false, path = "a.png" }`)
	f.oriel("run", "job.toml")
	picture := f.picture("a.png")
	// The world's (x, y) is at the pixel (x + 10, 70 - y).
	for at, want := range map[[2]int]bool{{30, 50}: true, {70, 50}: true, {30, 70}: true, {70, 30}: true, {10, 50}: false, {70, 70}: false, {50, 50}: false} {
		if got := pixel(picture, at[0], at[1]); got.G > 127 != want {
			t.Errorf("the pixel %v is %v", at, got)
		}
	}
}

func TestFillValueStaysOutOfASeriesThatStartsAtRest(t *testing.T) {
	f := newFolder(t)
	for step, values := range [][]float32{{-999, -999, -999, -999}, {-999, 1, 1, 1}, {-999, 2, 3, 4}} {
		content, err := binary.Append(nil, binary.LittleEndian, values)
		f.must(err)
		f.write(fmt.Sprintf("s%d_2x2x1_float32.raw", step), string(content))
	}
	f.oriel("render", "s*.raw", "--size", "9", "-o", "{frame}.png", "--save-job", "saved.toml")
	job, err := jobs.Load(f.path("saved.toml"))
	f.must(err)
	if got := *job.Layers[0].Range; got != [2]float64{1, 4} {
		t.Errorf("the range is %v", got)
	}
}

func TestOneHotValueOfAnySizeLeavesThePictureAsItWas(t *testing.T) {
	f := newFolder(t)
	ball := func(x, y, z int) float32 { return float32(max(0, 400-(x-20)*(x-20)-(y-20)*(y-20)-(z-20)*(z-20))) }
	clean := f.saved(ball).Layers[0]
	for _, hot := range []string{"1e4", "1e200"} {
		job := f.saved(ball, "--field", "x + y + z == 0 ? "+hot+" : value")
		if got := job.Layers[0]; !reflect.DeepEqual(got.Extinction, clean.Extinction) || *got.Range != *clean.Range || got.Extend != "max" || job.Image.Box != nil {
			t.Errorf("with %s, got %v, %q and the box %v; want %v", hot, *got.Range, got.Extend, job.Image.Box, *clean.Range)
		}
	}
}

func TestRenderClosesInOnASmallObject(t *testing.T) {
	f := newFolder(t)
	cube := func(from, to int) func(x, y, z int) float32 {
		return func(x, y, z int) float32 {
			if min(x, y-3, z) >= from && max(x, y-3, z) <= to {
				return 1
			}
			return 0
		}
	}
	for _, ranks := range []string{"1", "6"} {
		if box := f.saved(cube(16, 24), "--ranks", ranks).Image.Box; box == nil || *box != [2]render.Vec3{{14.2, 17.2, 14.2}, {25.8, 28.8, 25.8}} {
			t.Errorf("on %s ranks, the box is %v", ranks, box)
		}
	}
	if box := f.saved(cube(5, 33)).Image.Box; box != nil {
		t.Errorf("a large object has the box %v", box)
	}
}

func TestRenderSaysWhatItGuessedAndLeftOut(t *testing.T) {
	f := newFolder(t)
	positions := []float64{1e4, 0, 0}
	for i := range 27 {
		positions = append(positions, float64(i%3), float64(i/3%3), float64(i/9))
	}
	f.writeNumPy("a.npy", "28, 3", positions)
	said := testenv.Run(t, f.command(testenv.NoMPI, "render", "a.npy", "--size", "64")).Stderr
	if !strings.Contains(said, "(28, 3) is taken for particles") || !strings.Contains(said, "leaves out a few particles") || strings.Contains(said, "nothing of the data") {
		t.Errorf("got %s", said)
	}
	if got := testenv.Run(t, f.command(testenv.NoMPI, "render", "a.npy", "--size", "64", "--kind", "slice")); got.Status != 0 || strings.Contains(got.Stderr, "taken for") {
		t.Errorf("as a slice, got %+v", got)
	}
}

func (f folder) writeNumPy(name, shape string, values []float64) {
	header := fmt.Sprintf("%-117s\n", "{'descr': '<f8', 'fortran_order': False, 'shape': ("+shape+")}")
	content, err := binary.Append([]byte("\x93NUMPY\x01\x00\x76\x00"+header), binary.LittleEndian, values)
	f.must(err)
	f.write(name, string(content))
}
