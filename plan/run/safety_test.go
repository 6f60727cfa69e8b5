package run_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/oriel-hpc/oriel/internal/testenv"
	"github.com/oriel-hpc/oriel/plan"
	"github.com/oriel-hpc/oriel/plan/run"
)

// expectKept requires one file that was set aside, with this text.
func (p *project) expectKept(pattern, want string) {
	p.Helper()
	kept, _ := filepath.Glob(p.path(".oriel/plan/" + pattern))
	if len(kept) != 1 {
		p.Fatalf("%s matches %v", pattern, kept)
	}
	p.expect(strings.TrimPrefix(kept[0], p.dir), want)
}

func TestDataThatACommandMovedIsNeverDeleted(t *testing.T) {
	t.Parallel()
	p := newProject(t, "a; out; cat a > out; rm a; false\ndir; all; mkdir all; cat dir/b > all/b; rm dir/b; false\nc; raw; cat c > raw; rm c\nraw; last; cat raw > last; rm raw\n")
	for _, name := range []string{"a", "dir/b", "c"} {
		p.write(name, "my "+name)
	}
	p.fail("out", 1)
	p.expect("out", "absent")
	p.expectKept("unfinished-*/out", "my a")
	p.fail("all", 1)
	p.expectKept("unfinished-*/all/b", "my dir/b")

	p.run("last", "last raw")
	p.write("m.cm", "; last; echo new > last\n")
	p.run("last", "last")
	p.expectKept("replaced-*/last", "my c")
	p.write("m.cm", "; last; echo newer > last\n")
	p.run("last", "last")
	p.expectKept("replaced-*/last", "my c")
}

func TestAnOutputThatTheUserEditedIsTheirData(t *testing.T) {
	t.Parallel()
	p := newProject(t, "; draft; touch draft\ndraft; out; cat draft > out; rm draft; false\n")
	p.fail("out", 1)
	p.run("draft", "draft")
	p.write("draft", "my words")
	p.fail("out", 1)
	p.expectKept("unfinished-*/out", "my words")
}

func TestAMovedFileIsKeptThoughItIsNoInput(t *testing.T) {
	t.Parallel()
	p := newProject(t, "; out; mv mine out\n; copy; cp -p old copy\n")
	p.write("mine", "precious")
	p.write("old", "")
	p.must(os.Chtimes(p.path("old"), time.Time{}, time.Unix(1e9, 0)))
	if born := testenv.Output(t, testenv.Command(t, "stat", "--format=%W", p.path("mine"))); born == "0\n" {
		t.Skip("this file system does not say when files were created")
	}
	p.run("copy,out", "copy out")
	p.write("m.cm", "; out; touch out\n; copy; touch copy\n")
	p.run("copy,out", "copy out")
	p.expectKept("replaced-*/*", "precious")
}

func TestNothingIsDeletedThroughALinkThatACommandMade(t *testing.T) {
	t.Parallel()
	const link = "in; data/f, data; ln -s mine data; test ! -e broken\n"
	p := newProject(t, link)
	p.write("mine/f", "precious")
	p.write("in", "1")
	p.write("broken", "")
	p.fail("data/f", 1)
	p.must(os.Remove(p.path("broken")))
	p.run("data/f", "data/f")
	p.write("in", "2")
	p.run("data/f", "data/f")
	p.write("m.cm", "; data/f; echo new > data/f\n")
	p.fail("data/f", 2, "which oriel only linked to; delete data")
	p.expect("mine/f", "precious")
}

func TestWhatAFailedCommandLeftRunningCannotWriteLater(t *testing.T) {
	t.Parallel()
	for _, status := range []string{"1", "0"} {
		p := newProject(t, "; out; ("+hold+"; echo half > out) & until [ -s pid ]; do sleep 0.01; done; exit "+status+"\n")
		p.fail("out", 1)
		p.awaitEnd("pid")
		p.expect("out", "absent")
	}
}

