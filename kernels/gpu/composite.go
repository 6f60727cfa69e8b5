package gpu

import (
	"cmp"
	"fmt"

	"github.com/oriel-hpc/oriel/cuda"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/composite"
)

func (t *tiles) set(list []Tile) error {
	if len(list) > maxTiles {
		return fmt.Errorf("cannot composite %d tiles at once; the limit is %d", len(list), maxTiles)
	}
	t.count = int32(len(list))
	for i, each := range list {
		t.each[i] = each.param()
	}
	return nil
}

// Merge returns the pass that writes every pixel of a tile from others of its format, as [composite.Loops.Merge]
// does. [Depths] may also be taken from [Hits].
func (k *Kernels) Merge(frontToBack []Tile) Pass {
	return func(s cuda.Stream, dst Tile) error {
		p := new(mergeParams)
		if err := p.tiles.set(frontToBack); err != nil {
			return err
		}
		kernel := [...]cuda.Kernel[mergeParams]{Blended: k.mergeBlended, Hits: k.mergeHits, Depths: k.mergeDepths}[dst.Format]
		return newPass(kernel, p, &p.target, everywhere)(s, dst)
	}
}

// Finish returns the pass that writes every pixel of a [Finished] tile, as [composite.Loops.Finish] does.
func (k *Kernels) Finish(opaque, blended []Tile, background kernels.Pixel, samples int) (Pass, error) {
	p := &finishParams{background: background, samples: int32(samples)}
	return newPass(k.finish, p, &p.target, everywhere), cmp.Or(p.opaque.set(opaque), p.blended.set(blended))
}

// Unpack returns the pass that writes every pixel of a tile of [Blended] or [Hits] from an image that the CPU drew.
// A blank image clears the tile.
func (k *Kernels) Unpack(memory Memory, image *composite.Image) (Pass, error) {
	l := &loader{memory: memory}
	p := &unpackParams{
		runs: load(l, image.Runs), runCount: int32(len(image.Runs)),
		blended: load(l, image.Blended), depth: load(l, image.Depth), color: load(l, image.Color), id: load(l, image.ID),
	}
	return newPass(k.unpack, p, &p.target, everywhere), l.err
}
