package gpu

import (
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/composite"
	"github.com/oriel-hpc/oriel/kernels/surface"
	"github.com/oriel-hpc/oriel/kernels/volume"
)

// c/params.cuh is generated from this file and the other params files, with a check of every offset.
// Members mean what their namesakes in the Go kernels do.

const (
	blockWidth, blockHeight = 16, 8 // the pixels of a block of threads

	maxFields = 7 // as many as fit the 4 KiB of a kernel's parameter
	maxTiles  = 16
)

// ptr is the device address of an array, or 0.
type ptr[T any] uint64

type rect struct{ x0, y0, x1, y1 int32 }

type tile struct {
	rect       rect
	pixels     ptr[byte]
	pixelBytes int32
}

// target begins every kernel's parameter.
type target struct {
	rect rect // the part of dst that gets a thread for each pixel
	dst  tile
}

// values is a kernels.Samples.
type values struct {
	bytes    ptr[byte]
	encoding int32
}

type ruler struct {
	bins  volume.Bins
	reach int32
	knots ptr[float32]
	start ptr[int32]
}

type axis struct {
	enter, leave, min, max, aspect, heading  float32
	cellMin, cellMax, firstOwned, macrocells int32
	stride                                   int64
	gain                                     ptr[float32]
	ruler                                    ruler
}

// segment is a struct so that C can align it.
type segment struct{ Lines volume.Segment }

type table struct {
	ruler       ruler
	segments    ptr[segment]
	palette     ptr[uint32]
	paletteBins volume.Bins
	log         bool
}

type field struct {
	values                values
	hidden                ptr[uint8]
	origin                int64
	sums                  ptr[uint32]
	axes                  [3]axis
	table                 table
	rays                  volume.Rays
	cellData, shade, huge bool
}

type marchParams struct {
	target
	far    tile
	sheets sheetList
	count  int32
	fields [maxFields]field
}

// brickNode is a box around bricks. Unless it is one brick, a plane across an axis parts them, and the lower side is the next node.
type brickNode struct {
	box                 surface.Bounds
	parent, upper, axis int32 // upper is 0 for a brick
	first, count        int32 // its fields
}

type bricksParams struct {
	target
	far    tile
	sheets sheetList
	camera camera
	nodes  ptr[brickNode]
	fields ptr[field]
	rays   ptr[volume.Rays] // in the place of the fields' own
}

type tiles struct {
	count int32
	each  [maxTiles]tile
}

type mergeParams struct {
	target
	tiles tiles
}

type finishParams struct {
	target
	background      kernels.Pixel
	samples         int32
	opaque, blended tiles
}

type unpackParams struct {
	target
	runs      ptr[composite.Run]
	blended   ptr[kernels.Pixel]
	depth     ptr[float32]
	color, id ptr[uint32]
	runCount  int32
}
