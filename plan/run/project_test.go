package run_test

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
)

// project is a folder with a model, m.cm, on which tests use the real binary.
type project struct {
	*testing.T
	dir string
	env []string
}

func newProject(t *testing.T, model string) *project {
	p := &project{T: t, dir: filepath.Join(t.TempDir(), "my проект")}
	p.write("m.cm", model)
	return p
}

func (p *project) path(name string) string { return filepath.Join(p.dir, name) }

func (p *project) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *project) write(name, text string) {
	p.Helper()
	p.must(errors.Join(os.MkdirAll(filepath.Dir(p.path(name)), 0o777), os.WriteFile(p.path(name), []byte(text), 0o777)))
}

// read gives a file's words on one line, or "absent".
func (p *project) read(name string) string {
	data, err := os.ReadFile(p.path(name))
	if err != nil {
		return "absent"
	}
	return strings.Join(strings.Fields(string(data)), " ")
}

func (p *project) expect(name, want string) {
	p.Helper()
	if got := p.read(name); got != want {
		p.Fatalf("%s is %q, want %q", name, got, want)
	}
}

func (p *project) await(name string) {
	p.Helper()
	testenv.Await(p, name, func() bool { return p.read(name) != "absent" && p.read(name) != "" })
}

// awaitEnd waits until the process whose id is in a file has ended.
func (p *project) awaitEnd(pidFile string) {
	p.Helper()
	testenv.Await(p, "the end of "+pidFile, func() bool { return !p.alive(pidFile) })
}

func (p *project) alive(pidFile string) bool {
	state, _ := exec.Command("ps", "-o", "stat=", "-p", p.read(pidFile)).Output() // fails if there is no such process
	return len(state) > 0 && !strings.Contains(string(state), "Z")
}

// command starts outside the model's folder, as users may.
func (p *project) command(verb, goal string, flags ...string) *exec.Cmd {
	args := append([]string{"plan", verb, "--json", "--cm", p.path("m.cm"), "-o", goal}, flags...)
	cmd := testenv.Command(p, testenv.NoMPI.Oriel(p), args...)
	cmd.Env = append(cmd.Env, p.env...)
	return cmd
}

type report struct {
	Error      string
	Cost       float64
	Optimal    bool
	Operations []struct {
		Inputs, Outputs, Kept      []string
		Command, State, Where, Log string
	}
}

func (p *project) decode(result testenv.Result, status int) (r report) {
	p.Helper()
	if result.Status != status {
		p.Fatalf("status %d, want %d\n%s%s", result.Status, status, result.Stdout, result.Stderr)
	}
	p.must(json.Unmarshal([]byte(result.Stdout), &r))
	return r
}

// made lists the first output of each operation, marking those that did not succeed.
func (r report) made() string {
	var names []string
	for _, op := range r.Operations {
		if name := op.Outputs[0]; op.State == "done" || op.State == "" {
			names = append(names, name)
		} else {
			names = append(names, name+":"+op.State)
		}
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

// run expects success, by exactly these operations.
func (p *project) run(goal, want string, flags ...string) report {
	p.Helper()
	result := testenv.Run(p, p.command("run", goal, flags...))
	r := p.decode(result, 0)
	if r.made() != want {
		p.Fatalf("ran %q, want %q\n%s", r.made(), want, result.Stderr)
	}
	return r
}

// fail expects an exit status, and an error with all of the phrases.
func (p *project) fail(goal string, status int, phrases ...string) report {
	p.Helper()
	r := p.decode(testenv.Run(p, p.command("run", goal)), status)
	for _, phrase := range phrases {
		if !strings.Contains(r.Error, phrase) {
			p.Fatalf("the error lacks %q:\n%s", phrase, r.Error)
		}
	}
	return r
}
