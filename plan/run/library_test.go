package run_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
)

// copyExample makes an example's model the project's.
func (p *project) copyExample(files ...string) {
	for _, file := range files {
		text, err := os.ReadFile(testenv.Root("examples", "plans", file))
		p.must(err)
		_, base, _ := strings.Cut(file, "/")
		if strings.HasSuffix(base, ".cm") {
			base = "m.cm"
		}
		p.write(base, string(text))
	}
}

func TestLibraryFindsWhatIsInstalled(t *testing.T) {
	t.Parallel()
	testenv.Require(t, "g++")
	testenv.MPICH.Tool(t, "mpicc")
	p := newProject(t, `#include <toolchain>
%{[include][toolchain][cxx.ok, mpich.ok][PREFIX=./my opt][ROUTES=system]}, app.cpp; app; './my opt/bin/mpicxx' app.cpp -o app
app; said; './my opt/bin/mpirun' -n 2 ./app > said`)
	p.env = testenv.Env(t)
	p.write("app.cpp", "#include <cstdio>\nint main() { std::puts(\"hi\"); }\n")
	p.run("said", "app cxx.ok mpich.ok my opt/.oriel-library/provide.sh said")
	p.expect("said", "hi hi")
	p.run("said", "")
	p.must(os.RemoveAll(p.path("my opt")))
	if r := p.decode(testenv.Run(t, p.command("show", "cxx.ok")), 0); r.made() != "cxx.ok my opt/.oriel-library/provide.sh" {
		t.Errorf("without the prefix, the plan is %q", r.made())
	}
}

func TestLibraryInstallsWhatIsBroken(t *testing.T) {
	t.Parallel()
	testenv.Require(t, "apt-get")
	if address, _ := exec.Command("apt-get", "download", "--print-uris", "flex").Output(); len(address) == 0 {
		testenv.Missing(t, "apt has no package lists; run apt-get update")
	}
	p := newProject(t, "#define ROUTES system,debian\n#include <flex>\nflex.ok, words.l; words.c; opt/bin/flex -o words.c words.l\n")
	p.write("broken/flex", "#!/bin/sh\nexit 1\n")
	p.write("words.l", "%%\n[a-z]+ return 1;\n")
	p.env = []string{"PATH=" + p.path("broken") + ":" + os.Getenv("PATH")}
	p.run("words.c", "flex.ok flex.ok:failed opt/.oriel-library/provide.sh words.c")
	if !strings.Contains(p.read("words.c"), "yylex") {
		t.Error("flex made no scanner")
	}
}

func TestLibraryRefusesAnUnknownArchive(t *testing.T) {
	t.Parallel()
	p := newProject(t, "#define ROUTES source\n#define dyncall.source other.tar\n#include <dyncall>\n")
	p.write("other.tar", "something else")
	p.write("cxx.ok", "")
	p.fail("dyncall.ok", 1, "other.tar has the SHA-256", "define dyncall.sha256")
}

// Neither LuNA nor dyncall is packaged, so this builds a small project with the toolchain taken as given.
func TestLuNAExample(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	p.copyExample("luna/luna.cm")
	p.write("tree/Makefile", "all:\n\tmkdir bin\n\techo \"echo built with $$TOOLS\" > bin/luna\n\tchmod +x bin/luna\n")
	testenv.Output(t, testenv.Command(t, "tar", "-C", p.dir, "-czf", p.path("luna 6.tgz"), "tree"))
	const whole = "bison.ok boost.ok cxx.ok dyncall.ok flex.ok luna luna-source luna.env mpich.ok opt/.oriel-library/provide.sh toolchain.env"
	if r := p.decode(testenv.Run(t, p.command("show", "luna.env", "-D", "SOURCE=tree")), 0); r.made() != whole {
		t.Errorf("the plan is %s", r.made())
	}
	p.write("toolchain.env", "export TOOLS=these\n")
	p.run("luna.env", "luna luna-source luna-source:failed luna.env", "-D", "SOURCE=luna 6.tgz", "-D", "ROUTES=system")
	if said := testenv.Output(t, testenv.Command(t, "sh", "-c", `. "$0"; luna`, p.path("luna.env"))); said != "built with these\n" {
		t.Errorf("luna said %q", said)
	}
}

func testScalingExample(p *project) {
	p.copyExample("scaling/scaling.cm", "scaling/scene.toml", "scaling/report.awk")
	testenv.OpenMPI.Oriel(p) // so that the example finds Go's cache warm
	p.env = append(testenv.OpenMPI.BuildEnv(p), p.env...)
	flags := []string{"-D", "SOURCE=" + testenv.Root(), "-D", "RANKS=1,2", "-D", "PIXELS=64", "-D", "FRAMES=3", "-D", "ROUTES=system"}
	p.decode(testenv.Run(p, p.command("run", "out/report.html", flags...)), 0)
	page := p.read("out/report.html")
	if strings.Count(page, "<circle") != 4 || !strings.Contains(page, "<tr><td>2<td>") || strings.Contains(page, "nan") || p.read("out/ranks-2/frame-0000.png") == "absent" {
		p.Error(page)
	}
	if !strings.Contains(p.read("out/ranks-2.json"), `"transport":"mpi"`) {
		p.Error(p.read("out/ranks-2.json"))
	}
}
