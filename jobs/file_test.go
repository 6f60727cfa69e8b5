package jobs

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/render"
)

const everyTable = `# A comment.
[data]
path = "cube_2x2x2_uint8.raw"
derived = { twice = "2 * value" }
last = -1

[source.atoms]
path = ["a.xyz", "/b/*.xyz"]

[camera]
eye = [739.5, 586.5, 510]
look_at = [127.5, 127.5, 127.5]
up = [0, 0, 1]
fov = 30

[[layer]]
kind = "volume"
colors = [[0, 0.23, 0.30, 0.75], [1.0, 0.71, 0.02, 0.15]]
extinction = [[0.3, 0.0], [1.0, 0.05]]
shade = false

[[layer]]
source = "atoms"
value = 0
threshold = [0.5, inf]
clip = [[0, 0, 0], [1, 1, inf]]

[image]
size = [640, 480.0]
background = [0, 0, 0]
annotate = false
time_label = ""
path = "out/frame-{frame}.png"
frames = 1
orbit = 0

[run]
backend = "auto"
threads = 0
memory = "4GiB"

[slurm]
nodes = 1
time = 00:10:00
account = 1234
modules = "openmpi"
requeue = false
`

func write(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func load(t *testing.T, path string) *Job {
	t.Helper()
	job, err := Load(path)
	if err != nil {
		t.Fatal(err)
	}
	job.Path, job.Text, job.Name = "", nil, ""
	return job
}

func TestLoadGivesTheValuesWithAbsolutePaths(t *testing.T) {
	dir := t.TempDir()
	job := load(t, write(t, dir, "job.toml", everyTable))
	got := []any{job.Sources["atoms"].Path, job.Image.Path, *job.Image.Size, *job.Camera.Eye, job.Run.Memory.String(), job.Slurm.Time, job.Slurm.Account}
	want := []any{[]string{dir + "/a.xyz", "/b/*.xyz"}, dir + "/out/frame-{frame}.png", [2]int{640, 480}, render.Vec3{739.5, 586.5, 510}, "4GiB", "00:10:00", "1234"}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := load(t, write(t, dir, "my.job.toml", "data.path = 'a.vti'")).Image.Path; got != dir+"/my.job-{frame}.png" {
		t.Errorf("the default output is %s", got)
	}
}

func TestSavedJobMeansTheSameElsewhere(t *testing.T) {
	job := load(t, write(t, t.TempDir(), "job.toml", everyTable))
	saved := filepath.Join(t.TempDir(), "other.toml")
	if err := job.Save(saved); err != nil {
		t.Fatal(err)
	}
	if again := load(t, saved); !reflect.DeepEqual(job, again) {
		t.Errorf("got %+v, want %+v", again, job)
	}
}

func TestSavedJobMovesWithItsFolder(t *testing.T) {
	dir, elsewhere := t.TempDir(), t.TempDir()
	job := load(t, write(t, dir, "job.toml", everyTable))
	if err := job.Save(dir + "/saved.toml"); err != nil {
		t.Fatal(err)
	}
	copied, err := LoadAs(dir+"/saved.toml", elsewhere+"/saved.toml")
	if err != nil {
		t.Fatal(err)
	}
	got := append(copied.Sources["atoms"].Path, copied.Image.Path, job.Image.Path)
	if want := []string{elsewhere + "/a.xyz", "/b/*.xyz", elsewhere + "/out/frame-{frame}.png", dir + "/out/frame-{frame}.png"}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestShortFormsMeanTheSameInFilesAndFlags(t *testing.T) {
	dir := t.TempDir()
	for _, c := range [][3]string{
		{"image.size", "512", "[512, 512]"}, {"image.size", "'800x600'", "[800, 600]"},
		{"image.background", "'White'", "[1, 1, 1]"}, {"layer.color", "'#f00'", "[1, 0, 0]"},
		{"layer.normal", "'y'", "[0, 1, 0]"}, {"camera.from", "'-x'", "[-1, 0, 0]"},
		{"layer.range", "'-1,2e3'", "[-1, 2000]"}, {"data.spacing", "0.5", "[0.5, 0.5, 0.5]"},
		{"run.memory", "'4G'", "'4GiB'"}, {"run.memory", "'1.5 m'", "1572864"}, {"run.memory", "'4GB'", "4000000000"},
	} {
		with := func(line string) *Job { return load(t, write(t, dir, "job.toml", "data.path = 'a.raw'\n"+line)) }
		want, inFile, inFlag := with(c[0]+" = "+c[2]), with(c[0]+" = "+c[1]), with("")
		if err := inFlag.Set(c[0], strings.Trim(c[1], "'")); err != nil || !reflect.DeepEqual(inFile, want) || !reflect.DeepEqual(inFlag, want) {
			t.Errorf("%s = %s is not %s: %v", c[0], c[1], c[2], err)
		}
	}
}

func TestFilesFromOtherEditorsReadTheSame(t *testing.T) {
	dir := t.TempDir()
	want := load(t, write(t, dir, "job.toml", everyTable))
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(everyTable)
	for name, text := range map[string]string{
		"BOM and CRLF": "\uFEFF" + strings.ReplaceAll(everyTable, "\n", "\r\n"),
		"tabs":         strings.NewReplacer(" = ", "\t=\t", "\n", " \n\t\n\t").Replace(everyTable),
		"UTF-16":       utf16,
	} {
		if got := load(t, write(t, dir, "job.toml", text)); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestMistakesNameTheLineAndTheCause(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "cube_2x2x2_uint8.raw", "12345678")
	write(t, dir, "job.png", "")
	const data = "[data]\npath = 'cube_2x2x2_uint8.raw'\n"
	for text, want := range map[string]string{
		"":                                 `job.toml: data.path: name the data`,
		"[data]\npaht = 'a'":               `line 2: data.paht: unknown key; did you mean "path"?`,
		"[data]\npath = a.vti":             "line 2: not valid TOML",
		"[data]\npath = 'no.raw'":          "no.raw",
		data + "path = 'again'":            "line 3: not valid TOML",
		"[data]\npath =\u00a0'a'":          "no-break space",
		data + "[camra]":                   `line 3: camra: unknown key; did you mean "camera"?`,
		data + "fov = 3":                   "Or move fov to [camera]",
		data + "field = 'rho'":             `line 3: data.field: field "rho"`,
		data + "first = 1":                 "there is no step 1",
		data + "[[layers]]":                `did you mean "layer"?`,
		data + "[[layer]]\nsource = 'dta'": `line 4: layer.source: "dta" is not known`,

		data + "[[layer]]\nstep = 1\n[[layer]]\n\nstep = 0":       "line 7: layer.step: it must be above 0",
		"layer = [{step = 1},\n{colourmap = 'gray'}]\n" + data:    `line 2: layer.colourmap: unknown key; did you mean "colormap"?`,
		data + "[[layer]]\nkind = 'iso'":                          `did you mean "isosurface"?`,
		data + "[[layer]]\ncolors = [[1, 0, 0, 0], [0, 1, 1, 1]]": "must ascend, but 0 comes after 1",
		data + "[[layer]]\ncolors = [[0, 255, 0, 0]]":             "255 is not from 0 to 1",
		data + "[[layer]]\ncolors = [[0, 1, 0]]":                  "a list of 4",
		data + "[[layer]]\nextinction = [[0, -1]]":                "-1 is negative",
		data + "[[layer]]\nextinction = [[nan, 1]]":               "NaN is not a finite number",
		data + "[[layer]]\nlog = true\nrange = [0, 1]":            "line 5: layer.range: with log = true",
		data + "[[layer]]\ncolormap = 'no.json'":                  "no such file",
		data + "[[layer]]\nnormal = [0, 0, 0]":                    "cannot be zero",
		data + "[camera]\neye = [1, 2, 3, 4]":                     "line 4: camera.eye: it takes a list of 3 (each a number), not [1, 2, 3, 4]",
		data + "[camera]\neye = [1, 2, 3]\nlook_at = [1, 2, 3]":   "same point as look_at",
		data + "[camera]\nfrom = [0, 0, 2]\nup = [0, 0, -1]":      "line 5: camera.up",
		data + "[camera]\nfov = 180":                              "between 0 and 180",
		data + "[image]\nsize = [100000, 100000]":                 "100000 is not from 1 to 16384",
		data + "[image]\nannotate = 'no'":                         `it takes true or false, not "no"`,
		data + "[image]\nframes = 2.5":                            "a whole number",
		data + "[image]\nframes = 2\npath = 'a.png'":              "line 5: image.path: 2 frames would all be written to a.png",
		data + "[[layer]]\nkind = 'volume'\nradius = 1":           `line 5: layer.radius: it is for kind = "particles"`,
		data + "[[layer]]\nvalue = 1\nopacity = 1.5":              `line 5: layer.opacity: 1.5 is not from 0 to 1`,
		data + "[image]\npath = '{frame:03d}.png'":                "line 4: image.path: {frame:03d} would stay",
		data + "[image]\npath = '{step}.png'":                     "write {frame}",
		data + "[image]\npath = 'a.bmp'":                          ".png, .jpg, .pdf, .svg or .mp4",
		data + "[image]\npath = 'cube_2x2x2_uint8.raw'":           "would overwrite the input",
		data + "[image]\npath = 'job.png/a.png'":                  "job.png/a.png: not a directory",
		data + "[image]\npath = 'a.jpg'\ntransparent = true":      "only .png",
		"path = 'a.vti'":                                   "line 1: path: unknown key; move it below [data] or [[extract]] or [image] or [[table]]",
		"data.path = plume_0.vtk":                          "put text in quotes",
		"data.path = '$HOME/a.vti'":                        "line 1: data.path: $HOME would stay in the path as it is",
		data + "[image]\npath = '${NOT_SET}/a.png'":        "line 4: image.path: the variable NOT_SET is not set",
		data + "[image]\nannotate = False":                 "write true or false",
		data + "[image]\nbackground = [.5, 0, 0]":          "a digit on both sides",
		data + "[image]\nsize = (4, 3)":                    "square brackets",
		data + "[image]\nbackground = '#ff80001'":          `such as "white"`,
		data + "[image]\nsize = [16384, 8]\nantialias = 4": "line 5: image.antialias: 4 at this size",
		data + "[slurm]\ntime = 10:00":                     "line 4: slurm.time: 10:00 could be hours or minutes",
		data + "[run]\nmemory = 4":                         "give a unit",
		data + "[run]\nmemory = 'lots'":                    "not an amount of memory",
		data + "[run]\nbackend = 'avx'":                    `did you mean "avx2"?`,
	} {
		job, err := Load(write(t, dir, "job.toml", text))
		if err == nil {
			_, err = job.Plan(Part{})
		}
		if !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q:\n got %v\nwant %s", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(everyTable))
	f.Add([]byte("layer = [{kind = 1}, [2]]\n[[data.path]]\n[[source.a]]"))
	f.Fuzz(func(t *testing.T, text []byte) {
		if strings.Contains(strings.ToLower(string(text)), "json") {
			t.Skip("it would read another file")
		}
		job, err := parse(text, "job.toml", os.LookupEnv)
		if err != nil {
			if !errors.Is(err, fault.ErrInput) {
				t.Fatalf("not marked as bad input: %v", err)
			}
			return
		}
		saved, err := job.Marshal()
		if err == nil {
			_, err = parse(saved, "job.toml", os.LookupEnv)
		}
		if err != nil {
			t.Fatalf("%v, in\n%s", err, saved)
		}
	})
}
