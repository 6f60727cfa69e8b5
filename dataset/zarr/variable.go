package zarr

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"path"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/nc"
)

// addArray passes over an array of anything but real numbers.
func (s *store) addArray(name string, m *metadata, axes []axis) error {
	column, err := m.column(filepath.Join(s.root, name))
	if err != nil || column.Type == "" {
		return err
	}
	v := &nc.Variable{Name: cmp.Or(name, "value"), Attributes: attributesOf(m.Attributes, column.Type), Type: column.Type, IsChunked: true, Values: &column}
	names := m.DimensionNames
	if json.Unmarshal(m.Attributes["_ARRAY_DIMENSIONS"], &names) == nil {
		// In version 2, xarray keeps the mark of missing values as the value of chunks that were never written.
		if fill := attributeOf(m.Fill, column.Type); len(fill.Numbers) == 1 {
			v.Attributes["_FillValue"] = fill
		}
	}
	for a, length := range m.Shape {
		// Arrays that name no dimensions share a grid if they have one shape.
		d := nc.Dimension{Name: path.Join(v.Group(), fmt.Sprintf("dim%d_%d", len(m.Shape)-1-a, length)), Length: length}
		if len(axes) == len(m.Shape) {
			d.Name = path.Join(name, axes[a].Name)
			s.addCoordinate(d, axes[a])
		} else if len(names) == len(m.Shape) && names[a] != "" {
			d.Name = path.Join(v.Group(), names[a])
		}
		if v.Dimensions = append(v.Dimensions, d); !slices.Contains(s.header.Dimensions, d) {
			s.header.Dimensions = append(s.header.Dimensions, d)
		}
	}
	s.header.Variables = append(s.header.Variables, v)
	return nil
}

func attributesOf(all map[string]json.RawMessage, t dataset.Type) nc.Attributes {
	converted := nc.Attributes{}
	for name, raw := range all {
		a := attributeOf(raw, t)
		// In version 3, xarray gives a floating-point mark as its bytes.
		if bits, err := base64.StdEncoding.DecodeString(a.Text); name == "_FillValue" && err == nil && len(bits) == 8 {
			a = nc.Attribute{Numbers: []float64{math.Float64frombits(binary.LittleEndian.Uint64(bits))}, Type: t}
		}
		if name == "scale_factor" || name == "add_offset" {
			a.Type = dataset.Float64
		}
		converted[name] = a
	}
	return converted
}

// attributeOf takes a text or numbers. JSON has no types, so whole numbers are taken to have that of their array.
func attributeOf(raw json.RawMessage, t dataset.Type) (a nc.Attribute) {
	var value any
	_ = json.Unmarshal(raw, &value) // it has been parsed once already, or is absent
	list, isList := value.([]any)
	if !isList {
		list = []any{value}
	}
	a.Type = t
	for _, entry := range list {
		switch entry := entry.(type) {
		case float64:
			if a.Numbers = append(a.Numbers, entry); entry != math.Trunc(entry) {
				a.Type = dataset.Float64
			}
		case bool:
			a.Numbers = append(a.Numbers, map[bool]float64{true: 1}[entry])
		case string:
			if a.Text = entry; slices.Contains([]string{"NaN", "Infinity", "-Infinity"}, entry) {
				number, _ := strconv.ParseFloat(entry, 64)
				a.Numbers = append(a.Numbers, number)
			}
		}
	}
	return a
}
