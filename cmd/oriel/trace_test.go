package main

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
	"github.com/oriel-hpc/oriel/trace"
	"github.com/oriel-hpc/oriel/trace/compare"
)

// runTrace runs 'oriel trace', built without MPI, which recording does not need.
func runTrace(t *testing.T, args ...string) testenv.Result {
	cmd := testenv.Command(t, testenv.NoMPI.Oriel(t), append([]string{"trace"}, args...)...)
	cmd.Env = append(cmd.Env, testenv.Env(t)...)
	return testenv.Run(t, cmd)
}

func TestTraceRecordConvertsAndKeepsStandardOutputForJSON(t *testing.T) {
	program, out := filepath.Join(t.TempDir(), "patterns"), filepath.Join(t.TempDir(), "a run.otf2")
	testenv.Output(t, testenv.Command(t, testenv.MPICH.Tool(t, "mpicc"), testenv.Root("examples", "trace", "patterns.c"), "-o", program))
	result := runTrace(t, "record", "--json", "-o", out, "--", "sh", "-c", `echo chatter; exec "$0" -np 2 "$1" chain`, testenv.MPICH.Tool(t, "mpirun"), program)
	var summary trace.Summary
	if err := json.Unmarshal([]byte(result.Stdout), &summary); err != nil || result.Status != 0 || summary.Messages != 20 || summary.Bytes != 160 {
		t.Fatal(err, result)
	}
	if _, err := os.Stat(out + ".recording"); err == nil || !strings.Contains(runTrace(t, "info", out).Stdout, "20 messages") {
		t.Error("the recording was not converted")
	}
}

func TestTraceFailures(t *testing.T) {
	testenv.Require(t, "gcc") // for the recorder
	dir := t.TempDir()
	run, text := filepath.Join(dir, "run"), testenv.Root("go.mod")
	runTrace(t, "synth", "-o", run, "--ranks", "4")
	if err := os.Remove(filepath.Join(run, "rank-2.events")); err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		args   []string
		status int
		says   string
	}{
		{[]string{"record", "-o", run, "--", "no-such-program"}, 2, "no-such-program"},
		{[]string{"synth", "-o", run, "--pattern", "wavy"}, 2, "choose from"},
		{[]string{"report", run}, 0, "rank 2: the file is missing"}, // and the two above left the rest alone
		{[]string{"record", "-o", filepath.Join(dir, "a"), "--", "true"}, 1, "no rank was recorded"},
		{[]string{"record", "-o", filepath.Join(dir, "a"), "--", "sh", "-c", "exit 7"}, 7, "exit status 7"},
		{[]string{"record", "-o", text, "--", "true"}, 2, "is a file"},
		{[]string{"report", run, "-o", filepath.Join(dir, "a.pdf")}, 2, "name it .html"},
		{[]string{"report", run, filepath.Join(dir, "absent")}, 2, "no such file"},
		{[]string{"render", run, "-o", filepath.Join(dir, "a.png"), "--site", "absent.c:1"}, 2, "no call site"},
		{[]string{"info", text}, 2, "is no trace"},
		{[]string{"export", run, "-o", filepath.Join(dir, "a.csv")}, 2, ".otf2"},
		{[]string{"render", run, "-o", filepath.Join(dir, "a.png"), "--show-ranks", "2-9"}, 2, "has 0-3"},
	} {
		if result := runTrace(t, test.args...); result.Status != test.status || !strings.Contains(result.Stderr, test.says) {
			t.Errorf("%v: %+v", test.args, result)
		}
	}
}

func TestTheReportAcquitsOnlyOnAWholeTrace(t *testing.T) {
	run, export := filepath.Join(t.TempDir(), "run"), filepath.Join(t.TempDir(), "run.json")
	runTrace(t, "synth", "-o", run, "--ranks", "8", "--events", "2000", "--pattern", "balanced")
	if result := runTrace(t, "report", run); !strings.Contains(result.Stdout, "No rank is late") {
		t.Errorf("whole: %+v", result)
	}
	if err := os.Remove(filepath.Join(run, "rank-5.events")); err != nil {
		t.Fatal(err)
	}
	runTrace(t, "export", run, "-o", export)
	for _, path := range []string{run, export} {
		if out := runTrace(t, "report", path).Stdout; strings.Contains(out, "No rank is late") || !strings.Contains(out, "rank 5: the file is missing") {
			t.Errorf("%s: %s", path, out)
		}
	}
}

