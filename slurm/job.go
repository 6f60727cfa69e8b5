package slurm

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"text/template"

	"al.essio.dev/pkg/shellescape"

	"github.com/oriel-hpc/oriel/internal/launcher"
	"github.com/oriel-hpc/oriel/internal/setting"
	"github.com/oriel-hpc/oriel/jobs"
)

//go:embed job.sh.tmpl
var jobText string

var jobTemplate = template.Must(template.New("job").Funcs(template.FuncMap{
	"quote": shellescape.Quote,
	"words": shellescape.QuoteCommand,
}).Parse(jobText))

// Program is the oriel binary that is to run a job.
type Program struct {
	Path string // absolute
	MPI  launcher.MPI
}

// Submission is a checked job, on its way to the queue.
type Submission struct {
	job     *jobs.Job
	program Program
	frames  int
	view    bool
	// serve, unless nil, has the flags of 'oriel serve', which runs in the place of a job file. view is then set too.
	serve []string
}

// NewSubmission checks the job against its data and its output, so that it does not wait in the
// queue only to fail. With view, the job serves the viewer and writes no frames.
func NewSubmission(job *jobs.Job, program Program, view bool) (Submission, error) {
	sub := Submission{job: job, program: program, view: view}
	var part jobs.Part
	if sub.isArray() {
		part.Count = job.Slurm.Array
	}
	plan, err := job.Plan(part)
	if err != nil {
		return sub, err
	}
	sub.frames = plan.Frames()
	return sub, nil
}

// Script returns the job's batch script. The job file's text is part of it, so later edits to the
// file change nothing.
func (sub Submission) Script(ctx context.Context) (*Script, error) {
	s, err := sub.script(ctx)
	if err != nil {
		return nil, sub.job.Locate(err)
	}
	return s, nil
}

// badKey is bad input in one key of the [slurm] table.
func badKey(key, format string, args ...any) error {
	return &setting.Error{Key: "slurm." + key, Err: fmt.Errorf(format, args...)}
}

func (sub Submission) script(ctx context.Context) (*Script, error) {
	if _, err := jobs.ExpandOutput(sub.job.Slurm.Log, logVariables); err != nil {
		return nil, badKey("log", "%w", err)
	}
	size, err := sub.size()
	if err != nil {
		return nil, err
	}
	launch, err := sub.launch(ctx, size)
	if err != nil {
		return nil, err
	}
	s := &Script{comment: "Written by oriel submit."}
	if err := sub.addOptions(s, size); err != nil {
		return nil, err
	}
	if err := checkSetup(ctx, sub.job.Slurm.Setup); err != nil {
		return nil, err
	}
	var body strings.Builder
	err = jobTemplate.Execute(&body, map[string]any{
		"Job":      sub.job,
		"Modules":  strings.Fields(strings.Join(sub.job.Slurm.Modules, " ")),
		"Program":  sub.program.Path,
		"View":     sub.view,
		"Serve":    sub.serve,
		"Dir":      sub.logDir(),
		"Lines":    strings.Split(strings.TrimRight(strings.ReplaceAll(string(sub.job.Text), "\r\n", "\n"), "\n"), "\n"),
		"Before":   launch.before,
		"Launcher": launch.words,
		"Flags":    sub.flags(size),
		"Requeue":  sub.requeues(),
		"Array":    sub.isArray(),
	})
	s.body = body.String()
	return s, err
}

// checkSetup has bash read the commands, as the script holds them. A slip would otherwise show only after the wait in the queue.
func checkSetup(ctx context.Context, commands []string) error {
	for _, command := range commands {
		said, err := exec.CommandContext(ctx, "bash", "-n", "-O", "extglob", "-c", "{ "+command+"\n}").CombinedOutput()
		if err != nil && len(said) > 0 {
			complaint, _, _ := strings.Cut(string(said), "\n")
			return badKey("setup", "%q is not a whole shell command: %s", command, complaint)
		}
	}
	return nil
}

// size is what a job asks for, with the defaults filled in.
type size struct {
	nodes, ranks int
	cpus         int // per rank; 0 leaves it to Slurm
}

func (sub Submission) size() (size, error) {
	set := sub.job.Slurm
	s := size{set.Nodes, set.Ranks, set.CPUsPerRank}
	if s.ranks == 0 {
		s.ranks = max(s.nodes, 1) * max(set.GPUsPerNode, 1)
	}
	if s.nodes == 0 && s.ranks <= set.GPUsPerNode { // Slurm may spread the ranks, and would grant the GPUs on each node
		s.nodes = 1
	}
	switch {
	case min(set.Nodes, set.Ranks, set.CPUsPerRank, set.GPUsPerNode, set.Array, set.WarnSeconds) < 0:
		return s, &setting.Error{Key: "slurm", Err: errors.New("its numbers cannot be negative")}
	case s.ranks < s.nodes:
		return s, badKey("ranks", "%d is fewer than slurm.nodes, %d; ranks counts the whole job, not one node", s.ranks, s.nodes)
	case sub.program.MPI.Family == launcher.None && s.nodes > 1:
		return s, badKey("nodes", "%d need MPI, which this oriel was built without; use one node, or load an MPI and run 'make build'", s.nodes)
	case set.Array > sub.frames && !sub.view:
		return s, badKey("array", "%d tasks are too many, since the job has only %d frames to share out", set.Array, sub.frames)
	}
	return s, nil
}

func (sub Submission) isArray() bool { return sub.job.Slurm.Array > 1 && !sub.view }

func (sub Submission) requeues() bool {
	return !sub.view && (sub.job.Slurm.Requeue == nil || *sub.job.Slurm.Requeue)
}

// flags are oriel's own, as shell text.
func (sub Submission) flags(s size) []string {
	var flags []string
	if sub.program.MPI.Family == launcher.None {
		flags = append(flags, "--ranks "+strconv.Itoa(s.ranks))
	}
	// A rank that only coordinates would idle a whole node or GPU.
	if s.ranks > 1 && s.ranks <= max(s.nodes, 1)*max(sub.job.Slurm.GPUsPerNode, 1) {
		flags = append(flags, "--share-root")
	}
	if sub.isArray() {
		flags = append(flags, fmt.Sprintf(`--part "$SLURM_ARRAY_TASK_ID/%d/%d"`, sub.job.Slurm.Array, sub.frames))
	}
	return flags
}
