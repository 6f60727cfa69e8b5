// Package filter makes data from data, patch by patch. Each kind of filter is one file and one row of a table.
package filter

import (
	"context"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/mesh"
)

// Kind names a filter.
type Kind string

// Filter is one filter with its settings. It is plain data. Values are in the units in which Field is read, and
// places count from the step's centre.
type Filter struct {
	Kind           Kind
	Field          dataset.Field
	Value          float64
	Origin, Normal geom.Vec
}

// definition is what a kind of filter does.
type definition struct {
	// rings returns how many rings of ghost cells it needs, given what its field is on.
	rings func(on dataset.Association) int
	// misses, unless nil, reports whether a patch with these bounds and values of the field gives nothing.
	misses func(f *Filter, bounds geom.Box, values kernels.Range) bool
	// level, unless nil, returns the surface that all the cells which it needs cross, if there is one.
	level func(f *Filter, on dataset.Association) (data.Level, bool)
	// shapes returns the triangles and lines of the part's own cells.
	shapes func(ctx context.Context, f *Filter, cells *data.Cells, part mesh.Part) (mesh.Geometry, error)
}

var kinds = map[Kind]definition{
	Isosurface: isosurface,
	Slice:      slice,
	Surface:    surface,
}

// Rings returns how many rings of ghost cells the filter needs around a mesh's patches.
func (f *Filter) Rings(h *dataset.Header) int {
	array, _ := h.Resolve(f.Field) // a field that is wrong is refused when it is read
	return kinds[f.Kind].rings(array.Association)
}

// Level returns a surface through a mesh, if the filter needs only the cells that cross it.
func (f *Filter) Level(h *dataset.Header) (level data.Level, found bool) {
	array, _ := h.Resolve(f.Field)
	if of := kinds[f.Kind].level; of != nil {
		return of(f, array.Association)
	}
	return level, false
}

// Misses reports whether a patch can be passed over unread, given its bounds and those of its values of the filter's field.
func (f *Filter) Misses(bounds geom.Box, values kernels.Range) bool {
	misses := kinds[f.Kind].misses
	return misses != nil && misses(f, bounds, values)
}

// Shapes returns the filter's output as it is drawn. part has the cells' colours, and says which of them to keep.
func (f *Filter) Shapes(ctx context.Context, cells *data.Cells, part mesh.Part) (mesh.Geometry, error) {
	return kinds[f.Kind].shapes(ctx, f, cells, part)
}
