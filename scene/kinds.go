package scene

import (
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/filter"
	"github.com/oriel-hpc/oriel/internal/setting"
)

// Kind is a way of drawing data.
type Kind string

// definitions has a row for each kind, in the order in which users see them listed.
var definitions = []*Definition{
	&volume,
	&isosurface,
	&slice,
	&surface,
	&particles,
	&tubes,
	&projection,
	&outline,
	&boxes,
}

// Definition is all that is particular to a kind of layer. The checks, the automatic choices, the flags and the
// viewer's controls follow from it.
type Definition struct {
	Kind Kind
	// Data lists the kinds of data that it can draw.
	Data []dataset.Kind
	// Filter, unless empty, is the filter whose output it shows.
	Filter filter.Kind
	Field  FieldUse

	// Keys lists the keys of [LayerSettings] that it takes, beyond those of all kinds. A key that any kind
	// lists is refused by those that do not.
	Keys []string
	// ImpliedBy lists the keys that give this kind to a layer that names none.
	ImpliedBy []string

	// Colormap is the default colour map. If it is empty, one is chosen from the values that show.
	Colormap string
	// Color, unless nil, is the one colour of a layer that says nothing of its colours.
	Color *[3]float64
	// shade, unless nil, returns the default of that key, which is otherwise true.
	shade func(*LayerSettings) bool

	// checkComplete, unless nil, refuses a layer that lacks a value which this kind needs.
	checkComplete func(*Layer, *setting.Checker)
	// checkFields, unless nil, refuses fields that this kind cannot show. on says what a field's values are on.
	checkFields func(l *Layer, c *setting.Checker, data dataset.Kind, on func(Field) dataset.Association)
}

// FieldUse says whether a kind of layer shows a field.
type FieldUse int

// The uses of a field.
const (
	// FieldColors is for a kind whose field only colours it, so that a layer in one colour has none.
	FieldColors FieldUse = iota
	// FieldMasks is like FieldColors, but a layer in one colour is still given a field, and has holes where that is NaN.
	FieldMasks
	// FieldShapes is for a kind that cannot be drawn without a field.
	FieldShapes
	// FieldUnused is for a kind that reads no field, and has one colour.
	FieldUnused
)

var (
	withCells  = []dataset.Kind{dataset.KindVolume, dataset.KindAMR, dataset.KindMesh}
	withPoints = []dataset.Kind{dataset.KindMesh, dataset.KindParticles}
	anyData    = []dataset.Kind{dataset.KindVolume, dataset.KindAMR, dataset.KindMesh, dataset.KindParticles}
)

// litColormap has no dark end, where the lighting that shows a shape would be lost.
const litColormap = "coolwarm"

func unlit(*LayerSettings) bool { return false }

// Definition returns what the kind is. It is zero for one that is not known.
func (k Kind) Definition() Definition {
	if i := slices.IndexFunc(definitions, func(d *Definition) bool { return d.Kind == k }); i >= 0 {
		return *definitions[i]
	}
	return Definition{}
}

// Takes reports whether the kind lists a key among its [Definition.Keys].
func (k Kind) Takes(key string) bool { return slices.Contains(k.Definition().Keys, key) }

// ShowsField reports whether a layer of the kind reads any field.
func (k Kind) ShowsField() bool { return k.Definition().Field != FieldUnused }

// IsContour reports whether a layer of the kind lies where its field has its value, and so shows that one value alone.
func (k Kind) IsContour() bool { return k.Definition().Filter == filter.Isosurface }

// IsPlane reports whether a layer of the kind lies in the plane of its origin and normal.
func (k Kind) IsPlane() bool { return k.Definition().Filter == filter.Slice }

// Kinds lists the kinds of layer that a kind of data can have, or all if that is empty.
func Kinds(of dataset.Kind) (kinds []Kind) {
	for _, d := range definitions {
		if of == "" || slices.Contains(d.Data, of) {
			kinds = append(kinds, d.Kind)
		}
	}
	return kinds
}

// KindNames lists the names of all kinds.
func KindNames() (names []string) {
	for _, d := range definitions {
		names = append(names, string(d.Kind))
	}
	return names
}
