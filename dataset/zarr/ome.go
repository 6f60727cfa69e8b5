package zarr

import (
	"encoding/json"
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/nc"
)

// axis is one of a level of an OME-Zarr image.
type axis struct {
	Name, Unit   string
	scale, shift float64
}

type transformations []struct{ Scale, Translation []float64 }

type multiscale struct {
	Axes     []axis
	All      transformations `json:"coordinateTransformations"`
	Datasets []struct {
		Path string
		Own  transformations `json:"coordinateTransformations"`
	}
}

// levelsOf returns the axes of each array that a group's attributes describe as OME-Zarr 0.4 and later do.
func levelsOf(attributes map[string]json.RawMessage) map[string][]axis {
	var ome struct{ Multiscales []multiscale }
	if json.Unmarshal(attributes["multiscales"], &ome.Multiscales) != nil && json.Unmarshal(attributes["ome"], &ome) != nil {
		return nil
	}
	levels := map[string][]axis{}
	for _, image := range ome.Multiscales {
		for _, level := range image.Datasets {
			axes := slices.Clone(image.Axes)
			for a := range axes {
				axes[a].transform(a, slices.Concat(level.Own, image.All))
			}
			levels[level.Path] = axes
		}
	}
	return levels
}

func (x *axis) transform(a int, all transformations) {
	x.scale = 1
	for _, t := range all {
		if a < len(t.Scale) {
			x.scale, x.shift = x.scale*t.Scale[a], x.shift*t.Scale[a]
		}
		if a < len(t.Translation) {
			x.shift += t.Translation[a]
		}
	}
}

func (s *store) addCoordinate(d nc.Dimension, x axis) {
	values := dataset.Computed(s.root, 1, func() dataset.Tuples { return x })
	s.header.Variables = append(s.header.Variables, &nc.Variable{
		Name: d.Name, Attributes: nc.Attributes{"units": {Text: x.Unit}}, Dimensions: []nc.Dimension{d}, Type: values.Type, Values: &values,
	})
}

func (x axis) Read(first int, dst []float64) error {
	for i := range dst {
		dst[i] = x.shift + x.scale*float64(first+i)
	}
	return nil
}

func (axis) Close() {}
