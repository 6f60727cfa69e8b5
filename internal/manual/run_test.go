package manual

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
)

// notRun lists the commands that are left out, and why.
var notRun = map[string]string{
	`^(mpirun .*)?oriel serve`:           "runs until it is stopped; the tests of server join one",
	`^pip install`:                       "changes the reader's Python; the tests of server install the package",
	`^spack `:                            "needs Spack",
	`^(scp|ssh) `:                        "needs another machine",
	`\./simulation`:                      "needs a code built with Catalyst; insitu's tests run one",
	`^\. .*/env.sh`:                      "needs an installation; internal/e2e makes one",
	`^module `:                           "needs a site's modules; internal/e2e loads oriel's",
	`^(GOAMD64=v3 )?go (test|generate) `: "is the tests' own work",
	`^oriel bench gpu`:                   "needs a GPU; cuda's tests run it on a test driver",
	`^oriel cancel \d+_`:                 "needs an array; slurm's tests cancel one",
}

// scaledDown is the only way in which the commands that run differ from the manual's, but for ids and paths.
var scaledDown = strings.NewReplacer(
	"--frames 900", "--frames 9", "--frames 1000", "--frames 10", "--events 100000000", "--events 200000",
	"--ranks 16384", "--ranks 64", "--size 1920x1080", "--size 480x270", "--size 1024x1024", "--size 128x128",
	"-np 16", "-np 4", "-np 9", "-np 3", "-np 8", "-np 3", "0-255", "0-3", "nodes = 2", "nodes = 1", "ranks = 8", "ranks = 3",
	// The tests of plan/run and internal/e2e run these in full.
	"plan run --cm examples/", "plan show --cm /path/to/oriel/examples/",
	"make ", "make -n -C /path/to/oriel ",
)

func TestTheManualRuns(t *testing.T) {
	site := newSite(t)
	pages := readPages(t, "README.md", "docs/*.md")
	pages = append(pages, readCommand(t, site.oriel).examplePages()...)

	var all []string
	for _, p := range pages {
		if len(p.blocks) == 0 {
			continue
		}
		for _, b := range p.blocks {
			all = append(all, b.commands()...)
		}
		t.Run(p.name(), func(t *testing.T) {
			t.Parallel()
			sh := site.login(t)
			if prepare := preparations[p.name()]; prepare != nil {
				prepare(t, sh)
			}
			for _, b := range p.blocks {
				sh.runBlock(t, b)
			}
		})
	}
	for pattern := range notRun {
		if !slices.ContainsFunc(all, regexp.MustCompile(pattern).MatchString) {
			t.Errorf("no command matches %s any more", pattern)
		}
	}
}

// preparations do what a page takes for granted, and run its excerpts of code.
var preparations = map[string]func(*testing.T, *shell){
	"plans.md":         func(t *testing.T, sh *shell) { sh.run(t, "rm app") },
	"README.md":        withoutJobFile,
	"jobs.md":          withoutJobFile,
	"oriel run --help": func(t *testing.T, sh *shell) { sh.run(t, "export SLURM_ARRAY_TASK_ID=0") },
	"install.md":       inOwnModule,
	"promises.md":      forGo,
	"filters.md":       inOwnModule,
	"data.md": func(t *testing.T, sh *shell) {
		sh.run(t, `python3 -c "import numpy as n; a = n.random.default_rng(1).random((200, 8)); n.save('atoms', a); n.save('strip', a)"`)
	},
	"oriel bench render --help": func(t *testing.T, sh *shell) { sh.run(t, "truncate -s 64M dense_256x256x256_float32.raw") },
	"lammps.md":                 withLAMMPSScript,
	"oriel lammps --help":       withLAMMPSScript,
	"streams.md": func(t *testing.T, sh *shell) {
		sh.run(t, fmt.Sprintf("cc /path/to/oriel/examples/insitu/stream.c -I%s/include -L%[1]s/lib -Wl,-rpath,%[1]s/lib -ladios2_c -lm -o stream", testenv.Conda(t, "adios2")))
	},
	"insitu.md": func(t *testing.T, sh *shell) {
		sh.write(t, "heat.py", framed(t, "heat.py", excerpt(t, "insitu.md", "python")))
		sh.write(t, "heat.f90", framed(t, "heat.f90", excerpt(t, "insitu.md", "fortran")))
		sh.run(t, `mpifort "$PREFIX"/share/oriel/fortran/oriel{.F90,_mpi.f90} heat.f90 $(pkg-config --libs oriel) -o fortran`)
		sh.run(t, "mpirun -np 1 ./fortran && mpirun -np 1 python3 heat.py")
	},
}

