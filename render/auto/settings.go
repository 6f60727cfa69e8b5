// Package auto turns what a user said about a picture, which may be nothing, into a scene.
//
// [Settings] mirror the job file, and whatever is zero in them is left open. [Complete] surveys the
// data and closes the open choices: layer, field, range, colour map, extinction, radius and camera.
// The choices hold for a whole time series, and do not depend on the number of ranks.
package auto

import (
	"image"

	"github.com/oriel-hpc/oriel/internal/setting"
	"github.com/oriel-hpc/oriel/render"
	"github.com/oriel-hpc/oriel/render/annotate"
	"github.com/oriel-hpc/oriel/render/encode"
	"github.com/oriel-hpc/oriel/scene"
)

// Settings describe a picture. docs/jobs.md explains each key.
type Settings struct {
	Camera Camera  `json:"camera"`
	Layers []Layer `json:"layers"`
	Image  Image   `json:"image"`
	// Keyframes move the camera in a movie. A look leaves that to a [Pose].
	Keyframes Keyframes `json:"keyframes,omitempty"`
}

// Camera is the [camera] table.
type Camera struct {
	Eye    *render.Vec3 `toml:"eye,omitempty" json:"eye,omitempty"`
	LookAt *render.Vec3 `toml:"look_at,omitempty" json:"look_at,omitempty"`
	// From is the direction from the data to an eye that is left open.
	From         *render.Vec3 `toml:"from,omitempty" json:"from,omitempty"`
	Up           *render.Vec3 `toml:"up,omitempty" json:"up,omitempty"`
	FOV          *float64     `toml:"fov,omitempty" json:"fov,omitempty"`
	Zoom         *float64     `toml:"zoom,omitempty" json:"zoom,omitempty"`
	Orthographic *bool        `toml:"orthographic,omitempty" json:"orthographic,omitempty"`
}

// Layer is one [[layer]] table.
type Layer = scene.LayerSettings

// Image is the part of the [image] table that says how one picture looks.
type Image struct {
	Size        *[2]int     `toml:"size,omitempty" json:"size,omitempty"`
	Background  *[3]float64 `toml:"background,omitempty" json:"background,omitempty"`
	Transparent bool        `toml:"transparent,omitempty" json:"transparent,omitempty"`
	AntiAlias   *int        `toml:"antialias,omitempty" json:"antialias,omitempty"`
	Annotate    *bool       `toml:"annotate,omitempty" json:"annotate,omitempty"`
	Axes        string      `toml:"axes,omitempty" json:"axes,omitempty"`

	AmbientOcclusion bool `toml:"ambient_occlusion,omitempty" json:"ambient_occlusion,omitempty"`
	Shadows          bool `toml:"shadows,omitempty" json:"shadows,omitempty"`
	// Light is the direction from the data to the light.
	Light *render.Vec3 `toml:"light,omitempty" json:"light,omitempty"`

	// Box, if set, takes the place of the data's bounds for an open camera and for Axes "box".
	Box   *[2]render.Vec3 `toml:"box,omitempty" json:"box,omitempty"`
	Title string          `toml:"title,omitempty" json:"title,omitempty"`
	// TimeLabel may hold {time}, {date} and {step}. The empty label is none.
	TimeLabel *string `toml:"time_label,omitempty" json:"time_label,omitempty"`
	// FontSize is in points, which are pixels unless DPI gives the picture a size on paper.
	FontSize *float64 `toml:"font_size,omitempty" json:"font_size,omitempty"`
	DPI      *float64 `toml:"dpi,omitempty" json:"dpi,omitempty"`

	panelEm float64 // the size of the text in pixels, if the picture is a panel of a figure
}

// The values of [Image.Axes].
const (
	axesNone   = "none"
	axesCorner = "corner"
	axesBox    = "box"
)

// categoriesMap is the [Layer.Colormap] that gives each whole number a colour of its own.
const categoriesMap = "categories"

const (
	defaultSide = 1024
	defaultFOV  = 30.0
)

// fill closes a setting with value, if it is open.
func fill[T any](setting **T, value T) {
	if *setting == nil {
		*setting = &value
	}
}

// Pixels returns the picture's width and height.
func (im Image) Pixels() [2]int { return setting.Or(im.Size, [2]int{defaultSide, defaultSide}) }

// em returns the size of the text in pixels. On paper it is 8 points by default, as journals ask, unless that would be too large or
// too small for the picture.
func (im Image) em() float64 {
	const printedSize, mostEnlarged = 8, 2.5
	size := im.Pixels()
	usual, perPoint := annotate.Em(image.Pt(size[0], size[1])), setting.Or(im.DPI, encode.PointsPerInch)/encode.PointsPerInch
	if im.panelEm > 0 {
		return im.panelEm
	} else if im.FontSize != nil {
		return *im.FontSize * perPoint
	} else if im.DPI != nil {
		return min(max(printedSize*perPoint, usual), mostEnlarged*usual)
	}
	return usual
}

// ScaledFrom returns the settings of a picture that looks, at its own size, as these would at another.
func (im Image) ScaledFrom(size [2]int) Image {
	own := im.Pixels()
	scale := float64(min(own[0], own[1])) / float64(min(size[0], size[1]))
	if im.DPI != nil {
		im.DPI = new(max(1, *im.DPI*scale))
	} else if im.FontSize != nil {
		im.FontSize = new(max(1, *im.FontSize*scale))
	}
	return im
}

func (im Image) background() [4]float64 {
	if im.Transparent {
		paper := setting.Or(im.Background, [3]float64{1, 1, 1})
		return [4]float64{paper[0], paper[1], paper[2], 0}
	}
	rgb := setting.Or(im.Background, [3]float64{})
	return [4]float64{rgb[0], rgb[1], rgb[2], 1}
}
