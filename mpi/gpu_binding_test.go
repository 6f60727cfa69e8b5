//go:build mpi

package mpi

import (
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/internal/testenv"
)

// The variables are those that a task got from Slurm 24.11.5, apart from the other resources and 23.11's spelling.
func TestGPUBindingInLaterSlurms(t *testing.T) {
	const own, all = "SLURM_GPUS_ON_NODE=2 SLURM_STEP_GPUS=1 ", "SLURM_GPUS_ON_NODE=2 SLURM_STEP_GPUS=0,1 "
	for _, c := range []struct {
		options, env string
		bound        bool
	}{
		{"-c2 --gpus-per-node=2", all + "SLURM_GPUS_PER_NODE=2 SLURM_TRES_PER_TASK=cpu=2", false},
		{"-c2 --gpus-per-task=1", own + "SLURM_TRES_BIND=gres/gpu:per_task:1 SLURM_TRES_PER_TASK=cpu=2,gres/gpu=1", true},
		{"--tres-per-task=gres/gpu:1", own + "SLURM_TRES_BIND=gres/gpu:per_task:1 SLURM_TRES_PER_TASK=gres/gpu:1", true},
		{"--gpus-per-task=1 --gpu-bind=none", all + "SLURM_TRES_BIND=gres/gpu:none SLURM_TRES_PER_TASK=gres/gpu=1", false},
		{"--gpus-per-task=1 --gpu-bind=verbose,none", all + "SLURM_TRES_BIND=gres/gpu:verbose,none SLURM_TRES_PER_TASK=gres/gpu=1", false},
		{"--gpus=2 --gpu-bind=verbose,closest", all + "SLURM_GPUS=2 SLURM_TRES_BIND=gres/gpu:verbose,closest", true},
		{"--gpus=2 --gpu-bind=map_gpu:0,1", own + "SLURM_GPUS=2 SLURM_TRES_BIND=gres/gpu:map_gpu:0,1", true},
		{"--ntasks-per-gpu=1", own + "SLURM_NTASKS_PER_TRES=1 SLURM_TRES_BIND=gres/gpu:single:1", true},
		{"--ntasks-per-gpu=1 --gpu-bind=none", all + "SLURM_NTASKS_PER_GPU=1 SLURM_TRES_BIND=gres/gpu:none", false},
		{"--tres-bind with another resource", all + "SLURM_TRES_BIND=gres/gpu:closest+gres/nic:none", true},
		{"--tres-bind with another resource", all + "SLURM_TRES_BIND=gres/nic:closest+gres/gpu:none", false},
		{"--tres-bind of only another resource", all + "SLURM_TRES_BIND=gres/nic:closest SLURM_TRES_PER_TASK=gres/gpumem=4", false},
		{"23.11: -c2 --gpus-per-node=2", "SLURM_TRES_PER_TASK=cpu:2", false},
		{"23.11: -c2 --gpus-per-task=a100:1", "SLURM_TRES_PER_TASK=cpu:2,gres/gpu:a100:1", true},
	} {
		if got := slurmBindsGPUs(environment(c.env)); got != c.bound {
			t.Errorf("%s: bound is %v", c.options, got)
		}
	}
}

// Before 23.11, a task's variables depend on whether the job or its step was given the option.
func TestWhatTheInstalledSlurmTellsATask(t *testing.T) {
	t.Parallel()
	cluster := testenv.StartSlurm(t)
	task := func(command string) func(string) string {
		words := append(strings.Fields(command), "--output=0", "env")
		words = append([]string{words[0], "--quiet", "--nodes=1", "--ntasks=2"}, words[1:]...)
		return environment(testenv.Output(t, cluster.Command(t, words[0], words[1:]...)))
	}
	for command, bound := range map[string]bool{
		"srun -c2 --gpus-per-node=2":                      false,
		"srun --gpus-per-task=1":                          true,
		"srun --ntasks-per-gpu=1":                         true,
		"srun --gpus=2 --gpu-bind=map_gpu:0,1":            true,
		"salloc --gpus-per-task=1 srun":                   true,
		"salloc --gpus-per-task=1 --gpu-bind=none srun":   false,
		"salloc --gpus=2 --gpu-bind=closest srun":         true,
		"salloc --gpus-per-node=2 srun --gpus-per-task=1": true,
	} {
		if got := slurmBindsGPUs(task(command)); got != bound {
			t.Errorf("%s: bound is %v", command, got)
		}
	}
	for plugin, want := range map[string]string{"none": "srun", "pmix": "srun --mpi=pmix", "pmi2": "srun --mpi=pmi2", "cray_shasta": "srun --mpi=cray_shasta"} {
		if launch, _ := DetectLaunch(task("srun --mpi=" + plugin)); launch.Launcher != want || launch.Size != 2 {
			t.Errorf("--mpi=%s is taken for %+v", plugin, launch)
		}
	}
}
