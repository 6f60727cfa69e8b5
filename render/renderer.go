package render

import (
	"context"
	"fmt"
	"sync"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/render/device"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Renderer draws on the executors of a runtime. It is safe for concurrent use.
type Renderer struct {
	cluster *data.Cluster
	backend string

	passedOver error // why "auto" did not take a GPU, on a machine that seems meant to have one
	explained  sync.Once
	overflowed sync.Once // the user is told once that a GPU is full
}

// New returns a renderer with the named back end. With "auto" or "", that is the
// fastest one that passes its start-up check on every executor.
func New(rt *promise.Runtime, backend string) (*Renderer, error) {
	cluster, err := data.NewCluster(rt)
	if err != nil {
		return nil, err
	}
	r := &Renderer{cluster: cluster}
	if r.backend, r.passedOver, err = device.Choose(context.Background(), cluster, backend); err != nil {
		cluster.Close()
		return nil, err
	}
	return r, nil
}

// Backend returns the name of the back end in use.
func (r *Renderer) Backend() string { return r.backend }

// ExplainBackend tells the runtime's Warn, once, why "auto" did not take the GPU. The first
// finished picture calls it, so that a run that fails on its input says nothing else.
func (r *Renderer) ExplainBackend() {
	if r.passedOver != nil {
		r.explained.Do(func() { r.cluster.Runtime.Warn(fmt.Sprintf("drawing on the CPU (%s): %v", r.backend, r.passedOver)) })
	}
}

func (r *Renderer) warnOfOverflow() {
	r.overflowed.Do(func() {
		r.cluster.Runtime.Warn("some data does not fit on its GPU, and is drawn by the CPU; more GPUs would make it faster")
	})
}

// Close removes the renderer's graphs from the executors. Close its steps first.
func (r *Renderer) Close() { r.cluster.Close() }
