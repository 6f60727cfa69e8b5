// Package scene says what a picture shows: its layers, their kinds and its camera, and checks their values.
//
// Each kind of layer is one [Definition], in a file of its own. Each key is one field of [LayerSettings].
package scene

import (
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
)

// Scene says what one frame shows. It holds no data: a renderer's step supplies that.
type Scene struct {
	Layers        []Layer
	Camera        Camera
	Width, Height int
	// AntiAlias is the number of rays per pixel along each axis; 0 and 1 mean one ray.
	AntiAlias int
	// Background is red, green, blue and alpha, each from 0 to 1, not premultiplied.
	Background [4]float64
	// AmbientOcclusion darkens the creases and cavities of opaque layers. With Shadows, those cast soft ones on each other.
	AmbientOcclusion, Shadows bool
	// Light is the direction from the data to the light. If it is zero the light goes with the camera: at the eye, or
	// with Shadows, above and to the left of it.
	Light geom.Vec
	// Panels, if any, has the layers of all the pictures that are drawn of a step in turn, and Panel says which of them these are.
	// What they need is then read once, and kept for all.
	Panels [][]Layer
	Panel  int
	// Draft lets data that does not fit in the budget be drawn from a coarser copy that does.
	Draft bool
}

// Camera is right-handed. Rays pass through pixel centres, and the top row comes first.
type Camera = kernels.Camera

// Layer draws one data set in one way. Values are in the data's units.
type Layer struct {
	Kind Kind
	// Source is the index of the layer's data set among those given to the renderer's Open.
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

	// Transparency is the share of the light that passes each sheet of a layer other than a volume: 1 less its opacity.
	Transparency float64

	LineWidth      float64  // outlines, contour lines and a mesh's lines, in pixels; 0 means 1
	Value          float64  // isosurface
	Origin, Normal geom.Vec // slice
	Method         string   // projection: one of [Methods]; empty means the first

	// Spheres and tubes have one Radius in world units, or that of the field RadiusBy, or Radii by type or element.
	// RadiusScale multiplies whichever it is, and 0 means 1.
	Radius, RadiusScale float64
	RadiusBy            Field
	Radii               map[string]float64

	Bonds     *Bonds  // particles
	Replicate *[3]int // particles: how many periodic images show along each edge of the cell
	Edges     *Edges  // surface, slice
	LitLines  bool    // surface: Shade lights its lines too

	// Halved leaves of a surface layer's solid only the side of Origin that Normal points to. The renderer sets it, in the place of a clip.
	Halved bool

	Clip      *geom.Box  // if set, only what is inside is drawn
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

// Samples returns the number of rays for a pixel, along each axis.
func (s *Scene) Samples() int { return max(s.AntiAlias, 1) }
