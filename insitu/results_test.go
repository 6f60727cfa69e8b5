//go:build cgo && linux

package insitu

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
)

func (f folder) expectText(name, want string) {
	f.Helper()
	if got := string(f.contents()[name]); got != want {
		f.Errorf("%s is\n%snot\n%s", name, got, want)
	}
}

const summaryHeader = "step,time,field,min,max,mean,integral\n"

func TestARestartReplacesNoResult(t *testing.T) {
	f, address := newFolder(t), newAddress()
	f.write("job.toml", fmt.Sprintf("[data]\npath = %q\n[[table]]\npath = 'out/u.csv'\nplot = 'out/u.png'\n[[extract]]\npath = 'out/{step}.vti'\nevery = 2", address))
	f.record(address, 1, 2)
	f.record(address, 2, 2)
	f.record(address, 4, 4)
	f.expectFiles("000002-2.vti 000002.vti 000004.vti u-2.csv u-2.png u.csv u.png")
	f.expectText("u.csv", summaryHeader+"1,0,u,0,1,0.5,0.5\n2,0,u,0,0.1,0.05,0.05\n4,0,u,0,1,0.5,0.5\n")
	f.expectText("u-2.csv", summaryHeader+"2,0,u,0,1,0.5,0.5\n")
}

func TestAJobOfFilesReplacesNothingOfALiveRun(t *testing.T) {
	f, address := newFolder(t), newAddress()
	testenv.Require(t, "ffmpeg")
	movie, table, extract := "[image]\nsize = 16\npath = 'out/m.mp4'\n", "[[table]]\npath = 'out/u.csv'\n", "[[extract]]\npath = 'out/{frame}.vti'\n"
	stills := strings.Replace(movie, "m.mp4", "{frame}.png", 1)
	for _, outputs := range []string{movie + table + "plot = 'out/u.png'\n" + extract, stills} {
		f.write("job.toml", fmt.Sprintf("[data]\npath = %q\n%s", address, outputs))
		f.record(address, 1, 2)
	}
	before := f.contents()
	f.write("u.vti", string(before["0001.vti"]))
	run := func(text string) testenv.Result {
		f.write("files.toml", "[data]\npath = 'u.vti'\n"+text)
		return testenv.Start(t, f.oriel("run", "files.toml"))()
	}
	for _, text := range []string{movie, stills, table, extract, "[image]\npath = 'out/u.png'", "watch = 0.1\n" + stills} {
		if got := run(text); got.Status != 2 || !strings.Contains(got.Stderr, "cannot be made again") {
			t.Errorf("%q gives %+v", text, got)
		}
	}
	if !reflect.DeepEqual(f.contents(), before) {
		t.Error("the live run's output has changed")
	}
	check(t, os.Remove(f.path("out/u.csv")))
	for range 2 {
		if got := run(table); got.Status != 0 {
			t.Errorf("once the table is removed, its name gives %+v", got)
		}
	}
}

func TestWhenTestsAnIntegral(t *testing.T) {
	f, address := newFolder(t), newAddress()
	f.write("job.toml", fmt.Sprintf("[data]\npath = %q\n[live]\nwhen = 'integral(2 * u) < 0.2 && mean(u) > 0.01'\n", address)+
		"[[table]]\npath = 'out/some.csv'\n[[table]]\npath = 'out/all.csv'\nalways = true\n[image]\nsize = 16\npath = 'out/{step}.png'")
	f.record(address, 1, 3)
	f.expectFiles("000002.png all.csv some.csv")
	f.expectText("some.csv", summaryHeader+"2,0,u,0,0.1,0.05,0.05\n")
	if rows := strings.Count(string(f.contents()["all.csv"]), "\n") - 1; rows != 3 {
		t.Errorf("the table that always has rows has %d", rows)
	}
}

// The simulation publishes no data, makes its last step again, and has a further scalar by then.
func TestScalarsFollowASimulationThatRepeatsAStep(t *testing.T) {
	f, address := newFolder(t), newAddress()
	f.write("job.toml", fmt.Sprintf("[data]\npath = %q\n[[table]]\nkind = 'scalars'\npath = 'out/s.csv'", address))
	_, wait := f.startJob(address, "run")
	simulate(address, 1, func(r rank) {
		for turn, step := range []int64{1, 2, 3, 3, 4} {
			r.BeginStep(step, float64(step)/2)
			if _ = r.PublishScalar("turn", float64(turn)); turn > 2 {
				_ = r.PublishScalar("=late", 7)
			}
			r.EndStep()
		}
	})()
	if got := wait(); got.Status != 0 {
		t.Fatalf("%+v", got)
	}
	f.expectText("s.csv", "step,time,turn,'=late\n1,0.5,0,nan\n2,1,1,nan\n3,1.5,3,7\n4,2,4,7\n")
}

func TestASecondOrielContinuesATable(t *testing.T) {
	f, address := newFolder(t), newAddress()
	f.write("job.toml", fmt.Sprintf("[data]\npath = %q\n[[table]]\npath = 'out/u.csv'", address))
	first, wait := f.startJob(address, "run")
	stop := simulate(address, 1, func(r rank) {
		for step := range r.steps {
			ramp(r, step, step)
		}
	})
	rows := func() []string { return strings.Split(strings.TrimSpace(string(f.contents()["u.csv"])), "\n")[1:] }
	f.await("out/u.csv")
	check(t, first.Kill())
	wait()
	before := len(rows())
	f.write("out/u.csv", string(f.contents()["u.csv"])+"99999,0,u,0") // torn
	wait = testenv.Start(t, f.oriel("run", "job.toml"))
	testenv.Await(t, "more rows", func() bool { return len(rows()) > before+3 })
	stop()
	wait()
	f.expectFiles("u.csv")
	last := 0
	for _, row := range rows() {
		var step int
		if _, err := fmt.Sscanf(row, "%d,0,u,0,1,0.5,0.5", &step); err != nil || step <= last {
			t.Fatalf("the row %q follows step %d", row, last)
		}
		last = step
	}
}

func TestAPanelPlotsTheStepsSoFar(t *testing.T) {
	f, address := newFolder(t), newAddress()
	f.write("job.toml", fmt.Sprintf("data.path = %q\ntable.path = 'out/u.csv'\npanel = [{}, {table = 'out/u.csv'}]\n", address)+
		"image = {path = 'out/{step}.svg', size = [400, 200]}")
	f.record(address, 1, 2)
	f.record(address, 4, 4) // it goes on from the rows that are there
	dots := func(name string) int { return strings.Count(string(f.contents()[name]), `stroke-width="3.00"`) }
	if got := []int{dots("000001.svg"), dots("000002.svg"), dots("000004.svg")}; fmt.Sprint(got) != "[1 2 3]" {
		t.Errorf("the plots have %v points", got)
	}
}
