package run_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
)

// hold is a command that records its process and waits for the file go. It is a grandchild of
// oriel in a process group of its own, as an MPI rank is.
const hold = `timeout 600 sh -c 'echo $$ > pid; until [ -e go ]; do sleep 0.02; done'`

func TestAnotherWayIsTakenAfterAFailure(t *testing.T) {
	t.Parallel()
	p := newProject(t, "; cc; echo broken >> cc; echo not here; exit 1\n; cc; true # time=2\n"+
		"; kit; touch kit\nkit; cc; echo good >> cc # time=5\ncc; app; cp cc app\n")
	r := p.run("app", "app cc cc:failed cc:failed kit")
	p.expect("app", "good")
	if log, _ := os.ReadFile(r.Operations[0].Log); string(log) != "not here\n" {
		t.Errorf("the log has %q", log)
	}
	p.run("app", "")
}

func TestFailureWithNoOtherWay(t *testing.T) {
	t.Parallel()
	p := newProject(t, "; a; touch a\na; b; echo half > b; echo out of luck >&2; test -e fixed\n; c, d; touch c\n")
	p.fail("b", 1, "no way to get b", "m.cm:2", "exit status 1", "| out of luck")
	p.expect("b", "absent")
	p.write("fixed", "")
	p.run("b", "b")
	p.fail("c", 1, "did not produce its output d")
	p.expect("c", "absent")
}

func TestWorkThatDoesNotDependOnAFailureGoesOn(t *testing.T) {
	t.Parallel()
	const model = "; bad; false # time=9\n; a; touch a\n; a.png; false\na; a.png; touch a.png\nbad, a.png; report; touch report\n" +
		"; other; touch other\n; unused; touch unused\nunused, absent; report; touch report\n"
	for flag, want := range map[string]string{"--fail-fast=false": "a a.png a.png:failed bad:failed other", "--fail-fast": "bad:failed"} {
		p := newProject(t, model)
		r := p.decode(testenv.Run(t, p.command("run", "report,other", "-j", "1", flag)), 1)
		if r.made() != want || !strings.Contains(r.Error, "no way to get report:") {
			t.Errorf("with %s it ran %q: %s", flag, r.made(), r.Error)
		}
	}
}

func TestANoBreakSpaceIsPointedOut(t *testing.T) {
	t.Parallel()
	newProject(t, ";\u00a0a;\u00a0touch\u00a0a\n").fail("a", 1, "no-break space")
}

func TestManyFailures(t *testing.T) {
	t.Parallel()
	p := newProject(t, "#define ALL\n#for i #in 1..150:\n; f%{[for][i]}; false\n; f%{[for][i]}; : > f%{[for][i]} # time=2\n"+
		"#define ALL %{[define][ALL]},f%{[for][i]}\n#endfor\n%{[define][ALL]}; all; ls f* | wc -l > all\n")
	if r := p.decode(testenv.Run(t, p.command("run", "all", "-j", "4")), 0); len(r.Operations) != 301 {
		t.Errorf("%d attempts", len(r.Operations))
	}
	p.expect("all", "150")
}

func TestOperationsShareTheCores(t *testing.T) {
	t.Parallel()
	// The first three can end only if they run together. The wide ones look for company.
	p := newProject(t, `#for i #in 1..3:
; a%{[for][i]}; touch busy.a%{[for][i]} met.%{[for][i]}; until [ $(ls met.* | wc -l) = 3 ]; do sleep 0.02; done; mv busy.a%{[for][i]} a%{[for][i]}
#endfor
#for cores #in 3,64:
; w%{[for][cores]}; touch busy.w%{[for][cores]}; sleep 0.1; echo busy.* $ORIEL_CORES > w%{[for][cores]}; rm busy.w%{[for][cores]} # cores=%{[for][cores]}
#endfor`)
	p.run("a1,a2,a3,w3,w64", "a1 a2 a3 w3 w64", "-j", "3")
	p.expect("w3", "busy.w3 3")
	p.expect("w64", "busy.w64 64")
}

