package run_test

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/oriel-hpc/oriel/internal/testenv"
)

const chain = "in; a; cat in >> a\na; b; touch b\nb, a; d/é c; cat a >> 'd/é c'\n"

func TestShow(t *testing.T) {
	p := newProject(t, "in; mid; x # time=2\nmid; out; y # memory=9\nin; out; z # time=5 memory=4\n")
	p.write("in", "")
	for flag, want := range map[string]struct {
		cost float64
		made string
	}{"--core=time": {3, "mid out"}, "-c=memory": {4, "out"}} {
		if r := p.decode(testenv.Run(t, p.command("show", "out", flag)), 0); r.Cost != want.cost || r.made() != want.made || !r.Optimal {
			t.Errorf("%s: %+v", flag, r)
		}
	}
	p.decode(testenv.Run(t, p.command("show", "oot", "--graph", p.path("g.svg"))), 2)
	if entries, _ := os.ReadDir(p.dir); len(entries) != 3 || !strings.Contains(p.read("g.svg"), "No plan for oot") {
		t.Errorf("the folder holds %v", entries)
	}
}

func TestFinishedWorkIsReusedUntilStale(t *testing.T) {
	t.Parallel()
	p := newProject(t, chain)
	p.write("in", "1")
	p.run("d/é c", "a b d/é c")
	p.run("d/é c", "")

	p.write("in", "1")
	p.write("m.cm", strings.Replace(chain, "touch b", "touch b # time=5", 1))
	p.run("d/é c", "")

	info, err := os.Stat(p.path("in"))
	p.must(err)
	p.write("in", "2")
	p.must(os.Chtimes(p.path("in"), info.ModTime(), info.ModTime()))
	p.run("b", "a b")
	p.run("d/é c", "d/é c")
	p.expect("d/é c", "2")

	// b comes out the same, but a marker may stand for anything.
	p.write("m.cm", strings.Replace(chain, "touch b", ": > b", 1))
	p.run("d/é c", "b d/é c")

	p.must(os.Remove(p.path("a")))
	p.run("d/é c", "")
	p.write("in", "3")
	p.run("d/é c", "a b d/é c")
	p.expect("d/é c", "3")

	moved := p.dir + " moved"
	p.must(os.Rename(p.dir, moved))
	p.dir = moved
	p.run("d/é c", "")
}

func TestLargeAndLinkedInputs(t *testing.T) {
	t.Parallel()
	p := newProject(t, "big; link; ln -s big link\nlink; size; wc -c < link > size\nsrc; list; cat src/* > list\n")
	p.write("big", strings.Repeat("x", 5<<20))
	p.write("src/a", "1")
	p.run("size,list", "link list size")
	p.run("size,list", "")
	p.must(os.Chtimes(p.path("big"), time.Time{}, time.Unix(1e9, 0)))
	p.run("size,list", "")
	p.overwrite("big", "y")
	p.write("src/b", "2")
	p.run("size,list", "link list size")
	p.expect("list", "12")
}

func TestAnInputThatComesOutDifferentlyUnsettlesItsResults(t *testing.T) {
	t.Parallel()
	p := newProject(t, "; a; echo $$ > a\na; b; cp a b\na, b; same; cmp a b && touch same\n")
	p.run("b", "a b")
	p.must(os.Remove(p.path("a")))
	p.run("same", "a b same")
	p.run("same", "")

	// Here a comes out differently by another way, while c is being made from the old b.
	p = newProject(t, "; a; test ! -e broken && echo 1 > a\n; a; echo 2 > a # time=2\na; b; cp a b\n"+
		"b; c; cp b c; until grep -q 2 a; do sleep 0.02; done\n")
	p.run("b", "a b")
	p.must(os.Remove(p.path("a")))
	p.write("broken", "")
	p.run("a,c", "a a:failed b c c", "-j", "2")
	p.expect("c", "2")
}

func TestSharedOutputsAndCyclesSettle(t *testing.T) {
	t.Parallel()
	p := newProject(t, "in; x, y; echo 1 >> x; cp in y\ny; z, x; echo 2 >> x; cp y z\nx, z; r; cat x z > r\n"+
		"r; r.gz; gzip -k r\nr.gz; r; gunzip -k r.gz\n")
	p.write("in", "i")
	p.run("r.gz", "r r.gz x z")
	p.expect("r", "2 i")
	p.must(os.Remove(p.path("r")))
	p.must(os.Remove(p.path("z")))
	if r := p.run("r", "r"); !strings.HasPrefix(r.Operations[0].Command, "gunzip") {
		t.Error(r)
	}
	p.run("r,r.gz", "")
	p.write("in", "j")
	p.run("r", "r x z")
	p.expect("r", "2 j")
}

