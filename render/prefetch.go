package render

import (
	"context"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Prefetch has the executors read a scene's data in the background, if they have
// room for it, and returns once they have begun. Whatever fails will fail again in [Step.Load].
func (s *Step) Prefetch(scene Scene) {
	if s.check(&scene) != nil {
		return
	}
	var wishes []wish
	for index, src := range s.sources {
		var names []Field
		used := false
		for i := range scene.Layers {
			if l := &scene.Layers[i]; l.Source == index {
				names, used = append(names, l.fields()...), true
			}
		}
		slices.Sort(names)
		w := wish{Input: src.input}
		for _, name := range slices.Compact(names) {
			w.Fields = append(w.Fields, src.field(name))
		}
		if used {
			wishes = append(wishes, w)
		}
	}
	_, _ = prefetch.run(context.Background(), s.r, wishes)
}

// wish is what a scene will read of one source.
type wish struct {
	Input  input
	Fields []dataset.Field
}

var prefetch = newErrand("render.prefetch", func(ctx *promise.Context, part Part, wishes []wish) error {
	if roomy, err := hasRoomForTwo(ctx, part, wishes); err != nil || !roomy {
		return err
	}
	for _, w := range wishes {
		if err := w.start(ctx, w.Input.at(part)); err != nil {
			return err
		}
	}
	return nil
})

// hasRoomForTwo estimates whether the budget holds two steps like this one. If it
// does not, reading ahead would evict the step that is being drawn, or exhaust the node.
func hasRoomForTwo(ctx *promise.Context, part Part, wishes []wish) (bool, error) {
	const perPoint, perCell = 64, 256 // bytes, with what is built from them
	var total int64
	for _, w := range wishes {
		in := w.Input.at(part)
		d, err := opened.Get(ctx, in)
		if err != nil {
			return false, err
		}
		if d.Kind == dataset.KindVolume {
			total += 4 * int64(len(w.Fields)*part.Points(d.Grid).Count())
		} else {
			total += int64(perPoint*length(in.share(&d.Header, dataset.OnPoints)) + perCell*length(in.share(&d.Header, dataset.OnCells)))
		}
	}
	return 5*total/2 <= ctx.Memory(), nil
}

func (w *wish) start(ctx *promise.Context, in input) error {
	d, err := opened.Get(ctx, in)
	switch {
	case err != nil:
	case hasCells(&d.Header):
		meshes.Prefetch(ctx, in.ownPieces(&d.Header, Vec3{}))
	case d.Kind != dataset.KindVolume:
		clouds.Prefetch(ctx, cloudKey{Input: in})
	}
	for i := 0; i < len(w.Fields) && err == nil; i++ {
		err = fieldKey{in, w.Fields[i]}.onOwn(ctx,
			func(key fieldKey) error { blocks.Prefetch(ctx, key); return nil },
			func(key columnKey) error { columns.Prefetch(ctx, key); return nil })
	}
	return err
}