func TestCommandLongerThanAnArgument(t *testing.T) {
	t.Parallel()
	p := newProject(t, "; n; echo "+strings.Repeat("x", 200_000)+" | wc -c > n")
	p.run("n", "n")
	p.expect("n", "200001")
}

const heldModel = "; a; echo a >> a\na; b; echo begun >> b; " + hold + "; echo ended >> b\nb; c; cat a b >> c\n"

func TestRerunAfterKill(t *testing.T) {
	t.Parallel()
	p := newProject(t, heldModel)
	cmd := p.command("run", "c")
	wait := testenv.Start(t, cmd)
	p.await("pid")
	p.must(cmd.Process.Kill())
	wait()
	if r := p.decode(testenv.Run(t, p.command("show", "c")), 0); r.made() != "b c" {
		t.Errorf("the plan is %s", r.made())
	}
	p.awaitEnd("pid")
	p.write("go", "")
	p.run("c", "b c")
	p.expect("c", "a begun ended")
	if kept, _ := filepath.Glob(p.path(".oriel/plan/unfinished-*/b")); len(kept) != 1 {
		t.Errorf("kept %v", kept)
	}
}

func TestPlainCommands(t *testing.T) {
	t.Parallel()
	p := newProject(t, "; a; bare a\n; b; absent b\n; c; holding\n")
	p.write("bin/bare", "echo no interpreter line > $1\n")
	p.write("bin/holding", "#!/bin/sh\n"+hold+"\n")
	p.env = []string{"PATH=" + p.path("bin") + ":/usr/bin:/bin"}
	p.run("a", "a")
	p.expect("a", "no interpreter line")
	p.fail("b", 1, "exit status 127", "not found")

	cmd := p.command("run", "c")
	wait := testenv.Start(t, cmd)
	p.await("pid")
	p.must(cmd.Process.Signal(syscall.SIGTERM))
	p.decode(wait(), 1)
	p.awaitEnd("pid")
}

func TestInterruptEndsCommands(t *testing.T) {
	t.Parallel()
	for name, model := range map[string]string{
		"plain":        heldModel,
		"exits with 0": "; a; touch a\na; b; trap 'exit 0' TERM; echo begun > b; " + hold + " & wait\n",
		"deaf":         "; a; touch a\na; b; trap '' TERM; echo begun > b; echo $$ > pid; while :; do sleep 0.1; done\n",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, model+"; b; touch b # time=9\n")
			cmd := p.command("run", "b")
			wait := testenv.Start(t, cmd)
			p.await("pid")
			p.must(cmd.Process.Signal(syscall.SIGINT))
			if r := p.decode(wait(), 1); r.made() != "a b:interrupted" || r.Error != "stopped by SIGINT" {
				t.Errorf("%+v", r)
			}
			p.awaitEnd("pid")
			p.expect("b", "absent")
		})
	}
}

func TestTwoRunsInOneFolder(t *testing.T) {
	t.Parallel()
	p := newProject(t, heldModel)
	first := testenv.Start(t, p.command("run", "b"))
	p.await("pid")
	cmd := p.command("run", "c")
	remarks, err := os.Create(p.path("remarks"))
	p.must(err)
	defer remarks.Close()
	cmd.Stderr = remarks
	p.must(cmd.Start())
	testenv.Await(t, "the second run to wait", func() bool { return strings.Contains(p.read("remarks"), "waiting for another run") })
	p.write("go", "")
	p.decode(first(), 0)
	p.must(cmd.Wait())
	p.expect("c", "a begun ended")
}

func TestRunInsideItsOwnFolderIsRefused(t *testing.T) {
	t.Parallel()
	p := newProject(t, "; a; touch a\n; b; '"+testenv.NoMPI.Oriel(t)+"' plan run --cm m.cm -o a\n")
	p.fail("b", 1, "it would wait for itself")
}
