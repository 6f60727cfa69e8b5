package jobs_test

import (
	"bytes"
	"fmt"
	"image"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
	"github.com/oriel-hpc/oriel/jobs"
)

// writeFigure writes three steps of the ramp, of which the last has twice the values, and a job for them.
func (f folder) writeFigure(text string) {
	for step, scale := range []int{1, 1, 2} {
		f.write(fmt.Sprintf("s%d_8x8x8_uint8.raw", step), ramp(scale))
	}
	f.write("job.toml", "data.path = 's?_8x8x8_uint8.raw'\n"+text)
}

func (f folder) wantPart(whole image.Image, area image.Rectangle, alone string) {
	f.Helper()
	want := f.picture(alone)
	for i := range area.Dx() * area.Dy() {
		if x, y := i%area.Dx(), i/area.Dx(); !within(pixel(whole, area.Min.X+x, area.Min.Y+y), pixel(want, x, y), 1) {
			f.Fatalf("at (%d, %d), the panel at %v is not %s", x, y, area, alone)
		}
	}
}

func TestEachPanelIsThePictureOfItsOwnJob(t *testing.T) {
	f := newFolder(t)
	const look = "camera = {eye = [20, 15, 12], look_at = [3.5, 3.5, 3.5]}\nlayer = {kind = '%s', range = [0, 250]}\n"
	f.writeFigure("image = {path = 'f-{frame}.png', size = [96, 64], annotate = false, background = '#204060'}\nfigure.widths = [1, 2]\n" +
		"[[panel]]\nspan = [1, 2]\n" + fmt.Sprintf(look, "slice") + "[[panel]]\nstep = -1\n" + fmt.Sprintf(look, "surface") + "[[panel]]\n" + fmt.Sprintf(look, "projection"))
	if frames := f.oriel("run", "job.toml", "--ranks", "3").Frames; len(frames) != 3 {
		t.Fatalf("the frames are %v", frames)
	}
	for _, panel := range []struct {
		kind, step string
		area       image.Rectangle
	}{{"slice", "1", image.Rect(0, 0, 32, 64)}, {"surface", "2", image.Rect(32, 0, 96, 32)}, {"projection", "1", image.Rect(32, 32, 96, 64)}} {
		f.write("alone.toml", fmt.Sprintf("data.path = 's%s_8x8x8_uint8.raw'\nimage = {path = 'alone.png', size = [%d, %d], annotate = false, background = '#204060'}\n",
			panel.step, panel.area.Dx(), panel.area.Dy())+fmt.Sprintf(look, panel.kind))
		f.oriel("run", "alone.toml")
		f.wantPart(f.picture("f-0001.png"), panel.area, "alone.png")
	}
}

func TestPanelsShareTheirColorsUnlessTold(t *testing.T) {
	const twoTimes = "layer.kind = 'slice'\npanel = [{step = 0}, {step = -1}]\n"
	const twoRuns = "source.other.path = 's2_8x8x8_uint8.raw'\ndata.last = 0\npanel = [{layer.kind = 'slice'}, {source = 'other', layer.kind = 'surface'}]\n"
	for text, greatest := range map[string][]float64{
		twoTimes: {210, 210}, twoRuns: {210, 210}, twoTimes + "figure.share_colors = false": {105, 210},
		"data.last = 0\nlayer.kind = 'slice'\npanel = [{}, {field = 'z'}]": {105, 7},
	} {
		f := newFolder(t)
		f.writeFigure("image = {path = 'a.svg', size = [400, 200], axes = 'none'}\n" + text)
		f.oriel("run", "job.toml", "--save-job", "saved.toml")
		first := f.read("a.svg")
		saved, err := jobs.Load(f.path("saved.toml"))
		f.must(err)
		for i, p := range saved.Panels {
			if p.Layers[0].Range[1] != greatest[i] {
				t.Errorf("%s\ngives panel %d the range %v", text, i, *p.Layers[0].Range)
			}
		}
		if bars := bytes.Count(first, []byte("<linearGradient")); bars != len(slices.Compact(greatest)) || !bytes.Contains(first, []byte(">(b)<")) {
			t.Errorf("%s\ngives %d colour bars, or no label (b)", text, bars)
		}
		if f.oriel("run", "saved.toml"); !bytes.Equal(first, f.read("a.svg")) {
			t.Errorf("%s\ngives another figure once it is saved", text)
		}
	}
}