func TestUsersFilesAreKept(t *testing.T) {
	t.Parallel()
	p := newProject(t, chain+"; notes, index; echo new > notes; touch index\n")
	p.write("notes", "mine")
	p.fail("index", 2, "would write over notes, which oriel did not make")
	p.expect("notes", "mine")

	p.write("in", "1")
	p.run("d/é c", "a b d/é c")
	p.write("a", "edited")
	p.run("d/é c", "b d/é c")
	p.expect("d/é c", "edited")
	p.write("in", "2")
	p.fail("d/é c", 2, "would write over a, which has changed since oriel made it")
	p.expect("a", "edited")
}

func TestOutputsWithoutAJournalAreJudgedByTheirDates(t *testing.T) {
	t.Parallel()
	p := newProject(t, "src; a; cat src/in > a\na; b; cp a b\nb; c; cp b c\nb; b.gz; gzip -k b\nb.gz; b; gunzip -k b.gz\nsrc; dir; cp -R src dir\n")
	date := func(name string, day int64) {
		p.must(os.Chtimes(p.path(name), time.Time{}, time.Unix(1e9+86400*day, 0)))
	}
	for day, name := range []string{"src/in", "a", "b", "b.gz"} {
		p.write(name, "old")
		date(name, int64(day))
	}
	p.run("c", "c")

	p.write("src/in", "new")
	p.fail("a", 2, "which is older than src")
	p.must(os.Remove(p.path("a")))
	p.fail("c", 2, "write over b, which oriel did not make, and which is older than src")
	p.expect("b", "old")
	date("src/in", 1)
	p.run("c", "")

	p.must(os.Mkdir(p.path("dir"), 0o777))
	p.run("dir", "dir")
	p.expect("dir/in", "new")
}

func TestFoldersAsOutputs(t *testing.T) {
	t.Parallel()
	p := newProject(t, "in; dir; mkdir dir; cp in dir/one; cp in dir/two\ndir; dir/sub/app; cat dir/one >> dir/sub/app\n; dir/stray; touch dir/stray\n")
	p.write("in", "1")
	p.fail("dir/stray", 1, "it writes inside dir, which another operation makes")
	p.run("dir/sub/app", "dir dir/sub/app")
	p.run("dir/sub/app", "")
	p.must(os.Remove(p.path("dir/two")))
	p.run("dir", "dir")
	p.write("in", "2")
	p.run("dir/sub/app", "dir dir/sub/app")
	p.expect("dir/sub/app", "2")

	p.write("dir/sub/mine", "mine")
	p.run("dir/sub/app", "")
	p.write("in", "3")
	p.fail("dir/sub/app", 2, "would write over dir")
	p.expect("dir/sub/mine", "mine")
}

func TestVersion1JournalOpensWhole(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	p.must(os.RemoveAll(p.dir))
	p.must(os.CopyFS(p.dir, os.DirFS("testdata/version1")))
	journal, err := os.ReadFile(p.path("journal.jsonl"))
	p.must(err)
	p.write(".oriel/plan/journal.jsonl", string(journal)+`{"finished":{"id":4,"ope`)
	p.run("last", "last")
	p.expect("last", "one whole")
	p.expectKept("unfinished-*/last", "one")
	p.write("in", "two\n")
	p.run("last", "copy dir last")

	p.write(".oriel/plan/journal.jsonl", `{"oriel_plan_journal":3}`+"\n")
	p.fail("last", 2, "has version 3")
}

// overwrite changes a file's first byte, and keeps its size and date.
func (p *project) overwrite(name, letter string) {
	p.Helper()
	info, err := os.Stat(p.path(name))
	p.must(err)
	file, err := os.OpenFile(p.path(name), os.O_WRONLY, 0)
	p.must(err)
	_, err = file.WriteString(letter)
	p.must(errors.Join(err, file.Close(), os.Chtimes(p.path(name), info.ModTime(), info.ModTime())))
}

func TestLargeInputChangedWithSizeAndDateKept(t *testing.T) {
	t.Parallel()
	p := newProject(t, "large, huge; out; head -c 1 large >> out; head -c 1 huge >> out\n")
	for name, size := range map[string]int64{"large": 5 << 20, "huge": 2 << 30} {
		p.write(name, "a")
		p.must(os.Truncate(p.path(name), size))
	}
	p.run("out", "out")
	testenv.Await(t, "a cached sum", func() bool {
		p.run("out", "")
		notes, _ := os.ReadDir(p.path(".oriel/plan/sums"))
		return len(notes) == 1
	})
	p.run("out", "")
	p.overwrite("large", "b")
	p.run("out", "out")
	p.overwrite("huge", "c")
	p.run("out", "out")
	p.expect("out", "bc")
	p.overwrite("large", "b")
	p.run("out", "")
}

func TestLargeOutputEditedWithSizeAndDateKeptIsNotRemoved(t *testing.T) {
	t.Parallel()
	p := newProject(t, "in; out; head -c 5000000 /dev/zero > out\n")
	p.write("in", "1")
	p.run("out", "out")
	p.overwrite("out", "x")
	p.write("in", "2")
	p.fail("out", 2, "has changed since oriel made it")
}