func TestAFolderReachedThroughALink(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	p.write("far/deep/m.cm", "../in; ../deep/a; cat ../in > a\na; b; cp a b\n")
	p.write("far/in", "1")
	p.write("in", "not this one")
	p.must(os.Symlink("far/deep", p.path("near")))
	near := &project{T: t, dir: p.path("near")}
	near.run(near.path("b"), "a b")
	p.write("far/in", "2")
	near.run("b", "a b")
	near.expect("b", "2")
}

func TestAnInputFolderIsReadThroughItsLinks(t *testing.T) {
	t.Parallel()
	p := newProject(t, "case; out; cat case/mesh/f > out\n")
	p.write("case/settings", "")
	p.write("meshes/f", "1")
	for link, target := range map[string]string{"case/mesh": "../meshes", "meshes/case": "../case", "case/up": ".."} {
		p.must(os.Symlink(target, p.path(link)))
	}
	p.run("out", "out")
	p.write("unrelated", "")
	p.run("out", "")
	p.write("meshes/f", "2")
	p.run("out", "out")
}

func TestAWebOfLinksIsReadOnce(t *testing.T) {
	t.Parallel()
	const packages = 40
	p := newProject(t, "in; out; cat in/first/1/2/f > out\n")
	for i := range packages {
		p.write(fmt.Sprintf("store/%d/f", i), "1")
		for _, step := range []int{1, 2} {
			p.must(os.Symlink(fmt.Sprint("../", (i+step)%packages), p.path(fmt.Sprintf("store/%d/%d", i, step))))
		}
	}
	p.write("in/settings", "")
	p.must(os.Symlink("../store/0", p.path("in/first")))
	p.run("out", "out")
	p.run("out", "")
	p.write("store/3/f", "2")
	p.run("out", "out")
	p.expect("out", "2")
}

func TestAFileIsAsStaleAsTheFolderThatItCameIn(t *testing.T) {
	t.Parallel()
	p := newProject(t, "in; dir; mkdir dir; cp in dir/x\ndir/x; out; cp dir/x out\n")
	p.write("in", "1")
	p.run("dir", "dir")
	p.write("in", "2")
	p.fail("out", 2, "ask for its folder, dir, or add it to the outputs at")
	p.run("dir", "dir")
	p.run("out", "out")
	p.expect("out", "2")
	p.write("in", "3")
	p.fail("out", 2, "dir/x is no operation's output")
}

// silentQueue loses touch with a job that has begun to write.
type silentQueue struct{}

func (silentQueue) Run(_ context.Context, job run.Job) (string, error) {
	return "job 1", errors.Join(os.WriteFile(filepath.Join(job.Folder, "out"), nil, 0o666), unix.ETIMEDOUT)
}

func (silentQueue) Cancel(context.Context, string) error { return unix.ETIMEDOUT }

func TestNoOtherWayIsTakenWhileAJobMayStillWrite(t *testing.T) {
	t.Parallel()
	p := newProject(t, "; out; long # exec=slurm\n; out; touch out # time=2\n"+
		"; a; until test -e out; do sleep 0.02; done; touch a\na; b; touch b\n")
	model, err := plan.Load(p.path("m.cm"), plan.Options{})
	p.must(err)
	attempts, err := run.Run(t.Context(), plan.Problem{Model: model, Goals: []string{"out", "b"}}, run.Options{Queue: silentQueue{}})
	if len(attempts) != 3 || p.read("b") == "absent" || err == nil || !strings.Contains(err.Error(), "cannot make sure that the job has ended") {
		t.Errorf("tried %+v: %v", attempts, err)
	}
	if r := p.decode(testenv.Run(t, p.command("show", "out")), 0); r.made() != "out" {
		t.Errorf("the job's output counts as done: %+v", r)
	}
}

func TestALabelInACommentIsPointedOut(t *testing.T) {
	t.Parallel()
	p := newProject(t, "; a; touch a # exec=slurm for big runs\na; b; touch b # time = 5\nb; c; echo ' # time=5' > c\nc; d; touch d # time=5 #\n")
	said := testenv.Run(t, p.command("run", "d")).Stderr
	if !strings.Contains(said, "m.cm:1, where exec= is") || !strings.Contains(said, "m.cm:2, where time= is") || strings.Count(said, "no label") != 2 {
		t.Error(said)
	}
}
