package run_test

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
)

// expectEntries requires exactly these names in a folder.
func (p *project) expectEntries(dir, want string) {
	p.Helper()
	entries, err := os.ReadDir(p.path(dir))
	p.must(err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if got := strings.Join(names, " "); got != want {
		p.Fatalf("%s holds %q, want %q", dir, got, want)
	}
}

const tidyState = "journal.jsonl lock logs sums"

func (p *project) expectPlan(goal, want string) {
	p.Helper()
	if r := p.decode(testenv.Run(p, p.command("show", goal)), 0); r.made() != want {
		p.Fatalf("the plan is %q, want %q", r.made(), want)
	}
}

func TestAFailedRebuildPutsTheLastGoodOutputsBack(t *testing.T) {
	t.Parallel()
	p := newProject(t, "in; log, dir, huge; cat in >> log; mkdir dir; cp in dir/f; grep -q good in && truncate -s 2G huge\n")
	p.write("in", "good")
	p.run("log", "log")
	for _, typo := range []string{"typo", "another"} {
		p.write("in", typo)
		kept := p.fail("log", 1).Operations[0].Kept
		if len(kept) != 2 {
			t.Fatalf("kept %v", kept)
		}
		p.expect(strings.TrimPrefix(kept[0], p.dir)+"/f", typo)
		p.expect(strings.TrimPrefix(kept[1], p.dir), typo)
		p.expect("log", "good")
		p.expect("dir/f", "good")
		p.expectPlan("huge", "log")
	}
	p.write("in", "good")
	p.run("log,dir,huge", "")
	p.write("in", "good again")
	p.run("log", "log")
	p.expect("log", "good again")
}

func TestASuccessfulRebuildLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	p := newProject(t, "in; dir; mkdir -p dir/sub; cp in dir/sub/f; chmod a-w dir/sub\ndir; dir/app; cp dir/sub/f dir/app\n")
	for _, text := range []string{"1", "2"} {
		p.write("in", text)
		p.run("dir/app", "dir dir/app")
		p.expectEntries(".oriel/plan", tidyState)
	}
	p.must(os.Chmod(p.path("dir/sub"), 0o777))
}

func TestAnOutputStaysStaleThoughTheFailedRebuildUsedUpItsInput(t *testing.T) {
	t.Parallel()
	p := newProject(t, "in; out; mv in out; grep -q good out\n")
	p.write("in", "good")
	p.run("out", "out")
	p.write("in", "typo")
	p.fail("out", 1)
	p.expect("out", "good")
	p.expectKept("unfinished-*/out", "typo")
	for range 2 { // The second run reads the journal as the first rewrote it.
		p.fail("out", 2, "in does not exist")
	}
}

func TestAnInterruptedRebuildPutsTheLastGoodOutputBack(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		p := newProject(t, "in; out; cat in >> out; grep -q good in || "+hold+"\n; other; touch other\n")
		p.write("in", "good")
		p.run("out", "out")
		p.write("in", "slow")
		cmd := p.command("run", "out")
		wait := testenv.Start(t, cmd)
		p.await("pid")
		p.must(cmd.Process.Signal(signal))
		wait()
		if signal == syscall.SIGKILL {
			p.run("other", "other")
		}
		p.expect("out", "good")
		p.expectKept("unfinished-*/out", "slow")
		p.expectPlan("out", "out")
	}
}

func TestAFileSavedInAnOutputFolderDuringARunIsKept(t *testing.T) {
	t.Parallel()
	for status, kept := range map[int]string{0: "replaced-*/dir/*", 1: "unfinished-*/dir/notes"} {
		p := newProject(t, "in; dir; mkdir dir; cp in dir/part; "+hold+"; grep -q 0 in\n")
		p.write("in", strings.Repeat("0", 1-status)+"1")
		wait := testenv.Start(t, p.command("run", "dir"))
		p.await("pid")
		p.write("dir/notes", "mine")
		p.write("go", "")
		p.decode(wait(), status)
		p.write("in", "0")
		p.run("dir", "dir")
		p.expectEntries("dir", "part")
		p.expectKept(kept, "mine")
	}
}

// Each case is a folder as a run of version 2 leaves it, when it is killed at some point of a rebuild.
func TestARebuildMayBeKilledAtAnyPoint(t *testing.T) {
	t.Parallel()
	const shelf = ".oriel/plan/previous-aaaaaaaaaa762069bc/out"
	for name, c := range map[string]struct {
		lines         int
		files         map[string]string
		want, planned string
	}{
		"before the move":  {3, map[string]string{"out": "old"}, "old", "out"},
		"after the move":   {3, map[string]string{shelf: "old"}, "old", "out"},
		"after the record": {4, map[string]string{shelf: "old", "out": "new"}, "new", ""},
	} {
		t.Run(name, func(t *testing.T) {
			journal, err := os.ReadFile("testdata/version2.jsonl")
			p := newProject(t, "in; out; cp in out\n; other; touch other\n")
			p.must(err)
			p.write(".oriel/plan/journal.jsonl", strings.Join(strings.SplitAfter(string(journal), "\n")[:c.lines], ""))
			p.write("in", "new")
			for file, text := range c.files {
				p.write(file, text)
			}
			p.run("other", "other")
			p.expect("out", c.want)
			p.expectPlan("out", c.planned)
			p.expectEntries(".oriel/plan", tidyState)
		})
	}
}
