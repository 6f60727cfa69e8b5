package swap

import (
	"context"
	"image"
	"runtime"
	"slices"

	"github.com/oriel-hpc/oriel/internal/parallel"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/render/device"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Band is whole rows of the finished picture, as in [image.NRGBA].
type Band []byte

type finishArgs struct {
	Opaque, Shade, Sheets, Blended []Pieces // the sides of each
	Strip, Of                      int
}

// finish is the last round of the swap, which also lays a strip over the background and converts it.
var finish = promise.Register("render.finish", func(ctx *promise.Context, a finishArgs) ([]Band, error) {
	layout := slices.Concat(a.Blended, a.Sheets, a.Opaque)[0][0].Value().Layout
	d, err := device.Open(ctx, layout.Backend)
	if err != nil {
		return nil, err
	}
	rows := kernels.Rect{Y0: layout.top(a.Strip, a.Of), X1: layout.Width, Y1: layout.top(a.Strip+1, a.Of)}
	band, err := promise.AllocToFill[byte](ctx, 4*rows.Area(), 4*rows.Area())
	if err != nil {
		return nil, err
	}
	from := device.Finishing{Opaque: frontToBack(a.Opaque), Blended: frontToBack(a.Blended), Background: layout.Background, Samples: layout.Samples}
	if a.Sheets != nil {
		flat, err := flatten(d, frontToBack(a.Sheets), layout.Rays().Width())
		if err != nil {
			return nil, err
		}
		from.Blended = append(from.Blended, device.Stack{flat})
	}
	from.Blended = append(from.Blended, frontToBack(a.Shade)...)
	return []Band{band}, d.Finish(band, rows, &from)
})

// flatten merges the sheets of some sides, and blends them.
func flatten(d device.Device, sides []device.Stack, width int) (device.Picture, error) {
	if len(sides) == 1 {
		return d.Flatten(sides[0], width)
	}
	merged, err := d.Merge(sides, 0)
	if err != nil {
		return merged, err
	}
	return d.Flatten(device.Stack{merged}, width)
}

type gatherArgs struct {
	Strips []promise.Promise[[]Band]
	// Join copies the bands into one. The root of the tree does not, since rank 0 copies them anyway.
	Join bool
}

var gather = promise.Register("render.gather", func(ctx *promise.Context, a gatherArgs) ([]Band, error) {
	bands, size := make([]Band, len(a.Strips)), 0
	for i, strip := range a.Strips {
		bands[i] = strip.Value()[0]
		size += len(bands[i])
	}
	if !a.Join {
		return bands, nil
	}
	joined, err := promise.AllocToFill[byte](ctx, size, size)
	if err != nil {
		return nil, err
	}
	rest := joined
	for _, band := range bands {
		rest = rest[copy(rest, band):]
	}
	return []Band{joined}, nil
})

// Assemble waits for finished rows, and copies them to the top of dst, which is as wide.
func Assemble(ctx context.Context, rt *promise.Runtime, picture promise.Promise[[]Band], dst *image.NRGBA) error {
	// On one thread, the copy would take a large share of a GPU's frame.
	const rowsAtOnce, coresPerThread = 64, 2
	return promise.View(ctx, rt, picture, func(bands []Band) error {
		var rows []Band
		for _, band := range bands {
			rows = slices.AppendSeq(rows, slices.Chunk(band, 4*dst.Rect.Dx()))
		}
		return parallel.Do(ctx, runtime.GOMAXPROCS(0)/coresPerThread, (len(rows)+rowsAtOnce-1)/rowsAtOnce, func(_, i int) {
			for y := i * rowsAtOnce; y < min((i+1)*rowsAtOnce, len(rows)); y++ {
				copy(dst.Pix[y*dst.Stride:], rows[y])
			}
		})
	})
}
