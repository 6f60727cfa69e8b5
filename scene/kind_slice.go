package scene

import (
	"github.com/oriel-hpc/oriel/filter"
	"github.com/oriel-hpc/oriel/internal/setting"
)

// Slice draws a field on a plane.
const Slice Kind = "slice"

var slice = Definition{
	Kind: Slice, Data: withCells, Filter: filter.Slice, Field: FieldMasks,
	Keys: []string{"origin", "normal", "edges", "feature_angle", "edge_color", "opacity"}, ImpliedBy: []string{"origin", "normal"},
	Colormap: "viridis", shade: unlit,
	checkComplete: func(l *Layer, c *setting.Checker) {
		c.Require(l.Normal.Length() > 0, "normal", "a direction cannot be zero")
	},
}
