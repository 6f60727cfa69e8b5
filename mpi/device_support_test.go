//go:build mpi

package mpi

import "testing"

func TestDeviceAddressesGoOnlyWhereEveryLayerTakesThem(t *testing.T) {
	ucx := layers{ucxVersion: 1_016_000, ucxHasCUDA: true}
	for _, c := range []struct {
		layers
		setting string
		want    bool
	}{
		{layers{}, "", true},
		{layers{switchedOff: true}, "", false},
		{layers{}, "SLURM_GPUS_PER_TASK=1", false},
		{layers{}, "PSM2_CUDA=1", false},
		{layers{ucxVersion: 1_012_000, ucxHasCUDA: true}, "", false},
		{layers{ucxVersion: 1_016_000}, "", false},
		{ucx, "", true},
		{ucx, "UCX_TLS=all", true},
		{ucx, "UCX_TLS=rc,sm,cuda_copy", true},
		{ucx, "UCX_TLS=^gdr_copy,cuda_ipc", true},
		{ucx, "UCX_TLS=rc,sm,self", false},
		{ucx, "UCX_TLS=rc,gdr_copy", false},
		{ucx, "UCX_TLS=^cuda", false},
	} {
		c.getenv = environment(c.setting)
		if c.reachDevice() != c.want {
			t.Errorf("%+v: got %v", c, !c.want)
		}
	}
}
