package jobs

import (
	"cmp"
	"maps"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/internal/setting"
	"github.com/oriel-hpc/oriel/render/auto"
)

// Open reads the headers of [data], as chosen by its keys, its layers and some further fields.
func (j *Job) Open(fields ...string) (*formats.Series, error) {
	table, settings := j.dataTables()[0], j.everyLayer()
	return formats.OpenChoice(table.Path, table.raw(settings), table.choice(j, fields...))
}

// choice says what the table takes from files that hold several things: what it selects, or else what has its fields.
func (d dataTable) choice(j *Job, fields ...string) dataset.Choice {
	fields = slices.Concat(fields, []string{d.Field}, slices.Sorted(maps.Values(d.Derived)))
	for _, source := range j.madeFrom(d.name) {
		fields = append(fields, j.fieldsOf(source)...)
	}
	scales := dataset.Scales{Vertical: setting.Or(d.VerticalScale, 0), Displacement: setting.Or(d.Displacement, 0), HasDisplacement: d.Displacement != nil}
	return dataset.Choice{Select: d.Select, Fields: dataset.ArrayNames(fields...), Scales: scales}
}

// fieldsOf lists the fields that the job names of a source, and those by which it is made. Each may be empty.
func (j *Job) fieldsOf(source string) (fields []string) {
	if f, isFilter := j.Filters[source]; isFilter {
		fields = f.NamedFields()
	}
	for _, l := range j.everyLayer().Layers {
		if shows(l, source) {
			fields = append(fields, l.Field, l.ColorBy, l.ThresholdField)
		}
	}
	return append(fields, j.resultFields(source)...)
}

func shows(l auto.Layer, source string) bool { return cmp.Or(l.Source, "data") == source }

// sharesFiles reports whether a source shows something else from the files of [data], at the same steps.
func (d Data) sharesFiles() bool { return len(d.Path) == 0 && len(d.Select) > 0 }

// within returns a source that shares the files of [data] as if it had named them.
func (d Data) within(main Data) Data {
	if d.sharesFiles() {
		d.Path = slices.Clone(main.Path)
		d.VerticalScale, d.Displacement = cmp.Or(d.VerticalScale, main.VerticalScale), cmp.Or(d.Displacement, main.Displacement)
		if d.First == 0 && d.Last == nil && d.Stride == nil {
			d.First, d.Last, d.Stride = main.First, main.Last, main.Stride
		}
	}
	return d
}
