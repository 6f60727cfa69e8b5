package scene

import (
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/setting"
)

// Particles draws spheres, at particles or at a mesh's points.
const Particles Kind = "particles"

var particles = Definition{
	Kind: Particles, Data: withPoints,
	Keys:          []string{"radius", "radius_scale", "bonds", "bond_radius", "bond_color", "replicate", "opacity"},
	ImpliedBy:     []string{"radius", "radius_scale", "bonds", "bond_radius", "bond_color", "replicate"},
	Colormap:      "viridis",
	checkComplete: requireRadius,
	checkFields: func(l *Layer, c *setting.Checker, _ dataset.Kind, on func(Field) dataset.Association) {
		for key, name := range l.namedFields {
			c.Require(on(name) == dataset.OnPoints, key, "%q is on cells, and particles need one on points", name)
		}
	},
}
