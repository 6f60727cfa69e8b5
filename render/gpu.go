package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/oriel-hpc/oriel/cuda"
	"github.com/oriel-hpc/oriel/kernels/composite"
	"github.com/oriel-hpc/oriel/kernels/surface"
	"github.com/oriel-hpc/oriel/render/device"
	"github.com/oriel-hpc/oriel/render/swap"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// gpuCensus is what some executors have found.
type gpuCensus struct {
	Users   map[string]int // how many use each GPU, by UUID
	Problem string         // of the first that has none
	Rank    int            // of that executor

	AnyDriver bool
}

var findGPUs = newSurvey("render.findGPUs", func(ctx *promise.Context, _ Part, _ none) (gpuCensus, error) {
	g, err := device.OnGPU(ctx)
	if err != nil {
		return gpuCensus{Problem: err.Error(), Rank: ctx.Rank(), AnyDriver: cuda.Expected(err)}, nil
	}
	return gpuCensus{Users: map[string]int{g.UUID(): 1}, AnyDriver: true}, nil
}, func(a, b gpuCensus) gpuCensus {
	sum := gpuCensus{map[string]int{}, cmp.Or(a.Problem, b.Problem), a.Rank, a.AnyDriver || b.AnyDriver}
	if a.Problem == "" {
		sum.Rank = b.Rank
	}
	maps.Copy(sum.Users, a.Users)
	for uuid, users := range b.Users {
		sum.Users[uuid] += users
	}
	return sum
})

var shareGPUs = newErrand("render.shareGPUs", func(ctx *promise.Context, _ Part, executors int) error {
	g, err := device.OnGPU(ctx)
	if err != nil {
		return err
	}
	return g.Share(executors)
})

// noDriver is why there is no GPU, on machines that are not meant to have one.
type noDriver struct{ error }

// claimGPUs gives every executor a GPU that works and a share of its memory, or says why it cannot.
// Shares go by UUID, since a rank that is bound to one GPU cannot tell how many others are.
func (r *Renderer) claimGPUs(ctx context.Context) error {
	census, err := findGPUs.run(ctx, r, none{})
	switch {
	case err != nil:
		return err
	case !census.AnyDriver:
		return noDriver{errors.New(census.Problem)}
	case census.Problem != "" && len(census.Users) > 0:
		return fmt.Errorf("on rank %d, %s", census.Rank, census.Problem)
	case census.Problem != "":
		return errors.New(census.Problem)
	}
	_, err = shareGPUs.run(ctx, r, slices.Max(slices.Collect(maps.Values(census.Users))))
	return err
}

// gpuOf returns the executor's GPU, and what it keeps of a part's opaque layers.
func (d *drawing) gpuOf(ctx *promise.Context, part Part) (device.GPU, *device.Surfaces, error) {
	kept, err := layersOf(ctx, d.Step, part)
	if err != nil {
		return device.GPU{}, nil, err
	}
	g, err := device.OnGPU(ctx)
	return g, &kept.onGPU, err
}

// upload puts a part's layers on the GPU, and reports whether any do not fit.
func (d *drawing) upload(ctx *promise.Context, part Part, opaque []surface.Layer, volumes device.Volumes) (overflow bool, err error) {
	g, kept, err := d.gpuOf(ctx, part)
	if err != nil {
		return false, err
	}
	return g.Prepare(kept, opaque, volumes)
}

func (r *Renderer) warnOfOverflow() {
	r.overflowed.Do(func() {
		r.rt.Warn("some data does not fit on its GPU, and is drawn by the CPU; more GPUs would make it faster")
	})
}

func (a *drawArgs) surfacesOnGPU(ctx *promise.Context, frame *Frame, layers []surface.Layer) ([]swap.Piece, error) {
	g, kept, err := frame.Drawing.gpuOf(ctx, a.Part)
	if err != nil {
		return nil, err
	}
	tile, err := g.Draw(kept, &frame.View, layers, func(others []surface.Layer) (composite.Image, error) {
		r, planes, err := frame.drawLayers(ctx, others)
		if err != nil {
			return composite.Image{}, err
		}
		runs, err := swap.Array[composite.Run](ctx, composite.MaxRuns(r))
		return composite.Pack(r, planes, runs), err
	})
	return a.Cut.Split(&frame.Layout, tile), err
}

func (a *drawArgs) volumesOnGPU(ctx *promise.Context, frame *Frame, volumes device.Volumes) ([]swap.Piece, error) {
	g, err := device.OnGPU(ctx)
	if err != nil {
		return nil, err
	}
	tile, err := g.March(volumes, &frame.View, swap.Tiles(a.Depths))
	return a.Cut.Split(&frame.Layout, tile), err
}
