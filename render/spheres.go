package render

import (
	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/kernels/surface"
	"github.com/oriel-hpc/oriel/render/device"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

func (p *plan) sphereLoads(ctx *promise.Context) (loads []surfaceLoad, err error) {
	patches, err := p.Set.Points(ctx, dataset.OnPoints, p.Every)
	for _, patch := range patches {
		loads = append(loads, loadOf(spheres, sphereKey{planKey{*p}, patch}, patch.Bytes()))
	}
	return loads, err
}

type sphereKey struct {
	planKey
	Patch data.PointPatch
}

var spheres = data.NewCache("render.spheres", func(ctx *promise.Context, k sphereKey) (*device.Surface, error) {
	p := &k.Plan
	cloud, err := k.Patch.Cloud(ctx, p.Centre)
	if err != nil {
		return nil, err
	}
	particles := surface.Particles{Cloud: cloud.Cloud, ID: cloud.ID, Radius: p.Radius, RadiusOf: p.radiusOf, Clip: p.Clip}
	if particles.Radii, err = k.Patch.Values(ctx, p.Sized); err != nil {
		return nil, err
	}
	if particles.Values, err = k.Patch.Values(ctx, p.Color); err != nil {
		return nil, err
	}
	tested, err := k.Patch.Values(ctx, p.Threshold.Field)
	if err != nil {
		return nil, err
	}
	if tested != nil {
		particles.Threshold = &mesh.Threshold{Field: mesh.Field{Values: tested}, Min: p.Threshold.Min, Max: p.Threshold.Max}
	}
	return device.NewSurface(p.Images.Repeat(surface.NewSpheres(ctx, particles, p.Style, ctx.Threads())))
})
