package render

import (
	"context"
	"slices"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/render/device"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Prefetch has the executors read a scene's data in the background, if they have
// room for it, and returns once they have begun. Whatever fails will fail again in [Step.Load].
func (s *Step) Prefetch(scene Scene) {
	if scene.CheckLayers(s.Step) != nil {
		return
	}
	var wanted []data.Wanted
	scene.Layers = s.fused(scene.Layers)
	for source, names := range fieldsBySource(scene.Layers) {
		readsAll := func(l Layer) bool {
			return l.Source == source && l.Kind.ShowsField() && sectionOf(&l, s.Header(source)) == nil
		}
		if s.Recipe(source) != nil || s.onlySlices(source, scene.Layers) || !slices.ContainsFunc(scene.Layers, readsAll) {
			continue
		}
		w := data.Wanted{Set: s.Set(source)}
		for _, name := range names {
			w.Fields = append(w.Fields, s.Field(source, name))
		}
		wanted = append(wanted, w)
	}
	_, _ = prefetch.Run(context.Background(), s.Cluster, prefetching{wanted, s.r.backend == device.CUDA})
}

// fieldsBySource lists, for each source that some layers draw, the fields that they read of it.
func fieldsBySource(layers []Layer) map[int][]Field {
	fields := map[int][]Field{}
	for i := range layers {
		if l := &layers[i]; l.Kind != Outline {
			fields[l.Source] = slices.Compact(slices.Sorted(slices.Values(append(fields[l.Source], l.Fields()...))))
		}
	}
	return fields
}

type prefetching struct {
	Wanted []data.Wanted
	Upload bool
}

var prefetch = data.NewBroadcast("render.prefetch", func(ctx *promise.Context, part Part, p prefetching) error {
	return data.Prefetch(ctx, part, p.Wanted, func(field data.GridField, patch data.GridPatch) {
		if p.Upload {
			uploads.Prefetch(ctx, uploadKey{field, patch})
		}
	})
})

type uploadKey struct {
	data.GridField
	data.GridPatch
}

// uploads sends a block to the GPU as soon as it has been read, while an earlier step is drawn.
var uploads = data.NewCache("render.upload", func(ctx *promise.Context, k uploadKey) (data.None, error) {
	return data.None{}, ctx.Scoped(func(ctx *promise.Context) error {
		b, err := blockFrom(ctx, k.GridField, k.GridPatch, k.Centre)
		if err != nil {
			return err
		}
		return device.UploadAhead(ctx, b)
	})
})
