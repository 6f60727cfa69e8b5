package render

import (
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
)

// Vec3 is a point or a direction in world coordinates.
type Vec3 = geom.Vec

// Box is an axis-aligned box in world coordinates.
type Box = geom.Box

// Scene says what one frame shows. It holds no data: a [Step] supplies that.
type Scene struct {
	Layers        []Layer
	Camera        Camera
	Width, Height int
	// AntiAlias is the number of rays per pixel along each axis; 0 and 1 mean one ray.
	AntiAlias int
	// Background is red, green, blue and alpha, each from 0 to 1, not premultiplied.
	Background [4]float64
}

// Camera is right-handed. Rays pass through pixel centres, and the top row comes first.
type Camera = kernels.Camera

// Kind is a way of drawing data.
type Kind string

// The kinds of layer.
const (
	Volume     Kind = "volume"     // grids, and meshes by resampling
	Isosurface Kind = "isosurface" // grids and meshes
	Slice      Kind = "slice"      // grids and meshes
	Surface    Kind = "surface"    // the outer faces of a mesh or grid
	Particles  Kind = "particles"  // spheres, at particles or at a mesh's points
	Outline    Kind = "outline"    // the edges of the simulation cell, or else of the data's bounding box
)

// Layer draws one data set in one way. Values are in the data's units.
type Layer struct {
	Kind Kind
	// Source is the index of the layer's data set among those given to [Renderer.Open].
	Source int
	// Field is what the layer shows: its colours and extinction, and what an isosurface is a contour of.
	// With no Field, particles and surfaces take the first of Colors.
	Field Field
	// ColorBy, if set, colours an isosurface by another field.
	ColorBy Field

	// Colors and Extinction are in ascending order of value, linear between their points and constant
	// beyond them. With Log they are linear in the logarithm of the value, and their values must be positive.
	Colors     []ColorPoint
	Extinction []ExtinctionPoint
	Log        bool

	Step  float64 // volume: sample distance in units of the smallest spacing; 0 means 1, and the least is 0.01
	Shade bool    // light the layer; without it, colours reach the picture as they are
	Matte bool    // opaque layers with Shade: diffuse light alone, with no ambient light or highlight

	LineWidth      float64 // outlines, contour lines and a mesh's lines, in pixels; 0 means 1
	Value          float64 // isosurface
	Origin, Normal Vec3    // slice
	Radius         float64 // particles, in world units

	Clip      *Box       // if set, only what is inside is drawn
	Threshold *Threshold // if set, only what passes is drawn
}

// Field is one number per point, cell or particle: the name of an array, or an
// expression as in [dataset.Field]. "value" is the first array, and "" is no field.
type Field = string

// ColorPoint gives a value its red, green and blue, each from 0 to 1.
type ColorPoint struct {
	Value float64
	RGB   [3]float64
}

// ExtinctionPoint gives a value its extinction σ per unit of world length: a distance d has opacity 1 − exp(−σd).
type ExtinctionPoint struct{ Value, Sigma float64 }

// Threshold passes the points, cells or particles where Field is from Min to Max. No Field means the layer's own.
type Threshold struct {
	Field    Field
	Min, Max float64
}

// Stats describes a field over a whole data set, whatever the number of ranks. It ignores NaN and infinities.
type Stats struct {
	Count       int64 // of finite values; when it is 0, so is everything else
	Min, Max    float64
	MinPositive float64 // 0 if no value is positive
	// Histogram has [HistogramBins] equal bins from Min to Max.
	Histogram []int64
}

// HistogramBins is the length of a histogram.
const HistogramBins = 1024