func withLAMMPSScript(t *testing.T, sh *shell) {
	testenv.Require(t, "lmp")
	sh.run(t, `sed 's/cells index .*/cells index 4/; s/steps index .*/steps index 50/' /path/to/oriel/examples/insitu/in.melt >in.melt`)
}

func withoutJobFile(t *testing.T, sh *shell) { sh.run(t, "rm job.toml") }

// forGo leaves no source in the folder but the reader's Go program, and gives Go the checksums that it would look up.
func forGo(t *testing.T, sh *shell) { sh.run(t, "rm *.c *.cpp && cp /path/to/oriel/go.sum .") }

func inOwnModule(t *testing.T, sh *shell) {
	forGo(t, sh)
	sh.write(t, "main.go", excerpt(t, "promises.md", "go"))
	sh.run(t, `sed 's|^module .*|module example.org/own|' /path/to/oriel/go.mod >go.mod`)
	sh.run(t, "go mod edit -require=github.com/oriel-hpc/oriel@v0.0.0 -replace=github.com/oriel-hpc/oriel=/path/to/oriel")
}

// fileName is a first line that says what a block is saved as.
var fileName = regexp.MustCompile(`^(?:#|//|!|/\*) (\w+\.\w+)(?: \*/)?\n`)

func (sh *shell) saveIfNamed(t *testing.T, b block) bool {
	named := fileName.FindStringSubmatch(b.text)
	if named != nil {
		sh.write(t, named[1], b.text)
	}
	return named != nil
}

func (sh *shell) runBlock(t *testing.T, b block) {
	if !sh.saveIfNamed(t, b) && b.language == "toml" {
		sh.runJob(t, scaledDown.Replace(b.text))
	}
	var output string
	for _, line := range b.commands() {
		if reason := whyNotRun(line); reason != "" {
			t.Logf("not run, since it %s: %s", reason, line)
		} else {
			output += sh.run(t, scaledDown.Replace(line))
		}
	}
	if b.language == "console" {
		compareOutput(t, b.text, output)
	}
	sh.finish(t)
}

func whyNotRun(line string) string {
	for pattern, reason := range notRun {
		if regexp.MustCompile(pattern).MatchString(line) {
			return reason
		}
	}
	return ""
}

// runJob runs a job file. An excerpt is given some data.
func (sh *shell) runJob(t *testing.T, text string) {
	if !strings.Contains(text, "[data]") {
		text += "[data]\npath = 'density.vti'\n"
	}
	sh.jobs++
	name := fmt.Sprintf("job-%d.toml", sh.jobs)
	sh.write(t, name, text)
	if strings.Contains(text, "[slurm]") {
		sh.run(t, "oriel submit --wait "+name)
		return
	}
	if strings.Contains(text, "heat.oriel") {
		sh.run(t, "ORIEL_WAIT=200 mpirun -np 2 ./heat &")
	}
	if strings.Contains(text, "melt.oriel") {
		sh.run(t, "ORIEL_WAIT=200 oriel lammps -- lmp -in in.melt &")
	}
	if strings.Contains(text, "waves.sst") {
		sh.run(t, "./stream 16 21 &")
	}
	listed := sh.run(t, "oriel run "+name)
	first, _, _ := strings.Cut(listed, "\n")
	if _, err := os.Stat(first); err != nil || !filepath.IsAbs(first) {
		t.Errorf("this job listed no picture, but %q:\n%s", listed, text)
	}
}

// compareOutput holds a transcript to what was printed, by the first word of each line, as values vary.
func compareOutput(t *testing.T, transcript, output string) {
	rest := output
	for line := range strings.Lines(transcript) {
		words := strings.Fields(line)
		if len(words) == 0 || words[0] == "$" || strings.ContainsAny(words[0], "0123456789") {
			continue
		}
		var found bool
		if _, rest, found = strings.Cut(rest, words[0]); !found {
			t.Fatalf("the manual shows %q, but the output is\n%s", line, output)
		}
	}
}
