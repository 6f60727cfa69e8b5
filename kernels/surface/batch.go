package surface

import (
	"math/bits"
	"sync"

	"github.com/oriel-hpc/oriel/geom"
	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/kernels"
	"github.com/oriel-hpc/oriel/kernels/mesh"
)

const (
	largestTile = 128
	// tileStride leaves room to read a vector past the end of a row, and keeps
	// the rows of a column from sharing a set of the cache.
	tileStride = largestTile + 16
	tileArea   = tileStride * (largestTile + 4)

	shapesAtOnce    = 64
	fragmentsAtOnce = 256
	// columnLength allows for a last band of four rows, and for whole vectors.
	columnLength = fragmentsAtOnce + 4*largestTile + 32
)

// stages is the loops of a vector back end. A shape may cover a pixel or
// thousands, so their lanes are not neighbouring pixels but fragments, of
// whichever shapes. A stage that drops fragments packs the rest for the next.
type stages struct {
	hides    func(first *float32, width, height int, depth float32) bool
	prefetch func(first *byte, bytes int)

	projectSpheres, projectTubes, projectTriangles, projectCells stage // from shapes to footprints
	expand                                                       stage // from footprints to open

	hitSpheres, hitTriangles, hitPlane stage // from open to fragments and their depths
	hitTubes                           stage // the same, with values that say how far along its tube each is
	sweepTriangle                      stage // the same, from footprints
	passCells                          stage // from open to fragments, enters and leaves
	touchCells                         stage // from open to passages, enters and leaves
	levelWindow                        stage // from samples to window
	fitCubics, findRoots               stage // from passages to cubics, and from those to depths

	shadeTriangles, shadeCells          stage // the cosines, and the values of triangles
	locatePoints, ownPlane, placePoints stage // from depths to cells and shares
	shareCells                          stage // from depths to shares
	interpolate                         stage // from those and samples to values
	lookUp                              stage // from values to colors
	light                               stage // from colors and cosines to lit
}

type stage = func(*batch)

// fragment is a pixel that a shape may cover.
type fragment struct {
	x, y          uint8 // from the tile's corner
	shape         uint8
	_             uint8
	entered, left faceSet // by a passage
	_             [2]uint8
}

// footprint is the pixels that a shape may cover. It begins as its first fragment does.
type footprint struct {
	x, y, shape, _ uint8
	width, height  uint8
	_              [2]uint8
}

// column has an entry for each fragment.
type column = [columnLength]float64

// batch is one thread's working memory. The stages touch no other, but for the
// palette. Its arrays come first, and are whole vectors long, which aligns them.
//
//nolint:unused // the assembly uses the fields
type batch struct {
	// Lanes past the last fragment name any shape up to 255, and so read on into the arrays that follow.
	centres   [shapesAtOnce]mesh.Point
	radii     [shapesAtOnce]float64 // 0 for a sphere that is not drawn
	tubes     [shapesAtOnce]mesh.Tube
	triangles [shapesAtOnce]mesh.Triangle
	window    [windowLength]float64
	bare      [256]fragment // for each cell of a brick, one that enters and leaves by all its bare faces

	footprints [largestTile + 8]footprint
	nears      [largestTile + 8]float64 // depths that no part of each is nearer than
	scratch    [32][8]float64

	open            [columnLength]uint32 // the first half of each fragment
	fragments       [columnLength]fragment
	depths          column // a fragment is dropped by setting its depth to 0
	cosines, values column
	colors          [3][columnLength]float32
	lit, ids        [columnLength]uint32

	weights [3]column // of a triangle's corners

	enters, leaves column // the depths of a passage through a cell
	cubics         [4]column
	passages       [columnLength]fragment // those that are left to the Go code

	points, shares  [3]column // in the world, and in the cells of a grid
	cells           [3][columnLength]int32
	stored, widened [8 * columnLength]float32 // samples of a block, in their own type and as float32

	// The tile is drawn here, where its rows lie close together.
	depth     [tileArea]float32
	color, id [tileArea]uint32

	shapeCount                    int
	others                        uint64 // a bit for each shape that got no footprint, and is left to the Go code
	footprintCount, nextFootprint int
	count, passageCount           int // of fragments

	facet                             facet
	brick                             brick
	plane                             plane
	gridCorner, gridSpacing, gridLast geom.Vec // the last is the greatest coordinate
	samples                           *float32 // stored or widened

	canvas           canvas
	middleX, middleY float64 // the canvas's, from the tile's corner
	perspective      uint64  // all ones or 0
	orthographic     float64 // 1 or 0
	palette          *palette
	stages           *stages
}