const plottedFigure = `image = {path = 'out/{frame}.png', size = [320, 160], frames = 2, orbit = 20}
table = {path = 'out/sum.csv'}
panel = [{layer = {kind = 'slice', follow = true}}, {table = 'out/sum.csv'}]`

func TestAFigureIsTheSameResumedOrInParts(t *testing.T) {
	f := newFolder(t)
	f.writeFigure(plottedFigure)
	f.fillDiskAt("out/0005.png")
	if got := resumed(f.oriel("run", "job.toml")); got != "rrrrr." {
		t.Errorf("resumed %s", got)
	}
	f.must(os.Rename(f.path("out"), f.path("resumed")))
	f.oriel("run", "job.toml", "--part", "1/2")
	f.oriel("run", "job.toml", "--part", "0/2")
	f.must(os.RemoveAll(f.path("out/.sum.csv.parts")))
	f.wantSameFiles("resumed", "out")

	// The plot's mark is the only upright line in the right half that is as bright and as long.
	var marks []int
	for frame := range 6 {
		picture, column, most := f.picture(fmt.Sprintf("out/%04d.png", frame)), 0, 0
		for x := 319; x > 160; x-- {
			count := 0
			for y := range 160 {
				if p := pixel(picture, x, y); p.R > 60 && p.R < 180 && p.B < p.R+10 {
					count++
				}
			}
			if count > most {
				column, most = x, count
			}
		}
		marks = append(marks, column)
	}
	if marks[2] != marks[3] || marks[4]-marks[2] < 30 || marks[2]-marks[0] < 30 {
		t.Errorf("the marks are in the columns %v", marks)
	}
}

func TestAStillFigureWritesEveryStepOfItsTables(t *testing.T) {
	f := newFolder(t)
	f.writeFigure("image = {path = 'a.png', size = [320, 160]}\ntable.path = 'sum.csv'\npanel = [{step = 1}, {table = 'sum.csv'}]")
	if result := f.oriel("run", "job.toml"); len(result.Frames) != 1 || len(result.Tables) != 1 || result.Tables[0].Rows != 3 {
		t.Errorf("got %+v", result)
	}
}

func TestAWatchedFigureHasAFrameForEachStep(t *testing.T) {
	f := newFolder(t)
	f.writeFigure("data.watch = 0.01\n" + strings.Replace(plottedFigure, "frames = 2, ", "", 1))
	if result := f.oriel("run", "job.toml"); len(result.Frames) != 3 || result.Tables[0].Rows != 3 {
		t.Errorf("got %+v", result)
	}
}

func TestBadPanelsAreRefusedWithTheirLines(t *testing.T) {
	f := newFolder(t)
	for text, cause := range map[string]string{
		"[[panel]]\n[[panel.layer]]\n[[panel]]\n[[panel.layer]]\n[[panel.layer]]\nfield = 'nope'": "line 7: panel 2: layer.field",
		"[[panel]]\n[[panel]]\n[panel.camera]\nfov = 200":                                         "line 5: panel 2: camera.fov",
		"[[panel]]\n[[panel]]\ntitel = 'a'":                                                       `line 4: panel 2: panel.titel: unknown key; did you mean "title"`,
		"[[panel]]\nstep = 3":                                                                     "line 3: panel 1: panel.step: there is no step 3",
		"[[panel]]\ntable = 'a.csv'":                                                              "line 3: panel 1: panel.table: no [[table]]",
		"[[panel]]\n[panel.table]\nfields = 'nope'":                                               "line 4: panel 1: table.fields",
		"[[panel]]\nfield = 'z'\ntable.kind = 'line'":                                             "a plot or a picture",
		"[[panel]]\n[[layer]]\n[[panel]]\n[[layer]]":                                              "line 3: this layer would be that of all panels",
		"figure.heights = [1, 2]\n[[panel]]":                                                      "line 2: figure.heights: give one for each of the 1 rows",
		"figure.columns = 2":                                                                      "add some as [[panel]]",
		"data.watch = 1\n[[panel]]\nstep = 0":                                                     "are not kept",
		"image.size = 8\npanel = [{}, {}]":                                                        "leave a panel no room",
	} {
		f.writeFigure(text)
		f.wantFailure(testenv.Run(t, f.command(testenv.NoMPI, "run", "job.toml")), 2, cause)
	}
}
