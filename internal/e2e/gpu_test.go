package e2e

import (
	"strings"
	"testing"

	"github.com/oriel-hpc/oriel/cuda/cudatest"
	"github.com/oriel-hpc/oriel/internal/testenv"
)

func TestCommandsWithAGPU(t *testing.T) {
	t.Parallel()
	oriel := testenv.NoMPI.Oriel(t)
	const composite, gpu = "bench composite --size 64x48 --frames 1 --ranks 3", "bench gpu --points 20 --particles 99 --size 40x30 --frames 1"
	for _, c := range []struct {
		settings, command string
		status            int
		want              []string
	}{
		{"FAKE_CUDA_DEVICES=3 CUDA_VISIBLE_DEVICES=2,1 FAKE_CUDA_OLD=1", "doctor", 0, []string{
			"GPU 0 (oriel test driver, not a GPU) passed the start-up check; nvidia-smi's 0, with 48 GiB of 64 GiB free",
			"compute capability 6.0, and 7.0 is the least that will do; nvidia-smi's 1", "is not visible to this process; nvidia-smi's 2",
		}},
		{"FAKE_CUDA_WRONG=drawSlice:1", "doctor", 0, []string{"failed the start-up check", "of a slice"}},
		{"", composite + " --mode z --cover 0.5", 0, []string{"cuda, 3 ranks"}},
		{"", composite + " --mode blend", 0, []string{"cuda, 3 ranks"}},
		{"CUDA_VISIBLE_DEVICES=", composite, 0, []string{"oriel: drawing on the CPU", "CUDA_ERROR_NO_DEVICE"}},
		{"CUDA_VISIBLE_DEVICES=", composite + " --backend cuda", 1, []string{"the cuda back end cannot run"}},
		{"", gpu + " --ranks 2", 0, []string{"| 2 | spheres |", "| 2 | series |"}},
		{"FAKE_CUDA_WRONG=drawSpheres:3", gpu, 1, []string{"in the spheres scene"}},
	} {
		cmd := testenv.Command(t, oriel, strings.Fields(c.command)...)
		cmd.Dir = t.TempDir()
		cmd.Env = append(cmd.Env, cudatest.Env(t, strings.Fields(c.settings)...)...)
		r := testenv.Run(t, cmd)
		for _, want := range c.want {
			if said := r.Stdout + r.Stderr; r.Status != c.status || strings.Count(said, want) != 1 {
				t.Errorf("%s oriel %s: want status %d and %q once; got %d and\n%s", c.settings, c.command, c.status, want, r.Status, said)
			}
		}
	}
}
