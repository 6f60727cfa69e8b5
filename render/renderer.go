package render

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/oriel-hpc/oriel/render/device"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Renderer draws on the executors of a runtime. It is safe for concurrent use.
type Renderer struct {
	rt      *promise.Runtime
	backend string

	noGPU      error // why "auto" fell back on the CPU
	explained  sync.Once
	overflowed sync.Once // a GPU, which the user is told of once

	mu     sync.Mutex
	graphs map[any]interface{ Close() } // each recorded when first wanted
}

// New returns a renderer with the named back end. With "auto" or "", that is the
// fastest one that passes its start-up check on every executor.
func New(rt *promise.Runtime, backend string) (*Renderer, error) {
	r := &Renderer{rt: rt, graphs: map[any]interface{ Close() }{}}
	candidates := []string{backend}
	if backend == "auto" || backend == "" {
		candidates = device.Names()
	}
	var err, noGPU error
	for _, r.backend = range candidates {
		_, err = tryBackend.run(context.Background(), r, r.backend)
		if err == nil && r.backend == device.CUDA {
			if noGPU = r.claimGPUs(context.Background()); noGPU != nil {
				err = fmt.Errorf("the cuda back end cannot run: %w; see 'oriel doctor', or choose auto", noGPU)
			}
		}
		if err == nil && !errors.As(noGPU, new(noDriver)) {
			r.noGPU = noGPU
		}
		if err == nil {
			return r, nil
		}
	}
	r.Close()
	return nil, err
}

var tryBackend = newErrand("render.tryBackend", func(_ *promise.Context, _ Part, name string) error {
	_, err := device.Named(name)
	return err
})

// Backend returns the name of the back end in use.
func (r *Renderer) Backend() string { return r.backend }

// ExplainBackend tells the runtime's Warn, once, why "auto" did not take the GPU. The first
// finished picture calls it, so that a run that fails on its input says nothing else.
func (r *Renderer) ExplainBackend() {
	if r.noGPU != nil {
		r.explained.Do(func() { r.rt.Warn(fmt.Sprintf("drawing on the CPU (%s): %v", r.backend, r.noGPU)) })
	}
}

// Close removes the renderer's graphs from the executors. Close its steps first.
func (r *Renderer) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, graph := range r.graphs {
		graph.Close()
	}
	clear(r.graphs)
}

// replay runs the graph that key names, and calls use with the promise of its result.
// If use fails, as when its context ends, what is left of the graph is cancelled.
func replay[P, R any](r *Renderer, key any, build func(*promise.Graph, promise.Promise[P]) promise.Promise[R], params P, use func(promise.Promise[R]) error) error {
	graph, err := recorded(r, key, build)
	if err != nil {
		return err
	}
	p := graph.Replay(params)
	defer r.rt.Release(p)
	if err := use(p); err != nil {
		r.rt.Cancel(p)
		return err
	}
	return nil
}

func recorded[P, R any](r *Renderer, key any, build func(*promise.Graph, promise.Promise[P]) promise.Promise[R]) (*promise.Recording[P, R], error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	// After the loss of an executor, all graphs are recorded afresh, so that they agree on the parts.
	key = [2]any{key, len(r.rt.Executors())}
	if graph, ok := r.graphs[key]; ok {
		return graph.(*promise.Recording[P, R]), nil
	}
	graph, err := promise.Record(r.rt, build)
	if err == nil {
		r.graphs[key] = graph
	}
	return graph, err
}
