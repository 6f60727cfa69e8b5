package jobs_test

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
)

// writeSeries writes so many ramps, each a little higher than the last, and a job.toml that has more after its [data].
func (f folder) writeSeries(steps int, more string) {
	for step := range steps {
		f.write(fmt.Sprintf("series/%03d_8x8x8_uint8.raw", step), string(append([]byte{byte(step)}, ramp(1)[1:]...)))
	}
	f.write("job.toml", "[data]\npath = 'series/*.raw'\n"+more)
}

const (
	summary = "[[table]]\nfields = ['value', '-x']\npath = 'out/summary.csv'\nplot = 'out/summary.png'\n"
	line    = "[[table]]\nstart = [0, 0, 0]\nend = [7, 7, 7]\nsamples = 8\npath = 'out/line.csv'\n"
	shell   = "[source.shell]\nfilter = 'isosurface'\nvalue = 50\n[[extract]]\nsource = 'shell'\npath = 'out/shell-{frame}.vtp'\n"
)

func TestAJobOfResultsDrawsNothing(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.writeSeries(2, summary+line+shell+"[[table]]\nsource = 'shell'\nfields = ['value']\npath = 'out/shell.csv'\n")
	result := f.oriel("run", "job.toml", "--save-job", "saved.toml")
	if got := f.list(".") + " | " + f.list("out"); got != "job.toml out "+rampName+" saved.toml series | line.csv shell-0000.vtp shell-0001.vtp shell.csv summary.csv summary.png" {
		t.Errorf("the folders hold %s", got)
	}
	if len(result.Frames) != 0 || len(result.Extracts) != 2 || *result.Extracts[1].Cells == 0 || len(result.Tables) != 3 || result.Tables[1].Rows != 16 {
		t.Errorf("the result is %+v", result)
	}
	for name, want := range map[string]string{
		"summary.csv": "step,time,field,min,max,mean,integral\n0,0,value,0,105,52.5,18007.5\n0,0,'-x,-7,0,-3.5,-1200.5\n1,1,value,1,105,",
		"line.csv":    "step,time,distance,x,y,z,value\n0,0,0,0,0,0,0\n0,0,1.7320508075688772,1,1,1,15\n",
		"shell.csv":   "step,time,field,min,max,mean,integral\n0,0,value,50,50,50,",
	} {
		if got := f.read("out/" + name); !bytes.HasPrefix(got, []byte(want)) {
			t.Errorf("%s is\n%s", name, got)
		}
	}
	f.picture("out/summary.png")
	f.must(os.Rename(f.path("out"), f.path("first")))
	testenv.EachMPI(t, func(t *testing.T, m testenv.MPI) {
		f := folder{t, f.dir}
		f.succeed(m, "run", "saved.toml")
		f.wantSameFiles("out", "first")
	})
}

func TestResultsResume(t *testing.T) {
	t.Parallel()
	for _, pictures := range []string{"", "[image]\nsize = 16\nframes = 2\npath = 'out/{frame}.png'\n"} {
		f := newFolder(t)
		f.writeSeries(5, summary+line+shell+pictures)
		f.oriel("run", "job.toml")
		f.must(os.Rename(f.path("out"), f.path("whole")))
		f.fillDiskAt("out/shell-0003.vtp")
		f.write("out/line.csv", string(f.read("out/line.csv"))+"3,3,0.0") // torn
		f.write("out/summary.csv", strings.Replace(string(f.read("out/summary.csv")), "\n2,2,value,2", "\n2,2,value,9", 1))
		f.write("out/shell-0001.vtp", "damaged")
		var kept []bool
		for _, e := range f.oriel("run", "job.toml").Extracts {
			kept = append(kept, e.Resumed)
		}
		if f.wantSameFiles("out", "whole"); fmt.Sprint(kept) != "[true false true false false]" {
			t.Errorf("kept the extracts %v", kept)
		}
	}
}

func TestAKilledRunNeitherRepeatsNorLosesARow(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.writeSeries(250, summary+line)
	f.oriel("run", "job.toml")
	f.must(os.Rename(f.path("out"), f.path("whole")))
	for _, step := range []int{20, 90, 160} {
		cmd := f.command(testenv.NoMPI, "run", "job.toml")
		wait := testenv.Start(t, cmd)
		testenv.Await(t, "more rows", func() bool {
			text, _ := os.ReadFile(f.path("out/line.csv"))
			return bytes.Count(text, []byte("\n")) > 8*step
		})
		_ = cmd.Process.Kill() // it may be done
		if wait(); !bytes.HasPrefix(f.read("whole/line.csv"), f.read("out/line.csv")) {
			t.Fatalf("the killed run has left\n%s", f.read("out/line.csv"))
		}
	}
	f.oriel("run", "job.toml")
	f.wantSameFiles("out", "whole")
}

