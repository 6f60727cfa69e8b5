package device

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/oriel-hpc/oriel/cuda"
	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/internal/fault"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/composite"
	"github.com/oriel-hpc/oriel/kernels/shade"
	"github.com/oriel-hpc/oriel/kernels/surface"
	"github.com/oriel-hpc/oriel/kernels/volume"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// names lists every back end, whether or not it works here, fastest first.
var names = []string{CUDA, string(kernels.AVX512), string(kernels.AVX2), string(kernels.Go)}

// Choose returns the named back end once it has passed its start-up check on every executor. For "auto" or "" it
// returns the fastest that does, and why that is not a GPU if the machines seem meant to have one.
func Choose(ctx context.Context, c *data.Cluster, name string) (backend string, passedOver, err error) {
	candidates := []string{name}
	if name == "auto" || name == "" {
		candidates = names
	} else if !slices.Contains(names, name) {
		return "", nil, fault.Inputf("there is no back end %q; choose auto, %s", name, strings.Join(names, ", "))
	}
	for _, backend = range candidates {
		if _, err = checkHost.Run(ctx, c, backend); err == nil && backend == CUDA {
			expected, noGPU := claimGPUs(ctx, c)
			if noGPU != nil {
				err = fmt.Errorf("the cuda back end cannot run: %w; see 'oriel doctor', or choose auto", noGPU)
			}
			if expected {
				passedOver = noGPU
			}
		}
		if err == nil {
			return backend, passedOver, nil
		}
	}
	return "", nil, err
}

// CheckAhead starts this process's check of the back end that [Choose] is likeliest to take, and does not wait for it.
func CheckAhead() {
	go func() { _, _ = Host(string(kernels.Backends()[0])) }() // Choose gets the same answer
}

var checkHost = data.NewBroadcast("device.check", func(_ *promise.Context, _ data.Part, backend string) error {
	_, err := Host(backend)
	return err
})

// Host returns the instruction set on which a back end does the CPU's work, or says why this processor cannot.
// Beside a GPU that is the fastest one which passes its check.
func Host(backend string) (host kernels.Backend, err error) {
	candidates := []kernels.Backend{kernels.Backend(backend)}
	if backend == CUDA {
		candidates = kernels.Backends()
	}
	for _, host = range candidates {
		check, _ := hostChecks.LoadOrStore(host, sync.OnceValue(func() error { return verify(host) }))
		if err = check.(func() error)(); err == nil {
			break
		}
	}
	return host, err
}

var hostChecks sync.Map // by kernels.Backend, of func() error

func verify(backend kernels.Backend) error {
	if !backend.Available() {
		return fault.Inputf("this processor cannot run the %s back end; choose auto or one of %v", backend, kernels.Backends())
	}
	if backend == kernels.Go {
		return nil
	}
	if err := errors.Join(volume.Verify(backend), surface.Verify(backend), composite.Verify(backend), shade.Verify(backend)); err != nil {
		return fmt.Errorf("the %s back end failed its start-up check (%w); choose another", backend, err)
	}
	return nil
}

// census is the GPUs that some executors have found.
type census struct {
	Users    map[string]int // how many use each GPU, by UUID
	Problem  string         // of the first executor that has none
	Rank     int            // of that executor
	Expected bool           // whether any seems meant to have one
}

var findGPUs = data.NewReduction("device.findGPUs", func(ctx *promise.Context, _ data.Part, _ data.None) (census, error) {
	c, err := cardOf(ctx)
	if err != nil {
		return census{Problem: err.Error(), Rank: ctx.Rank(), Expected: cuda.Expected(err)}, nil
	}
	return census{Users: map[string]int{c.Context.UUID: 1}, Expected: true}, nil
}, func(a, b census) census {
	sum := census{map[string]int{}, cmp.Or(a.Problem, b.Problem), a.Rank, a.Expected || b.Expected}
	if a.Problem == "" {
		sum.Rank = b.Rank
	}
	maps.Copy(sum.Users, a.Users)
	for uuid, users := range b.Users {
		sum.Users[uuid] += users
	}
	return sum
})

// shareGPUs gives each executor its part of its GPU's memory. A tenth is left for the driver, MPI and the rounding of sizes.
var shareGPUs = data.NewBroadcast("device.shareGPUs", func(ctx *promise.Context, _ data.Part, executors int) error {
	c, err := cardOf(ctx)
	if err != nil {
		return err
	}
	available, err := c.available()
	if err != nil {
		return err
	}
	return promise.UseDevice(ctx, c.Context, available/10*9/int64(executors))
})

// claimGPUs gives every executor a GPU that works and a share of its memory, or says why it cannot.
// Shares go by UUID, since a rank that is bound to one GPU cannot tell how many others are.
func claimGPUs(ctx context.Context, c *data.Cluster) (expected bool, err error) {
	found, err := findGPUs.Run(ctx, c, data.None{})
	switch {
	case err != nil:
		return true, err
	case found.Problem != "" && len(found.Users) > 0:
		return true, fmt.Errorf("on rank %d, %s", found.Rank, found.Problem)
	case found.Problem != "":
		return found.Expected, errors.New(found.Problem)
	}
	_, err = shareGPUs.Run(ctx, c, slices.Max(slices.Collect(maps.Values(found.Users))))
	return true, err
}
