package surface

import (
	"context"
	"fmt"
	"math"

	"github.com/oriel-hpc/oriel/kernels"
)

// Target is a part of a picture, in memory that the caller provides. Each plane
// has Rect.Area() entries, indexed by Rect.Offset.
type Target struct {
	Rect  kernels.Rect
	Depth []float32 // above 0; +Inf where nothing is drawn, and the other planes are 0
	Color []uint32  // red, green, blue and Style.Layer, from the lowest byte up
	ID    []uint32  // the global id of the cell or particle
}

// Layer is one rank's share of something to draw. It is read-only, so several
// pictures can be drawn from it at once.
type Layer interface {
	// Cover returns a rectangle that holds every pixel that the layer can draw.
	Cover(view *kernels.View) kernels.Rect
	// Bytes returns the memory that the layer holds, without that of the blocks or the cloud that it draws.
	Bytes() int64
	draw(c canvas)
}

// Draw writes every pixel of dst. A pixel takes the layers' nearest surface;
// ties go to the lower Style.Layer, and then to the lower id.
func Draw(ctx context.Context, backend kernels.Backend, view *kernels.View, threads int, dst Target, layers ...Layer) error {
	return dst.draw(ctx, backend, view, threads, dst.Rect, true, layers)
}

// Add draws more layers into a target that has been drawn. The result is that of drawing all at once.
func Add(ctx context.Context, backend kernels.Backend, view *kernels.View, threads int, dst Target, layers ...Layer) error {
	return dst.draw(ctx, backend, view, threads, Cover(view, layers).Intersect(dst.Rect), false, layers)
}

// Cover returns a rectangle that holds every pixel that any of some layers can draw.
func Cover(view *kernels.View, layers []Layer) (r kernels.Rect) {
	for _, layer := range layers {
		r = r.Union(layer.Cover(view))
	}
	return r
}

func (t *Target) draw(ctx context.Context, backend kernels.Backend, view *kernels.View, threads int, r kernels.Rect, blank bool, layers []Layer) error {
	if !backend.Available() {
		return fmt.Errorf("this processor has no %q back end", backend)
	}
	dst := *t
	if area := dst.Rect.Area(); min(len(dst.Depth), len(dst.Color), len(dst.ID)) < area {
		return fmt.Errorf("the planes of a target of %v need %d entries each", dst.Rect, area)
	}
	if err := fetchAll(layers); err != nil {
		return err
	}
	size, vector := tileSize(r, threads), vectorStages[backend]
	return kernels.Tiles(ctx, threads, r, size, size, func(_ int, tile kernels.Rect) {
		c := newCanvas(view, dst, tile)
		if vector != nil {
			b := batches.Get().(*batch)
			defer batches.Put(b)
			c = *b.begin(vector, view, tile)
			if !blank {
				c.copyFrom(&dst, tile)
			}
			defer dst.copyFrom(&b.canvas.Target, tile)
		}
		if blank {
			c.clear(tile)
		}
		for _, layer := range layers {
			layer.draw(c)
		}
	})
}

// tileSize prefers large tiles, since a shape costs once for each that it
// touches, but leaves enough of them to keep all threads busy.
func tileSize(r kernels.Rect, threads int) int {
	size := largestTile
	for size > 32 && r.Area() < 12*threads*size*size {
		size /= 2
	}
	return size
}

func (t *Target) clear(tile kernels.Rect) {
	for y := tile.Y0; y < tile.Y1; y++ {
		from, to := t.Rect.Offset(tile.X0, y), t.Rect.Offset(tile.X1, y)
		depths := t.Depth[from:to]
		for i := range depths {
			depths[i] = float32(math.Inf(1))
		}
		clear(t.Color[from:to])
		clear(t.ID[from:to])
	}
}

func (t *Target) copyFrom(src *Target, tile kernels.Rect) {
	for y, width := tile.Y0, tile.Width(); y < tile.Y1; y++ {
		to, from := t.Rect.Offset(tile.X0, y), src.Rect.Offset(tile.X0, y)
		copy(t.Depth[to:to+width], src.Depth[from:])
		copy(t.Color[to:to+width], src.Color[from:])
		copy(t.ID[to:to+width], src.ID[from:])
	}
}

// keepNearer gives pixel i a surface, unless it has one that comes first.
func (t *Target) keepNearer(i int, depth float32, color, id uint32) {
	if old := t.Depth[i]; depth < old || depth == old && precedence(color, id) < precedence(t.Color[i], t.ID[i]) {
		t.Depth[i], t.Color[i], t.ID[i] = depth, color, id
	}
}

// precedence orders surfaces of equal depth. Colour decides last, among the
// triangles of one cell.
func precedence(color, id uint32) uint64 {
	return uint64(color>>24)<<56 | uint64(id)<<24 | uint64(color&0xffffff)
}

// open reports whether a surface at this depth could be seen in pixel i.
func (t *Target) open(i int, depth float32) bool { return depth <= t.Depth[i] && depth > 0 }

// hides reports whether every pixel of r is nearer than depth.
func (c *canvas) hides(r kernels.Rect, depth float32) bool {
	if r.Empty() {
		return true
	}
	stride, width, first := c.Rect.Width(), r.Width(), c.Rect.Offset(r.X0, r.Y0)
	if c.batch != nil {
		return c.batch.stages.hides(&c.Depth[first], width, r.Height(), depth)
	}
	for y, i := r.Y0, first; y < r.Y1; y, i = y+1, i+stride {
		for _, z := range c.Depth[i : i+width] {
			if z >= depth {
				return false
			}
		}
	}
	return true
}
