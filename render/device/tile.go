package device

import (
	"fmt"
	"slices"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/composite"
	"github.com/oriel-hpc/oriel/kernels/gpu"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Tile is a [gpu.Tile] that can travel between tasks. A nil *Tile is blank.
type Tile struct {
	Rect   kernels.Rect
	Format gpu.Format
	Pixels promise.DeviceArray
}

// Rows returns rows y0 up to y1, without copying.
func (t *Tile) Rows(y0, y1 int) *Tile {
	if t == nil || y0 >= min(y1, t.Rect.Y1) || y1 <= t.Rect.Y0 {
		return nil
	}
	r, above := t.Rect, t.Rect
	r.Y0, r.Y1 = max(y0, r.Y0), min(y1, r.Y1)
	above.Y1 = r.Y0
	start := t.Format.Bytes(above)
	return &Tile{r, t.Format, t.Pixels.Slice(start, start+t.Format.Bytes(r))}
}

func (t *Tile) loaded() gpu.Tile {
	if t == nil {
		return gpu.Tile{}
	}
	return gpu.Tile{Rect: t.Rect, Format: t.Format, Address: t.Pixels.Address()}
}

// tooLarge says what to do about a picture that does not fit.
func tooLarge(err error) error {
	if data.IsGPUFull(err) {
		return fmt.Errorf("the picture does not fit on the GPU (%w); make it smaller, put fewer ranks on each GPU, or choose a CPU back end", err)
	}
	return err
}

func (g onGPU) newTile(r kernels.Rect, format gpu.Format) (*Tile, error) {
	if r.Empty() {
		return nil, nil
	}
	pixels, err := promise.AllocDevice(g.ctx, format.Bytes(r))
	if err != nil {
		return nil, tooLarge(err)
	}
	return &Tile{r, format, pixels}, nil
}

// load returns the tiles that are not blank, on this GPU, and the rectangle around them.
func (g onGPU) load(stacks ...Stack) (loaded []gpu.Tile, around kernels.Rect, err error) {
	for _, picture := range slices.Concat(stacks...) {
		t := picture.Tile
		if t == nil {
			continue
		}
		here := *t
		if here.Pixels, err = t.Pixels.Load(g.ctx); err != nil {
			return nil, around, tooLarge(err)
		}
		loaded, around = append(loaded, here.loaded()), around.Union(t.Rect)
	}
	return loaded, around, nil
}

func (g onGPU) paint(r kernels.Rect, format gpu.Format, pass gpu.Pass) (*Tile, error) {
	t, err := g.newTile(r, format)
	if err != nil || t == nil {
		return nil, err
	}
	return t, g.card.Run(t.loaded(), pass)
}

func (g onGPU) Take(r kernels.Rect, drawn composite.Planes) (Picture, error) {
	format := gpu.Hits
	if len(drawn.Blended) > 0 {
		format = gpu.Blended
	}
	upload, err := g.uploadPass(r, drawn)
	if err != nil {
		return Picture{}, err
	}
	t, err := g.paint(r, format, upload)
	return Picture{Tile: t}, err
}

func (g onGPU) Merge(frontToBack []Stack, _ int) (Picture, error) {
	if all := slices.Concat(frontToBack...); all.opacities() != nil {
		return g.mergeSheets(all)
	}
	tiles, around, err := g.load(frontToBack...)
	if err != nil || len(tiles) == 0 {
		return Picture{}, err
	}
	t, err := g.paint(around, tiles[0].Format, g.card.Merge(tiles))
	return Picture{Tile: t}, err
}

func (g onGPU) Depths(opaque Stack) (Picture, error) {
	tiles, around, err := g.load(opaque)
	if err != nil {
		return Picture{}, err
	}
	t, err := g.paint(around, gpu.Depths, g.card.Merge(tiles))
	return Picture{Tile: t}, err
}

// download writes every pixel of r from an opaque picture, as hits or as depths.
func (g onGPU) download(dst []byte, r kernels.Rect, format gpu.Format, opaque Stack) error {
	tiles, _, err := g.load(opaque)
	if err != nil {
		return err
	}
	t, err := g.paint(r, format, g.card.Merge(tiles))
	if err != nil || t == nil {
		return err
	}
	return t.Pixels.Download(dst)
}

func (g onGPU) Finish(dst []byte, r kernels.Rect, f *Finishing) error {
	opaque, _, err := g.load(f.Opaque...)
	if err != nil {
		return err
	}
	blended, _, err := g.load(f.Blended...)
	if err != nil {
		return err
	}
	finish, err := g.card.Finish(opaque, blended, f.Background, f.Samples)
	if err != nil {
		return err
	}
	t, err := g.paint(r, gpu.Finished, finish)
	if err != nil || t == nil {
		return err
	}
	return t.Pixels.Download(dst)
}
