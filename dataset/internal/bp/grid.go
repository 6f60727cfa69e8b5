package bp

import (
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
)

// Grid is an array that holds the samples of a grid. Its axes from First up to End are the grid's, in reverse. Those
// before or those after them, but not both, may count components.
type Grid struct {
	*Variable
	// Shape is the variable's, or that of its only block if it is local.
	Shape      []int
	First, End int
}

// Dims counts the samples along the grid's axes.
func (g Grid) Dims() [3]int { return g.box(Whole(g.Shape)).Max }

func (g Grid) box(b Block) dataset.Box {
	box := dataset.Box{Max: [3]int{1, 1, 1}}
	for a := g.First; a < g.End; a++ {
		box.Min[g.End-1-a], box.Max[g.End-1-a] = b.Start[a], b.Start[a]+b.Count[a]
	}
	return box
}

// Components counts the values of a sample.
func (g Grid) Components() int {
	return Whole(g.Shape[:g.First]).Size() * Whole(g.Shape[g.End:]).Size()
}

// Tiles returns boxes that make up the grid, and are the cheapest to read: its blocks, unless they overlap or leave gaps.
func (g Grid) Tiles() (tiles []dataset.Box, err error) {
	blocks, err := g.Blocks()
	if err != nil {
		return nil, err
	}
	whole, written := dataset.Box{Max: g.Dims()}, 0
	for _, b := range blocks {
		if b.Size() > 0 {
			tiles, written = append(tiles, g.box(b)), written+g.box(b).Count()
		}
	}
	if written != whole.Count() || g.step.frame() != nil {
		return []dataset.Box{whole}, nil
	}
	return tiles, nil
}

// Column returns a box of the samples.
func (g Grid) Column(box dataset.Box) dataset.Column {
	b := Whole(slices.Clone(g.Shape))
	for a := g.First; a < g.End; a++ {
		b.Start[a], b.Count[a] = box.Min[g.End-1-a], box.Dims()[g.End-1-a]
	}
	c := g.Variable.Column(b)
	if c.Components = g.Components(); Whole(g.Shape[:g.First]).Size() > 1 {
		c.Plane = box.Count()
	}
	return c
}
