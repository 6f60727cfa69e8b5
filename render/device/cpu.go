package device

import (
	"context"
	"errors"
	"fmt"

	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/composite"
	"github.com/oriel-hpc/oriel/kernels/surface"
	"github.com/oriel-hpc/oriel/kernels/volume"
)

type cpu struct {
	*composite.Loops
	backend kernels.Backend
}

func openCPU(backend kernels.Backend) (Device, error) {
	if !backend.Available() {
		return nil, fault.Inputf("this processor cannot run the %s back end; choose auto or one of %v", backend, kernels.Backends())
	}
	if backend != kernels.Go {
		if err := errors.Join(volume.Verify(backend), surface.Verify(backend), composite.Verify(backend)); err != nil {
			return nil, fmt.Errorf("the %s back end failed its start-up check (%w); choose another", backend, err)
		}
	}
	return cpu{composite.For(backend), backend}, nil
}

func (cpu) Volumes(ctx context.Context, layers []volume.Layer, threads int) (Volumes, error) {
	return volume.New(ctx, layers, threads)
}

func (c cpu) Draw(ctx context.Context, view *kernels.View, threads int, dst surface.Target, layers ...surface.Layer) error {
	return surface.Draw(ctx, c.backend, view, threads, dst, layers...)
}
