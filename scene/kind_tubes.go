package scene

import "github.com/oriel-hpc/oriel/dataset"

// Tubes draws a mesh's lines, such as streamlines, as lit tubes with a radius in world units.
const Tubes Kind = "tubes"

var tubes = Definition{
	Kind: Tubes, Data: []dataset.Kind{dataset.KindMesh},
	Keys:     []string{"radius", "radius_scale"},
	Colormap: litColormap, checkComplete: requireRadius,
}
