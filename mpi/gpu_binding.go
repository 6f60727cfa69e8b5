//go:build mpi

package mpi

import (
	"cmp"
	"strconv"
	"strings"
)

// slurmBindsGPUs reports whether each task was given GPUs of its own. Slurm may then hide them from the
// other tasks, and MPI fails to open their memory.
func slurmBindsGPUs(getenv func(string) string) bool {
	// Before 23.11, srun's own options leave no other sign than that the task has fewer GPUs than its step.
	onNode, _ := strconv.Atoi(getenv("SLURM_GPUS_ON_NODE"))
	if own := getenv("SLURM_STEP_GPUS"); own != "" && strings.Count(own, ",")+1 < onNode {
		return true
	}
	// The first that is set decides, since an explicit binding overrides the one that a count for each task implies.
	binding := cmp.Or(
		gpuEntry(getenv("SLURM_TRES_BIND"), "+"), getenv("SLURM_GPU_BIND"),
		gpuEntry(getenv("SLURM_TRES_PER_TASK"), ","), getenv("SLURM_GPUS_PER_TASK"), getenv("SLURM_NTASKS_PER_GPU"))
	return binding != "" && !strings.HasSuffix(binding, "none")
}

// gpuEntry picks the GPUs out of a list of trackable resources, such as cpu=2,gres/gpu:a100=1.
func gpuEntry(list, separator string) string {
	for entry := range strings.SplitSeq(list, separator) {
		if name := strings.TrimLeft(strings.TrimPrefix(entry, "gres"), "/:"); strings.HasPrefix(name, "gpu:") || strings.HasPrefix(name, "gpu=") {
			return entry
		}
	}
	return ""
}
