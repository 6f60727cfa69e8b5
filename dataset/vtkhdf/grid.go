package vtkhdf

import (
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/h5"
	"github.com/oriel-hpc/oriel/dataset/internal/topology"
)

// grid reads the three types whose arrays have the shape (z, y, x), after any axis of time and before any of components.
func (b *block) grid(kind string) (d *dataset.Data) {
	extent := b.extent()
	if b.keep(dataset.CheckDims(extent.Dims())); b.err != nil {
		return nil
	}
	grid, directions := dataset.Grid{Dims: extent.Dims()}, dataset.Identity
	var arrays []dataset.Array
	var columns []dataset.Column
	for _, a := range b.arrays() {
		column := b.samples(a.Object, a.offsets(), grid.Samples(a.on).Count())
		arrays, columns = append(arrays, a.describe(column.Components)), append(columns, column)
	}
	switch kind {
	case "StructuredGrid":
		return b.structured(grid.Dims, arrays, columns)
	case "RectilinearGrid":
		for axis, name := range [...]string{"XCoordinates", "YCoordinates", "ZCoordinates"} {
			if column := b.rows(name, b.start(name+"Offsets", 0, 0), grid.Dims[axis], 1); b.err == nil {
				grid.Coordinates[axis], b.err = topology.Coordinates(column, grid.Dims[axis])
			}
		}
	default:
		grid.Origin, grid.Spacing = [3]float64(b.numbers("Origin", 0, 0, 0)), [3]float64(b.numbers("Spacing", 1, 1, 1))
		for i, entry := range b.numbers("Direction", 1, 0, 0, 0, 1, 0, 0, 0, 1) {
			world, axis := i/3, i%3
			directions[axis][world] = entry
			grid.Origin[world] += entry * grid.Spacing[axis] * float64(extent.Min[axis])
		}
	}
	if b.err == nil {
		d, b.err = topology.Orient(dataset.NewVolume(grid, arrays, columns), directions)
	}
	return d
}

func (b *block) extent() dataset.Box {
	if e := b.Attr("WholeExtent").Ints(); len(e) == 6 {
		return dataset.Box{Min: [3]int{e[0], e[2], e[4]}, Max: [3]int{e[1] + 1, e[3] + 1, e[5] + 1}}
	}
	if dims := b.Attr("Dimensions").Ints(); len(dims) == 3 {
		return dataset.Box{Max: [3]int(dims)}
	}
	b.fail("%s needs a WholeExtent of six whole numbers", b.Path)
	return dataset.Box{}
}

// numbers returns an attribute that has as many numbers as its default.
func (b *block) numbers(name string, fallback ...float64) []float64 {
	numbers := b.Attr(name).Numbers
	if len(numbers) == len(fallback) {
		return numbers
	}
	if b.HasAttr(name) {
		b.fail("the %s of %s has %d numbers, not %d", name, b.Path, len(numbers), len(fallback))
	}
	return fallback
}

// samples returns this step's part of a data set that has so many tuples at each step.
func (b *block) samples(o *h5.Object, offsets string, tuples int) dataset.Column {
	slab, count := h5.Slab{Start: make([]int, len(o.Shape)), Count: slices.Clone(o.Shape)}, o.Count()
	if b.tables != nil && count > 0 && len(o.Shape) > 1 && count/o.Shape[0]%tuples == 0 {
		slab.Start[0], slab.Count[0], count = b.start(offsets, 0, b.step), 1, count/o.Shape[0]
	}
	if count != tuples && (count == 0 || count != tuples*o.Shape[len(o.Shape)-1]) {
		b.fail("%s has the shape %v, which does not fit the grid's %d samples", o.Path, o.Shape, tuples)
	}
	column, err := o.Slab(slab, count/tuples)
	b.keep(err)
	return column
}

func (b *block) structured(dims [3]int, arrays []dataset.Array, columns []dataset.Column) *dataset.Data {
	size, cells, err := topology.LatticeOf(dataset.Box{Max: dims})
	o := b.get("Points")
	if b.keep(err); b.err != nil {
		return nil
	}
	points := b.samples(o, "PointOffsets", size.Points)
	if points.Components != 3 {
		b.fail("%s has %d components, not 3", o.Path, points.Components)
	}
	d := dataset.NewPointSet(size, arrays, &dataset.Content{Columns: columns, Points: points, Cells: cells})
	d.Lattice = dims
	return d
}
