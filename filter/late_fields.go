package filter

import (
	"context"
	"slices"

	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// lateFields are those that are computed on a filter's output, since they use what the filter adds or moves.
type lateFields struct {
	Added  []dataset.Field // that are just arrays which the filter adds
	Fields []dataset.Field
	Arrays []dataset.Array // that they use
	Inputs []dataset.Field // one for each component of each of those
}

// planLate splits the fields that are asked of a source. carried has the others, and the inputs that the parent has.
func (m *maker) planLate(ctx context.Context, step *data.Step, fields []dataset.Field) (late lateFields, carried []dataset.Field, err error) {
	h := m.output.Header
	var used []int
	for _, f := range fields {
		if !h.Made.Computes(f) {
			carried = append(carried, f)
			continue
		}
		if isAddedArray(h, f) {
			late.Added = append(late.Added, f)
			continue
		}
		late.Fields = append(late.Fields, f)
		for _, name := range f.Names() {
			if array := h.ArrayOf(name); array >= 0 {
				used = append(used, array)
			}
		}
	}
	slices.Sort(used)
	for _, index := range slices.Compact(used) {
		array, name := h.Arrays[index], h.FieldName(index)
		if late.Arrays = append(late.Arrays, array); slices.Contains(h.Made.Own, name) {
			late.Inputs = append(late.Inputs, addedField(name))
			continue
		}
		for k := range array.Components {
			f, err := step.Reading(ctx, m.From, dataset.Component(name, k), dataset.Range{})
			if err != nil {
				return late, nil, err
			}
			f.Derived = slices.DeleteFunc(slices.Clone(f.Derived), func(d dataset.Definition) bool { return d.Name == name })
			late.Inputs, carried = append(late.Inputs, f), append(carried, f)
		}
	}
	return late, carried, nil
}

func isAddedArray(h *dataset.Header, f dataset.Field) bool {
	return slices.Contains(h.Made.Own, f.Name) && h.ArrayOf(f.Name) >= 0 && f.Rescale == dataset.Rescale{} &&
		!slices.ContainsFunc(f.Derived, func(d dataset.Definition) bool { return d.Name == f.Name })
}

// addedField returns the field under which a filter gives its cells an array of its own. No user's field is the same.
func addedField(name string) dataset.Field { return dataset.Field{Name: "\x00" + name} }

// keep computes the fields on some cells, whose places count from a centre, and adds those to a mesh.
func (l *lateFields) keep(ctx *promise.Context, into data.Mesh, cells *data.Cells, centre geom.Vec) error {
	if len(cells.IDs) == 0 {
		return into.Keep(ctx, cells, centre)
	}
	all := *cells
	all.Fields, all.Values = slices.Concat(cells.Fields, l.Added, l.Fields), slices.Clip(cells.Values)
	for _, f := range l.Added {
		all.Values = append(all.Values, cells.Field(addedField(f.Name)))
	}
	if len(l.Fields) == 0 {
		return into.Keep(ctx, &all, centre)
	}
	inputs := Patch{Data: cells.Only(l.Inputs).Data(), Centre: centre, carried: l.Inputs}
	arrays, held := slices.Clone(l.Arrays), dataset.Float32
	if slices.ContainsFunc(l.Inputs, func(f dataset.Field) bool { return f.Rescale != dataset.Rescale{} }) {
		held = dataset.Float64
	}
	for i := range arrays {
		arrays[i].Type = held
	}
	d := inputs.dataset(arrays, false)
	for _, f := range l.Fields {
		array, err := d.Resolve(f)
		if err != nil {
			return err
		}
		values := make([]float32, d.Total().Of(array.Association))
		if _, err := d.ReadRange(f, 0, 0, values); err != nil {
			return err
		}
		all.Values = append(all.Values, mesh.Field{Values: values, OnCells: array.Association == dataset.OnCells})
	}
	return into.Keep(ctx, &all, centre)
}
