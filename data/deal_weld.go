package data

import (
	"math"
	"slices"

	"github.com/oriel-hpc/oriel/kernels/mesh"
)

// weldLooseParcels joins the parcels that a patch has had lately, if they hold its points several times over. Each
// brings its own copy of the points that it uses, so cells that come in random order would be mostly copies.
func (d *dealer) weldLooseParcels() error {
	const copies = 3
	patches := d.holding.patches()
	return inParallel(d.ctx, len(patches), func(i int) error {
		loose, points, cells := d.holding.parcels(patches[i], func(p *keptParcel) bool { return !p.Welded }), 0, 0
		for _, p := range loose {
			points, cells = points+p.Points, cells+p.Cells
		}
		if len(loose) < 2 || points <= max(copies*d.Points/d.Patches, 2*cells) {
			return nil
		}
		c, err := d.holding.merge(loose)
		if err != nil {
			return err
		}
		defer c.Release()
		c.weld()
		packer, all := newPacker(c), countTo(len(c.Types))
		defer packer.release()
		welded := packer.pack(int32(patches[i]), stars, all, d.patchesOfPoints(c))
		welded.Label.Welded = true
		d.holding.discard(patches[i], func(p *keptParcel) bool { return !p.Welded })
		return d.holding.keep(d.ctx, welded)
	})
}

// weld has the cells use only the first of any points that are at one place and have the same values.
func (c *Cells) weld() {
	place, count := mesh.Places(c.Points)
	firstAt, first := slices.Repeat([]int32{-1}, count), make([]int32, len(place))
	for point, at := range place {
		if firstAt[at] < 0 {
			firstAt[at] = int32(point)
		}
		first[point] = firstAt[at]
		for _, f := range c.Values {
			if !f.OnCells && math.Float32bits(f.Values[point]) != math.Float32bits(f.Values[firstAt[at]]) {
				first[point] = int32(point)
			}
		}
	}
	c.Merge(first)
}
