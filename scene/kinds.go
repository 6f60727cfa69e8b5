package scene

import (
	"slices"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/filter"
	"github.com/oriel-hpc/oriel/internal/setting"
)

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

// Definition is all that is particular to a kind of layer.
type Definition struct {
	Kind Kind
	// Data lists the kinds of data that it can draw.
	Data []dataset.Kind
	// Filter, unless empty, is the filter whose output it shows.
	Filter filter.Kind
	// NeedsField says that it cannot be drawn in one colour.
	NeedsField bool
	// complete, unless nil, refuses a layer that lacks a value which this kind needs.
	complete func(*Layer, *setting.Checker)
}

var (
	withCells  = []dataset.Kind{dataset.KindVolume, dataset.KindMesh}
	withPoints = []dataset.Kind{dataset.KindMesh, dataset.KindParticles}
	anyData    = []dataset.Kind{dataset.KindVolume, dataset.KindMesh, dataset.KindParticles}
)

var definitions = []Definition{
	{Kind: Volume, Data: withCells, NeedsField: true, complete: func(l *Layer, c *setting.Checker) {
		c.Require(len(l.Extinction) > 0, "extinction", "it needs at least one point")
	}},
	{Kind: Isosurface, Data: withCells, Filter: filter.Isosurface, NeedsField: true},
	{Kind: Slice, Data: withCells, Filter: filter.Slice, complete: func(l *Layer, c *setting.Checker) {
		c.Require(l.Normal.Length() > 0, "normal", "a direction cannot be zero")
	}},
	{Kind: Surface, Data: withCells, Filter: filter.Surface},
	{Kind: Particles, Data: withPoints, complete: func(l *Layer, c *setting.Checker) {
		c.Require(l.Radius > 0, "radius", "0 is not above 0")
	}},
	{Kind: Outline, Data: anyData},
}

// Definition returns what the kind is. It is zero for one that is not known.
func (k Kind) Definition() Definition {
	if i := slices.IndexFunc(definitions, func(d Definition) bool { return d.Kind == k }); i >= 0 {
		return definitions[i]
	}
	return Definition{}
}

// Kinds lists the kinds of layer that a kind of data can have, or all if that is empty.
func Kinds(of dataset.Kind) (kinds []Kind) {
	for _, d := range definitions {
		if of == "" || slices.Contains(d.Data, of) {
			kinds = append(kinds, d.Kind)
		}
	}
	return kinds
}
