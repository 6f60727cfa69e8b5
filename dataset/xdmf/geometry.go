package xdmf

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/columns"
	"github.com/oriel-hpc/oriel/dataset/internal/text"
)

// open describes a grid, with its attributes.
func (r *reader) open(g grid) (d *dataset.Data, err error) {
	g.topology = cmp.Or(g.topology, &element{})
	kind := cmp.Or(g.geometry.word("GeometryType", "Type"), "xyz")
	items, content := g.geometry.all("DataItem"), &dataset.Content{}
	switch kind {
	case "origin_dxdydz", "origin_dxdy", "origin_displacement":
		d, err = r.uniform(g.topology, items)
	case "vxvyvz", "vxvy", "vectored":
		d, err = r.rectilinear(g.topology, items)
	case "xyz", "xy", "x_y_z", "x_y":
		var count int
		if content.Points, count, err = r.points(g.geometry, kind); err == nil {
			d, err = r.pointSet(g.topology, count, content)
		}
	default:
		err = unsupported(fmt.Sprintf("the GeometryType %.40q", kind))
	}
	if err != nil {
		return nil, err
	}
	units := g.geometry.get("Units")
	d.LengthUnits = [3]string{units, units, units}
	if at := slices.IndexFunc(g.attributes, isFunction); at >= 0 {
		return d, r.finiteElements(d, content, g.attributes[at])
	}
	if d.Kind == dataset.KindVolume {
		d.Pieces = []dataset.Piece{{Extent: dataset.Box{Max: d.Grid.Dims}, Load: dataset.Ready(content)}}
		if err := r.attributes(d, content, dataset.SizeOf(d.Pieces[0].Extent), g.attributes); err != nil {
			return nil, err
		}
		return d, d.Orient(dataset.Identity)
	}
	return d, r.attributes(d, content, d.Sizes[0], g.attributes)
}

// reversed returns up to three numbers that XDMF lists as z, y and x, with a fallback for those that are missing.
func reversed[T any](listed []T, fallback T) [3]T {
	xyz := [3]T{fallback, fallback, fallback}
	for i, v := range listed {
		xyz[len(listed)-1-i] = v
	}
	return xyz
}

// latticeOf returns the points along each axis of a structured topology.
func latticeOf(topology *element) ([3]int, error) {
	given := topology.get("Dimensions", "NumberOfElements")
	listed, err := sizes(given)
	if err != nil || len(listed) == 0 || len(listed) > 3 {
		return [3]int{}, cmp.Or(err, fmt.Errorf("its <Topology> needs two or three Dimensions, and has %.40q", given))
	}
	dims := reversed(listed, 1)
	return dims, dataset.CheckDims(dims)
}

func volume(grid dataset.Grid) *dataset.Data {
	return &dataset.Data{Header: dataset.Header{Kind: dataset.KindVolume, Grid: grid}}
}

func (r *reader) uniform(topology *element, items []*element) (*dataset.Data, error) {
	dims, err := latticeOf(topology)
	if err != nil || len(items) != 2 {
		return nil, cmp.Or(err, fmt.Errorf("its <Geometry> needs an origin and a spacing, and has %d <DataItem>s", len(items)))
	}
	origin, err := r.numbers(items[0], 3)
	if err != nil {
		return nil, err
	}
	spacing, err := r.numbers(items[1], 3)
	if err == nil && min(len(origin), len(spacing)) < 1+min(dims[1]-1, 1)+min(dims[2]-1, 1) {
		err = fmt.Errorf("its origin %v or spacing %v lacks an axis", origin, spacing)
	}
	return volume(dataset.Grid{Dims: dims, Origin: reversed(origin, 0), Spacing: reversed(spacing, 1)}), err
}

func (r *reader) rectilinear(topology *element, items []*element) (_ *dataset.Data, err error) {
	grid := dataset.Grid{Coordinates: [3][]float64{{0}, {0}, {0}}}
	if grid.Dims, err = latticeOf(topology); err != nil {
		return nil, err
	}
	lengths := [3]int{1, 1, 1}
	for axis, item := range items[:min(len(items), 3)] {
		if grid.Coordinates[axis], err = r.numbers(item, dataset.MaxPiece); err != nil {
			return nil, err
		}
		lengths[axis] = len(grid.Coordinates[axis])
	}
	// Some writers list Dimensions from x to z, and the coordinates leave no doubt.
	if slices.Equal(slices.Sorted(slices.Values(lengths[:])), slices.Sorted(slices.Values(grid.Dims[:]))) {
		grid.Dims = lengths
	}
	for axis, count := range grid.Dims {
		if lengths[axis] < count {
			return nil, fmt.Errorf("it has %d points along %c, but %d coordinates", count, "xyz"[axis], lengths[axis])
		}
		grid.Coordinates[axis] = grid.Coordinates[axis][:count]
	}
	return volume(grid), nil
}

