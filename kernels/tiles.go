package kernels

import (
	"context"

	"github.com/oriel-hpc/oriel/internal/parallel"
)

// Tiles is [parallel.Do] over the tiles of r, each at most width by height pixels.
// Tile edges lie on multiples of those sizes, wherever r begins; r has no
// negative coordinates.
func Tiles(ctx context.Context, threads int, r Rect, width, height int, do func(worker int, tile Rect)) error {
	if r.Empty() {
		return ctx.Err()
	}
	left, top := r.X0-r.X0%width, r.Y0-r.Y0%height
	columns, rows := (r.X1-left+width-1)/width, (r.Y1-top+height-1)/height
	return parallel.Do(ctx, threads, columns*rows, func(worker, i int) {
		x, y := left+i%columns*width, top+i/columns*height
		do(worker, Rect{x, y, x + width, y + height}.Intersect(r))
	})
}
