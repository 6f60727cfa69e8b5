package data

import (
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Wanted is what will be read of one source.
type Wanted struct {
	Set    Set
	Fields []dataset.Field
}

// Prefetch starts to read a part's grids and particles in the background, if there is room for two such steps.
// Whatever fails will fail again when it is needed. begun is told of each block that is on its way.
func Prefetch(ctx *promise.Context, part Part, wanted []Wanted, begun func(GridField, GridPatch)) error {
	ahead := readAhead{begun: begun}
	for _, w := range wanted {
		if err := ahead.add(ctx, w.Set.At(part), w.Fields); err != nil {
			return err
		}
	}
	// Without room for both, reading ahead would evict the step that is being drawn.
	if 2*ahead.bytes <= room(ctx) {
		for _, start := range ahead.starts {
			start()
		}
	}
	return nil
}

type readAhead struct {
	bytes  int64
	starts []func()
	begun  func(GridField, GridPatch)
}

func (r *readAhead) add(ctx *promise.Context, set Set, fields []dataset.Field) error {
	d, err := readers.Get(ctx, set)
	switch {
	case err != nil || HasCells(&d.Header): // a mesh is dealt out by all the executors together
		return err
	case d.Kind == dataset.KindAMR:
		return r.addLeaves(ctx, set, fields)
	case d.Kind == dataset.KindVolume:
		return r.addGrid(ctx, set, fields)
	}
	patches, err := set.Points(ctx, dataset.OnPoints, 1)
	for _, patch := range patches {
		r.bytes += patch.Bytes()
		r.starts = append(r.starts, func() {
			clouds.Prefetch(ctx, cloudKey{PointPatch: patch})
			for _, f := range fields {
				columns.Prefetch(ctx, columnKey{patch, f, false})
			}
		})
	}
	return err
}

func (r *readAhead) addGrid(ctx *promise.Context, set Set, fields []dataset.Field) error {
	for _, f := range fields {
		field := GridField{Set: set, Field: f}.At(set.Part)
		part, err := Divide(ctx, nil, field)
		if err != nil {
			return err
		}
		for _, patch := range part.Patches {
			r.bytes += part.Bytes(patch)
			r.starts = append(r.starts, func() {
				blocks.Prefetch(ctx, blockKey{field, patch})
				r.begun(field, patch)
			})
		}
	}
	return nil
}