// points returns positions that are stored as tuples, or with an item for each axis.
func (r *reader) points(geometry *element, kind string) (points dataset.Column, count int, err error) {
	items, components := geometry.all("DataItem"), len(kind)
	if apart := strings.Count(kind, "_") + 1; apart > 1 {
		if components = 1; len(items) != apart {
			return points, 0, fmt.Errorf("its <Geometry> needs %d <DataItem>s, and has %d", apart, len(items))
		}
	} else {
		items = []*element{geometry.child("DataItem")}
	}
	var axes [3]dataset.Column
	for axis, item := range items {
		v, err := r.item(item, exact)
		if err == nil {
			axes[axis], err = v.tuples(components)
		}
		if err == nil && (axis > 0 && v.count() != count || v.count()/components > dataset.MaxPiece) {
			err = fmt.Errorf("its coordinates differ in their number, or pass the limit of %d points", dataset.MaxPiece)
		}
		if err != nil {
			return points, 0, err
		}
		count = v.count() / components
	}
	if points = columns.InSpace(axes[0], count); components == 1 {
		points = columns.Vector(count, axes[:]...)
	}
	if given := geometry.get("Origin"); given != "" {
		origin, err := text.Floats("Origin", given, max(components, len(items)))
		return columns.Map(points, func(xyz []float64) {
			for i := range xyz {
				if i%3 < len(origin) {
					xyz[i] += origin[i%3]
				}
			}
		}), count, err
	}
	return points, count, nil
}

// attributes adds the arrays of a grid. One that cannot be opened gives its error when it is read.
func (r *reader) attributes(d *dataset.Data, content *dataset.Content, size dataset.Size, attributes []*element) error {
	for _, e := range attributes {
		e, err := r.follow(e)
		if err != nil {
			return err
		}
		name, on := e.get("Name"), dataset.OnPoints
		switch center := e.word("Center"); {
		case center == "cell" && (d.Kind != dataset.KindParticles || size.Cells != size.Points):
			on = dataset.OnCells
		case center == "grid":
			continue
		case center != "" && center != "node" && center != "cell":
			r.leftOut = fmt.Sprintf("%q is left out, since only values on nodes and cells are drawn, and its Center is %q", name, e.get("Center"))
			continue
		}
		if d.Find(name, on) >= 0 || size.Of(on) == 0 {
			continue
		}
		column, err := r.attribute(e, size.Of(on), on)
		if err != nil {
			column = columns.Failing(r.path, 1, fmt.Errorf("attribute %.80q: %w", name, err))
		}
		array := column.Describe(name, on)
		array.Units = e.get("Units")
		if d.Arrays, content.Columns = append(d.Arrays, array), append(content.Columns, column); len(d.Arrays) > dataset.MaxArrays {
			return fmt.Errorf("it passes the limit of %d arrays", dataset.MaxArrays)
		}
	}
	return nil
}

func (r *reader) attribute(e *element, tuples int, on dataset.Association) (dataset.Column, error) {
	if e.child("Function") != nil || e.child("Subset") != nil {
		return dataset.Column{}, unsupported("a <Function> or <Subset>")
	}
	v, err := r.item(e.child("DataItem"), asStated)
	if err != nil {
		return v.Column, err
	}
	// Several values for a scalar are a sign of the wrong grid, unless they have an axis of their own.
	components := v.count() / tuples
	isScalar := cmp.Or(e.word("AttributeType", "Type"), "scalar") == "scalar"
	if v.count()%tuples != 0 || components == 0 || isScalar && components > 1 && v.shape[len(v.shape)-1] != components {
		return v.Column, fmt.Errorf("its shape %v does not fit %d %ss", v.shape, tuples, on)
	}
	return v.tuples(components)
}
