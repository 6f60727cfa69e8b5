package adios

import (
	"cmp"
	"fmt"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/bp"
	"github.com/oriel-hpc/oriel/dataset/internal/columns"
	"github.com/oriel-hpc/oriel/dataset/internal/topology"
)

// imageGrid returns the grid that the schema states. Its extent runs as the variables' axes do, the slowest first.
func (s *schema) imageGrid() (g dataset.Grid, err error) {
	var e [6]int
	_, extentErr := fmt.Sscan(s.Image.WholeExtent, &e[0], &e[1], &e[2], &e[3], &e[4], &e[5])
	_, originErr := fmt.Sscan(cmp.Or(s.Image.Origin, "0 0 0"), &g.Origin[0], &g.Origin[1], &g.Origin[2])
	_, spacingErr := fmt.Sscan(cmp.Or(s.Image.Spacing, "1 1 1"), &g.Spacing[0], &g.Spacing[1], &g.Spacing[2])
	if cmp.Or(extentErr, originErr, spacingErr) != nil {
		return g, fmt.Errorf("its %s is corrupt: WholeExtent needs 6 whole numbers, and Origin and Spacing 3 numbers", schemaName)
	}
	g.Dims = [3]int{e[5] - e[4] + 1, e[3] - e[2] + 1, e[1] - e[0] + 1}
	return g, dataset.CheckDims(g.Dims)
}

// imageArray is a field, which has one variable, or one for each component.
type imageArray struct {
	dataset.Array
	grids []bp.Grid
}

func (a imageArray) column(box dataset.Box) dataset.Column {
	parts := make([]dataset.Column, len(a.grids))
	for i, g := range a.grids {
		parts[i] = g.Column(box)
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return columns.Vector(box.Count(), parts...)
}

func (a imageArray) whole() dataset.Box { return dataset.Box{Max: a.grids[0].Dims()} }

func (s *schema) openImage(scope scope) (*dataset.Data, error) {
	grid, err := s.imageGrid()
	if err != nil {
		return nil, err
	}
	fields, err := s.imageArrays(scope)
	if err != nil {
		return nil, err
	}
	first := fields[0]
	if len(first.grids[0].Shape) > 1 { // writers disagree about the extent's order and its end, so the shape decides
		for a, n := range first.whole().Max {
			if grid.Dims[a] = n; first.Association == dataset.OnCells && (a < 2 || len(first.grids[0].Shape) > 2) {
				grid.Dims[a]++
			}
		}
	}
	tiled := true
	var arrays []dataset.Array
	var wholes []dataset.Column
	for _, a := range fields {
		samples, g := grid.Samples(a.Association), a.grids[0]
		if a.whole() != samples && (len(g.Shape) > 1 || g.Shape[0] != samples.Count()) {
			return nil, fmt.Errorf("%q has the shape %v, which does not fit the %ss of a grid of %v points", g.Name, g.Shape, a.Association, grid.Dims)
		}
		tiled = tiled && a.whole() == samples && a.Association == first.Association
		wholes = append(wholes, a.column(a.whole()))
		arrays = append(arrays, wholes[len(arrays)].Describe(a.Name, a.Association))
	}
	tiles, err := first.grids[0].Tiles()
	if err != nil {
		return nil, err
	}
	d := dataset.NewVolume(grid, arrays, wholes)
	if tiled {
		d = topology.Tiled(grid, arrays, first.Association, tiles, func(box dataset.Box) (all []dataset.Column, _ error) {
			for _, a := range fields {
				all = append(all, a.column(box))
			}
			return all, nil
		})
	}
	return d, d.Orient(dataset.Identity)
}

func (s *schema) imageArrays(scope scope) (fields []imageArray, err error) {
	named, _ := s.arrays()
	for _, a := range named {
		field := imageArray{Array: dataset.Array{Name: a.Name, Association: a.on}}
		variables := scope.find(a)
		for _, v := range variables {
			g := bp.Grid{Variable: v, Shape: v.Shape, End: min(len(v.Shape), 3)}
			if len(v.Shape) == 0 || g.Components() > dataset.MaxComponents || g.Components() < 1 || len(variables) > 1 && g.Components() > 1 {
				return nil, fmt.Errorf("%q is not a global array of numbers on a grid, which VTX's ImageData needs", v.Name)
			}
			if field.grids = append(field.grids, g); g.Dims() != field.grids[0].Dims() {
				return nil, fmt.Errorf("the components of %q differ in shape", a.Name)
			}
		}
		if variables != nil {
			fields = append(fields, field)
		}
	}
	if len(fields) == 0 {
		return nil, fmt.Errorf("it has none of the variables that its %s names", schemaName)
	}
	return fields, nil
}
