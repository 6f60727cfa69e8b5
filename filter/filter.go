// Package filter makes data from data, patch by patch. Each kind of filter is one file and one row of a table.
//
// [Run] passes a source of an open step through a chain of filters and returns the result, and a [Reduction] computes
// on that result where it is made. [Derive] adds a filter's output to a step, as a source like any other. [Filter.Shapes] gives what pictures show of one filter.
package filter

import (
	"context"
	"slices"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/mesh"
)

// Kind names a filter.
type Kind string

// Filter is one filter with its settings. It is plain data. Each kind says which settings it uses.
//
// In a [Request], values are in the data's units, and places in its coordinates. On the executors, values are in the
// units in which Field is read, and places count from the step's centre.
type Filter struct {
	Kind           Kind
	Field          dataset.Field
	Value          float64
	Min, Max       float64
	Origin, Normal geom.Vec
	Box            geom.Box
	// Values, unless empty, takes the place of Value.
	Values []float64
	Radius float64
	Invert bool
	Scale  float64

	Seeds []geom.Vec
	// SeedsMayMiss says that only some of the seeds need lie in the data.
	SeedsMayMiss bool
	Length, Step float64
	Direction    Direction
	Count        int

	// Dims and Fields describe a grid that fills Box.
	Dims    [3]int
	Fields  []string
	Nearest bool

	Bonding Bonding

	vector  [3]dataset.Field // Field's components, once it is prepared
	onCells bool             // whether Field then is
}

// definition is what a kind of filter does.
type definition struct {
	// apply returns what a patch's cells give, ghosts included.
	apply func(f *Filter, cells *data.Cells) (mesh.Output, error)
	// check, unless nil, refuses settings that make no sense.
	check func(f *Filter) error
	// values is nil if it takes no field, and otherwise returns the values of that which must be told apart.
	values func(f *Filter) (lo, hi float64)
	// vector, unless nil, reports whether Field must be a vector.
	vector func(f *Filter) bool
	// averages says that it takes a field on cells to the points.
	averages bool
	// ghosts returns how many rings of ghost cells apply needs, so that its output has some. If it is nil, as many will do.
	ghosts func(on dataset.Association, output int) int
	// skipsRepeats says that apply leaves out a cell that repeats another, for which it must see both.
	skipsRepeats bool
	// takesParticles says that it needs no cells, and outerOnly that only solids with an outer face give anything.
	takesParticles, outerOnly bool

	// keeps, unless nil, says that its output is a part of its input, and reports whether that is all of a patch with
	// these bounds and values of the field. condition then returns an expression that is true in that part, given the field.
	keeps     func(f *Filter, bounds geom.Box, values kernels.Range) bool
	condition func(f *Filter, field string) string

	// describe, unless nil, changes the header of the output, which begins as the input's.
	describe func(f *Filter, from, output *Description) error
	// gather, unless nil, takes the place of apply in a filter that needs more than one patch at a time.
	gather func(ctx context.Context, m *maker, step *data.Step, into data.Mesh, fields []dataset.Field) error

	// rings returns how many rings of ghost cells shapes needs, given what its field is on.
	rings func(on dataset.Association) int
	// misses, unless nil, reports whether a patch with these bounds and values of the field gives nothing.
	misses func(f *Filter, bounds geom.Box, values kernels.Range) bool
	// level, unless nil, returns the surface that all the cells which it needs cross, if there is one.
	level func(f *Filter, on dataset.Association) (data.Level, bool)
	// shapes, unless nil, returns the triangles and lines of the part's own cells, faster than by way of apply.
	shapes func(ctx context.Context, f *Filter, cells *data.Cells, part mesh.Part) (mesh.Geometry, error)
}

// kinds is filled in by init, since some of its filters run others.
var kinds map[Kind]definition

func init() {
	kinds = map[Kind]definition{
		Isosurface:  isosurface,
		Slice:       slice,
		Surface:     surface,
		Threshold:   threshold,
		Clip:        clip,
		ClipPlane:   clipPlane,
		ClipSphere:  clipSphere,
		ClipField:   clipField,
		Warp:        warp,
		Resample:    resample,
		Deposit:     deposit,
		Glyphs:      glyphs,
		Streamlines: streamlines,
		Bonds:       bonds,
	}
}

// Apply returns the filter's output for a patch, whose ghosts give ghosts.
func (f *Filter) Apply(cells *data.Cells) (*data.Cells, error) {
	made, err := kinds[f.Kind].apply(f, cells)
	return cells.Derive(made), err
}

// ghosts returns how many rings of ghost cells Apply needs, so that its output has some. isDealt says that its input is a
// stored mesh, of which a patch has every cell with a corner in it, and so any that repeats one of its own.
func (f *Filter) ghosts(on dataset.Association, output int, isDealt bool) int {
	kind, rings := kinds[f.Kind], output
	if kind.ghosts != nil {
		rings = kind.ghosts(on, output)
	}
	if kind.skipsRepeats && !isDealt {
		return max(rings, 1)
	}
	return rings
}

// atLeastOneRing is the ghosts of a filter that looks at the cells which touch each cell. It is wrong only at the far
// side of the last ring, which touches nothing that is kept.
func atLeastOneRing(_ dataset.Association, output int) int { return max(output, 1) }

// ringToAverage is the ghosts of a filter that takes values on cells to the points. The last ring lacks some of the
// cells that its points are averaged from.
func ringToAverage(on dataset.Association, output int) int {
	if on == dataset.OnCells {
		return output + 1
	}
	return output
}

// reads lists the fields that the filter needs, once it is prepared. Each may be none.
func (f *Filter) reads() []dataset.Field { return append([]dataset.Field{f.Field}, f.vector[:]...) }

// Rings returns how many rings of ghost cells [Filter.Shapes] needs around a patch.
func (f *Filter) Rings(h *dataset.Header) int {
	array, _ := h.Resolve(f.Field) // a field that is wrong is refused when it is read
	if kinds[f.Kind].shapes == nil {
		return f.ghosts(array.Association, 1, false) // the output's surface is drawn
	}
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

// Interest says which of a source's cells can matter to the filter.
func (f *Filter) Interest() data.Interest {
	wanted := data.Interest{Misses: f.Misses, OuterOnly: kinds[f.Kind].outerOnly}
	if kinds[f.Kind].values != nil {
		wanted.Field = f.Field
	}
	return wanted
}

// Shapes returns the filter's output as it is drawn. part has the cells' colours, and says which of them to keep.
func (f *Filter) Shapes(ctx context.Context, cells *data.Cells, part mesh.Part) (mesh.Geometry, error) {
	if shapes := kinds[f.Kind].shapes; shapes != nil {
		return shapes(ctx, f, cells, part)
	}
	colored := *cells
	if colored.Values = slices.Clip(cells.Values); part.Color.Values != nil {
		colored.Values = append(colored.Values, part.Color)
	}
	kept := &colored
	if t := part.Threshold; t != nil {
		kept = kept.Derive(kept.Data().Passing(t.Field, t.Min, t.Max))
	}
	output, err := f.Apply(kept)
	if err != nil {
		return mesh.Geometry{}, err
	}
	shown := output.Part(dataset.Field{}, data.Threshold{})
	if shown.Clip = part.Clip; part.Color.Values != nil {
		shown.Color = output.Values[len(cells.Values)]
	}
	return mesh.Surface(ctx, shown)
}