func TestPartsMakeOneTable(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.writeSeries(7, summary+shell)
	f.oriel("run", "job.toml")
	f.must(os.Rename(f.path("out"), f.path("whole")))
	if got := f.oriel("run", "job.toml", "--part", "2/3").Tables[0]; got.Rows != 6 || !bytes.HasSuffix(f.read("whole/summary.csv"), f.read("out/summary.csv")[38:]) {
		t.Errorf("the last part alone gives %+v", got)
	}
	var waits []func() testenv.Result
	for _, part := range []string{"0/3", "1/3"} {
		waits = append(waits, testenv.Start(t, f.command(testenv.NoMPI, "run", "job.toml", "--part", part)))
	}
	for _, wait := range waits {
		if got := wait(); got.Status != 0 {
			t.Fatalf("%+v", got)
		}
	}
	f.oriel("run", "job.toml", "--part", "1/3")
	f.must(os.RemoveAll(f.path("out/.summary.csv.parts")))
	f.wantSameFiles("out", "whole")
}

func TestWatchedStepsHaveResults(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.writeSeries(3, "watch = 30\nlast = 2\n"+summary+shell)
	if got := f.oriel("run", "job.toml"); got.Tables[0].Rows != 6 || f.list("out") != "shell-0000.vtp shell-0001.vtp shell-0002.vtp summary.csv summary.png" {
		t.Errorf("the result is %+v, and out holds %s", got, f.list("out"))
	}
}

func TestRenderExports(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	for flags, cells := range map[string]int{"-o a.stl": 6 * 49 * 2, "--kind surface -o a.vtp": 6 * 49, "--normal z -o a.ply": 2 * 49, "--field x --value 2.5 -o a.glb": 2 * 49, "-o a.vti": 343} {
		got := f.oriel(append([]string{"render", rampName}, strings.Fields(flags)...)...)
		if len(got.Frames) != 0 || len(got.Extracts) != 1 || *got.Extracts[0].Cells != cells {
			t.Errorf("%s gives %+v, of %d cells", flags, got, *got.Extracts[0].Cells)
		}
	}
	if f.oriel("render", "a.vti", "-o", "a.csv"); !bytes.HasSuffix(f.read("a.csv"), []byte("value,0,105,52.5,18007.5\n")) {
		t.Errorf("the summary is %s", f.read("a.csv"))
	}
	for flags, cause := range map[string]string{
		"-o a.vti": "--output: the output " + f.path("a.vti") + " would overwrite the input", "--colormap magma -o b.ply": "--colormap: it is for pictures",
		"--kind isosurface -o b.ply": "--value", "--field absent --value 1 -o b.ply": "--field",
	} {
		f.wantFailure(testenv.Run(t, f.command(testenv.NoMPI, append([]string{"render", "a.vti"}, strings.Fields(flags)...)...)), 2, cause)
	}
}

func TestBadResultsAreRefused(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.write("in.csv", "x,y,z,u\n0,0,0,1\n")
	for more, cause := range map[string]string{
		"[[table]]\npath = 'a.png'":                                        "line 4: table.path: a table is written as CSV",
		"[[table]]\npath = 'a-{frame}.csv'":                                "holds all steps",
		"[[table]]\npath = 'a.csv'\nfields = ['absent']":                   "line 5: table.fields",
		"[[table]]\npath = 'a.csv'\nkind = 'summary'\nbins = 3":            "table.bins: it is for kind",
		"[[table]]\npath = 'a.csv'\nkind = 'profile'":                      "table.by: a table of kind",
		"[[table]]\npath = 'a.csv'\nkind = 'scalars'":                      "only a running simulation",
		"[[table]]\npath = 'a.csv'\nsource = 'shel'":                       `no source "shel"`,
		"[[table]]\npath = 'a.csv'\n[[table]]\npath = 'a.csv'":             "line 6: table.path",
		"[source.p]\npath = 'in.csv'\n[[table]]\npath = 'in.csv'":          "would overwrite the input",
		"[[extract]]\npath = 'a.vtp'":                                      "all 2 time steps would be written",
		"[[extract]]\npath = 'a-{frame}.obj'":                              "names no format",
		"[source.p]\npath = '*.csv'\n[[extract]]\npath = 'a-{step:3}.vtp'": "would stay in the file's name",
	} {
		f.writeSeries(2, more)
		f.wantFailure(testenv.Run(t, f.command(testenv.NoMPI, "run", "job.toml")), 2, cause)
	}
}
