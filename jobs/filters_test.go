package jobs_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/internal/testenv"
	"github.com/oriel-hpc/oriel/jobs"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// runHere runs a job on ranks of this process, and returns its picture's file.
func (f folder) runHere(config promise.Config, text string) ([]byte, error) {
	f.write("job.toml", "image = {path = 'out.png', size = 96, annotate = false, antialias = 1}\n"+text)
	job, err := jobs.Load(f.path("job.toml"))
	if err != nil {
		return nil, err
	}
	plan, err := job.Plan(jobs.Part{})
	if err != nil {
		return nil, err
	}
	config.Embedded = true
	rt, err := promise.Start(config)
	f.must(err)
	defer func() { f.must(rt.Close()) }()
	if _, err := plan.Run(f.Context(), rt, jobs.Options{Note: func(note string) { f.Error(text, note) }}); err != nil {
		return nil, err
	}
	return f.read("out.png"), nil
}

func (f folder) drawHere(config promise.Config, text string) []byte {
	f.Helper()
	picture, err := f.runHere(config, text)
	f.must(err)
	return picture
}

const ofRamp = "[data]\npath = '" + rampName + "'\nderived = {swirl = 'vector(3.5 - y, x - 3.5, 0.2)'}\n"

func TestPicturesOfFiltersDependOnNeitherRanksNorBudget(t *testing.T) {
	f := newFolder(t)
	f.write("atoms.xyz", "4\n\nH 0 0 0\nO 1 0.2 0\nH 0.3 1 0.5\nC 1 1 1\n")
	for _, text := range []string{
		ofRamp + "[source.a]\nfilter = 'isosurface'\nlevels = 3\n[source.b]\nfilter = 'clip'\nfrom = 'a'\nradius = 3",
		ofRamp + "[source.a]\nfilter = 'contour'\nnormal = 'x'\n[source.b]\nfilter = 'glyphs'\nfield = 'swirl'\ncount = 30",
		ofRamp + "[source.a]\nfilter = 'streamlines'\nfield = 'swirl'\nseeds = {start = [4, 3, 0], end = [7, 3, 0], count = 5}\nlength = 40",
		ofRamp + "[source.a]\nfilter = 'threshold'\nrange = [30, inf]\n[[layer]]\nsource = 'a'\nnormal = 'y'\n[[layer]]\nsource = 'a'\nvalue = 70",
		ofRamp + "[source.a]\nfilter = 'warp'\nfield = 'swirl'\nscale = 0.3\n[source.b]\nfilter = 'resample'\nfrom = 'a'\nresolution = 20\n[[layer]]\nsource = 'b'\nfield = 'value'\nvalue = 50",
		ofRamp + "[source.a]\nfilter = 'slice'\n[[layer]]\nsource = 'a'\nradius = 0.3",
		"data.path = 'atoms.xyz'\n[source.a]\nfilter = 'clip'\nnormal = 'x'\n[source.b]\nfilter = 'deposit'\ndims = [4, 4, 1]\n[source.c]\nfilter = 'slice'\nfrom = 'b'",
	} {
		if !bytes.Equal(f.drawHere(promise.Config{Ranks: 1}, text), f.drawHere(promise.Config{Ranks: 8, Memory: 1 << 20}, text)) {
			t.Errorf("this job's picture depends on the ranks:\n%s", text)
		}
	}
}

func TestFiltersOfALargeGridAreDrawnFromItsSamples(t *testing.T) {
	const side = 130
	f, ball := newFolder(t), make([]byte, side*side*side)
	for i := range ball {
		ball[i] = byte(2 * math.Hypot(float64(i%side-60), math.Hypot(float64(i/side%side-65), float64(i/side/side-70))))
	}
	f.write("ball_130x130x130_uint8.raw", string(ball))
	const data = "data.path = 'ball_130x130x130_uint8.raw'\ncamera = {eye = [300, -200, 250], look_at = [65, 65, 65]}\n"
	const fog = "kind = 'volume'\nrange = [0, 200]\nextinction = [[0, 0.01]]\n"
	for source, layer := range map[string]string{
		"filter = 'isosurface'\nvalue = 80.5\n[[layer]]\nfield = 'z'\nrange = [0, 130]\n": "value = 80.5\ncolor_by = 'z'\nrange = [0, 130]",
		"filter = 'threshold'\nrange = [0, 90]\n[[layer]]\n" + fog:                        fog + "field = 'value <= 90 ? value : nan'",
	} {
		if !bytes.Equal(f.drawHere(promise.Config{Ranks: 3}, data+"[source.a]\n"+source+"source = 'a'"), f.drawHere(promise.Config{Ranks: 3}, data+"[[layer]]\n"+layer)) {
			t.Errorf("%q is not drawn as %q", source, layer)
		}
	}
	clip := data + "[source.a]\nfilter = 'clip'\nvalue = 100.5\n[source.b]\nfilter = 'clip'\nfrom = 'a'\nnormal = [-1, 2, 0]\n[[layer]]\nsource = 'b'"
	if !bytes.Equal(f.drawHere(promise.Config{Ranks: 1}, clip), f.drawHere(promise.Config{Ranks: 4, Memory: 4 << 20}, clip)) {
		t.Error("a clip's picture depends on the ranks")
	}
}

