package gpu

import (
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels/mesh"
	"github.com/oriel-hpc/oriel/kernels/surface"
)

// This file is params.go for the kernels that draw surfaces. They draw into a tile of hits, or of chains if they have a pile.

const (
	maxLevels    = 15 // for 2³⁰ cells along an axis
	maxTreeDepth = 60 // two stacks of this depth fit the 1 KiB that the driver sets aside for each thread
)

type camera struct {
	eye, right, up, forward geom.Vec
	light, turnedLight      geom.Vec
	pixel, middleX, middleY float64
	unlitShift              uint32
	perspective             bool
}

type palette struct {
	stops             ptr[surface.Stop]
	start             ptr[int32]
	perStep           float64
	last              int32
	diffuse, specular float32
	layer             uint32
	log               bool
}

type gridAxis struct {
	first, spacing float64
	coords         ptr[float64]
	points         int32
}

// samples holds the whole grid's sample (i, j, k) at origin + i + j·row + k·slab.
type samples struct {
	values            values
	origin, row, slab int64
	cellData          bool
}

type source struct {
	axes            [3]gridAxis
	colors, tested  samples
	least, greatest float32
}

type boxTree struct {
	nodes ptr[surface.Node]
	order ptr[uint32]
}

type slicePiece struct {
	source         source
	hidden         samples // of uint8
	origin, normal geom.Vec
	axes           [3]surface.SliceAxis
	firstID        uint32
	halved         bool
}

type sliceParams struct {
	target
	camera                 camera
	pile                   pile
	palette                palette
	tree                   boxTree
	pieces                 ptr[slicePiece]
	halfOrigin, halfNormal geom.Vec
}

type latticeAxis struct {
	at, perSpan  ptr[float64]
	offsets      ptr[int64]
	first, whole int32
}

type level struct {
	masks ptr[uint64]
	dims  [2]int32
}

// cellTree has its planes twice. The rough ones count from corner, in units that make the largest of size 1.
type cellTree struct {
	planes      [3]ptr[float64]
	roughPlanes [3]ptr[float32]
	corner      geom.Vec
	perUnit     float64
	size        [3]float32
	cells       [3]uint32
	levelCount  int32
	levels      [maxLevels]level
}

type isosurfaceParams struct {
	target
	camera      camera
	pile        pile
	palette     palette
	tree        cellTree
	axes        [3]latticeAxis
	source      source
	values      values
	value       float64
	color       surface.RGB
	testsItself bool // the threshold is on values
}

type boundaryParams struct {
	target
	camera  camera
	pile    pile
	palette palette
	tree    cellTree
	axes    [3]latticeAxis
	colors  samples
	bare    ptr[uint64]
	bareAt  ptr[uint32]
	flat    [3]bool
}

// These two are a mesh.Segment and a mesh.Tube, under names that C has to spare.
type (
	stroke mesh.Segment
	tube   struct {
		Line   stroke
		Radius float32
	}
)

// shapeSet is one periodic image of one patch's shapes.
type shapeSet struct {
	shift            geom.Vec
	palette          palette
	tree             boxTree
	shapes           ptr[byte]
	lineWidth        float64
	halved, litLines bool
}

type shapesParams struct {
	target
	camera camera
	pile   pile
	tree   boxTree // of the sets
	sets   ptr[shapeSet]
	reach  float32 // the most pixels by which a line or dot reaches sideways
}
