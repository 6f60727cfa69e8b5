package surface

import (
	"math/bits"
	"sync"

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
// whichever shapes, and each stage packs those that it keeps for the next.
type stages struct {
	hides func(first *float32, width, height int, depth float32) bool

	projectSpheres, projectTriangles                                       func(*batch) // from shapes to footprints
	expand                                                                 func(*batch) // from footprints to open
	hitSpheres, hitTriangles                                               func(*batch) // from open to fragments, with their depths
	sweepTriangle                                                          func(*batch) // from footprints to fragments
	shadeTriangles                                                         func(*batch)
	projectCells, passCells, levelWindow, fitCubics, findRoots, shadeCells func(*batch)
	light                                                                  func(*batch) // from colors and cosines to lit
}

// fragment is a pixel that a shape may cover.
type fragment struct {
	x, y  uint8 // from the tile's corner
	shape uint8
	_     [5]uint8
}

// footprint is the pixels that a shape may cover. It begins as its first fragment does.
type footprint struct {
	x, y, shape, _ uint8
	width, height  uint8
	_              [2]uint8
}

// column has an entry for each fragment.
type column = [columnLength]float64

// batch is one thread's working memory. The stages touch no other. Its arrays
// come first, and are whole vectors long, which aligns them.
type batch struct {
	// Lanes past the last fragment name any shape up to 255, and so read on into the columns.
	centres   [shapesAtOnce]mesh.Point
	radii     [shapesAtOnce]float64 // 0 for a sphere that is not drawn
	triangles [shapesAtOnce]mesh.Triangle

	window          [windowLength]float64
	stored, widened [windowLength]float32 // the window's samples, in their own type and then as float32

	footprints [largestTile + 8]footprint
	nears      [largestTile + 8]float64 // depths that no part of each is nearer than
	scratch    [32][8]float64

	open            [columnLength]uint32 // the first half of each fragment
	fragments       [columnLength]fragment
	depths, cosines column
	values          column
	enters, leaves  column // the depths of a passage through a cell
	cubics          [4]column
	tangled         [columnLength]fragment // passages that may meet the surface more than once
	weights         [3]column
	colors          [3][columnLength]float32
	lit, ids        [columnLength]uint32

	// The tile is drawn here, where its rows lie close together.
	depth     [tileArea]float32
	color, id [tileArea]uint32

	shapeCount                    int
	others                        uint64 // a bit for each shape that got no footprint, and is left to the Go code
	footprintCount, nextFootprint int
	count                         int // of fragments
	tangledCount                  int
	brick                         brick
	facet                         facet

	canvas            canvas
	middleX, middleY  float64 // the canvas's, from the tile's corner
	perspective       uint64  // all ones or 0
	orthographic      float64 // 1 or 0
	diffuse, specular float32
	layer             uint32
	stages            *stages
}

var batches = sync.Pool{New: func() any { return new(batch) }}

// begin returns a canvas for a tile, whose planes are the batch's own and hold anything.
func (b *batch) begin(s *stages, view *kernels.View, tile kernels.Rect) *canvas {
	padded := kernels.Rect{X0: tile.X0, Y0: tile.Y0, X1: tile.X0 + tileStride, Y1: tile.Y1}
	b.stages, b.canvas = s, newCanvas(view, Target{padded, b.depth[:], b.color[:], b.id[:]}, tile)
	c := &b.canvas
	c.batch = b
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
func (b *batch) drain(stage func(*batch), draw func()) {
	for b.nextFootprint = 0; b.nextFootprint < b.footprintCount; {
		if stage(b); b.count > 0 {
			draw()
		}
	}
	b.footprintCount = 0
}

func (b *batch) paint(i int, c rgb, id uint32) {
	b.colors[0][i], b.colors[1][i], b.colors[2][i], b.ids[i] = c.r, c.g, c.b, id
}

// offer lights the painted fragments, and offers them to their pixels.
func (b *batch) offer(p *palette) {
	b.diffuse, b.specular, b.layer = p.diffuse, p.specular, p.layer
	b.stages.light(b)
	for i := range b.fragments[:b.count] {
		if f, depth := &b.fragments[i], float32(b.depths[i]); depth > 0 {
			b.canvas.offer(int(f.y)*tileStride+int(f.x), depth, b.lit[i], b.ids[i])
		}
	}
}
