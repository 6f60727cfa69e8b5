package data

import (
	"slices"

	"github.com/oriel-hpc/oriel/kernels/mesh"
)

// Data returns the cells with all their fields, as the kernels that make data take them.
func (c *Cells) Data() mesh.Data { return mesh.Data{Mesh: c.Mesh, Fields: c.Values} }

// Derive returns the cells that were made from these. Each has the id of the one that it came from, and is a ghost if that is.
func (c *Cells) Derive(made mesh.Output) *Cells {
	return &Cells{Mesh: made.Mesh, IDs: gather(c.IDs, made.From), Owned: gather(c.Owned, made.From), Fields: c.Fields, Values: made.Fields}
}

// WithoutGhosts returns the owned cells.
func (c *Cells) WithoutGhosts() *Cells {
	if !slices.Contains(c.Owned, false) {
		return c
	}
	var own []int32
	for cell, owned := range c.Owned {
		if owned {
			own = append(own, int32(cell))
		}
	}
	return c.Derive(c.Data().Pick(own))
}
