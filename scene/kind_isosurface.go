package scene

import "github.com/oriel-hpc/oriel/filter"

// Isosurface draws where a field has one value.
const Isosurface Kind = "isosurface"

var isosurface = Definition{
	Kind: Isosurface, Data: withCells, Filter: filter.Isosurface, Field: FieldShapes,
	Keys: []string{"value", "color_by", "opacity"}, ImpliedBy: []string{"value", "color_by"},
	Colormap: litColormap, Color: &ivory,
}

var ivory = [3]float64{0.93, 0.87, 0.76}
