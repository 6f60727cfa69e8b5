package slurm

import (
	"os"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/internal/fault"
)

// environment is the user's, less what would mislead Slurm's commands or a job that they submit.
func environment() []string {
	env := slices.DeleteFunc(os.Environ(), changesAnswers)
	if os.Getenv("SLURM_JOB_ID") != "" {
		env = slices.DeleteFunc(env, describesThisJob)
	}
	return env
}

// ownVariables are some that Slurm sets in a job, with the patterns that stand for them in the path of its log.
var ownVariables = map[string]string{"SLURM_JOB_ID": "%j", "SLURM_JOB_NAME": "%x", "SLURM_ARRAY_JOB_ID": "%A", "SLURM_ARRAY_TASK_ID": "%a"}

// JobVariables stands in for the environment of a job that is yet to be submitted, so that its paths can be checked.
func JobVariables(name string) (string, bool) {
	if pattern, own := ownVariables[name]; own {
		return pattern, true
	}
	return os.LookupEnv(name)
}

// logVariables is JobVariables for the log's path, in which a % from the environment must stay text.
func logVariables(name string) (string, bool) {
	value, set := JobVariables(name)
	if _, own := ownVariables[name]; own {
		return value, set
	}
	return literal(value), set
}

// changesAnswers matches the variables with which users filter or reshape what the commands print.
func changesAnswers(variable string) bool {
	return startsWithAny(variable, "SQUEUE_", "SCANCEL_", "SACCT_", "SINFO_", "SBATCH_WAIT=", "SBATCH_ERROR=", "SBATCH_ARRAY_INX=")
}

// describesThisJob matches the variables that Slurm sets in only some jobs or steps. sbatch would hand them on
// to a job submitted from this one, whose srun and ranks would take them for their own.
func describesThisJob(variable string) bool {
	if name, isSlurms := strings.CutPrefix(variable, "SLURM_"); isSlurms {
		return startsWithAny(name, "MEM_", "CPUS_PER_", "CPU_BIND", "CPU_FREQ", "TRES_", "GPU", "JOB_GPUS=", "NTASKS", "NPROCS=", "THREADS_PER_CORE=",
			"DIST", "OVERCOMMIT=", "STEP", "PTY_", "ARRAY_", "HET_", "RESTART_COUNT=", "EXPORT_ENV=", "TMPDIR=")
	}
	return startsWithAny(variable, "SRUN_CPUS_PER_TASK=", "SBATCH_MEM_BIND", "PMI_FD=", "PMI_RANK=", "PMI_SIZE=", "PMI_JOBID=",
		"PMIX_RANK=", "PMIX_NAMESPACE=", "PMIX_SERVER_")
}

func startsWithAny(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// chosenCluster is the cluster to which the environment sends sbatch's jobs, or "" for the local one.
// Left to themselves, the other commands would look for such a job's id on another.
func chosenCluster() (string, error) {
	for _, name := range []string{"SBATCH_CLUSTERS", "SLURM_CLUSTERS"} {
		switch cluster := os.Getenv(name); {
		case cluster == "all" || strings.Contains(cluster, ","):
			return "", fault.Inputf("%s is %q, but a job's id means something on one cluster only; name just one", name, cluster)
		case cluster != "":
			return cluster, nil
		}
	}
	return "", nil
}
