// Package slurm writes batch scripts, submits them, and follows them in the queue.
//
// It drives Slurm's own commands, needs no accounting database, and passes Slurm's refusals on word
// for word. Users' text reaches a script only as quoted words; what cannot be quoted is refused.
package slurm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// callTimeout bounds one command. Slurm's own timeouts are shorter, and explain themselves.
const callTimeout = 5 * time.Minute

// reply is what one of Slurm's commands printed.
type reply struct{ stdout, stderr string }

// call runs one of Slurm's commands. If that fails, the error's text is the command's own.
func call(ctx context.Context, stdin, program string, args ...string) (reply, error) {
	limited, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(limited, program, args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), changesAnswers)
	if os.Getenv("SLURM_JOB_ID") != "" {
		cmd.Env = slices.DeleteFunc(cmd.Env, describesThisJob)
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	err := cmd.Run()
	r := reply{stdout.String(), strings.TrimSpace(stderr.String())}
	switch {
	case err == nil:
		return r, nil
	case ctx.Err() != nil:
		return r, ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return r, fmt.Errorf("%w; run this on the cluster's login node, with Slurm's module loaded", err)
	case r.stderr != "":
		return r, errors.New(r.stderr)
	}
	return r, fmt.Errorf("%s: %w", program, err)
}

// changesAnswers matches the variables with which users filter or reshape what the commands print.
func changesAnswers(variable string) bool {
	return startsWithAny(variable, "SQUEUE_", "SCANCEL_", "SACCT_", "SINFO_", "SBATCH_WAIT=", "SBATCH_ERROR=", "SBATCH_ARRAY_INX=")
}

// describesThisJob matches the variables that Slurm sets in only some jobs or steps. sbatch would hand them on
// to a job submitted from this one, whose srun and ranks would take them for their own.
func describesThisJob(variable string) bool {
	name, ours := strings.CutPrefix(variable, "SLURM_")
	return ours && startsWithAny(name, "MEM_", "CPUS_PER_", "CPU_BIND", "TRES_", "GPU", "NTASKS", "NPROCS=", "THREADS_PER_CORE=",
		"DISTRIBUTION=", "STEP", "PTY_", "ARRAY_", "RESTART_COUNT=", "EXPORT_ENV=", "TMPDIR=")
}

func startsWithAny(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}
