package scene

import (
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/setting"
)

// LayerSettings is one [[layer]] table of a job file, where any key may be left open. Its fields are the one list
// of keys: job files, flags and the viewer all bind to their tags. docs/jobs.md explains each.
type LayerSettings struct {
	Kind    Kind   `toml:"kind,omitempty" json:"kind,omitempty"`
	Source  string `toml:"source,omitempty" json:"source,omitempty"`
	Field   string `toml:"field,omitempty" json:"field,omitempty"`
	ColorBy string `toml:"color_by,omitempty" json:"color_by,omitempty"`

	// At most one of Color, Colors and Colormap is set. Colormap is a built-in map's name,
	// "categories", or the path of a ParaView .json file, in which Preset picks a map.
	Color    *[3]float64  `toml:"color,omitempty" json:"color,omitempty"`
	Colors   [][4]float64 `toml:"colors,omitempty" json:"colors,omitempty"`
	Colormap string       `toml:"colormap,omitempty" json:"colormap,omitempty"`
	Preset   string       `toml:"preset,omitempty" json:"preset,omitempty"`
	Range    *[2]float64  `toml:"range,omitempty" json:"range,omitempty"`
	Log      *bool        `toml:"log,omitempty" json:"log,omitempty"`
	// Follow has Range and Extinction chosen again at each time step.
	Follow bool `toml:"follow,omitempty" json:"follow,omitempty"`
	// Categories, with that colour map or a categorical preset, are the whole numbers to list in the legend.
	Categories []int `toml:"categories,omitempty" json:"categories,omitempty"`

	Colorbar *bool  `toml:"colorbar,omitempty" json:"colorbar,omitempty"`
	Label    string `toml:"label,omitempty" json:"label,omitempty"`
	// Extend marks the ends of the colour bar that the data passes: "min", "max", "both" or "neither".
	Extend string `toml:"extend,omitempty" json:"extend,omitempty"`

	Extinction [][2]float64 `toml:"extinction,omitempty" json:"extinction,omitempty"`
	// Opacity multiplies a volume's Extinction, whether given or chosen. Of any other layer, it is that of each sheet.
	Opacity *float64 `toml:"opacity,omitempty" json:"opacity,omitempty"`
	Step    *float64 `toml:"step,omitempty" json:"step,omitempty"`
	Shade   *bool    `toml:"shade,omitempty" json:"shade,omitempty"`
	Matte   bool     `toml:"matte,omitempty" json:"matte,omitempty"`

	Value     *float64  `toml:"value,omitempty" json:"value,omitempty"`
	Origin    *geom.Vec `toml:"origin,omitempty" json:"origin,omitempty"`
	Normal    *geom.Vec `toml:"normal,omitempty" json:"normal,omitempty"`
	Method    string    `toml:"method,omitempty" json:"method,omitempty"`
	LineWidth *float64  `toml:"line_width,omitempty" json:"line_width,omitempty"`

	Radius      Choice      `toml:"radius,omitempty" json:"radius,omitempty"`
	RadiusScale *float64    `toml:"radius_scale,omitempty" json:"radius_scale,omitempty"`
	Bonds       Choice      `toml:"bonds,omitempty" json:"bonds,omitempty"`
	BondRadius  *float64    `toml:"bond_radius,omitempty" json:"bond_radius,omitempty"`
	BondColor   *[3]float64 `toml:"bond_color,omitempty" json:"bond_color,omitempty"`
	Replicate   *[3]int     `toml:"replicate,omitempty" json:"replicate,omitempty"`

	Edges        Choice      `toml:"edges,omitempty" json:"edges,omitempty"`
	FeatureAngle *float64    `toml:"feature_angle,omitempty" json:"feature_angle,omitempty"`
	EdgeColor    *[3]float64 `toml:"edge_color,omitempty" json:"edge_color,omitempty"`

	Clip           *[2]geom.Vec `toml:"clip,omitempty" json:"clip,omitempty"`
	Threshold      *[2]float64  `toml:"threshold,omitempty" json:"threshold,omitempty"`
	ThresholdField string       `toml:"threshold_field,omitempty" json:"threshold_field,omitempty"`
}

// ColorField returns the field that the layer's colours show, or "" if it has one colour.
func (l *LayerSettings) ColorField() string {
	switch {
	case l.Color != nil:
		return ""
	case l.ColorBy != "":
		return l.ColorBy
	}
	return l.Field
}

// Layer returns what the keys say in the renderer's terms. The source, a colour map and a volume's opacity are left out.
func (l *LayerSettings) Layer() Layer {
	layer := Layer{
		Kind: l.Kind, Field: l.Field, ColorBy: l.ColorBy, Method: l.Method, Log: setting.Or(l.Log, false), Shade: setting.Or(l.Shade, false), Matte: l.Matte,
		Step: setting.Or(l.Step, 1), LineWidth: setting.Or(l.LineWidth, 0), Value: setting.Or(l.Value, 0),
		Origin: setting.Or(l.Origin, geom.Vec{}), Normal: setting.Or(l.Normal, geom.Vec{}),
	}
	if kind := l.StatedKind(); kind != "" && !kind.Takes("extinction") {
		layer.Transparency = 1 - setting.Or(l.Opacity, 1)
	}
	radius, _ := l.Radius.parse() // CheckChoices reports what is wrong
	layer.Radius, layer.RadiusBy, layer.Radii, layer.RadiusScale = radius.length, radius.word, radius.table, setting.Or(l.RadiusScale, 0)
	layer.Bonds, layer.Replicate, layer.Edges = l.bonds(), l.Replicate, l.edges()
	if l.Clip != nil {
		layer.Clip = &geom.Box{Min: l.Clip[0], Max: l.Clip[1]}
	}
	for _, point := range l.Colors {
		layer.Colors = append(layer.Colors, ColorPoint{Value: point[0], RGB: [3]float64(point[1:])})
	}
	for _, point := range l.Extinction {
		layer.Extinction = append(layer.Extinction, ExtinctionPoint{Value: point[0], Sigma: point[1]})
	}
	if l.Threshold != nil {
		layer.Threshold = &Threshold{Field: l.ThresholdField, Min: l.Threshold[0], Max: l.Threshold[1]}
	}
	return layer
}
