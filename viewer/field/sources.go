package field

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/units"
	"github.com/oriel-hpc/oriel/render/auto"
	"github.com/oriel-hpc/oriel/scene"
)

// sourceInfo is what the page's menus offer of a source.
type sourceInfo struct {
	Extent
	Kind   dataset.Kind `json:"kind"`
	Dims   [3]int       `json:"dims"`
	Fields []fieldInfo  `json:"fields"`
	// Derivatives are further fields, and Vectors are for the filters that need one.
	Derivatives []fieldInfo `json:"derivatives"`
	Vectors     []fieldInfo `json:"vectors"`
	// Layers lists the kinds of layer that can draw it, with the usual one first, and Filters those that can take it.
	Layers  []scene.Kind `json:"layers"`
	Filters []string     `json:"filters"`
	// Formats lists the extensions of its extracts, with the usual one first.
	Formats []string `json:"formats"`
	// Kinds has a few keys for a table of radii, if the data has types or elements. Periodic says that it has a cell.
	Kinds    []string `json:"kinds,omitempty"`
	Periodic bool     `json:"periodic,omitempty"`
	// Set tells it from the other things in its file, if there are any.
	Set string `json:"set,omitempty"`
}

type fieldInfo struct {
	Field string `json:"field"`
	Label string `json:"label"`
}

func describe(source auto.Source, extent Extent) sourceInfo {
	h := source.Header
	info := sourceInfo{
		Extent: extent, Kind: h.Kind, Dims: h.Grid.Dims, Fields: fieldsOf(source), Layers: layersFor(h), Formats: formatsFor(h), Set: h.ChosenSet(),
		Derivatives: []fieldInfo{}, Vectors: []fieldInfo{},
	}
	if info.Periodic = h.Cell != nil; h.Elements() >= 0 {
		info.Kinds = []string{"H", "C", "O"}
	} else if h.Find("type", dataset.OnPoints) >= 0 {
		info.Kinds = []string{"1", "2"}
	}
	offer := func(list *[]fieldInfo, field, label string) {
		if _, err := h.Resolve(dataset.Field{Name: field, Derived: source.Derived}); err == nil {
			*list = append(*list, fieldInfo{field, label})
		}
	}
	vectors, scalars := vectorsOf(source)
	info.Vectors = append(info.Vectors, vectors...)
	for _, v := range vectors[:min(len(vectors), mostDifferentiated)] {
		for _, d := range derivatives {
			offer(&info.Derivatives, fmt.Sprintf(d.Field, operand(source, v.Field)), fmt.Sprintf(d.Label, v.Label))
		}
		offer(&info.Vectors, "curl("+operand(source, v.Field)+")", "Vorticity of "+v.Label)
	}
	for _, name := range scalars[:min(len(scalars), mostDifferentiated)] {
		offer(&info.Derivatives, "grad("+operand(source, name)+")", "Gradient of "+name+" (magnitude)")
		offer(&info.Vectors, "grad("+operand(source, name)+")", "Gradient of "+name)
	}
	info.Filters = filtersFor(source, append(slices.Clip(info.Vectors), fieldInfo{})[0].Field)
	return info
}

// mostDifferentiated keeps the menus of data with very many arrays short. Other derivatives can be typed.
const mostDifferentiated = 12

// derivatives are those that are offered of each vector.
var derivatives = []fieldInfo{
	{"curl(%s)", "Vorticity of %s (magnitude)"},
	{"curl(%s).x", "Vorticity of %s, x"},
	{"curl(%s).y", "Vorticity of %s, y"},
	{"curl(%s).z", "Vorticity of %s, z"},
	{"div(%s)", "Divergence of %s"},
	{"qcriterion(%s)", "Q-criterion of %s"},
	{"lambda2(%s)", "λ₂ of %s"},
}

// vectorsOf sorts the arrays and the derived fields. Scalars whose names look like components make a vector too.
func vectorsOf(source auto.Source) (vectors []fieldInfo, scalars []string) {
	var names []string
	for i, array := range source.Header.Arrays {
		if !array.IsGhosts() {
			names = append(names, source.Header.FieldName(i))
		}
	}
	for _, definition := range source.Derived {
		names = append(names, definition.Name)
	}
	for _, name := range names {
		switch parts, _ := source.Header.Components(dataset.Field{Name: name, Derived: source.Derived}); len(parts) {
		case 1:
			scalars = append(scalars, name)
		case 2, 3:
			vectors = append(vectors, fieldInfo{name, name})
		}
	}
	for _, name := range scalars {
		if parts := componentsAfter(name, scalars); len(parts) > 1 {
			label := "(" + strings.Join(parts, ", ") + ")"
			for i := range parts {
				parts[i] = operand(source, parts[i])
			}
			vectors = append(vectors, fieldInfo{"vector(" + strings.Join(append(parts, "0")[:3], ", ") + ")", label})
		}
	}
	return vectors, scalars
}

// componentsAfter returns a name such as u or vel_x with those of the other components, as far as they are among some names.
func componentsAfter(first string, names []string) (parts []string) {
	for _, letters := range []string{"xyz", "XYZ", "uvw", "UVW"} {
		for _, at := range []int{len(first) - 1, 0} {
			if first == "" || first[at] != letters[0] || first == "x" {
				continue
			}
			parts = nil
			for _, letter := range letters {
				name := first[:at] + string(letter) + first[at+1:]
				if !slices.Contains(names, name) {
					break
				}
				parts = append(parts, name)
			}
			if len(parts) > 1 {
				return parts
			}
		}
	}
	return nil
}

var plainName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// operand spells a field for use in an expression.
func operand(source auto.Source, field string) string {
	if source.Header.ArrayOf(field) < 0 || plainName.MatchString(field) {
		return field
	}
	return strconv.Quote(field)
}

// fieldsOf lists the arrays, their components and the derived fields, and then the coordinates.
func fieldsOf(source auto.Source) (fields []fieldInfo) {
	const mostComponents = 9
	for i, array := range source.Header.Arrays {
		name := source.Header.FieldName(i)
		if array.IsGhosts() {
			continue
		}
		if array.Components == 1 {
			fields = append(fields, fieldInfo{name, units.Label(name, array.Units)})
			continue
		}
		label := name + " (magnitude)"
		if units.Pretty(array.Units) != "" {
			label = units.Label(name+" magnitude", array.Units)
		}
		fields = append(fields, fieldInfo{name, label})
		for k := range min(array.Components, mostComponents) {
			part := fmt.Sprintf("[%d]", k)
			if array.Components <= 3 {
				part = "." + "xyz"[k:k+1]
			}
			field := name + part
			if _, err := source.Header.Resolve(dataset.Field{Name: field}); err != nil {
				field = dataset.Component(name, k)
			}
			fields = append(fields, fieldInfo{field, units.Label(name+part, array.Units)})
		}
	}
	for _, definition := range source.Derived {
		fields = append(fields, fieldInfo{definition.Name, definition.Name})
	}
	for i, axis := range []string{"x", "y", "z"} {
		if !slices.ContainsFunc(fields, func(f fieldInfo) bool { return f.Field == axis }) {
			fields = append(fields, fieldInfo{axis, units.Label(axis, source.Header.LengthUnits[i])})
		}
	}
	if source.Header.Kind == dataset.KindAMR && !slices.ContainsFunc(fields, func(f fieldInfo) bool { return f.Field == "level" }) {
		fields = append(fields, fieldInfo{"level", "level"})
	}
	return fields
}
