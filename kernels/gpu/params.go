package gpu

import (
	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/composite"
	"github.com/oriel-hpc/oriel/kernels/surface"
	"github.com/oriel-hpc/oriel/kernels/volume"
)

// c/params.cuh is generated from this file, with a check of every offset.
// Members mean what their namesakes in the Go kernels do.

const (
	blockWidth, blockHeight = 16, 8 // the pixels of a block of threads

	maxFields    = 7 // as many as fit the 4 KiB of a kernel's parameter
	maxTiles     = 16
	maxLevels    = 15 // for 2³⁰ cells along an axis
	maxTreeDepth = 64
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
	count  int32
	fields [maxFields]field
}

type camera struct {
	eye, right, up, forward geom.Vec
	pixel, middleX, middleY float64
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

type sliceParams struct {
	target
	camera         camera
	palette        palette
	source         source
	hidden         samples // of uint8
	origin, normal geom.Vec
	axes           [3]surface.SliceAxis
}

type latticeAxis struct {
	at, planes, perSpan ptr[float64]
	offsets             ptr[int64]
	first, cells, whole int32
}

type level struct {
	masks ptr[uint64]
	dims  [2]int32
}

type isosurfaceParams struct {
	target
	camera      camera
	palette     palette
	source      source
	values      values
	value       float64
	color       surface.RGB
	testsItself bool // the threshold is on values
	axes        [3]latticeAxis
	levelCount  int32
	levels      [maxLevels]level
}

type spheresParams struct {
	target
	camera  camera
	palette palette
	spheres ptr[surface.Sphere]
	nodes   ptr[surface.Node]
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