func TestBadFiltersAreRefusedWithTheirLines(t *testing.T) {
	f := newFolder(t)
	for keys, want := range map[string]string{
		"filter = 'slice'\nfrom = 'b'\n[source.b]\nfilter = 'surface'\nfrom = 'a'":           "line 10: source.b.from: the sources form a cycle, a from b from a",
		"filter = 'slice'\nfrom = 'a'":                                                       "line 7: source.a.from: the sources form a cycle, a from a",
		"filter = 'slice'\nfrom = 'dta'":                                                     `line 7: source.a.from: "dta" is not known; did you mean "data"?`,
		"filter = 'streamline'":                                                              `line 6: source.a.filter: "streamline" is not known; did you mean "streamlines"?`,
		"filter = 'slice'\nvalue = 1":                                                        `line 7: source.a.value: it is for filter = "isosurface" or`,
		"filter = 'clip'":                                                                    "line 6: source.a.filter: a clip needs a shape",
		"filter = 'isosurface'\nfield = 'heat'":                                              `line 7: source.a.field: field "heat"`,
		"filter = 'streamlines'\nfield = 'value'":                                            "line 7: source.a.field: a vector is needed",
		"filter = 'warp'\nfield = 'value'":                                                   "to warp by a scalar, give the normal",
		"filter = 'glyphs'":                                                                  "line 5: source.a.field: a vector is needed, and no array is one",
		"filter = 'deposit'":                                                                 "line 6: source.a.filter: it takes particles",
		"filter = 'streamlines'\nseeds = {start = [0, 0, 0]}":                                "line 7: source.a.seeds: the keys [\"start\"] make no shape",
		"filter = 'streamlines'\nseeds = [[1, 2]]":                                           "line 7: source.a.seeds: it takes a list",
		"filter = 'streamlines'\nfield = 'swirl'\nseeds = [[1, 1, 1], [1, 9, 1]]":            "line 8: source.a.seeds: seed 2, at [1, 9, 1], is outside the data",
		"filter = 'streamlines'\nfield = 'swirl'\nseeds = {center = [20, 0, 0], radius = 1}": "line 8: source.a.seeds: all 100 seeds",
		"filter = 'streamlines'\nfield = 'swirl'\nseeds = [1, 1, 1]\nfrom = 'b'\n[source.b]\nfilter = 'clip'\nradius = 2": "line 8: source.a.seeds: seed 1, at [1, 1, 1], is outside the data",
	} {
		_, err := f.runHere(promise.Config{Ranks: 3}, ofRamp+"[source.a]\n"+keys)
		if !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), want) || strings.Count(err.Error(), "job.toml") != 1 {
			t.Errorf("%q gives the error %v, which lacks %q", keys, err, want)
		}
	}
}

func TestASavedJobKeepsItsFiltersBesideItsFiles(t *testing.T) {
	f := newFolder(t)
	text := ofRamp + fmt.Sprintf("[source.other]\npath = %q\n", rampName) + "[source.'my lines']\nfilter = 'streamlines'\nfield = 'swirl'\nseeds = [[5, 3, 1]]\n" +
		"[source.part]\nfilter = 'clip'\nfrom = 'other'\nbox = [[-inf, 4, 0], [inf, inf, 3]]\ninvert = true\n[[layer]]\nsource = 'my lines'\n[[layer]]\nsource = 'part'"
	want := f.drawHere(promise.Config{Ranks: 1}, text)
	job, err := jobs.Load(f.path("job.toml"))
	f.must(err)
	f.must(job.Save(f.path("saved.toml")))
	testenv.EachMPI(t, func(t *testing.T, m testenv.MPI) {
		here := folder{t, t.TempDir()}
		here.write(rampName, ramp(1))
		here.write("saved.toml", string(f.read("saved.toml")))
		if here.succeed(m, "run", "saved.toml"); !bytes.Equal(here.read("out.png"), want) {
			t.Errorf("the saved job draws another picture:\n%s", f.read("saved.toml"))
		}
	})
}

func TestTheBoxRoundAFiltersInputStaysInView(t *testing.T) {
	f, one := newFolder(t), promise.Config{Ranks: 1}
	const small = ofRamp + "[source.a]\nfilter = 'clip'\nradius = 1.5\n[[layer]]\nsource = 'a'\n"
	// The second layer shows nothing, but has the camera frame all of the data.
	if !bytes.Equal(f.drawHere(one, small), f.drawHere(one, small+"[[layer]]\nkind = 'surface'\nthreshold = [-2, -1]")) {
		t.Error("the camera frames the filter's output alone")
	}
}
