package run

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/oriel-hpc/oriel/plan"
)

// Queue runs commands as batch jobs.
type Queue interface {
	// Run submits a job and waits for it to succeed. Even with an error it says where the job is, if it was submitted.
	// If ctx ends first, it cancels the job, and returns once that has ended.
	Run(ctx context.Context, job Job) (where string, err error)
	// Cancel ends any job of this name, and waits until it has ended.
	Cancel(ctx context.Context, name string) error
}

// Job is a shell command for a Queue.
type Job struct {
	Name, Folder, Script string
	plan.Placement
	Log io.Writer
}

// coresVariable tells a command how many cores it has.
const coresVariable = "ORIEL_CORES"

// execute runs an operation's command with its executor, and says where that was.
func (s *session) execute(ctx context.Context, op *plan.Operation, c *claim, log *os.File) (where string, err error) {
	cores := coresVariable + "=" + strconv.Itoa(op.Cores)
	p := process{script: op.Command, env: append(slices.Clip(s.env), cores), stdout: log, stderr: log}
	p.check = func() error { return s.checkOutputs(op) }
	switch op.Exec {
	case plan.SSH:
		return op.Host, s.awaitOutputs(ctx, op, s.runRemotely(ctx, op, log))
	case plan.MPI:
		return s.host, s.launch(ctx, op, c.scratch(), p)
	case plan.Slurm:
		script := fmt.Sprintf("export %s %s=%s; %s", cores, lockVariable, shellescape.Quote(s.Folder), strict(op.Command))
		where, err = s.Queue.Run(ctx, Job{c.Job, s.Folder, script, op.Placement, log})
		return where, s.awaitOutputs(ctx, op, err)
	}
	p.script = strict(p.script)
	return s.host, s.warden.run(ctx, p)
}

// awaitOutputs passes on a command's failure, or gives a network file system a few seconds to show what another host wrote.
func (s *session) awaitOutputs(ctx context.Context, op *plan.Operation, failure error) error {
	if failure != nil {
		return failure
	}
	for deadline := time.Now().Add(5 * time.Second); ; {
		s.refresh(op.Outputs)
		if err := s.checkOutputs(op); err == nil || time.Now().After(deadline) {
			return err
		}
		if err := pause(ctx, 200*time.Millisecond); err != nil {
			return err
		}
	}
}

// scratch is the folder for an MPI launcher's own files.
func (c *claim) scratch() string { return filepath.Join(os.TempDir(), "oriel-"+fileName(c.Tag)) }

// leadingAssignment matches a command such as OMP_NUM_THREADS=2 ./app, whose first word a launcher would take for the program.
var leadingAssignment = regexp.MustCompile(`^[A-Za-z_]\w*=`)

// launch puts the MPI launcher before the command, inside the one shell.
func (s *session) launch(ctx context.Context, op *plan.Operation, scratch string, p process) error {
	launcher, err := s.launcher()
	if err != nil {
		return err
	}
	// Two of Open MPI's launchers race to make and remove a common folder.
	if err := os.Mkdir(scratch, 0o700); err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	// Open MPI would bind every launch to the same first cores, and refuse more ranks than cores.
	// These come first, so that the user's own settings win.
	p.env = append([]string{
		"OMPI_MCA_hwloc_base_binding_policy=none", "PRTE_MCA_hwloc_default_binding_policy=none",
		"OMPI_MCA_rmaps_base_oversubscribe=1", "PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe",
		"OMPI_MCA_orte_tmpdir_base=" + scratch, "PRTE_MCA_prte_tmpdir_base=" + scratch,
	}, p.env...)
	if leadingAssignment.MatchString(p.script) {
		p.script = "env " + p.script
	}
	p.script = strict(fmt.Sprintf("%s -n %d %s", launcher, op.Cores, p.script))
	return s.warden.run(ctx, p)
}

func (s *session) launcher() (string, error) {
	if s.Launcher != "" {
		return s.Launcher, nil
	}
	for _, name := range []string{"mpirun", "mpiexec"} {
		if _, err := exec.LookPath(name); err == nil {
			return name, nil
		}
	}
	return "", errors.New("neither mpirun nor mpiexec is on PATH; load an MPI, or give --launcher")
}
