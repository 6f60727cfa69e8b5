package swap

import (
	"slices"

	"github.com/oriel-hpc/oriel/data/kd"
	"github.com/oriel-hpc/oriel/render/device"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

type mergeArgs struct {
	Group kd.Group
	Sides []Pieces
	Cut   Cut
}

// merge composites one strip of a group, and cuts it for the next round.
var merge = promise.Register("render.merge", func(ctx *promise.Context, a mergeArgs) ([]Piece, error) {
	layout := a.Sides[0][0].Value().Layout
	d, err := device.Open(ctx, layout.Backend)
	if err != nil {
		return nil, err
	}
	stripPixels := ((layout.Height/a.Group.Len()+1)*layout.Samples + 2*layout.Margin) * layout.Width * layout.Samples
	merged, err := d.Merge(frontToBack(a.Sides), stripPixels)
	return a.Cut.Split(&layout, merged), err
})

// frontToBack returns the pictures of a group's sides, in the order of visibility.
func frontToBack(sides []Pieces) []device.Stack {
	sorted, stacks := slices.Clone(sides), make([]device.Stack, len(sides))
	slices.SortStableFunc(sorted, func(a, b Pieces) int { return a[0].Value().Layout.Place - b[0].Value().Layout.Place })
	for i, side := range sorted {
		stacks[i] = Pictures(side)
	}
	return stacks
}

type joinArgs struct {
	Pieces    Pieces
	Strip, Of int
	Sheets    bool
}

// join makes one strip from the thinner ones that overlap it. Of an opaque picture it keeps only the depths.
var join = promise.Register("render.join", func(ctx *promise.Context, a joinArgs) (Piece, error) {
	joined, stack := Piece{Layout: a.Pieces[0].Value().Layout}, Pictures(a.Pieces)
	d, err := device.Open(ctx, joined.Layout.Backend)
	if err != nil {
		return joined, err
	}
	for i := range stack {
		stack[i] = joined.Layout.rows(&stack[i], a.Strip, a.Of)
	}
	if a.Sheets {
		joined.Picture, err = d.Merge([]device.Stack{stack}, 0)
	} else {
		joined.Picture, err = d.Depths(stack)
	}
	return joined, err
})