var batches = sync.Pool{New: func() any { return new(batch) }}

// begin returns a canvas for a tile, whose planes are the batch's own and hold anything.
func (b *batch) begin(s *stages, view *kernels.View, tile kernels.Rect) *canvas {
	padded := kernels.Rect{X0: tile.X0, Y0: tile.Y0, X1: tile.X0 + tileStride, Y1: tile.Y1}
	b.stages, b.canvas = s, newCanvas(view, Target{padded, b.depth[:], b.color[:], b.id[:]}, tile)
	c := &b.canvas
	c.batch, b.footprintCount = b, 0
	b.middleX, b.middleY = c.middleX-c.x0, c.middleY-c.y0
	b.perspective, b.orthographic = -bit(c.perspective), float64(bit(!c.perspective))
	return c
}

// list adds a footprint, unless it is empty.
func (b *batch) list(shape int, pixels kernels.Rect, near float32) {
	if !pixels.Empty() {
		corner := &b.canvas.Rect
		b.footprints[b.footprintCount] = footprint{
			x: uint8(pixels.X0 - corner.X0), y: uint8(pixels.Y0 - corner.Y0), shape: uint8(shape),
			width: uint8(pixels.Width()), height: uint8(pixels.Height()),
		}
		b.nears[b.footprintCount] = float64(near)
		b.footprintCount++
	}
}

// eachOther calls do for each shape that the stages left to the Go code.
func (b *batch) eachOther(do func(shape int)) {
	for others := b.others; others != 0; others &= others - 1 {
		do(bits.TrailingZeros64(others))
	}
}

// drain turns all the footprints into fragments with a stage, and calls draw for each lot of those.
func (b *batch) drain(next stage, draw func()) {
	for b.nextFootprint = 0; b.nextFootprint < b.footprintCount; {
		if next(b); b.count > 0 {
			draw()
		}
	}
	b.footprintCount = 0
}

func (b *batch) paint(i int, c rgb) { b.colors[0][i], b.colors[1][i], b.colors[2][i] = c.r, c.g, c.b }

// paintValues gives the fragments the colours of their values, and drops those that are NaN.
func (b *batch) paintValues(p *palette) {
	if b.palette = p; p.log {
		for i, value := range b.values[:b.count] {
			b.values[i] = p.scaled(value)
		}
	}
	b.stages.lookUp(b)
}

// offer lights the painted fragments, and offers them to their pixels.
func (b *batch) offer(p *palette) {
	b.palette = p
	b.stages.light(b)
	collector := b.canvas.sheets
	for i := range b.fragments[:b.count] {
		// This is canvas.offer, which is too long for the compiler to inline.
		f, depth := &b.fragments[i], float32(b.depths[i])
		if pixel := int(f.y)*tileStride + int(f.x); depth > 0 && collector != nil {
			collector.Add(pixel, depth, precedence(b.lit[i], b.ids[i]))
		} else if depth > 0 {
			b.canvas.keepNearer(pixel, depth, b.lit[i], b.ids[i])
		}
	}
}

// prefetch starts to bring s into the cache, on a vector back end.
func prefetch[T any](c *canvas, s []T) {
	if bytes := slicex.View[byte](s); c.batch != nil && len(bytes) > 0 {
		c.batch.stages.prefetch(&bytes[0], len(bytes))
	}
}