func TestComparingTwoRuns(t *testing.T) {
	dir := t.TempDir()
	before, after, page := filepath.Join(dir, "before"), filepath.Join(dir, "after"), filepath.Join(dir, "change.html")
	runTrace(t, "synth", "-o", before, "--ranks", "8", "--events", "2400", "--pattern", "balanced", "--late", "5")
	runTrace(t, "synth", "-o", after, "--ranks", "16", "--events", "4800", "--pattern", "balanced")
	result := runTrace(t, "report", before, after, "--json", "-o", page, "--ranks", "3")
	var c compare.Comparison
	if err := json.Unmarshal([]byte(result.Stdout), &c); err != nil || len(c.Waits) == 0 {
		t.Fatal(err, result)
	}
	// In each of 100 iterations, 6 of 8 ranks waited 3 ms in the sum.
	if w := c.Waits[0]; w.Function != "MPI_Allreduce" || w.Match != compare.Same || math.Abs(w.Change+0.225) > 0.01 || w.Before.CausedBy[0] != 5 {
		t.Errorf("the largest change is %+v", w)
	}
	html, _ := os.ReadFile(page)
	for _, text := range []string{string(html), runTrace(t, "report", before, after).Stdout} {
		if !strings.Contains(text, "MPI_Allreduce") || !strings.Contains(text, "numbers of ranks") {
			t.Errorf("the comparison reads %.2000s", text)
		}
	}
}

func TestTraceReportUnderMPI(t *testing.T) {
	run := filepath.Join(t.TempDir(), "run")
	runTrace(t, "synth", "-o", run, "--ranks", "600", "--events", "60000", "--pattern", "serial,balanced", "--late", "77")
	alone := runTrace(t, "report", run, "--json").Stdout
	spread := testenv.Output(t, testenv.OpenMPI.Launch(t, 4, testenv.OpenMPI.Oriel(t), "trace", "report", run, "--json"))
	if !strings.Contains(alone, `"critical_path"`) || !strings.Contains(spread, alone) {
		t.Errorf("on four ranks:\n%.1000s\nalone:\n%.1000s", spread, alone)
	}
}

func TestTraceRenderUnderMPI(t *testing.T) {
	dir := t.TempDir()
	run, alone, spread := filepath.Join(dir, "run"), filepath.Join(dir, "alone.gif"), filepath.Join(dir, "spread.gif")
	runTrace(t, "synth", "-o", run, "--ranks", "16", "--pattern", "serial")
	render := []string{"render", run, "--size", "200x150", "--frames", "9", "--only", "recv", "--from", "1ms", "-o"}
	runTrace(t, append(render, alone)...)
	testenv.Output(t, testenv.OpenMPI.Launch(t, 3, testenv.OpenMPI.Oriel(t), append(append([]string{"trace"}, render...), spread)...))
	a, _ := os.ReadFile(alone)
	if b, err := os.ReadFile(spread); err != nil || !bytes.Equal(a, b) {
		t.Error("the animation differs on three ranks", err)
	}
}

func TestCtrlCReachesARecordedLauncherOnce(t *testing.T) {
	testenv.Require(t, "gcc") // for the recorder
	// It has Python note every delivery of SIGINT, and prints their number once the first has had time to be repeated.
	const launcher = `
import os, select, signal, time
heard, hear = os.pipe()
os.set_blocking(hear, False)
signal.set_wakeup_fd(hear)
signal.signal(signal.SIGINT, lambda *_: None)
open("ready", "w").close()
select.select([heard], [], [])
time.sleep(0.2)
print("interrupts:", len(os.read(heard, 9)))`
	cmd := testenv.Command(t, testenv.Require(t, "script"), "-qec", `exec "$ORIEL" trace record -o run -- "$PYTHON" -c "$LAUNCHER"`, os.DevNull)
	cmd.Dir = t.TempDir()
	cmd.Env = append(cmd.Env, "SHELL=/bin/sh", "ORIEL="+testenv.NoMPI.Oriel(t), "PYTHON="+testenv.Python(t), "LAUNCHER="+launcher)
	keyboard, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	wait := testenv.Start(t, cmd)
	testenv.Await(t, "the launcher", func() bool { return exists(filepath.Join(cmd.Dir, "ready")) })
	if _, err := keyboard.Write([]byte{'C' - '@'}); err != nil {
		t.Fatal(err)
	}
	if result := wait(); !strings.Contains(result.Stdout, "interrupts: 1") {
		t.Errorf("got %+v", result)
	}
}
