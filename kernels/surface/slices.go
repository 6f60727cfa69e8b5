package surface

import (
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
)

// Sliced is one of the grids that [NewSlices] cuts, and the id of its first cell.
type Sliced struct {
	Source
	FirstID uint32
}

// mosaic is slices of many small grids, as a tree of halves, so that a tile passes over most of them at once.
type mosaic struct {
	box    geom.Box
	halves []mosaic
	leaf   *slice
}

// NewSlices is [NewSlice] for many grids that do not overlap. Neighbours should be near each other in the list.
func NewSlices(grids []Sliced, origin, normal geom.Vec, style Style) (Layer, error) {
	palette, err := newPalette(style)
	if err != nil {
		return nil, err
	}
	var leaves []mosaic
	for _, g := range grids {
		layer, err := newSlice(g.Source, origin, normal, palette)
		if err != nil {
			return nil, err
		}
		if l, shows := layer.(*slice); shows && !l.box.Empty() {
			l.firstID, leaves = g.FirstID, append(leaves, mosaic{box: l.box, leaf: l})
		}
	}
	if len(leaves) == 0 {
		return &geometry{}, nil
	}
	return new(joined(leaves)), nil
}

func joined(leaves []mosaic) mosaic {
	if len(leaves) == 1 {
		return leaves[0]
	}
	a, b := joined(leaves[:len(leaves)/2]), joined(leaves[len(leaves)/2:])
	return mosaic{box: a.box.Union(b.box), halves: []mosaic{a, b}}
}

func (m *mosaic) Cover(view *kernels.View) kernels.Rect { return view.Cover(m.box) }

func (m *mosaic) Bytes() int64 { return 0 }

func (m *mosaic) draw(c canvas) {
	if m.leaf != nil {
		m.leaf.draw(c)
	} else if !m.Cover(c.view).Intersect(c.tile()).Empty() {
		m.halves[0].draw(c)
		m.halves[1].draw(c)
	}
}
