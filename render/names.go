package render

import (
	"github.com/oriel-hpc/oriel/data"
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/scene"
)

// These names let a program draw with this package alone. The packages that own them say what they mean.
type (
	// Vec3 is a point or a direction in world coordinates.
	Vec3 = geom.Vec
	// Box is an axis-aligned box in world coordinates.
	Box = geom.Box

	// Source is one time step of one data set.
	Source = data.Source
	// Provider gives an executor its part of some data that is held in memory.
	Provider = data.Provider
	// Part is one executor's share of the work.
	Part = data.Part
	// Stats describes a field over a whole data set.
	Stats = data.Stats

	// Scene says what one frame shows.
	Scene = scene.Scene
	// Camera says from where.
	Camera = scene.Camera
	// Layer draws one data set in one way.
	Layer = scene.Layer
	// Kind is a way of drawing data.
	Kind = scene.Kind
	// Field is the name of an array, or an expression.
	Field = scene.Field
	// ColorPoint gives a value its colour.
	ColorPoint = scene.ColorPoint
	// ExtinctionPoint gives a value its extinction.
	ExtinctionPoint = scene.ExtinctionPoint
	// Threshold passes a range of a field's values.
	Threshold = scene.Threshold
)

// The kinds of layer.
const (
	Volume     = scene.Volume
	Isosurface = scene.Isosurface
	Slice      = scene.Slice
	Surface    = scene.Surface
	Particles  = scene.Particles
	Tubes      = scene.Tubes
	Projection = scene.Projection
	Outline    = scene.Outline
	Boxes      = scene.Boxes
)

// HistogramBins is the length of a histogram in [Stats].
const HistogramBins = data.HistogramBins

// RegisterProvider gives a provider its name. Call it from init, so that all ranks have it.
func RegisterProvider(name string, p Provider) { data.RegisterProvider(name, p) }

// ColorAt returns the colour that a layer with these points, of which there is at least one, gives to a value.
func ColorAt(points []ColorPoint, value float64, log bool) [3]float64 {
	return scene.ColorAt(points, value, log)
}
