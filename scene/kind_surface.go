package scene

import "github.com/oriel-hpc/oriel/filter"

// Surface draws the outer faces of a mesh or grid.
const Surface Kind = "surface"

var surface = Definition{Kind: Surface, Data: withCells, Filter: filter.Surface, Keys: []string{"edges", "feature_angle", "edge_color", "opacity"}, Colormap: litColormap}
